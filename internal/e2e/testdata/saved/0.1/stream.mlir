!Z35184371884033_i64 = !mod_arith.int<35184371884033 : i64>
!rns_L0 = !rns.rns<!Z35184371884033_i64>
#ring_rns_L0_1_x4096 = #polynomial.ring<coefficientType = !rns_L0, polynomialModulus = <1 + x**4096>>
!poly = !polynomial.polynomial<ring = #ring_rns_L0_1_x4096, form = eval>
!Z562949953216513_i64 = !mod_arith.int<562949953216513 : i64>
!rns_L1 = !rns.rns<!Z562949953216513_i64, !Z35184371884033_i64>
#ring_rns_L1_1_x4096 = #polynomial.ring<coefficientType = !rns_L1, polynomialModulus = <1 + x**4096>>
!poly1 = !polynomial.polynomial<ring = #ring_rns_L1_1_x4096, form = eval>
!Z257_i64 = !mod_arith.int<257 : i64>
#ring_Z257_i64_1_x4096 = #polynomial.ring<coefficientType = !Z257_i64, polynomialModulus = <1 + x**4096>>
#full_crt_packing_encoding = #lwe.full_crt_packing_encoding<scaling_factor = 0>
#ciphertext_space_L0 = #lwe.ciphertext_space<ring = #ring_rns_L0_1_x4096, encryption_type = lsb>
#key = #lwe.key<>
#modulus_chain_L0_C0 = #lwe.modulus_chain<elements = <35184371884033 : i64>, current = 0>
!ct_L0 = !lwe.lwe_ciphertext<plaintext_space = #lwe.plaintext_space<ring = #ring_Z257_i64_1_x4096, encoding = #full_crt_packing_encoding>, ciphertext_space = #ciphertext_space_L0, key = #key, modulus_chain = #modulus_chain_L0_C0>
#ciphertext_space_L0_D3 = #lwe.ciphertext_space<ring = #ring_rns_L0_1_x4096, encryption_type = lsb, size = 3>
!ct_L0_D3 = !lwe.lwe_ciphertext<plaintext_space = #lwe.plaintext_space<ring = #ring_Z257_i64_1_x4096, encoding = #full_crt_packing_encoding>, ciphertext_space = #ciphertext_space_L0_D3, key = #key, modulus_chain = #modulus_chain_L0_C0>
#host = #fhelab.host<"1FZdb9s2FH33r7hxEKzrOMOyZCfxZGHA+rgNLdCnFoFAU1cWYZlUSSq2F/i/D1eU5Q84QRYUG/aSGOT9OOfcqyNdfRmNb1M5iWAGVyudpdxIVwykcvFofAtTkJMo6V0bqRbpPjQN0k00vJ/ADK4rXW6VXkleDigmFhrzXAqJyn3eVkhV92kMDsF/6KwuawsziAP4CTbv31PBJOld53VZpsK4tOJiSV1RCZ1JtaBu5RoHzwbEVvCSDnIunDYwg2HSu/oSjoO7KLwN7u6iYRhepnoas2d9ZZRNfx9SuFF2YJSNL5Xby+Oj/6E4Pul10ghZFWgcblxqKy7QY2tEOb+KTavYBWQMUAmzrZzUKnUeR2nnSe96idt9wSVu46R3vfJgUlFwqajGb13Lk6sYS1yhcg3si2oyELUxqFw7F+FaaalWucb0QCGuSi7Vgcy+49nxKcfz5WxYdovz7NIQrjPtKP6C1AxaeZa4ZXDCnk4vKHV5ZOmH8DtOjYGVf9HvcK+pr/+/kTX9EL5J2bmuVcYN5X194mZhmx8VGqkzmEHk146BqRVdcWP4NpaTaApDBgFr/4YJA1vwRs2jkCjZPTAQOkMBM+iXfKtr12eQG72CGbxzqKw2cbiRd8mP8HMCxwcMDNq6dN8d0Y7BU4ep3YYjUFcWhUE38P/iFlJEkDzIlwJ2Dy9Yb/AG7w2S3lXljjex27N/cxGDpMER/OdAkqTXLDICd87Iee3QwtN88TiwosAVfuSG0xivD0dpRWdxqRd/kqAjBp9opU7t9YHBRzodT0b30f39OBwFk3FAxx2LwxtlNL499pHPKAolv9VEHDcOVYZZwiAvsOTzgUFudbOqT9Sh7woEoWvlwBXcwYov0TZPrl1LJwq0IArkFVrHgKsM1jJDQKXrRQFOwxKxAlegNKC0tAh2xcuy70n1A6iMXCHk2lAQRGOYS2dB5200d805qsxXH+6N4tC+gYVcFDBvJkbxPnnOxZIwcDBkG1ItfrD9zmr25Erk1rU4mlqFLjML+IhmC/KuabuQj2ghAltqRyXa1eh/am4/guNLhPuoAf+LR4Ab57mi8eHSgkVRGwStyi3UFUEbhwzWhRQFXTutIcd1f8fAr8Jgvnjsfhv8VqN1mKWEIvUz6QxmB089gLxWYkB/4Nf83c1mCv7l4H2ge08cr2I79SNf7TzWlwS4GTamRF9NQivruHKQobIYfx3u/Wv4kMAUjr3FpwbPpgZN3gupI5gBPRVGO+4wFbq0cLOB2DrupEhtIXPiHxB/leGGqniOPj98Xf7ouXz6YCRbMGQezfOMJEX8OgPqduSyfZxTbgZUOd953CJf1aV3LbgJGQGawjuPkFHw0VR9XrNzPpVnGdyMGNU6TjrfBp9XGZ3Vwh26ws2GteVeyk4/hL7A5JJUwSuleptSge+8PfDdS9WyYQSrQ998b1DaBfgGXW0U1Zqe3Ox6u97fAQAA//8=">
!poly2 = !polynomial.polynomial<ring = #ring_rns_L0_1_x4096>
!poly3 = !polynomial.polynomial<ring = #ring_rns_L1_1_x4096>
#boundary = [{args = [{period = 4 : i64, runs = array<i64: 0, 1, 0, 1, 3>, shape = array<i64: 4>}], codec = "layout", from = (tensor<3xi8>) -> tensor<3xi8>, results = [{period = 4 : i64, runs = array<i64: 0, 1, 0, 1, 3>, shape = array<i64: 4>}]}, {codec = "encrypt", from = (!secret.secret<tensor<4xi8>>) -> !secret.secret<tensor<4xi8>>}, {args = [{ciphertext = 0 : i64, level = 0 : i64, scale = 1 : i64}, {level = 0 : i64, rotation_key = 1 : i64}, {level = 0 : i64, rotation_key = 2 : i64}, {level = 0 : i64, multiplier = 1 : i64, scale = 1 : i64}, {level = 0 : i64, message = 2 : i64, scale = 1 : i64}], codec = "polynomial", from = (!ct_L0) -> !ct_L0_D3, function = "f", host = #host, results = [{ciphertext = 0 : i64, level = 0 : i64, scale = 1 : i64}]}, {codec = "ntt", from = (tensor<2x!poly2>, tensor<2x!poly3>, tensor<2x!poly3>, !poly2, !poly2) -> tensor<3x!poly2>}, {codec = "scalars", from = (tensor<2x!poly>, tensor<2x!poly1>, tensor<2x!poly1>, !poly, !poly) -> tensor<3x!poly>}]
!rns_L0_1 = !rns.rns<!Z562949953216513_i64>
#ring_rns_L0_1_x4096_1 = #polynomial.ring<coefficientType = !rns_L0_1, polynomialModulus = <1 + x**4096>>
!poly4 = !polynomial.polynomial<ring = #ring_rns_L0_1_x4096_1>
!poly5 = !polynomial.polynomial<ring = #ring_rns_L0_1_x4096_1, form = eval>
module attributes {bgv.schemeParam = #bgv.scheme_param<logN = 12, Q = [35184371884033], P = [562949953216513], plaintextModulus = 257, encryptionTechnique = extended>, fhelab.reasons = {P = "the count that makes key switches cheapest, and wide enough to keep their noise small", Q = "1 prime for the 45 bits of noise at the end, and 0 modulus switches that each bring the noise back to a rounding's", modulus = "the least prime that holds every i8 and gives 4 slots", ring = "Q and P take 94 bits; the next smaller ring is secure only up to 53, which is too few"}, scheme.bgv, scheme.requested_slot_count = 4 : i64} {
  func.func @f(%x_0: !poly, %x_1: !poly, %rot1_d0_0: !poly1 {fhelab.input = "key"}, %rot1_d0_1: !poly1 {fhelab.input = "key"}, %rot2_d0_0: !poly1 {fhelab.input = "key"}, %rot2_d0_1: !poly1 {fhelab.input = "key"}, %plain3: !poly {fhelab.input = "plaintext"}, %plain4: !poly {fhelab.input = "plaintext"}) -> (!poly, !poly, !poly) attributes {fhelab.boundary = #boundary} {
    %0 = rns.constant <[#mod_arith.value<6704224674090 : !Z35184371884033_i64>]> : !rns_L0
    %1 = rns.constant <[#mod_arith.value<257 : !Z35184371884033_i64>]> : !rns_L0
    %2 = polynomial.intt %x_1 : !poly
    %3 = polynomial.mod_switch %2 : !poly2 to !poly4
    %4 = polynomial.ntt %3 : !poly4
    %5 = polynomial.concat %4, %x_1 : (!poly5, !poly) -> !poly1
    %6 = polynomial.mul %rot1_d0_0, %5 : !poly1
    %7 = polynomial.mul %rot1_d0_1, %5 : !poly1
    %8 = polynomial.extract_slice %6 <start = 1, size = 1> : !poly1 -> !poly
    %9 = polynomial.extract_slice %7 <start = 1, size = 1> : !poly1 -> !poly
    %10 = polynomial.extract_slice %6 <start = 0, size = 1> : !poly1 -> !poly5
    %11 = polynomial.extract_slice %7 <start = 0, size = 1> : !poly1 -> !poly5
    %12 = polynomial.intt %10 : !poly5
    %13 = polynomial.mod_switch %12 : !poly4 to !poly2
    %14 = polynomial.ntt %13 : !poly2
    %15 = polynomial.intt %11 : !poly5
    %16 = polynomial.mod_switch %15 : !poly4 to !poly2
    %17 = polynomial.ntt %16 : !poly2
    %18 = polynomial.sub %8, %14 : !poly
    %19 = polynomial.sub %9, %17 : !poly
    %20 = polynomial.mul_scalar %18, %0 : !poly, !rns_L0
    %21 = polynomial.mul_scalar %19, %0 : !poly, !rns_L0
    %22 = polynomial.add %20, %x_0 : !poly
    %23 = polynomial.automorphism %22 <power = 5> : !poly
    %24 = polynomial.automorphism %21 <power = 5> : !poly
    %25 = polynomial.mul %rot2_d0_0, %5 : !poly1
    %26 = polynomial.mul %rot2_d0_1, %5 : !poly1
    %27 = polynomial.extract_slice %25 <start = 1, size = 1> : !poly1 -> !poly
    %28 = polynomial.extract_slice %26 <start = 1, size = 1> : !poly1 -> !poly
    %29 = polynomial.extract_slice %25 <start = 0, size = 1> : !poly1 -> !poly5
    %30 = polynomial.extract_slice %26 <start = 0, size = 1> : !poly1 -> !poly5
    %31 = polynomial.intt %29 : !poly5
    %32 = polynomial.mod_switch %31 : !poly4 to !poly2
    %33 = polynomial.ntt %32 : !poly2
    %34 = polynomial.intt %30 : !poly5
    %35 = polynomial.mod_switch %34 : !poly4 to !poly2
    %36 = polynomial.ntt %35 : !poly2
    %37 = polynomial.sub %27, %33 : !poly
    %38 = polynomial.sub %28, %36 : !poly
    %39 = polynomial.mul_scalar %37, %0 : !poly, !rns_L0
    %40 = polynomial.mul_scalar %38, %0 : !poly, !rns_L0
    %41 = polynomial.add %39, %x_0 : !poly
    %42 = polynomial.automorphism %41 <power = 25> : !poly
    %43 = polynomial.automorphism %40 <power = 25> : !poly
    %44 = polynomial.mul %42, %plain3 : !poly
    %45 = polynomial.mul %43, %plain3 : !poly
    %46 = polynomial.add %23, %44 : !poly
    %47 = polynomial.add %24, %45 : !poly
    %48 = polynomial.mul_scalar %x_0, %1 : !poly, !rns_L0
    %49 = polynomial.mul_scalar %x_1, %1 : !poly, !rns_L0
    %50 = polynomial.mul %48, %47 : !poly
    %51 = polynomial.mul %49, %46 : !poly
    %52 = polynomial.mul %48, %46 : !poly
    %53 = polynomial.add %50, %51 : !poly
    %54 = polynomial.mul %49, %47 : !poly
    %55 = polynomial.add %52, %plain4 : !poly
    return %55, %53, %54 : !poly, !poly, !poly
  }
}
