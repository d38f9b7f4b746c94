package plan

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"fhelab/internal/rlwekit"
	"fhelab/internal/tape"
)

// generator records a random tape that its parameters have room for.
type generator struct {
	*tape.Tape
	*rand.Rand
	rested []tape.Value // of degree 1 and the default scale
}

func (g *generator) vector() *tape.Plaintext {
	v := randomVector(g.Rand, g.Params).Vector
	if g.IntN(3) == 0 {
		v = rlwekit.Vector{Ints: slices.Repeat(v.Ints[:min(1, len(v.Ints))], len(v.Ints)), Reals: slices.Repeat(v.Reals[:min(1, len(v.Reals))], len(v.Reals))}
	}
	return tape.NewPlaintext(v)
}

func (g *generator) pick(minLevel int) tape.Value {
	for {
		if v := g.rested[len(g.rested)-1-g.IntN(min(len(g.rested), 1+g.IntN(40)))]; g.Entries[v].Level >= minLevel {
			return v
		} else if g.IntN(20) == 0 {
			return g.rested[0]
		}
	}
}

// linear applies an operation that keeps the nominal scale.
func (g *generator) linear(v tape.Value, partner func() tape.Value, minLevel int) tape.Value {
	switch g.IntN(8) {
	case 0:
		return g.Negate(v)
	case 1:
		return g.Plain(tape.AddPlain+tape.Op(g.IntN(2)), v, g.vector(), 0)
	case 2:
		return g.Drop(v, max(g.Entries[v].Level-g.IntN(2), minLevel))
	case 3, 4:
		return g.Rotate(g.Relinearize(v), g.IntN(12)-6)
	}
	return g.Binary(tape.Add+tape.Op(g.IntN(2)), v, partner())
}

// product returns a value of twice the default scale.
func (g *generator) product(base tape.Value) tape.Value {
	bits := float64(g.Params.LogScale)
	switch g.IntN(6) {
	case 0:
		return g.Binary(tape.Mul, base, g.pick(1))
	case 1:
		return g.Relinearize(g.Binary(tape.Mul, base, base))
	case 2:
		return adjust(g.Tape, g.pick(1), bits)
	}
	return g.Plain(tape.MulPlain, g.Rotate(base, g.IntN(4)), g.vector(), bits)
}

func randomTape(p rlwekit.Params, seed uint64) (*tape.Tape, []tape.Value) {
	g := &generator{Tape: &tape.Tape{Params: p}, Rand: rand.New(rand.NewPCG(seed, 7))}
	bits := float64(p.LogScale)
	g.rested = []tape.Value{g.Encrypt(g.vector(), p.MaxLevel(), bits), g.Trivial(g.vector(), p.MaxLevel()-1, bits), g.Encrypt(g.vector(), p.MaxLevel(), bits)}
	for range 12 {
		if g.IntN(2) == 0 {
			g.rested = append(g.rested, g.linear(g.pick(0), func() tape.Value { return g.pick(0) }, 0))
			continue
		}
		base := g.pick(1)
		v := g.product(base)
		for range g.IntN(5) {
			v = g.linear(v, func() tape.Value { return g.product(base) }, 1)
		}
		if g.IntN(4) == 0 { // a plaintext product on three polynomials, and a late relinearization
			if p.Scheme != rlwekit.CKKS {
				v = g.Plain(tape.MulPlain, v, g.vector(), 0)
			}
			g.rested = append(g.rested, g.Relinearize(g.Rescale(v)))
		} else {
			g.rested = append(g.rested, g.Rescale(g.Relinearize(v)))
		}
	}
	return g.Tape, g.rested[len(g.rested)-3:]
}

func TestRandomTapesAgreeWithTheirTwins(t *testing.T) {
	for _, scheme := range []rlwekit.Scheme{rlwekit.BGV, rlwekit.BFV, rlwekit.CKKS} {
		for i, shape := range []struct {
			logN, slots int
			q, p        []int
			portable    bool
		}{
			{6, 8, []int{50, 45, 45, 45, 45}, []int{50}, false},
			{7, 64, []int{60, 45, 45, 45, 45}, []int{61, 48}, false},
			{5, 1, []int{60, 52, 52, 52}, []int{50, 50, 50}, false},
			{6, 2, []int{55, 45, 45, 45, 45}, []int{50, 50}, true},
		} {
			t.Run(fmt.Sprint(scheme, i), func(t *testing.T) {
				params := toy(scheme, shape.logN, shape.slots, shape.q, shape.p)
				session := must(NewSession(t.Context(), params, shape.portable))(t)
				for seed := range uint64(24) {
					tp, outputs := randomTape(params, seed)
					want, measure := twins(tp, outputs...), seed%8 == 0
					if slices.ContainsFunc(want, func(v rlwekit.Vector) bool {
						return len(v.Reals) > 0 && max(slices.Max(v.Reals), -slices.Min(v.Reals)) > 10
					}) {
						continue
					}
					t.Log("seed", seed)
					program := ready(t, session, tp, measure, outputs...)
					for i, got := range results(t, program) {
						expect(t, got, want[i], 1e-7)
					}
					for v, m := range program.Measurements {
						if m.Wrong || scheme == rlwekit.CKKS && m.Bits > -22 {
							t.Fatalf("entry %d measures %+v", v, m)
						}
					}
				}
			})
		}
	}
}
