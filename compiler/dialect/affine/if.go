package affine

import (
	"errors"

	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/internal/flow"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/rewrite"
	"fhelab/compiler/syntax"
)

// If runs one of two regions. Without results, the second may be empty.
var If = ir.Define("affine.if", ir.Spec{
	Doc:     "Runs its first region if its operands are in an affine set, and otherwise its second.",
	Sig:     "(operands...: index) -> (results...: any)",
	Attrs:   "condition: any",
	Regions: "then, else",
	Traits:  ir.Pure | ir.RunsOnce,
	Verify: func(op *ir.Op) error {
		if setOf(op) == nil {
			return errors.New("needs an affine set as its condition")
		}
		if err := checkOperands(&setOf(op).Map, op.NumOperands()); err != nil {
			return err
		}
		return flow.CheckIf(op, Yield)
	},
},
	syntax.Custom(func(p *syntax.Parser, s *ir.State) {
		pos := p.Pos()
		set, ok := p.Attr().(*ir.IntegerSet)
		if !ok {
			p.Fail(diag.Errorf(pos, "expected an affine set"))
		}
		s.Attrs = s.Attrs.With("condition", set)
		parseOperands(p, s, &set.Map)
		flow.ParseIf(p, s, Yield)
	}, func(p *syntax.Printer, op *ir.Op) {
		p.Print(" ", setOf(op))
		printOperands(p, &setOf(op).Map, op.Operands())
		flow.PrintIf(p, op, "condition")
	}),
	interp.Means(func(c *interp.Call) { flow.RunBranch(c, branchFor(c.Op, evaluate(&setOf(c.Op).Map, c.In))) }),
	flow.BranchEdges,
	rewrite.Simplify("known-condition", func(r *rewrite.Rewriter, op *ir.Op) bool {
		constraints, known := constants(&setOf(op).Map, op.Operands())
		return known && flow.TakeBranch(r, op, branchFor(op, constraints))
	}),
	flow.DropIdleResults,
	interp.Example(`affine.if affine_set<(d0) : (d0 >= 2, d0 mod 2 == 0)>($(3 : index)) -> i8 {
  affine.yield $(1 : i8) : i8
} else {
  affine.yield $(2 : i8) : i8
}`, "2"),
)

func setOf(op *ir.Op) *ir.IntegerSet {
	set, _ := op.Attr("condition").(*ir.IntegerSet)
	return set
}

func branchFor(op *ir.Op, constraints []int64) *ir.Block {
	holds := true
	for i, v := range constraints {
		holds = holds && (v == 0 || v > 0 && !setOf(op).Equality[i])
	}
	return flow.Branch(op, holds)
}

// Condition computes an If's condition with arith ops.
func Condition(b *ir.Builder, op *ir.Op) *ir.Value {
	holds := arith.Number(b, ir.I1, 1)
	for i, v := range Expand(b, &setOf(op).Map, op.Operands()) {
		predicate := "sge"
		if setOf(op).Equality[i] {
			predicate = "eq"
		}
		holds = b.Value(arith.AndI, ir.I1, arith.Compare(b, predicate, v, arith.Index(b, 0)), holds)
	}
	return holds
}
