package e2e

import (
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/internal/golden"
)

var (
	tosaModels = flag.String("tosa-models", "", "quantized TOSA files, separated by commas, to use instead of the project's own")
	tosaInputs = flag.Int("tosa-inputs", 10, "the number of random inputs for a TOSA model that has over 256")
)

// quantizedModels gives the text of each model by its name.
func quantizedModels(tb testing.TB) map[string]string {
	tb.Helper()
	paths := strings.Split(*tosaModels, ",")
	if *tosaModels == "" {
		paths = nil
		for name := range strings.FieldsSeq("boolean/tosa_dense boolean/tosa_conv tflite/tflite_sine tflite/tflite_iris tflite/tflite_depthwise tflite/tflite_softmax") {
			paths = append(paths, "../cases/testdata/"+name+".mlir")
		}
	}
	models := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			tb.Fatal(err)
		}
		models[strings.TrimSuffix(filepath.Base(path), ".mlir")] = string(text)
	}
	return models
}

// A model of a single byte is run on every input, and any other on uniformly random ones.
func TestTOSAModelsAsCircuits(t *testing.T) {
	for name, text := range quantizedModels(t) {
		t.Run(name, func(t *testing.T) {
			source := golden.Parse(t, text)
			compiled := golden.Compile(t, source, "--tosa-to-boolean-tfhe")
			entry, err := eval.FindEntry(compiled, "")
			if err != nil {
				t.Fatal(err)
			}
			types, random := entry.Source.Inputs(), rand.New(rand.NewPCG(3, 3))
			runs, draw := *tosaInputs, func(int) int64 { return random.Int64() }
			if len(types) == 1 && types[0].Len()*types[0].Elem().Width() <= 8 {
				runs, draw = 256, func(run int) int64 { return int64(run) }
			}
			var stats interp.Stats
			for run := range runs {
				var args, got []interp.Value
				for _, of := range types {
					args = append(args, filled(of, func() int64 { return draw(run) }))
				}
				want, _ := golden.Eval(t, source, args)
				if got, stats = golden.Eval(t, compiled, args); eval.Compare(got, want).Size != 0 {
					t.Fatalf("on %s: got %s, want %s", eval.Format(args, types), eval.Format(got, entry.Source.Results()), eval.Format(want, entry.Source.Results()))
				}
			}
			t.Logf("%d inputs agree; %d bootstraps", runs, stats.Bootstraps)
		})
	}
}

func filled(t *ir.Type, draw func() int64) *num.Tensor {
	value := num.New(num.Ints, t.Shape())
	for i := range value.Len() {
		value.Set(i, num.Wrap(draw(), t.Elem().Width()))
	}
	return value
}

func TestTOSAModelsWithLoopsKept(t *testing.T) {
	for _, name := range []string{"tosa_dense", "tosa_conv"} {
		source := booleanCase(t, name)
		agreeOnEdgyArgs(t, source, golden.Compile(t, source, "--tosa-to-boolean-tfhe=keep-loops=true"), 2)
	}
}

func BenchmarkCompileTOSA(b *testing.B) {
	for name, text := range quantizedModels(b) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				golden.Compile(b, golden.Parse(b, text), "--tosa-to-boolean-tfhe")
			}
		})
	}
}
