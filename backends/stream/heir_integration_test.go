//go:build integration

package stream_test

import (
	"strings"
	"testing"

	"fhelab/compiler/eval"
	"fhelab/compiler/syntax"
	"fhelab/internal/golden"
	"fhelab/internal/process"
)

func TestWhatHEIRCompiledRunsAsAStream(t *testing.T) {
	const integers = `func.func @f(%x: tensor<4xi16> {secret.secret}, %y: tensor<4xi16> {secret.secret}) -> tensor<4xi16> {
  %w = arith.constant dense<[1, -2, 3, 5]> : tensor<4xi16>
  %p = arith.muli %x, %y : tensor<4xi16>
  %q = arith.muli %p, %w : tensor<4xi16>
  return %q : tensor<4xi16>
}`
	reals := strings.NewReplacer("i16", "f32", "muli", "mulf", "1, -2, 3, 5", "1., -2., 3., 5.").Replace(integers)
	for scheme, text := range map[string]string{"bgv": integers, "bfv": integers, "ckks": reals} {
		t.Run(scheme, func(t *testing.T) {
			heir := process.Command(t.Context(), "heir-opt", "--annotate-module=backend=lattigo scheme="+scheme, "--mlir-to-"+scheme)
			heir.Stdin = strings.NewReader(text)
			printed, err := heir.Output()
			if err != nil {
				t.Fatal(err)
			}
			source := golden.Parse(t, text)
			args := golden.Args(t, source, "[[1, 2, -1, 0], [2, 1, 1, 3]]")
			want, _ := golden.Eval(t, source, args)
			m := golden.Parse(t, syntax.Print(golden.Compile(t, golden.Parse(t, string(printed)), sixPasses...)))
			report, err := evaluate(t, "stream", m, args)
			if err != nil {
				t.Fatal(err)
			}
			if gap := eval.Compare(report.Results, want); !(gap.Size < 1e-3) {
				t.Errorf("element %d is %v, not %v", gap.Element, gap.Got, gap.Want)
			}
		})
	}
}
