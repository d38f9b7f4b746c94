package indexing

import (
	"fmt"
	"slices"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/rewrite"
)

// Compatible reports whether two shapes can be the same when the program runs.
func Compatible(a, b []int) bool {
	return slices.EqualFunc(a, b, func(x, y int) bool { return x == y || x == ir.Dynamic || y == ir.Dynamic })
}

// CheckRanked verifies that the types have a rank.
func CheckRanked(types ...*ir.Type) error {
	for _, t := range types {
		if !t.IsRanked() {
			return fmt.Errorf("needs a known rank, which %s lacks", t)
		}
	}
	return nil
}

// CheckAlike verifies that two types have a rank, and the same element type.
func CheckAlike(a, b *ir.Type) error {
	if a.Elem() != b.Elem() {
		return fmt.Errorf("needs %s and %s to have the same element type", a, b)
	}
	return CheckRanked(a, b)
}

// CheckIndices verifies that count indices name an element of t.
func CheckIndices(t *ir.Type, count int) error {
	if t.IsRanked() && t.Rank() != count {
		return fmt.Errorf("needs %d indices for %s, not %d", t.Rank(), t, count)
	}
	return CheckRanked(t)
}

// CheckSizes verifies that count operands give the sizes that t leaves open.
func CheckSizes(t *ir.Type, count int) error {
	open := 0
	for _, size := range t.Shape() {
		if size == ir.Dynamic {
			open++
		}
	}
	if open != count {
		return fmt.Errorf("needs one size for each ? of %s, and has %d", t, count)
	}
	return CheckRanked(t)
}

// Castable reports whether two types can hold the same value.
func Castable(a, b *ir.Type) bool {
	return a.Elem() == b.Elem() && (!a.IsRanked() || !b.IsRanked() || Compatible(a.Shape(), b.Shape()))
}

// Pick gives the entries of a list at some axes.
func Pick(list, axes []int) []int {
	picked := make([]int, len(axes))
	for i, axis := range axes {
		picked[i] = list[axis]
	}
	return picked
}

// Axes gives the dimensions that a map lists, if its results are distinct dimensions.
func Axes(m *ir.AffineMap) (axes []int, ok bool) {
	for _, e := range m.Results {
		if e.Kind != ir.AffineDim || slices.Contains(axes, int(e.Value)) {
			return nil, false
		}
		axes = append(axes, int(e.Value))
	}
	return axes, true
}

// Reaches reports whether offset + index·strides lies from 0 to below limit for every index of a shape.
func Reaches(offset int, shape, strides []int, limit int) bool {
	least, most := offset, offset
	for axis, size := range shape {
		from := &most
		if strides[axis] < 0 {
			from = &least
		}
		if !within(*from, size, strides[axis], limit) {
			return slices.Contains(shape, 0)
		}
		*from += max(size-1, 0) * strides[axis]
	}
	return within(offset, 1, 1, limit) || slices.Contains(shape, 0)
}

// CheckCast verifies an op that changes only what is known of its operand's shape.
func CheckCast(op *ir.Op) error {
	if from, to := op.Operand(0).Type, op.Result().Type; !Castable(from, to) {
		return fmt.Errorf("cannot cast %s to %s", from, to)
	}
	return nil
}

// CheckReshape verifies an op whose second operand lists the sizes of its result.
func CheckReshape(op *ir.Op) error {
	from, sizes, to := op.Operand(0).Type, op.Operand(1).Type, op.Result().Type
	switch {
	case sizes.Rank() != 1 || !sizes.Elem().IsInt() || sizes.Elem().Width() > 64 || to.IsRanked() && sizes.Shape()[0] != to.Rank():
		return fmt.Errorf("needs one integer for each dimension of %s, and has %s", to, sizes)
	case from.Elem() != to.Elem() || from.IsStatic() && to.IsStatic() && from.Len() != to.Len():
		return fmt.Errorf("cannot reshape %s to %s", from, to)
	}
	return nil
}

// Sized gives the shape of the call's result, with sizes for those that its type leaves open.
func Sized(c *interp.Call, sizes []interp.Value) []int {
	shape := slices.Clone(c.Op.Result().Type.Shape())
	for i, size := range shape {
		if size == ir.Dynamic {
			shape[i], sizes = int(sizes[0].(int64)), sizes[1:]
		}
	}
	return Fitting(c, shape)
}

// Fitting gives shape, and fails the call unless its result can have it.
func Fitting(c *interp.Call, shape []int) []int {
	t := c.Op.Result().Type
	if slices.ContainsFunc(shape, func(size int) bool { return size < 0 }) || t.IsRanked() && !Compatible(shape, t.Shape()) {
		c.Failf("gives the shape %s, which %s cannot have", Text(shape), t)
	}
	return shape
}

// Reshaped is Fitting for a shape that must hold the elements of another.
func Reshaped(c *interp.Call, from, to []int) []int {
	if num.Count(from) != num.Count(Fitting(c, to)) {
		c.Failf("cannot turn the shape %s into %s", Text(from), Text(to))
	}
	return to
}

// Position gives the place of an element, and fails the call if it is out of bounds. Nil strides
// are row-major.
func Position(c *interp.Call, shape, strides []int, indices []interp.Value) (position int) {
	for axis, size := range shape {
		at := int(indices[axis].(int64))
		switch {
		case at < 0 || at >= size:
			c.Failf("is out of bounds: the index is %s, and the shape is %s", Text(Ints(indices)), Text(shape))
		case strides == nil:
			position = position*size + at
		default:
			position += at * strides[axis]
		}
	}
	return position
}

// Dim gives the size that the call's second operand names.
func Dim(c *interp.Call, shape []int) int64 {
	axis := c.Int(1)
	if axis < 0 || axis >= int64(len(shape)) {
		c.Failf("asks for dimension %d of the shape %s", axis, Text(shape))
	}
	return int64(shape[axis])
}

// StaticDim replaces a dim op by the size in its operand's type.
var StaticDim = rewrite.Simplify("static-dim", func(r *rewrite.Rewriter, op *ir.Op) bool {
	shape := op.Operand(0).Type.Shape()
	axis, known := arith.IntOf(op.Operand(1))
	return known && axis >= 0 && axis < int64(len(shape)) && shape[axis] != ir.Dynamic && r.Replace(op, arith.Index(r.Builder, shape[axis]))
})

// Holding gives t if it can store elements of a kind, and otherwise a copy that can store any. So a
// pass that runs a program on its own abstract values may mix them with numbers.
func Holding(t *num.Tensor, kind num.Kind) *num.Tensor {
	if t.Kind() == kind || t.Kind() == num.Objects {
		return t
	}
	boxed := num.New(num.Objects, t.Shape())
	for i := range boxed.Len() {
		boxed.Set(i, t.At(i))
	}
	boxed.SetScratch(t.Scratch())
	return boxed
}

// Scatter writes source to positions of a writable tensor, as Holding allows, and gives the tensor.
func Scatter(to *num.Tensor, positions []int, source *num.Tensor) *num.Tensor {
	to = Holding(to, source.Kind())
	to.Scatter(positions, Holding(source, to.Kind()))
	return to
}
