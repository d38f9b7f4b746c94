package scf

import (
	"fmt"

	"fhelab/compiler/dataflow"
	"fhelab/compiler/dialect/internal/flow"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
)

// Condition ends the first region of a While.
var Condition = ir.Define("scf.condition", ir.Spec{
	Doc:    "Passes values on to the body of an scf.while if the condition holds, and otherwise to its results.",
	Sig:    "(condition: i1, values...: any) -> ()",
	Traits: ir.Terminator | ir.HandsOn,
	Verify: within("scf.while"),
}, syntax.Format("($condition) attr-dict (?$values : type($values)?)"))

func within(parent string) func(*ir.Op) error {
	return func(op *ir.Op) error {
		if op.Parent().Name() != parent {
			return fmt.Errorf("must stand directly in an '%s'", parent)
		}
		return nil
	}
}

// While loops as long as its first region says.
var While = ir.Define("scf.while", ir.Spec{
	Doc:     "Runs its first region, and for as long as the scf.condition of that holds, its second and the first again.",
	Sig:     "(inits...: any) -> (results...: any)",
	Regions: "before, after",
	Traits:  ir.Pure | ir.HandsOn,
	Verify: func(op *ir.Op) error {
		inits, results := ir.TypesOf(op.Operands()), ir.TypesOf(op.Results)
		if err := flow.CheckRegion(op.Regions[0], inits, Condition, append([]*ir.Type{ir.I1}, results...)); err != nil {
			return err
		}
		return flow.CheckRegion(op.Regions[1], results, Yield, inits)
	},
},
	syntax.Custom(parseWhile, printWhile),
	interp.Means(func(c *interp.Call) {
		passed := c.Run(c.Op.Regions[0], c.In...)
		for passed[0].(int64) != 0 {
			passed = c.Run(c.Op.Regions[0], c.Run(c.Op.Regions[1], passed[1:]...)...)
		}
		c.Return(passed[1:]...)
	}),
	dataflow.Forwards(func(op *ir.Op, edge func(from, to *ir.Value)) {
		before, after := op.Regions[0], op.Regions[1]
		flow.Connect(edge, op.Operands(), before.Args)
		flow.Connect(edge, after.Last().Operands(), before.Args)
		flow.Connect(edge, before.Last().Operands()[1:], after.Args)
		flow.Connect(edge, before.Last().Operands()[1:], op.Results)
	}),
	interp.Example(`scf.while (%x = $(3 : i8)) : (i8) -> i8 {
  %small = arith.cmpi slt, %x, $(20 : i8) : i8
  scf.condition(%small) %x : i8
} do {
^bb0(%y: i8):
  %twice = arith.addi %y, %y : i8
  scf.yield %twice : i8
}`, "24"),
)

func parseWhile(p *syntax.Parser, s *ir.State) {
	var args []syntax.Arg
	if p.Peek("(") {
		args, s.Operands = flow.ParseAssignments(p)
	}
	p.Expect(":")
	s.Results = p.FunctionalType(s.Operands)
	p.Region(s, args...)
	p.Expect("do")
	p.Region(s)
	p.KeywordAttrDict(s)
}

func printWhile(p *syntax.Printer, op *ir.Op) {
	if op.NumOperands() > 0 {
		p.Text(" ")
		flow.PrintAssignments(p, op.Regions[0].Args, op.Operands())
	}
	p.Print(" : ", ir.FunctionType(ir.TypesOf(op.Operands()), ir.TypesOf(op.Results)), " ")
	p.Region(op.Regions[0], syntax.Plain)
	p.Text(" do ")
	p.Region(op.Regions[1], syntax.WithLabel)
	p.KeywordAttrDict(op)
}
