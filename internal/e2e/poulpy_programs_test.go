package e2e

import (
	"fmt"
	"math"
	"strings"
)

// A poulpyProgram is a source program, with what its lowering must hold.
type poulpyProgram struct {
	name, flags, text, args string
	holds                   []string
}

func poulpyWeights(rows, columns int) string {
	var lines []string
	for i := range rows {
		var row []string
		for j := range columns {
			row = append(row, fmt.Sprintf("%.3f", math.Sin(float64(7*i*i+3*j+1))/4))
		}
		lines = append(lines, "["+strings.Join(row, ", ")+"]")
	}
	return fmt.Sprintf("dense<[%s]> : tensor<%dx%dxf32>", strings.Join(lines, ", "), rows, columns)
}

const (
	poulpyVector = "!v = tensor<4xf32>\n"
	poulpyRolled = "--mlir-to-ckks=keep-loops=true"
)

var poulpyPrograms = []poulpyProgram{
	{"products and both rotations", "--mlir-to-ckks", poulpyVector + `func.func @main(%x: !v {secret.secret}, %y: !v {secret.secret}) -> (!v, !v) {
  %w = arith.constant dense<[0.3, -1.5, 2.0, 0.1]> : !v
  %three = arith.constant dense<3.0> : !v
  %left = arith.constant 1 : index
  %right = arith.constant -1 : index
  %p = arith.mulf %x, %y : !v
  %q = arith.mulf %p, %w : !v
  %a = tensor_ext.rotate %q, %left : !v, index
  %b = tensor_ext.rotate %p, %right : !v, index
  %c = arith.mulf %b, %three : !v
  %d = arith.subf %a, %c : !v
  %e = arith.subf %w, %d : !v
  return %e, %x : !v, !v
}`, "[[0.5, -1, 0.25, 0.75], [1, 0.5, -0.5, 0.125]]", []string{"poulpy.mul", "poulpy.mul_plain", "poulpy.rotate", "logDelta = 0"}},

	{"network", "--mlir-to-ckks", `func.func @f(%x: tensor<100xf32> {secret.secret}) -> tensor<3xf32> {
  %w = arith.constant ` + poulpyWeights(64, 100) + `
  %b = arith.constant dense<0.125> : tensor<64xf32>
  %u = arith.constant ` + poulpyWeights(3, 64) + `
  %c = arith.constant dense<[1.0, -2.0, 0.5]> : tensor<3xf32>
  %h = linalg.matvec ins(%w, %x : tensor<64x100xf32>, tensor<100xf32>) outs(%b : tensor<64xf32>) -> tensor<64xf32>
  %s = arith.mulf %h, %h : tensor<64xf32>
  %y = linalg.matvec ins(%u, %s : tensor<3x64xf32>, tensor<64xf32>) outs(%c : tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}`, "[[" + strings.Repeat("0.5, -0.25, 1, 0.75, -1, ", 19) + "0, 1, 0, -1, 0.5]]", []string{"poulpy.linear_transform"}},

	{"large values that cancel", "--mlir-to-ckks", `func.func @f(%x: f64 {secret.secret}, %y: f64 {secret.secret}) -> f64 {
  %a = arith.mulf %x, %x : f64
  %b = arith.mulf %y, %y : f64
  %r = arith.subf %a, %b : f64
  return %r : f64
}`, "[10000.001, 10000]", []string{"poulpy.mul"}},

	{"public functions beside an unused secret", "--mlir-to-ckks", `!v = tensor<4xf64>
func.func @f(%x: !v {secret.secret}, %p: !v) -> (!v, !v, !v, !v) {
  %a = math.erf %p : !v
  %b = math.erfc %p : !v
  %c = math_ext.sigmoid %p : !v
  %d = math_ext.sign %p : !v
  return %a, %b, %c, %d : !v, !v, !v, !v
}`, "[[0, 0, 0, 0], [-2.5, 0, 1.99, 2]]", []string{"math.erf"}},

	{"public arguments", "--mlir-to-ckks", `func.func @f(%x: tensor<3xf32> {secret.secret}, %w: tensor<2x3xf32>, %m: tensor<2x2xf32>, %b: tensor<2xf32>, %k: f32, %n: i16) -> tensor<2xf32> {
  %count = arith.sitofp %n : i16 to f32
  %gain = math.exp %k : f32
  %both = arith.divf %gain, %count : f32
  %all = tensor.splat %both : tensor<2xf32>
  %bias = linalg.matvec ins(%m, %b : tensor<2x2xf32>, tensor<2xf32>) outs(%all : tensor<2xf32>) -> tensor<2xf32>
  %y = linalg.matvec ins(%w, %x : tensor<2x3xf32>, tensor<3xf32>) outs(%bias : tensor<2xf32>) -> tensor<2xf32>
  %z = arith.mulf %y, %all : tensor<2xf32>
  return %z : tensor<2xf32>
}`, "[[1, -2, 0.5], [[1, 2, 3], [-0.5, 0.25, 4]], [[1, 2], [3, 4]], [0.5, -1], 0.7, -3]", []string{"poulpy.encode_real"}},

	{"loop over diagonals", poulpyRolled, poulpyVector + `func.func @f(%x: !v {secret.secret}) -> !v {
  %d = arith.constant ` + poulpyWeights(4, 4) + `
  %bias = arith.constant dense<[0.5, 1.0, -1.0, 0.25]> : !v
  %sum = affine.for %i = 0 to 4 iter_args(%acc = %bias) -> !v {
    %row = tensor.extract_slice %d[%i, 0] [1, 4] [1, 1] : tensor<4x4xf32> to !v
    %turned = tensor_ext.rotate %x, %i : !v, index
    %term = arith.mulf %turned, %row : !v
    %next = arith.addf %acc, %term : !v
    affine.yield %next : !v
  }
  return %sum : !v
}`, "[[0.5, -1, 0.25, 0.75]]", []string{".for", "poulpy.rotate_by"}},

	{"loop that swaps", poulpyRolled, poulpyVector + `func.func @f(%x: !v {secret.secret}, %y: !v {secret.secret}) -> (!v, !v) {
  %start = arith.addf %x, %y : !v
  %r:2 = affine.for %i = 0 to 9 iter_args(%a = %start, %b = %y) -> (!v, !v) {
    %c = arith.subf %a, %b : !v
    %d = arith.addf %c, %start : !v
    affine.yield %d, %a : !v, !v
  }
  return %r#0, %r#1 : !v, !v
}`, "[[0.5, -1, 0.25, 0.75], [1, 0.5, -0.5, 0.125]]", []string{".for"}},

	{"loop of products", poulpyRolled, poulpyVector + `func.func @f(%x: !v {secret.secret}) -> !v {
  %half = arith.constant dense<0.3> : !v
  %r = affine.for %i = 0 to 3 iter_args(%a = %x) -> !v {
    %p = arith.mulf %a, %x : !v
    %q = arith.addf %p, %half : !v
    affine.yield %q : !v
  }
  return %r : !v
}`, "[[0.5, -1, 0.25, 0.75]]", []string{"poulpy.mul"}},

	{"public choices", poulpyRolled, poulpyVector + `func.func @f(%x: !v {secret.secret}, %flag: i1, %by: index) -> !v {
  %s = arith.mulf %x, %x : !v
  %r = scf.if %flag -> !v {
    %t = tensor_ext.rotate %s, %by : !v, index
    scf.yield %t : !v
  } else {
    scf.yield %x : !v
  }
  %u = arith.select %flag, %s, %x : !v
  %y = arith.subf %r, %u : !v
  return %y : !v
}`, "[[0.5, -1, 0.25, 0.75], 1, 3]", nil},

	{"large and small values", "--mlir-to-ckks", poulpyVector + `func.func @f(%x: !v {secret.secret}) -> !v {
  %k = arith.constant dense<1.0e-9> : !v
  %s = arith.mulf %x, %x : !v
  %y = arith.mulf %s, %k : !v
  return %y : !v
}`, "[[500, -1000, 250, 750]]", nil},

	{"scalars", "--mlir-to-ckks", `func.func @f(%x: f32 {secret.secret}, %y: f32 {secret.secret}) -> f32 {
  %k = arith.constant 0.1 : f32
  %p = arith.mulf %x, %y : f32
  %q = arith.mulf %p, %k : f32
  %r = arith.subf %k, %q : f32
  return %r : f32
}`, "[0.5, -3]", nil},
}

const poulpyTypes = `!m = !poulpy.module<ntt4x30_ref>
!s = !poulpy.scratch
!ct = memref<!poulpy.ciphertext>
!lazy = memref<!poulpy.unnormalized_ciphertext>
!pt = memref<!poulpy.plaintext>
!sk = !poulpy.secret_key
!tsk = !poulpy.tensor_key
!akm = !poulpy.automorphism_key_map
`

// poulpyByHand meets what gives garbage or does not compile if the library is called naively: a buffer that held
// fewer bits, long runs of sums, a destination that is also an operand, and rotations to the right.
const poulpyByHand = poulpyTypes + `module attributes {poulpy.params = {logN = 13, k = 135, logDelta = 45, dnum = 3, kDigit = 45, kAux = 58}} {
func.func @traps(%m: !m, %s: !s, %tsk: !tsk, %akm: !akm, %x: !ct, %y: !ct, %flag: i1) -> (!ct, !ct, !ct, !ct, !ct, !ct) {
  %reused = memref.alloc() : !ct
  poulpy.mul %m, %reused, %x, %y, %tsk, %s : (!m, !ct, !ct, !ct, !tsk, !s) -> ()
  poulpy.rotate %m, %reused, %x, %akm, %s {k = -3 : i64} : (!m, !ct, !ct, !akm, !s) -> ()
  poulpy.mul %m, %reused, %reused, %reused, %tsk, %s : (!m, !ct, !ct, !ct, !tsk, !s) -> ()

  %total = memref.alloc() : !ct
  call @copy(%m, %s, %total, %x) : (!m, !s, !ct, !ct) -> ()
  affine.for %i = 0 to 14 {
    poulpy.add_assign %m, %total, %total, %s : (!m, !ct, !ct, !s) -> ()
  }
  poulpy.rescale_assign %m, %total, %s {bits = 14 : i64} : (!m, !ct, !s) -> ()

  %a = memref.alloc() : !ct
  %b = memref.alloc() : !ct
  scf.if %flag {
    poulpy.negate %m, %a, %x, %s : (!m, !ct, !ct, !s) -> ()
  } else {
    poulpy.add %m, %a, %x, %y, %s : (!m, !ct, !ct, !ct, !s) -> ()
  }
  poulpy.sub %m, %a, %y, %a, %s : (!m, !ct, !ct, !ct, !s) -> ()
  poulpy.add %m, %a, %y, %a, %s : (!m, !ct, !ct, !ct, !s) -> ()
  poulpy.negate %m, %a, %a, %s : (!m, !ct, !ct, !s) -> ()
  poulpy.rotate %m, %a, %a, %akm, %s <k = 0> : (!m, !ct, !ct, !akm, !s) -> ()
  poulpy.compact_limbs %m, %b, %y, %s : (!m, !ct, !ct, !s) -> ()
  %r:2 = affine.for %i = 0 to 21 iter_args(%p = %a, %q = %b) -> (!ct, !ct) {
    poulpy.add_assign %m, %p, %q, %s : (!m, !ct, !ct, !s) -> ()
    affine.yield %q, %p : !ct, !ct
  }
  poulpy.rescale_assign %m, %r#0, %s <bits = 15> : (!m, !ct, !s) -> ()

  %zero = memref.alloc() : !ct
  memref.copy %y, %zero : !ct to !ct
  poulpy.sub_assign %m, %zero, %zero, %s : (!m, !ct, !ct, !s) -> ()
  %same, %sum = call @Pair(%m, %s, %x, %y) : (!m, !s, !ct, !ct) -> (!ct, !ct)
  return %reused, %total, %r#0, %zero, %same, %sum : !ct, !ct, !ct, !ct, !ct, !ct
}
func.func private @copy(%m: !m, %s: !s, %to: !ct, %from: !ct) {
  poulpy.compact_limbs %m, %to, %from, %s : (!m, !ct, !ct, !s) -> ()
  return
}
func.func private @Pair(%m: !m, %s: !s, %x: !ct, %y: !ct) -> (!ct, !ct) {
  %lazy = memref.alloc() : !lazy
  %sum = memref.alloc() : !ct
  poulpy.add_unnormalized %m, %lazy, %x, %y, %s : (!m, !lazy, !ct, !ct, !s) -> ()
  poulpy.normalize %m, %sum, %lazy, %s : (!m, !ct, !lazy, !s) -> ()
  return %x, %sum : !ct, !ct
}
func.func @match(%m: !m, %unused: !ct, %p: !pt, %re: memref<4xf64>, %im: memref<4xf64>) {
  poulpy.decode %m, %re, %im, %p : (!m, memref<4xf64>, memref<4xf64>, !pt) -> ()
  return
}
}`

const poulpyByHandArgs = "[[0.5, -1, 0.25, 0.75, 1, 2, -2, 0], [1, -0.5], 1]"
