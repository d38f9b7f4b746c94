package rlweparams

import "math/big"

// Primes hands out distinct primes that are 1 modulo 2N, as the number-theoretic
// transform of a ring of size N needs. Its answers depend only on the calls made.
type Primes struct {
	step uint64
	seen map[uint64]bool // composite or handed out
}

// NewPrimes returns a source of primes for the ring that never gives one of taken.
func NewPrimes(logN int, taken ...uint64) *Primes {
	p := &Primes{step: 2 << logN, seen: map[uint64]bool{}}
	for _, q := range taken {
		p.seen[q] = true
	}
	return p
}

// Below returns the largest unused prime of exactly that many bits.
func (p *Primes) Below(bits int) (uint64, bool) {
	if bits < 2 || bits > MaxPrimeBits {
		return 0, false
	}
	top := uint64(1) << bits
	for gap := p.step; gap < top/2; gap += p.step {
		if q := top - gap + 1; p.take(q) {
			return q, true
		}
	}
	return 0, false
}

// Near returns the unused prime closest to 2^bits, on either side and within a
// quarter of it: a CKKS rescaling prime. It stays under 2^bits where one more
// bit would cross FastPrimeBits or MaxPrimeBits.
func (p *Primes) Near(bits int) (uint64, bool) {
	if bits < 2 || bits > MaxPrimeBits {
		return 0, false
	}
	centre := uint64(1) << bits
	if centre < p.step {
		return 0, false
	}
	above := bits != FastPrimeBits && bits != MaxPrimeBits
	for gap := uint64(0); gap <= centre/4; gap += p.step {
		if q := centre - gap + 1; gap > 0 && p.take(q) {
			return q, true
		}
		if q := centre + gap + 1; above && p.take(q) {
			return q, true
		}
	}
	return 0, false
}

// AtLeast returns the smallest unused prime that is at least bound. It also
// serves for a plaintext modulus with N slots.
func (p *Primes) AtLeast(bound uint64) (uint64, bool) {
	const limit = 1 << MaxPrimeBits
	if bound >= limit {
		return 0, false
	}
	for q := (max(bound, 2)+p.step-2)/p.step*p.step + 1; q < limit; q += p.step {
		if p.take(q) {
			return q, true
		}
	}
	return 0, false
}

func (p *Primes) take(q uint64) bool {
	if p.seen[q] {
		return false
	}
	p.seen[q] = true
	return IsPrime(q)
}

// IsPrime reports whether q is prime.
func IsPrime(q uint64) bool {
	return new(big.Int).SetUint64(q).ProbablyPrime(0) // exact below 2^64
}
