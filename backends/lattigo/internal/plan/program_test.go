package plan

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tuneinsight/lattigo/v6/core/rlwe"
	"github.com/tuneinsight/lattigo/v6/schemes/bgv"

	"fhelab/internal/rlwekit"
	"fhelab/internal/tape"
)

func matvecTape(params rlwekit.Params, babies int, weightSeed, inputSeed uint64) (*tape.Tape, tape.Value) {
	weights, diagonals := rand.New(rand.NewPCG(weightSeed, 1)), make([]*tape.Plaintext, params.Slots)
	for d := range diagonals {
		diagonals[d] = randomVector(weights, params)
	}
	tp := &tape.Tape{Params: params}
	x := tp.Encrypt(randomVector(rand.New(rand.NewPCG(inputSeed, 2)), params), params.MaxLevel(), float64(params.LogScale))
	return tp, matvec(tp, x, babies, diagonals)
}

func TestMatrixProductsOfEveryShape(t *testing.T) {
	for _, scheme := range []rlwekit.Scheme{rlwekit.BGV, rlwekit.CKKS} {
		params := toy(scheme, 9, 256, []int{50, 40}, []int{50})
		session := newSession(t, params)
		for _, babies := range []int{1, 4, 16, 256} {
			tp, y := matvecTape(params, babies, 1, 1)
			expect(t, results(t, ready(t, session, tp, false, y))[0], twins(tp, y)[0], 1e-6)
		}
	}
}

func TestASecondProgramReusesKeysAndWeights(t *testing.T) {
	params := toy(rlwekit.CKKS, 8, 16, []int{50, 40}, []int{50})
	session := newSession(t, params)
	for _, c := range []struct {
		weightSeed, inputSeed uint64
		keys, plaintexts      int
	}{{1, 1, 6, 4}, {1, 2, 0, 0}, {2, 2, 0, 4}} {
		tp, y := matvecTape(params, 4, c.weightSeed, c.inputSeed)
		p := must(session.Compile(t.Context(), tp, []tape.Value{y}, false))(t)
		keys, _ := p.Missing(Keys)
		if plaintexts, _ := p.Missing(Plaintexts); keys != c.keys || plaintexts != c.plaintexts {
			t.Errorf("%+v: makes %d keys and %d sets of plaintexts", c, keys, plaintexts)
		}
		expect(t, results(t, ready(t, session, tp, false, y))[0], twins(tp, y)[0], 1e-6)
	}
}

func TestKeysAreMadeAtTheLevelThatIsRead(t *testing.T) {
	tp, x := integerTape(rlwekit.BGV)
	y := tp.Drop(tp.Rotate(x, 1), 0)
	tp.Rotate(x, 2) // never read
	p := must(newSession(t, tp.Params).Compile(t.Context(), tp, []tape.Value{y}, false))(t)
	if keys, bytes := p.Missing(Keys); keys != 1 || bytes != 2*2*8*256 {
		t.Errorf("%d keys of %d bytes, want one on two primes", keys, bytes)
	}
	check(t, tp, y, ints(2, 3, -4, 1), 0)
}

func TestHoistedRotationsCostOneTaskPerLimb(t *testing.T) {
	tasks := func(rotations int) int {
		tp := &tape.Tape{Params: toy(rlwekit.CKKS, 8, 16, []int{50, 40}, []int{50})}
		x := tp.Encrypt(randomVector(rand.New(rand.NewPCG(1, 1)), tp.Params), 1, 40)
		sum := x
		for step := range rotations {
			sum = tp.Binary(tape.Add, sum, tp.Rotate(x, step+1))
		}
		return must(newSession(t, tp.Params).Compile(t.Context(), tp, []tape.Value{sum}, false))(t).graph.Len()
	}
	if more := tasks(12) - tasks(2); more != 10*3 {
		t.Errorf("ten more rotations of one ciphertext, on three limbs, take %d more tasks", more)
	}
}

// The noise analyses describe Lattigo's evaluator, so this one must add the same noise.
func TestNoiseEqualsThatOfLattigosEvaluator(t *testing.T) {
	for _, scheme := range []rlwekit.Scheme{rlwekit.BGV, rlwekit.BFV} {
		params := toy(scheme, 11, 8, []int{45, 40, 40}, []int{44, 44})
		session, tp := newSession(t, params), &tape.Tape{Params: params}
		x := tp.Encrypt(ints(1, 2, 3, 4, 5, 6, 7, 8), 2, 0)
		product := tp.Relinearize(tp.Binary(tape.Mul, x, tp.Rotate(x, 1)))
		p := ready(t, session, tp, true, product)
		results(t, p)

		client := session.Client
		keys := rlwe.NewMemEvaluationKeySet(client.RelinearizationKey(2), client.RotationKey(1, 2))
		peer := bgv.NewEvaluator(must(bgv.NewParameters(client.RLWE, params.T))(t), keys, scheme == rlwekit.BFV)
		in := session.export(p.inputs[0].limbs, 2)
		in.MetaData = client.MetaData(p.scaling[x].Scale)
		want := client.NoiseBits(must(peer.MulRelinNew(in, must(peer.RotateColumnsNew(in, 1))(t)))(t))
		if got := p.Measurements[product].Bits; math.Abs(got-want) > 1.5 {
			t.Errorf("%v: %.1f bits of noise, and %.1f from Lattigo", scheme, got, want)
		}
	}
}

func TestMeasuringFindsWhereNoiseOverflows(t *testing.T) {
	tp, x := integerTape(rlwekit.BGV)
	x = tp.Drop(x, 0)
	first := tp.Relinearize(tp.Binary(tape.Mul, x, x))
	second := tp.Binary(tape.Mul, first, first)
	p := ready(t, newSession(t, tp.Params), tp, true)
	results(t, p)
	if m := p.Measurements; m[first].Wrong || m[first].Bits < 35 || !m[second].Wrong || m[second].Bits < 48.9 {
		t.Errorf("measured %+v and then %+v", m[first], m[second])
	}
}

func TestBootstrapsKeepALongComputationExact(t *testing.T) {
	for _, slots := range []int{1, 4, 128} {
		tp := &tape.Tape{Params: toy(rlwekit.CKKS, 8, slots, []int{46, 35, 35}, []int{50})}
		input := randomVector(rand.New(rand.NewPCG(1, 1)), tp.Params)
		x := tp.Encrypt(input, 2, 35)
		y := x
		for range 3 {
			y = tp.Bootstrap(square(tp, tp.Rescale(tp.Relinearize(tp.Binary(tape.Mul, y, x)))))
		}
		y = tp.Binary(tape.Add, y, tp.Bootstrap(x)) // beside the others, on another core
		p := ready(t, newSession(t, tp.Params), tp, false, y, x)
		got := results(t, p)
		expect(t, got[0], twins(tp, y)[0], 1e-3)
		expect(t, got[1], input.Vector, 1e-6)
		if p.LogQP < 700 {
			t.Errorf("log QP is %.0f, which leaves out the circuit", p.LogQP)
		}
	}
}

func TestBootstrappingObeysTheSecurityTable(t *testing.T) {
	tp := &tape.Tape{Params: toy(rlwekit.CKKS, 13, 4, []int{45, 35}, []int{50})}
	tp.Params.Insecure = false
	y := tp.Bootstrap(tp.Encrypt(reals(1, 2, 3, 4), 0, 35))
	_, err := newSession(t, tp.Params).Compile(t.Context(), tp, []tape.Value{y}, false)
	if err == nil || !strings.Contains(err.Error(), "log QP is 677.0") {
		t.Errorf("got %v", err)
	}
}

func TestCancelledWorkLeavesTheSessionUsable(t *testing.T) {
	params := toy(rlwekit.CKKS, 8, 64, []int{50, 40}, []int{50})
	session := newSession(t, params)
	tp, y := matvecTape(params, 8, 1, 1)
	p := must(session.Compile(t.Context(), tp, []tape.Value{y}, false))(t)
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := p.Prepare(ctx, func(phase Phase, _, _ int) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled Prepare gave %v", err)
	}
	p = ready(t, session, tp, false, y)
	if _, err := p.Evaluate(ctx, 0, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled Evaluate gave %v", err)
	}
	expect(t, results(t, p)[0], twins(tp, y)[0], 1e-6)
}
