package trace

import (
	"math/bits"
	"slices"

	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/internal/word"
)

// elemOf is the type of the elements that an op reads or writes.
func elemOf(access *ir.Op) *ir.Type { return access.Operand(0).Type.Elem() }

func viewOf(t *num.Tensor) *interp.Buffer {
	return &interp.Buffer{Storage: t, Shape: t.Shape(), Strides: num.Strides(t.Shape())}
}

// reach gives the part of a view that indices can name: an axis is left for each unknown one. It is nil if a
// known index is out of bounds, which is an error unless an unknown condition may guard it.
func (t *Tracer) reach(c *interp.Call, view *interp.Buffer, indices []interp.Value) (part *interp.Buffer, open []word.Word) {
	part = &interp.Buffer{Storage: view.Storage, Offset: view.Offset}
	for axis, size := range view.Shape {
		switch index, known := indices[axis].(int64); {
		case !known && size > 0:
			part.Shape, part.Strides = append(part.Shape, size), append(part.Strides, view.Strides[axis])
			open = append(open, indices[axis].(word.Word))
		case index >= 0 && index < int64(size):
			part.Offset += int(index) * view.Strides[axis]
		case t.side == nil:
			c.Failf("has the index %d, outside a dimension of size %d", index, size)
		default:
			return nil, nil
		}
	}
	return part, open
}

// read gives the element at indices of which some are unknown.
func (t *Tracer) read(c *interp.Call, view *interp.Buffer, indices []interp.Value) interp.Value {
	part, open := t.reach(c, view, indices)
	if part == nil {
		return elemOf(c.Op).Zero()
	}
	// The choices are laid out with each axis rounded up to a power of two, so the position needs no arithmetic.
	position, offsets := t.index(0), []int{part.Offset}
	for axis, size := range slices.Backward(part.Shape) {
		inner, padded := offsets, 1<<bits.Len(uint(size-1))
		offsets = nil
		for i := range padded {
			for _, offset := range inner {
				offsets = append(offsets, offset+min(i, size-1)*part.Strides[axis])
			}
		}
		position = t.Or(position, t.Mul(t.And(open[axis], t.index(padded-1)), t.index(len(inner))))
	}
	choices := make([]interp.Value, len(offsets))
	for i, offset := range offsets {
		choices[i] = part.Storage.At(offset)
	}
	c.Spend(len(choices))
	return t.pick(c.Op, elemOf(c.Op), position, choices)
}

// put writes an element at indices of which some are unknown, by writing every cell that they can name.
func (t *Tracer) put(c *interp.Call, view *interp.Buffer, indices []interp.Value, element interp.Value, write func(cell, interp.Value)) {
	part, open := t.reach(c, view, indices)
	if part == nil {
		return
	}
	strides := num.Strides(part.Shape)
	for i, position := range part.Positions() {
		c.Spend(1)
		here := t.Const(1, 1)
		for axis, index := range open {
			here = t.And(here, t.isAt(index, i/strides[axis]%part.Shape[axis], part.Shape[axis]))
		}
		to := cell{part.Storage, position, elemOf(c.Op)}
		write(to, t.choose(c.Op, to.elem, here, element, to.get()))
	}
}

// isAt is the bit index == i, for an index that is taken to be below size.
func (t *Tracer) isAt(index word.Word, i, size int) word.Word {
	return t.Equal(t.And(index, t.index(1<<bits.Len(uint(size-1))-1)), t.index(i))
}

func (t *Tracer) element(c *interp.Call) {
	switch {
	case c.Op.Def == tensor.Extract && slices.ContainsFunc(c.In[1:], isWord):
		c.Return(t.read(c, viewOf(c.Tensor(0)), c.In[1:]))
	case c.Op.Def == tensor.Insert && slices.ContainsFunc(c.In[2:], isWord):
		dest := c.Tensor(1).Clone()
		t.put(c, viewOf(dest), c.In[2:], c.In[0], cell.set)
		c.Return(dest)
	default:
		t.asUsual(c)
	}
}

// gather is the meaning of tensor.gather and tensor.scatter, whose last operands are the whole and the indices.
func (t *Tracer) gather(c *interp.Call) {
	whole, rows := c.Tensor(len(c.In)-2).Clone(), c.Tensor(len(c.In)-1)
	dims, shape := slices.Concat(c.Op.IntsAttr("gather_dims"), c.Op.IntsAttr("scatter_dims")), slices.Clone(whole.Shape())
	for _, axis := range dims {
		shape[axis] = 1
	}
	size, strides, width := num.Count(shape), num.Strides(shape), Width(c.Op, c.Op.Operand(len(c.In)-1).Type)
	indicesOf := func(i int) (indices []interp.Value) {
		for axis := range shape {
			indices = append(indices, int64(i/strides[axis]%shape[axis]))
		}
		for k, axis := range dims {
			indices[axis] = t.value(t.Resize(t.word(rows.At(i/size*len(dims)+k), width), 64, width > 1))
		}
		return indices
	}
	if c.Op.Def == tensor.Gather {
		c.Return(assemble(c.Op, c.Op.Result().Type, func(i int) interp.Value { return t.read(c, viewOf(whole), indicesOf(i)) }))
		return
	}
	for i := range c.Tensor(0).Len() {
		t.put(c, viewOf(whole), indicesOf(i), c.Tensor(0).At(i), cell.set)
	}
	c.Return(whole)
}

// variants runs a meaning for each value of one operand, from 0 up to count.
func variants(c *interp.Call, operand, count int, meaning interp.Meaning) []*num.Tensor {
	results := make([]*num.Tensor, count)
	for i := range results {
		in := slices.Clone(c.In)
		in[operand] = int64(i)
		variant := &interp.Call{Machine: c.Machine, Op: c.Op, In: in, Out: []interp.Value{nil}}
		meaning(variant)
		results[i] = variant.Out[0].(*num.Tensor)
		c.Spend(results[i].Len())
	}
	return results
}

func (t *Tracer) pickTensor(c *interp.Call, position word.Word, among []*num.Tensor) interp.Value {
	return assemble(c.Op, c.Op.Result().Type, func(i int) interp.Value {
		choices := make([]interp.Value, len(among))
		for k, variant := range among {
			choices[k] = variant.At(i)
		}
		c.Spend(len(choices))
		return t.pick(c.Op, elemOf(c.Op), position, choices)
	})
}

// slice takes the first unknown offset of a slice through all its values, and the others in turn.
func (t *Tracer) slice(c *interp.Call) {
	operand := slices.IndexFunc(c.In, isWord)
	if operand < 0 {
		t.asUsual(c)
		return
	}
	first, end := c.Op.GroupSpan("offsets")
	s := tensor.SliceOf(c.Op)
	axis := -1
	for k := first; k <= operand && k < end; k++ {
		axis += 1 + slices.IndexFunc(s.Offsets[axis+1:], func(m tensor.Mixed) bool { return m.Value != nil })
	}
	if operand >= end || s.Sizes[axis].Value != nil || s.Strides[axis].Value != nil || s.Strides[axis].Static < 0 {
		panic(unknownShape(c.Op))
	}
	// An insertion must not write to the tensor that the other variants start from.
	whole, offset := c.Tensor(first-1), c.In[operand].(word.Word)
	c.In[first-1] = whole.Reshape(whole.Shape())
	count := max(1, whole.Shape()[axis]-max(s.Sizes[axis].Static-1, 0)*s.Strides[axis].Static)
	among := variants(c, operand, count, t.slice)
	if c.Op.Def == tensor.ExtractSlice {
		c.Return(t.pickTensor(c, offset, among))
		return
	}
	c.Return(assemble(c.Op, c.Op.Result().Type, func(i int) interp.Value {
		element := whole.At(i)
		for k, variant := range among {
			if !num.Same(variant.At(i), whole.At(i)) {
				element = t.choose(c.Op, elemOf(c.Op), t.isAt(offset, k, count), variant.At(i), element)
			}
		}
		return element
	}))
}

// rotate turns by each bit of an unknown amount in turn.
func (t *Tracer) rotate(c *interp.Call) {
	if !isWord(c.In[1]) {
		t.asUsual(c)
		return
	}
	amount, narrow := c.In[1].(word.Word)
	if !narrow {
		c.Failf("needs a secret amount of at most 64 bits")
	}
	turned := c.Tensor(0)
	length := max(turned.Shape()[len(turned.Shape())-1], 1)
	_, amount = t.DivFloor(t.Resize(amount, 64, amount.Width > 1), t.index(length))
	for i := range bits.Len(uint(length - 1)) {
		bit := t.Resize(t.Shr(amount, t.index(i), false), 1, false)
		turned = t.pickTensor(c, bit, []*num.Tensor{turned, turned.RotateLeft(1 << i)}).(*num.Tensor)
	}
	c.Return(turned)
}
