#ring_f64_1_x4096 = #polynomial.ring<coefficientType = f64, polynomialModulus = <1 + x**4096>>
#inverse_canonical_encoding = #lwe.inverse_canonical_encoding<scaling_factor = 24>
!Z134176769_i64 = !mod_arith.int<134176769 : i64>
!Z67084289_i64 = !mod_arith.int<67084289 : i64>
!Z16760833_i64 = !mod_arith.int<16760833 : i64>
!rns_L2 = !rns.rns<!Z134176769_i64, !Z67084289_i64, !Z16760833_i64>
#ring_rns_L2_1_x4096 = #polynomial.ring<coefficientType = !rns_L2, polynomialModulus = <1 + x**4096>>
#ciphertext_space_L2 = #lwe.ciphertext_space<ring = #ring_rns_L2_1_x4096, encryption_type = mix>
#key = #lwe.key<>
#modulus_chain_L2_C2 = #lwe.modulus_chain<elements = <134176769 : i64, 67084289 : i64, 16760833 : i64>, current = 2>
!ct_L2 = !lwe.lwe_ciphertext<plaintext_space = #lwe.plaintext_space<ring = #ring_f64_1_x4096, encoding = #inverse_canonical_encoding>, ciphertext_space = #ciphertext_space_L2, key = #key, modulus_chain = #modulus_chain_L2_C2>
#inverse_canonical_encoding1 = #lwe.inverse_canonical_encoding<scaling_factor = 48>
!rns_L1 = !rns.rns<!Z134176769_i64, !Z67084289_i64>
#ring_rns_L1_1_x4096 = #polynomial.ring<coefficientType = !rns_L1, polynomialModulus = <1 + x**4096>>
#ciphertext_space_L1_D3 = #lwe.ciphertext_space<ring = #ring_rns_L1_1_x4096, encryption_type = mix, size = 3>
#modulus_chain_L2_C1 = #lwe.modulus_chain<elements = <134176769 : i64, 67084289 : i64, 16760833 : i64>, current = 1>
!ct_L1_D3 = !lwe.lwe_ciphertext<plaintext_space = #lwe.plaintext_space<ring = #ring_f64_1_x4096, encoding = #inverse_canonical_encoding1>, ciphertext_space = #ciphertext_space_L1_D3, key = #key, modulus_chain = #modulus_chain_L2_C1>
#boundary = [{args = [{period = 4 : i64, runs = array<i64: 0, 1, 0, 1, 3>, shape = array<i64: 4>}], codec = "layout", from = (tensor<3xf32>) -> tensor<3xf32>, results = [{period = 4 : i64, runs = array<i64: 0, 1, 0, 1, 3>, shape = array<i64: 4>}]}, {codec = "encrypt", from = (!secret.secret<tensor<4xf32>>) -> !secret.secret<tensor<4xf32>>}]
#ciphertext_space_L1 = #lwe.ciphertext_space<ring = #ring_rns_L1_1_x4096, encryption_type = mix>
!ct_L1 = !lwe.lwe_ciphertext<plaintext_space = #lwe.plaintext_space<ring = #ring_f64_1_x4096, encoding = #inverse_canonical_encoding>, ciphertext_space = #ciphertext_space_L1, key = #key, modulus_chain = #modulus_chain_L2_C1>
!pt = !lwe.lwe_plaintext<plaintext_space = #lwe.plaintext_space<ring = #ring_f64_1_x4096, encoding = #inverse_canonical_encoding>>
!ct_L2_1 = !lwe.lwe_ciphertext<plaintext_space = #lwe.plaintext_space<ring = #ring_f64_1_x4096, encoding = #inverse_canonical_encoding1>, ciphertext_space = #ciphertext_space_L2, key = #key, modulus_chain = #modulus_chain_L2_C2>
!pt1 = !lwe.lwe_plaintext<plaintext_space = #lwe.plaintext_space<ring = #ring_f64_1_x4096, encoding = #inverse_canonical_encoding1>>
module attributes {ckks.schemeParam = #ckks.scheme_param<logN = 12, Q = [134176769, 67084289, 16760833], P = [536813569], logDefaultScale = 24, encryptionTechnique = extended>, fhelab.reasons = {P = "the count that makes key switches cheapest, and wide enough to keep their noise small", Q = "2 primes for the results at their scale, and 1 prime near the scale to rescale by", range = "room for results up to 4, from inputs in [-1, 1], since no arguments were given", ring = "Q and P take 106 bits; the next smaller ring is secure only up to 53, which is too few", scale = "keeps the results' error near 2^-17 of their size"}, scheme.ckks, scheme.requested_slot_count = 4 : i64} {
  func.func @f(%x: !ct_L2) -> !ct_L1_D3 attributes {fhelab.boundary = #boundary} {
    %0 = arith.constant dense<[0.000000e+00, 0.000000e+00, 1.000000e+00, 0.000000e+00]> : tensor<4xf32>
    %1 = arith.constant dense<[1.000000e+00, 1.000000e+00, 1.000000e+00, 0.000000e+00]> : tensor<4xf32>
    %2 = ckks.level_reduce %x : !ct_L2 -> !ct_L1
    %3 = ckks.rotate %x <static_shift = 1 : index> : !ct_L2
    %4 = ckks.rotate %x <static_shift = 2 : index> : !ct_L2
    %5 = lwe.rlwe_encode %0 <encoding = #inverse_canonical_encoding, ring = #ring_f64_1_x4096> : tensor<4xf32> -> !pt
    %6 = ckks.mul_plain %4, %5 : (!ct_L2, !pt) -> !ct_L2_1
    %7 = arith.constant 1.000000e+00 : f32
    %8 = lwe.rlwe_encode %7 <encoding = #inverse_canonical_encoding, ring = #ring_f64_1_x4096> : f32 -> !pt
    %9 = ckks.mul_plain %3, %8 : (!ct_L2, !pt) -> !ct_L2_1
    %next = ckks.add %9, %6 : (!ct_L2_1, !ct_L2_1) -> !ct_L2_1
    %10 = ckks.rescale %next <to_ring = #ring_rns_L1_1_x4096> : !ct_L2_1 -> !ct_L1
    %product = ckks.mul %2, %10 : (!ct_L1, !ct_L1) -> !ct_L1_D3
    %11 = lwe.rlwe_encode %1 <encoding = #inverse_canonical_encoding1, ring = #ring_f64_1_x4096> : tensor<4xf32> -> !pt1
    %y = ckks.add_plain %product, %11 : (!ct_L1_D3, !pt1) -> !ct_L1_D3
    return %y : !ct_L1_D3
  }
}
