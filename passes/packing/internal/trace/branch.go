package trace

import (
	"slices"

	"fhelab/compiler/dialect/affine"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/scf"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
)

// branch runs both sides of a condition that is not known, and selects.
func (t *tracer) branch(c *interp.Call) {
	op := c.Op
	if checkSelectable(op); len(op.Results) == 0 {
		return
	}
	condition := c.In[0]
	if op.Def == affine.If {
		if slices.ContainsFunc(c.In, isSecret) {
			panic(refusal(op))
		}
		condition = t.affineCondition(c)
	}
	t.selectResults(c, condition, t.runUnder(c, op.Regions[0], condition, true), t.runUnder(c, op.Regions[1], condition, false))
}

// indexSwitch runs every case of a public index that is not known, and selects.
func (t *tracer) indexSwitch(c *interp.Call) {
	op := c.Op
	if checkSelectable(op); isSecret(c.In[0]) {
		panic(op.Errorf("has a secret index, which takes comparisons that BGV, BFV and CKKS lack").WithHint("--mlir-to-cggi compiles it"))
	}
	index, hit := t.materialize(c.In[0], ir.Index), t.g.Number(ir.I1, 0)
	var conditions []interp.Value
	for _, value := range op.IntsAttr("cases") {
		is := arith.Compare(t.g.At(index), "eq", index, t.g.Number(ir.Index, float64(value)))
		conditions, hit = append(conditions, t.wrap(is)), t.g.Op(arith.OrI, ir.I1, hit, is)
	}
	copy(c.Out, t.runUnder(c, op.Regions[0], t.wrap(hit), false))
	for i, condition := range conditions {
		t.selectResults(c, condition, t.runUnder(c, op.Regions[1+i], condition, true), c.Out)
	}
}

func checkSelectable(op *ir.Op) {
	if !op.IsPure() {
		panic(op.Errorf("has side effects under a condition that is not known while compiling").WithHint("yield the values instead of storing them"))
	}
	for _, result := range op.Results {
		if !traceable(result.Type.Stored()) || result.Type.IsMemRef() {
			panic(op.Errorf("cannot select between values of type %s", result.Type).WithHint("yield numbers, or tensors whose sizes are given"))
		}
	}
}

func (t *tracer) selectResults(c *interp.Call, condition interp.Value, yes, no []interp.Value) {
	t.op, t.g.From = c.Op, c.Op
	for i, result := range c.Op.Results {
		c.Out[i] = t.choose(t.held(result.Type), condition, t.force(yes[i]), t.force(no[i]))
	}
}

// runUnder runs a side of a branch, which is taken if the condition is as given.
func (t *tracer) runUnder(c *interp.Call, side *ir.Block, condition interp.Value, holds bool) []interp.Value {
	defer func(guard *ir.Value) { t.guard = guard }(t.guard)
	if !isSecret(condition) {
		guard := t.materialize(condition, ir.I1)
		if !holds {
			guard = t.g.Op(arith.XOrI, ir.I1, guard, t.g.Number(ir.I1, 1))
		}
		if t.guard != nil {
			guard = t.g.Op(arith.AndI, ir.I1, t.guard, guard)
		}
		t.guard = guard
	}
	return c.Run(side)
}

// guarded makes a public op. Within a branch that is not taken it gives zeros, since it might fail there.
func (t *tracer) guarded(state ir.State) []*ir.Value {
	b := t.g.At(append(slices.Clip(state.Operands), t.guard)...)
	if t.guard == nil {
		return b.Create(state).Results
	}
	return scf.NewIf(b, t.guard, state.Results, func(b *ir.Builder) []*ir.Value { return b.Create(state).Results }, func(b *ir.Builder) (zeros []*ir.Value) {
		for _, result := range state.Results {
			zeros = append(zeros, arith.Number(b, result, 0))
		}
		return zeros
	}).Results
}

// affineCondition computes the condition of an affine.if on a copy of it that has public operands.
func (t *tracer) affineCondition(c *interp.Call) interp.Value {
	var operands []*ir.Value
	for _, in := range c.In {
		operands = append(operands, t.materialize(in, ir.Index))
	}
	b := t.g.At(operands...)
	stand := b.Create(ir.State{Def: c.Op.Def, Operands: operands, Attrs: c.Op.Attrs})
	defer stand.Erase()
	return t.wrap(affine.Condition(b, stand))
}
