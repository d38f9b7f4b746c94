package check

import (
	"context"
	"slices"
	"strings"

	"fhelab/compiler/diag"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// run does not use Machine.Observe, under which each insert copies its tensor. So an observer must pass a
// value through kept before it holds on to it.
func run(ctx context.Context, m *ir.Module, entry string, args []interp.Value, observe func(*interp.Call)) ([]interp.Value, error) {
	found, err := eval.FindEntry(m, entry)
	if err != nil {
		return nil, diag.At(m.Top.Pos, err).Because(diag.Unrunnable)
	}
	machine := interp.New(ctx, m)
	dead := deadOps(m)
	fromHeir := slices.ContainsFunc(m.Top.Attrs, func(a ir.NamedAttr) bool { return strings.HasPrefix(a.Name, "backend.") })
	machine.Override = func(op *ir.Op) interp.Meaning {
		meaning := interp.MeaningOf(op.Def)
		switch {
		case dead[op]:
			return func(*interp.Call) {}
		case fromHeir && op.Name() == "tensor.extract" && op.NumOperands() == 2 && op.Operand(1).Constant() != nil:
			meaning = extractCyclically
		case observe == nil:
			return nil
		}
		if meaning == nil || observe == nil {
			return meaning
		}
		return func(c *interp.Call) {
			meaning(c)
			observe(c)
		}
	}
	return found.Run(machine, args)
}

// kept gives a value that no later op will update in place.
func kept(value interp.Value) interp.Value {
	if tensor, ok := value.(*num.Tensor); ok && tensor.Scratch() {
		return tensor.Clone()
	}
	return value
}

// deadOps finds the ops on which nothing depends. They are not run: a pass may leave one behind that
// would fail, such as a read out of bounds, and the answer is right all the same.
func deadOps(m *ir.Module) map[*ir.Op]bool {
	dead := map[*ir.Op]bool{}
	isLive := func(v *ir.Value) bool {
		for use := range v.Uses() {
			if !dead[use.Op] {
				return true
			}
		}
		return false
	}
	for _, op := range slices.Backward(slices.Collect(m.Top.Walk())) {
		if op.Def.Has(ir.Pure) && len(op.Results) > 0 && len(op.Regions) == 0 && !slices.ContainsFunc(op.Results, isLive) {
			dead[op] = true
		}
	}
	return dead
}

// extractCyclically reads a vector as HEIR's vectorizer does, which leaves constant indices beyond
// the end for a later pass to reduce.
func extractCyclically(c *interp.Call) {
	vector := c.Tensor(0)
	if vector.Len() == 0 {
		c.Failf("reads an empty tensor")
	}
	c.Return(vector.At(num.Mod(int(c.Int(1)), vector.Len())))
}
