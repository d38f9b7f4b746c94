package rlweparams

import (
	"math/big"
	"math/bits"
	"testing"
)

func TestPrimesSuitTheRingAndNeverRepeat(t *testing.T) {
	primes := NewPrimes(13, 1073692673)
	seen := map[uint64]bool{1073692673: true}
	for range 20 {
		below, _ := primes.Below(30)
		near, _ := primes.Near(30)
		fast, _ := primes.Near(FastPrimeBits)
		if bits.Len64(below) != 30 || bits.Len64(fast) != FastPrimeBits || near < 1<<30-1<<24 || near > 1<<30+1<<24 {
			t.Fatalf("below %d, near %d, fast %d", below, near, fast)
		}
		for _, q := range []uint64{below, near, fast} {
			if !IsPrime(q) || q%(1<<14) != 1 || seen[q] {
				t.Fatalf("%d is composite, unsuitable or repeated", q)
			}
			seen[q] = true
		}
	}
}

func TestAtLeastFindsKnownPlaintextModuli(t *testing.T) {
	for _, c := range []struct {
		logN        int
		bound, want uint64
	}{{15, 1 << 16, 65537}, {15, 65537, 65537}, {16, 1 << 16, 786433}, {11, 0, 12289}} {
		if got, _ := NewPrimes(c.logN).AtLeast(c.bound); got != c.want {
			t.Errorf("log N %d, at least %d: got %d, want %d", c.logN, c.bound, got, c.want)
		}
	}
}

func TestPrimesRunOut(t *testing.T) {
	primes := NewPrimes(15)
	if q, ok := primes.Below(16); ok {
		t.Errorf("Below(16) gave %d, though none is 1 modulo 2^16", q)
	}
	if q, ok := primes.Near(17); ok {
		t.Errorf("Near(17) gave %d", q)
	}
	if q, ok := primes.AtLeast(1 << 61); ok {
		t.Errorf("AtLeast(2^61) gave %d", q)
	}
}

func TestSecureFollowsTheTable(t *testing.T) {
	q := []uint64{1<<53 - 111}
	if !Secure(12, q, q) || Secure(12, q, []uint64{1 << 54}) || Secure(9, []uint64{3}, nil) {
		t.Error("106 bits are secure at log N = 12; 107 are not, and nothing is at 9")
	}
}

func TestBootstrapRoom(t *testing.T) {
	for _, c := range []struct{ logN, slots, want int }{{15, 8, 270}, {15, 1024, 155}, {16, 32768, 568}, {14, 8, -168}} {
		if got := NewBootstrap(c.logN, c.slots).Room(); got != c.want {
			t.Errorf("log N %d with %d slots leaves %d bits, want %d", c.logN, c.slots, got, c.want)
		}
	}
}

func TestIsPrimeAgreesWithMathBig(t *testing.T) {
	// The middle ones start at composites that pass for the first 4 and the first 11 bases.
	for _, from := range []uint64{0, 3215031751, 3825123056546413051, 1<<64 - 2000} {
		for i := range uint64(2000) {
			if q := from + i; IsPrime(q) != new(big.Int).SetUint64(q).ProbablyPrime(0) {
				t.Errorf("IsPrime(%d) = %v", q, IsPrime(q))
			}
		}
	}
}
