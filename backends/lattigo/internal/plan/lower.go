package plan

import (
	"math/big"
	"slices"

	"fhelab/backends/lattigo/internal/graph"
	"fhelab/backends/lattigo/internal/limb"
	"fhelab/internal/rlwekit"
	"fhelab/internal/tape"
)

// poly is a polynomial in the NTT domain. If it has limbs for the special primes,
// it is extended: it holds the true polynomial times their product.
type poly struct{ q, p []graph.Ref }

func (x poly) extended() bool { return x.p != nil }

// limbs returns the limbs of a level, as Session.basis orders them.
func (x poly) limbs(level int) []graph.Ref { return slices.Concat(x.q[:level+1], x.p) }

func newPoly(limbs []graph.Ref, level int) poly {
	x := poly{q: limbs[:level+1]}
	if len(limbs) > level+1 {
		x.p = limbs[level+1:]
	}
	return x
}

// ciphertext is an entry in the graph, with the other forms of it that were asked for.
type ciphertext struct {
	polys    []poly
	divided  [3]poly // polys without the special primes
	raised   [3]poly // polys with them
	digits   *decomposition
	widened  [2][]graph.Ref // in the auxiliary primes of BFV
	dividing tape.Value     // the entry that is charged for dividing
}

// lowering builds the graph of a program.
type lowering struct {
	*Program
	*analysis
	*Session
	values    []*ciphertext
	current   tape.Value
	special   *big.Int // the product of the special primes
	constants map[constant]limb.Limb
	fills     map[constant]graph.Ref
	batches   map[batchKey]*batch
}

type constant struct {
	modulus *limb.Modulus
	residue uint64
}

func (l *lowering) constant(m *limb.Modulus, residue uint64) limb.Limb {
	key := constant{m, residue}
	if l.constants[key] == nil {
		l.constants[key] = m.Constant(residue)
	}
	return l.constants[key]
}

func (l *lowering) task(in []graph.Ref, outputs int, run func(c *graph.Call)) []graph.Ref {
	t := l.graph.Add(int32(l.current), func(c *graph.Call) error {
		run(c)
		return nil
	})
	return l.graph.Extend(t, in, outputs)
}

// combine returns the sum of limbs times residues.
func (l *lowering) combine(m *limb.Modulus, limbs []graph.Ref, residues []uint64) graph.Ref {
	var in []graph.Ref
	var factors []limb.Limb
	last := uint64(0)
	for i, ref := range limbs {
		if ref != graph.Zero && residues[i] != 0 {
			in, factors, last = append(in, ref), append(factors, l.constant(m, residues[i])), residues[i]
		}
	}
	switch {
	case len(in) == 0:
		return graph.Zero
	case len(in) == 1 && last == 1:
		return in[0]
	}
	return l.task(in, 1, func(c *graph.Call) { m.Dot(c.Out[0], c.Terms(factors)) })[0]
}

func (l *lowering) value(v tape.Value) *ciphertext { return l.values[l.facts[v].source] }

// divided returns polynomial k of v without the special primes.
func (l *lowering) divided(v tape.Value, k int) poly {
	c := l.value(v)
	if !c.polys[k].extended() {
		return c.polys[k]
	}
	if c.divided[k].q == nil {
		defer func(current tape.Value) { l.current = current }(l.current)
		l.current = c.dividing
		level := len(c.polys[k].q) - 1
		c.divided[k] = l.divide(c.polys[k], level, level)
	}
	return c.divided[k]
}

// cheapest returns polynomial k of v, undivided unless the division is made anyway.
func (l *lowering) cheapest(v tape.Value, k int) poly {
	if c := l.value(v); !l.of(v).settled && c.divided[k].q == nil {
		return c.polys[k]
	}
	return l.divided(v, k)
}

func (l *lowering) entry(v tape.Value) error {
	e, f := &l.recorded.Entries[v], &l.facts[v]
	l.current = v
	var polys []poly
	var err error
	switch {
	case f.sum != nil:
		polys, err = l.sum(f.sum, f.level, e.Degree)
	case e.Op == tape.Encrypt:
		polys = l.input(v)
	case e.Op == tape.Mul && l.Client.Params.Scheme == rlwekit.BFV:
		polys = l.invariantProduct(e.A, e.B, e.Level)
	case e.Op == tape.Mul:
		polys = l.product(e.A, e.B, f.level)
	case e.Op == tape.Relinearize:
		polys = l.relinearize(e.A, f.level)
	case e.Op == tape.Rotate:
		polys = l.rotate(e.A, e.Step, f.level)
	case e.Op == tape.Bootstrap:
		polys, err = l.bootstrap(e.A, l.scales[v].Factor.Real)
	default:
		polys = l.rescale(v)
	}
	if err != nil {
		return l.recorded.At(v, err)
	}
	l.values[v] = &ciphertext{polys: polys, dividing: v}
	return nil
}

// rescale lowers a Rescale, and a Drop that is more than a view.
func (l *lowering) rescale(v tape.Value) (polys []poly) {
	e, from := &l.recorded.Entries[v], l.recorded.Entries[v].Level+1
	if l.Client.Params.Scheme == rlwekit.BFV {
		from = l.recorded.Entries[e.A].Level
	}
	for k := range e.Degree + 1 {
		x := l.cheapest(e.A, k)
		if factor := l.scales[v].Factor; factor != (rlwekit.Scale{}) {
			x = l.scaled(x, from, l.scalar(nil, factor))
		}
		polys = append(polys, l.divide(x, from, e.Level))
	}
	return polys
}

func (l *lowering) scaled(x poly, level int, factor *big.Int) poly {
	limbs := x.limbs(level)
	for i, m := range l.basis(level, x.extended()) {
		limbs[i] = l.combine(m, limbs[i:i+1], []uint64{m.Reduce(factor)})
	}
	return newPoly(limbs, level)
}

// product multiplies under BGV or CKKS. BGV holds m/t, so its products gain a factor t.
func (l *lowering) product(a, b tape.Value, level int) []poly {
	left := [2]poly{l.divided(a, 0), l.divided(a, 1)}
	right := [2]poly{l.divided(b, 0), l.divided(b, 1)}
	if l.Client.Params.Scheme == rlwekit.BGV {
		t := new(big.Int).SetUint64(l.Client.Params.T)
		left = [2]poly{l.scaled(left[0], level, t), l.scaled(left[1], level, t)}
	}
	polys := make([]poly, 3)
	for i, m := range l.q[:level+1] {
		for k, ref := range l.tensor(m, left[0].q[i], left[1].q[i], right[0].q[i], right[1].q[i]) {
			polys[k].q = append(polys[k].q, ref)
		}
	}
	return polys
}

// tensor returns the three coefficients of (a0 + a1*s)(b0 + b1*s) on one limb.
func (l *lowering) tensor(m *limb.Modulus, a0, a1, b0, b1 graph.Ref) []graph.Ref {
	return l.task([]graph.Ref{a0, a1, b0, b1}, 3, func(c *graph.Call) {
		a, b := c.In[:2], c.In[2:]
		m.Dot(c.Out[0], []limb.Term{{X: a[0], Y: b[0]}})
		m.Dot(c.Out[1], []limb.Term{{X: a[0], Y: b[1]}, {X: a[1], Y: b[0]}})
		m.Dot(c.Out[2], []limb.Term{{X: a[1], Y: b[1]}})
	})
}
