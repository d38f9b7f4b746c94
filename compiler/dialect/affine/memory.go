package affine

import (
	"fhelab/compiler/dialect/internal/indexing"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
)

const fourBytes = "%m = arith.constant dense<[1, 2, 3, 4]> : memref<4xi8>\n"

// Load reads an element. Its first operand is the memref; Indices gives the rest their meaning.
var Load = ir.Define("affine.load", ir.Spec{
	Doc:    "Reads the element of a memref at affine indices.",
	Sig:    "(memref: T memref, operands...: index) -> (result: elem(T))",
	Attrs:  "map: map",
	Verify: checkAccess,
},
	syntax.Custom(func(p *syntax.Parser, s *ir.State) { s.Results = []*ir.Type{parseAccess(p, s).Elem()} }, printAccess),
	syntax.Settle(settleAccess),
	interp.Means(func(c *interp.Call) { c.Out[0] = indexing.Load(c, c.In[0].(*interp.Buffer), accessed(c)) }),
	interp.Example(fourBytes+"affine.load %m[$(1 : index) * 2 + 1] : memref<4xi8>", "4"),
)

// Store writes an element. Its first operands are the element and the memref.
var Store = ir.Define("affine.store", ir.Spec{
	Doc:    "Writes the element of a memref at affine indices.",
	Sig:    "(value: elem(T), memref: T memref, operands...: index) -> ()",
	Attrs:  "map: map",
	Verify: checkAccess,
},
	syntax.Custom(func(p *syntax.Parser, s *ir.State) {
		s.Operands = []*ir.Value{p.Operand()}
		p.Expect(",")
		parseAccess(p, s)
	}, func(p *syntax.Printer, op *ir.Op) {
		p.Print(" ", op.Operand(0), ",")
		printAccess(p, op)
	}),
	syntax.Settle(settleAccess),
	interp.Means(func(c *interp.Call) { indexing.Store(c, c.In[1].(*interp.Buffer), accessed(c), c.In[0]) }),
	interp.Example(fourBytes+"affine.store $(9 : i8), %m[symbol($(1 : index)) + 1] : memref<4xi8>\naffine.load %m[2] : memref<4xi8>", "9"),
)

// Indices gives the indices of a Load or Store, as NewApply does.
func Indices(b *ir.Builder, access *ir.Op) []*ir.Value {
	return NewApply(b, mapOf(access, "map"), access.Group("operands"))
}

func checkAccess(op *ir.Op) error {
	m := mapOf(op, "map")
	if err := checkOperands(m, len(op.Group("operands"))); err != nil {
		return err
	}
	return indexing.CheckIndices(op.Group("memref")[0].Type, len(m.Results))
}

func accessed(c *interp.Call) []interp.Value {
	results := evaluate(mapOf(c.Op, "map"), c.Group("operands"))
	indices := make([]interp.Value, len(results))
	for i, at := range results {
		indices[i] = at
	}
	return indices
}

func parseAccess(p *syntax.Parser, s *ir.State) *ir.Type {
	memref := p.Operand()
	m, operands := p.AffineOfValues(func(expr func()) { p.List("[", "]", expr) })
	s.Operands, s.Attrs = append(append(s.Operands, memref), operands...), s.Attrs.With("map", m)
	p.AttrDict(s)
	p.Expect(":")
	p.TypesOf(memref)
	return memref.Type
}

func printAccess(p *syntax.Printer, op *ir.Op) {
	memref, m := op.Group("memref")[0], mapOf(op, "map")
	p.Print(" ", memref, "[")
	p.AffineOfValues(m.Results, m.Dims, op.Group("operands"))
	p.Text("]")
	p.AttrDict(op, "map")
	p.Print(" : ", memref.Type)
}

func settleAccess(s *ir.State) {
	first := len(s.Def.Operands()) - 1
	if m, ok := s.Attrs.Get("map").(*ir.AffineMap); ok && first+m.Dims+m.Symbols == len(s.Operands) {
		m, operands := spread(m, s.Operands[first:])
		s.Operands, s.Attrs = append(s.Operands[:first], operands...), s.Attrs.With("map", m)
	}
}
