package scf

import (
	"errors"
	"slices"

	"fhelab/compiler/dataflow"
	"fhelab/compiler/dialect/internal/flow"
	"fhelab/compiler/dialect/internal/indexing"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/syntax"
)

// InParallel ends the body of a Forall.
var InParallel = ir.Define("scf.forall.in_parallel", ir.Spec{
	Doc:     "Ends the body of an scf.forall, and holds what one trip writes to the results.",
	Sig:     "() -> ()",
	Regions: "writes",
	Traits:  ir.Terminator | ir.NoTerminator,
	Verify:  within("scf.forall"),
}, syntax.Format("$writes attr-dict"))

var forallLists = []indexing.List{{Attr: "staticLowerBound", Group: "lower"}, {Attr: "staticUpperBound", Group: "upper"}, {Attr: "staticStep", Group: "step"}}

// Forall is a nest of loops whose trips write parts of its results.
var Forall = ir.Define("scf.forall", ir.Spec{
	Doc:     "Runs its body for each point of a box. Each trip reads the shared outputs as they were at the start, and writes its own parts of the results.",
	Sig:     "(lower...: index, upper...: index, step...: index, outputs...: tensor) -> (results...: tensor)",
	Attrs:   "staticLowerBound: array<i64>, staticUpperBound: array<i64>, staticStep: array<i64>, mapping?: any",
	Regions: "body",
	Traits:  ir.Pure,
	Verify:  checkForall,
},
	syntax.Custom(parseForall, printForall),
	interp.Means(runForall),
	dataflow.Forwards(func(op *ir.Op, edge func(from, to *ir.Value)) {
		flow.Connect(edge, flow.Inits(op), op.Body().Args[forallLoops(op):])
		flow.Connect(edge, flow.Inits(op), op.Results)
		for write := range op.Body().Last().Body().Ops() {
			edge(write.Operand(0), op.Results[write.Operand(1).Index()-forallLoops(op)])
		}
	}),
	interp.Example(`scf.forall (%i) in (3) shared_outs(%out = $(dense<9> : tensor<4xindex>)) -> (tensor<4xindex>) {
  %part = tensor.splat %i : tensor<1xindex>
  scf.forall.in_parallel {
    tensor.parallel_insert_slice %part into %out[%i] [1] [1] : tensor<1xindex> into tensor<4xindex>
  }
}`, "[0, 1, 2, 9]"),
)

func forallLoops(op *ir.Op) int { return len(op.IntsAttr(forallLists[0].Attr)) }

func checkForall(op *ir.Op) error {
	loops := forallLoops(op)
	for _, list := range forallLists {
		if err := list.Check(op, loops); err != nil {
			return err
		}
	}
	if err := flow.CheckResults(op, op.Group("outputs")); err != nil {
		return err
	}
	if err := flow.CheckRegion(op.Body(), append(flow.Indices(loops), ir.TypesOf(op.Results)...), InParallel, nil); err != nil {
		return err
	}
	writes := op.Body().Last().Body()
	for write := range writes.Ops() {
		if write.Def != tensor.ParallelInsertSlice || !slices.Contains(op.Body().Args[loops:], write.Operand(1)) {
			return write.Errorf("must be a tensor.parallel_insert_slice into one of the shared_outs")
		}
	}
	if len(writes.Args) > 0 {
		return errors.New("needs an scf.forall.in_parallel without arguments")
	}
	return nil
}

func runForall(c *interp.Call) {
	body, outputs := c.Op.Body(), c.Group("outputs")
	for i, output := range outputs {
		c.Out[i] = output.(*num.Tensor).Clone()
	}
	resolve := func(i int) []int { return forallLists[i].Resolve(c.Op, c.Int) }
	flow.Points(box(c, resolve(0), resolve(1), resolve(2)), func(point []interp.Value) {
		c.Run(body, slices.Concat(point, outputs)...)
		for write := range body.Last().Body().Ops() {
			i := write.Operand(1).Index() - len(point)
			index := func(operand int) int64 { return c.Read(write.Operand(operand)).(int64) }
			c.Out[i] = indexing.Insert(write, index, c.Read(write.Operand(0)).(*num.Tensor), c.Out[i].(*num.Tensor))
		}
	})
}

func repeated(n, count int) []indexing.Mixed {
	return indexing.Statics(slices.Repeat([]int{n}, count)...)
}

func parseForall(p *syntax.Parser, s *ir.State) {
	args := flow.ParseInductions(p)
	list := func(word string) []indexing.Mixed {
		p.Expect(word)
		return indexing.Parse(p, "(", ")")
	}
	var lists [3][]indexing.Mixed
	if p.Peek("in") {
		lists = [...][]indexing.Mixed{repeated(0, len(args)), list("in"), repeated(1, len(args))}
	} else {
		lists = [...][]indexing.Mixed{list("="), list("to"), list("step")}
	}
	var sizes []int
	for i, l := range forallLists {
		sizes = append(sizes, l.Append(s, lists[i]))
	}
	shared := flow.ParseCarried(p, s, "shared_outs")
	indexing.SetSegments(s, append(sizes, len(shared))...)
	if body := p.Region(s, append(args, shared...)...); body.Empty() || !body.Last().Def.Has(ir.Terminator) {
		ir.AtEnd(body).Create(ir.State{Def: InParallel, Pos: s.Pos, Regions: []*ir.Block{p.Module().NewBlock()}})
	}
	p.AttrDict(s)
}

func printForall(p *syntax.Printer, op *ir.Op) {
	lower, upper, step := forallLists[0].Of(op), forallLists[1].Of(op), forallLists[2].Of(op)
	p.Print(" (", op.Body().Args[:len(lower)], ")")
	if slices.Equal(lower, repeated(0, len(lower))) && slices.Equal(step, repeated(1, len(step))) {
		indexing.Print(p, " in (", upper, ")")
	} else {
		indexing.Print(p, " = (", lower, ")")
		indexing.Print(p, " to (", upper, ")")
		indexing.Print(p, " step (", step, ")")
	}
	flow.PrintCarried(p, op, "shared_outs")
	p.Text(" ")
	p.Region(op.Body(), syntax.Plain)
	p.AttrDict(op, forallLists[0].Attr, forallLists[1].Attr, forallLists[2].Attr)
}
