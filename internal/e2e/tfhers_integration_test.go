//go:build integration

package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fhelab/backends"
	"fhelab/backends/cargo"
	"fhelab/backends/tfhers"
	"fhelab/compiler/diag"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/internal/cases"
	"fhelab/internal/golden"
	"fhelab/internal/process"
)

// tfheKeys is shared by all runs: there is one parameter set.
var tfheKeys backends.Cache

func runOnTfheRs(ctx context.Context, m *ir.Module, args []interp.Value) (*eval.Report, error) {
	entry, err := eval.FindEntry(m, "")
	if err != nil {
		return nil, err
	}
	return tfhers.Engine.Run(ctx, backends.Request{Module: m, Entry: entry, Args: args, Repeat: 1, Cache: &tfheKeys})
}

func agreeEncrypted(t *testing.T, source *ir.Module, runs int, flags ...string) {
	t.Helper()
	compiled := golden.Compile(t, source, flags...)
	entry, err := eval.FindEntry(compiled, "")
	if err != nil {
		t.Fatal(err)
	}
	r := rand.New(rand.NewPCG(2, 2))
	for range runs {
		args, hadKeys := edgyArgs(r, entry.Source.Inputs()), tfheKeys.Value != nil
		report, err := runOnTfheRs(t.Context(), compiled, args)
		if err != nil {
			t.Fatal(err)
		}
		want, _ := golden.Eval(t, source, args)
		if got, want := eval.Format(report.Results, entry.Source.Results()), eval.Format(want, entry.Source.Results()); got != want {
			t.Errorf("on %s: got %s, want %s", eval.Format(args, entry.Source.Inputs()), got, want)
		}
		if _, stats := golden.Eval(t, compiled, args); stats.Bootstraps != report.Stats.Bootstraps {
			t.Errorf("Rust made %d bootstraps, and the interpreter %d", report.Stats.Bootstraps, stats.Bootstraps)
		}
		if hadKeys != (report.Seconds.Keygen == 0) {
			t.Errorf("keys took %g s, though having them was %t", report.Seconds.Keygen, hadKeys)
		}
	}
}

func TestTfheRsRunsATableThroughThePaddingBit(t *testing.T) {
	agreeEncrypted(t, booleanCase(t, "aes_sbox"), 1, "--mlir-to-cggi", "--scheme-to-tfhe-rs")
}

func TestTfheRsRunsALargeCircuitAsData(t *testing.T) {
	agreeEncrypted(t, booleanCase(t, "mul16"), 1, "--mlir-to-cggi", "--scheme-to-tfhe-rs")
}

const loopsWithPublicParts = `
func.func @main(%x: tensor<2x2xi3> {secret.secret}, %w: tensor<2xi3>, %flag: i1, %b: i1 {secret.secret}) -> (tensor<2xi3>, i1, tensor<2xi3>) {
  %zero = arith.constant 0 : i3
  %empty = tensor.empty() : tensor<2xi3>
  %k = arith.constant dense<[3, -2]> : tensor<2xi3>
  %v = arith.addi %w, %k : tensor<2xi3>
  %y = affine.for %i = 0 to 2 iter_args(%t = %empty) -> (tensor<2xi3>) {
    %sum = affine.for %j = 0 to 2 iter_args(%s = %zero) -> (i3) {
      %other = affine.apply affine_map<(d) -> ((d + 1) mod 2)>(%j)
      %e = tensor.extract %x[%i, %other] : tensor<2x2xi3>
      %f = tensor.extract %v[%j] : tensor<2xi3>
      %g = scf.if %flag -> i3 {
        scf.yield %f : i3
      } else {
        %n = arith.subi %zero, %f : i3
        scf.yield %n : i3
      }
      %p = arith.muli %e, %g : i3
      %next = arith.addi %s, %p : i3
      affine.yield %next : i3
    }
    %u = tensor.insert %sum into %t[%i] : tensor<2xi3>
    affine.yield %u : tensor<2xi3>
  }
  %c = arith.xori %b, %flag : i1
  return %y, %c, %v : tensor<2xi3>, i1, tensor<2xi3>
}`

func TestTfheRsKeepsLoops(t *testing.T) {
	agreeEncrypted(t, golden.Parse(t, loopsWithPublicParts), 2, "--mlir-to-cggi=keep-loops=true", "--scheme-to-tfhe-rs")
}

const publicControl = `
func.func @main(%x: tensor<6xi2> {secret.secret}, %w: tensor<3xi2>, %n: i2) -> (tensor<6xi2>, i2, tensor<2x3xi2>) {
  %one = arith.constant 1 : i2
  %zero = arith.constant 0 : i2
  %padded = tensor.pad %w low[1] high[2] {
  ^bb0(%i: index):
    tensor.yield %n : i2
  } : tensor<3xi2> to tensor<6xi2>
  %turned = tensor_ext.rotate %padded, %n : tensor<6xi2>, i2
  %column = tensor.extract_slice %w[0] [2] [1] : tensor<3xi2> to tensor<2xi2>
  %tall = tensor.expand_shape %column [[0, 1]] output_shape [2, 1] : tensor<2xi2> into tensor<2x1xi2>
  %block = tensor.splat %n : tensor<2x2xi2>
  %joined = tensor.concat dim(1) %tall, %block : (tensor<2x1xi2>, tensor<2x2xi2>) -> tensor<2x3xi2>
  %at = arith.index_cast %n : i2 to index
  %start = scf.index_switch %at -> i2
  case -1 { scf.yield %one : i2 }
  case 1 { scf.yield %zero : i2 }
  default { scf.yield %n : i2 }
  %even = affine.for %i = 0 to 4 iter_args(%s = %start) -> i2 {
    %next = affine.if affine_set<(d) : (d mod 2 == 0, d - 1 >= 0)>(%i) -> i2 {
      %e = tensor.extract %x[%i] : tensor<6xi2>
      %t = arith.addi %s, %e : i2
      affine.yield %t : i2
    } else {
      affine.yield %s : i2
    }
    affine.yield %next : i2
  }
  %r:2 = scf.while (%s = %even, %k = %n) : (i2, i2) -> (i2, i2) {
    %more = arith.cmpi ne, %k, %zero : i2
    scf.condition(%more) %s, %k : i2, i2
  } do {
  ^bb0(%s: i2, %k: i2):
    %t = arith.addi %s, %even : i2
    %less = arith.subi %k, %one : i2
    scf.yield %t, %less : i2, i2
  }
  %y = arith.xori %x, %turned : tensor<6xi2>
  return %y, %r#0, %joined : tensor<6xi2>, i2, tensor<2x3xi2>
}`

func TestTfheRsDecidesPublicConditionsInTheClear(t *testing.T) {
	agreeEncrypted(t, golden.Parse(t, publicControl), 3, "--mlir-to-cggi=keep-loops=true", "--scheme-to-tfhe-rs")
	agreeEncrypted(t, golden.Parse(t, publicControl), 1, "--mlir-to-cggi", "--scheme-to-tfhe-rs")
}

func TestTfheRsComputesEveryPublicOp(t *testing.T) {
	var body strings.Builder
	var parameters, results, types []string
	for _, width := range []int{1, 7, 64} {
		v := fmt.Sprintf("tensor<24xi%d>", width)
		parameters = append(parameters, fmt.Sprintf("%%a%d: %s, %%b%d: %s", width, v, width, v))
		fmt.Fprintf(&body, "%%one%[1]d = arith.constant dense<1> : %[2]s\n%%odd%[1]d = arith.ori %%b%[1]d, %%one%[1]d : %[2]s\n", width, v)
		add := func(names, operands, suffix, result string) {
			for name := range strings.FieldsSeq(names) {
				value := fmt.Sprint("%r", len(results))
				text := strings.NewReplacer("$w", fmt.Sprint(width), "$t", v, "+", " ").Replace(name + " " + operands)
				fmt.Fprintf(&body, "%s%s = %s\n", value, strings.Replace(suffix, "#1", ":2", 1), text)
				results, types = append(results, value+suffix), append(types, result)
			}
		}
		prefixed := func(prefix, names string) string { return prefix + strings.ReplaceAll(names, " ", " "+prefix) }
		add(prefixed("arith.", "addi subi muli andi ori xori shli shrsi shrui maxsi maxui minsi minui"), "%a$w, %b$w : $t", "", v)
		add(prefixed("arith.", "divsi divui remsi remui ceildivsi ceildivui floordivsi"), "%a$w, %odd$w : $t", "", v)
		add(prefixed("arith.", "mulsi_extended mului_extended"), "%a$w, %b$w : $t", "#1", v)
		add(prefixed("arith.", "addui_extended subui_extended"), "%a$w, %b$w : $t, tensor<24xi1>", "#1", "tensor<24xi1>")
		add(prefixed("arith.cmpi+", "eq, ne, slt, sle, sgt, sge, ult, ule, ugt, uge,"), "%a$w, %b$w : $t", "", "tensor<24xi1>")
		add(prefixed("math.", "absi ctlz cttz ctpop")+" math_ext.sign", "%a$w : $t", "", v)
		add("math.ipowi", "%odd$w, %b$w : $t", "", v)
		add(prefixed("arith.", "index_cast index_castui"), "%a$w : $t to tensor<24xindex>", "", "tensor<24xindex>")
	}
	agreeEncrypted(t, golden.Parse(t, fmt.Sprintf("func.func @f(%%s: i1 {secret.secret}, %[1]s) -> (i1, %[2]s) {\n%[3]sreturn %%s, %[4]s : i1, %[2]s\n}",
		strings.Join(parameters, ", "), strings.Join(types, ", "), &body, strings.Join(results, ", "))), 1, "--mlir-to-cggi", "--scheme-to-tfhe-rs")
}

func TestTfheRsCanBeInterrupted(t *testing.T) {
	compiled := golden.Compile(t, booleanCase(t, "mul16"), "--mlir-to-cggi", "--scheme-to-tfhe-rs")
	ctx, cancel := context.WithCancel(t.Context())
	_, err := runOnTfheRs(diag.Listen(ctx, diag.Listener{Progress: func(text string) {
		if strings.HasPrefix(text, "bootstrap") {
			cancel()
		}
	}}), compiled, golden.Args(t, compiled, "[3, 4]"))
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestTheCrateBuildsCleanlyAndServesWithoutTheSecretKey(t *testing.T) {
	compiled := golden.Compile(t, golden.Parse(t, loopsWithPublicParts), "--mlir-to-cggi=keep-loops=true", "--scheme-to-tfhe-rs")
	files, err := tfhers.Target.Crate(t.Context(), compiled)
	if err != nil {
		t.Fatal(err)
	}
	// The text that is shown must be a library too.
	whole, err := tfhers.Target.Emit(t.Context(), compiled)
	if err != nil {
		t.Fatal(err)
	}
	files["src/lib.rs"] = []byte(whole)
	program, err := cargo.Build(t.Context(), cargo.Project{Name: "tfhe-rs", Files: files})
	if err != nil {
		t.Fatal(err)
	}
	defer program.Remove()
	if len(program.Warnings) > 0 {
		t.Error(program.Warnings)
	}
	folder := t.TempDir()
	for _, step := range []struct{ words, want string }{
		{"keygen client server", ""},
		{"keygen client other", "client: File exists"},
		{"encrypt client in 1,2,3 0,0 1 1", "x needs 4 integers of 3 bits"},
		{"encrypt client in [[1,2],[-1,3]] -2,1 1 1", ""},
		{"evaluate server in out", ""},
		{"decrypt client out", "[1, -4]\n[0]\n[1, -1]\n"},
	} {
		command := process.Command(t.Context(), program.Path, strings.Fields(step.words)...)
		command.Dir = folder
		if printed, _ := command.CombinedOutput(); !strings.HasPrefix(string(printed), step.want) || step.want == "" && len(printed) > 0 {
			t.Fatalf("%s printed %q", step.words, printed)
		}
	}
	if info, err := os.Stat(filepath.Join(folder, "client")); err != nil || info.Mode().Perm()&0o077 != 0 {
		t.Errorf("others can read the secret key: %v", err)
	}
}

var encryptedPrograms = flag.Int("encrypted-programs", 2, "the number of random integer programs to run on tfhe-rs")

func TestTfheRsRunsRandomPrograms(t *testing.T) {
	for seed := range uint64(*encryptedPrograms) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			text := randomIntegerProgram(seed, 3)
			t.Log(text)
			agreeEncrypted(t, golden.Parse(t, text), 1, fmt.Sprint("--mlir-to-cggi=keep-loops=", seed%2 == 0), "--scheme-to-tfhe-rs")
		})
	}
}

// BenchmarkIrisOnCores runs the same encrypted model on one thread and on two.
func BenchmarkIrisOnCores(b *testing.B) {
	iris, err := cases.Load("../cases/testdata/tflite/tflite_iris.json")
	if err != nil {
		b.Fatal(err)
	}
	compiled := golden.Compile(b, golden.Parse(b, iris[0].Text), "--tosa-to-boolean-tfhe")
	var seconds [2]float64
	for b.Loop() {
		for i := range seconds {
			b.Setenv("RAYON_NUM_THREADS", fmt.Sprint(i+1))
			report, err := runOnTfheRs(b.Context(), compiled, golden.Args(b, compiled, string(iris[0].Runs[0].Args)))
			if err != nil {
				b.Fatal(err)
			}
			seconds[i] += report.Seconds.Evaluate
			b.ReportMetric(float64(report.Stats.Bootstraps), "bootstraps")
		}
	}
	b.ReportMetric(seconds[0]/float64(b.N), "s/one-core")
	b.ReportMetric(seconds[1]/float64(b.N), "s/two-cores")
	b.ReportMetric(seconds[0]/seconds[1], "speedup")
}
