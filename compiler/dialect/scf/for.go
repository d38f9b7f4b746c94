// Package scf is upstream MLIR's structured control flow. Package loops views its For and affine's alike.
package scf

import (
	"errors"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/internal/flow"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/syntax"
)

// Yield ends a region.
var Yield = flow.DefineYield("scf.yield", "Ends a region, and gives its values to the next trip or to the op's results.")

// For is a counted loop. Its operands are the lower bound, the upper bound, the step and the initial values.
var For = ir.Define("scf.for", ir.Spec{
	Doc:     "Runs its body from a lower bound up to, and without, an upper bound, carrying values from trip to trip.",
	Sig:     "(lower: T scalar int, upper: T, step: T, inits...: any) -> (results...: any)",
	Attrs:   "unsignedCmp?: unit",
	Regions: "body",
	Traits:  ir.Pure | ir.HandsOn,
	Verify: func(op *ir.Op) error {
		if op.Operand(0).Type.Width() > 64 {
			return errors.New("counts in at most 64 bits")
		}
		return flow.CheckLoop(op, op.Operand(0).Type, Yield)
	},
},
	syntax.Custom(parseFor, printFor),
	interp.Means(func(c *interp.Call) {
		r, ok := rangeOf(c.Op, c.Int(0), c.Int(1), c.Int(2))
		if !ok {
			c.Failf("needs a positive step, not %d", c.Int(2))
		}
		flow.RunLoop(c, r)
	}),
	flow.LoopEdges,
	flow.SimplifyLoop(ConstantRange),
	interp.Example(`scf.for %i = $(1 : i8) to $(8 : i8) step $(3 : i8) iter_args(%sum = $(100 : i8)) -> (i8) : i8 {
  %next = arith.addi %sum, %i : i8
  scf.yield %next : i8
}`, "112"),
)

func rangeOf(loop *ir.Op, lower, upper, step int64) (flow.Range, bool) {
	width := loop.Operand(0).Type.Width()
	if loop.Attr("unsignedCmp") == nil {
		if step = num.Signed(step, width); step <= 0 {
			return flow.Range{}, false
		}
		return flow.Between(num.Signed(lower, width), num.Signed(upper, width), step), true
	}
	from, to, by := num.Unsigned(lower, width), num.Unsigned(upper, width), int64(num.Unsigned(step, width))
	if to <= from || by == 0 {
		return flow.Range{Lower: int64(from), Step: by}, by != 0
	}
	return flow.Spanning(int64(from), to-from, by), true
}

// ConstantRange gives the values of a For's induction variable, if they are known.
func ConstantRange(loop *ir.Op) (flow.Range, bool) {
	lower, a := arith.IntOf(loop.Operand(0))
	upper, b := arith.IntOf(loop.Operand(1))
	step, c := arith.IntOf(loop.Operand(2))
	if !a || !b || !c {
		return flow.Range{}, false
	}
	return rangeOf(loop, lower, upper, step)
}

// NewFor inserts a For; body builds one trip and gives what it yields.
func NewFor(b *ir.Builder, lower, upper, step *ir.Value, inits []*ir.Value, body func(b *ir.Builder, i *ir.Value, carried []*ir.Value) []*ir.Value) *ir.Op {
	types := ir.TypesOf(inits)
	region := b.Module().NewBlock(append([]*ir.Type{lower.Type}, types...)...)
	loop := b.Create(ir.State{Def: For, Operands: append([]*ir.Value{lower, upper, step}, inits...), Results: types, Regions: []*ir.Block{region}})
	flow.Build(b, region, Yield, func(b *ir.Builder) []*ir.Value { return body(b, region.Args[0], region.Args[1:]) })
	return loop
}

func parseFor(p *syntax.Parser, s *ir.State) {
	if p.Accept("unsigned") {
		s.Attrs = s.Attrs.With("unsignedCmp", ir.UnitAttr{})
	}
	induction := p.Arg()
	p.Location()
	for _, word := range []string{"=", "to", "step"} {
		p.Expect(word)
		s.Operands = append(s.Operands, p.Operand())
	}
	carried := flow.ParseCarried(p, s, "iter_args")
	pos := p.Pos()
	if induction.Type = ir.Index; p.Accept(":") {
		induction.Type = p.Type()
	}
	p.CheckType(pos, s.Operands[0], induction.Type)
	flow.ParseBody(p, s, Yield, append([]syntax.Arg{induction}, carried...)...)
	p.AttrDict(s)
}

func printFor(p *syntax.Printer, op *ir.Op) {
	if op.Attr("unsignedCmp") != nil {
		p.Text(" unsigned")
	}
	induction := op.Body().Args[0]
	p.Print(" ", induction, " = ", op.Operand(0), " to ", op.Operand(1), " step ", op.Operand(2))
	if flow.PrintCarried(p, op, "iter_args"); induction.Type != ir.Index {
		p.Print(" : ", induction.Type)
	}
	flow.PrintBody(p, op.Body())
	p.AttrDict(op, "unsignedCmp")
}
