#boundary = [{args = [{period = 4 : i64, runs = array<i64: 0, 1, 0, 1, 3>, shape = array<i64: 4>}], codec = "layout", from = (tensor<3xf32>) -> tensor<3xf32>, results = [{period = 4 : i64, runs = array<i64: 0, 1, 0, 1, 3>, shape = array<i64: 4>}]}, {codec = "poulpy", from = (!secret.secret<tensor<4xf32>>) -> !secret.secret<tensor<4xf32>>}]
module attributes {poulpy.params = {base2k = 19 : i64, dnum = 2 : i64, inputBits = 4 : i64, k = 84 : i64, kAux = 55 : i64, kDigit = 42 : i64, logDelta = 31 : i64, logN = 13 : i64}} {
  func.func @f(%module: !poulpy.module<fft64_ref>, %scratch: !poulpy.scratch, %tsk: !poulpy.tensor_key, %akm: !poulpy.automorphism_key_map, %constants: !poulpy.constants, %x: memref<!poulpy.ciphertext>) -> memref<!poulpy.ciphertext> attributes {fhelab.boundary = #boundary} {
    %0 = memref.alloc() : memref<!poulpy.ciphertext>
    poulpy.rotate %module, %0, %x, %akm, %scratch <k = 1> : (!poulpy.module<fft64_ref>, memref<!poulpy.ciphertext>, memref<!poulpy.ciphertext>, !poulpy.automorphism_key_map, !poulpy.scratch) -> ()
    %1 = memref.alloc() : memref<!poulpy.ciphertext>
    poulpy.rotate %module, %1, %x, %akm, %scratch <k = 2> : (!poulpy.module<fft64_ref>, memref<!poulpy.ciphertext>, memref<!poulpy.ciphertext>, !poulpy.automorphism_key_map, !poulpy.scratch) -> ()
    %2 = poulpy.constant %module, %constants <value = dense<[0.000000e+00, 0.000000e+00, 1.000000e+00, 0.000000e+00]> : tensor<4xf32>, logDelta = 17, logBudget = 4, base2k = 19> : (!poulpy.module<fft64_ref>, !poulpy.constants) -> memref<!poulpy.plaintext>
    poulpy.mul_plain_assign %module, %1, %2, %scratch : (!poulpy.module<fft64_ref>, memref<!poulpy.ciphertext>, memref<!poulpy.plaintext>, !poulpy.scratch) -> ()
    poulpy.add_assign %module, %0, %1, %scratch : (!poulpy.module<fft64_ref>, memref<!poulpy.ciphertext>, memref<!poulpy.ciphertext>, !poulpy.scratch) -> ()
    poulpy.mul_assign %module, %0, %x, %tsk, %scratch : (!poulpy.module<fft64_ref>, memref<!poulpy.ciphertext>, memref<!poulpy.ciphertext>, !poulpy.tensor_key, !poulpy.scratch) -> ()
    %3 = poulpy.constant %module, %constants <value = dense<[1.000000e+00, 1.000000e+00, 1.000000e+00, 0.000000e+00]> : tensor<4xf32>, logDelta = 31, logBudget = 4, base2k = 19> : (!poulpy.module<fft64_ref>, !poulpy.constants) -> memref<!poulpy.plaintext>
    poulpy.add_plain_assign %module, %0, %3, %scratch : (!poulpy.module<fft64_ref>, memref<!poulpy.ciphertext>, memref<!poulpy.plaintext>, !poulpy.scratch) -> ()
    return %0 : memref<!poulpy.ciphertext>
  }
}
