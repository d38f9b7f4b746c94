#ring_i5_x = #polynomial.ring<coefficientType = i5, polynomialModulus = <x>>
#constant_coefficient_encoding = #lwe.constant_coefficient_encoding<scaling_factor = 576460752303423488>
#ring_i64_x = #polynomial.ring<coefficientType = i64, polynomialModulus = <x>>
#ciphertext_space_D2049 = #lwe.ciphertext_space<ring = #ring_i64_x, encryption_type = msb, size = 2049>
#key = #lwe.key<>
!ct_D2049 = !lwe.lwe_ciphertext<plaintext_space = #lwe.plaintext_space<ring = #ring_i5_x, encoding = #constant_coefficient_encoding>, ciphertext_space = #ciphertext_space_D2049, key = #key>
#boundary = [{codec = "bits", from = (!secret.secret<tensor<3xi8>>) -> !secret.secret<tensor<3xi8>>}]
module {
  func.func @f(%x: tensor<3x8x!ct_D2049>) -> tensor<3x8x!ct_D2049> attributes {fhelab.boundary = #boundary} {
    %0 = arith.constant 0 : index
    %1 = tensor.extract %x[%0, %0] : tensor<3x8x!ct_D2049>
    %2 = arith.constant 1 : index
    %3 = tensor.extract %x[%0, %2] : tensor<3x8x!ct_D2049>
    %4 = tensor.extract %x[%2, %0] : tensor<3x8x!ct_D2049>
    %5 = tensor.extract %x[%2, %2] : tensor<3x8x!ct_D2049>
    %6 = cggi.lincomb %1, %3, %4, %5 <weights = [1, 2, 4, 8]> : !ct_D2049
    %7 = cggi.lookup %6 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 4, 6, 0, 3, 6, 9] : !ct_D2049
    %8 = arith.constant 2 : index
    %9 = tensor.extract %x[%0, %8] : tensor<3x8x!ct_D2049>
    %10 = arith.constant 3 : index
    %11 = tensor.extract %x[%0, %10] : tensor<3x8x!ct_D2049>
    %12 = cggi.lincomb %9, %11, %4, %5 <weights = [1, 2, 4, 8]> : !ct_D2049
    %13 = cggi.lookup %12 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 4, 6, 0, 3, 6, 9] : !ct_D2049
    %14 = arith.constant 4 : index
    %15 = tensor.extract %x[%0, %14] : tensor<3x8x!ct_D2049>
    %16 = arith.constant 5 : index
    %17 = tensor.extract %x[%0, %16] : tensor<3x8x!ct_D2049>
    %18 = cggi.lincomb %15, %17, %4, %5 <weights = [1, 2, 4, 8]> : !ct_D2049
    %19 = cggi.lookup %18 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 4, 6, 0, 3, 6, 9] : !ct_D2049
    %20 = arith.constant 6 : index
    %21 = tensor.extract %x[%0, %20] : tensor<3x8x!ct_D2049>
    %22 = arith.constant 7 : index
    %23 = tensor.extract %x[%0, %22] : tensor<3x8x!ct_D2049>
    %24 = cggi.lincomb %21, %23, %4, %5 <weights = [1, 2, 4, 8]> : !ct_D2049
    %25 = cggi.lookup %24 [2, 2, 2, 2, 2, 3, 0, 1, 2, 0, 2, 0, 2, 1, 0, 3] : !ct_D2049
    %26 = tensor.extract %x[%2, %8] : tensor<3x8x!ct_D2049>
    %27 = tensor.extract %x[%2, %10] : tensor<3x8x!ct_D2049>
    %28 = cggi.lincomb %1, %3, %26, %27 <weights = [1, 2, 4, 8]> : !ct_D2049
    %29 = cggi.lookup %28 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 4, 6, 0, 3, 6, 9] : !ct_D2049
    %30 = cggi.lincomb %9, %11, %26, %27 <weights = [1, 2, 4, 8]> : !ct_D2049
    %31 = cggi.lookup %30 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 4, 6, 0, 3, 6, 9] : !ct_D2049
    %32 = cggi.lincomb %15, %17, %26, %27 <weights = [1, 2, 4, 8]> : !ct_D2049
    %33 = cggi.lookup %32 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 0, 2, 0, 3, 2, 1] : !ct_D2049
    %34 = tensor.extract %x[%2, %14] : tensor<3x8x!ct_D2049>
    %35 = tensor.extract %x[%2, %16] : tensor<3x8x!ct_D2049>
    %36 = cggi.lincomb %1, %3, %34, %35 <weights = [1, 2, 4, 8]> : !ct_D2049
    %37 = cggi.lookup %36 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 4, 6, 0, 3, 6, 9] : !ct_D2049
    %38 = cggi.lincomb %9, %11, %34, %35 <weights = [1, 2, 4, 8]> : !ct_D2049
    %39 = cggi.lookup %38 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 0, 2, 0, 3, 2, 1] : !ct_D2049
    %40 = tensor.extract %x[%2, %20] : tensor<3x8x!ct_D2049>
    %41 = tensor.extract %x[%2, %22] : tensor<3x8x!ct_D2049>
    %42 = cggi.lincomb %1, %3, %40, %41 <weights = [1, 2, 4, 8]> : !ct_D2049
    %43 = cggi.lookup %42 [2, 2, 2, 2, 2, 3, 0, 1, 2, 0, 2, 0, 2, 1, 0, 3] : !ct_D2049
    %44 = cggi.lookup %7 [0, 1, 1, 0, 0, 1, 1, 0, 0, 1] : !ct_D2049
    %45 = cggi.lookup %7 [0, 0, 0, 1, 1, 1, 1, 2, 2, 2] : !ct_D2049
    %46 = cggi.lincomb %7, %44, %45 <weights = [1, -2, -4], offset = 1> : !ct_D2049
    %47 = cggi.lincomb %13, %45 <weights = [1, 1]> : !ct_D2049
    %48 = cggi.lookup %47 [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2] : !ct_D2049
    %49 = cggi.lincomb %47, %48 <weights = [1, -4]> : !ct_D2049
    %50 = cggi.lincomb %29, %49 <weights = [1, 1]> : !ct_D2049
    %51 = cggi.lookup %50 [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6] : !ct_D2049
    %52 = cggi.lincomb %50, %51 <weights = [1, -2]> : !ct_D2049
    %53 = cggi.lincomb %48, %51 <weights = [2, 1]> : !ct_D2049
    %54 = cggi.lookup %53 [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5] : !ct_D2049
    %55 = cggi.lincomb %53, %54 <weights = [1, -2]> : !ct_D2049
    %56 = cggi.lincomb %19, %54 <weights = [1, 1]> : !ct_D2049
    %57 = cggi.lookup %56 [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3] : !ct_D2049
    %58 = cggi.lincomb %56, %57 <weights = [1, -4]> : !ct_D2049
    %59 = cggi.lincomb %31, %58 <weights = [1, 1]> : !ct_D2049
    %60 = cggi.lookup %59 [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3] : !ct_D2049
    %61 = cggi.lincomb %59, %60 <weights = [1, -4]> : !ct_D2049
    %62 = cggi.lincomb %37, %61 <weights = [1, 1]> : !ct_D2049
    %63 = cggi.lookup %62 [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6] : !ct_D2049
    %64 = cggi.lincomb %62, %63 <weights = [1, -2]> : !ct_D2049
    %65:2 = cggi.lookup %63 [0, 0, 1, 1, 0, 0, 1] [0, 0, 0, 0, 1, 1, 1] : !ct_D2049, !ct_D2049
    %66 = cggi.lincomb %63, %65#0, %65#1 <weights = [1, -2, -4]> : !ct_D2049
    %67 = cggi.lincomb %25, %33, %39, %43, %57 <weights = [1, 1, 1, 1, 1]> : !ct_D2049
    %68 = cggi.lookup %67 [0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3] : !ct_D2049
    %69 = cggi.lincomb %60, %65#0, %65#1, %68 <weights = [1, 1, 2, 1]> : !ct_D2049
    %70 = cggi.lookup %69 [0, 1, 0, 1, 0, 1, 0, 1, 0, 1] : !ct_D2049
    %71 = cggi.lookup %69 [0, 0, 1, 1, 0, 0, 1, 1, 0, 0] : !ct_D2049
    %72 = tensor.extract %x[%8, %0] : tensor<3x8x!ct_D2049>
    %73 = tensor.extract %x[%8, %2] : tensor<3x8x!ct_D2049>
    %74 = cggi.lincomb %4, %5, %72, %73 <weights = [1, 2, 4, 8]> : !ct_D2049
    %75 = cggi.lookup %74 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 4, 6, 0, 3, 6, 9] : !ct_D2049
    %76 = cggi.lincomb %26, %27, %72, %73 <weights = [1, 2, 4, 8]> : !ct_D2049
    %77 = cggi.lookup %76 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 4, 6, 0, 3, 6, 9] : !ct_D2049
    %78 = cggi.lincomb %34, %35, %72, %73 <weights = [1, 2, 4, 8]> : !ct_D2049
    %79 = cggi.lookup %78 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 4, 6, 0, 3, 6, 9] : !ct_D2049
    %80 = cggi.lincomb %40, %41, %72, %73 <weights = [1, 2, 4, 8]> : !ct_D2049
    %81 = cggi.lookup %80 [2, 2, 2, 2, 2, 3, 0, 1, 2, 0, 2, 0, 2, 1, 0, 3] : !ct_D2049
    %82 = tensor.extract %x[%8, %8] : tensor<3x8x!ct_D2049>
    %83 = tensor.extract %x[%8, %10] : tensor<3x8x!ct_D2049>
    %84 = cggi.lincomb %4, %5, %82, %83 <weights = [1, 2, 4, 8]> : !ct_D2049
    %85 = cggi.lookup %84 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 4, 6, 0, 3, 6, 9] : !ct_D2049
    %86 = cggi.lincomb %26, %27, %82, %83 <weights = [1, 2, 4, 8]> : !ct_D2049
    %87 = cggi.lookup %86 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 4, 6, 0, 3, 6, 9] : !ct_D2049
    %88 = cggi.lincomb %34, %35, %82, %83 <weights = [1, 2, 4, 8]> : !ct_D2049
    %89 = cggi.lookup %88 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 0, 2, 0, 3, 2, 1] : !ct_D2049
    %90 = tensor.extract %x[%8, %14] : tensor<3x8x!ct_D2049>
    %91 = tensor.extract %x[%8, %16] : tensor<3x8x!ct_D2049>
    %92 = cggi.lincomb %4, %5, %90, %91 <weights = [1, 2, 4, 8]> : !ct_D2049
    %93 = cggi.lookup %92 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 4, 6, 0, 3, 6, 9] : !ct_D2049
    %94 = cggi.lincomb %26, %27, %90, %91 <weights = [1, 2, 4, 8]> : !ct_D2049
    %95 = cggi.lookup %94 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 0, 2, 0, 3, 2, 1] : !ct_D2049
    %96 = tensor.extract %x[%8, %20] : tensor<3x8x!ct_D2049>
    %97 = tensor.extract %x[%8, %22] : tensor<3x8x!ct_D2049>
    %98 = cggi.lincomb %4, %5, %96, %97 <weights = [1, 2, 4, 8]> : !ct_D2049
    %99 = cggi.lookup %98 [2, 2, 2, 2, 2, 3, 0, 1, 2, 0, 2, 0, 2, 1, 0, 3] : !ct_D2049
    %100 = cggi.lookup %75 [0, 1, 1, 0, 0, 1, 1, 0, 0, 1] : !ct_D2049
    %101 = cggi.lookup %75 [0, 0, 0, 1, 1, 1, 1, 2, 2, 2] : !ct_D2049
    %102 = cggi.lincomb %75, %100, %101 <weights = [1, -2, -4], offset = 1> : !ct_D2049
    %103 = cggi.lincomb %77, %101 <weights = [1, 1]> : !ct_D2049
    %104 = cggi.lookup %103 [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2] : !ct_D2049
    %105 = cggi.lincomb %103, %104 <weights = [1, -4]> : !ct_D2049
    %106 = cggi.lincomb %85, %105 <weights = [1, 1]> : !ct_D2049
    %107 = cggi.lookup %106 [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6] : !ct_D2049
    %108 = cggi.lincomb %106, %107 <weights = [1, -2]> : !ct_D2049
    %109 = cggi.lincomb %104, %107 <weights = [2, 1]> : !ct_D2049
    %110 = cggi.lookup %109 [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5] : !ct_D2049
    %111 = cggi.lincomb %109, %110 <weights = [1, -2]> : !ct_D2049
    %112 = cggi.lincomb %79, %110 <weights = [1, 1]> : !ct_D2049
    %113 = cggi.lookup %112 [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3] : !ct_D2049
    %114 = cggi.lincomb %112, %113 <weights = [1, -4]> : !ct_D2049
    %115 = cggi.lincomb %87, %114 <weights = [1, 1]> : !ct_D2049
    %116 = cggi.lookup %115 [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3] : !ct_D2049
    %117 = cggi.lincomb %115, %116 <weights = [1, -4]> : !ct_D2049
    %118 = cggi.lincomb %93, %117 <weights = [1, 1]> : !ct_D2049
    %119 = cggi.lookup %118 [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6] : !ct_D2049
    %120 = cggi.lincomb %118, %119 <weights = [1, -2]> : !ct_D2049
    %121:2 = cggi.lookup %119 [0, 0, 1, 1, 0, 0, 1] [0, 0, 0, 0, 1, 1, 1] : !ct_D2049, !ct_D2049
    %122 = cggi.lincomb %119, %121#0, %121#1 <weights = [1, -2, -4]> : !ct_D2049
    %123 = cggi.lincomb %81, %89, %95, %99, %113 <weights = [1, 1, 1, 1, 1]> : !ct_D2049
    %124 = cggi.lookup %123 [0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3] : !ct_D2049
    %125 = cggi.lincomb %116, %121#0, %121#1, %124 <weights = [1, 1, 2, 1]> : !ct_D2049
    %126 = cggi.lookup %125 [0, 1, 0, 1, 0, 1, 0, 1, 0, 1] : !ct_D2049
    %127 = cggi.lookup %125 [0, 0, 1, 1, 0, 0, 1, 1, 0, 0] : !ct_D2049
    %128 = cggi.lincomb %1, %3, %72, %73 <weights = [1, 2, 4, 8]> : !ct_D2049
    %129 = cggi.lookup %128 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 4, 6, 0, 3, 6, 9] : !ct_D2049
    %130 = cggi.lincomb %9, %11, %72, %73 <weights = [1, 2, 4, 8]> : !ct_D2049
    %131 = cggi.lookup %130 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 4, 6, 0, 3, 6, 9] : !ct_D2049
    %132 = cggi.lincomb %15, %17, %72, %73 <weights = [1, 2, 4, 8]> : !ct_D2049
    %133 = cggi.lookup %132 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 4, 6, 0, 3, 6, 9] : !ct_D2049
    %134 = cggi.lincomb %21, %23, %72, %73 <weights = [1, 2, 4, 8]> : !ct_D2049
    %135 = cggi.lookup %134 [2, 2, 2, 2, 2, 3, 0, 1, 2, 0, 2, 0, 2, 1, 0, 3] : !ct_D2049
    %136 = cggi.lincomb %1, %3, %82, %83 <weights = [1, 2, 4, 8]> : !ct_D2049
    %137 = cggi.lookup %136 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 4, 6, 0, 3, 6, 9] : !ct_D2049
    %138 = cggi.lincomb %9, %11, %82, %83 <weights = [1, 2, 4, 8]> : !ct_D2049
    %139 = cggi.lookup %138 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 4, 6, 0, 3, 6, 9] : !ct_D2049
    %140 = cggi.lincomb %15, %17, %82, %83 <weights = [1, 2, 4, 8]> : !ct_D2049
    %141 = cggi.lookup %140 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 0, 2, 0, 3, 2, 1] : !ct_D2049
    %142 = cggi.lincomb %1, %3, %90, %91 <weights = [1, 2, 4, 8]> : !ct_D2049
    %143 = cggi.lookup %142 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 4, 6, 0, 3, 6, 9] : !ct_D2049
    %144 = cggi.lincomb %9, %11, %90, %91 <weights = [1, 2, 4, 8]> : !ct_D2049
    %145 = cggi.lookup %144 [0, 0, 0, 0, 0, 1, 2, 3, 0, 2, 0, 2, 0, 3, 2, 1] : !ct_D2049
    %146 = cggi.lincomb %1, %3, %96, %97 <weights = [1, 2, 4, 8]> : !ct_D2049
    %147 = cggi.lookup %146 [2, 2, 2, 2, 2, 3, 0, 1, 2, 0, 2, 0, 2, 1, 0, 3] : !ct_D2049
    %148 = cggi.lookup %129 [0, 1, 1, 0, 0, 1, 1, 0, 0, 1] : !ct_D2049
    %149 = cggi.lookup %129 [0, 0, 0, 1, 1, 1, 1, 2, 2, 2] : !ct_D2049
    %150 = cggi.lincomb %129, %148, %149 <weights = [1, -2, -4], offset = 1> : !ct_D2049
    %151 = cggi.lincomb %131, %149 <weights = [1, 1]> : !ct_D2049
    %152 = cggi.lookup %151 [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2] : !ct_D2049
    %153 = cggi.lincomb %151, %152 <weights = [1, -4]> : !ct_D2049
    %154 = cggi.lincomb %137, %153 <weights = [1, 1]> : !ct_D2049
    %155 = cggi.lookup %154 [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6] : !ct_D2049
    %156 = cggi.lincomb %154, %155 <weights = [1, -2]> : !ct_D2049
    %157 = cggi.lincomb %152, %155 <weights = [2, 1]> : !ct_D2049
    %158 = cggi.lookup %157 [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5] : !ct_D2049
    %159 = cggi.lincomb %157, %158 <weights = [1, -2]> : !ct_D2049
    %160 = cggi.lincomb %133, %158 <weights = [1, 1]> : !ct_D2049
    %161 = cggi.lookup %160 [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3] : !ct_D2049
    %162 = cggi.lincomb %160, %161 <weights = [1, -4]> : !ct_D2049
    %163 = cggi.lincomb %139, %162 <weights = [1, 1]> : !ct_D2049
    %164 = cggi.lookup %163 [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3] : !ct_D2049
    %165 = cggi.lincomb %163, %164 <weights = [1, -4]> : !ct_D2049
    %166 = cggi.lincomb %143, %165 <weights = [1, 1]> : !ct_D2049
    %167 = cggi.lookup %166 [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6] : !ct_D2049
    %168 = cggi.lincomb %166, %167 <weights = [1, -2]> : !ct_D2049
    %169:2 = cggi.lookup %167 [0, 0, 1, 1, 0, 0, 1] [0, 0, 0, 0, 1, 1, 1] : !ct_D2049, !ct_D2049
    %170 = cggi.lincomb %167, %169#0, %169#1 <weights = [1, -2, -4]> : !ct_D2049
    %171 = cggi.lincomb %135, %141, %145, %147, %161 <weights = [1, 1, 1, 1, 1]> : !ct_D2049
    %172 = cggi.lookup %171 [0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3] : !ct_D2049
    %173 = cggi.lincomb %164, %169#0, %169#1, %172 <weights = [1, 1, 2, 1]> : !ct_D2049
    %174 = cggi.lookup %173 [0, 1, 0, 1, 0, 1, 0, 1, 0, 1] : !ct_D2049
    %175 = cggi.lookup %173 [0, 0, 1, 1, 0, 0, 1, 1, 0, 0] : !ct_D2049
    %176 = tensor.from_elements %46, %44, %52, %55, %64, %66, %70, %71, %102, %100, %108, %111, %120, %122, %126, %127, %150, %148, %156, %159, %168, %170, %174, %175 : tensor<3x8x!ct_D2049>
    return %176 : tensor<3x8x!ct_D2049>
  }
}
