package noisemodel

import (
	"math"

	"fhelab/compiler/dialect/lwe"
	"fhelab/internal/rlweparams"
)

const (
	// sigma is the deviation of a fresh error coefficient, and maxError its largest size.
	sigma    = 3.2
	maxError = 19
	// density is the share of a uniform ternary secret's coefficients that are not zero.
	density = 2.0 / 3
)

// Ring is what noise depends on: the ring's size and the sizes of the primes, in bits. A level may
// have any number of primes, so that a search can try them before the program is changed to match.
type Ring struct {
	LogN   int
	Levels [][]float64
	P      []float64
}

// RingOf describes a parameter set.
func RingOf(p *lwe.Params) Ring {
	r := Ring{LogN: p.LogN}
	for _, q := range p.Q {
		r.Levels = append(r.Levels, []float64{rlweparams.LogProduct([]uint64{q})})
	}
	for _, q := range p.P {
		r.P = append(r.P, rlweparams.LogProduct([]uint64{q}))
	}
	return r
}

// Sum adds up bits.
func Sum(bits []float64) (sum float64) {
	for _, b := range bits {
		sum += b
	}
	return sum
}

// LogQ gives log2 of the modulus at each level.
func (r Ring) LogQ() []float64 {
	logQ, sum := make([]float64, len(r.Levels)), 0.0
	for l, primes := range r.Levels {
		sum += Sum(primes)
		logQ[l] = sum
	}
	return logQ
}

func (r Ring) n() float64 { return math.Exp2(float64(r.LogN)) }

// Rounding is the deviation, in each coefficient, of the noise that rounding a ciphertext adds: r0 + r1 s.
func (r Ring) Rounding() float64 { return math.Sqrt((1 + density*r.n()) / 12) }

// Fresh is the deviation of a public-key encryption's noise. With special primes, the encryption
// is made modulo QP and divided by P, which leaves only the rounding.
func (r Ring) Fresh() float64 {
	if len(r.P) > 0 {
		return r.Rounding()
	}
	return sigma * math.Sqrt(1+2*density*r.n())
}

// digits gives, for each level, the sum over the key switch's digits of (digit / P)^power.
func (r Ring) digits(power float64) []float64 {
	sums, special := make([]float64, len(r.Levels)), Sum(r.P)
	whole, digit, count := 0.0, 0.0, 0
	for l, primes := range r.Levels {
		for _, bits := range primes {
			if count == len(r.P) && count > 0 {
				whole, digit, count = whole+math.Exp2(power*(digit-special)), 0, 0
			}
			digit, count = digit+bits, count+1
		}
		if len(r.P) > 0 {
			sums[l] = whole + math.Exp2(power*min(digit-special, 400))
		}
	}
	return sums
}

// Switching gives, for each level, the deviation of the noise that a key switch adds: the digits
// times the key's errors over P, and a rounding.
func (r Ring) Switching() []float64 {
	deviations := r.digits(2)
	for l, sum := range deviations {
		deviations[l] = math.Hypot(sigma*math.Sqrt(sum*r.n()/12), r.Rounding())
	}
	return deviations
}
