package trace

import (
	"math/bits"
	"slices"

	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/tensorext"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/loops"
	"fhelab/compiler/num"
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
	stage, depth, inits, shifts := 0, 0, c.In[l.FirstInit():], revolving(l, c.In[l.FirstInit():])
	pin := func(values []interp.Value) (nodes []*graph.Node) {
		t.op, t.g.From = l.Op, l.Op
		for i, v := range values {
			if shifts[i] != 0 {
				continue
			}
			n := t.linear(t.vectorOf(v), t.held(l.Results[i].Type))
			n.Pinned, nodes = true, append(nodes, n)
			stage, depth = max(stage, n.Stage+1), max(depth, n.Depth)
		}
		return nodes
	}
	carry := func(kind graph.Kind) (nodes []*graph.Node, values []interp.Value) {
		for i, result := range l.Results {
			if shifts[i] != 0 {
				values = append(values, t.revolved(l, t.vectorOf(inits[i]), t.held(result.Type), shifts[i], kind))
				continue
			}
			n := &graph.Node{Kind: kind, Loop: loop, Stage: stage, Depth: depth}
			nodes, values = append(nodes, n), append(values, t.elementsOf(n, result.Type.Stored()))
		}
		return nodes, values
	}
	loop.Inits = pin(inits)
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

// revolving gives, for each carried secret that each trip only rotates, by how much, and else 0. At a
// length that is no power of two every such rotation would spend a level, so the value is not carried,
// but turned from its start in each trip.
func revolving(l loops.Loop, inits []interp.Value) []int {
	shifts := make([]int, len(inits))
	_, known := l.Range()
	for i, carried := range l.Carried() {
		rotation := l.Yield().Operand(i).DefinedBy(tensorext.Rotate)
		if known && l.Induction().Type == ir.Index && rotation != nil && rotation.Operand(0) == carried && isSecret(inits[i]) {
			if length := carried.Type.Shape()[carried.Type.Rank()-1]; bits.OnesCount(uint(length)) != 1 {
				shift, _ := tensorext.ShiftOf(rotation)
				shifts[i] = num.Mod(shift, length)
			}
		}
	}
	if !slices.Contains(shifts, 0) { // the loop must carry something
		shifts[0] = 0
	}
	return shifts
}

// revolved gives such a value as the body finds it, or as the loop leaves it.
func (t *tracer) revolved(l loops.Loop, v vector, elem *ir.Type, shift int, kind graph.Kind) interp.Value {
	span, _ := l.Range()
	if t.g.MovesSlots = true; kind == graph.Outcome {
		return v.value().(*num.Tensor).RotateLeft(shift * int(span.Trips%int64(v.shape[len(v.shape)-1])))
	}
	number := func(n int64) *ir.Value { return t.g.Number(ir.Index, float64(n)) }
	trip := t.g.Op(arith.DivSI, ir.Index, t.g.Op(arith.SubI, ir.Index, t.within.Body.Args[0], number(span.Lower)), number(span.Step))
	return t.turn(v, t.g.Mul(trip, number(int64(shift))), elem)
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
