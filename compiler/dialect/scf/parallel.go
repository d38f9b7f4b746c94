package scf

import (
	"errors"
	"slices"

	"fhelab/compiler/dataflow"
	"fhelab/compiler/dialect/internal/flow"
	"fhelab/compiler/dialect/internal/indexing"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
)

// ReduceReturn ends a region of Reduce.
var ReduceReturn = ir.Define("scf.reduce.return", ir.Spec{
	Doc: "Gives the combination of two values of a reduction.", Sig: "(value: any) -> ()", Traits: ir.Terminator, Verify: within("scf.reduce"),
}, syntax.Format("$value attr-dict : type($value)"))

// Reduce ends the body of a Parallel.
var Reduce = ir.Define("scf.reduce", ir.Spec{
	Doc:     "Ends the body of an scf.parallel. Each region combines the result so far with an operand.",
	Sig:     "(values...: any) -> ()",
	Regions: "reductions...",
	Traits:  ir.Terminator,
	Verify: func(op *ir.Op) error {
		if len(op.Regions) != op.NumOperands() {
			return errors.New("needs one region for each operand")
		}
		for i, region := range op.Regions {
			t := op.Operand(i).Type
			if err := flow.CheckRegion(region, []*ir.Type{t, t}, ReduceReturn, []*ir.Type{t}); err != nil {
				return err
			}
		}
		return within("scf.parallel")(op)
	},
}, syntax.Custom(func(p *syntax.Parser, s *ir.State) {
	if p.Accept("(") {
		s.Operands = p.Operands()
		p.Expect(":")
		p.TypesOf(s.Operands...)
		p.Expect(")")
	}
	for i := range s.Operands {
		if i > 0 {
			p.Expect(",")
		}
		p.Region(s)
	}
	p.AttrDict(s)
}, func(p *syntax.Printer, op *ir.Op) {
	if op.NumOperands() > 0 {
		p.Print("(", op.Operands(), " : ", ir.TypesOf(op.Operands()), ") ")
	}
	for i, region := range op.Regions {
		p.Separator(i)
		p.Region(region, syntax.WithLabel)
	}
	p.AttrDict(op)
}))

// Parallel is a nest of loops whose trips are independent.
var Parallel = ir.Define("scf.parallel", ir.Spec{
	Doc:     "Runs its body for each point of a box, here in row-major order, and reduces values over them.",
	Sig:     "(lower...: index, upper...: index, step...: index, inits...: any) -> (results...: any)",
	Regions: "body",
	Traits:  ir.Pure,
	Verify: func(op *ir.Op) error {
		loops := len(op.Group("lower"))
		if loops == 0 || len(op.Group("upper")) != loops || len(op.Group("step")) != loops {
			return errors.New("needs two bounds and a step for each of its loops")
		}
		if err := flow.CheckResults(op, op.Group("inits")); err != nil {
			return err
		}
		return flow.CheckRegion(op.Body(), flow.Indices(loops), Reduce, ir.TypesOf(op.Results))
	},
},
	syntax.Custom(parseParallel, printParallel),
	interp.Means(func(c *interp.Call) {
		body, results := c.Op.Body(), slices.Clone(c.Group("inits"))
		flow.Points(box(c, indexing.Ints(c.Group("lower")), indexing.Ints(c.Group("upper")), indexing.Ints(c.Group("step"))), func(point []interp.Value) {
			for i, value := range c.Run(body, point...) {
				results[i] = c.Run(body.Last().Regions[i], results[i], value)[0]
			}
		})
		c.Return(results...)
	}),
	dataflow.Forwards(func(op *ir.Op, edge func(from, to *ir.Value)) {
		reduce := op.Body().Last()
		for i, init := range flow.Inits(op) {
			region := reduce.Regions[i]
			edge(reduce.Operand(i), region.Args[1])
			for _, from := range []*ir.Value{init, region.Last().Operand(0)} {
				edge(from, region.Args[0])
				edge(from, op.Results[i])
			}
		}
	}),
	interp.Example(`scf.parallel (%i) = ($(1 : index)) to ($(6 : index)) step ($(2 : index)) init ($(2 : index)) -> index {
  scf.reduce(%i : index) {
  ^bb0(%a: index, %b: index):
    %product = arith.muli %a, %b : index
    scf.reduce.return %product : index
  }
}`, "30"),
)

func box(c *interp.Call, lower, upper, steps []int) []flow.Range {
	ranges := make([]flow.Range, len(steps))
	for i, step := range steps {
		if step <= 0 {
			c.Failf("needs a positive step, not %d", step)
		}
		ranges[i] = flow.Between(int64(lower[i]), int64(upper[i]), int64(step))
	}
	return ranges
}

func parseParallel(p *syntax.Parser, s *ir.State) {
	args := flow.ParseInductions(p)
	var sizes []int
	for _, word := range []string{"=", "to", "step", "init"} {
		var group []*ir.Value
		if word != "init" || p.Peek(word) {
			p.Expect(word)
			group = p.OperandsIn("(", ")")
		}
		s.Operands, sizes = append(s.Operands, group...), append(sizes, len(group))
	}
	indexing.SetSegments(s, sizes...)
	flow.ParseResults(p, s)
	flow.ParseBody(p, s, Reduce, args...)
	p.AttrDict(s)
}

func printParallel(p *syntax.Printer, op *ir.Op) {
	p.Print(" (", op.Body().Args, ") = (", op.Group("lower"), ") to (", op.Group("upper"), ") step (", op.Group("step"), ")")
	if len(op.Results) > 0 {
		p.Print(" init (", op.Group("inits"), ")")
	}
	flow.PrintResults(p, op)
	flow.PrintBody(p, op.Body())
	p.AttrDict(op)
}
