package e2e

import (
	"strings"
	"testing"

	"fhelab/backends"
	_ "fhelab/backends/all"
	"fhelab/compiler/check"
	"fhelab/compiler/diag"
	"fhelab/compiler/eval"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/internal/cases"
	"fhelab/internal/golden"
	_ "fhelab/passes"
)

func knownCases(t testing.TB) []cases.Case {
	all, err := cases.Load("../cases/testdata")
	if err != nil || len(all) == 0 {
		t.Fatalf("read %d cases: %v", len(all), err)
	}
	return all
}

// eachTarget runs a test for each target of the cases that is wanted, in parallel.
func eachTarget(t *testing.T, wanted func(cases.Case, cases.Target) bool, test func(*testing.T, cases.Case, cases.Target)) {
	for _, c := range knownCases(t) {
		for _, target := range c.Targets {
			if wanted(c, target) {
				t.Run(c.Name+target.Passes[0]+"-"+target.On, func(t *testing.T) {
					t.Parallel()
					test(t, c, target)
				})
			}
		}
	}
}

// isSmall picks the cases that keep go test quick; the integration tests take the rest.
func isSmall(c cases.Case, target cases.Target) bool {
	return len(c.Text) < 40_000 && !strings.HasPrefix(c.Name, "tflite") && c.Name != "tosa_conv" && target.On != "tfhe-rs"
}

// checkSteps compiles a case, and wants every step to pass the checker. It gives the last module.
func checkSteps(t *testing.T, c cases.Case, target cases.Target) *ir.Module {
	m := golden.Parse(t, c.Text)
	inputs := pass.Inputs{Args: golden.Args(t, m, string(c.Runs[0].Args))}
	plan, err := pass.ParseFlags(target.Passes)
	if err != nil {
		t.Fatal(err)
	}
	checker := check.New(m, inputs)
	for _, inv := range plan {
		step, err := pass.Apply(t.Context(), m, inv, inputs)
		if err != nil {
			t.Fatal(err)
		}
		switch verdict, _ := checker.Next(t.Context(), step); verdict.Status {
		case check.Failed:
			t.Fatal(verdict.Error(inv.Flag()))
		case check.Unchecked:
			t.Fatalf("%s: %s", inv.Flag(), verdict)
		}
		m = step.Module
	}
	return m
}

// expectOn runs a case's first input on an engine, and checks the answer and the counts.
func expectOn(t *testing.T, on string, m *ir.Module, c cases.Case, target cases.Target) {
	engine, err := backends.FindEngine(on)
	if err != nil {
		t.Fatal(err)
	}
	entry, _ := eval.FindEntry(m, "")
	report, err := engine.Evaluate(t.Context(), backends.Request{Module: m, Entry: entry, Args: golden.Args(t, m, string(c.Runs[0].Args))})
	if err != nil {
		t.Fatal(err)
	}
	want, err := eval.ParseArgs(diag.NewSource("results", string(c.Runs[0].Results)), report.Types)
	if gap := eval.Compare(report.Results, want); err != nil || gap.Size > c.Tolerance {
		t.Errorf("on %s, %v is not %v (%v)", on, gap.Got, gap.Want, err)
	}
	for _, count := range report.Stats.Counts() {
		if most, limited := target.AtMost[count.Name]; limited && count.Value > most {
			t.Errorf("on %s, %s is %d, over %d", on, count.Name, count.Value, most)
		}
	}
}

func TestCasesAsWritten(t *testing.T) {
	for _, c := range knownCases(t) {
		t.Run(c.Name, func(t *testing.T) {
			m := golden.Parse(t, c.Text)
			for _, run := range c.Runs {
				golden.Expect(t, m, string(run.Args), string(run.Results), c.Tolerance)
			}
		})
	}
}

// lowersRight also holds that the last module can be saved and read back.
func lowersRight(t *testing.T, c cases.Case, target cases.Target) {
	expectOn(t, "plain", golden.RoundTrip(t, checkSteps(t, c, target)), c, target)
}

func TestSmallCasesLowerRightAtEveryStep(t *testing.T) { eachTarget(t, isSmall, lowersRight) }
