package tosa_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// A sample is a function of one random op, with arguments for it.
type sample struct {
	*rand.Rand
	args                    []interp.Value
	params, operands, types []string
	constants               string
	text                    string
}

func (s *sample) between(low, high int) int { return low + s.IntN(high-low+1) }

func oneOf[T any](s *sample, choices ...T) T { return choices[s.IntN(len(choices))] }

func (s *sample) list(count, low, high int) []int {
	list := make([]int, count)
	for i := range list {
		list[i] = s.between(low, high)
	}
	return list
}

// edgy draws an integer of a width: an extreme, or one of any magnitude.
func (s *sample) edgy(width int) int64 {
	if s.IntN(8) == 0 {
		return num.Wrap(oneOf(s, int64(0), 1, -1, 1<<(width-1), 1<<(width-1)-1), width)
	}
	return num.Wrap(int64(s.Uint64())>>(64-s.between(1, width)), width)
}

func (s *sample) operand(name string, t fmt.Stringer) {
	s.operands, s.types = append(s.operands, name), append(s.types, t.String())
}

// argOf adds an argument whose integers come from draw.
func (s *sample) argOf(elem *ir.Type, shape []int, draw func() int64) {
	value, t, name := num.New(elem.Kind(), shape), ir.TensorType(shape, elem), fmt.Sprintf("%%a%d", len(s.args))
	for i := range value.Len() {
		if elem.IsFloat() {
			value.Set(i, elem.Format().Round(float64(draw())/8))
		} else {
			value.Set(i, num.Wrap(draw(), elem.Width()))
		}
	}
	s.args, s.params = append(s.args, value), append(s.params, name+": "+t.String())
	s.operand(name, t)
}

func (s *sample) arg(elem *ir.Type, shape ...int) {
	s.argOf(elem, shape, func() int64 {
		if elem.IsFloat() {
			return s.edgy(7)
		}
		return s.edgy(elem.Width())
	})
}

// moderate adds an argument whose sums do not overflow.
func (s *sample) moderate(elem *ir.Type, shape ...int) {
	s.argOf(elem, shape, func() int64 { return s.edgy(min(elem.Width(), 12)) })
}

func commas(list []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(list), "[]"), " ", ", ")
}

func array(name string, list ...int) string { return name + " = array<i64: " + commas(list) + ">" }

func (s *sample) constant(elem *ir.Type, values ...int) {
	t, name, text := ir.TensorType([]int{len(values)}, elem), fmt.Sprintf("%%c%d", len(s.operands)), commas(values)
	if elem.IsFloat() {
		text += ".0"
	}
	s.constants += fmt.Sprintf("  %s = tosa.const values(dense<[%s]> : %s) : () -> %s\n", name, text, t, t)
	s.operand(name, t)
}

func (s *sample) shape(values ...int) {
	name, t := fmt.Sprintf("%%c%d", len(s.operands)), fmt.Sprintf("!tosa.shape<%d>", len(values))
	s.constants += fmt.Sprintf("  %s = tosa.const_shape values(dense<[%s]> : tensor<%dxindex>) : () -> %s\n", name, commas(values), len(values), t)
	s.operands, s.types = append(s.operands, name), append(s.types, t)
}

func (s *sample) zeroPoints(elems ...*ir.Type) {
	for _, elem := range elems {
		point := 0
		if elem == ir.I8 {
			point = int(s.edgy(8))
		}
		s.constant(elem, point)
	}
}

func (s *sample) finish(op string, result *ir.Type, attrs ...string) {
	t := ir.TensorType(nil, result).Unranked()
	s.text = fmt.Sprintf("func.func @main(%s) -> %s {\n%s  %%r = \"tosa.%s\"(%s) {%s} : (%s) -> %s\n  return %%r : %s\n}", strings.Join(s.params, ", "), t,
		s.constants, op, strings.Join(s.operands, ", "), strings.Join(attrs, ", "), strings.Join(s.types, ", "), t, t)
}

func (s *sample) anyShape() []int { return s.list(s.between(1, 3), 1, 4) }

// narrowed is a shape that broadcasts to another.
func (s *sample) narrowed(shape []int) []int {
	shape = slices.Clone(shape)
	for k := range shape {
		shape[k] = oneOf(s, shape[k], shape[k], 1)
	}
	return shape
}

func (s *sample) nanMode() string {
	return "nan_mode = #tosa.nan_mode<" + oneOf(s, "PROPAGATE", "IGNORE") + ">"
}

func (s *sample) sprinkleNaNs() {
	for _, arg := range s.args {
		for i, floats := 0, arg.(*num.Tensor).Floats(); i < len(floats); i++ {
			floats[i] = oneOf(s, floats[i], floats[i], floats[i], math.NaN())
		}
	}
}

var (
	ints    = []*ir.Type{ir.I8, ir.I16, ir.I32}
	wide    = []*ir.Type{ir.I32, ir.F32}
	narrow  = []*ir.Type{ir.I8, ir.I16, ir.F32}
	numbers = []*ir.Type{ir.I8, ir.I16, ir.I32, ir.F32}
	floats  = []*ir.Type{ir.F32}
	bools   = []*ir.Type{ir.I1}
	sums    = map[*ir.Type]*ir.Type{ir.I8: ir.I32, ir.I16: ir.IntType(48), ir.F32: ir.F32}
)

// A generator writes a sample of an op, whose first operand has elements of a type.
type generator struct {
	ops   string
	elems []*ir.Type
	write func(s *sample, op string, elem *ir.Type)
}

func unary(s *sample, op string, elem *ir.Type) {
	s.arg(elem, s.anyShape()...)
	s.finish(op, elem)
}

func (s *sample) pair(elem *ir.Type) {
	shape := s.anyShape()
	s.arg(elem, s.narrowed(shape)...)
	s.arg(elem, s.narrowed(shape)...)
}

func binary(s *sample, op string, elem *ir.Type) {
	s.pair(elem)
	s.finish(op, elem)
}

func (s *sample) axis(shape []int) string { return fmt.Sprintf("axis = %d : i32", s.IntN(len(shape))) }

// window draws the sizes of an input, which the window covers exactly, and the window's attributes.
func (s *sample) window(axes int, pool bool) (sizes, kernel []int, attrs []string) {
	kernel, stride, dilation, pad := s.list(axes, 1, 3), s.list(axes, 1, 2), s.list(axes, 1, 2), make([]int, 2*axes)
	for k := range kernel {
		if pool {
			dilation[k] = 1
		}
		size := 0
		for size < 1 {
			pad[2*k], pad[2*k+1] = s.IntN(kernel[k]), s.IntN(kernel[k])
			size = s.IntN(3)*stride[k] + (kernel[k]-1)*dilation[k] + 1 - pad[2*k] - pad[2*k+1]
		}
		sizes = append(sizes, size)
	}
	if attrs = []string{array("stride", stride...), array("pad", pad...)}; pool {
		return sizes, kernel, append(attrs, array("kernel", kernel...))
	}
	return sizes, kernel, append(attrs, array("dilation", dilation...))
}

func (s *sample) layer(op string, elem *ir.Type, input, weights []int, channels int, attrs ...string) {
	weight := elem
	if elem == ir.I16 {
		weight = ir.I8
	}
	s.arg(elem, input...)
	s.arg(weight, weights...)
	s.moderate(sums[elem], oneOf(s, channels, 1))
	s.zeroPoints(elem, weight)
	s.finish(op, sums[elem], append(attrs, "acc_type = "+sums[elem].String())...)
}

func convolution(s *sample, op string, elem *ir.Type) {
	sizes, kernel, attrs := s.window(map[bool]int{false: 2, true: 3}[op == "conv3d"], false)
	in, out := s.between(1, 3), s.between(1, 3)
	input := slices.Concat(s.list(1, 1, 2), sizes, []int{in})
	if op == "depthwise_conv2d" {
		s.layer(op, elem, input, append(kernel, in, out), in*out, attrs...)
	} else {
		s.layer(op, elem, input, slices.Concat([]int{out}, kernel, []int{in}), out, attrs...)
	}
}

func rescale(s *sample, op string, elem *ir.Type) {
	out, channels, scale32 := oneOf(s, ir.I8, ir.I8, ir.I16, ir.I32), s.between(1, 3), elem.Width() <= 32 && s.IntN(4) > 0
	scaleType, rounding := ir.I16, "SINGLE_ROUND"
	if scale32 {
		scaleType, rounding = ir.I32, oneOf(s, "DOUBLE_ROUND", "DOUBLE_ROUND", rounding)
	}
	shifts := s.list(channels, scaleType.Width()-4, scaleType.Width()+12)
	s.argOf(elem, []int{200, channels}, func() int64 { return s.edgy(min(elem.Width(), slices.Min(shifts))) })
	s.constant(scaleType, s.list(channels, 1<<(scaleType.Width()-2), 1<<(scaleType.Width()-1)-1)...)
	s.constant(ir.I8, shifts...)
	s.zeroPoints(elem, out)
	unsigned := 0
	if elem.Width() <= 16 && out.Width() <= 16 {
		unsigned = s.IntN(3)
	}
	s.finish(op, out, fmt.Sprintf("scale32 = %v, per_channel = %v, rounding_mode = #tosa.rounding_mode<%s>, input_unsigned = %v, output_unsigned = %v",
		scale32, channels > 1, rounding, unsigned == 1, unsigned == 2))
}

func resize(s *sample, op string, elem *ir.Type) {
	input, scale, offset, border := s.list(4, 1, 3), s.list(4, 1, 4), make([]int, 2), make([]int, 2)
	for k := range offset {
		for reach := -1; reach < 0 || reach%scale[2*k+1] != 0; reach = (input[k+1]-1)*scale[2*k] - offset[k] + border[k] {
			offset[k], border[k] = s.between(-scale[2*k], scale[2*k]), s.between(-scale[2*k], scale[2*k]-1)
		}
	}
	s.arg(elem, input...)
	s.shape(scale...)
	s.shape(offset...)
	s.shape(border...)
	if s.IntN(2) == 0 {
		s.finish(op, elem, "mode = #tosa.resize_mode<NEAREST_NEIGHBOR>")
	} else {
		s.finish(op, sums[elem], "mode = #tosa.resize_mode<BILINEAR>")
	}
}

var generators = []generator{
	{"add sub", wide, binary},
	{"bitwise_and bitwise_or bitwise_xor", ints, binary},
	{"logical_and logical_or logical_xor", bools, binary},
	{"bitwise_not", ints, unary},
	{"clz", wide[:1], unary},
	{"logical_not", bools, unary},
	{"abs", wide, unary},
	{"identity", numbers, unary},
	{"ceil floor exp sin cos tanh erf sigmoid", floats, unary},
	{"log rsqrt reciprocal pow", floats, func(s *sample, op string, elem *ir.Type) {
		shape := s.anyShape()
		if s.argOf(elem, shape, func() int64 { return 1 + s.Int64N(40) }); op == "pow" {
			s.arg(elem, s.narrowed(shape)...)
		}
		s.finish(op, elem)
	}},
	{"maximum minimum", wide, func(s *sample, op string, elem *ir.Type) {
		s.pair(elem)
		s.sprinkleNaNs()
		s.finish(op, elem, s.nanMode())
	}},
	{"equal greater greater_equal", wide, func(s *sample, op string, elem *ir.Type) {
		s.pair(elem)
		s.sprinkleNaNs()
		s.finish(op, ir.I1)
	}},
	{"intdiv int_div div", wide[:1], func(s *sample, op string, elem *ir.Type) {
		s.arg(elem, 9)
		s.argOf(elem, []int{9}, func() int64 { return s.edgy(32)&^3 | 2 })
		s.finish(op, elem)
	}},
	{"logical_left_shift logical_right_shift arithmetic_right_shift", ints, func(s *sample, op string, elem *ir.Type) {
		s.arg(elem, 3, 9)
		s.argOf(elem, s.narrowed([]int{3, 9}), func() int64 { return s.Int64N(int64(elem.Width())) })
		if s.finish(op, elem); op[0] == 'a' {
			s.finish(op, elem, fmt.Sprint("round = ", s.IntN(3) > 0))
		}
	}},
	{"select", numbers, func(s *sample, op string, elem *ir.Type) {
		for _, t := range []*ir.Type{ir.I1, elem, elem} {
			s.arg(t, s.narrowed([]int{2, 3})...)
		}
		s.finish(op, elem)
	}},
	{"mul", numbers, func(s *sample, op string, elem *ir.Type) {
		shift, result := 0, ir.I32
		if s.pair(elem); elem == ir.I32 {
			shift = oneOf(s, 0, 31, 63, s.between(1, 63))
		} else if elem.IsFloat() {
			result = elem
		}
		s.constant(ir.I8, shift)
		s.finish(op, result)
	}},
	{"negate", numbers, func(s *sample, op string, elem *ir.Type) {
		s.arg(elem, 20)
		s.zeroPoints(elem, elem)
		s.finish(op, elem)
	}},
	{"cast", append([]*ir.Type{ir.I1, ir.F16}, numbers...), func(s *sample, op string, elem *ir.Type) {
		s.argOf(elem, []int{40}, func() int64 { return s.edgy(oneOf(s, 6, 19, 40)) })
		s.finish(op, oneOf(s, ir.I1, ir.I8, ir.I16, ir.I32, ir.F32))
	}},
	{"clamp", narrow, func(s *sample, op string, elem *ir.Type) {
		s.arg(elem, 20)
		s.sprinkleNaNs()
		point := map[bool]string{true: ".0"}[elem.IsFloat()]
		s.finish(op, elem, s.nanMode(), fmt.Sprintf("min_val = %d%s : %s, max_val = %d%[2]s : %[3]s", oneOf(s, -128, -2, 1), point, elem, oneOf(s, 1, 6, 127)))
	}},
	{"table", narrow[:2], func(s *sample, op string, elem *ir.Type) {
		if s.arg(elem, 40); elem == ir.I8 {
			s.arg(elem, 256)
			s.finish(op, elem)
			return
		}
		if s.IntN(2) == 0 {
			s.moderate(elem, 513)
		} else {
			s.constant(elem, s.list(513, -16000, 16000)...)
		}
		s.finish(op, ir.I32)
	}},
	{"rescale", []*ir.Type{ir.I8, ir.I16, ir.I32, ir.I32, ir.IntType(48)}, rescale},
	{"reshape transpose reverse tile slice pad concat", numbers, rearrangement},
	{"gather", numbers, func(s *sample, op string, elem *ir.Type) {
		shape := s.list(3, 1, 4)
		s.arg(elem, shape...)
		s.argOf(ir.I32, []int{shape[0], s.between(1, 5)}, func() int64 { return s.Int64N(int64(shape[1])) })
		s.finish(op, elem)
	}},
	{"resize", narrow, resize},
	{"reduce_sum", wide, reduction},
	{"reduce_product reduce_prod", floats, reduction},
	{"reduce_all reduce_any", bools, reduction},
	{"reduce_max reduce_min argmax argmin", narrow, func(s *sample, op string, elem *ir.Type) {
		shape := s.list(s.between(1, 3), 1, 7)
		s.arg(elem, shape...)
		if s.sprinkleNaNs(); op[0] == 'a' {
			elem = ir.I32
		}
		s.finish(op, elem, s.axis(shape), s.nanMode())
	}},
	{"conv2d conv3d depthwise_conv2d", narrow, convolution},
	{"transpose_conv2d", narrow, func(s *sample, op string, elem *ir.Type) {
		input, weights := s.list(4, 2, 3), s.list(4, 2, 3)
		weights[3] = input[3]
		s.layer(op, elem, input, weights, weights[0], array("stride", s.list(2, 1, 3)...), array("out_pad", s.list(4, -1, 2)...))
	}},
	{"fully_connected", narrow, func(s *sample, op string, elem *ir.Type) {
		n := s.list(3, 1, 4)
		s.layer(op, elem, n[:2], []int{n[2], n[1]}, n[2])
	}},
	{"matmul", narrow, func(s *sample, op string, elem *ir.Type) {
		n := s.list(4, 1, 3)
		s.arg(elem, n[:3]...)
		s.arg(elem, oneOf(s, n[0], n[0], 1), n[2], n[3])
		s.zeroPoints(elem, elem)
		s.finish(op, sums[elem])
	}},
	{"max_pool2d avg_pool2d", narrow, func(s *sample, op string, elem *ir.Type) {
		sizes, _, attrs := s.window(2, true)
		if s.arg(elem, s.between(1, 2), sizes[0], sizes[1], 3); op == "max_pool2d" {
			s.sprinkleNaNs()
			s.finish(op, elem, append(attrs, s.nanMode())...)
			return
		}
		s.zeroPoints(elem, elem)
		s.finish(op, elem, append(attrs, "acc_type = "+elem.String()[:1]+"32")...)
	}},
}

func reduction(s *sample, op string, elem *ir.Type) {
	shape := s.anyShape()
	s.moderate(elem, shape...)
	s.finish(op, elem, s.axis(shape))
}

func rearrangement(s *sample, op string, elem *ir.Type) {
	shape := s.anyShape()
	var attrs []string
	switch s.arg(elem, shape...); op {
	case "reshape":
		s.shape(oneOf(s, []int{num.Count(shape)}, []int{1, num.Count(shape[1:]), shape[0]})...)
	case "transpose":
		attrs = []string{"perms = array<i32: " + commas(s.Perm(len(shape))) + ">"}
	case "reverse":
		attrs = []string{s.axis(shape)}
	case "tile":
		s.shape(s.list(len(shape), 1, 3)...)
	case "slice":
		start, size := slices.Clone(shape), slices.Clone(shape)
		for k := range shape {
			start[k] = s.IntN(shape[k])
			size[k] = s.between(1, shape[k]-start[k])
		}
		s.shape(start...)
		s.shape(size...)
	case "pad":
		s.shape(s.list(2*len(shape), 0, 2)...)
		s.constant(elem, s.between(-128, 127))
	default:
		axis := s.IntN(len(shape))
		for range s.IntN(3) {
			shape = slices.Clone(shape)
			shape[axis] = s.between(1, 3)
			s.arg(elem, shape...)
		}
		attrs = []string{fmt.Sprintf("axis = %d : i32", axis)}
	}
	s.finish(op, elem, attrs...)
}

func (g generator) draw(op string, seed uint64) *sample {
	s := &sample{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.write(s, op, oneOf(s, g.elems...))
	return s
}
