package tosa

import (
	"math"

	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// Rescale changes the scale of quantized integers.
var Rescale = define("rescale", spec{
	doc: `Takes off input_zp, multiplies by multiplier / 2^shift, rounds, adds output_zp and saturates.
With per_channel, each index of the last axis has a scale of its own. A half rounds up; double rounding
first moves the product 2^30 away from zero, where shift is over 31.`,
	tensors: "input", parameters: "multiplier shift input_zp output_zp",
	attrs: "scale32: bool, per_channel: bool, rounding_mode?: #tosa.rounding_mode, double_round?: bool, input_unsigned?: bool, output_unsigned?: bool",
	example: "[127, -129, 90000] : 3xi32; 1073741824 : 1xi32; 38 : 1xi8; 0 : 1xi32; 5 : 1xi8 " +
		"{scale32 = true, per_channel = false, rounding_mode = DOUBLE_ROUND} -> 3xi8", want: "[6, 4, 127]",
	check: func(n Node) []int {
		in, out := n.In(0), n.Out()
		n.need(in.IsInt() && out.IsInt() && in.Width() > 1 && out.Width() > 1 && in.Width() <= 48 && out.Width() <= 32,
			"makes integers of up to 32 bits from integers of up to 48, not %s from %s", out, in)
		n.need(n.Op.Attr("rounding_mode") != nil || n.Op.Attr("double_round") != nil, "needs the attribute 'rounding_mode'")
		n.need(in.Width() <= 32 || !n.Flag("scale32"), "cannot use scale32 on %s", in)
		n.Scaling()
		return n.shape(0)
	},
	mean: func(n Node, out *num.Tensor) {
		s := n.Scaling()
		for i, v := range n.Values[0].Ints() {
			if s.InputUnsigned {
				v = int64(num.Unsigned(v, n.In(0).Width()))
			}
			channel := i % len(s.Multipliers)
			v = applyScale(v-s.InputZero, s.Multipliers[channel], s.Shifts[channel], s.DoubleRound)
			out.Ints()[i] = saturate(v+s.OutputZero, n.Out().Width(), s.OutputUnsigned)
		}
	},
})

// Scaling holds the parameters of a Rescale.
type Scaling struct {
	// Multipliers and Shifts have one entry, or one for each index of the last axis.
	Multipliers, Shifts           []int
	InputZero, OutputZero         int64
	InputUnsigned, OutputUnsigned bool
	DoubleRound                   bool
}

// Scaling reads a Rescale.
func (n Node) Scaling() Scaling {
	channels := 1
	if shape := n.shape(0); n.Flag("per_channel") {
		n.need(len(shape) > 0, "cannot be per_channel on a tensor of rank 0")
		channels = shape[len(shape)-1]
	}
	s := Scaling{
		Multipliers: n.listFrom("multiplier", channels, 0), Shifts: n.listFrom("shift", channels, 1),
		InputZero: n.ZeroPoint("input_zp"), OutputZero: n.ZeroPoint("output_zp"),
		InputUnsigned: n.Flag("input_unsigned") || n.In(0).IsUnsigned(), OutputUnsigned: n.Flag("output_unsigned") || n.Out().IsUnsigned(),
		DoubleRound: n.Flag("scale32") && (n.Flag("double_round") || n.Mode("rounding_mode") == "DOUBLE_ROUND"),
	}
	for i, shift := range s.Shifts {
		n.need(shift < 64, "has the shift %d, which is over 63", shift)
		n.need(n.Flag("scale32") || s.Multipliers[i] < 1<<15, "needs scale32 for the multiplier %d", s.Multipliers[i])
	}
	n.need(n.In(0).Width() <= 16 || !s.InputUnsigned && s.InputZero == 0, "needs %s to be signed, with the zero point 0", n.In(0))
	if s.InputUnsigned {
		s.InputZero = int64(num.Unsigned(s.InputZero, n.In(0).Width()))
	}
	if s.OutputUnsigned {
		s.OutputZero = int64(num.Unsigned(s.OutputZero, n.Out().Width()))
	}
	return s
}

func applyScale(v int64, multiplier, shift int, doubleRound bool) int64 {
	product := v * int64(multiplier)
	if doubleRound && shift > 31 {
		product += 1<<30 - truth(v < 0)<<31
	}
	return (product>>(shift-1) + 1) >> 1
}

func saturate(v int64, width int, unsigned bool) int64 {
	if unsigned {
		return min(max(v, 0), 1<<width-1)
	}
	return min(max(v, -1<<(width-1)), 1<<(width-1)-1)
}

// Clamp holds its operand between two bounds.
var Clamp = define("clamp", spec{
	doc: "Holds each element between min_val and max_val: before TOSA 1.0, min_int and max_int, or min_fp and max_fp.", tensors: "input",
	attrs:   "min_val?: any, max_val?: any, " + nanMode,
	example: "[-9, 3, 9] : 3xi8 {min_val = 0 : i8, max_val = 6 : i8} -> 3xi8", want: "[0, 3, 6]",
	check: func(n Node) []int {
		n.gives(n.alike(anything, 1))
		if n.Out().IsFloat() {
			n.FloatBounds()
		} else {
			n.IntBounds()
		}
		return n.shape(0)
	},
	mean: func(n Node, out *num.Tensor) {
		if n.Out().IsFloat() {
			low, high := n.FloatBounds()
			for i, v := range n.Values[0].Floats() {
				out.Floats()[i] = minimum(n, maximum(n, v, low), high)
			}
			return
		}
		low, high := n.IntBounds()
		for i, v := range n.Values[0].Ints() {
			out.Ints()[i] = min(max(n.valueOf(v), low), high)
		}
	},
})

// valueOf reads a stored element of the first operand.
func (n Node) valueOf(v int64) int64 {
	if n.ReadsUnsigned() {
		return int64(num.Unsigned(v, n.In(0).Width()))
	}
	return v
}

// ReadsUnsigned reports whether the first operand's integers have no sign.
func (n Node) ReadsUnsigned() bool {
	return n.In(0).IsUnsigned() || n.In(0) == ir.I1 || n.Flag("input_unsigned")
}

func (n Node) bound(side, older string) ir.Attr {
	if bound := n.Op.Attr(side + "_val"); bound != nil {
		return bound
	}
	return n.Op.Attr(side + older)
}

// IntBounds reads a Clamp of integers. Both bounds are values of its type.
func (n Node) IntBounds() (low, high int64) {
	n.need(n.In(0).Width() > 1 && n.In(0).Width() < 64 || integers.holds(n.In(0)), "cannot clamp %s", n.In(0))
	read := func(side string) int64 {
		v, ok := ir.AsInt(n.bound(side, "_int"))
		n.need(ok, "needs an integer for '%s_val'", side)
		if number, _ := n.Op.Attr(side + "_val").(ir.NumberAttr); number.Type != nil && number.Type.Width() == n.In(0).Width() {
			v = n.valueOf(v)
		}
		return saturate(v, n.In(0).Width(), n.ReadsUnsigned())
	}
	low, high = read("min"), read("max")
	n.need(low <= high, "has a lower bound, %d, above its upper bound, %d", low, high)
	return low, high
}

// FloatBounds reads a Clamp of floats.
func (n Node) FloatBounds() (low, high float64) {
	low, hasLow := ir.AsFloat(n.bound("min", "_fp"))
	high, hasHigh := ir.AsFloat(n.bound("max", "_fp"))
	n.need(hasLow && hasHigh && low <= high, "needs the numbers min_val and max_val, the first not above the second")
	return low, high
}

var _ = define("table", spec{
	doc: `Looks each element up. An i8 picks one of 256 entries. An i16 picks one of 513 by its top nine bits, and
goes toward the next by the other seven, giving an i32 with seven bits of fraction.`, tensors: "input table",
	example: "[-32768, 77] : 2xi16; 3 : 513xi16 -> 2xi32", want: "[384, 384]",
	check: func(n Node) []int {
		entries, result := 256, ir.I8
		if n.alike(class{"i8 or i16", func(t *ir.Type) bool { return t == ir.I8 || t == ir.I16 }}, 2) == ir.I16 {
			entries, result = 513, ir.I32
		}
		n.gives(result)
		n.need(n.ranked(1, 1)[0] == entries, "needs a table of %d entries for %s, not %d", entries, n.In(0), n.Shapes[1][0])
		return n.shape(0)
	},
	mean: func(n Node, out *num.Tensor) {
		table := n.Values[1].Ints()
		for i, v := range n.Values[0].Ints() {
			if len(table) == 256 {
				out.Ints()[i] = table[v+128]
				continue
			}
			at, fraction := (v+32768)/128, (v+32768)%128
			out.Ints()[i] = table[at]*(128-fraction) + table[at+1]*fraction
		}
	},
})

var _ = define("mul", spec{
	doc:     "Multiplies, with broadcasting. Narrow integers give i32. A product of i32 may be shifted right, a half rounding up.",
	tensors: "input1 input2", parameters: "shift",
	example: "[1073741824, -3] : 2xi32; [6, 2] : 2xi32; 2 : 1xi8 -> 2xi32", want: "[1610612736, -1]",
	check: func(n Node) []int {
		n.alike(numbers, 2)
		n.accumulates(2)
		n.ProductShift()
		return n.broadcast(2)
	},
	mean: func(n Node, out *num.Tensor) {
		a, b, shift := n.stretched(0, out), n.stretched(1, out), n.ProductShift()
		zip(n, out.Floats(), a.Floats(), b.Floats(), multiply)
		zip(n, out.Ints(), a.Ints(), b.Ints(), func(_ Node, a, b int64) int64 {
			if shift == 0 {
				return a * b
			}
			return applyScale(a, int(b), shift, false)
		})
	},
})

// ProductShift reads how far a tosa.mul shifts its product.
func (n Node) ProductShift() int {
	shift := int(n.Op.IntAttr("shift"))
	if _, present := n.operand("shift"); present {
		shift = n.List("shift", 1)[0]
	}
	n.need(shift == 0 || 0 < shift && shift < 64 && n.In(0).IsInt() && n.In(0).Width() <= 32, "cannot shift a product of %s by %d", n.In(0), shift)
	return shift
}

var _ = define("negate", spec{
	doc: "Takes off input_zp, changes the sign, adds output_zp and saturates.", tensors: "input", parameters: "input_zp output_zp",
	example: "[-128, 5] : 2xi8; 1 : 1xi8; 2 : 1xi8 -> 2xi8", want: "[127, -2]",
	check: func(n Node) []int {
		n.gives(n.alike(numbers, 1))
		n.need(n.Out().IsFloat() || n.Out().Width() <= 48, "takes integers of up to 48 bits, not %s", n.Out())
		n.zeroPoints("input_zp", "output_zp")
		return n.shape(0)
	},
	mean: func(n Node, out *num.Tensor) {
		offset := n.ZeroPoint("input_zp") + n.ZeroPoint("output_zp")
		for i, v := range n.Values[0].Ints() {
			out.Ints()[i] = saturate(offset-v, n.Out().Width(), false)
		}
		for i, v := range n.Values[0].Floats() {
			out.Floats()[i] = -v
		}
	},
})

func (n Node) zeroPoints(names ...string) {
	for _, name := range names {
		of := n.In(0)
		if name == "weight_zp" || name == "b_zp" {
			of = n.In(1)
		}
		point := n.ZeroPoint(name)
		n.need(point == 0 || of.IsInt() && saturate(point, of.Width(), false) == point, "cannot have %d for '%s' with elements of type %s", point, name, of)
	}
}

var _ = define("cast", spec{
	doc:     "Converts elements. Integers are extended or cut; floats become the nearest integer, ties to even, and saturate; i1 is whether the operand is not zero.",
	tensors: "input", attrs: "input_unsigned?: bool",
	example: "[2.5, -3.5, 300.0] : 3xf32 -> 3xi8", want: "[2, -4, 127]",
	check: func(n Node) []int {
		n.need(n.In(0) != ir.Index && n.Out() != ir.Index && n.Out() != ir.Integer("ui", 64), "cannot convert %s to %s", n.In(0), n.Out())
		return n.shape(0)
	},
	mean: func(n Node, out *num.Tensor) {
		for i := range out.Len() {
			out.Set(i, n.convert(n.Values[0].At(i)))
		}
	},
})

func (n Node) convert(element any) any {
	to := n.Out()
	if v, isInt := element.(int64); isInt {
		switch v = n.valueOf(v); {
		case to == ir.I1:
			return truth(v != 0)
		case to.IsInt():
			return v
		case n.ReadsUnsigned():
			return float64(uint64(v))
		}
		return float64(v)
	}
	v := element.(float64)
	switch {
	case to.IsFloat():
		return v
	case to == ir.I1:
		return truth(v != 0)
	case math.IsNaN(v):
		return int64(0)
	case v >= 1<<63:
		return saturate(math.MaxInt64, to.Width(), to.IsUnsigned())
	}
	return saturate(int64(math.RoundToEven(max(v, -1<<63))), to.Width(), to.IsUnsigned())
}
