//go:build integration

package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"fhelab/backends/verilog"
	"fhelab/compiler/dialect/comb"
	"fhelab/compiler/pass"
	"fhelab/internal/cases"
	"fhelab/internal/golden"
	"fhelab/internal/process"
)

var yosysPrograms = flag.Int("yosys-programs", 16, "the number of random integer programs to compile with Yosys")

func TestRandomIntegerProgramsThroughYosys(t *testing.T) {
	for seed := range uint64(*yosysPrograms) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			text := randomIntegerProgram(seed, []int{8, 8, 16, 8, 64}[seed%5])
			options := []string{"mode=LUT", "mode=Boolean", "mode=LUT3 abc-fast=false", "keep-loops=true"}[seed%4]
			t.Log(options, text)
			source := golden.Parse(t, text)
			agreeOnEdgyArgs(t, source, golden.Compile(t, source, "--mlir-to-cggi=engine=yosys "+options), 12)
		})
	}
}

func TestBooleanCasesThroughYosys(t *testing.T) {
	all, err := cases.Load("../cases/testdata/boolean")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range all {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			compiled := golden.Compile(t, golden.Parse(t, c.Text), "--tosa-to-boolean-tfhe=engine=yosys time-limit=600")
			for i, run := range c.Runs {
				if stats := golden.Expect(t, compiled, string(run.Args), string(run.Results), 0); i == 0 {
					t.Log(stats)
				}
			}
		})
	}
}

func TestEachYosysModeGivesItsOwnCells(t *testing.T) {
	source := booleanCase(t, "mul8")
	for mode, want := range map[string]int{"LUT": 4, "LUT3": 3, "Boolean": 0} {
		compiled, widest := golden.RoundTrip(t, golden.Compile(t, source, "--wrap-generic", "--yosys-optimizer=mode="+mode)), 0
		for op := range compiled.Top.Walk() {
			if op.Def == comb.TruthTable {
				widest = max(widest, op.NumOperands())
			}
		}
		if agreeOnEdgyArgs(t, source, compiled, 50); widest != want {
			t.Errorf("the widest table of mode %s has %d inputs, not %d", mode, widest, want)
		}
	}
}

func TestTheExampleOfYosysOptimizer(t *testing.T) {
	source := golden.Parse(t, pass.Lookup("yosys-optimizer").Example)
	if agreeOnEdgyArgs(t, source, golden.Compile(t, source, "--wrap-generic", "--yosys-optimizer"), 16) == 0 {
		t.Error("it has no tables")
	}
}

func TestYosysEvaluatesEmittedVerilog(t *testing.T) {
	text, err := verilog.Target.Emit(t.Context(), golden.Parse(t, `func.func @table(%v: tensor<2xi8>, %by: i4) -> (i16, i1) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %a = tensor.extract %v[%zero] : tensor<2xi8>
  %b = tensor.extract %v[%one] : tensor<2xi8>
  %wide = arith.extsi %b : i8 to i16
  %factor = arith.extsi %by : i4 to i16
  %product = arith.muli %wide, %factor : i16
  %less = arith.cmpi ult, %a, %b : i8
  return %product, %less : i16, i1
}`))
	if err != nil {
		t.Fatal(err)
	}
	cmd := process.Command(t.Context(), "yosys", "-q", "-p",
		"read_verilog f.v; sat -verify -set arg0 16'h9c05 -set arg1 4'hd -prove _out_0 300 -prove _out_1 1") // -100 * -3, and 5 < 156
	cmd.Dir = t.TempDir()
	if err := os.WriteFile(filepath.Join(cmd.Dir, "f.v"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if said, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s\n%s", err, said, text)
	}
}
