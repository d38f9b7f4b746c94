package trace

import (
	"slices"

	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/affine"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/scf"
	"fhelab/compiler/dialect/tensorext"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/loops"
	"fhelab/passes/packing/internal/graph"
)

// loop unrolls a loop by its own meaning, unless it is to be kept or its bounds are not known.
func (t *tracer) loop(l loops.Loop, own interp.Meaning) interp.Meaning {
	told := false
	return func(c *interp.Call) {
		t.op, t.g.From = l.Op, l.Op
		bounds := c.In[:l.FirstInit()]
		if slices.ContainsFunc(bounds, isSecret) {
			panic(l.Errorf("has a secret bound, which takes comparisons that BGV, BFV and CKKS lack").WithHint("--mlir-to-cggi compiles it"))
		}
		unknown := slices.ContainsFunc(bounds, isTraced)
		if unknown || t.KeepLoops && t.Facts.Any(l.Results) {
			why := t.obstacle(l, unknown)
			switch {
			case why == "":
				t.keep(c, l)
				return
			case unknown:
				panic(l.Errorf("has a bound that is not constant, and cannot stay a loop since %s", why).WithHint("make the bounds constants"))
			case !told:
				told = true
				diag.Noticef(t.ctx, "%s: the loop is unrolled in spite of keep-loops, since %s", l.Pos, why)
			}
		}
		t.repeats++
		own(c)
		t.repeats--
		for i := 0; i < len(c.Out) && t.repeats == 0; i++ {
			c.Out[i] = t.force(c.Out[i])
			t.credit(l.Op, nil, c.Out[i])
		}
	}
}

// obstacle says why a loop cannot carry whole ciphertexts, or is empty. One that must stay a
// loop may also do what is far dearer rolled than unrolled.
func (t *tracer) obstacle(l loops.Loop, must bool) string {
	if !l.IsPure() || len(l.Results) == 0 {
		return "it has side effects"
	}
	for _, result := range l.Results {
		if !t.Facts.Of(result) || !traceable(result.Type.Stored()) || result.Type.Stored().Len() == 0 {
			return "it carries a value that is never secret"
		}
	}
	if must {
		return ""
	}
	varying := map[*ir.Value]bool{l.Induction(): true}
	for op := range l.Walk() {
		if op == l.Op || !slices.ContainsFunc(op.Operands(), func(v *ir.Value) bool { return varying[v] }) {
			continue
		}
		if _, nested := loops.Of(op); nested {
			return "its counter bounds another loop"
		}
		if op.Def.Dialect() == "tensor" && t.Facts.Any(op.Operands()) {
			return "its counter picks elements of a secret"
		}
		for _, result := range op.Results {
			varying[result] = op.Def != tensorext.Rotate && !t.Facts.Of(result) && !result.Type.IsShaped()
		}
	}
	return ""
}

// keep traces the body once, with a public counter and a node for each carried value.
func (t *tracer) keep(c *interp.Call, l loops.Loop) {
	loop := &graph.Loop{From: l.Op, Block: t.g.Entry}
	if t.within != nil {
		loop.Block = t.within.Body
	}
	loop.Body = t.g.Nest(loop.Block, l.Induction().Type)
	for i, bound := range c.In[:l.FirstInit()] {
		loop.Bounds = append(loop.Bounds, t.materialize(bound, l.Operand(i).Type))
	}
	stage, depth := 0, 0
	pin := func(values []interp.Value) (nodes []*graph.Node) {
		t.op, t.g.From = l.Op, l.Op
		for i, v := range values {
			n := t.linear(t.vectorOf(v), t.held(l.Results[i].Type))
			n.Pinned, nodes = true, append(nodes, n)
			stage, depth = max(stage, n.Stage+1), max(depth, n.Depth)
		}
		return nodes
	}
	carry := func(kind graph.Kind) (nodes []*graph.Node, values []interp.Value) {
		for _, result := range l.Results {
			n := &graph.Node{Kind: kind, Loop: loop, Stage: stage, Depth: depth}
			nodes, values = append(nodes, n), append(values, t.elementsOf(n, result.Type.Stored()))
		}
		return nodes, values
	}
	loop.Inits = pin(c.In[l.FirstInit():])
	outer, repeats, before := t.within, t.repeats, depth
	t.within, t.repeats = loop, 0
	var values []interp.Value
	loop.Args, values = carry(graph.Carried)
	loop.Yields = pin(c.Run(l.Body(), append([]interp.Value{t.wrap(loop.Body.Args[0])}, values...)...))
	t.within, t.repeats = outer, repeats
	depth = max(before, depth)
	loop.Results, values = carry(graph.Outcome)
	c.Return(values...)
}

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

func (t *tracer) while(c *interp.Call) {
	t.repeats++
	passed := c.Run(c.Op.Regions[0], c.In...)
	for ; passed[0] == int64(1); passed = c.Run(c.Op.Regions[0], c.Run(c.Op.Regions[1], passed[1:]...)...) {
		t.poll()
	}
	if isTraced(passed[0]) {
		panic(c.Op.Errorf("has a condition that is not known while compiling").
			WithHint("write it as a loop with constant bounds; if the condition is secret, --mlir-to-cggi compiles it"))
	}
	t.repeats--
	c.Return(passed[1:]...)
}
