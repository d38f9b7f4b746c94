package rlweparams

import "math/bits"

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

// IsPrime reports whether q is prime. Miller-Rabin with the first twelve primes is
// exact below 2^64, and much quicker than math/big, which seeds a generator each time.
func IsPrime(q uint64) bool {
	bases := [...]uint64{2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37}
	for _, p := range bases {
		if q%p == 0 || q < 2 {
			return q == p
		}
	}
	mul := func(a, b uint64) uint64 {
		high, low := bits.Mul64(a, b)
		return bits.Rem64(high, low, q)
	}
	twos := bits.TrailingZeros64(q - 1)
	for _, base := range bases {
		x := uint64(1)
		for e := (q - 1) >> twos; e > 0; e, base = e>>1, mul(base, base) {
			if e&1 == 1 {
				x = mul(x, base)
			}
		}
		passed := x == 1 || x == q-1
		for i := 1; i < twos && !passed; i++ {
			x = mul(x, x)
			passed = x == q-1
		}
		if !passed {
			return false
		}
	}
	return true
}
