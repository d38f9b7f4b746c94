package affine

import (
	"errors"
	"slices"

	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/internal/flow"
	"fhelab/compiler/dialect/internal/indexing"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/rewrite"
	"fhelab/compiler/syntax"
)

// Yield ends a region.
var Yield = flow.DefineYield("affine.yield", "Ends a region, and gives its values to the next trip or to the op's results.")

// bound names the attribute and operands of a loop's bound, and the word before one of several results.
type bound struct{ attr, group, word string }

var (
	lowerBound = bound{"lowerBoundMap", "lower", "max"}
	upperBound = bound{"upperBoundMap", "upper", "min"}
)

// For is a counted loop. Package loops reads and changes it.
var For = ir.Define("affine.for", ir.Spec{
	Doc:     "Runs its body from a lower bound up to, and without, an upper bound, carrying values from trip to trip. The bounds are affine maps.",
	Sig:     "(lower...: index, upper...: index, inits...: any) -> (results...: any)",
	Attrs:   "lowerBoundMap: map, upperBoundMap: map, step: index",
	Regions: "body",
	Traits:  ir.Pure | ir.HandsOn,
	Verify:  checkFor,
},
	syntax.Custom(parseFor, printFor),
	interp.Means(func(c *interp.Call) {
		lower := evaluate(mapOf(c.Op, lowerBound.attr), c.Group(lowerBound.group))
		upper := evaluate(mapOf(c.Op, upperBound.attr), c.Group(upperBound.group))
		flow.RunLoop(c, flow.Between(slices.Max(lower), slices.Min(upper), c.Op.IntAttr("step")))
	}),
	flow.LoopEdges,
	flow.SimplifyLoop(ConstantRange),
	rewrite.Simplify("constant-bounds", func(r *rewrite.Rewriter, op *ir.Op) bool {
		trips, known := ConstantRange(op)
		return known && op.NumOperands() > len(op.Results) && r.Update(op, func() { SetRange(op, trips) })
	}),
	interp.Example(`affine.for %i = 1 to 8 step 3 iter_args(%sum = $(100 : index)) -> (index) {
  %next = arith.addi %sum, %i : index
  affine.yield %next : index
}`, "112"),
)

func checkFor(op *ir.Op) error {
	for _, b := range []bound{lowerBound, upperBound} {
		if len(mapOf(op, b.attr).Results) == 0 {
			return errors.New("needs a result in the map of each bound")
		}
		if err := checkOperands(mapOf(op, b.attr), len(op.Group(b.group))); err != nil {
			return err
		}
	}
	if op.IntAttr("step") <= 0 {
		return errors.New("needs a positive step")
	}
	return flow.CheckLoop(op, ir.Index, Yield)
}

// ConstantRange gives the values of a For's induction variable, if they are known.
func ConstantRange(loop *ir.Op) (flow.Range, bool) {
	lower, a := constants(mapOf(loop, lowerBound.attr), loop.Group(lowerBound.group))
	upper, b := constants(mapOf(loop, upperBound.attr), loop.Group(upperBound.group))
	if !a || !b {
		return flow.Range{}, false
	}
	return flow.Between(slices.Max(lower), slices.Min(upper), loop.IntAttr("step")), true
}

// Bounds computes a For's bounds with arith ops.
func Bounds(b *ir.Builder, loop *ir.Op) (lower, upper *ir.Value) {
	extreme := func(of bound, pick *ir.Def) *ir.Value {
		values := Expand(b, mapOf(loop, of.attr), loop.Group(of.group))
		for _, v := range values[1:] {
			values[0] = b.Value(pick, ir.Index, values[0], v)
		}
		return values[0]
	}
	return extreme(lowerBound, arith.MaxSI), extreme(upperBound, arith.MinSI)
}

func constantMap(v int64) *ir.AffineMap {
	return &ir.AffineMap{Results: []*ir.AffineExpr{ir.ConstExpr(v)}}
}

// SetRange gives a For constant bounds.
func SetRange(loop *ir.Op, r flow.Range) {
	loop.SetOperands(flow.Inits(loop))
	loop.SetAttr(ir.SegmentsAttr, ir.Segments(0, 0, len(loop.Results)).Value)
	loop.SetAttr(lowerBound.attr, constantMap(r.Lower))
	loop.SetAttr(upperBound.attr, constantMap(max(r.At(r.Trips), r.At(r.Trips-1)+1))) // the first may overflow
	loop.SetAttr("step", ir.IntAttr(r.Step, ir.Index))
}

// NewFor inserts a For with constant bounds; body builds one trip and gives what it yields.
func NewFor(b *ir.Builder, lower, upper, step int, inits []*ir.Value, body func(b *ir.Builder, i *ir.Value, carried []*ir.Value) []*ir.Value) *ir.Op {
	types := ir.TypesOf(inits)
	region := b.Module().NewBlock(append([]*ir.Type{ir.Index}, types...)...)
	loop := b.Create(ir.State{Def: For, Operands: inits, Results: types, Regions: []*ir.Block{region}, Attrs: ir.Dict(
		ir.Named(lowerBound.attr, constantMap(int64(lower))), ir.Named(upperBound.attr, constantMap(int64(upper))),
		ir.Named("step", ir.IntAttr(int64(step), ir.Index)), ir.Segments(0, 0, len(inits)))})
	flow.Build(b, region, Yield, func(b *ir.Builder) []*ir.Value { return body(b, region.Args[0], region.Args[1:]) })
	return loop
}

func parseFor(p *syntax.Parser, s *ir.State) {
	induction := p.Arg()
	induction.Type = ir.Index
	p.Location()
	p.Expect("=")
	lower := lowerBound.parse(p, s)
	p.Expect("to")
	upper, step := upperBound.parse(p, s), int64(1)
	if p.Accept("step") {
		step = p.Int()
	}
	s.Attrs = s.Attrs.With("step", ir.IntAttr(step, ir.Index))
	carried := flow.ParseCarried(p, s, "iter_args")
	indexing.SetSegments(s, lower, upper, len(carried))
	flow.ParseBody(p, s, Yield, append([]syntax.Arg{induction}, carried...)...)
	p.AttrDict(s)
}

// parse reads a bound, and gives the number of its operands.
func (b bound) parse(p *syntax.Parser, s *ir.State) int {
	var m *ir.AffineMap
	switch pos, several := p.Pos(), p.Accept(b.word); {
	case p.Peek("%"):
		m = &ir.AffineMap{Symbols: 1, Results: []*ir.AffineExpr{{Kind: ir.AffineSymbol}}}
		s.Operands = append(s.Operands, p.Operand())
	case p.PeekNumber():
		m = constantMap(p.Int())
	default:
		if m = parseApplied(p, s); len(m.Results) > 1 && !several {
			p.Fail(diag.Errorf(pos, "a bound with several results needs '%s' before it", b.word))
		}
	}
	s.Attrs = s.Attrs.With(b.attr, m)
	return m.Dims + m.Symbols
}

func (b bound) print(p *syntax.Printer, op *ir.Op) {
	m, operands := mapOf(op, b.attr), op.Group(b.group)
	switch first := m.Results[0]; {
	case len(m.Results) > 1:
		p.Print(b.word, " ")
	case first.Kind == ir.AffineConst && len(operands) == 0:
		p.Print(first.Value)
		return
	case first.Kind == ir.AffineSymbol && len(operands) == 1:
		p.Print(operands)
		return
	}
	p.Print(m)
	printOperands(p, m, operands)
}

func printFor(p *syntax.Printer, op *ir.Op) {
	p.Print(" ", op.Body().Args[0], " = ")
	lowerBound.print(p, op)
	p.Text(" to ")
	upperBound.print(p, op)
	if step := op.IntAttr("step"); step != 1 {
		p.Print(" step ", step)
	}
	flow.PrintCarried(p, op, "iter_args")
	flow.PrintBody(p, op.Body())
	p.AttrDict(op, lowerBound.attr, upperBound.attr, "step")
}
