package tosa

import (
	"math"
	"math/bits"
	"slices"

	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

const nanMode = "nan_mode?: #tosa.nan_mode"

// broadcast gives the shape that the first operands stretch to. Before TOSA 1.0 ranks could differ.
func (n Node) broadcast(count int) (shape []int) {
	for i := range count {
		other := n.shape(i)
		for len(shape) < len(other) {
			shape = slices.Insert(shape, 0, 1)
		}
		for k, size := range other {
			at := len(shape) - len(other) + k
			n.need(size == shape[at] || size == 1 || shape[at] == 1, "cannot broadcast the shapes %v and %v", shape, other)
			shape[at] = max(shape[at], size)
		}
	}
	return shape
}

// stretched gives an operand in the shape of the result.
func (n Node) stretched(i int, out *num.Tensor) *num.Tensor {
	own, shape := n.Shapes[i], out.Shape()
	if slices.Equal(own, shape) {
		return n.Values[i]
	}
	strides := make([]int, len(shape))
	for k, stride := range num.Strides(own) {
		if own[k] > 1 {
			strides[len(shape)-len(own)+k] = stride
		}
	}
	return n.Values[i].Gather(shape, num.Positions(shape, strides, 0))
}

// pointwise is an op on one or two operands of one type. With one, b is a.
type pointwise struct {
	doc, attrs    string
	takes         class
	unary         bool
	ints          func(n Node, a, b int64) int64
	floats        func(n Node, a, b float64) float64
	example, want string
}

func definePointwise(name string, p pointwise) *ir.Def {
	tensors, count := "input1 input2", 2
	if p.unary {
		tensors, count = "input", 1
	}
	return define(name, spec{doc: p.doc, tensors: tensors, attrs: p.attrs, example: p.example, want: p.want,
		check: func(n Node) []int {
			n.gives(n.alike(p.takes, count))
			return n.broadcast(count)
		},
		mean: func(n Node, out *num.Tensor) {
			a, b := n.stretched(0, out), n.stretched(count-1, out)
			zip(n, out.Ints(), a.Ints(), b.Ints(), p.ints)
			zip(n, out.Floats(), a.Floats(), b.Floats(), p.floats)
		}})
}

func zip[T int64 | float64](n Node, out, a, b []T, f func(n Node, a, b T) T) {
	for i := range out {
		out[i] = f(n, a[i], b[i])
	}
}

func truth(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}

func add[T int64 | float64](_ Node, a, b T) T      { return a + b }
func subtract[T int64 | float64](_ Node, a, b T) T { return a - b }
func multiply[T int64 | float64](_ Node, a, b T) T { return a * b }
func and(_ Node, a, b int64) int64                 { return a & b }
func or(_ Node, a, b int64) int64                  { return a | b }
func xor(_ Node, a, b int64) int64                 { return a ^ b }

func maximum[T int64 | float64](n Node, a, b T) T { return unlessIgnored(n, max(a, b), a, b) }
func minimum[T int64 | float64](n Node, a, b T) T { return unlessIgnored(n, min(a, b), a, b) }

func unlessIgnored[T int64 | float64](n Node, extreme, a, b T) T {
	switch {
	case !math.IsNaN(float64(extreme)) || !n.IgnoresNaN():
		return extreme
	case math.IsNaN(float64(a)):
		return b
	}
	return a
}

func (n Node) shiftAmount(by int64) int64 {
	n.require(0 <= by && by < int64(n.In(0).Width()), "shift", by)
	return by
}

func divide(n Node, a, b int64) int64 {
	n.require(b != 0, "divisor", b)
	n.require(b != -1 || a != -1<<(n.In(0).Width()-1), "divisor -1 with the dividend", a)
	return a / b
}

func init() {
	const pair, flags = "[12, -7] : 2xi32; [10, 2] : 2xi32", "[true, true, false] : 3xi1; [true, false, false] : 3xi1 -> 3xi1"
	for name, p := range map[string]pointwise{
		"add": {doc: "Adds, with broadcasting.", takes: numbers, ints: add[int64], floats: add[float64],
			example: "[[1], [2]] : 2x1xi32; [[10, 20]] : 1x2xi32 -> 2x2xi32", want: "[[11, 21], [12, 22]]"},
		"sub":     {doc: "Subtracts, with broadcasting.", takes: numbers, ints: subtract[int64], floats: subtract[float64], example: pair + " -> 2xi32", want: "[2, -9]"},
		"maximum": {doc: "The larger operand.", attrs: nanMode, takes: numbers, ints: maximum[int64], floats: maximum[float64], example: pair + " -> 2xi32", want: "[12, 2]"},
		"minimum": {doc: "The smaller operand.", attrs: nanMode, takes: numbers, ints: minimum[int64], floats: minimum[float64],
			example: "[0x7FC00000, 1.0] : 2xf32; [3.0] : 1xf32 {nan_mode = IGNORE} -> 2xf32", want: "[3, 1]"},
		"intdiv":  {doc: "Divides integers, rounding toward zero.", takes: integers, ints: divide, example: pair + " -> 2xi32", want: "[1, -3]"},
		"int_div": {doc: "An earlier name of tosa.intdiv.", takes: integers, ints: divide, example: pair + " -> 2xi32", want: "[1, -3]"},
		"div":     {doc: "The first name of tosa.intdiv.", takes: integers, ints: divide, example: pair + " -> 2xi32", want: "[1, -3]"},
		"pow": {doc: "Raises to a power.", takes: floats, floats: func(_ Node, a, b float64) float64 { return math.Pow(a, b) },
			example: "[2.0, 9.0] : 2xf32; [3.0, 0.5] : 2xf32 -> 2xf32", want: "[8, 3]"},
		"bitwise_and": {doc: "Bitwise and.", takes: integers, ints: and, example: pair + " -> 2xi32", want: "[8, 0]"},
		"bitwise_or":  {doc: "Bitwise or.", takes: integers, ints: or, example: pair + " -> 2xi32", want: "[14, -5]"},
		"bitwise_xor": {doc: "Bitwise exclusive or.", takes: integers, ints: xor, example: pair + " -> 2xi32", want: "[6, -5]"},
		"bitwise_not": {doc: "Flips every bit.", takes: integers, unary: true, ints: func(_ Node, a, _ int64) int64 { return ^a }, example: "[0, 5] : 2xi8 -> 2xi8", want: "[-1, -6]"},
		"logical_and": {doc: "Whether both hold.", takes: bools, ints: and, example: flags, want: "[1, 0, 0]"},
		"logical_or":  {doc: "Whether either holds.", takes: bools, ints: or, example: flags, want: "[1, 1, 0]"},
		"logical_xor": {doc: "Whether just one holds.", takes: bools, ints: xor, example: flags, want: "[0, 1, 0]"},
		"logical_not": {doc: "The opposite.", takes: bools, unary: true, ints: func(_ Node, a, _ int64) int64 { return 1 - a }, example: "[true, false] : 2xi1 -> 2xi1", want: "[0, 1]"},
		"logical_left_shift": {doc: "Shifts left, by less than the width.", takes: integers, example: "[3, 65] : 2xi8; [2, 1] : 2xi8 -> 2xi8", want: "[12, -126]",
			ints: func(n Node, a, b int64) int64 { return a << n.shiftAmount(b) }},
		"logical_right_shift": {doc: "Shifts right, by less than the width, bringing in zeros.", takes: integers, example: "[-1, 12] : 2xi8; [4, 2] : 2xi8 -> 2xi8", want: "[15, 3]",
			ints: func(n Node, a, b int64) int64 { return int64(num.Unsigned(a, n.In(0).Width()) >> n.shiftAmount(b)) }},
		"arithmetic_right_shift": {doc: "Shifts right, by less than the width, keeping the sign. With round, a half goes up.", attrs: "round: bool", takes: integers,
			example: "[-6, 6, 5] : 3xi8; [2, 2, 0] : 3xi8 {round = true} -> 3xi8", want: "[-1, 2, 5]",
			ints: func(n Node, a, b int64) int64 {
				if n.shiftAmount(b) > 0 && n.Flag("round") {
					return a>>b + a>>(b-1)&1
				}
				return a >> b
			}},
		"clz": {doc: "Counts leading zero bits.", takes: integers, unary: true, example: "[0, 1, -1] : 3xi32 -> 3xi32", want: "[32, 31, 0]",
			ints: func(n Node, a, _ int64) int64 {
				return int64(n.In(0).Width() - bits.Len64(num.Unsigned(a, n.In(0).Width())))
			}},
		"abs": {doc: "The magnitude.", takes: numbers, unary: true, example: "[-3, 4] : 2xi32 -> 2xi32", want: "[3, 4]",
			ints: func(_ Node, a, _ int64) int64 { return max(a, -a) }, floats: func(_ Node, a, _ float64) float64 { return math.Abs(a) }},
	} {
		definePointwise(name, p)
	}

	defineFunction("ceil", "Rounds up.", math.Ceil, "-1.5", "-1")
	defineFunction("floor", "Rounds down.", math.Floor, "-1.5", "-2")
	defineFunction("exp", "The exponential.", math.Exp, "1.0", "2.7182818")
	defineFunction("log", "The natural logarithm.", math.Log, "2.0", "0.6931472")
	defineFunction("sin", "The sine.", math.Sin, "1.0", "0.841471")
	defineFunction("cos", "The cosine.", math.Cos, "1.0", "0.5403023")
	defineFunction("tanh", "The hyperbolic tangent.", math.Tanh, "1.0", "0.7615942")
	defineFunction("erf", "The error function.", math.Erf, "1.0", "0.8427008")
	defineFunction("sigmoid", "The logistic function, 1 / (1 + exp(-x)).", func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }, "1.0", "0.7310586")
	defineFunction("reciprocal", "One over the operand.", func(x float64) float64 { return 1 / x }, "4.0", "0.25")
	defineFunction("rsqrt", "One over the square root.", func(x float64) float64 { return 1 / math.Sqrt(x) }, "4.0", "0.5")

	defineComparison("equal", "Whether the operands are equal.", false, true, "[0, 1, 0]")
	defineComparison("greater", "Whether the first operand is the larger.", true, false, "[0, 0, 1]")
	defineComparison("greater_equal", "Whether the first operand is at least the second.", true, true, "[0, 1, 1]")
}

func defineFunction(name, doc string, f func(float64) float64, at, want string) {
	definePointwise(name, pointwise{doc: doc, takes: floats, unary: true, example: at + " : 1xf32 -> 1xf32", want: "[" + want + "]",
		floats: func(_ Node, a, _ float64) float64 { return f(a) }})
}

func defineComparison(name, doc string, above, same bool, want string) {
	define(name, spec{doc: doc, tensors: "input1 input2", example: "[-1, 2, 3] : 3xi32; [2] : 1xi32 -> 3xi1", want: want,
		check: func(n Node) []int {
			n.alike(class{numbers.name, func(t *ir.Type) bool { return numbers.holds(t) || !above }}, 2)
			n.gives(ir.I1)
			return n.broadcast(2)
		},
		mean: func(n Node, out *num.Tensor) {
			a, b := n.stretched(0, out), n.stretched(1, out)
			compare(out.Ints(), a.Ints(), b.Ints(), above, same)
			compare(out.Ints(), a.Floats(), b.Floats(), above, same)
		}})
}

func compare[T int64 | float64](out []int64, a, b []T, above, same bool) {
	for i := range a {
		out[i] = truth(above && a[i] > b[i] || same && a[i] == b[i])
	}
}

var _ = define("select", spec{
	doc: "Gives the second operand where the first holds, and otherwise the third.", tensors: "condition yes no",
	example: "[true, false] : 2xi1; [1, 2] : 2xi8; [9] : 1xi8 -> 2xi8", want: "[1, 9]",
	check: func(n Node) []int {
		n.alike(bools, 1)
		n.gives(n.In(1))
		n.gives(n.In(2))
		return n.broadcast(3)
	},
	mean: func(n Node, out *num.Tensor) {
		choices := [2]*num.Tensor{n.stretched(2, out), n.stretched(1, out)}
		for i, holds := range n.stretched(0, out).Ints() {
			out.Set(i, choices[holds].At(i))
		}
	},
})
