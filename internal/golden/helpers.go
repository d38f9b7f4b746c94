package golden

import (
	"context"

	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/compiler/syntax"
)

// T is what testing.T, testing.B and rapid.T share.
type T interface {
	Helper()
	Context() context.Context
	Fatalf(format string, args ...any)
}

func must[V any](value V, err error) func(T) V {
	return func(t T) V {
		t.Helper()
		if err != nil {
			t.Fatalf("%v", err)
		}
		return value
	}
}

// Parse reads a module that must be valid.
func Parse(t T, text string) *ir.Module {
	t.Helper()
	return must(syntax.Parse(t.Context(), diag.NewSource("in.mlir", text)))(t)
}

// Compile applies passes, which must succeed, to a copy of a module.
func Compile(t T, m *ir.Module, flags ...string) *ir.Module {
	t.Helper()
	return must(pass.Run(t.Context(), m, pass.Inputs{}, flags...))(t)
}

// RoundTrip checks that both printed forms read back as the same module, and gives that module.
func RoundTrip(t T, m *ir.Module) (back *ir.Module) {
	t.Helper()
	for _, generic := range []bool{true, false} {
		text := syntax.List(m, syntax.Options{Generic: generic}).Text
		if back = Parse(t, text); !ir.Identical(m, back) {
			t.Fatalf("this reads back as another module:\n%s\nnamely:\n%s", text, syntax.List(back, syntax.Options{Generic: true}).Text)
		}
	}
	return back
}

// Args reads JSON arguments for a module's entry function.
func Args(t T, m *ir.Module, json string) []interp.Value {
	t.Helper()
	entry := must(eval.FindEntry(m, ""))(t)
	return must(eval.ParseArgs(diag.NewSource("args", json), entry.Source.Inputs()))(t)
}

// Eval runs a module in the clear, which must succeed.
func Eval(t T, m *ir.Module, args []interp.Value) ([]interp.Value, interp.Stats) {
	t.Helper()
	results, stats, err := eval.Plain(t.Context(), m, "", args)
	return must(results, err)(t), stats
}

// Expect runs a module in the clear and compares its results. Both lists are JSON.
func Expect(t T, m *ir.Module, args, want string, tolerance float64) interp.Stats {
	t.Helper()
	types := must(eval.FindEntry(m, ""))(t).Source.Results()
	got, stats := Eval(t, m, Args(t, m, args))
	if eval.Compare(got, must(eval.ParseArgs(diag.NewSource("want", want), types))(t)).Size > tolerance {
		t.Fatalf("%s gives %s, not %s, in:\n%s", args, eval.Format(got, types), want, syntax.List(m, syntax.Options{FoldOver: 64}).Text)
	}
	return stats
}

// CheckExample runs an op's example and gives its module. Floats must agree to six digits.
func CheckExample(t T, example interp.Worked) *ir.Module {
	t.Helper()
	m := Parse(t, example.Program())
	main := fn.New(ir.AtStart(m.Body()), "example", nil, nil)
	for op := range m.Body().Ops() {
		if op.Attr("sym_name") == nil {
			main.Body().Insert(op, nil)
		}
	}
	ir.AtEnd(main.Body()).Op(fn.Return, main.Body().Last().Results, nil)
	fn.Retype(main)
	got, _ := Eval(t, m, nil)
	tolerance := 0.0
	if len(got) > 0 && fn.Type(main).Results()[0].Stored().Elem().IsFloat() {
		tolerance = 1e-6 * max(1, eval.Compare(got, got).Magnitude)
	}
	Expect(t, RoundTrip(t, m), "[]", "["+example.Want+"]", tolerance)
	return m
}
