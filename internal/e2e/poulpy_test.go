package e2e

import (
	"strings"
	"testing"

	"fhelab/backends/poulpy"
	"fhelab/compiler/diag"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/compiler/syntax"
	"fhelab/internal/golden"
)

// lowerToPoulpy gives a program's lowering for its arguments, with those and the source's answer.
func lowerToPoulpy(t *testing.T, p poulpyProgram, flag string) (m *ir.Module, args, want []interp.Value) {
	t.Helper()
	source := golden.Parse(t, p.text)
	args = golden.Args(t, source, p.args)
	want, _ = golden.Eval(t, source, args)
	m, err := pass.Run(t.Context(), source, pass.Inputs{Args: args}, p.flags, flag)
	if err != nil {
		t.Fatal(err)
	}
	return m, args, want
}

func expectPoulpyAnswer(t *testing.T, got, want []interp.Value, share float64) {
	t.Helper()
	if gap := eval.Compare(got, want); !(gap.Size <= share*gap.Magnitude) {
		t.Errorf("element %d of result %d is %v, not %v", gap.Element, gap.Value, gap.Got, gap.Want)
	}
}

func TestPoulpyLoweringKeepsTheAnswer(t *testing.T) {
	for _, p := range poulpyPrograms {
		t.Run(p.name, func(t *testing.T) {
			m, args, want := lowerToPoulpy(t, p, "--scheme-to-poulpy")
			got, _ := golden.Eval(t, golden.RoundTrip(t, m), args)
			expectPoulpyAnswer(t, got, want, 1e-5)
			for _, part := range p.holds {
				if !strings.Contains(syntax.Print(m), part) {
					t.Errorf("no %s in\n%s", part, syntax.List(m, syntax.Options{FoldOver: 8}).Text)
				}
			}
			if _, err := poulpy.Target.Crate(t.Context(), m); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestPoulpyReportsWhatLeavesItsRange(t *testing.T) {
	for _, c := range []struct{ body, args, want string }{
		{"%y = arith.addf %x, %x : !v", "[[0, 100, 0, 0]]", "reaches 100"},
		{"%s = arith.mulf %x, %x : !v\n%y = arith.mulf %s, %s : !v", "[[0, 7, 0, 0]]", "in.mlir:4:6: error: 'poulpy.mul' reaches 2401"},
		{"%y = math.exp %x {domain_lower = -1.0, domain_upper = 1.0} : !v", "[[0, 1.5, 0, 0]]", "'math.exp' is approximated on"},
	} {
		m := golden.Parse(t, poulpyVector+"func.func @f(%x: !v {secret.secret}) -> !v {\n"+c.body+"\nreturn %y : !v\n}")
		m = golden.Compile(t, m, "--mlir-to-ckks", "--scheme-to-poulpy")
		_, _, err := eval.Plain(t.Context(), m, "", golden.Args(t, m, c.args))
		if err == nil || !strings.Contains(err.Error(), c.want) || diag.At(diag.Pos{}, err).Cause != diag.OutOfRange {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestPoulpyTakesAnIterationThatDivergesOnSomeInputs(t *testing.T) {
	m := golden.Compile(t, golden.Parse(t, poulpyVector+`func.func @reciprocal(%x: !v {secret.secret}) -> !v {
  %two = arith.constant dense<2.0> : !v
  %start = arith.subf %two, %x : !v
  %r = affine.for %i = 0 to 9 iter_args(%g = %start) -> !v {
    %p = arith.mulf %x, %g : !v
    %e = arith.subf %two, %p : !v
    %n = arith.mulf %g, %e : !v
    affine.yield %n : !v
  }
  return %r : !v
}`), poulpyRolled, "--scheme-to-poulpy")
	golden.Expect(t, m, "[[0.5, 0.8, 1, 0.625]]", "[[2, 1.25, 1, 1.6]]", 1e-5)
}

func TestPoulpyWeightsGoIntoADataFile(t *testing.T) {
	m, _, _ := lowerToPoulpy(t, poulpyPrograms[1], "--scheme-to-poulpy")
	files, err := poulpy.Target.Crate(t.Context(), m)
	if err != nil {
		t.Fatal(err)
	}
	if server := string(files["src/server.rs"]); len(files["src/weights.bin"]) < 8*64*100 || len(server) > 20_000 || strings.Contains(server, "secret") {
		t.Errorf("%d bytes of weights beside\n%s", len(files["src/weights.bin"]), server)
	}
}

func TestPoulpyNamesTheTargetsOfBGV(t *testing.T) {
	m := golden.Compile(t, golden.Parse(t, "func.func @f(%x: i16 {secret.secret}) -> i16 {\n%y = arith.muli %x, %x : i16\nreturn %y : i16\n}"), "--mlir-to-bgv")
	_, lowering := pass.Run(t.Context(), m, pass.Inputs{}, "--scheme-to-poulpy")
	_, emitting := poulpy.Target.Emit(t.Context(), m)
	for _, err := range []error{lowering, emitting} {
		if err == nil || !strings.Contains(err.Error(), "BGV program") || !strings.Contains(err.Error(), "lattigo and stream") {
			t.Errorf("got %v", err)
		}
	}
}

func TestPoulpyByHandHasAMeaning(t *testing.T) {
	m := golden.Parse(t, poulpyByHand)
	got, _ := golden.Eval(t, m, golden.Args(t, m, poulpyByHandArgs))
	if squares := eval.Format(got[:1], []*ir.Type{ir.TensorType([]int{8}, ir.F64)}); strings.ReplaceAll(squares, ".0,", ",") != "[[4, 4, 0, 0.25, 1, 0.0625, 0.5625, 1]]" {
		t.Errorf("got %s", squares)
	}
}
