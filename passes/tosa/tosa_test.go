package tosa_test

import (
	"slices"
	"strings"
	"testing"

	"fhelab/compiler/diag"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/pass"
	"fhelab/internal/golden"
	_ "fhelab/passes"
)

func TestGolden(t *testing.T) { golden.Run(t, "testdata/*.txtar") }

func agree(t *testing.T, text string, source, lowered *ir.Module, args []interp.Value) {
	t.Helper()
	want, _ := golden.Eval(t, source, args)
	got, _ := golden.Eval(t, lowered, args)
	a, b := want[0].(*num.Tensor), got[0].(*num.Tensor)
	if num.Same(a, b) {
		return
	}
	if d := eval.Compare(got, want); a.Kind() != num.Floats || !slices.Equal(a.Shape(), b.Shape()) || !(d.Size <= 1e-5*max(1, d.Magnitude)) {
		t.Fatalf("%s\ngives %v%v, and once lowered %v%v", text, a.Ints(), a.Floats(), b.Ints(), b.Floats())
	}
}

func TestRandomOpsMeanTheSameOnceLowered(t *testing.T) {
	covered := map[string]bool{"tosa.const": true, "tosa.const_shape": true}
	for _, g := range generators {
		for op := range strings.FieldsSeq(g.ops) {
			covered["tosa."+op] = true
			t.Run(op, func(t *testing.T) {
				for seed := range uint64(25) {
					s := g.draw(op, seed)
					source := golden.RoundTrip(t, golden.Parse(t, s.text))
					lowered := golden.RoundTrip(t, golden.Compile(t, source, "--tosa-to-linalg"))
					agree(t, s.text, source, lowered, s.args)
					if seed < 3 {
						agree(t, s.text, source, golden.Compile(t, lowered, "--tensor-linalg-to-affine-loops", "--canonicalize"), s.args)
					}
				}
			})
		}
	}
	for _, def := range ir.Defs() {
		if def.Dialect() == "tosa" && !covered[def.Name] {
			t.Errorf("no generator makes %s", def.Name)
		}
	}
}

func TestADynamicBatchIsOneWithANotice(t *testing.T) {
	source := golden.Parse(t, `func.func @main(%x: tensor<?x2xi32>) -> tensor<?x2xi32> {
  %y = tosa.abs %x : (tensor<?x2xi32>) -> tensor<?x2xi32>
  return %y : tensor<?x2xi32>
}`)
	golden.Expect(t, source, "[[[1, -2], [-3, 4]]]", "[[[1, 2], [3, 4]]]", 0)
	var notices []string
	ctx := diag.Listen(t.Context(), diag.Listener{Notice: func(text string) { notices = append(notices, text) }})
	lowered, err := pass.Run(ctx, source, pass.Inputs{}, "--tosa-to-linalg")
	if err != nil || len(notices) != 1 || !strings.Contains(notices[0], "taken as 1: tensor<1x2xi32>") {
		t.Fatalf("got the notices %q and the error %v", notices, err)
	}
	golden.Expect(t, lowered, "[[[1, -2]]]", "[[[1, 2]]]", 0)
}
