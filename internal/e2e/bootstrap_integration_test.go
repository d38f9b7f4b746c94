//go:build integration

package e2e

import (
	"slices"
	"strings"
	"testing"

	"fhelab/compiler/eval"
	"fhelab/compiler/pass"
	"fhelab/compiler/syntax"
	"fhelab/internal/golden"
)

const logisticMap = `func.func @f(%x: tensor<8xf32> {secret.secret}) -> tensor<8xf32> {
  %one = arith.constant dense<1.0> : tensor<8xf32>
  %rate = arith.constant dense<2.9> : tensor<8xf32>
  %y = affine.for %i = 0 to 12 iter_args(%a = %x) -> tensor<8xf32> {
    %rest = arith.subf %one, %a : tensor<8xf32>
    %grown = arith.mulf %a, %rate : tensor<8xf32>
    %next = arith.mulf %grown, %rest : tensor<8xf32>
    affine.yield %next : tensor<8xf32>
  }
  return %y : tensor<8xf32>
}`

// A secure ring would take a minute and gigabytes of keys; the circuit and the model are the same.
func TestCompiledProgramsBootstrapWithinThePredictedNoise(t *testing.T) {
	for _, options := range []string{"log-n=11", "log-n=12 keep-loops=true", "log-n=11 min-slot-count=128"} {
		t.Run(options, func(t *testing.T) {
			source := golden.Parse(t, logisticMap)
			args := golden.Args(t, source, "[[0.1, 0.2, 0.35, 0.5, 0.6, 0.7, 0.8, 0.95]]")
			want, _ := golden.Eval(t, source, args)
			m, err := pass.Run(t.Context(), source, pass.Inputs{Args: args}, "--mlir-to-ckks=insecure level-budget=4 "+options)
			if err != nil {
				t.Fatal(err)
			}
			_, loop, _ := strings.Cut(syntax.Print(m), "affine.for")
			if loop, _, _ = strings.Cut(loop, "affine.yield"); strings.Contains(loop, "ckks.bootstrap") != strings.Contains(options, "keep-loops") {
				t.Errorf("the loop is:\n%s", loop)
			}
			report, err := runOnLattigo(t, m, args)
			if err != nil {
				t.Fatal(err)
			}
			if gap := eval.Compare(report.Results, want); gap.Size > 1e-4 || report.Stats.Bootstraps < 3 || !report.Params.Insecure {
				t.Errorf("off by %g after %d bootstraps, under %+v", gap.Size, report.Stats.Bootstraps, report.Params)
			}
			var gaps []float64
			for _, row := range report.Noise {
				gaps = append(gaps, row.PredictedBits-row.MeasuredBits)
			}
			if slices.Sort(gaps); gaps[0] < 0 || gaps[len(gaps)/2] > 5 {
				t.Errorf("the predictions lie above the measurements by %.1f bits", gaps)
			}
		})
	}
}
