package tosa

import (
	"slices"

	"fhelab/compiler/num"
)

var _ = define("resize", spec{
	doc: `Samples input [N, H, W, C] at the rows (y * scale[1] + offset[0]) / scale[0], and likewise for columns.
Bilinear sampling of integers is not divided: its result is scale[0] * scale[2] times too large.`,
	tensors: "input", parameters: "scale offset border", attrs: "mode: #tosa.resize_mode",
	example: "[[[[0], [10]]]] : 1x1x2x1xi8; [1, 1, 2, 1] : shape; [0, 0] : shape; [0, 1] : shape {mode = BILINEAR} -> 1x1x4x1xi32", want: "[[[[0], [10], [20], [20]]]]",
	check: func(n Node) []int {
		if n.Mode("mode") == "BILINEAR" {
			n.accumulates(1)
		} else {
			n.gives(n.In(0))
		}
		shape, scale, offset := slices.Clone(n.ranked(0, 4)), n.listFrom("scale", 4, 1), n.List("offset", 2)
		for k, border := range n.List("border", 2) {
			reach := (shape[k+1]-1)*scale[2*k] - offset[k] + border
			n.need(reach >= 0 && offset[k] >= -scale[2*k] && border < scale[2*k], "samples outside its input")
			shape[k+1] = reach/scale[2*k+1] + 1
		}
		return shape
	},
	mean: func(n Node, out *num.Tensor) {
		sample(n, out, (*num.Tensor).Ints)
		sample(n, out, (*num.Tensor).Floats)
	},
})

func sample[T int64 | float64](n Node, out *num.Tensor, elements func(*num.Tensor) []T) {
	x, result, shape := elements(n.Values[0]), elements(out), n.Shapes[0]
	if x == nil {
		return
	}
	scale, offset, bilinear := n.List("scale", 4), n.List("offset", 2), n.Mode("mode") == "BILINEAR"
	for i, index := range num.Indices(out.Shape()) {
		var sides, weights [2][2]int // by axis, for the neighbours before and after
		for k := range sides {
			at, unit := index[k+1]*scale[2*k+1]+offset[k], scale[2*k]
			past := num.Mod(at, unit)
			sides[k] = [2]int{max((at-past)/unit, 0), min((at-past)/unit+1, shape[k+1]-1)}
			weights[k] = [2]int{unit - past, past}
		}
		read := func(dy, dx int64) T {
			return x[((index[0]*shape[1]+sides[0][dy])*shape[2]+sides[1][dx])*shape[3]+index[3]]
		}
		if !bilinear {
			result[i] = read(truth(weights[0][1] >= weights[0][0]), truth(weights[1][1] >= weights[1][0]))
			continue
		}
		for corner := range int64(4) {
			result[i] += read(corner/2, corner%2) * T(weights[0][corner/2]*weights[1][corner%2])
		}
		if out.Kind() == num.Floats {
			result[i] /= T(scale[0] * scale[2])
		}
	}
}
