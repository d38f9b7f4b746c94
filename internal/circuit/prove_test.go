package circuit

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func randomCircuit(r *rand.Rand, inputs int) *Circuit {
	c := &Circuit{}
	for range inputs {
		c.Add(Gate{Kind: Input, Assumed: FreshBit})
	}
	for range 1 + r.IntN(8) {
		sum := Gate{Kind: Sum, Offset: r.IntN(4)}
		for range 1 + r.IntN(3) {
			sum.Terms = append(sum.Terms, Term{Wire(c.Wires() - 1 - r.IntN(min(c.Wires(), 6))), r.IntN(6) - 2})
		}
		var l Lookup
		if r.IntN(3) > 0 {
			l.Tables = make([][]uint8, 1+r.IntN(2))
			l.Negacyclic = len(l.Tables) == 1 && r.IntN(3) == 0
			for i := range l.Tables {
				for range Room / len(l.Tables) {
					l.Tables[i] = append(l.Tables[i], uint8(r.IntN(3)))
				}
			}
		}
		c.AddWithLookup(sum, l)
	}
	for w := range Wire(c.Wires()) {
		c.Outputs = append(c.Outputs, w)
	}
	return c
}

// On circuits this small the prover can try everything, so it must accept exactly those that never fail.
func TestProofsAgreeWithTryingEveryInput(t *testing.T) {
	const inputs = 4
	r, accepted := rand.New(rand.NewPCG(1, 2)), 0
	const circuits = 3000
	for range circuits {
		c := randomCircuit(r, inputs)
		facts, err := Prove(t.Context(), c)
		if err != nil {
			t.Fatal(err)
		}
		proven := !slices.ContainsFunc(c.Gates, func(g Gate) bool { return g.Kind == Bootstrap && facts[g.In].Values.Max() >= g.Domain() })
		safe := true
		for row := range uint8(1 << inputs) {
			values, err := c.Run([]uint8{row & 1, row >> 1 & 1, row >> 2 & 1, row >> 3})
			safe = safe && err == nil
			for w, v := range values {
				if proven && facts[w].Values>>v&1 == 0 {
					t.Fatalf("wire %d is %d, which was ruled out, in %+v", w, v, c.Gates)
				}
			}
		}
		if proven != safe {
			t.Fatalf("proven is %t and safe is %t for %+v", proven, safe, c.Gates)
		}
		if proven {
			accepted++
		}
	}
	if accepted < circuits/10 || accepted > circuits*9/10 {
		t.Errorf("%d circuits were accepted, so one side is hardly tested", accepted)
	}
}

func TestNoiseIsTheOneNorm(t *testing.T) {
	c := &Circuit{}
	a, public := c.Add(Gate{Kind: Input, Assumed: FreshBit}), c.Add(Gate{Kind: Input, Assumed: Fact{Values: 0b11}})
	first := c.Add(Gate{Kind: Sum, Terms: []Term{{a, 3}, {public, 4}}})
	half := c.Add(Gate{Kind: Bootstrap, In: first, Lookup: Lookup{Tables: [][]uint8{{0, 0, 1, 1, 2, 2, 3, 3}}}})
	low := c.Add(Gate{Kind: Sum, Terms: []Term{{first, 1}, {half, -2}}})
	facts, _ := Prove(t.Context(), c)
	if want := (Fact{0b11, 5}); facts[low] != want {
		t.Errorf("got %+v, want %+v", facts[low], want)
	}
}
