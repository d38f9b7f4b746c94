//go:build integration

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"fhelab/backends"
	"fhelab/backends/poulpy"
	"fhelab/compiler/diag"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/internal/golden"
)

// runOnPoulpy fails on any notice, and so on any warning of rustc.
func runOnPoulpy(t *testing.T, m *ir.Module, args []interp.Value) *eval.Report {
	t.Helper()
	entry, err := eval.FindEntry(m, "")
	if err != nil {
		t.Fatal(err)
	}
	ctx := diag.Listen(t.Context(), diag.Listener{Notice: func(text string) { t.Error(text) }})
	report, err := poulpy.Engine.Evaluate(ctx, backends.Request{Module: m, Entry: entry, Args: args})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestPoulpyRunsLoweredPrograms(t *testing.T) {
	for _, p := range poulpyPrograms {
		t.Run(p.name, func(t *testing.T) {
			m, args, want := lowerToPoulpy(t, p, "--scheme-to-poulpy")
			report := runOnPoulpy(t, m, args)
			if expectPoulpyAnswer(t, report.Results, want, 5e-5); report.Params.Insecure {
				t.Error(report.Params)
			}
		})
	}
}

func TestPoulpyKeepsItsKeysForTheNextEvaluation(t *testing.T) {
	p := poulpyPrograms[0]
	m, _, _ := lowerToPoulpy(t, p, "--scheme-to-poulpy")
	entry, err := eval.FindEntry(m, "")
	if err != nil {
		t.Fatal(err)
	}
	source, cache := golden.Parse(t, p.text), new(backends.Cache)
	for i, text := range []string{p.args, "[[0.25, 0.5, -1, 0], [-1, 0.5, 0.5, 1]]"} {
		args := golden.Args(t, source, text)
		want, _ := golden.Eval(t, source, args)
		report, err := poulpy.Engine.Evaluate(t.Context(), backends.Request{Module: m, Entry: entry, Args: args, Cache: cache})
		if err != nil {
			t.Fatal(err)
		}
		if expectPoulpyAnswer(t, report.Results, want, 5e-5); (report.Seconds.Keygen == 0) != (i > 0) {
			t.Errorf("evaluation %d spent %g s on keys", i, report.Seconds.Keygen)
		}
	}
}

func TestPoulpyGivesThePrecisionAskedFor(t *testing.T) {
	p := poulpyPrograms[0]
	p.text = strings.ReplaceAll(p.text, "f32", "f64")
	m, args, want := lowerToPoulpy(t, p, "--scheme-to-poulpy=precision=32 backend=ntt4x30")
	expectPoulpyAnswer(t, runOnPoulpy(t, m, args).Results, want, 0x1p-30)
}

func TestPoulpyAvoidsTheLibrarysTraps(t *testing.T) {
	m := golden.Parse(t, poulpyByHand)
	args := golden.Args(t, m, poulpyByHandArgs)
	want, _ := golden.Eval(t, m, args)
	expectPoulpyAnswer(t, runOnPoulpy(t, m, args).Results, want, 1e-6)
}

func TestPoulpyTransformsWithoutTheIdentityStep(t *testing.T) {
	m := golden.Parse(t, poulpyTypes+`func.func @f(%m: !m, %s: !s, %akm: !poulpy.automorphism_key_map, %constants: !poulpy.constants, %x: !ct) -> !ct {
  %y = memref.alloc() : !ct
  poulpy.linear_transform %m, %y, %x, %constants, %akm, %s <diagonals = dense<[[1., 2., 3., 4.], [0.5, 0., -1., 2.]]> : tensor<2x4xf64>,
    babySteps = [1, 3], giantSteps = [2, 2], logDelta = 30, logBudget = 6, base2k = 52> : (!m, !ct, !ct, !poulpy.constants, !poulpy.automorphism_key_map, !s) -> ()
  return %y : !ct
}`)
	args := golden.Args(t, m, "[[0.5, -1, 0.25, 0.75]]")
	want, _ := golden.Eval(t, m, args)
	expectPoulpyAnswer(t, runOnPoulpy(t, m, args).Results, want, 1e-5)
}

// The examples hold every op of the dialect. Each becomes a function, and one program calls them all.
func TestPoulpyRunsEveryOp(t *testing.T) {
	const result = "memref<?xf64>"
	var functions, calls, names []string
	for _, def := range ir.Defs() {
		for _, example := range interp.Examples(def) {
			if def.Dialect() != "poulpy" {
				continue
			}
			name := strings.ReplaceAll(def.Name, ".", "_")
			body := example.Code[strings.Index(example.Code, "%m = "):]
			functions = append(functions, fmt.Sprintf("func.func private @%s() -> %s {\n%s\nreturn %%out : %[2]s\n}",
				name, result, strings.Replace(body, "memref.cast", "%out = memref.cast", 1)))
			calls, names = append(calls, fmt.Sprintf("%%%s = call @%[1]s() : () -> %s", name, result)), append(names, "%"+name)
		}
	}
	types := strings.Repeat(", "+result, len(names))[2:]
	m := golden.Parse(t, fmt.Sprintf("%smodule attributes {fhelab.insecure} {\nfunc.func @all() -> (%s) {\n%s\nreturn %s : %[2]s\n}\n%[5]s\n}",
		poulpyTypes, types, strings.Join(calls, "\n"), strings.Join(names, ", "), strings.Join(functions, "\n")))
	want, _ := golden.Eval(t, m, nil)
	report := runOnPoulpy(t, m, nil)
	if expectPoulpyAnswer(t, report.Results, want, 1e-6); !report.Params.Insecure {
		t.Errorf("a ring of degree 64 is reported as %s", report.Params)
	}
}
