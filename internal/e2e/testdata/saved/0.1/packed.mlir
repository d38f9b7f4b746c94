#boundary = [{args = [{period = 4 : i64, runs = array<i64: 0, 1, 0, 1, 3>, shape = array<i64: 4>}], codec = "layout", from = (tensor<3xi8>) -> tensor<3xi8>, results = [{period = 4 : i64, runs = array<i64: 0, 1, 0, 1, 3>, shape = array<i64: 4>}]}]
module {
  func.func @f(%x: !secret.secret<tensor<4xi8>>) -> !secret.secret<tensor<4xi8>> attributes {fhelab.boundary = #boundary} {
    %0 = arith.constant 1 : index
    %1 = arith.constant 2 : index
    %2 = arith.constant dense<[0, 0, 1, 0]> : tensor<4xi8>
    %3 = arith.constant dense<[1, 1, 1, 0]> : tensor<4xi8>
    %4 = secret.generic(%x: !secret.secret<tensor<4xi8>>) {
    ^body(%arg0: tensor<4xi8>):
      %5 = tensor_ext.rotate %arg0, %0 : tensor<4xi8>, index
      %6 = tensor_ext.rotate %arg0, %1 : tensor<4xi8>, index
      %7 = arith.muli %6, %2 : tensor<4xi8>
      %next = arith.addi %5, %7 {fhelab.layout = {of = array<i64: 3>, period = 4 : i64, runs = array<i64: 0, 1, 0, 1, 3>, shape = array<i64: 4>}} : tensor<4xi8>
      %product = arith.muli %arg0, %next : tensor<4xi8>
      %y = arith.addi %product, %3 : tensor<4xi8>
      secret.yield %y : tensor<4xi8>
    } -> !secret.secret<tensor<4xi8>>
    return %4 : !secret.secret<tensor<4xi8>>
  }
}
