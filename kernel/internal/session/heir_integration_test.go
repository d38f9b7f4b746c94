//go:build integration

package session

import (
	"strings"
	"testing"
)

const (
	caseFolder = "../../../internal/cases/testdata/"
	allChecked = " 0 failed, 0 not checked"

	dotOfEight = `func.func @dot(%a: tensor<8xi16> {secret.secret}, %b: tensor<8xi16> {secret.secret}) -> i16 {
  %zero = arith.constant dense<0> : tensor<i16>
  %d = linalg.dot ins(%a, %b : tensor<8xi16>, tensor<8xi16>) outs(%zero : tensor<i16>) -> tensor<i16>
  %s = tensor.extract %d[] : tensor<i16>
  return %s : i16
}`
	logisticCurve = `#id = affine_map<(i, j) -> (i, j)>
func.func @curve(%x: tensor<4x8xf32> {secret.secret}) -> tensor<4x8xf32> {
  %one = arith.constant 1.0 : f32
  %y = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel", "parallel"], domain_lower = -2.0, domain_upper = 2.0}
      ins(%x : tensor<4x8xf32>) outs(%x : tensor<4x8xf32>) {
  ^bb0(%v: f32, %unused: f32):
    %n = arith.negf %v : f32
    %e = math.exp %n : f32
    %d = arith.addf %e, %one : f32
    %q = arith.divf %one, %d : f32
    linalg.yield %q : f32
  } -> tensor<4x8xf32>
  return %y : tensor<4x8xf32>
}`
)

func TestHeirsStepsAreCheckedDownToTheScheme(t *testing.T) {
	for _, scheme := range []string{"bgv", "bfv", "ckks"} {
		n := open(t, "%set check off", dotOfEight, "%args [[1, 2, 3, 4, 5, 6, 7, 8], [1, 1, 1, 1, 1, 1, 1, -1]]")
		n.do("%heir --mlir-to-"+scheme, "added --annotate-module", "split-preprocessing", "$ heir-opt --annotate-module")
		n.do("%check", allChecked)
		n.do("%eval", " 20 ")
		n.do("%noise --measure", "measured noise", "!<<< here")
		n.do("%stats", "rotations 3 multiplications 1")
		n.do("%levels", "modulus left")
		n.do("%diff 1 2", "secret.generic")
	}
	n := open(t, "%set check off", "%load "+caseFolder+"first/matvec_64.mlir", "%heir --mlir-to-ckks")
	n.do("%check", allChecked)
	n.do("%stats", "rotations 14", "kernel.apply_linear_transform")
}

func TestHeirsApproximationIsMeasured(t *testing.T) {
	n := open(t, "%set check off", logisticCurve)
	n.do("%heir --mlir-to-ckks", "ran --torch-linalg-to-ckks in place of --mlir-to-ckks")
	n.do("%check", "measured on [-2, 2]", allChecked)
	n.do("%eval --on lattigo\n%assert error < 0.001")
}

func TestHeirsWrongDotProductIsTracedToItsPass(t *testing.T) {
	n := open(t, "%set check off", "%load "+caseFolder+"slots/dot_100.mlir",
		`%heir --mlir-to-bgv="unroll-fhe-kernel-loops=true plaintext-modulus=536903681"`)
	n.do("%check", "(insert-rotate) changes the answer", "dot_100.mlir:8:10")
}

func TestHeirsErrorsAreCellErrors(t *testing.T) {
	n := open(t, "%set check off", logisticCurve)
	n.fails("%heir --mlir-to-bgv", "cell[2]:4:8", "HEIR's --", "fails")
	n.fails("%heir --no-such-pass", "no-such-pass")
	n.fails("%heir --cse -o out.mlir", "input and output")
	n.do("%heir --partial --mlir-to-bgv", "layout-propagation", "fails")
}

func TestHeirGoesOnFromOurPassesAndBeyondOurDialects(t *testing.T) {
	n := open(t, "%set check off", maskedProduct, "--convert-to-ciphertext-semantics", "%heir --mlir-to-bgv")
	n.do("%check", "secret-to-bgv same answer", allChecked)
	n = open(t, "%set check off", dotOfEight, "%heir --mlir-to-bgv --scheme-to-lattigo")
	n.do("%check", " 0 failed", "lwe-to-lattigo not checked: 'lattigo.")
}

func TestHeirsCircuitIsCheckedInBits(t *testing.T) {
	n := open(t, "%set check off", strings.ReplaceAll(smallAdder, "i3", "i4"), "%args [3, -5]", "%heir --mlir-to-cggi")
	n.do("%check", "secret-to-cggi same answer", allChecked)
	n.do("%eval\n%assert results == [-2]")
}
