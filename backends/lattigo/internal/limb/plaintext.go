package limb

import (
	"math"

	"fhelab/internal/rlwekit"
	"fhelab/internal/rlweparams"
)

// Plaintext is a polynomial in X^(N/length) with integer coefficients.
type Plaintext struct {
	coefficients rlwekit.Vector
	floats       Limb // as Forward reads them for any vector prime; nil if one is too large
}

// NewPlaintext takes the coefficients, whose number is a power of two.
func NewPlaintext(coefficients rlwekit.Vector) *Plaintext {
	count, largest := coefficients.Len(), 0.0
	p := &Plaintext{coefficients, make(Limb, max(count, shortestTransform))}
	put := func(k int, c float64) {
		p.floats[reverse(k, count)], largest = math.Float64bits(c), max(largest, math.Abs(c))
	}
	for k, c := range coefficients.Ints {
		put(k, float64(c))
	}
	for k, c := range coefficients.Reals {
		put(k, c)
	}
	if largest > 1<<(rlweparams.FastPrimeBits-1) {
		p.floats = nil
	}
	return p
}

// Transform returns the plaintext modulo a prime, in the NTT domain, as a repeating
// limb. It uses the memory of out, the result of an earlier call, if there is one.
func (p *Plaintext) Transform(m *Modulus, out Limb) Limb {
	count := p.coefficients.Len()
	if out == nil {
		out = make(Limb, max(count, shortestTransform))
	}
	if m.vector && p.floats != nil {
		m.Forward(out, p.floats)
		return out
	}
	clear(out)
	for k, c := range p.coefficients.Ints {
		out[reverse(k, count)] = m.word(m.residue(c))
	}
	for k, c := range p.coefficients.Reals {
		doublings := 0
		for ; math.Abs(c) >= 1<<62; c /= 2 {
			doublings++
		}
		x := m.residue(int64(c))
		for range doublings {
			x = m.Mul(x, 2)
		}
		out[reverse(k, count)] = m.word(x)
	}
	m.Forward(out, out)
	return out
}
