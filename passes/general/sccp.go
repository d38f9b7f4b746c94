package general

import (
	"slices"

	"fhelab/compiler/dataflow"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/scf"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/pass"
	"fhelab/compiler/rewrite"
)

var _ = pass.Define(pass.Info{
	Name: "sccp",
	Doc: `Propagates constants through loops, branches and calls of private functions.
A branch whose condition turns out constant is replaced by the side that it takes.`,
	Example: `func.func private @scale(%x: i16, %k: i16) -> i16 {
  %twice = arith.addi %k, %k : i16
  %y = arith.muli %x, %twice : i16
  return %y : i16
}
func.func @f(%x: i16) -> i16 {
  %three = arith.constant 3 : i16
  %y = func.call @scale(%x, %three) : (i16, i16) -> i16
  return %y : i16
}`,
}, pass.NoOptions{}, func(c *pass.Context, m *ir.Module, _ pass.NoOptions) error {
	for again := true; again; again = takeKnownBranches(m) {
		propagateConstants(c, m)
	}
	rewrite.EraseDead(m.Top)
	return nil
})

// maxFolded is the size of the largest tensor that is worked out while compiling.
const maxFolded = 1 << 24

func canBeConstant(t *ir.Type) bool {
	return t.IsNumber() || t.IsTensor() && t.Elem().IsNumber() && t.IsStatic() && t.Len() <= maxFolded
}

// evaluate gives the results of an op without regions on known operands, or nil if it must stay.
func evaluate(machine *interp.Machine, op *ir.Op, in []interp.Value) []interp.Value {
	if !op.Def.Has(ir.Pure) || op.Def.Has(ir.NoFold) || len(op.Regions) > 0 || len(op.Results) == 0 || slices.Contains(in, nil) ||
		slices.ContainsFunc(op.Results, func(v *ir.Value) bool { return !canBeConstant(v.Type) }) {
		return nil
	}
	out, _ := machine.Eval(op, in) // a fault belongs to the run that reaches the op
	return out
}

// propagateConstants solves for facts that are a value, or nil for one that varies.
func propagateConstants(c *pass.Context, m *ir.Module) {
	machine := interp.New(c, m)
	facts := dataflow.Solve(m, dataflow.Analysis[interp.Value]{
		Start: func(*ir.Value) interp.Value { return nil },
		Join: func(old, fact interp.Value, _ int) (interp.Value, bool) {
			return nil, old != nil && !num.Same(old, fact)
		},
		Transfer: func(op *ir.Op, in []interp.Value, set func(*ir.Value, interp.Value)) {
			c.Poll()
			if dataflow.EdgesOf(op.Def) != nil && (op.Def != fn.Call || !fn.Callee(op).Body().Empty()) {
				return
			}
			out := evaluate(machine, op, in)
			for i, result := range op.Results {
				if out == nil {
					set(result, nil)
				} else {
					set(result, out[i])
				}
			}
		},
	})
	replace := func(b func() *ir.Builder, values []*ir.Value) {
		for _, v := range values {
			if value := facts.Of(v); value != nil && v.Used() && v.Constant() == nil && canBeConstant(v.Type) {
				v.ReplaceUses(arith.Const(b(), v.Type, value))
			}
		}
	}
	for op := range m.Top.Walk() {
		replace(func() *ir.Builder { return ir.Before(op) }, op.Results)
		for _, region := range op.Regions {
			if op.Def != scf.Forall { // whose arguments name the results that its trips write
				replace(func() *ir.Builder { return ir.AtStart(region) }, region.Args)
			}
		}
	}
}

func takeKnownBranches(m *ir.Module) (changed bool) {
	for _, op := range slices.Collect(m.Top.Walk()) {
		if op.Block() == nil || op.Def != scf.If {
			continue
		}
		if condition, known := arith.IntOf(op.Operand(0)); known {
			var values []*ir.Value
			if side := op.Regions[1-condition]; !side.Empty() {
				values = ir.Before(op).Splice(side, nil)
			}
			op.Replace(values...)
			changed = true
		}
	}
	return changed
}
