package scf

import (
	"errors"
	"slices"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/internal/flow"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/rewrite"
	"fhelab/compiler/syntax"
)

// IndexSwitch runs one region. The first is the default; the others go with the attribute "cases".
var IndexSwitch = ir.Define("scf.index_switch", ir.Spec{
	Doc:     "Runs the region of the case that equals its operand, or else the default.",
	Sig:     "(index: index) -> (results...: any)",
	Attrs:   "cases: array<i64>",
	Regions: "default, cases...",
	Traits:  ir.Pure | ir.RunsOnce,
	Verify: func(op *ir.Op) error {
		cases := op.IntsAttr("cases")
		if slices.Sort(cases); len(cases) != len(op.Regions)-1 || len(slices.Compact(cases)) != len(cases) {
			return errors.New("needs a different case for each region but the default")
		}
		for _, region := range op.Regions {
			if err := flow.CheckRegion(region, nil, Yield, ir.TypesOf(op.Results)); err != nil {
				return err
			}
		}
		return nil
	},
},
	syntax.Custom(parseSwitch, printSwitch),
	interp.Means(func(c *interp.Call) { flow.RunBranch(c, caseFor(c.Op, c.Int(0))) }),
	flow.BranchEdges,
	rewrite.Simplify("known-case", func(r *rewrite.Rewriter, op *ir.Op) bool {
		index, known := arith.IntOf(op.Operand(0))
		return known && flow.TakeBranch(r, op, caseFor(op, index))
	}),
	flow.DropIdleResults,
	interp.Example(`scf.index_switch $(5 : index) -> i8
case 2 { scf.yield $(10 : i8) : i8 }
case 5 { scf.yield $(20 : i8) : i8 }
default { scf.yield $(30 : i8) : i8 }`, "20"),
)

func caseFor(op *ir.Op, index int64) *ir.Block {
	return op.Regions[1+slices.Index(op.IntsAttr("cases"), int(index))]
}

func parseSwitch(p *syntax.Parser, s *ir.State) {
	s.Operands = []*ir.Value{p.Operand()}
	if p.AttrDict(s); p.Accept("->") {
		s.Results = p.Types()
	}
	var cases []int64
	for p.Accept("case") {
		cases = append(cases, p.Int())
		flow.ParseBody(p, s, Yield)
	}
	p.Expect("default")
	flow.ParseBody(p, s, Yield)
	s.Attrs, s.Regions = s.Attrs.With("cases", ir.IntArray(ir.I64, cases)), slices.Concat(s.Regions[len(cases):], s.Regions[:len(cases)])
}

func printSwitch(p *syntax.Printer, op *ir.Op) {
	p.Print(" ", op.Operand(0))
	if p.AttrDict(op, "cases"); len(op.Results) > 0 {
		p.Print(" -> ", ir.TypesOf(op.Results))
	}
	for i, value := range op.IntsAttr("cases") {
		p.NewLine()
		p.Print("case ", value, " ")
		p.Region(op.Regions[i+1], syntax.Plain)
	}
	p.NewLine()
	p.Text("default")
	flow.PrintBody(p, op.Body())
}
