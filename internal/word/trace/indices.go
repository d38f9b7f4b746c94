package trace

import (
	"slices"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/internal/word"
)

// extract reads at indices of which some are unknown.
func (t *Tracer) extract(c *interp.Call, source *num.Tensor, indices []interp.Value) interp.Value {
	width := Width(c.Op, c.Op.Result().Type)
	if source.Len() == 0 {
		c.Failf("reads from a tensor with no elements")
	}
	// The choices are laid out with each axis rounded up to a power of two, so the position needs no arithmetic.
	position, offsets := t.Const(0, 64), []int{0}
	for axis, stride := range slices.Backward(num.Strides(source.Shape())) {
		size, inner := source.Shape()[axis], offsets
		index, known := indices[axis].(int64)
		if offsets = nil; known {
			offsets = shifted(offsets, inner, checkedIndex(c, index, size)*stride)
			continue
		}
		for i := 0; i < size || i&(i-1) != 0; i++ {
			offsets = shifted(offsets, inner, min(i, size-1)*stride)
		}
		digit := t.And(indices[axis].(word.Word), t.Const(int64(len(offsets)/len(inner)-1), 64))
		position = t.Or(position, t.Mul(digit, t.Const(int64(len(inner)), 64)))
	}
	choices := make([]word.Word, len(offsets))
	for i, offset := range offsets {
		choices[i] = t.word(source.At(offset), width)
	}
	return t.value(t.Pick(position, choices))
}

func shifted(to, offsets []int, by int) []int {
	for _, offset := range offsets {
		to = append(to, offset+by)
	}
	return to
}

func checkedIndex(c *interp.Call, index int64, size int) int {
	if index < 0 || index >= int64(size) {
		c.Failf("has the index %d, outside a dimension of size %d", index, size)
	}
	return int(index)
}

// insert gives dest, which is the second operand, with the first at the indices.
func (t *Tracer) insert(c *interp.Call, dest *num.Tensor, indices []interp.Value) *num.Tensor {
	width, strides := Width(c.Op, c.Op.Operand(1).Type), num.Strides(dest.Shape())
	return Assemble(c.Op.Operand(1).Type, func(i int) interp.Value {
		here := t.Const(1, 1)
		for axis, index := range indices {
			here = t.And(here, t.Equal(t.word(index, 64), t.Const(int64(i/strides[axis]%dest.Shape()[axis]), 64)))
		}
		return t.value(t.Select(here, t.word(c.In[0], width), t.word(dest.At(i), width)))
	}).(*num.Tensor)
}

func (t *Tracer) store(c *interp.Call, buffer *interp.Buffer, indices []interp.Value) {
	changed, storage := t.insert(c, buffer.Contents(), indices), buffer.Storage
	elements := make([]any, storage.Len())
	for i := range elements {
		elements[i] = storage.At(i)
	}
	for i, position := range buffer.Positions() {
		elements[position] = changed.At(i)
	}
	// Other views hold the same storage, which may so far have held only numbers.
	*storage = *num.FromScalars(num.Objects, storage.Shape(), elements)
}

// indices applies an op's affine map, if it has one, to its index operands.
func (t *Tracer) indices(op *ir.Op, operands []interp.Value) (indices []interp.Value) {
	m, mapped := op.Attr("map").(*ir.AffineMap)
	if !mapped || op.Def.Dialect() != "affine" {
		return operands
	}
	var build func(e *ir.AffineExpr) word.Word
	build = func(e *ir.AffineExpr) word.Word {
		switch e.Kind {
		case ir.AffineConst:
			return t.Const(e.Value, 64)
		case ir.AffineDim:
			return t.word(operands[e.Value], 64)
		case ir.AffineSymbol:
			return t.word(operands[m.Dims+int(e.Value)], 64)
		case ir.AffineAdd:
			return t.Add(build(e.LHS), build(e.RHS))
		case ir.AffineMul:
			return t.Mul(build(e.LHS), build(e.RHS))
		case ir.AffineMod:
			a, b := build(e.LHS), build(e.RHS)
			return t.Sub(a, t.Mul(t.DivRounded(a, b, true, false), b))
		default:
			return t.DivRounded(build(e.LHS), build(e.RHS), true, e.Kind == ir.AffineCeilDiv)
		}
	}
	for _, e := range m.Results {
		indices = append(indices, t.value(build(e)))
	}
	return indices
}
