package rlweparams

import (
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

// Room returns the largest secure log Q of a program that bootstraps; it may be negative.
func (b Bootstrap) Room() int {
	return MaxLogQP(b.LogN) - b.Bits() - 1 // the circuit's primes lie on both sides of their powers of two
}
