package noisemodel

import (
	"math"
	"slices"

	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/dialect/mgmt"
)

// Noise of BGV and BFV is followed in the canonical embedding, where a product is slot by slot.
// There the rounding noise r(z) s(z) is a product of two Gaussians, with a long tail, and the factor
// s(z) is the same in every ciphertext. Variances alone miss this, and fall short on repeated
// products. So a noise is a profile: its size at several quantiles of the embedding's N/2 values,
// with the last at the largest value that any key is likely to give.
const quantiles = 8

// Noise is a profile, times 2^exponent.
type Noise struct {
	exponent float64
	sizes    [quantiles]float64
}

func flat(size float64) (n Noise) {
	for i := range n.sizes {
		n.sizes[i] = 1
	}
	return n.times(size)
}

func (n Noise) times(factor float64) Noise { return n.shifted(math.Log2(max(factor, 0x1p-40))) }

func (n Noise) shifted(bits float64) Noise {
	n.exponent += bits
	return n
}

// product takes the large values of both factors to fall together, as they do in a square.
func (n Noise) product(other Noise) Noise {
	n.exponent += other.exponent
	for i := range n.sizes {
		n.sizes[i] *= other.sizes[i]
	}
	top, exponent := n.sizes[quantiles-1], 0
	if top > 0x1p100 {
		_, exponent = math.Frexp(top)
		for i := range n.sizes {
			n.sizes[i] = math.Ldexp(n.sizes[i], -exponent)
		}
	}
	return n.shifted(float64(exponent))
}

// sum adds noises that may be the same, or with independent, ones that are not.
func (n Noise) sum(other Noise, independent bool) Noise {
	if n.exponent < other.exponent {
		n, other = other, n
	}
	ratio := math.Exp2(other.exponent - n.exponent)
	for i, a := range n.sizes {
		if b := ratio * other.sizes[i]; independent {
			n.sizes[i] = math.Sqrt(a*a + b*b)
		} else {
			n.sizes[i] = a + b
		}
	}
	return n
}

// Integer estimates the noise m + t e of BGV or BFV under one ring.
type Integer struct {
	Ring
	bfv, worst bool
	t          float64
	weights    [quantiles]float64
	// The profiles of a rounding, an encryption, a message, and what a vector multiplies by.
	rounding, fresh, message, vector Noise
	switching                        []Noise
}

// NewInteger makes the average-case model, or the worst-case one.
func NewInteger(r Ring, scheme lwe.Scheme, t uint64, slots int, worst bool) *Integer {
	m := &Integer{Ring: r, bfv: scheme == lwe.BFV, worst: worst, t: float64(t)}
	n, terms := r.n(), min(r.n(), float64(max(2*slots, 8))) // a repeated vector has few terms
	if worst {
		// A profile is flat, at N times the largest coefficient, which bounds the sum of them all.
		m.rounding, m.message, m.vector = flat(n*m.t*(1+n)/2), flat(n*m.t/2), flat(terms*m.t/2)
		if m.fresh = m.rounding.sum(m.message, false); len(r.P) == 0 {
			m.fresh = flat(n * m.t * (maxError*(1+2*n) + 1))
		}
		for _, sum := range r.digits(1) {
			m.switching = append(m.switching, m.rounding.sum(flat(n*m.t*sum*n*maxError/2), false))
		}
		return m
	}
	// With x = 2 sqrt(size^2 / mean), the share of values above a size is about sqrt(pi x / 2) e^-x.
	// One key in 2^17 has a value past the last quantile.
	last := float64(r.LogN+16)*math.Ln2 + 1.8
	above := func(x float64) float64 { return math.Sqrt(1+math.Pi*x/2) * math.Exp(-x) }
	var shape Noise
	edges := [quantiles]float64{0, 1.2, 2.4, 4, 6, 8.5, 12, last}
	for i := range quantiles - 1 {
		m.weights[i] = above(edges[i]) - above(edges[i+1])
		shape.sizes[i] = (edges[i] + min((edges[i+1]-edges[i])/2, 1.2)) / 2
	}
	shape.sizes[quantiles-1] = last / 2
	for i, size := range shape.sizes {
		m.vector.sizes[i] = math.Sqrt(min(max(size, 1), math.Log(terms)+4))
	}
	m.vector = m.vector.times(m.t * math.Sqrt(terms/12))
	unit := shape.times(m.t * math.Sqrt(n))
	m.rounding, m.fresh, m.message = unit.times(r.Rounding()), unit.times(r.Fresh()), m.vector.sum(flat(m.t*math.Sqrt(n)/12), true)
	for _, deviation := range r.Switching() {
		m.switching = append(m.switching, unit.times(deviation))
	}
	return m
}

// Bits bounds log2 of the largest coefficient: seven deviations, and the wave of the largest value.
func (m *Integer) Bits(n Noise) float64 {
	top := n.sizes[quantiles-1]
	if m.worst {
		return n.exponent + math.Log2(top/m.n())
	}
	power := 0.0
	for i, size := range n.sizes {
		power += m.weights[i] * size * size
	}
	return n.exponent + math.Log2(7*math.Sqrt(power/m.n())+2*top/m.n())
}

// Excess is how many bits a modulus switch must take off a noise to bring it down to a rounding's.
func (m *Integer) Excess(n Noise) float64 {
	const top = quantiles - 1
	return max(m.Bits(n)-m.Bits(m.rounding), n.exponent-m.rounding.exponent+math.Log2(n.sizes[top]/m.rounding.sizes[top]))
}

// Switched reports whether a modulus switch lies above a level. Until one does, all BGV scales are 1.
func (r Ring) Switched(level int) bool {
	return slices.ContainsFunc(r.Levels[level+1:], func(primes []float64) bool { return len(primes) > 0 })
}

// Adjusts reports whether a BGV drop from one level to another, which in this ring has no primes to
// forget, must multiply instead to reach the lower level's scale.
func (r Ring) Adjusts(from, to int) bool {
	return r.Switched(from) && !Ring{Levels: r.Levels[:from+1]}.Switched(to)
}

// Next gives the noise of a step, from that of the earlier ones.
func (m *Integer) Next(t *Trace, i int, noises []Noise) Noise {
	s := &t.Steps[i]
	switch s.Kind {
	case lwe.Encrypt:
		return m.fresh
	case lwe.Trivial:
		return m.message
	}
	a, from := noises[s.A], t.Steps[s.A]
	switch s.Kind {
	case lwe.Add, lwe.Sub:
		// A sum of rotations adds the constant coefficient to itself, so nothing cancels.
		return a.sum(noises[s.B], false)
	case lwe.AddPlain, lwe.SubPlain:
		return a.sum(m.message, !m.worst)
	case lwe.Mul:
		if m.bfv { // each noise meets the other's mask, which is as large as a rounding
			return a.sum(noises[s.B], false).product(m.rounding).sum(m.rounding.product(m.rounding).times(1/m.t), false)
		}
		return a.product(noises[s.B])
	case lwe.MulPlain:
		if s.Plain.IsScalar() {
			return a.times(math.Abs(float64(lwe.Centre(s.Plain.Ints[0], uint64(m.t))))).sum(flat(m.n()), true)
		} else if adjusts := s.Op != nil && s.Op.Def == mgmt.AdjustScale; adjusts && !m.Switched(s.Level) {
			return a
		} else if adjusts || isConstantOne(s) {
			return a.times(m.t / 2)
		}
		return a.product(m.vector)
	case lwe.Relinearize, lwe.Rotate:
		return a.sum(m.switching[s.Level], !m.worst)
	case lwe.Rescale:
		if len(m.Levels[from.Level]) == 0 {
			return a
		}
		rounding := m.rounding
		if s.Size > 2 { // the third polynomial's rounding meets the square of the secret
			rounding = rounding.product(m.rounding).times(math.Sqrt(12) / m.t / math.Sqrt(m.n()))
		}
		return a.shifted(-Sum(m.Levels[from.Level])).sum(rounding, !m.worst)
	case lwe.Drop:
		if m.Adjusts(from.Level, s.Level) {
			return a.times(m.t / 2)
		}
		return a.sum(m.rounding, !m.worst) // an engine may multiply and switch, to reach a scale
	}
	return a
}

// isConstantOne recognizes mgmt.adjust_scale once it is lowered.
func isConstantOne(s *Step) bool {
	if s.Op == nil || s.Op.NumOperands() != 2 {
		return false
	}
	encode := s.Op.Operand(1).DefinedBy(lwe.RLWEEncode)
	return encode != nil && encode.Operand(0).Constant() == any(int64(1))
}

// All bounds the noise of each step, in bits.
func (m *Integer) All(t *Trace) []float64 {
	noises, bits := make([]Noise, len(t.Steps)), make([]float64, len(t.Steps))
	for i := range t.Steps {
		noises[i] = m.Next(t, i, noises)
		bits[i] = m.Bits(noises[i])
	}
	return bits
}
