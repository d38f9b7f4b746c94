// Package limb is the arithmetic of one residue polynomial, a limb, modulo one prime.
//
// Lattigo's ring code is scalar. Here a prime of up to 50 bits is worked on four
// words at a time with AVX2 and FMA, its residues held as float64 integers centred
// on zero; products are exact, since a fused multiply-add yields the bits that a
// rounded product loses. Other primes and other processors take portable code on
// residues from 0 to q-1. Only a limb's Modulus knows which form its words have.
//
// The order of the words differs from Lattigo's as well. In the NTT domain, word
// 2j+r is slot j of row r, so a rotation is a cyclic shift and a tiled plaintext is
// periodic. Coefficients stand in bit-reversed order, which no user of them minds.
package limb

import (
	"math"
	"math/big"
	"math/bits"

	"github.com/tuneinsight/lattigo/v6/ring"

	"fhelab/internal/rlwekit"
	"fhelab/internal/rlweparams"
)

// Limb is a polynomial modulo one prime.
type Limb []uint64

// Ring is what the primes of one ring size share.
type Ring struct {
	N        int
	portable bool
	exponent []uint32 // word p of a transform is the value at psi^exponent[p]
	native   []uint32 // and stands at this index in Lattigo's order
}

// NewRing returns the ring of size 2^logN. If portable, it uses no vector code.
func NewRing(logN int, portable bool) *Ring {
	n := 1 << logN
	r := &Ring{N: n, portable: portable || !haveVectors(), exponent: make([]uint32, n), native: make([]uint32, n)}
	mask := uint32(2*n - 1)
	for p, e := 0, uint32(1); p < n; p, e = p+2, e*uint32(ring.GaloisGen)&mask {
		r.exponent[p], r.exponent[p+1] = e, -e&mask
	}
	for p, e := range r.exponent {
		r.native[p] = uint32(reverse(int(e/2), n))
	}
	return r
}

func reverse(i, n int) int { return int(bits.Reverse32(uint32(i)) >> (32 - bits.Len(uint(n-1)))) }

// Modulus is a prime of a ring, with its transform tables.
type Modulus struct {
	Q      uint64
	ring   *Ring
	sub    *ring.SubRing
	vector bool
	// The stage that pairs words d apart multiplies by roots[d : 2d].
	roots, inverseRoots Limb

	floats   floatConstants // vector form
	maxTerms int            // products that one accumulator can take before a reduction

	rootQuotients, inverseQuotients []uint64 // portable form: Shoup's quotients
	wrap, wrapQuotient              uint64   // 2^64 modulo Q
}

// floatConstants is read by the assembly.
type floatConstants struct {
	q, inverse float64
	bias       float64 // pins the exponent of an accumulator, and so where products split
}

// NewModulus returns the arithmetic for one of Lattigo's primes, on the same root of unity.
func (r *Ring) NewModulus(sub *ring.SubRing) *Modulus {
	q := sub.Modulus
	width := bits.Len64(q)
	m := &Modulus{Q: q, ring: r, sub: sub, vector: !r.portable && width <= rlweparams.FastPrimeBits}
	power := func(e int) uint64 {
		x := ring.IMForm(sub.RootsForward[reverse(e&(r.N-1), r.N)], q, sub.MRedConstant)
		if e&r.N != 0 {
			return q - x
		}
		return x
	}
	m.roots, m.inverseRoots = make(Limb, r.N), make(Limb, r.N)
	for d := 1; d < r.N; d *= 2 {
		for p := range d {
			e := r.N / (2 * d) * int(r.exponent[p])
			m.roots[d+p], m.inverseRoots[d+p] = m.word(power(e)), m.word(power(-e))
		}
	}
	if m.vector {
		// With 2^k products of at most 2^49 * q/2, the high sum stays within a binade
		// around the bias, and the low sum below 2^52, while 2k <= 56 - width.
		k := min((56-width)/2, 6)
		m.maxTerms = 1 << k
		m.floats = floatConstants{q: float64(q), inverse: 1 / float64(q), bias: math.Ldexp(1.5, 49+width+k)}
		return m
	}
	m.maxTerms = 32
	m.rootQuotients, m.inverseQuotients = make([]uint64, r.N), make([]uint64, r.N)
	for i := range r.N {
		m.rootQuotients[i], m.inverseQuotients[i] = m.quotient(m.roots[i]), m.quotient(m.inverseRoots[i])
	}
	_, m.wrap = bits.Div64(1, 0, q)
	m.wrapQuotient = m.quotient(m.wrap)
	return m
}

// Fast reports whether the prime is served by vector code.
func (m *Modulus) Fast() bool { return m.vector }

// Reduce returns x modulo the prime, from 0 to Q-1.
func (m *Modulus) Reduce(x *big.Int) uint64 {
	if x.IsInt64() {
		return rlwekit.Residue(x.Int64(), m.Q)
	}
	return new(big.Int).Mod(x, new(big.Int).SetUint64(m.Q)).Uint64()
}

// Mul returns the product of two residues.
func (m *Modulus) Mul(a, b uint64) uint64 { return ring.BRed(a, b, m.Q, m.sub.BRedConstant) }

// Neg returns the negative of a residue.
func (m *Modulus) Neg(a uint64) uint64 { return (m.Q - a) % m.Q }

// Inv returns the inverse of a residue.
func (m *Modulus) Inv(a uint64) uint64 { return ring.ModExp(a, m.Q-2, m.Q) }

// word returns the stored form of a residue from 0 to Q-1.
func (m *Modulus) word(x uint64) uint64 {
	if !m.vector {
		return x
	}
	high := uint64(int64(m.Q/2-x) >> 63) // no branch: residues are random
	return math.Float64bits(float64(int64(x - m.Q&high)))
}

// signed returns the representative nearest zero of a stored word.
func (m *Modulus) signed(w uint64) int64 {
	if m.vector {
		return int64(math.Float64frombits(w))
	}
	return int64(w - m.Q&uint64(int64(m.Q/2-w)>>63))
}

// residue returns any x modulo the prime, from 0 to Q-1.
func (m *Modulus) residue(x int64) uint64 {
	sign := uint64(x >> 63)
	r := ring.BRedAdd((uint64(x)^sign)-sign, m.Q, m.sub.BRedConstant)
	r = (r ^ sign) - sign
	return r + m.Q&uint64(int64(r)>>63)
}

// Import sets out to one of Lattigo's limbs in the NTT domain.
func (m *Modulus) Import(out Limb, in []uint64) {
	for p, i := range m.ring.native {
		out[p] = m.word(ring.BRedAdd(in[i], m.Q, m.sub.BRedConstant))
	}
}

// ImportKey is Import for a limb in Montgomery form, as those of keys are.
func (m *Modulus) ImportKey(out Limb, in []uint64) {
	for p, i := range m.ring.native {
		out[p] = m.word(ring.IMForm(in[i], m.Q, m.sub.MRedConstant))
	}
}

// Export is the inverse of Import.
func (m *Modulus) Export(out []uint64, in Limb) {
	for p, i := range m.ring.native {
		x := m.signed(in[p])
		out[i] = uint64(x) + m.Q&uint64(x>>63)
	}
}

// Reads reports whether the coefficients of a limb of another prime, taken as
// integers nearest zero, can be given to Forward or as Term.X without Recast.
func (m *Modulus) Reads(other *Modulus) bool { return m == other || m.vector && other.vector }

// Recast sets out to the coefficients of a limb of another prime, taken as
// integers nearest zero.
func (m *Modulus) Recast(out, in Limb, from *Modulus) {
	for i, w := range in {
		out[i] = m.word(m.residue(from.signed(w)))
	}
}

// Overflow sets out, a limb of from[0], to the integers nearest the sums of
// in[i]/from[i].Q: how often a Chinese-remainder sum wraps around the primes' product.
func Overflow(out Limb, in []Limb, from []*Modulus) {
	vector := true
	for _, m := range from {
		vector = vector && m.vector
	}
	if vector {
		terms := make([]fraction, len(in))
		for i := range in {
			terms[i] = fraction{&in[i][0], from[i].floats.inverse}
		}
		roundedSum(&out[0], len(out), &terms[0], len(terms))
		return
	}
	clear(out)
	for i, m := range from {
		inverse := 1 / float64(m.Q)
		for j, w := range in[i] {
			out[j] = math.Float64bits(math.Float64frombits(out[j]) + float64(m.signed(w))*inverse)
		}
	}
	for j, w := range out {
		out[j] = from[0].word(from[0].residue(int64(math.RoundToEven(math.Float64frombits(w)))))
	}
}

// fraction is read by the assembly.
type fraction struct {
	numerators *uint64
	inverse    float64
}

// Rotate sets out to in, a limb in the NTT domain, with its slots turned left by
// step, from 0 to N/2-1. The two must not overlap.
func Rotate(out, in Limb, step int) {
	copy(out[copy(out, in[2*step:]):], in)
}
