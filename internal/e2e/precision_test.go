package e2e

import (
	"testing"

	"fhelab/compiler/check"
	"fhelab/compiler/eval"
	"fhelab/compiler/pass"
	"fhelab/internal/golden"
)

const squaredGap = `func.func @f(%x: tensor<4xf64> {secret.secret}, %y: tensor<4xf64> {secret.secret}) -> tensor<4xf64> {
  %gap = arith.subf %x, %y : tensor<4xf64>
  %square = arith.mulf %gap, %gap : tensor<4xf64>
  return %square : tensor<4xf64>
}`

const twoSquares = `func.func @f(%x: f64 {secret.secret}, %y: f64 {secret.secret}) -> (f64, f64) {
  %large = arith.mulf %x, %x : f64
  %small = arith.mulf %y, %y : f64
  return %large, %small : f64, f64
}`

func TestPrecisionHoldsForAwkwardArguments(t *testing.T) {
	for _, c := range []struct {
		name, text, args string
		within           float64
	}{
		{"large ones that cancel", squaredGap, "[[1e4, 2e4, 3e4, 4e4], [10000.5, 20000.25, 29999.5, 39999]]", 1e-4},
		{"a small result beside a large one", twoSquares, "[1e3, 0.03]", 1e-6},
		{"zeros", squaredGap, "[[0, 0, 0, 0], [0, 0, 0, 0]]", 1e-6},
		{"tiny ones", squarings("f64", 2), "[[7e-6, -5e-6, 1e-6, 0]]", 2.4e-25},
	} {
		t.Run(c.name, func(t *testing.T) {
			source := golden.Parse(t, c.text)
			args := golden.Args(t, source, c.args)
			want, _ := golden.Eval(t, source, args)
			m, err := pass.Run(t.Context(), source, pass.Inputs{Args: args}, "--mlir-to-ckks")
			if err != nil {
				t.Fatal(err)
			}
			report, err := runOnLattigo(t, m, args)
			if err != nil {
				t.Fatal(err)
			}
			if last := len(want) - 1; eval.Compare(report.Results[last:], want[last:]).Size > c.within {
				t.Errorf("got %v, want %v", report.Results, want)
			}
		})
	}
}

func TestCheckAllowsForRoundingWhereTheAnswerIsZero(t *testing.T) {
	m := golden.Parse(t, `func.func @relu(%x: f32 {secret.secret}) -> f32 {
  %zero = arith.constant 0.0 : f32
  %positive = arith.cmpf ugt, %x, %zero : f32
  %y = arith.select %positive, %x, %zero : f32
  return %y : f32
}`)
	plan, err := pass.ParseFlags([]string{"--mlir-to-ckks"})
	if err != nil {
		t.Fatal(err)
	}
	checker := check.New(m, pass.Inputs{})
	for _, invocation := range plan {
		step, err := pass.Apply(t.Context(), m, invocation, pass.Inputs{})
		if err != nil {
			t.Fatal(err)
		}
		if verdict, err := checker.Next(t.Context(), step); err != nil || verdict.Status != check.Passed {
			t.Fatalf("--%s: %v, %v", invocation.Pass.Name, verdict, err)
		}
		m = step.Module
	}
}
