package trace

import (
	"math/bits"
	"slices"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/dialect/tensorext"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/passes/packing/internal/graph"
)

const longestStored = 256

// move runs an op that only moves elements.
func (t *tracer) move(c *interp.Call, own interp.Meaning) {
	op := c.Op
	for i, in := range c.In {
		if _, isForm := in.(*graph.Form); isForm && isIndex(op, i) || op.Def == tensor.Reshape && i == 1 && isTraced(in) {
			t.moveByIndex(c, own, i)
			return
		}
	}
	// A running sum that is stored in every trip is computed now and then, or its copies would be quadratic.
	if f, _ := c.In[0].(*graph.Form); op.Def == tensor.Splat || f.Len() > longestStored && op.Operand(0).OnlyUse() == nil {
		c.In[0] = t.shorten(c.In[0])
	}
	if own(c); len(c.Out) == 1 && !op.Result().Type.IsShaped() {
		c.Out[0] = t.settled(c.Out[0], op.Result().Type)
	}
}

// isIndex reports whether a scalar operand of a moving op says where, rather than what.
func isIndex(op *ir.Op, i int) bool {
	stores := op.Def == tensor.Insert || op.Def == tensor.Splat || op.Name() == "memref.store" || op.Name() == "affine.store"
	return op.Def != tensor.FromElements && (i > 0 || !stores)
}

// mostChoices bounds the elements that are compared to move a secret by an index that is not constant.
const mostChoices = 1 << 24

// moveByIndex moves by an index that is known only at run time. A secret is moved by each index that
// is possible, and the outcomes are weighted by public factors of 0 and 1.
func (t *tracer) moveByIndex(c *interp.Call, own interp.Meaning, at int) {
	op := c.Op
	if isSecret(c.In[at]) {
		panic(op.Errorf("has a secret index, which takes comparisons that BGV, BFV and CKKS lack").WithHint("--mlir-to-cggi compiles it"))
	}
	if op.Def.Dialect() == "tensor" && !slices.ContainsFunc(c.In, isSecret) {
		t.public(c)
		return
	}
	if !slices.Contains([]*ir.Def{tensor.Extract, tensor.Insert, tensor.ExtractSlice, tensor.InsertSlice}, op.Def) || !op.Result().Type.IsStatic() {
		panic(op.Errorf("has an index or size that is not known while compiling").WithHint("make it a constant, or use tensor.extract, insert and their slices"))
	}
	longest := 0
	for _, in := range c.In {
		if whole, ok := in.(*num.Tensor); ok {
			whole.SetScratch(false)
			longest = max(longest, slices.Max(append([]int{0}, whole.Shape()...)))
		}
	}
	if longest*op.Result().Type.Len() > mostChoices {
		panic(op.Errorf("moves too many secret elements by an index that is not constant").WithHint("make the index a constant"))
	}
	elem, index := t.held(op.Result().Type), t.materialize(c.In[at], ir.Index)
	ring := graph.RingOf(elem)
	var first, sum vector
	for place := range longest {
		trial := &interp.Call{Machine: c.Machine, Op: op, In: slices.Clone(c.In), Out: make([]interp.Value, 1)}
		trial.In[at] = int64(place)
		if err := c.Machine.Guard(op.Pos, func() { t.move(trial, own) }); err != nil {
			if place == 0 || t.ctx.Err() != nil {
				panic(err)
			}
			break
		}
		moved := t.vectorOf(trial.Out[0])
		if place == 0 {
			first, sum = moved, moved.like()
			copy(sum.forms, moved.forms)
			continue
		}
		for i, f := range moved.forms {
			if moved.forms[i] = nil; f != first.forms[i] {
				moved.forms[i] = t.g.Sum(ring, t.g.Times(ring, first.forms[i], -1), f)
			}
		}
		constant := t.g.Number(ir.Index, float64(place))
		chosen := t.bit(t.wrap(arith.Compare(t.g.At(index), "eq", index, constant)), elem)
		sum = t.vectorOf(t.add(ring, sum.value(), t.mul(elem, moved.value(), chosen), 1))
	}
	c.Out[0] = sum.value()
}

func (t *tracer) rotate(c *interp.Call, own interp.Meaning) {
	switch {
	case isSecret(c.In[1]):
		panic(c.Op.Errorf("rotates by a secret amount, which BGV, BFV and CKKS cannot").WithHint("make the amount public, or use --mlir-to-cggi"))
	case !isSecret(c.In[0]):
		if isTraced(c.In[1]) {
			t.public(c)
		} else {
			own(c)
		}
	case isTraced(c.In[1]):
		t.g.MovesSlots = true
		c.Out[0] = t.turn(t.vectorOf(c.In[0]), t.materialize(c.In[1], c.Op.Operand(1).Type), t.held(c.Op.Result().Type))
	default:
		t.g.MovesSlots = true
		c.In[0] = t.beforeMoving(c.In[0])
		own(c)
	}
}

// beforeMoving computes a sum of several vectors before it is rotated, rather than rotate each.
func (t *tracer) beforeMoving(value interp.Value) interp.Value {
	if !slices.ContainsFunc(value.(*num.Tensor).Objects(), func(e any) bool { f, _ := e.(*graph.Form); return f.Len() > 1 }) {
		return value
	}
	v := t.vectorOf(value)
	if s := t.summarize(v.forms); s.widest > longForm || s.widest > 1 && s.sources > 1 && s.spendsNoLevel() {
		return t.cut(v, nil).value()
	}
	return value
}

// turn rotates each row by a public amount. A row whose length is no power of two is laid out twice.
func (t *tracer) turn(v vector, amount *ir.Value, elem *ir.Type) interp.Value {
	length := v.shape[len(v.shape)-1]
	if bits.OnesCount(uint(length)) != 1 {
		size := t.g.Number(amount.Type, float64(length))
		rest := t.g.Add(t.g.Op(arith.RemSI, amount.Type, amount, size), size)
		amount = t.g.Op(arith.RemSI, amount.Type, rest, size)
	}
	out := v.like()
	for start := 0; start < len(v.forms); start += length {
		row := slices.Clone(v.forms[start : start+length])
		if bits.OnesCount(uint(length)) != 1 {
			row = append(row, row...)
			row = append(row, make([]*graph.Form, 1<<bits.Len(uint(len(row)))-len(row))...)
		}
		left := t.linear(vector{row, []int{len(row)}, true}, elem)
		left.Pinned = true
		n := &graph.Node{Kind: graph.Turn, Left: left, Amount: amount, Stage: left.Stage + 1, Depth: left.Depth}
		copy(out.forms[start:start+length], t.vectorOf(t.elementsOf(n, ir.TensorType(left.Shape, elem))).forms)
	}
	return out.value()
}

// permute runs the ops that move elements by a table.
func (t *tracer) permute(c *interp.Call) {
	op := c.Op
	from, to := op.Operand(0).Type, op.Result().Type
	if !isSecret(c.In[0]) {
		t.public(c)
		return
	}
	var table *tensorext.Layout
	var err error
	switch {
	case op.Def == tensorext.Remap:
		t.g.MovesSlots = true
		c.In[0] = t.beforeMoving(c.In[0])
		table, err = tensorext.Sources(t.ctx, op)
	case op.Def == tensorext.Unpack:
		table, err = tensorext.LayoutOf(t.ctx, op.Attr("layout"), to, from.Shape())
	case from == to && !isTable(op.Attr("layout")):
		c.Out[0] = c.In[0]
		return
	default:
		table, err = tensorext.LayoutOf(t.ctx, op.Attr("layout"), from, to.Shape())
	}
	if err != nil {
		c.Failf("%v", err)
	}
	in, out := t.vectorOf(c.In[0]), vector{make([]*graph.Form, to.Len()), to.Shape(), to.IsShaped()}
	for slot, element := range slices.Backward(table.Elements) {
		if element >= 0 && op.Def == tensorext.Unpack {
			out.forms[element] = in.forms[slot]
		} else if element >= 0 {
			out.forms[slot] = in.forms[element]
		}
	}
	if c.Out[0] = out.value(); t.held(from) != t.held(to) {
		c.Out[0] = t.convert(nil, c.Out[0], t.held(to), signed)
	}
}

func isTable(layout ir.Attr) bool {
	_, ok := layout.(ir.DictAttr)
	return ok
}
