package e2e

import (
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"fhelab/compiler/model"
	"fhelab/compiler/syntax"
	"fhelab/internal/golden"
)

// manyProducts has n independent products, each a result, so that nothing folds and the depth stays one.
func manyProducts(elem model.Type, n int) string {
	m := model.New("f")
	results := make([]model.Tensor, n)
	for i := range results {
		x := m.Secret(elem, 2)
		results[i] = x.Mul(x.Rotate(1)).Add(i%7 + 1)
	}
	return m.Return(results...).MLIR()
}

func layer(elem model.Type, inputs, outputs int) *model.Model {
	m, weights := model.New("f"), model.Random(1, 1, outputs, inputs)
	for i, w := range weights.Data {
		if !strings.HasPrefix(string(elem), "f") {
			weights.Data[i] = float64(int(4 * w))
		}
	}
	return m.Return(m.Secret(elem, inputs).Dense(weights, nil))
}

const toStream = "--bgv-to-polynomial --convert-elementwise-to-affine --convert-polynomial-mul-to-ntt --canonicalize --full-loop-unroll --convert-tensor-to-scalars"

// BenchmarkScaling reports how much more time and memory ten times the ops, or the weights, take to
// parse, compile and print.
func BenchmarkScaling(b *testing.B) {
	for _, c := range []struct {
		name, flags  string
		elem         model.Type
		ops, outputs int
	}{
		{"bgv", "--mlir-to-bgv", model.I16, 300, 100},
		{"bfv", "--mlir-to-bfv", model.I16, 300, 100},
		{"ckks", "--mlir-to-ckks", model.F32, 300, 100},
		{"poulpy", "--mlir-to-ckks --scheme-to-poulpy", model.F32, 300, 100},
		{"stream", "--mlir-to-bgv " + toStream, model.I16, 30, 100},
		{"cggi", "--mlir-to-cggi --scheme-to-tfhe-rs", model.I8, 20, 1},
	} {
		b.Run(c.name+"/ops", func(b *testing.B) { scaling(b, c.flags, func(k int) string { return manyProducts(c.elem, k*c.ops) }) })
		b.Run(c.name+"/weights", func(b *testing.B) {
			scaling(b, c.flags, func(k int) string { return layer(c.elem, min(1000, 100*c.outputs), k*c.outputs).MLIR() })
		})
	}
	b.Run("tosa/weights", func(b *testing.B) {
		scaling(b, "--tosa-to-boolean-tfhe", func(k int) string { return layer(model.F32, 16, 2*k).Quantize(model.Random(2, 1, 8, 16)).MLIR() })
	})
}

func scaling(b *testing.B, flags string, program func(times int) string) {
	texts := [2]string{program(1), program(10)}
	var spent [2][]float64
	var allocated [2]float64
	for b.Loop() {
		for i, text := range texts {
			var before, after runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&before)
			start := time.Now()
			syntax.Print(golden.Compile(b, golden.Parse(b, text), strings.Fields(flags)...))
			spent[i] = append(spent[i], time.Since(start).Seconds())
			runtime.ReadMemStats(&after)
			allocated[i] += float64(after.TotalAlloc - before.TotalAlloc)
		}
	}
	b.ReportMetric(median(spent[1])/median(spent[0]), "time-ratio")
	b.ReportMetric(allocated[1]/allocated[0], "memory-ratio")
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
