package tosa

import (
	"math/bits"
	"slices"

	"fhelab/compiler/num"
)

func (n Node) pooled() []int {
	n.gives(n.alike(numbers, 1))
	return n.slide(n.ranked(0, 4)[3])
}

// pool sets each element of the result from the elements under its window.
func pool[T int64 | float64](n Node, out *num.Tensor, elements func(*num.Tensor) []T, f func(window []T) T) {
	x, result, channels := elements(n.Values[0]), elements(out), n.Shapes[0][3]
	if x == nil {
		return
	}
	var window []T
	n.pixels(out, func(pixel int, taps []tap) {
		for c := range channels {
			window = window[:0]
			for _, t := range taps {
				window = append(window, x[t.input*channels+c])
			}
			result[pixel*channels+c] = f(window)
		}
	})
}

var _ = define("max_pool2d", spec{
	doc: "The largest element under each window of input [N, H, W, C].", tensors: "input", attrs: poolAttrs + ", " + nanMode,
	example: "[[[[1], [4], [-3]]]] : 1x1x3x1xi8 {kernel = array<i64: 1, 2>, stride = array<i64: 1, 2>, pad = array<i64: 0, 0, 0, 1>} -> 1x1x2x1xi8", want: "[[[[4], [-3]]]]",
	check: Node.pooled,
	mean: func(n Node, out *num.Tensor) {
		pool(n, out, (*num.Tensor).Ints, func(window []int64) int64 { return slices.Max(window) })
		pool(n, out, (*num.Tensor).Floats, func(window []float64) float64 { return fold(n, window, maximum) })
	},
})

var _ = define("avg_pool2d", spec{
	doc:     "The mean of the elements under each window of input [N, H, W, C], padding left out. Integers are divided by a 31-bit reciprocal.",
	tensors: "input", parameters: "input_zp output_zp", attrs: poolAttrs + ", acc_type?: type",
	example: "[[[[1], [4], [-3]]]] : 1x1x3x1xi8; 0 : 1xi8; 10 : 1xi8 {kernel = array<i64: 1, 2>, stride = array<i64: 1, 2>, pad = array<i64: 0, 0, 0, 1>} -> 1x1x2x1xi8",
	want:    "[[[[13], [7]]]]",
	check: func(n Node) []int {
		n.need(n.In(0).IsFloat() || n.In(0).Width() <= 16, "takes integers of up to 16 bits, not %s", n.In(0))
		n.zeroPoints("input_zp", "output_zp")
		return n.pooled()
	},
	mean: func(n Node, out *num.Tensor) {
		inputZero, outputZero := n.ZeroPoint("input_zp"), n.ZeroPoint("output_zp")
		pool(n, out, (*num.Tensor).Floats, func(window []float64) float64 { return fold(n, window, add) / float64(len(window)) })
		pool(n, out, (*num.Tensor).Ints, func(window []int64) int64 {
			count := len(window)
			k := bits.Len(uint(count - 1))
			sum := num.Wrap(fold(n, window, add)-int64(count)*inputZero, 32)
			return saturate(applyScale(sum, (1<<30+1)<<k/count, 30+k, false)+outputZero, n.Out().Width(), false)
		})
	},
})
