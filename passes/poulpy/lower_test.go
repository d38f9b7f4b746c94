package poulpy_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"fhelab/compiler/dialect/poulpy"
	"fhelab/compiler/eval"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/compiler/syntax"
	"fhelab/internal/golden"
	"fhelab/internal/rlweparams"
	_ "fhelab/passes"
)

const head = "!v = tensor<4xf64>\nfunc.func @f(%x: !v {secret.secret}, %y: !v {secret.secret}, %flag: i1) -> !v {\n"

func scaledBy(t *testing.T, factor string) *ir.Module {
	return golden.Compile(t, golden.Parse(t, head+"%k = arith.constant dense<"+factor+"> : !v\n%z = arith.mulf %x, %k : !v\nreturn %z : !v\n}"), "--mlir-to-ckks")
}

func TestAConstantCostsTheBitsThatItHas(t *testing.T) {
	for factor, want := range map[string]string{"3.0": "logDelta = 0,", "0.375": "logDelta = 3,"} {
		if text := syntax.Print(golden.Compile(t, scaledBy(t, factor), "--ckks-to-poulpy")); !strings.Contains(text, want) {
			t.Errorf("no %s in\n%s", want, text)
		}
	}
}

func TestAWeakRingMustBeAskedFor(t *testing.T) {
	m := scaledBy(t, "0.1")
	if _, err := pass.Run(t.Context(), m, pass.Inputs{}, "--ckks-to-poulpy=log-n=10"); err == nil || !strings.Contains(err.Error(), "insecure") {
		t.Errorf("got %v", err)
	}
	if golden.Compile(t, m, "--ckks-to-poulpy=log-n=10 insecure").Top.Attr("fhelab.insecure") == nil {
		t.Error("the module is not marked")
	}
}

// writer draws programs whose values are used again at random, which is what assigning buffers can get wrong.
type writer struct {
	t     *rapid.T
	text  strings.Builder
	count int
}

func (w *writer) block(values []string, depth int) []string {
	values = slices.Clone(values)
	pick := func() string { return values[len(values)-1-rapid.IntRange(0, len(values)-1).Draw(w.t, "operand")] }
	line := func(format string, args ...any) { fmt.Fprintf(&w.text, format+"\n", args...) }
	region := func(dialect string, args ...string) {
		inner := w.block(slices.Concat(values, args), depth+1)
		last := rapid.SampledFrom(inner[max(0, len(inner)-4):])
		line("%s.yield %s, %s : !v, !v\n}", dialect, last.Draw(w.t, "first"), last.Draw(w.t, "second"))
	}
	for range rapid.IntRange(1, 5).Draw(w.t, "ops") {
		w.count++
		v := fmt.Sprintf("%%v%d", w.count)
		switch kind := rapid.IntRange(0, 6).Draw(w.t, "kind"); {
		case kind == 0 && depth < 2:
			line("%s:2 = affine.for %[1]si = 0 to 3 iter_args(%[1]sa = %s, %[1]sb = %[3]s) -> (!v, !v) {", v, pick(), pick())
			region("affine", v+"a", v+"b")
		case kind == 1 && depth < 2:
			line("%s:2 = scf.if %%flag -> (!v, !v) {", v)
			region("scf")
			line("else {")
			region("scf")
		case kind == 2:
			line("%sk = arith.constant 1 : index\n%[1]s = tensor_ext.rotate %s, %[1]sk : !v, index", v, pick())
		case kind == 3 && depth == 0:
			line("%sk = arith.constant dense<[0.5, -0.3, 1.0, 0.7]> : !v\n%[1]s = arith.mulf %s, %[1]sk : !v", v, pick())
		default:
			line("%s = arith.%s %s, %s : !v", v, []string{"addf", "subf"}[kind%2], pick(), pick())
		}
		if strings.Contains(w.text.String(), v+":2") {
			values, v = append(values, v+"#0"), v+"#1"
		}
		values = append(values, v)
	}
	return values
}

func TestRandomProgramsKeepTheirAnswers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := &writer{t: t}
		values := w.block([]string{"%x", "%y"}, 0)
		source := golden.Parse(t, fmt.Sprintf("%s%s%%z = arith.addf %s, %s : !v\nreturn %%z : !v\n}", head, &w.text, values[len(values)-1], values[len(values)-2]))
		args := golden.Args(t, source, fmt.Sprintf("[[0.5, -1, 0.25, 0.75], [1, 0.375, -0.5, 0.125], %d]", rapid.IntRange(0, 1).Draw(t, "flag")))
		m, err := pass.Run(t.Context(), source, pass.Inputs{Args: args}, "--mlir-to-ckks=keep-loops=true enable-arithmetization=false", "--ckks-to-poulpy")
		if err != nil {
			t.Fatalf("%v\n%s", err, syntax.Print(source))
		}
		want, _ := golden.Eval(t, source, args)
		if got, _ := golden.Eval(t, m, args); eval.Compare(got, want).Size > 1e-9 {
			t.Fatalf("%s\nbecomes\n%s", syntax.Print(source), syntax.Print(m))
		}
		if p, err := poulpy.ParamsOf(m, poulpy.FFT64); err != nil || p.LogQP() > rlweparams.MaxLogQP(p.LogN) {
			t.Fatalf("%+v: %v", p, err)
		}
	})
}
