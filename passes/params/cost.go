package params

import (
	"math"

	"fhelab/compiler/dialect/lwe"
	"fhelab/internal/noisemodel"
	"fhelab/internal/rlweparams"
)

// load counts a program's work by level.
type load struct {
	levels     []work
	keys       int
	bootstraps bool
	bfv        bool
}

type work struct{ switches, rescales, products, light float64 }

func loadOf(j *job, traces []*noisemodel.Trace) *load {
	l, keys := &load{levels: make([]work, j.facts.Top+1), bfv: j.scheme == lwe.BFV}, map[int]bool{}
	for _, t := range traces {
		for i := range t.Steps {
			s := &t.Steps[i]
			switch at := &l.levels[s.Level]; s.Kind {
			case lwe.Rotate, lwe.Relinearize:
				at.switches++
				keys[s.Shift] = true
			case lwe.Rescale:
				l.levels[s.Level+1].rescales++
			case lwe.Mul:
				at.products++
			case lwe.Bootstrap:
				l.bootstraps = true
			default:
				at.light++
			}
		}
	}
	l.keys = len(keys)
	return l
}

// cost estimates the time in number-theoretic transforms of one prime, for a modulus with so many
// primes at each level and so many special ones. Keys that would fill a laptop count against it.
func (l *load) cost(logN int, counts []int, special int) (cost float64) {
	primes, k := 0.0, float64(max(special, 1))
	for level, at := range l.levels {
		for range counts[level] {
			primes++
			cost += at.rescales * 2 * primes
		}
		digits, perProduct := math.Ceil(primes/k), 0.5
		if l.bfv {
			perProduct = 16
		}
		conversion := (k - 1) / 14 // of each residue that a digit is extended by
		cost += at.switches*(1.3*digits+2+(digits+2)*conversion)*(primes+k) + (at.products*perProduct+at.light*0.15)*primes
	}
	const tolerableKeyBytes = 2 << 30
	return cost * max(1, float64(int64(l.keys)*rlweparams.SwitchingKeyBytes(logN, int(primes), special))/tolerableKeyBytes)
}

// specialCounts lists the numbers of special primes that are worth trying with so many in Q.
func (l *load) specialCounts(primes int) (counts []int) {
	if l.keys == 0 {
		return []int{0}
	}
	for k := 1; k <= primes; k += 1 + k/4 {
		counts = append(counts, k)
	}
	return counts
}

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
