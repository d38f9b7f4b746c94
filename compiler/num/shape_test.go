package num_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"fhelab/compiler/num"
)

func TestPositionsFollowTheIndices(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shape := rapid.SliceOfN(rapid.IntRange(0, 3), 0, 3).Draw(t, "shape")
		strides := rapid.SliceOfN(rapid.IntRange(-1, 4), len(shape), len(shape)).Draw(t, "strides")
		const offset = 7
		var want []int
		consecutive := num.Count(shape) > 0
		for i, index := range num.Indices(shape) {
			position := offset
			for axis, at := range index {
				position += at * strides[axis]
			}
			want, consecutive = append(want, position), consecutive && position == offset+i
		}
		if got := num.Positions(shape, strides, offset); !slices.Equal(got, want) {
			t.Fatalf("the positions are %v, not %v", got, want)
		}
		if num.Consecutive(shape, strides) != consecutive {
			t.Fatalf("Consecutive should be %v for %v", consecutive, want)
		}
	})
}
