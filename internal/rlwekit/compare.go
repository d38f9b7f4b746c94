package rlwekit

import (
	"math"
	"slices"
)

// Compare gives the largest slot error of a decrypted CKKS vector, and whether a vector is wrong: under
// CKKS, off by a quarter of its size (or of 1), which is no longer a matter of precision.
func Compare(found, twin Vector) (worst float64, wrong bool) {
	size := 1.0
	for i, x := range twin.Reals {
		worst, size = max(worst, math.Abs(found.Reals[i]-x)), max(size, math.Abs(x))
	}
	return worst, !(worst <= size/4) || !slices.Equal(found.Ints, twin.Ints)
}
