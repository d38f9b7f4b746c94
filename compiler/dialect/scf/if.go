package scf

import (
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/internal/flow"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/rewrite"
	"fhelab/compiler/syntax"
)

// If runs one of two regions. Without results, the second may be empty.
var If = ir.Define("scf.if", ir.Spec{
	Doc:     "Runs its first region if the condition holds, and otherwise its second.",
	Sig:     "(condition: i1) -> (results...: any)",
	Regions: "then, else",
	Traits:  ir.Pure | ir.RunsOnce,
	Verify:  func(op *ir.Op) error { return flow.CheckIf(op, Yield) },
},
	syntax.Custom(func(p *syntax.Parser, s *ir.State) {
		s.Operands = []*ir.Value{p.Operand()}
		flow.ParseIf(p, s, Yield)
	}, func(p *syntax.Printer, op *ir.Op) {
		p.Print(" ", op.Operand(0))
		flow.PrintIf(p, op)
	}),
	interp.Means(func(c *interp.Call) { flow.RunBranch(c, flow.Branch(c.Op, c.Int(0) != 0)) }),
	flow.BranchEdges,
	rewrite.Simplify("known-condition", func(r *rewrite.Rewriter, op *ir.Op) bool {
		condition, known := arith.IntOf(op.Operand(0))
		return known && flow.TakeBranch(r, op, flow.Branch(op, condition != 0))
	}),
	flow.DropIdleResults,
	interp.Example(`scf.if $(false) -> (i8) {
  scf.yield $(1 : i8) : i8
} else {
  scf.yield $(2 : i8) : i8
}`, "2"),
)

// NewIf inserts an If; each function builds a region and gives what it yields. Without results,
// otherwise may be nil.
func NewIf(b *ir.Builder, condition *ir.Value, results []*ir.Type, then, otherwise func(b *ir.Builder) []*ir.Value) *ir.Op {
	op := b.Create(ir.State{Def: If, Operands: []*ir.Value{condition}, Results: results, Regions: []*ir.Block{b.Module().NewBlock(), b.Module().NewBlock()}})
	if flow.Build(b, op.Regions[0], Yield, then); otherwise != nil {
		flow.Build(b, op.Regions[1], Yield, otherwise)
	}
	return op
}

// ExecuteRegion runs its region once.
var ExecuteRegion = ir.Define("scf.execute_region", ir.Spec{
	Doc:     "Runs its region once.",
	Sig:     "() -> (results...: any)",
	Attrs:   "no_inline?: unit",
	Regions: "body",
	Traits:  ir.Pure | ir.RunsOnce,
	Verify:  func(op *ir.Op) error { return flow.CheckRegion(op.Body(), nil, Yield, ir.TypesOf(op.Results)) },
},
	syntax.Custom(func(p *syntax.Parser, s *ir.State) {
		if flow.ParseResults(p, s); p.Accept("no_inline") {
			s.Attrs = s.Attrs.With("no_inline", ir.UnitAttr{})
		}
		p.Region(s)
		p.AttrDict(s)
	}, func(p *syntax.Printer, op *ir.Op) {
		if flow.PrintResults(p, op); op.Attr("no_inline") != nil {
			p.Text(" no_inline")
		}
		p.Text(" ")
		p.Region(op.Body(), syntax.Plain)
		p.AttrDict(op, "no_inline")
	}),
	interp.Means(func(c *interp.Call) { flow.RunBranch(c, c.Op.Body()) }),
	flow.BranchEdges,
	rewrite.Simplify("inline-region", func(r *rewrite.Rewriter, op *ir.Op) bool {
		return op.Attr("no_inline") == nil && flow.TakeBranch(r, op, op.Body())
	}),
	interp.Example("scf.execute_region -> i8 {\n  scf.yield $(3 : i8) : i8\n}", "3"),
)
