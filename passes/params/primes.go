package params

import (
	"math"
	"math/bits"
	"slices"

	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/lwe"
	"fhelab/internal/noisemodel"
	"fhelab/internal/rlweparams"
)

// specialBits gives the width of each of k special primes: a little more than the widest digit of Q
// needs, as far as the room and the fast kernels allow. It is 0 if they do not fit.
func specialBits(r noisemodel.Ring, k int, room float64) int {
	widest, digit, count := 0.0, 0.0, 0
	for _, primes := range r.Levels {
		for _, bits := range primes {
			if count%k == 0 {
				digit = 0
			}
			digit, count = digit+bits, count+1
			widest = max(widest, digit)
		}
	}
	const spare = 4
	bits := int(min(max(math.Ceil((widest+spare)/float64(k)), float64(leastBits(r.LogN))), room/float64(k), rlweparams.FastPrimeBits))
	if bits < leastBits(r.LogN) {
		return 0
	}
	return bits
}

// leastBits is the width from which a ring has primes to spare.
func leastBits(logN int) int { return logN + 7 }

// primePool gives the primes of a ring by width, and remembers them from one candidate to the next.
type primePool struct {
	source *rlweparams.Primes
	found  map[int][]uint64
	used   map[int]int
}

func newPool(logN int, taken ...uint64) *primePool {
	return &primePool{rlweparams.NewPrimes(logN, taken...), map[int][]uint64{}, map[int]int{}}
}

// take gives an unused prime of that width, or if there is none, of the next.
func (p *primePool) take(bits int) uint64 {
	for ; bits <= rlweparams.MaxPrimeBits; bits++ {
		if p.used[bits] == len(p.found[bits]) {
			q, ok := p.source.Below(bits)
			if !ok {
				continue
			}
			p.found[bits] = append(p.found[bits], q)
		}
		p.used[bits]++
		return p.found[bits][p.used[bits]-1]
	}
	panic("params: no prime is left")
}

// cover gives `count` primes whose product has at least that many bits.
func (p *primePool) cover(bits float64, count, least int) (primes []uint64) {
	for ; count > 0; count-- {
		q := p.take(min(max(int(math.Ceil(bits/float64(count)+0.02)), least), max(least, rlweparams.FastPrimeBits)))
		primes, bits = append(primes, q), bits-math.Log2(float64(q))
	}
	return primes
}

func primesFor(bits float64) int { return max(int(math.Ceil((bits+0.05)/rlweparams.FastPrimeBits)), 1) }

func bitsOf(primes []uint64) (bits []float64) {
	for _, q := range primes {
		bits = append(bits, math.Log2(float64(q)))
	}
	return bits
}

// checkGiven refuses parameters that no engine could run the program on.
func (j *job) checkGiven(traces []*noisemodel.Trace, l *load) error {
	p := j.given
	all := slices.Concat(p.Q, p.P)
	for i, q := range all {
		if !rlweparams.IsPrime(q) || q%(2<<p.LogN) != 1 || bits.Len64(q) > rlweparams.MaxPrimeBits || slices.Contains(all[:i], q) {
			return diag.Errorf(j.module.Top.Pos, "Q and P must hold different primes below 2^%d that are 1 modulo 2N = %d, and %d is not one",
				rlweparams.MaxPrimeBits, 2<<p.LogN, q).WithHint("correct the schemeParam attribute, or remove it")
		}
	}
	for _, t := range traces {
		at := slices.IndexFunc(t.Steps, func(s noisemodel.Step) bool { return s.Kind == lwe.Rotate || s.Kind == lwe.Relinearize })
		if l.keys > 0 && len(p.P) == 0 && at >= 0 {
			return t.Steps[at].Errorf("switches keys, which needs a special prime").WithHint("add one to P in the schemeParam attribute")
		}
	}
	return nil
}
