package circuit

import (
	"context"
	"math/bits"
	"slices"
)

// A Set holds values modulo 32.
type Set uint32

// All yields the members in rising order.
func (s Set) All(yield func(uint8) bool) {
	for ; s != 0; s &= s - 1 {
		if !yield(uint8(bits.TrailingZeros32(uint32(s)))) {
			return
		}
	}
}

// Max is the largest member, or -1.
func (s Set) Max() int { return bits.Len32(uint32(s)) - 1 }

func (s Set) size() int { return bits.OnesCount32(uint32(s)) }

func (s Set) plus(t Set) (sums Set) {
	for v := range t.All {
		sums |= Set(bits.RotateLeft32(uint32(s), int(v)))
	}
	return sums
}

// A Fact bounds a wire on every input of the circuit.
type Fact struct {
	Values Set
	// Noise is the level that tfhe-rs tracks: 1 when fresh or bootstrapped, and the 1-norm of a sum.
	Noise int
}

// FreshBit describes an encrypted argument.
var FreshBit = Fact{Values: 0b11, Noise: 1}

// Join covers both facts.
func (f Fact) Join(g Fact) Fact { return Fact{f.Values | g.Values, max(f.Noise, g.Noise)} }

// noiseCeiling keeps levels from overflowing in a long chain of sums.
const noiseCeiling = 1 << 20

// A relation gives a wire as a function of an earlier one. It is what shows that x - 2*(x>>1) is a bit.
type relation struct {
	base Wire
	of   [Modulus]uint8
}

type prover struct {
	*Circuit
	facts     []Fact
	relations []relation
	scratch   []uint8
}

// Prove bounds every wire. The facts hold provided that each bootstrap's input lies within its domain,
// which the caller reads from the same facts: the first bootstrap that fails is truly unproven.
func Prove(ctx context.Context, c *Circuit) ([]Fact, error) {
	p := prover{c, make([]Fact, c.Wires()), make([]relation, c.Wires()), make([]uint8, c.Wires())}
	sound := true
	for i := range c.Gates {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		switch g := &c.Gates[i]; g.Kind {
		case Input:
			p.independent(g.Out, g.Assumed)
		case Sum:
			p.sum(g)
		case Bootstrap:
			if sound && p.facts[g.In].Values.Max() >= g.Domain() {
				sound = p.refine(g.In, g.Domain())
			}
			p.bootstrap(g)
		}
	}
	return p.facts, nil
}

func (p *prover) independent(w Wire, f Fact) {
	p.facts[w], p.relations[w].base = f, w
	for v := range p.relations[w].of {
		p.relations[w].of[v] = uint8(v)
	}
}

func (p *prover) image(r *relation) (s Set) {
	for v := range p.facts[r.base].Values.All {
		s |= 1 << r.of[v]
	}
	return s
}

func (p *prover) sum(g *Gate) {
	var groups []relation
	noise := 0
	for _, t := range g.Terms {
		noise = min(noise+min(max(t.Weight, -t.Weight), noiseCeiling)*p.facts[t.Wire].Noise, noiseCeiling)
		r := &p.relations[t.Wire]
		at := slices.IndexFunc(groups, func(group relation) bool { return group.base == r.base })
		if at < 0 {
			at, groups = len(groups), append(groups, relation{base: r.base})
		}
		for v := range p.facts[r.base].Values.All {
			groups[at].of[v] = Reduce(int(groups[at].of[v]) + t.Weight*int(r.of[v]))
		}
	}
	values := Set(1) << Reduce(g.Offset)
	for i := range groups {
		values = values.plus(p.image(&groups[i]))
	}
	p.independent(g.Out, Fact{values, noise})
	if len(groups) == 1 {
		for v, value := range groups[0].of {
			groups[0].of[v] = Reduce(int(value) + g.Offset)
		}
		p.relations[g.Out] = groups[0]
	}
}

func (p *prover) bootstrap(g *Gate) {
	in := &p.relations[g.In]
	for i := range g.Tables {
		out := relation{base: in.base}
		for v := range p.facts[in.base].Values.All {
			out.of[v] = g.At(i, min(in.of[v], uint8(g.Domain()-1)))
		}
		p.relations[g.Out+Wire(i)] = out
		p.facts[g.Out+Wire(i)] = Fact{p.image(&out), 1}
	}
}
