package check

import (
	"context"
	"math"
	"slices"
	"strings"

	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/syntax"
)

// trace holds the first result of each op, by its ID, for its first few executions.
type trace struct {
	values map[int][]interp.Value
	order  []*ir.Op
}

func record(ctx context.Context, m *ir.Module, entry string, args []interp.Value) trace {
	const executionsKept = 64
	budget := 1 << 26 // elements
	t := trace{values: map[int][]interp.Value{}}
	// The module has just run on these arguments, so only an interrupt can fail, and Next reports that.
	_, _ = run(ctx, m, entry, args, func(c *interp.Call) {
		seen := t.values[c.Op.ID]
		if len(c.Out) == 0 || len(seen) == executionsKept || budget < 0 {
			return
		}
		if value := cleartext(c.Out[0]); value != nil {
			if len(seen) == 0 {
				t.order = append(t.order, c.Op)
			}
			t.values[c.Op.ID] = append(seen, kept(value))
			budget -= value.Len()
		}
	})
	return t
}

// cleartext gives the numbers in a value, or nil.
func cleartext(value interp.Value) *num.Tensor {
	switch v := value.(type) {
	case int64, float64:
		return num.Splat(nil, v)
	case interp.Opaque:
		return cleartext(v.Cleartext())
	case *num.Tensor:
		if v.Kind() != num.Objects {
			return v
		}
		if v.Len() == 1 {
			return cleartext(v.At(0))
		}
	}
	return nil
}

// locate finds the first op of after whose value is not that of its counterpart in before: itself if
// the step kept it, and otherwise the op that it was made from.
func locate(ctx context.Context, fault *Fault, before, after *ir.Module, entry string, t *trial) {
	was, is := record(ctx, before, entry, t.args), record(ctx, after, entry, t.args)
	counterpart := func(op *ir.Op) int {
		if op.ID >= before.NumOps() && op.Origin != nil {
			return op.Origin.From
		}
		return op.ID
	}
	// Several ops may be made from one. It is enough that one of them has its value; if none has,
	// the last is the one that should have.
	last, faithful := map[int]*ir.Op{}, map[*ir.Op]bool{}
	reproduced := map[int]bool{}
	for _, op := range is.order {
		old := counterpart(op)
		if was.values[old] == nil {
			continue
		}
		if inner := last[old]; inner == nil || inner.Parent() != op { // a wrapper only hands its value on
			last[old] = op
		}
		if t.firstMismatch(is.values[op.ID], was.values[old]) < 0 {
			faithful[op], reproduced[old] = true, true
		}
	}
	suspects := feedingResults(after, entry, faithful)
	for _, op := range is.order {
		if old := counterpart(op); last[old] == op && !reproduced[old] && suspects[op] {
			op, old = t.descend(op, was.op(old), was, is)
			at := t.firstMismatch(is.values[op.ID], was.values[old])
			fault.Pos, fault.Op, fault.Got, fault.Want = op.Pos, lineOf(after, op), show(is.values[op.ID][at]), show(was.values[old][at])
			return
		}
	}
}

func (t trace) op(id int) *ir.Op {
	return t.order[slices.IndexFunc(t.order, func(op *ir.Op) bool { return op.ID == id })]
}

// descend follows a wrong value back for as long as both steps compute it by the same kinds of op. A
// pass that rebuilds a whole expression records only one origin for it. It gives the op where the
// difference starts, and the ID of its counterpart.
func (t *trial) descend(op, old *ir.Op, was, is trace) (*ir.Op, int) {
	for i := 0; op.Def == old.Def && i < min(op.NumOperands(), old.NumOperands()); i++ {
		now, then := op.Operand(i).Op(), old.Operand(i).Op()
		if now == nil || then == nil || now.Def != then.Def || now.Def.Has(ir.ConstantLike) || is.values[now.ID] == nil || was.values[then.ID] == nil {
			continue
		}
		if !slices.ContainsFunc(old.Operands(), func(v *ir.Value) bool {
			return v.Op() != nil && was.values[v.Op().ID] != nil && t.firstMismatch(is.values[now.ID], was.values[v.Op().ID]) < 0
		}) {
			op, old, i = now, then, -1
		}
	}
	return op, old.ID
}

// feedingResults marks the ops from which a wrong value could reach the results without being put right.
func feedingResults(m *ir.Module, entry string, faithful map[*ir.Op]bool) map[*ir.Op]bool {
	found, _ := eval.FindEntry(m, entry)
	marked := map[*ir.Op]bool{}
	for queue := []*ir.Op{found.Func.Body().Last()}; len(queue) > 0; queue = queue[1:] {
		op := queue[0]
		if op == nil || marked[op] || faithful[op] && op.Parent() == found.Func {
			continue
		}
		marked[op] = true
		for _, operand := range op.Operands() {
			queue = append(queue, operand.Op())
		}
		for _, region := range op.Regions {
			queue = append(queue, region.Last())
		}
		if callee := op.StringAttr("callee"); callee != "" && ir.LookupSymbol(op, callee) != nil {
			queue = append(queue, ir.LookupSymbol(op, callee))
		}
	}
	return marked
}

// firstMismatch gives the first execution in which the values disagree, or -1.
func (t *trial) firstMismatch(got, want []interp.Value) int {
	if len(got) != len(want) { // a loop was unrolled or peeled, so executions cannot be paired
		if slices.ContainsFunc(want, func(w interp.Value) bool { return t.holds(got[0].(*num.Tensor), w.(*num.Tensor)) }) {
			return -1
		}
		return 0
	}
	for i := range got {
		if !t.holds(got[i].(*num.Tensor), want[i].(*num.Tensor)) {
			return i
		}
	}
	return -1
}

// holds reports whether got stands for want: element by element, or, where packing has changed the
// size, by having each of its numbers somewhere.
func (t *trial) holds(got, want *num.Tensor) bool {
	if got.Len() == want.Len() {
		return t.allows(eval.Compare([]interp.Value{got.Reshape(want.Shape())}, []interp.Value{want}))
	}
	present := slices.Sorted(slices.Values(numbers(got)))
	return !slices.ContainsFunc(numbers(want), func(v float64) bool {
		at, _ := slices.BinarySearch(present, v-t.slack)
		return at == len(present) || math.Abs(present[at]-v) > t.slack
	})
}

func numbers(t *num.Tensor) []float64 {
	all := slices.Clone(t.Floats())
	for _, v := range t.Ints() {
		all = append(all, float64(v))
	}
	return all
}

func lineOf(m *ir.Module, op *ir.Op) string {
	listing := syntax.List(m, syntax.Options{FoldOver: 16})
	return brief(strings.TrimSpace(strings.Split(listing.Text, "\n")[slices.Index(listing.Ops, op)]))
}
