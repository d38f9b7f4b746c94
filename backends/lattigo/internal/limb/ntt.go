package limb

import (
	"math"
	"math/bits"
)

// shortestTransform is the number of words that a pass takes at a time.
const shortestTransform = 32

// cachedWords is the span over which the short stages of a transform run together,
// so that it and its roots stay in the first-level cache.
const cachedWords = 1024

// Forward sets out to the transform of the coefficients in, which may be the same
// limb. A length below N, from shortestTransform up, transforms a polynomial in X^(N/length).
func (m *Modulus) Forward(out, in Limb) {
	if !m.vector {
		copy(out, in)
		m.forwardPortable(out)
		return
	}
	n, roots := len(out), &m.roots[0]
	span, d := min(n, cachedWords), 0
	for at := 0; at < n; at += span {
		forwardFirst(&out[at], &in[at], span, roots, &m.floats)
		for d = 4; 4*d <= span; d *= 4 {
			forward4(&out[at], span, d, roots, &m.floats, 4*d == n)
		}
	}
	for ; 4*d <= n; d *= 4 {
		forward4(&out[0], n, d, roots, &m.floats, 4*d == n)
	}
	if d < n {
		forward2(&out[0], n, roots, &m.floats)
	}
}

// Inverse sets out to the coefficients of in, which may be the same limb, times factor.
func (m *Modulus) Inverse(out, in Limb, factor uint64) {
	n := len(out)
	factor = m.Mul(factor, m.Q-(m.Q-1)/uint64(n)) // the inverse of n
	if !m.vector {
		copy(out, in)
		m.inversePortable(out, factor)
		return
	}
	roots, d := &m.inverseRoots[0], n/4
	if bits.TrailingZeros(uint(n))%2 == 1 {
		inverse2(&out[0], &in[0], n, roots, &m.floats)
		in, d = out, n/8
	}
	for ; 4*d > cachedWords; d /= 4 {
		inverse4(&out[0], &in[0], n, d, roots, &m.floats)
		in = out
	}
	factors := [2]float64{
		math.Float64frombits(m.word(factor)),
		math.Float64frombits(m.word(m.Mul(factor, m.residue(m.signed(m.inverseRoots[1]))))),
	}
	for at, span := 0, max(4*d, shortestTransform); at < n; at += span {
		from := in
		for e := d; e >= 4; e /= 4 {
			inverse4(&out[at], &from[at], span, e, roots, &m.floats)
			from = out
		}
		inverseLast(&out[at], span, roots, &m.floats, &factors)
	}
}
