package trace

import (
	"slices"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/tensorext"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/passes/packing/internal/graph"
)

// reducer gives the type in which a reduction of tensor_ext computes, and whether it adds rather than multiplies.
func (t *tracer) reducer(op *ir.Op) (elem *ir.Type, adds bool) {
	by := tensorext.Reducer(op)
	if op.Result().Type.Elem() == ir.I1 || !slices.Contains([]*ir.Def{arith.AddI, arith.AddF, arith.MulI, arith.MulF}, by) {
		panic(op.Errorf("cannot reduce a secret with '%s'", by.Name).WithHint("--mlir-to-cggi compiles comparisons and bit operations"))
	}
	return t.held(op.Result().Type), by == arith.AddI || by == arith.AddF
}

func (t *tracer) rotateAndReduce(c *interp.Call) {
	op := c.Op
	if !isSecret(c.In[0]) && !isSecret(c.In[len(c.In)-1]) {
		t.public(c)
		return
	}
	elem, adds := t.reducer(op)
	t.g.MovesSlots = true
	in := t.beforeMoving(t.vectorOf(c.In[0]).value()).(*num.Tensor)
	var sum interp.Value = 0.0
	product := &chain{pending: t.waiting(op, elem)}
	for i := range int(op.IntAttr("steps")) {
		t.poll()
		var term interp.Value = in.RotateLeft(i * int(op.IntAttr("period")))
		if len(c.In) > 1 && len(c.Tensor(1).Shape()) == 1 {
			term = t.mul(elem, term, t.formOf(c.Tensor(1).At(i)))
		} else if len(c.In) > 1 {
			term = t.mul(elem, term, c.Tensor(1).Gather(in.Shape(), num.Positions([]int{in.Len()}, []int{1}, i*in.Len())))
		}
		if adds {
			sum = t.add(graph.RingOf(elem), sum, term, 1)
		} else {
			product.factors = append(product.factors, t.vectorOf(term))
		}
	}
	if c.Out[0] = sum; len(product.factors) > 0 {
		c.Out[0] = t.force(product)
	}
}

func (t *tracer) broadcastedReduce(c *interp.Call) {
	if !isSecret(c.In[0]) {
		t.public(c)
		return
	}
	elem, adds := t.reducer(c.Op)
	in, axis := c.Tensor(0), int(c.Op.IntAttr("dimension"))
	shape, strides := in.Shape(), num.Strides(in.Shape())
	lines := slices.Clone(shape)
	lines[axis] = 1
	var total interp.Value = 0.0
	product := &chain{pending: t.waiting(c.Op, elem)}
	for i := range shape[axis] {
		t.poll()
		if part := in.Gather(lines, num.Positions(lines, strides, i*strides[axis])); adds {
			total = t.add(graph.RingOf(elem), total, part, 1)
		} else {
			product.factors = append(product.factors, t.vectorOf(part))
		}
	}
	if !adds {
		total = t.force(product)
	}
	back := num.Strides(lines)
	back[axis] = 0
	c.Out[0] = t.relieve(t.vectorOf(total), in.Len(), in.Len()).value().(*num.Tensor).Gather(shape, num.Positions(shape, back, 0))
}
