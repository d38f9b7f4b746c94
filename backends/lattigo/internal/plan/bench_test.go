package plan

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/tuneinsight/lattigo/v6/circuits/ckks/lintrans"
	"github.com/tuneinsight/lattigo/v6/core/rlwe"
	"github.com/tuneinsight/lattigo/v6/schemes/ckks"

	"fhelab/internal/rlwekit"
	"fhelab/internal/tape"
)

// BenchmarkMatvec1024 times one 1024x1024 product here and by Lattigo's lintrans,
// in turns, on the same parameters, key, matrix and 32x32 baby-step giant-step split.
func BenchmarkMatvec1024(b *testing.B) {
	const n, babies = 1024, 32
	params := toy(rlwekit.CKKS, 12, n, []int{37, 31}, []int{37})
	params.Insecure = false
	random, session := rand.New(rand.NewPCG(1, 1)), newSession(b, params)
	x, diagonals, shifted := randomVector(random, params), lintrans.Diagonals[float64]{}, make([]*tape.Plaintext, n)
	for d := range n {
		diagonal, cut := randomVector(random, params).Reals, n-d/babies*babies
		for i := range diagonal {
			diagonal[i] /= 4 // keeps the sums within the first prime
		}
		diagonals[d], shifted[d] = diagonal, reals(slices.Concat(diagonal[cut:], diagonal[:cut])...)
	}
	tp := &tape.Tape{Params: params}
	y := matvec(tp, tp.Encrypt(x, 1, 31), babies, shifted)
	program, want := ready(b, session, tp, false, y), twins(tp, y)[0]
	expect(b, results(b, program)[0], want, 1e-3)

	client := session.Client
	whole := ckks.Parameters{Parameters: client.RLWE}
	in := must(client.Encrypt(x.Vector, 1, rlwekit.Scale{Real: 1 << 31}))(b)
	matrix := lintrans.NewTransformation(whole, lintrans.Parameters{DiagonalsIndexList: diagonals.DiagonalsIndexList(),
		LevelQ: 1, Scale: rlwe.NewScale(params.Q[1]), LogDimensions: in.LogDimensions})
	if err := lintrans.Encode(ckks.NewEncoder(whole), diagonals, matrix); err != nil {
		b.Fatal(err)
	}
	keys := rlwe.NewKeyGenerator(whole).GenGaloisKeysNew(matrix.GaloisElements(whole), client.SecretKey())
	evaluator := ckks.NewEvaluator(whole, rlwe.NewMemEvaluationKeySet(nil, keys...))
	peer, product, out := lintrans.NewEvaluator(evaluator), ckks.NewCiphertext(whole, 1, 1), ckks.NewCiphertext(whole, 1, 0)

	var times [3][]time.Duration
	for b.Loop() {
		for i, run := range []func(){
			func() { must(0, errors.Join(peer.Evaluate(in, matrix, product), evaluator.Rescale(product, out)))(b) },
			func() { must(program.Evaluate(b.Context(), 1, nil))(b) },
			func() { must(program.Evaluate(b.Context(), 0, nil))(b) },
		} {
			start := time.Now()
			run()
			times[i] = append(times[i], time.Since(start))
		}
	}
	expect(b, must(client.Decrypt(out, rlwekit.Scale{Real: 1 << 31}))(b), want, 1e-3)
	median := func(i int) float64 { return 1e3 * slices.Sorted(slices.Values(times[i]))[len(times[i])/2].Seconds() }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(0), "lintrans-ms")
	b.ReportMetric(median(1), "one-core-ms")
	b.ReportMetric(median(2), "all-cores-ms")
	b.ReportMetric(median(0)/median(2), "times-faster")
}

// BenchmarkChains times programs that leave no parallelism but that of the limbs.
func BenchmarkChains(b *testing.B) {
	for _, c := range []struct {
		name                string
		params              rlwekit.Params
		products, rotations int
	}{
		{"dot8-bgv", toy(rlwekit.BGV, 12, 8, []int{35, 35}, []int{35}), 1, 3},
		{"dot8-bgv-60-bit", toy(rlwekit.BGV, 12, 8, []int{60, 30}, []int{45}), 1, 3},
		{"power16-bfv", toy(rlwekit.BFV, 13, 8, []int{50, 50, 50, 50, 50}, []int{50}), 4, 0},
		{"power256-ckks", toy(rlwekit.CKKS, 14, 8, slices.Repeat([]int{35}, 9), []int{40, 40}), 8, 0},
		{"largest-ring-ckks", toy(rlwekit.CKKS, 16, 8, slices.Repeat([]int{30}, 36), slices.Repeat([]int{31}, 18)), 2, 0},
	} {
		tp := &tape.Tape{Params: c.params}
		x := tp.Encrypt(randomVector(rand.New(rand.NewPCG(1, 1)), c.params), c.params.MaxLevel(), float64(c.params.LogScale))
		for range c.products {
			x = square(tp, x)
		}
		for i := range c.rotations {
			x = tp.Binary(tape.Add, x, tp.Rotate(x, 1<<i))
		}
		program := ready(b, newSession(b, c.params), tp, false, x)
		for workers, name := range []string{"all-cores", "one-core"} {
			b.Run(c.name+"/"+name, func(b *testing.B) {
				for b.Loop() {
					must(program.Evaluate(b.Context(), workers, nil))(b)
				}
			})
		}
	}
}
