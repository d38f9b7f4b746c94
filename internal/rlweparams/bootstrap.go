package rlweparams

import (
	"math"
	"math/bits"
	"slices"
)

// What bootstrapping asks of the first prime, and the precision that it gives.
const (
	// BootstrapHeadroom is the number of bits by which the first prime must
	// exceed the scale times the largest value that is bootstrapped.
	BootstrapHeadroom = 10
	// BootstrapMaxFirstBits is the widest first prime.
	BootstrapMaxFirstBits = 50
	// BootstrapPrecision is -log2 of the error that one bootstrap adds to a slot,
	// as a share of the largest value that the headroom allows. The rounding
	// noise of one rescale comes on top.
	BootstrapPrecision = 15
)

// evalModDepth is the depth of a cosine of degree 30 and three double angles.
const evalModDepth = 8

// Bootstrap describes the CKKS bootstrapping circuit for one ring and vector
// length. It runs in the program's own ring, on the program's primes Q followed by
// the circuit's, and with special primes of its own. It takes a ciphertext of any
// level at the default scale and gives one at the top of Q.
type Bootstrap struct {
	LogN, LogSlots int
	// Bit lengths of the circuit's primes, in the order of the modulus chain.
	SlotsToCoeffs, EvalMod, CoeffsToSlots []int
	// Special holds the bit lengths of its special primes.
	Special []int
}

// NewBootstrap returns the circuit for vectors of that many slots (a power of two).
// Under the security table only log N = 15 and up leave room for a program.
func NewBootstrap(logN, slots int) Bootstrap {
	b := Bootstrap{LogN: logN, LogSlots: max(bits.Len(uint(slots))-1, 1)}
	// A matrix that merges s butterfly stages has 2^(s+1) diagonals, and the
	// error grows with the slots, so longer vectors get more and wider primes.
	matrices, down, sine, up := 1, 30, 50, 45
	switch {
	case b.LogSlots > 10:
		matrices, down, sine, up = (b.LogSlots+3)/4, 36, 57, 53
	case b.LogSlots > 5:
		matrices, down, sine, up = 2, 33, 53, 50
	}
	special := 2
	if logN > 15 {
		special = 6
	}
	b.SlotsToCoeffs = slices.Repeat([]int{down}, matrices)
	b.EvalMod = slices.Repeat([]int{sine}, evalModDepth)
	b.CoeffsToSlots = slices.Repeat([]int{up}, matrices)
	b.Special = slices.Repeat([]int{MaxPrimeBits}, special)
	return b
}

// Circuit returns the bit lengths of the primes that follow the program's.
func (b Bootstrap) Circuit() []int {
	return slices.Concat(b.SlotsToCoeffs, b.EvalMod, b.CoeffsToSlots)
}

// Bits returns what the circuit adds to the program's log Q. The sum is the log QP
// that the security table must allow.
func (b Bootstrap) Bits() int {
	sum := 0
	for _, n := range slices.Concat(b.Circuit(), b.Special) {
		sum += n
	}
	return sum
}

// levelBits is a guess at the scale, for choices that are made before it is known.
func levelBits(precision int) int { return max(precision, 14) + 21 }

// LevelsWithoutBootstrap returns what the ring of log N = 16 holds at a precision, or at 0 the default
// one. Each bootstrap costs as much as hundreds of products there, so any program that fits does without.
func LevelsWithoutBootstrap(precision int) int {
	const firstAndSpecialBits = 200
	return (MaxLogQP(16) - firstAndSpecialBits) / levelBits(precision)
}

// Levels returns about how many levels fit between two bootstraps.
func (b Bootstrap) Levels() int { return (b.Room() - BootstrapMaxFirstBits) / levelBits(0) }

// Cost estimates the bytes of the keys and of the matrices, above a program of so many levels, and the
// time of one bootstrap, in units that only serve to compare circuits.
func (b Bootstrap) Cost(levels int) (bytes, work float64) {
	matrices, primes := float64(len(b.CoeffsToSlots)), levels+1+len(b.Circuit())
	diagonals := math.Exp2(float64(b.LogSlots)/matrices + 1)
	key, rotations := float64(SwitchingKeyBytes(b.LogN, primes, len(b.Special))), 2*matrices*math.Sqrt(diagonals)
	limb := math.Ldexp(8, b.LogN)
	trace, encoded := float64(b.LogN-1-b.LogSlots), 2*matrices*diagonals*float64(primes)*limb
	const products = 16 // of the sine
	special := float64(len(b.Special))
	switching := (key + 4*(float64(primes)+special)*limb) * (1 + special/4) // each special prime makes basis changes dearer
	return (3+trace+rotations)*key + encoded, (products+trace+rotations)*switching + encoded
}

// SlotError returns the usual size of the largest error that one bootstrap adds to a slot, as a share of the
// first prime over the scale. It is fitted to measurements at log N = 11 to 16.
func (b Bootstrap) SlotError() float64 {
	ring, slots := float64(b.LogN-15), float64(b.LogSlots)
	switch len(b.SlotsToCoeffs) {
	case 1: // the rounding of one large matrix, and the noise of the sine
		return math.Hypot(math.Exp2(-38.3+2*slots), math.Exp2(-30.4+1.2*ring))
	case 2:
		return math.Exp2(-32.3 + 1.2*(slots-6) + 0.4*ring + max(ring, 0)/2)
	}
	return math.Exp2(-29.3 + 0.8*(slots-12) + 0.7*ring + max(ring, 0)/2)
}

// Room returns the largest secure log Q of a program that bootstraps; it may be negative.
func (b Bootstrap) Room() int {
	return MaxLogQP(b.LogN) - b.Bits() - 1 // the circuit's primes lie on both sides of their powers of two
}
