package indexing

import (
	"fmt"
	"slices"

	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/syntax"
)

// The parts of a Spec that the ops on slices share.
const (
	SliceOperands = "offsets...: index, sizes...: index, strides...: index"
	SliceAttrs    = "static_offsets: array<i64>, static_sizes: array<i64>, static_strides: array<i64>"
)

// The lists of a slice.
var (
	Offsets = List{"static_offsets", "offsets"}
	Sizes   = List{"static_sizes", "sizes"}
	Strides = List{"static_strides", "strides"}
)

// Slice picks, along each axis, Sizes elements that start at Offsets and lie Strides apart.
type Slice struct{ Offsets, Sizes, Strides []Mixed }

// SliceOf reads the slice of an op.
func SliceOf(op *ir.Op) Slice { return Slice{Offsets.Of(op), Sizes.Of(op), Strides.Of(op)} }

// Append adds the slice to an op about to be made, after its single operands.
func (sl Slice) Append(s *ir.State) {
	singles := slices.Repeat([]int{1}, len(s.Operands))
	SetSegments(s, append(singles, Offsets.Append(s, sl.Offsets), Sizes.Append(s, sl.Sizes), Strides.Append(s, sl.Strides))...)
}

// Same reports whether two slices surely pick the same elements.
func (sl Slice) Same(other Slice) bool {
	return slices.Equal(sl.Offsets, other.Offsets) && slices.Equal(sl.Sizes, other.Sizes) && slices.Equal(sl.Strides, other.Strides)
}

// Within reports whether the slice stays inside a shape, as far as its static numbers tell.
func (sl Slice) Within(shape []int) bool {
	for axis, limit := range shape {
		offset, size, stride := sl.Offsets[axis], sl.Sizes[axis], sl.Strides[axis]
		if offset.Static < 0 || size.Static < 0 {
			return false
		}
		if limit != ir.Dynamic && offset.Value == nil && !within(offset.Static, size.Static, stride.Static, limit) {
			return false
		}
	}
	return true
}

func within(offset, size, stride, limit int) bool {
	switch {
	case offset < 0 || size < 0 || offset > limit || offset == limit && size > 0:
		return false
	case size <= 1 || stride == 0:
		return true
	case stride > 0:
		return size-1 <= (limit-1-offset)/stride
	}
	return size-1 <= -(offset / stride)
}

// Window is a Slice whose numbers are known.
type Window struct{ Offsets, Sizes, Strides []int }

// Resolve gives the window of an op that slices a shape, and fails if that is out of bounds.
func Resolve(op *ir.Op, read func(operand int) int64, shape []int) Window {
	w := Window{Offsets.Resolve(op, read), Sizes.Resolve(op, read), Strides.Resolve(op, read)}
	for axis, limit := range shape {
		if !within(w.Offsets[axis], w.Sizes[axis], w.Strides[axis], limit) {
			panic(op.Errorf("is out of bounds: the slice has offsets %s, sizes %s and strides %s, and the shape is %s",
				Text(w.Offsets), Text(w.Sizes), Text(w.Strides), Text(shape)))
		}
	}
	return w
}

// In gives the window's own offset and strides within storage that has the strides given.
func (w Window) In(outer []int) (offset int, strides []int) {
	strides = make([]int, len(outer))
	for axis, stride := range outer {
		offset += w.Offsets[axis] * stride
		strides[axis] = w.Strides[axis] * stride
	}
	return offset, strides
}

// Positions lists the row-major positions that the window picks from a shape.
func (w Window) Positions(shape []int) []int {
	offset, strides := w.In(num.Strides(shape))
	return num.Positions(w.Sizes, strides, offset)
}

// KeptAxes lists the axes of a slice that remain in a type which may leave out some of size 1.
func KeptAxes(sizes, reduced []int) (kept []int, ok bool) {
	for axis, size := range sizes {
		if len(kept) < len(reduced) && reduced[len(kept)] == size {
			kept = append(kept, axis)
		} else if size != 1 {
			return nil, false
		}
	}
	return kept, len(kept) == len(reduced)
}

// Reduced picks from a list with an entry for each axis of an op's slice those that part keeps.
func Reduced(op *ir.Op, part *ir.Type, list []int) []int {
	if part.Rank() == len(list) {
		return list
	}
	kept, _ := KeptAxes(ShapeOf(Sizes.Of(op)), part.Shape())
	return Pick(list, kept)
}

// CheckSlice verifies that an op's slice of whole has the type part.
func CheckSlice(op *ir.Op, whole, part *ir.Type) error {
	if err := CheckAlike(whole, part); err != nil {
		return err
	}
	for _, list := range []List{Offsets, Sizes, Strides} {
		if err := list.Check(op, whole.Rank()); err != nil {
			return err
		}
	}
	slice := SliceOf(op)
	if !slice.Within(whole.Shape()) {
		return fmt.Errorf("has a slice that runs out of the bounds of %s", whole)
	}
	if _, ok := KeptAxes(ShapeOf(slice.Sizes), part.Shape()); !ok {
		return fmt.Errorf("has sizes that give %s, not %s", whole.WithShape(ShapeOf(slice.Sizes)), part)
	}
	return nil
}

// ParseSlice reads [offsets] [sizes] [strides] and the attributes after them.
func ParseSlice(p *syntax.Parser, s *ir.State) {
	Slice{Parse(p, "[", "]"), Parse(p, "[", "]"), Parse(p, "[", "]")}.Append(s)
	p.AttrDict(s)
}

// PrintSlice prints what ParseSlice reads.
func PrintSlice(p *syntax.Printer, op *ir.Op) {
	Print(p, "[", Offsets.Of(op), "] ")
	Print(p, "[", Sizes.Of(op), "] ")
	Print(p, "[", Strides.Of(op), "]")
	p.AttrDict(op, Offsets.Attr, Sizes.Attr, Strides.Attr)
}

// ParseConversion reads ": type to type", with the word given, for an op's first operand and its result.
func ParseConversion(p *syntax.Parser, s *ir.State, word string) {
	p.Expect(":")
	p.TypesOf(s.Operands[0])
	p.Expect(word)
	s.Results = []*ir.Type{p.Type()}
}

// PrintConversion prints what ParseConversion reads.
func PrintConversion(p *syntax.Printer, op *ir.Op, word string) {
	p.Print(" : ", op.Operand(0).Type, " ", word, " ", op.Result().Type)
}

// SliceForm is "%source[offsets] [sizes] [strides] : type to type".
var SliceForm = syntax.Custom(func(p *syntax.Parser, s *ir.State) {
	s.Operands = []*ir.Value{p.Operand()}
	ParseSlice(p, s)
	ParseConversion(p, s, "to")
}, func(p *syntax.Printer, op *ir.Op) {
	p.Print(" ", op.Operand(0))
	PrintSlice(p, op)
	PrintConversion(p, op, "to")
})

// Insert writes part to an op's slice of a writable tensor, and gives the tensor.
func Insert(op *ir.Op, read func(operand int) int64, part, whole *num.Tensor) *num.Tensor {
	w := Resolve(op, read, whole.Shape())
	if !slices.Equal(part.Shape(), Reduced(op, op.Operand(0).Type, w.Sizes)) {
		panic(op.Errorf("puts a tensor of shape %s into a slice of sizes %s", Text(part.Shape()), Text(w.Sizes)))
	}
	return Scatter(whole, w.Positions(whole.Shape()), part)
}
