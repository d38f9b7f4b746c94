package num_test

import (
	"testing"

	"fhelab/compiler/num"
)

func TestHashTellsMasksApart(t *testing.T) {
	shape, seen := []int{2048}, map[uint64]bool{}
	for i := range 2048 {
		mask := num.New(num.Floats, shape)
		mask.Set(i, 1.0)
		mask.Set((7*i+3)%2048, 1.0)
		seen[mask.Hash()] = true
	}
	if len(seen) < 2000 {
		t.Errorf("2048 masks have %d hashes", len(seen))
	}
	if num.New(num.Ints, shape).Hash() != num.Splat(shape, int64(0)).Hash() {
		t.Error("a splat hashes unlike its written-out form")
	}
}
