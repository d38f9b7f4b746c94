package flow

import (
	"math"
	"slices"

	"fhelab/compiler/dataflow"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/rewrite"
)

// Range is the values of an induction variable: Trips of them, from Lower on and Step apart.
type Range struct{ Lower, Step, Trips int64 }

// Between is the range from lower up to, and without, upper. The step must be positive.
func Between(lower, upper, step int64) Range {
	if upper <= lower {
		return Range{lower, step, 0}
	}
	return Spanning(lower, uint64(upper-lower), step)
}

// Spanning is Between for an upper bound at a distance, which must be positive.
func Spanning(lower int64, distance uint64, step int64) Range {
	return Range{lower, step, int64(min((distance-1)/uint64(step)+1, math.MaxInt64))}
}

// At is the induction variable on a trip, counted from 0.
func (r Range) At(trip int64) int64 { return r.Lower + trip*r.Step }

// Inits are a loop's initial values: its last operands, one for each result.
func Inits(loop *ir.Op) []*ir.Value { return loop.Operands()[loop.NumOperands()-len(loop.Results):] }

// CheckLoop verifies the body and results of a loop with one induction variable.
func CheckLoop(loop *ir.Op, induction *ir.Type, yield *ir.Def) error {
	if err := CheckResults(loop, loop.Group("inits")); err != nil {
		return err
	}
	types := ir.TypesOf(loop.Results)
	return CheckRegion(loop.Body(), append([]*ir.Type{induction}, types...), yield, types)
}

// LoopEdges are those of a loop with one induction variable.
var LoopEdges = dataflow.Forwards(func(loop *ir.Op, edge func(from, to *ir.Value)) {
	for _, from := range [][]*ir.Value{Inits(loop), loop.Body().Last().Operands()} {
		Connect(edge, from, loop.Body().Args[1:])
		Connect(edge, from, loop.Results)
	}
})

// RunLoop runs a loop with one induction variable.
func RunLoop(c *interp.Call, r Range) {
	body := c.Op.Body()
	width := body.Args[0].Type.Width()
	args := append([]interp.Value{nil}, c.In[len(c.In)-len(c.Out):]...)
	for trip := range r.Trips {
		args[0] = num.Wrap(r.At(trip), width)
		copy(args[1:], c.Run(body, args...))
	}
	c.Return(args[1:]...)
}

// Points calls visit with each point of a box of ranges, the last running fastest.
func Points(ranges []Range, visit func(point []interp.Value)) {
	point := make([]interp.Value, len(ranges))
	var sweep func(axis int)
	sweep = func(axis int) {
		if axis == len(ranges) {
			visit(point)
			return
		}
		for trip := range ranges[axis].Trips {
			point[axis] = ranges[axis].At(trip)
			sweep(axis + 1)
		}
	}
	if !slices.ContainsFunc(ranges, func(r Range) bool { return r.Trips == 0 }) {
		sweep(0)
	}
}

// Reinit makes a loop like the one given that takes over its body and has other initial values.
// The caller sees to the body's arguments and yield, and erases the old loop.
func Reinit(b *ir.Builder, loop *ir.Op, inits []*ir.Value) *ir.Op {
	attrs := loop.Attrs
	if sizes := loop.IntsAttr(ir.SegmentsAttr); loop.Def.NeedsSegments() {
		sizes[len(sizes)-1] = len(inits)
		attrs = attrs.With(ir.SegmentsAttr, ir.Segments(sizes...).Value)
	}
	bounds := loop.Operands()[:loop.NumOperands()-len(loop.Results)]
	return b.Create(ir.State{Def: loop.Def, Operands: slices.Concat(bounds, inits), Results: ir.TypesOf(inits), Attrs: attrs, Regions: loop.Regions})
}

// Without gives a list without the entries at the places marked.
func Without[T any](list []T, drop []bool) (kept []T) {
	for i, entry := range list {
		if !drop[i] {
			kept = append(kept, entry)
		}
	}
	return kept
}

// SimplifyLoop gives a loop its patterns; rangeOf gives its range where that is known.
func SimplifyLoop(rangeOf func(*ir.Op) (Range, bool)) ir.Part {
	short := func(r *rewrite.Rewriter, loop *ir.Op) bool {
		trips, known := rangeOf(loop)
		switch {
		case !known || trips.Trips > 1:
			return false
		case trips.Trips == 0:
			return r.Replace(loop, Inits(loop)...)
		}
		first := arith.Number(r.Builder, loop.Body().Args[0].Type, trips.Lower)
		return r.Replace(loop, r.Splice(loop.Body(), append([]*ir.Value{first}, Inits(loop)...))...)
	}
	return ir.Parts(rewrite.Simplify("short-loop", short), rewrite.Simplify("idle-carried-value", dropIdleCarried))
}

// dropIdleCarried removes the carried values that never change, and those that nothing reads.
func dropIdleCarried(r *rewrite.Rewriter, loop *ir.Op) bool {
	body, inits := loop.Body(), Inits(loop)
	yield := body.Last()
	drop := make([]bool, len(inits))
	for i, arg := range body.Args[1:] {
		drop[i] = yield.Operand(i) == arg || yield.Operand(i) == inits[i] || !arg.Used() && !loop.Results[i].Used()
	}
	if !slices.Contains(drop, true) {
		return false
	}
	for i, arg := range body.Args[1:] {
		if drop[i] {
			r.ReplaceUses(arg, inits[i])
		}
	}
	r.Update(yield, func() { yield.SetOperands(Without(yield.Operands(), drop)) })
	body.RemoveArgs(func(i int) bool { return i > 0 && drop[i-1] })
	return replaceKept(r, loop, Reinit(r.Builder, loop, Without(inits, drop)), drop, inits)
}

// replaceKept replaces op by made, which lacks the results marked; others stands in for those.
func replaceKept(r *rewrite.Rewriter, op, made *ir.Op, drop []bool, others []*ir.Value) bool {
	rest := made.Results
	for i := range others {
		if !drop[i] {
			others[i], rest = rest[0], rest[1:]
		}
	}
	return r.Replace(op, others...)
}
