// Package rlweparams holds the facts about RLWE parameters on which the passes
// that choose them and the engines that run them must agree: the security
// table, the search for primes, and what bootstrapping needs and gives.
package rlweparams

import "math"

// The ring sizes that the security table covers.
const (
	MinLogN = 10
	MaxLogN = 17
)

// Limits on the bit length of one prime.
const (
	// MaxPrimeBits is the widest prime that the engines accept.
	MaxPrimeBits = 61
	// FastPrimeBits is the widest prime that the vector kernels handle. A wider
	// one costs several times as much per operation.
	FastPrimeBits = 50
)

// MaxLogQP returns the largest log2(Q*P) that is 128-bit secure with a uniform
// ternary secret, or 0 for a ring size outside the table.
func MaxLogQP(logN int) int {
	if logN < MinLogN || logN > MaxLogN {
		return 0
	}
	return [...]int{26, 53, 106, 214, 430, 868, 1747, 3523}[logN-MinLogN]
}

// LogProduct returns log2 of the product of all the primes in the lists.
func LogProduct(lists ...[]uint64) float64 {
	sum := 0.0
	for _, primes := range lists {
		for _, q := range primes {
			sum += math.Log2(float64(q))
		}
	}
	return sum
}

// Secure reports whether the moduli are within the security table.
func Secure(logN int, q, p []uint64) bool {
	return LogProduct(q, p) <= float64(MaxLogQP(logN))
}

// SwitchingKeyBytes returns the size of one rotation or relinearization key
// over numQ ciphertext primes and numP special primes.
func SwitchingKeyBytes(logN, numQ, numP int) int64 {
	perDigit := max(numP, 1)
	digits := (numQ + perDigit - 1) / perDigit
	return int64(2*digits*(numQ+numP)) * 8 << logN
}
