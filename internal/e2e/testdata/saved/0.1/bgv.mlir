!Z257_i64 = !mod_arith.int<257 : i64>
#ring_Z257_i64_1_x4096 = #polynomial.ring<coefficientType = !Z257_i64, polynomialModulus = <1 + x**4096>>
#full_crt_packing_encoding = #lwe.full_crt_packing_encoding<scaling_factor = 0>
!Z35184371884033_i64 = !mod_arith.int<35184371884033 : i64>
!rns_L0 = !rns.rns<!Z35184371884033_i64>
#ring_rns_L0_1_x4096 = #polynomial.ring<coefficientType = !rns_L0, polynomialModulus = <1 + x**4096>>
#ciphertext_space_L0 = #lwe.ciphertext_space<ring = #ring_rns_L0_1_x4096, encryption_type = lsb>
#key = #lwe.key<>
#modulus_chain_L0_C0 = #lwe.modulus_chain<elements = <35184371884033 : i64>, current = 0>
!ct_L0 = !lwe.lwe_ciphertext<plaintext_space = #lwe.plaintext_space<ring = #ring_Z257_i64_1_x4096, encoding = #full_crt_packing_encoding>, ciphertext_space = #ciphertext_space_L0, key = #key, modulus_chain = #modulus_chain_L0_C0>
#ciphertext_space_L0_D3 = #lwe.ciphertext_space<ring = #ring_rns_L0_1_x4096, encryption_type = lsb, size = 3>
!ct_L0_D3 = !lwe.lwe_ciphertext<plaintext_space = #lwe.plaintext_space<ring = #ring_Z257_i64_1_x4096, encoding = #full_crt_packing_encoding>, ciphertext_space = #ciphertext_space_L0_D3, key = #key, modulus_chain = #modulus_chain_L0_C0>
#boundary = [{args = [{period = 4 : i64, runs = array<i64: 0, 1, 0, 1, 3>, shape = array<i64: 4>}], codec = "layout", from = (tensor<3xi8>) -> tensor<3xi8>, results = [{period = 4 : i64, runs = array<i64: 0, 1, 0, 1, 3>, shape = array<i64: 4>}]}, {codec = "encrypt", from = (!secret.secret<tensor<4xi8>>) -> !secret.secret<tensor<4xi8>>}]
#full_crt_packing_encoding1 = #lwe.full_crt_packing_encoding<scaling_factor = 1>
!pt = !lwe.lwe_plaintext<plaintext_space = #lwe.plaintext_space<ring = #ring_Z257_i64_1_x4096, encoding = #full_crt_packing_encoding1>>
!pt1 = !lwe.lwe_plaintext<plaintext_space = #lwe.plaintext_space<ring = #ring_Z257_i64_1_x4096, encoding = #full_crt_packing_encoding>>
module attributes {bgv.schemeParam = #bgv.scheme_param<logN = 12, Q = [35184371884033], P = [562949953216513], plaintextModulus = 257, encryptionTechnique = extended>, fhelab.reasons = {P = "the count that makes key switches cheapest, and wide enough to keep their noise small", Q = "1 prime for the 45 bits of noise at the end, and 0 modulus switches that each bring the noise back to a rounding's", modulus = "the least prime that holds every i8 and gives 4 slots", ring = "Q and P take 94 bits; the next smaller ring is secure only up to 53, which is too few"}, scheme.bgv, scheme.requested_slot_count = 4 : i64} {
  func.func @f(%x: !ct_L0) -> !ct_L0_D3 attributes {fhelab.boundary = #boundary} {
    %0 = arith.constant dense<[0, 0, 1, 0]> : tensor<4xi8>
    %1 = arith.constant dense<[1, 1, 1, 0]> : tensor<4xi8>
    %2 = bgv.rotate_cols %x <static_shift = 1 : index> : !ct_L0
    %3 = bgv.rotate_cols %x <static_shift = 2 : index> : !ct_L0
    %4 = lwe.rlwe_encode %0 <encoding = #full_crt_packing_encoding1, ring = #ring_Z257_i64_1_x4096> : tensor<4xi8> -> !pt
    %5 = bgv.mul_plain %3, %4 : (!ct_L0, !pt) -> !ct_L0
    %next = bgv.add %2, %5 : (!ct_L0, !ct_L0) -> !ct_L0
    %product = bgv.mul %x, %next : (!ct_L0, !ct_L0) -> !ct_L0_D3
    %6 = lwe.rlwe_encode %1 <encoding = #full_crt_packing_encoding, ring = #ring_Z257_i64_1_x4096> : tensor<4xi8> -> !pt1
    %y = bgv.add_plain %product, %6 : (!ct_L0_D3, !pt1) -> !ct_L0_D3
    return %y : !ct_L0_D3
  }
}
