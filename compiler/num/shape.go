package num

import (
	"fmt"
	"iter"
	"math"
	"slices"
)

// MaxElements is the size of the largest tensor that is ever laid out in memory: 2 GB.
const MaxElements = 1 << 28

// Count is the number of elements of a shape; it saturates instead of overflowing.
func Count(shape []int) int {
	if slices.Contains(shape, 0) {
		return 0
	}
	count := 1
	for _, size := range shape {
		if count > math.MaxInt/size {
			return math.MaxInt
		}
		count *= size
	}
	return count
}

// TooLarge is the panic of laying out more than MaxElements. The interpreter and the pass manager
// report it as an ordinary error.
type TooLarge struct{ Shape []int }

func (e TooLarge) Error() string {
	gigabytes := 8.0 / (1 << 30)
	for _, size := range e.Shape {
		gigabytes *= float64(size)
	}
	return fmt.Sprintf("a tensor of shape %v needs %.3g GB, over the limit of 2 GB", e.Shape, gigabytes)
}

// CheckedCount is Count for a shape about to be allocated. It panics with TooLarge.
func CheckedCount(shape []int) int {
	count := Count(shape)
	if count > MaxElements {
		panic(TooLarge{shape})
	}
	return count
}

// Strides gives the row-major distance between neighbours along each axis.
func Strides(shape []int) []int {
	strides := make([]int, len(shape))
	for axis, step := len(shape)-1, 1; axis >= 0; axis-- {
		strides[axis] = step
		step *= shape[axis]
	}
	return strides
}

// Indices yields each row-major position of a shape with its index, whose slice is reused.
func Indices(shape []int) iter.Seq2[int, []int] {
	return func(yield func(int, []int) bool) {
		index := make([]int, len(shape))
		for position := range Count(shape) {
			if !yield(position, index) {
				return
			}
			for axis := len(shape) - 1; axis >= 0; axis-- {
				if index[axis]++; index[axis] < shape[axis] {
					break
				}
				index[axis] = 0
			}
		}
	}
}

// Positions lists offset + index·strides for each index of a shape: the elements of a slice,
// a transpose or a broadcast, ready for Tensor.Gather.
func Positions(shape, strides []int, offset int) []int {
	positions := make([]int, CheckedCount(shape))
	if len(positions) == 0 {
		return positions
	}
	positions[0] = offset
	block := 1 // each axis repeats the block of those after it
	for axis := len(shape) - 1; axis >= 0; axis-- {
		for i := block; i < block*shape[axis]; i++ {
			positions[i] = positions[i-block] + strides[axis]
		}
		block *= shape[axis]
	}
	return positions
}

// Consecutive reports whether the Positions of a shape are at least one, and follow each other without gaps.
func Consecutive(shape, strides []int) bool {
	block := 1
	for axis, size := range slices.Backward(shape) {
		if size != 1 && strides[axis] != block {
			return false
		}
		block *= size
	}
	return block > 0
}

// Mod is the remainder that is never negative.
func Mod[T int | int64](a, n T) T {
	if a %= n; a < 0 {
		return a + n
	}
	return a
}
