package diagonals

import (
	"testing"

	"pgregory.net/rapid"

	"fhelab/compiler/num"
)

func progression(from, to, step int) (offsets []int) {
	for k := from; k <= to; k++ {
		offsets = append(offsets, k*step)
	}
	return offsets
}

func TestPlanReachesTheKnownCounts(t *testing.T) {
	for _, c := range []struct {
		name         string
		offsets      []int
		period, want int
	}{
		{"identity", []int{0}, 8, 0},
		{"one rotation", []int{-515}, 8192, 1},
		{"dense", progression(0, 1023, 1), 1024, 62},
		{"stretched", progression(0, 15, 4), 256, 6},
		{"transpose", progression(-15, 15, 15), 256, 10},
		{"stencil", []int{-29, -28, -27, -1, 0, 1, 27, 28, 29}, 1024, 4},
		{"odd length", progression(0, 11, 1), 12, 5},
	} {
		if got := Plan(c.offsets, c.period, Fewest).Rotations(); got != c.want {
			t.Errorf("%s: %d rotations, want %d", c.name, got, c.want)
		}
	}
}

func TestStepsAddUpAndAreCounted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		period := rapid.SampledFrom([]int{1, 2, 12, 64, 1024}).Draw(t, "period")
		offsets := rapid.SliceOfN(rapid.IntRange(-20, 20), 1, 40).Draw(t, "offsets")
		stride := rapid.IntRange(1, 40).Draw(t, "stride")
		for i := range offsets {
			offsets[i] *= stride
		}
		split := Plan(offsets, period, Fewest)
		babies, giants := map[int]bool{0: true}, map[int]bool{0: true}
		for _, offset := range offsets {
			baby, giant := split.Steps(offset)
			if num.Mod(baby+giant-offset, period) != 0 {
				t.Fatalf("%d + %d is not %d", baby, giant, offset)
			}
			babies[baby], giants[giant] = true, true
		}
		if len(babies)-1 > split.Babies || len(giants)-1 > split.Giants {
			t.Fatalf("%+v takes %d and %d steps", split, len(babies)-1, len(giants)-1)
		}
	})
}
