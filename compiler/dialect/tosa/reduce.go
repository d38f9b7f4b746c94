package tosa

import (
	"math"
	"slices"

	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

func init() {
	const grid, flags = "[[1, 5, 5], [4, -2, 3]] : 2x3xi32 {axis = 1 : i32} -> ", "[[true, false], [true, true]] : 2x2xi1 {axis = 0 : i32} -> 1x2xi1"
	for name, p := range map[string]pointwise{
		"sum":     {doc: "Adds", takes: numbers, ints: add[int64], floats: add[float64], example: grid + "2x1xi32", want: "[[11], [5]]"},
		"product": {doc: "Multiplies", takes: numbers, ints: multiply[int64], floats: multiply[float64], example: grid + "2x1xi32", want: "[[25], [-24]]"},
		"max":     {doc: "Finds the largest", attrs: ", " + nanMode, takes: numbers, ints: maximum[int64], floats: maximum[float64], example: grid + "2x1xi32", want: "[[5], [4]]"},
		"min":     {doc: "Finds the smallest", attrs: ", " + nanMode, takes: numbers, ints: minimum[int64], floats: minimum[float64], example: grid + "2x1xi32", want: "[[1], [-2]]"},
		"all":     {doc: "Tells whether all hold", takes: bools, ints: and, example: flags, want: "[[1, 0]]"},
		"any":     {doc: "Tells whether any holds", takes: bools, ints: or, example: flags, want: "[[1, 1]]"},
	} {
		defineReduction("reduce_"+name, p)
		if name == "product" {
			p.doc = "The first name of tosa.reduce_product: multiplies"
			defineReduction("reduce_prod", p)
		}
	}
	defineSearch("argmax", "largest", 1, grid+"2xi32", "[1, 0]")
	defineSearch("argmin", "smallest", -1, grid+"2xi32", "[0, 1]")
}

// lines calls visit with each line of the operand along the op's axis, in the order of the result.
func lines[T int64 | float64](n Node, elements []T, visit func(i int, line []T)) {
	shape, axis := n.Shapes[0], n.Axis()
	line, inner := make([]T, shape[axis]), num.Count(shape[axis+1:])
	for i := range len(elements) / len(line) {
		for k := range line {
			line[k] = elements[(i/inner*len(line)+k)*inner+i%inner]
		}
		visit(i, line)
	}
}

func fold[T int64 | float64](n Node, line []T, f func(n Node, a, b T) T) T {
	total := line[0]
	for _, v := range line[1:] {
		total = f(n, total, v)
	}
	return total
}

func defineReduction(name string, p pointwise) {
	define(name, spec{doc: p.doc + " along an axis, whose size becomes 1.", tensors: "input", attrs: "axis: i32" + p.attrs, example: p.example, want: p.want,
		check: func(n Node) []int {
			n.alike(p.takes, 1)
			shape := n.moved()
			shape[n.Axis()] = 1
			return shape
		},
		mean: func(n Node, out *num.Tensor) {
			lines(n, n.Values[0].Ints(), func(i int, line []int64) { out.Ints()[i] = fold(n, line, p.ints) })
			lines(n, n.Values[0].Floats(), func(i int, line []float64) { out.Floats()[i] = fold(n, line, p.floats) })
		}})
}

func defineSearch(name, what string, sign int, example, want string) {
	define(name, spec{doc: "The index of the first " + what + " element along an axis, which is dropped.", tensors: "input",
		attrs: "axis: i32, " + nanMode, example: example, want: want,
		check: func(n Node) []int {
			n.alike(numbers, 1)
			n.need(n.Out() == ir.I32 || n.Out() == ir.I64, "gives i32, not %s", n.Out())
			return slices.Delete(slices.Clone(n.shape(0)), n.Axis(), n.Axis()+1)
		},
		mean: func(n Node, out *num.Tensor) {
			lines(n, n.Values[0].Ints(), func(i int, line []int64) { out.Ints()[i] = search(n, line, sign) })
			lines(n, n.Values[0].Floats(), func(i int, line []float64) { out.Ints()[i] = search(n, line, sign) })
		}})
}

func search[T int64 | float64](n Node, line []T, sign int) int64 {
	pick := maximum[T]
	if sign < 0 {
		pick = minimum[T]
	}
	best := fold(n, line, pick)
	return int64(slices.IndexFunc(line, func(v T) bool { return v == best || math.IsNaN(float64(v)) && math.IsNaN(float64(best)) }))
}
