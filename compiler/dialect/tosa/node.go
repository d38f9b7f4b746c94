package tosa

import (
	"context"
	"errors"
	"slices"

	"fhelab/compiler/diag"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// Node is an op with what is known of its operands. Its methods read the op's parameters in any
// spelling, and panic with an error at the op where one is missing or wrong.
type Node struct {
	Op *ir.Op
	// Shapes has each operand's shape.
	Shapes [][]int
	// Values has each operand's elements, or nil where they are not known.
	Values []*num.Tensor

	ctx context.Context
	// verifying says that shapes may be unknown too, and that to need something unknown is no fault.
	verifying bool
}

var errNotYetKnown = errors.New("checked once the operands are known")

func verify(op *ir.Op) (err error) {
	n := Node{Op: op, verifying: true}
	for _, v := range op.Operands() {
		n.Shapes, n.Values = append(n.Shapes, v.Type.Stored().Shape()), append(n.Values, Known(v))
	}
	for _, v := range append(op.Operands(), op.Result()) {
		if elem := v.Type.Stored().Elem(); !elem.IsNumber() || elem.Width() > 64 {
			return op.Errorf("cannot compute on %s", v.Type)
		}
	}
	if names := parameters.Of(op.Def); names != nil {
		if count := len(op.Group("parameters")); count != 0 && count != len(names) && (op.Name() != "tosa.pad" || count != 1) {
			return op.Errorf("needs all of the operands %v, or none of them", names)
		}
	}
	defer func() {
		panicked := recover()
		if fault, ok := panicked.(*diag.Error); ok {
			err = fault
		} else if cause, _ := panicked.(error); panicked != nil && !errors.Is(cause, errNotYetKnown) {
			panic(panicked)
		}
	}()
	n.ResultShape()
	return nil
}

// ResultShape checks the op against its operands and gives the shape of its result.
func (n Node) ResultShape() []int {
	shape := checks.Of(n.Op.Def)(n)
	t := n.Op.Result().Type
	n.need(!slices.ContainsFunc(shape, func(size int) bool { return size < 1 }), "would give an empty result, of shape %v", shape)
	n.need(fits(shape, t), "gives a result of shape %v, which is no %s", shape, t)
	return shape
}

func fits(shape []int, t *ir.Type) bool {
	return !t.IsRanked() || slices.EqualFunc(shape, t.Shape(), func(have, want int) bool { return have == want || want == ir.Dynamic })
}

func (n Node) need(holds bool, format string, args ...any) {
	if !holds {
		panic(n.Op.Errorf(format, args...))
	}
}

// require ends a run on operands for which the specification gives no result.
func (n Node) require(holds bool, what string, value int64) {
	if !holds {
		panic(n.Op.Errorf("is undefined for the %s %d", what, value).Because(diag.OutOfRange))
	}
}

func (n Node) poll() {
	if err := n.ctx.Err(); err != nil {
		panic(err)
	}
}

// In is the stored element type of an operand.
func (n Node) In(i int) *ir.Type { return n.Op.Operand(i).Type.Stored().Elem() }

// Out is the stored element type of the result.
func (n Node) Out() *ir.Type { return n.Op.Result().Type.Stored().Elem() }

func (n Node) shape(i int) []int {
	if t := n.Op.Operand(i).Type.Stored(); n.verifying && (!t.IsRanked() || !t.IsStatic()) {
		panic(errNotYetKnown)
	}
	n.need(!slices.Contains(n.Shapes[i], 0), "cannot take an empty tensor")
	n.need(num.Count(n.Shapes[i]) <= num.MaxElements, "cannot take a tensor of over %d elements", num.MaxElements)
	return n.Shapes[i]
}

func (n Node) ranked(i, rank int) []int {
	shape := n.shape(i)
	n.need(len(shape) == rank, "needs '%s' to have rank %d, but it has shape %v", n.Op.Def.Operands()[i].Name, rank, shape)
	return shape
}

// operand finds a parameter among the operands.
func (n Node) operand(name string) (i int, present bool) {
	at := slices.Index(parameters.Of(n.Op.Def), name)
	i = len(n.Op.Def.Operands()) - 1 + at
	return i, at >= 0 && i < n.Op.NumOperands()
}

func (n Node) known(i int, name string) *num.Tensor {
	switch {
	case n.Values[i] != nil:
	case n.verifying:
		panic(errNotYetKnown)
	default:
		panic(n.Op.Errorf("needs a constant for '%s'", name).WithHint("make it a tosa.const"))
	}
	n.need(n.Values[i].Len() <= num.MaxElements, "has too many elements in '%s'", name)
	return n.Values[i]
}

// maxParameter keeps sums and products of sizes far from overflow.
const maxParameter = 1 << 31

// List gives a list of integers that is the operand or the attribute of that name. It must have the
// given length, unless that is negative.
func (n Node) List(name string, length int) []int {
	list, ok := ir.AsInts(n.Op.Attr(name))
	if i, present := n.operand(name); present {
		tensor := n.known(i, name)
		ok, list = tensor.Kind() == num.Ints, nil
		for _, v := range tensor.Ints() {
			list = append(list, int(v))
		}
	}
	n.need(ok, "needs '%s', a list of integers", name)
	n.need(length < 0 || len(list) == length, "needs %d numbers in '%s', not %d", length, name, len(list))
	for _, v := range list {
		n.need(-maxParameter <= v && v < maxParameter, "has %d in '%s', which does not fit in 32 bits", v, name)
	}
	return list
}

func (n Node) listFrom(name string, length, least int) []int {
	list := n.List(name, length)
	n.need(len(list) == 0 || slices.Min(list) >= least, "needs '%s' to be at least %d, but it is %v", name, least, list)
	return list
}

// Flag gives a boolean attribute, which by default is false.
func (n Node) Flag(name string) bool { return n.Op.IntAttr(name) != 0 }

// Mode gives the word of an enum attribute, or "".
func (n Node) Mode(name string) string {
	enum, _ := n.Op.Attr(name).(*ir.DialectAttr)
	word, _ := ir.AsString(enum.Get("case"))
	return word
}

// IgnoresNaN reports whether a NaN loses every comparison rather than wins it.
func (n Node) IgnoresNaN() bool { return n.Mode("nan_mode") == "IGNORE" }

// Axis gives the attribute of that name, an axis of the first operand.
func (n Node) Axis() int {
	axis, rank := int(n.Op.IntAttr("axis")), len(n.shape(0))
	n.need(0 <= axis && axis < rank, "has the axis %d, but its operand has rank %d", axis, rank)
	return axis
}

// ZeroPoint gives the zero point of that name, which is 0 by default and for floats.
func (n Node) ZeroPoint(name string) int64 {
	if i, present := n.operand(name); present {
		point := n.known(i, name)
		n.need(point.Len() == 1, "needs one number in '%s', not %d", name, point.Len())
		n.need(point.Kind() == num.Ints || point.Floats()[0] == 0, "needs '%s' to be 0 for floats", name)
		v, _ := point.At(0).(int64)
		if n.In(i).IsUnsigned() {
			v = int64(num.Unsigned(v, n.In(i).Width()))
		}
		return n.boundedPoint(name, v)
	}
	info, _ := n.Op.Attr("quantization_info").(*ir.DialectAttr)
	for _, attr := range []ir.Attr{n.Op.Attr(name), info.Get(name), n.Op.Attr(olderPointNames[name])} {
		if attr != nil {
			v, ok := ir.AsInt(attr)
			n.need(ok, "needs '%s' to be an integer", name)
			return n.boundedPoint(name, v)
		}
	}
	return 0
}

var olderPointNames = map[string]string{"input_zp": "input1_zp"}

func (n Node) boundedPoint(name string, v int64) int64 {
	n.need(-1<<16 < v && v < 1<<16, "has %d for '%s', which does not fit in 16 bits", v, name)
	return v
}

// class is a set of element types.
type class struct {
	name  string
	holds func(elem *ir.Type) bool
}

var (
	anything = class{"numbers", (*ir.Type).IsNumber}
	bools    = class{"i1", func(t *ir.Type) bool { return t == ir.I1 }}
	floats   = class{"floats", (*ir.Type).IsFloat}
	integers = class{"signed integers", func(t *ir.Type) bool { return t.IsInt() && t.Width() > 1 && !t.IsUnsigned() && t != ir.Index }}
	numbers  = class{"floats or signed integers", func(t *ir.Type) bool { return t.IsFloat() || integers.holds(t) }}
)

// alike checks that the first operands have one element type, of a class, and gives it.
func (n Node) alike(c class, count int) *ir.Type {
	n.need(c.holds(n.In(0)), "takes %s, not %s", c.name, n.In(0))
	for i := range count {
		n.need(n.In(i) == n.In(0), "needs operands of one element type, not %s and %s", n.In(0), n.In(i))
	}
	return n.In(0)
}

func (n Node) gives(elem *ir.Type) {
	n.need(n.Out() == elem, "gives elements of type %s, not %s", elem, n.Out())
}

// accumulates checks that the first operands and the result are all floats, or else integers that the result can hold.
func (n Node) accumulates(count int) {
	n.need(numbers.holds(n.Out()), "gives %s, not %s", numbers.name, n.Out())
	for i := range count {
		in := n.In(i)
		n.need(numbers.holds(in) && in.IsFloat() == n.Out().IsFloat() && (in.IsFloat() || in.Width() <= n.Out().Width()),
			"cannot make %s of %s", n.Out(), in)
	}
}
