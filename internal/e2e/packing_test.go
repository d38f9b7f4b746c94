package e2e

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"fhelab/backends"
	_ "fhelab/backends/all"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/internal/golden"
	_ "fhelab/passes"
)

var tensorPrograms = flag.Int("tensor-programs", 30, "how many random programs go through packing and the RLWE pipelines")

// tensorCase is a random program with arguments, and the interpreter's answer.
type tensorCase struct {
	text       string
	source     *ir.Module
	args, want []interp.Value
}

func newTensorCase(t *testing.T, seed int, elem string) tensorCase {
	t.Helper()
	c := tensorCase{text: randomTensorProgram(uint64(seed), elem)}
	c.source = golden.Parse(t, c.text)
	entry, err := eval.FindEntry(c.source, "")
	if err == nil {
		c.args, err = eval.RandomArgs(entry.Source.Inputs(), uint64(seed), argumentLimit)
	}
	if err != nil {
		t.Fatal(err)
	}
	c.want, _ = golden.Eval(t, c.source, c.args)
	return c
}

// check compiles the program, runs it in the clear, and gives the module.
func (c tensorCase) check(t *testing.T, tolerance float64, flags ...string) *ir.Module {
	t.Helper()
	m, err := pass.Run(t.Context(), c.source, pass.Inputs{Args: c.args}, flags...)
	var got []interp.Value
	if err == nil {
		got, _, err = eval.Plain(t.Context(), m, "", c.args)
	}
	if err != nil {
		t.Fatalf("%v: %v\n%s", flags, err, c.text)
	}
	if gap := eval.Compare(got, c.want); gap.Size > tolerance {
		t.Fatalf("%v: %+v\n%s", flags, gap, c.text)
	}
	return m
}

func eachTensorCase(t *testing.T, count int, run func(t *testing.T, c tensorCase, seed int, real bool)) {
	for seed := range count {
		for _, elem := range []string{"i32", "f64"} {
			t.Run(fmt.Sprintf("%s/%d", elem, seed), func(t *testing.T) { run(t, newTensorCase(t, seed, elem), seed, elem == "f64") })
		}
	}
}

func TestPackingKeepsTheAnswersOfRandomPrograms(t *testing.T) {
	eachTensorCase(t, *tensorPrograms, func(t *testing.T, c tensorCase, seed int, _ bool) {
		const pack = "--convert-to-ciphertext-semantics"
		golden.RoundTrip(t, c.check(t, 1e-8, pack))
		c.check(t, 1e-8, pack+"=keep-loops=true")
		if !strings.Contains(strings.SplitN(c.text, "\n", 2)[0], "index") { // a turn by a public amount needs the row in one ciphertext
			c.check(t, 1e-8, fmt.Sprintf("%s=ciphertext-degree=%d", pack, 4<<(seed%4)))
		}
		c.check(t, 1e-8, "--heco-simd-vectorizer", pack)
		c.check(t, 1e-8, "--wrap-generic", "--heco-simd-vectorizer", pack)
	})
}

// pipelinesFor names the pipelines that take a program, some with their loops kept.
func pipelinesFor(seed int, real bool) []string {
	options := []string{"", "", "=keep-loops=true", "=keep-loops=true strategy=encrypt"}[seed%4]
	if real {
		return []string{"--mlir-to-ckks" + options}
	}
	return []string{"--mlir-to-bgv" + options, "--mlir-to-bfv" + options}
}

func TestRandomProgramsThroughTheRLWEPipelines(t *testing.T) {
	eachTensorCase(t, *tensorPrograms, func(t *testing.T, c tensorCase, seed int, real bool) {
		for _, pipeline := range pipelinesFor(seed, real) {
			m := c.check(t, 1e-8, pipeline)
			if seed%10 >= 2 {
				continue
			}
			engine, _ := backends.FindEngine("lattigo")
			entry, _ := eval.FindEntry(m, "")
			report, err := engine.Evaluate(t.Context(), backends.Request{Module: m, Entry: entry, Args: c.args})
			if err != nil {
				t.Fatalf("%s, encrypted: %v\n%s", pipeline, err, c.text)
			}
			if gap := eval.Compare(report.Results, c.want); gap.Size > 0 && !real || gap.Size > 1e-3*max(gap.Magnitude, 1) {
				t.Fatalf("%s, encrypted: %+v\n%s", pipeline, gap, c.text)
			}
		}
	})
}
