package plan

import (
	"math"
	"math/big"
	"slices"

	"fhelab/backends/lattigo/internal/graph"
	"fhelab/backends/lattigo/internal/limb"
	"fhelab/internal/rlwekit"
	"fhelab/internal/rlweparams"
	"fhelab/internal/tape"
)

// lifted is a polynomial with integer coefficients nearest zero, known modulo some
// primes and ready to be reduced modulo any other. By the Chinese remainder theorem
// it is the sum of the limbs, each times the product of the other primes, less
// their whole product times the overflow.
type lifted struct {
	limbs    []graph.Ref // coefficients, divided by the product of the other primes
	moduli   []*limb.Modulus
	overflow graph.Ref
}

// productMod returns the product of the primes, leaving out the one at skip, modulo m.
func productMod(m *limb.Modulus, primes []*limb.Modulus, skip int) uint64 {
	product := uint64(1)
	for i, p := range primes {
		if i != skip {
			product = m.Mul(product, p.Q%m.Q)
		}
	}
	return product
}

const skipNone = -1

// lift takes limbs out of the NTT domain.
func (l *lowering) lift(limbs []graph.Ref, moduli []*limb.Modulus) lifted {
	coefficients := make([]graph.Ref, len(limbs))
	for i, m := range moduli {
		factor := m.Inv(productMod(m, moduli, i))
		coefficients[i] = l.task(limbs[i:i+1], 1, func(c *graph.Call) { m.Inverse(c.Out[0], c.In[0], factor) })[0]
	}
	return l.withOverflow(coefficients, moduli)
}

func (l *lowering) withOverflow(limbs []graph.Ref, moduli []*limb.Modulus) lifted {
	x := lifted{limbs: limbs, moduli: moduli}
	if len(limbs) > 1 {
		x.overflow = l.task(limbs, 1, func(c *graph.Call) { limb.Overflow(c.Out[0], c.In, moduli) })[0]
	}
	return x
}

// residues returns limbs and constants whose Dot is the coefficients of x times factor, modulo m.
func (l *lowering) residues(x lifted, m *limb.Modulus, factor uint64) (in []graph.Ref, factors []limb.Limb) {
	add := func(ref graph.Ref, from *limb.Modulus, residue uint64) {
		if !m.Reads(from) {
			ref = l.task([]graph.Ref{ref}, 1, func(c *graph.Call) { m.Recast(c.Out[0], c.In[0], from) })[0]
		}
		in, factors = append(in, ref), append(factors, l.constant(m, m.Mul(residue, factor)))
	}
	for i, from := range x.moduli {
		add(x.limbs[i], from, productMod(m, x.moduli, i))
	}
	if len(x.moduli) > 1 {
		add(x.overflow, x.moduli[0], m.Neg(productMod(m, x.moduli, skipNone)))
	}
	return in, factors
}

// transform returns the first inputs of a task, and a function by which it gets x
// times factor modulo m, in the NTT domain.
func (l *lowering) transform(x lifted, m *limb.Modulus, factor uint64) ([]graph.Ref, func(c *graph.Call, out limb.Limb)) {
	in, factors := l.residues(x, m, factor)
	if len(in) == 1 && factor == 1 {
		return in, func(c *graph.Call, out limb.Limb) { m.Forward(out, c.In[0]) }
	}
	return in, func(c *graph.Call, out limb.Limb) {
		m.Dot(out, c.Terms(factors))
		m.Forward(out, out)
	}
}

// reduce returns x times factor modulo m, in the NTT domain.
func (l *lowering) reduce(x lifted, m *limb.Modulus, factor uint64) graph.Ref {
	in, transform := l.transform(x, m, factor)
	return l.task(in, 1, func(c *graph.Call) { transform(c, c.Out[0]) })[0]
}

// divide returns x at level from, divided with rounding by its special primes and
// by those above level to. One call so does a key switch's last step and a rescale.
func (l *lowering) divide(x poly, from, to int) poly {
	divisors := l.basis(from, x.extended())[to+1:]
	remainder := l.lift(x.limbs(from)[to+1:], divisors)
	out := poly{q: make([]graph.Ref, to+1)}
	for i, m := range l.q[:to+1] {
		inverse := m.Inv(productMod(m, divisors, skipNone))
		plus, minus := l.constant(m, inverse), l.constant(m, m.Neg(inverse))
		in, transform := l.transform(remainder, m, 1)
		out.q[i] = l.task(append(in, x.q[i]), 1, func(c *graph.Call) {
			transform(c, c.Scratch)
			m.Dot(c.Out[0], []limb.Term{{X: c.In[len(c.In)-1], Y: plus}, {X: c.Scratch, Y: minus}})
		})[0]
	}
	return out
}

// raised returns polynomial k of v, whose divided form is x, as an extended one.
func (l *lowering) raised(v tape.Value, k int, x poly) poly {
	c := l.value(v)
	if c.raised[k].q == nil {
		c.raised[k] = poly{q: l.scaled(x, len(x.q)-1, l.special).q, p: make([]graph.Ref, len(l.p))}
	}
	return c.raised[k]
}

// auxiliaryCount returns how many more primes hold a BFV product after its division
// by Q, when its coefficients are below N*Q/2.
func auxiliaryCount(p rlwekit.Params, level int) int {
	return int(math.Ceil((p.LogQ(level) + float64(p.LogN) + 1) / (rlweparams.FastPrimeBits - 0.01)))
}

// invariantProduct multiplies under BFV: over the integers, by way of the auxiliary
// primes, then divided by Q with rounding and multiplied by t.
func (l *lowering) invariantProduct(a, b tape.Value, level int) []poly {
	primes, auxiliary := l.q[:level+1], l.auxiliary[:auxiliaryCount(l.Client.Params, level)]
	widened := func(v tape.Value, k int) []graph.Ref {
		c, limbs := l.value(v), l.divided(v, k).q[:level+1]
		if c.widened[k] == nil {
			x := l.lift(limbs, primes)
			for _, m := range auxiliary {
				c.widened[k] = append(c.widened[k], l.reduce(x, m, 1))
			}
		}
		return slices.Concat(limbs, c.widened[k])
	}
	a0, a1, b0, b1 := widened(a, 0), widened(a, 1), widened(b, 0), widened(b, 1)
	var product [3][]graph.Ref
	for i, m := range slices.Concat(primes, auxiliary) {
		for k, ref := range l.tensor(m, a0[i], a1[i], b0[i], b1[i]) {
			product[k] = append(product[k], ref)
		}
	}
	polys := make([]poly, len(product))
	for k, limbs := range product {
		remainder := l.lift(limbs[:level+1], primes)
		quotient := make([]graph.Ref, len(auxiliary))
		for i, m := range auxiliary {
			factor := m.Inv(m.Mul(productMod(m, primes, skipNone), productMod(m, auxiliary, i)))
			in, factors := l.residues(remainder, m, m.Neg(factor))
			unit := l.constant(m, 1)
			quotient[i] = l.task(append(in, limbs[level+1+i]), 1, func(c *graph.Call) {
				m.Inverse(c.Scratch, c.In[len(c.In)-1], factor)
				m.Dot(c.Out[0], append(c.Terms(factors), limb.Term{X: c.Scratch, Y: unit}))
			})[0]
		}
		x := l.withOverflow(quotient, auxiliary)
		for _, m := range primes {
			polys[k].q = append(polys[k].q, l.reduce(x, m, m.Reduce(new(big.Int).SetUint64(l.Client.Params.T))))
		}
	}
	return polys
}
