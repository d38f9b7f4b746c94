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
