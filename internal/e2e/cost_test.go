package e2e

import (
	"strings"
	"testing"

	"fhelab/compiler/analysis/cost"
	"fhelab/internal/golden"
)

func TestCostsReadOffTheIRAreThoseOfARun(t *testing.T) {
	const gates = `func.func @f(%a: i1 {secret.secret}, %b: i1 {secret.secret}) -> i1 {
  %r = affine.for %i = 0 to 3 iter_args(%x = %a) -> i1 {
    %y = comb.nand %x, %b : i1
    %z = comb.truth_table %x, %y, %a -> 150 : ui8
    affine.yield %z : i1
  }
  return %r : i1
}`
	vectors, network := poulpyPrograms[0], poulpyPrograms[1]
	for _, c := range []struct {
		text, args, flags string
		depth             int
	}{
		{vectors.text, vectors.args, "--mlir-to-ckks", 1},
		{vectors.text, vectors.args, "--mlir-to-ckks --scheme-to-poulpy", 1},
		{network.text, network.args, "--mlir-to-ckks --scheme-to-poulpy", 1},
		{gates, "[1, 0]", "--wrap-generic --secret-distribute-generic --comb-to-cggi", 0},
		{gates, "[1, 0]", "--mlir-to-cggi=keep-loops=true --scheme-to-tfhe-rs", 0},
	} {
		m := golden.Compile(t, golden.Parse(t, c.text), strings.Fields(c.flags)...)
		_, want := golden.Eval(t, m, golden.Args(t, m, c.args))
		want.Depth, want.GaloisKeys = c.depth, 0 // a run also counts products with plaintexts as depth
		if got := cost.Of(m, nil).Stats; got != want || got.Rotations+got.Bootstraps == 0 {
			t.Errorf("%s: got %v, want %v", c.flags, got, want)
		}
	}
}
