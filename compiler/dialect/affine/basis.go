package affine

import (
	"fmt"
	"slices"

	"fhelab/compiler/dialect/internal/indexing"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/syntax"
)

var basis = indexing.List{Attr: "static_basis", Group: "basis"}

// checkBasis verifies a basis for so many digits; the size of the first may be left out.
func checkBasis(op *ir.Op, digits int) error {
	length := len(op.IntsAttr(basis.Attr))
	if digits == 0 || length != digits && length != digits-1 {
		return fmt.Errorf("has %d indices, which do not go with a basis of %d", digits, length)
	}
	return basis.Check(op, length)
}

// Radices gives the sizes of all digits but the first, in a call of LinearizeIndex or DelinearizeIndex.
func Radices(c *interp.Call) []int {
	digits := max(len(c.Out), len(c.In)-len(c.Group("basis")))
	sizes := basis.Resolve(c.Op, c.Int)
	if slices.ContainsFunc(sizes, func(size int) bool { return size <= 0 }) {
		c.Failf("needs a positive basis, not %s", indexing.Text(sizes))
	}
	return sizes[len(sizes)-digits+1:]
}

// DelinearizeIndex splits a position into an index.
var DelinearizeIndex = ir.Define("affine.delinearize_index", ir.Spec{
	Doc:    "Splits a row-major position into an index for each size of a basis.",
	Sig:    "(position: index, basis...: index) -> (indices...: index)",
	Attrs:  "static_basis: array<i64>",
	Traits: ir.Pure,
	Verify: func(op *ir.Op) error { return checkBasis(op, len(op.Results)) },
},
	syntax.Custom(func(p *syntax.Parser, s *ir.State) {
		s.Operands = []*ir.Value{p.Operand()}
		p.Expect("into")
		basis.Append(s, indexing.Parse(p, "(", ")"))
		p.AttrDict(s)
		p.Expect(":")
		s.Results = p.Types()
	}, func(p *syntax.Printer, op *ir.Op) {
		p.Print(" ", op.Operand(0))
		indexing.Print(p, " into (", basis.Of(op), ")")
		p.AttrDict(op, basis.Attr)
		p.Print(" : ", ir.TypesOf(op.Results))
	}),
	interp.Means(func(c *interp.Call) {
		rest := c.Int(0)
		for i, size := range slices.Backward(Radices(c)) {
			digit := num.Mod(rest, int64(size))
			c.Out[i+1], rest = digit, (rest-digit)/int64(size)
		}
		c.Out[0] = rest
	}),
	interp.Example("affine.delinearize_index $(23 : index) into (2, 3, $(5 : index)) : index, index, index", "1, 1, 3"),
)

// LinearizeIndex is the inverse of DelinearizeIndex.
var LinearizeIndex = ir.Define("affine.linearize_index", ir.Spec{
	Doc:    "Gives the row-major position of an index, for the sizes of a basis.",
	Sig:    "(indices...: index, basis...: index) -> (position: index)",
	Attrs:  "static_basis: array<i64>, disjoint?: unit",
	Traits: ir.Pure,
	Verify: func(op *ir.Op) error { return checkBasis(op, len(op.Group("indices"))) },
},
	syntax.Custom(func(p *syntax.Parser, s *ir.State) {
		if p.Accept("disjoint") {
			s.Attrs = s.Attrs.With("disjoint", ir.UnitAttr{})
		}
		indices := p.OperandsIn("[", "]")
		p.Expect("by")
		s.Operands = indices
		indexing.SetSegments(s, len(indices), basis.Append(s, indexing.Parse(p, "(", ")")))
		p.AttrDict(s)
		p.Expect(":")
		s.Results = []*ir.Type{p.Type()}
	}, func(p *syntax.Printer, op *ir.Op) {
		if op.Attr("disjoint") != nil {
			p.Text(" disjoint")
		}
		p.Print(" [", op.Group("indices"), "]")
		indexing.Print(p, " by (", basis.Of(op), ")")
		p.AttrDict(op, basis.Attr, "disjoint")
		p.Text(" : index")
	}),
	interp.Means(func(c *interp.Call) {
		position := c.Int(0)
		for i, size := range Radices(c) {
			position = position*int64(size) + c.Int(i+1)
		}
		c.Out[0] = position
	}),
	interp.Example("affine.linearize_index [$(1 : index), $(1 : index), $(3 : index)] by (3, 5) : index", "23"),
)
