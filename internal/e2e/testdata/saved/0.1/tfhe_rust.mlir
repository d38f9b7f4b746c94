#ring_i5_x = #polynomial.ring<coefficientType = i5, polynomialModulus = <x>>
#constant_coefficient_encoding = #lwe.constant_coefficient_encoding<scaling_factor = 576460752303423488>
#ring_i64_x = #polynomial.ring<coefficientType = i64, polynomialModulus = <x>>
#ciphertext_space_D2049 = #lwe.ciphertext_space<ring = #ring_i64_x, encryption_type = msb, size = 2049>
#key = #lwe.key<>
!ct_D2049 = !lwe.lwe_ciphertext<plaintext_space = #lwe.plaintext_space<ring = #ring_i5_x, encoding = #constant_coefficient_encoding>, ciphertext_space = #ciphertext_space_D2049, key = #key>
#boundary = [{codec = "bits", from = (!secret.secret<tensor<3xi8>>) -> !secret.secret<tensor<3xi8>>}, {codec = "server-key", from = (tensor<3x8x!ct_D2049>) -> tensor<3x8x!ct_D2049>}]
module {
  func.func @f(%key: !tfhe_rust.server_key, %x: tensor<3x8x!tfhe_rust.shortint>) -> tensor<3x8x!tfhe_rust.shortint> attributes {fhelab.boundary = #boundary} {
    %0 = arith.constant 0 : index
    %1 = tensor.extract %x[%0, %0] : tensor<3x8x!tfhe_rust.shortint>
    %2 = arith.constant 1 : index
    %3 = tensor.extract %x[%0, %2] : tensor<3x8x!tfhe_rust.shortint>
    %4 = tensor.extract %x[%2, %0] : tensor<3x8x!tfhe_rust.shortint>
    %5 = tensor.extract %x[%2, %2] : tensor<3x8x!tfhe_rust.shortint>
    %6 = tfhe_rust.lincomb %key, %1, %3, %4, %5 <weights = [1, 2, 4, 8]> : !tfhe_rust.shortint
    %7 = tfhe_rust.lookup %key, %6 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 4, 6, 0, 3, 6, 9] : !tfhe_rust.shortint
    %8 = arith.constant 2 : index
    %9 = tensor.extract %x[%0, %8] : tensor<3x8x!tfhe_rust.shortint>
    %10 = arith.constant 3 : index
    %11 = tensor.extract %x[%0, %10] : tensor<3x8x!tfhe_rust.shortint>
    %12 = tfhe_rust.lincomb %key, %9, %11, %4, %5 <weights = [1, 2, 4, 8]> : !tfhe_rust.shortint
    %13 = tfhe_rust.lookup %key, %12 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 4, 6, 0, 3, 6, 9] : !tfhe_rust.shortint
    %14 = arith.constant 4 : index
    %15 = tensor.extract %x[%0, %14] : tensor<3x8x!tfhe_rust.shortint>
    %16 = arith.constant 5 : index
    %17 = tensor.extract %x[%0, %16] : tensor<3x8x!tfhe_rust.shortint>
    %18 = tfhe_rust.lincomb %key, %15, %17, %4, %5 <weights = [1, 2, 4, 8]> : !tfhe_rust.shortint
    %19 = tfhe_rust.lookup %key, %18 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 4, 6, 0, 3, 6, 9] : !tfhe_rust.shortint
    %20 = arith.constant 6 : index
    %21 = tensor.extract %x[%0, %20] : tensor<3x8x!tfhe_rust.shortint>
    %22 = arith.constant 7 : index
    %23 = tensor.extract %x[%0, %22] : tensor<3x8x!tfhe_rust.shortint>
    %24 = tfhe_rust.lincomb %key, %21, %23, %4, %5 <weights = [1, 2, 4, 8]> : !tfhe_rust.shortint
    %25 = tfhe_rust.lookup %key, %24 [2, 2, 2, 2, 2, 3, 0, 1, 2, 0, 2, 0, 2, 1, 0, 3] : !tfhe_rust.shortint
    %26 = tensor.extract %x[%2, %8] : tensor<3x8x!tfhe_rust.shortint>
    %27 = tensor.extract %x[%2, %10] : tensor<3x8x!tfhe_rust.shortint>
    %28 = tfhe_rust.lincomb %key, %1, %3, %26, %27 <weights = [1, 2, 4, 8]> : !tfhe_rust.shortint
    %29 = tfhe_rust.lookup %key, %28 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 4, 6, 0, 3, 6, 9] : !tfhe_rust.shortint
    %30 = tfhe_rust.lincomb %key, %9, %11, %26, %27 <weights = [1, 2, 4, 8]> : !tfhe_rust.shortint
    %31 = tfhe_rust.lookup %key, %30 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 4, 6, 0, 3, 6, 9] : !tfhe_rust.shortint
    %32 = tfhe_rust.lincomb %key, %15, %17, %26, %27 <weights = [1, 2, 4, 8]> : !tfhe_rust.shortint
    %33 = tfhe_rust.lookup %key, %32 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 0, 2, 0, 3, 2, 1] : !tfhe_rust.shortint
    %34 = tensor.extract %x[%2, %14] : tensor<3x8x!tfhe_rust.shortint>
    %35 = tensor.extract %x[%2, %16] : tensor<3x8x!tfhe_rust.shortint>
    %36 = tfhe_rust.lincomb %key, %1, %3, %34, %35 <weights = [1, 2, 4, 8]> : !tfhe_rust.shortint
    %37 = tfhe_rust.lookup %key, %36 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 4, 6, 0, 3, 6, 9] : !tfhe_rust.shortint
    %38 = tfhe_rust.lincomb %key, %9, %11, %34, %35 <weights = [1, 2, 4, 8]> : !tfhe_rust.shortint
    %39 = tfhe_rust.lookup %key, %38 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 0, 2, 0, 3, 2, 1] : !tfhe_rust.shortint
    %40 = tensor.extract %x[%2, %20] : tensor<3x8x!tfhe_rust.shortint>
    %41 = tensor.extract %x[%2, %22] : tensor<3x8x!tfhe_rust.shortint>
    %42 = tfhe_rust.lincomb %key, %1, %3, %40, %41 <weights = [1, 2, 4, 8]> : !tfhe_rust.shortint
    %43 = tfhe_rust.lookup %key, %42 [2, 2, 2, 2, 2, 3, 0, 1, 2, 0, 2, 0, 2, 1, 0, 3] : !tfhe_rust.shortint
    %44 = tfhe_rust.lookup %key, %7 [0, 1, 1, 0, 0, 1, 1, 0, 0, 1] : !tfhe_rust.shortint
    %45 = tfhe_rust.lookup %key, %7 [0, 0, 0, 1, 1, 1, 1, 2, 2, 2] : !tfhe_rust.shortint
    %46 = tfhe_rust.lincomb %key, %7, %44, %45 <weights = [1, -2, -4], offset = 1> : !tfhe_rust.shortint
    %47 = tfhe_rust.lincomb %key, %13, %45 <weights = [1, 1]> : !tfhe_rust.shortint
    %48 = tfhe_rust.lookup %key, %47 [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2] : !tfhe_rust.shortint
    %49 = tfhe_rust.lincomb %key, %47, %48 <weights = [1, -4]> : !tfhe_rust.shortint
    %50 = tfhe_rust.lincomb %key, %29, %49 <weights = [1, 1]> : !tfhe_rust.shortint
    %51 = tfhe_rust.lookup %key, %50 [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6] : !tfhe_rust.shortint
    %52 = tfhe_rust.lincomb %key, %50, %51 <weights = [1, -2]> : !tfhe_rust.shortint
    %53 = tfhe_rust.lincomb %key, %48, %51 <weights = [2, 1]> : !tfhe_rust.shortint
    %54 = tfhe_rust.lookup %key, %53 [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5] : !tfhe_rust.shortint
    %55 = tfhe_rust.lincomb %key, %53, %54 <weights = [1, -2]> : !tfhe_rust.shortint
    %56 = tfhe_rust.lincomb %key, %19, %54 <weights = [1, 1]> : !tfhe_rust.shortint
    %57 = tfhe_rust.lookup %key, %56 [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3] : !tfhe_rust.shortint
    %58 = tfhe_rust.lincomb %key, %56, %57 <weights = [1, -4]> : !tfhe_rust.shortint
    %59 = tfhe_rust.lincomb %key, %31, %58 <weights = [1, 1]> : !tfhe_rust.shortint
    %60 = tfhe_rust.lookup %key, %59 [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3] : !tfhe_rust.shortint
    %61 = tfhe_rust.lincomb %key, %59, %60 <weights = [1, -4]> : !tfhe_rust.shortint
    %62 = tfhe_rust.lincomb %key, %37, %61 <weights = [1, 1]> : !tfhe_rust.shortint
    %63 = tfhe_rust.lookup %key, %62 [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6] : !tfhe_rust.shortint
    %64 = tfhe_rust.lincomb %key, %62, %63 <weights = [1, -2]> : !tfhe_rust.shortint
    %65:2 = tfhe_rust.lookup %key, %63 [0, 0, 1, 1, 0, 0, 1] [0, 0, 0, 0, 1, 1, 1] : !tfhe_rust.shortint, !tfhe_rust.shortint
    %66 = tfhe_rust.lincomb %key, %63, %65#0, %65#1 <weights = [1, -2, -4]> : !tfhe_rust.shortint
    %67 = tfhe_rust.lincomb %key, %25, %33, %39, %43, %57 <weights = [1, 1, 1, 1, 1]> : !tfhe_rust.shortint
    %68 = tfhe_rust.lookup %key, %67 [0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3] : !tfhe_rust.shortint
    %69 = tfhe_rust.lincomb %key, %60, %65#0, %65#1, %68 <weights = [1, 1, 2, 1]> : !tfhe_rust.shortint
    %70 = tfhe_rust.lookup %key, %69 [0, 1, 0, 1, 0, 1, 0, 1, 0, 1] : !tfhe_rust.shortint
    %71 = tfhe_rust.lookup %key, %69 [0, 0, 1, 1, 0, 0, 1, 1, 0, 0] : !tfhe_rust.shortint
    %72 = tensor.extract %x[%8, %0] : tensor<3x8x!tfhe_rust.shortint>
    %73 = tensor.extract %x[%8, %2] : tensor<3x8x!tfhe_rust.shortint>
    %74 = tfhe_rust.lincomb %key, %4, %5, %72, %73 <weights = [1, 2, 4, 8]> : !tfhe_rust.shortint
    %75 = tfhe_rust.lookup %key, %74 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 4, 6, 0, 3, 6, 9] : !tfhe_rust.shortint
    %76 = tfhe_rust.lincomb %key, %26, %27, %72, %73 <weights = [1, 2, 4, 8]> : !tfhe_rust.shortint
    %77 = tfhe_rust.lookup %key, %76 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 4, 6, 0, 3, 6, 9] : !tfhe_rust.shortint
    %78 = tfhe_rust.lincomb %key, %34, %35, %72, %73 <weights = [1, 2, 4, 8]> : !tfhe_rust.shortint
    %79 = tfhe_rust.lookup %key, %78 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 4, 6, 0, 3, 6, 9] : !tfhe_rust.shortint
    %80 = tfhe_rust.lincomb %key, %40, %41, %72, %73 <weights = [1, 2, 4, 8]> : !tfhe_rust.shortint
    %81 = tfhe_rust.lookup %key, %80 [2, 2, 2, 2, 2, 3, 0, 1, 2, 0, 2, 0, 2, 1, 0, 3] : !tfhe_rust.shortint
    %82 = tensor.extract %x[%8, %8] : tensor<3x8x!tfhe_rust.shortint>
    %83 = tensor.extract %x[%8, %10] : tensor<3x8x!tfhe_rust.shortint>
    %84 = tfhe_rust.lincomb %key, %4, %5, %82, %83 <weights = [1, 2, 4, 8]> : !tfhe_rust.shortint
    %85 = tfhe_rust.lookup %key, %84 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 4, 6, 0, 3, 6, 9] : !tfhe_rust.shortint
    %86 = tfhe_rust.lincomb %key, %26, %27, %82, %83 <weights = [1, 2, 4, 8]> : !tfhe_rust.shortint
    %87 = tfhe_rust.lookup %key, %86 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 4, 6, 0, 3, 6, 9] : !tfhe_rust.shortint
    %88 = tfhe_rust.lincomb %key, %34, %35, %82, %83 <weights = [1, 2, 4, 8]> : !tfhe_rust.shortint
    %89 = tfhe_rust.lookup %key, %88 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 0, 2, 0, 3, 2, 1] : !tfhe_rust.shortint
    %90 = tensor.extract %x[%8, %14] : tensor<3x8x!tfhe_rust.shortint>
    %91 = tensor.extract %x[%8, %16] : tensor<3x8x!tfhe_rust.shortint>
    %92 = tfhe_rust.lincomb %key, %4, %5, %90, %91 <weights = [1, 2, 4, 8]> : !tfhe_rust.shortint
    %93 = tfhe_rust.lookup %key, %92 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 4, 6, 0, 3, 6, 9] : !tfhe_rust.shortint
    %94 = tfhe_rust.lincomb %key, %26, %27, %90, %91 <weights = [1, 2, 4, 8]> : !tfhe_rust.shortint
    %95 = tfhe_rust.lookup %key, %94 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 0, 2, 0, 3, 2, 1] : !tfhe_rust.shortint
    %96 = tensor.extract %x[%8, %20] : tensor<3x8x!tfhe_rust.shortint>
    %97 = tensor.extract %x[%8, %22] : tensor<3x8x!tfhe_rust.shortint>
    %98 = tfhe_rust.lincomb %key, %4, %5, %96, %97 <weights = [1, 2, 4, 8]> : !tfhe_rust.shortint
    %99 = tfhe_rust.lookup %key, %98 [2, 2, 2, 2, 2, 3, 0, 1, 2, 0, 2, 0, 2, 1, 0, 3] : !tfhe_rust.shortint
    %100 = tfhe_rust.lookup %key, %75 [0, 1, 1, 0, 0, 1, 1, 0, 0, 1] : !tfhe_rust.shortint
    %101 = tfhe_rust.lookup %key, %75 [0, 0, 0, 1, 1, 1, 1, 2, 2, 2] : !tfhe_rust.shortint
    %102 = tfhe_rust.lincomb %key, %75, %100, %101 <weights = [1, -2, -4], offset = 1> : !tfhe_rust.shortint
    %103 = tfhe_rust.lincomb %key, %77, %101 <weights = [1, 1]> : !tfhe_rust.shortint
    %104 = tfhe_rust.lookup %key, %103 [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2] : !tfhe_rust.shortint
    %105 = tfhe_rust.lincomb %key, %103, %104 <weights = [1, -4]> : !tfhe_rust.shortint
    %106 = tfhe_rust.lincomb %key, %85, %105 <weights = [1, 1]> : !tfhe_rust.shortint
    %107 = tfhe_rust.lookup %key, %106 [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6] : !tfhe_rust.shortint
    %108 = tfhe_rust.lincomb %key, %106, %107 <weights = [1, -2]> : !tfhe_rust.shortint
    %109 = tfhe_rust.lincomb %key, %104, %107 <weights = [2, 1]> : !tfhe_rust.shortint
    %110 = tfhe_rust.lookup %key, %109 [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5] : !tfhe_rust.shortint
    %111 = tfhe_rust.lincomb %key, %109, %110 <weights = [1, -2]> : !tfhe_rust.shortint
    %112 = tfhe_rust.lincomb %key, %79, %110 <weights = [1, 1]> : !tfhe_rust.shortint
    %113 = tfhe_rust.lookup %key, %112 [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3] : !tfhe_rust.shortint
    %114 = tfhe_rust.lincomb %key, %112, %113 <weights = [1, -4]> : !tfhe_rust.shortint
    %115 = tfhe_rust.lincomb %key, %87, %114 <weights = [1, 1]> : !tfhe_rust.shortint
    %116 = tfhe_rust.lookup %key, %115 [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3] : !tfhe_rust.shortint
    %117 = tfhe_rust.lincomb %key, %115, %116 <weights = [1, -4]> : !tfhe_rust.shortint
    %118 = tfhe_rust.lincomb %key, %93, %117 <weights = [1, 1]> : !tfhe_rust.shortint
    %119 = tfhe_rust.lookup %key, %118 [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6] : !tfhe_rust.shortint
    %120 = tfhe_rust.lincomb %key, %118, %119 <weights = [1, -2]> : !tfhe_rust.shortint
    %121:2 = tfhe_rust.lookup %key, %119 [0, 0, 1, 1, 0, 0, 1] [0, 0, 0, 0, 1, 1, 1] : !tfhe_rust.shortint, !tfhe_rust.shortint
    %122 = tfhe_rust.lincomb %key, %119, %121#0, %121#1 <weights = [1, -2, -4]> : !tfhe_rust.shortint
    %123 = tfhe_rust.lincomb %key, %81, %89, %95, %99, %113 <weights = [1, 1, 1, 1, 1]> : !tfhe_rust.shortint
    %124 = tfhe_rust.lookup %key, %123 [0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3] : !tfhe_rust.shortint
    %125 = tfhe_rust.lincomb %key, %116, %121#0, %121#1, %124 <weights = [1, 1, 2, 1]> : !tfhe_rust.shortint
    %126 = tfhe_rust.lookup %key, %125 [0, 1, 0, 1, 0, 1, 0, 1, 0, 1] : !tfhe_rust.shortint
    %127 = tfhe_rust.lookup %key, %125 [0, 0, 1, 1, 0, 0, 1, 1, 0, 0] : !tfhe_rust.shortint
    %128 = tfhe_rust.lincomb %key, %1, %3, %72, %73 <weights = [1, 2, 4, 8]> : !tfhe_rust.shortint
    %129 = tfhe_rust.lookup %key, %128 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 4, 6, 0, 3, 6, 9] : !tfhe_rust.shortint
    %130 = tfhe_rust.lincomb %key, %9, %11, %72, %73 <weights = [1, 2, 4, 8]> : !tfhe_rust.shortint
    %131 = tfhe_rust.lookup %key, %130 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 4, 6, 0, 3, 6, 9] : !tfhe_rust.shortint
    %132 = tfhe_rust.lincomb %key, %15, %17, %72, %73 <weights = [1, 2, 4, 8]> : !tfhe_rust.shortint
    %133 = tfhe_rust.lookup %key, %132 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 4, 6, 0, 3, 6, 9] : !tfhe_rust.shortint
    %134 = tfhe_rust.lincomb %key, %21, %23, %72, %73 <weights = [1, 2, 4, 8]> : !tfhe_rust.shortint
    %135 = tfhe_rust.lookup %key, %134 [2, 2, 2, 2, 2, 3, 0, 1, 2, 0, 2, 0, 2, 1, 0, 3] : !tfhe_rust.shortint
    %136 = tfhe_rust.lincomb %key, %1, %3, %82, %83 <weights = [1, 2, 4, 8]> : !tfhe_rust.shortint
    %137 = tfhe_rust.lookup %key, %136 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 4, 6, 0, 3, 6, 9] : !tfhe_rust.shortint
    %138 = tfhe_rust.lincomb %key, %9, %11, %82, %83 <weights = [1, 2, 4, 8]> : !tfhe_rust.shortint
    %139 = tfhe_rust.lookup %key, %138 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 4, 6, 0, 3, 6, 9] : !tfhe_rust.shortint
    %140 = tfhe_rust.lincomb %key, %15, %17, %82, %83 <weights = [1, 2, 4, 8]> : !tfhe_rust.shortint
    %141 = tfhe_rust.lookup %key, %140 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 0, 2, 0, 3, 2, 1] : !tfhe_rust.shortint
    %142 = tfhe_rust.lincomb %key, %1, %3, %90, %91 <weights = [1, 2, 4, 8]> : !tfhe_rust.shortint
    %143 = tfhe_rust.lookup %key, %142 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 4, 6, 0, 3, 6, 9] : !tfhe_rust.shortint
    %144 = tfhe_rust.lincomb %key, %9, %11, %90, %91 <weights = [1, 2, 4, 8]> : !tfhe_rust.shortint
    %145 = tfhe_rust.lookup %key, %144 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 0, 2, 0, 3, 2, 1] : !tfhe_rust.shortint
    %146 = tfhe_rust.lincomb %key, %1, %3, %96, %97 <weights = [1, 2, 4, 8]> : !tfhe_rust.shortint
    %147 = tfhe_rust.lookup %key, %146 [2, 2, 2, 2, 2, 3, 0, 1, 2, 0, 2, 0, 2, 1, 0, 3] : !tfhe_rust.shortint
    %148 = tfhe_rust.lookup %key, %129 [0, 1, 1, 0, 0, 1, 1, 0, 0, 1] : !tfhe_rust.shortint
    %149 = tfhe_rust.lookup %key, %129 [0, 0, 0, 1, 1, 1, 1, 2, 2, 2] : !tfhe_rust.shortint
    %150 = tfhe_rust.lincomb %key, %129, %148, %149 <weights = [1, -2, -4], offset = 1> : !tfhe_rust.shortint
    %151 = tfhe_rust.lincomb %key, %131, %149 <weights = [1, 1]> : !tfhe_rust.shortint
    %152 = tfhe_rust.lookup %key, %151 [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2] : !tfhe_rust.shortint
    %153 = tfhe_rust.lincomb %key, %151, %152 <weights = [1, -4]> : !tfhe_rust.shortint
    %154 = tfhe_rust.lincomb %key, %137, %153 <weights = [1, 1]> : !tfhe_rust.shortint
    %155 = tfhe_rust.lookup %key, %154 [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6] : !tfhe_rust.shortint
    %156 = tfhe_rust.lincomb %key, %154, %155 <weights = [1, -2]> : !tfhe_rust.shortint
    %157 = tfhe_rust.lincomb %key, %152, %155 <weights = [2, 1]> : !tfhe_rust.shortint
    %158 = tfhe_rust.lookup %key, %157 [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5] : !tfhe_rust.shortint
    %159 = tfhe_rust.lincomb %key, %157, %158 <weights = [1, -2]> : !tfhe_rust.shortint
    %160 = tfhe_rust.lincomb %key, %133, %158 <weights = [1, 1]> : !tfhe_rust.shortint
    %161 = tfhe_rust.lookup %key, %160 [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3] : !tfhe_rust.shortint
    %162 = tfhe_rust.lincomb %key, %160, %161 <weights = [1, -4]> : !tfhe_rust.shortint
    %163 = tfhe_rust.lincomb %key, %139, %162 <weights = [1, 1]> : !tfhe_rust.shortint
    %164 = tfhe_rust.lookup %key, %163 [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3] : !tfhe_rust.shortint
    %165 = tfhe_rust.lincomb %key, %163, %164 <weights = [1, -4]> : !tfhe_rust.shortint
    %166 = tfhe_rust.lincomb %key, %143, %165 <weights = [1, 1]> : !tfhe_rust.shortint
    %167 = tfhe_rust.lookup %key, %166 [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6] : !tfhe_rust.shortint
    %168 = tfhe_rust.lincomb %key, %166, %167 <weights = [1, -2]> : !tfhe_rust.shortint
    %169:2 = tfhe_rust.lookup %key, %167 [0, 0, 1, 1, 0, 0, 1] [0, 0, 0, 0, 1, 1, 1] : !tfhe_rust.shortint, !tfhe_rust.shortint
    %170 = tfhe_rust.lincomb %key, %167, %169#0, %169#1 <weights = [1, -2, -4]> : !tfhe_rust.shortint
    %171 = tfhe_rust.lincomb %key, %135, %141, %145, %147, %161 <weights = [1, 1, 1, 1, 1]> : !tfhe_rust.shortint
    %172 = tfhe_rust.lookup %key, %171 [0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3] : !tfhe_rust.shortint
    %173 = tfhe_rust.lincomb %key, %164, %169#0, %169#1, %172 <weights = [1, 1, 2, 1]> : !tfhe_rust.shortint
    %174 = tfhe_rust.lookup %key, %173 [0, 1, 0, 1, 0, 1, 0, 1, 0, 1] : !tfhe_rust.shortint
    %175 = tfhe_rust.lookup %key, %173 [0, 0, 1, 1, 0, 0, 1, 1, 0, 0] : !tfhe_rust.shortint
    %176 = tensor.from_elements %46, %44, %52, %55, %64, %66, %70, %71, %102, %100, %108, %111, %120, %122, %126, %127, %150, %148, %156, %159, %168, %170, %174, %175 : tensor<3x8x!tfhe_rust.shortint>
    return %176 : tensor<3x8x!tfhe_rust.shortint>
  }
}
