// Package polyring computes on polynomials modulo 1 + x^N and several word-sized primes, with
// Lattigo's ring package. The interpreter and the stream engine share it.
package polyring

import (
	"math/big"
	"math/bits"
	"sync"

	"github.com/tuneinsight/lattigo/v6/ring"

	"fhelab/internal/rlweparams"
)

// Poly has a row of N reduced residues for each prime. In evaluation form a row is in Lattigo's
// order: place i holds the value at Root^(2*Reversed(i)+1).
type Poly [][]uint64

// Ring has the tables of each prime. Unless a method says otherwise, out may be one of its operands.
type Ring []*ring.SubRing

const minDegree = 16 // Lattigo's loops are unrolled to this

type tableKey struct {
	degree int
	prime  uint64
}

var tables sync.Map

// New gives the ring, or nil unless the degree is a power of two that Lattigo takes and each modulus
// is a prime that is 1 modulo twice the degree.
func New(degree int, moduli []uint64) (r Ring) {
	if degree < minDegree || degree > 1<<rlweparams.MaxLogN || degree&(degree-1) != 0 {
		return nil
	}
	for _, q := range moduli {
		table, known := tables.Load(tableKey{degree, q})
		if !known {
			if bits.Len64(q) > rlweparams.MaxPrimeBits || q%uint64(2*degree) != 1 {
				return nil
			}
			one, err := ring.NewRing(degree, []uint64{q})
			if err != nil {
				return nil
			}
			table, _ = tables.LoadOrStore(tableKey{degree, q}, one.SubRings[0])
		}
		r = append(r, table.(*ring.SubRing))
	}
	return r
}

// Degree is N.
func (r Ring) Degree() int { return r[0].N }

// Zero allocates a polynomial.
func (r Ring) Zero() Poly {
	p := make(Poly, len(r))
	for i := range p {
		p[i] = make([]uint64, r.Degree())
	}
	return p
}

// Root is the root of unity of order 2N that the transform uses for one prime.
func (r Ring) Root(i int) uint64 {
	s := r[i]
	return ring.ModExp(s.PrimitiveRoot, (s.Modulus-1)/uint64(2*s.N), s.Modulus)
}

// Reversed is a place with its log N bits in the opposite order.
func (r Ring) Reversed(place int) int {
	return int(bits.Reverse64(uint64(place)) >> (bits.LeadingZeros64(uint64(r.Degree())) + 1))
}

// Add sets out to a + b.
func (r Ring) Add(out, a, b Poly) {
	for i, s := range r {
		s.Add(a[i], b[i], out[i])
	}
}

// Sub sets out to a - b.
func (r Ring) Sub(out, a, b Poly) {
	for i, s := range r {
		s.Sub(a[i], b[i], out[i])
	}
}

// Mul multiplies in evaluation form.
func (r Ring) Mul(out, a, b Poly) {
	for i, s := range r {
		s.MulCoeffsBarrett(a[i], b[i], out[i])
	}
}

// Scale multiplies each row by its own reduced factor.
func (r Ring) Scale(out, a Poly, factors []uint64) {
	for i, s := range r {
		s.MulScalarMontgomery(a[i], ring.MForm(factors[i], s.Modulus, s.BRedConstant), out[i])
	}
}

// Residues gives an integer modulo each prime.
func (r Ring) Residues(v *big.Int) []uint64 {
	residues := make([]uint64, len(r))
	for i, s := range r {
		residues[i] = new(big.Int).Mod(v, new(big.Int).SetUint64(s.Modulus)).Uint64()
	}
	return residues
}

// NTT goes from coefficients to evaluation form.
func (r Ring) NTT(out, a Poly) {
	for i, s := range r {
		s.NTT(a[i], out[i])
	}
}

// INTT goes from evaluation form to coefficients.
func (r Ring) INTT(out, a Poly) {
	for i, s := range r {
		s.INTT(a[i], out[i])
	}
}

// Substitute sets out, which must not be a, to a(x^power) for an odd power.
func (r Ring) Substitute(out, a Poly, power uint64, eval bool) {
	n := uint64(r.Degree())
	for place := range n {
		if eval {
			point := (2*uint64(r.Reversed(int(place))) + 1) * power & (2*n - 1)
			from := r.Reversed(int(point / 2))
			for i := range r {
				out[i][place] = a[i][from]
			}
			continue
		}
		to := place * power & (2*n - 1)
		for i, s := range r {
			v := a[i][place]
			if to >= n && v != 0 {
				v = s.Modulus - v
			}
			out[i][to&(n-1)] = v
		}
	}
}

// Convert sets out, which must not be a, to the coefficients of a, taken as the integers nearest
// zero, modulo the primes of r. The primes of from must differ from each other.
//
// It finds each coefficient's digits in the mixed radix of from, each nearest zero, and sums them.
func (r Ring) Convert(out, a Poly, from Ring) {
	digits := Poly{a[0]}
	for j := 1; j < len(from); j++ {
		s, digit := from[j], make([]uint64, r.Degree())
		weight := sumDigits(s, digit, digits, from)
		s.Sub(a[j], digit, digit)
		from[j:j+1].Scale(Poly{digit}, Poly{digit}, []uint64{ring.ModExp(weight, s.Modulus-2, s.Modulus)})
		digits = append(digits, digit)
	}
	for i, s := range r {
		clear(out[i])
		sumDigits(s, out[i], digits, from)
	}
}

// sumDigits adds the number that the digits spell to sum, modulo s, and gives the next digit's weight.
func sumDigits(s *ring.SubRing, sum []uint64, digits Poly, radix Ring) uint64 {
	q, weight := s.Modulus, uint64(1)
	for j, row := range digits {
		base := radix[j].Modulus
		next := ring.BRed(weight, base%q, q, s.BRedConstant)
		factor, carry := ring.MForm(weight, q, s.BRedConstant), q-next
		for k, v := range row {
			negative := -((base/2 - v) >> 63)
			term := ring.CRed(ring.MRed(v, factor, q, s.MRedConstant)+carry&negative, q)
			sum[k] = ring.CRed(sum[k]+term, q)
		}
		weight = next
	}
	return weight
}
