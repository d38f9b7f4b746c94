package tosa

import (
	"math/bits"
	"math/rand/v2"
	"testing"
)

func TestTheShortestLineGivesEveryInputTheSameResult(t *testing.T) {
	random, saved := rand.New(rand.NewPCG(1, 2)), 0
	const trials = 60
	for range trials {
		multiplier, shift, zero := 1<<30+random.Int64N(1<<30), 28+random.Int64N(12), random.Int64N(256)-128
		results := interval{[]int64{-128, zero}[random.IntN(2)], 127}
		s := scale{rounding(multiplier, shift, true, zero), interval{-1 << 31, 1<<31 - 1}, results}
		short := scale{s.shortest(), s.inputs, results}
		check := func(v int64) {
			round := int64(1) << (shift - 1)
			if shift > 31 {
				round += (v>>63 | 1) << 30
			}
			if want := min(max((v*multiplier+round)>>shift+zero, results.low), results.high); short.at(v) != want {
				t.Fatalf("%+v gives %d at %d, and %+v gives %d", short, short.at(v), v, s, want)
			}
		}
		// Beyond these both lines have long saturated.
		for v := int64(-1 << 18); v <= 1<<18; v++ {
			check(v)
		}
		check(s.inputs.low)
		check(s.inputs.high)
		if results.low == zero && short.below != short.above {
			t.Errorf("%+v reads the sign, though every negative input saturates", short)
		}
		saved += 31 - bits.Len64(uint64(short.multiplier))
	}
	if saved < 10*trials {
		t.Errorf("multipliers are only %d bits shorter on average", saved/trials)
	}
}
