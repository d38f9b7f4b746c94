package stream_test

import (
	"slices"
	"testing"

	"fhelab/compiler/eval"
	"fhelab/compiler/ir"
	"fhelab/internal/golden"
)

func TestAPackedCKKSProgramBecomesFlatAndRunsEncrypted(t *testing.T) {
	source := golden.Parse(t, `func.func @f(%x: tensor<3xf32> {secret.secret}, %w: tensor<3x3xf32>) -> tensor<3xf32> {
  %bias = arith.constant dense<[0.5, 0.0, -0.25]> : tensor<3xf32>
  %y = linalg.matvec ins(%w, %x : tensor<3x3xf32>, tensor<3xf32>) outs(%bias : tensor<3xf32>) -> tensor<3xf32>
  %square = arith.mulf %y, %y : tensor<3xf32>
  return %square : tensor<3xf32>
}`)
	m := golden.Compile(t, source, slices.Concat([]string{"--mlir-to-ckks", "--ckks-to-polynomial"}, sixPasses[1:])...)
	for op := range m.Top.Walk() {
		if slices.Contains([]string{"tensor", "affine", "scf"}, op.Def.Dialect()) || slices.ContainsFunc(ir.TypesOf(op.Operands()), (*ir.Type).IsShaped) {
			t.Errorf("%s is left", op.Name())
		}
	}
	args := golden.Args(t, m, "[[0.5, -1, 0.25], [[1, 0.5, 0], [-0.5, 0.25, 1], [0.75, 0, -1]]]")
	want, _ := golden.Eval(t, source, args)
	got, err := evaluate(t, "stream", m, args)
	if err != nil {
		t.Fatal(err)
	}
	if gap := eval.Compare(got.Results, want); gap.Size > 1e-3 {
		t.Errorf("element %d is %v, not %v", gap.Element, gap.Got, gap.Want)
	}
}
