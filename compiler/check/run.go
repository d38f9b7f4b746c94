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

func run(ctx context.Context, m *ir.Module, entry string, args []interp.Value, observe func(*interp.Call)) ([]interp.Value, error) {
	found, err := eval.FindEntry(m, entry)
	if err != nil {
		return nil, diag.At(m.Top.Pos, err).Because(diag.Unrunnable)
	}
	machine := interp.New(ctx, m)
	dead := deadOps(m)
	fromHeir := slices.ContainsFunc(m.Top.Attrs, func(a ir.NamedAttr) bool { return strings.HasPrefix(a.Name, "backend.") })
	machine.Override = func(op *ir.Op) interp.Meaning {
		if dead[op] {
			return func(*interp.Call) {}
		}
		if fromHeir && op.Name() == "tensor.extract" && op.NumOperands() == 2 && op.Operand(1).Constant() != nil {
			return extractCyclically
		}
		return nil
	}
	if observe != nil {
		machine.Observe = func(c *interp.Call) {
			if !dead[c.Op] {
				observe(c)
			}
		}
	}
	return found.Run(machine, args)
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
