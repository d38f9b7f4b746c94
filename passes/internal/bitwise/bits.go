package bitwise

import (
	"slices"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/memref"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/internal/word/trace"
)

// Type is the type of t's bits: one more dimension, unless its integers are single bits already.
func Type(t, bit *ir.Type) *ir.Type {
	shape := t.Shape()
	if width := t.Elem().Width(); width > 1 {
		shape = append(slices.Clone(shape), width)
	} else if !t.IsShaped() {
		return bit
	}
	return ir.TensorType(shape, bit)
}

// A Reader takes elements and bits out of values, and makes each constant and element once.
type Reader struct {
	*ir.Builder
	numbers  map[ir.NumberAttr]*ir.Value
	elements map[elementOf]*ir.Value
}

type elementOf struct {
	whole    *ir.Value
	position int
}

// NewReader builds with b.
func NewReader(b *ir.Builder) *Reader {
	return &Reader{b, map[ir.NumberAttr]*ir.Value{}, map[elementOf]*ir.Value{}}
}

// Number gives an integer constant.
func (r *Reader) Number(t *ir.Type, v int64) *ir.Value {
	key := ir.IntAttr(v, t)
	if r.numbers[key] == nil {
		r.numbers[key] = arith.Const(r.Builder, t, key.Value)
	}
	return r.numbers[key]
}

// Element gives the element at a row-major position; a scalar is its own.
func (r *Reader) Element(whole *ir.Value, position int) *ir.Value {
	if !whole.Type.IsShaped() {
		return whole
	}
	key := elementOf{whole, position}
	if r.elements[key] == nil {
		var indices []*ir.Value
		for axis, stride := range num.Strides(whole.Type.Shape()) {
			indices = append(indices, r.Number(ir.Index, int64(position/stride%whole.Type.Shape()[axis])))
		}
		if whole.Type.IsMemRef() {
			r.elements[key] = r.Value(memref.Load, whole.Type.Elem(), append([]*ir.Value{whole}, indices...)...)
		} else {
			r.elements[key] = tensor.NewExtract(r.Builder, whole, indices...)
		}
	}
	return r.elements[key]
}

// PublicBit gives a bit of public integers, counted through all elements from the lowest.
func (r *Reader) PublicBit(whole *ir.Value, position int) *ir.Value {
	t := whole.Type.Elem()
	element, i := position/t.Width(), position%t.Width()
	if known := whole.Constant(); known != nil {
		return r.Number(ir.I1, int64(num.BigSigned(trace.ElementAt(known, element), t.Width()).Bit(i)))
	}
	v := r.Element(whole, element)
	if t == ir.Index {
		v = r.Value(arith.IndexCast, ir.I64, v)
	}
	if i > 0 {
		v = r.Value(arith.ShRUI, v.Type, v, r.Number(v.Type, int64(i)))
	}
	if v.Type == ir.I1 {
		return v
	}
	return r.Value(arith.TruncI, ir.I1, v)
}

// Collect makes a value of type t from its elements.
func Collect(b *ir.Builder, t *ir.Type, elements []*ir.Value) *ir.Value {
	switch {
	case !t.IsShaped():
		return elements[0]
	case len(elements) > 1 && !slices.ContainsFunc(elements, func(v *ir.Value) bool { return v != elements[0] }):
		return b.Value(tensor.Splat, t, elements[0])
	}
	return b.Value(tensor.FromElements, t, elements...)
}
