// Package flow holds what the ops with regions share: their checks, edges, syntax and simplifications.
package flow

import (
	"fmt"
	"slices"

	"fhelab/compiler/diag"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
)

// DefineYield defines a terminator that hands its operands to an op of its own dialect.
func DefineYield(name, doc string) *ir.Def {
	return ir.Define(name, ir.Spec{
		Doc: doc, Sig: "(values...: any) -> ()", Traits: ir.Terminator | ir.HandsOn,
		Verify: func(op *ir.Op) error {
			if parent := op.Parent().Def; parent.Dialect() != op.Def.Dialect() && !parent.Has(ir.Unregistered) {
				return fmt.Errorf("cannot end a region of '%s'", parent.Name)
			}
			return nil
		},
	}, syntax.Custom(func(p *syntax.Parser, s *ir.State) {
		p.AttrDict(s)
		if s.Operands = p.Operands(); len(s.Operands) > 0 {
			p.AttrDict(s)
			p.Expect(":")
			p.TypesOf(s.Operands...)
		}
	}, func(p *syntax.Printer, op *ir.Op) {
		operands := op.Operands()
		attrsLast := op.Def.Dialect() == "tensor" || op.Def.Dialect() == "linalg" || op.Def.Dialect() == "memref"
		if !attrsLast || len(operands) == 0 {
			p.AttrDict(op)
		}
		if len(operands) > 0 {
			if p.Print(" ", operands); attrsLast {
				p.AttrDict(op)
			}
			p.Print(" : ", ir.TypesOf(operands))
		}
	}))
}

// Indices is a list of count index types.
func Indices(count int) []*ir.Type { return slices.Repeat([]*ir.Type{ir.Index}, count) }

// TypeList writes types in parentheses, for messages.
func TypeList(types []*ir.Type) string {
	var w ir.Writer
	w.Types(types)
	return "(" + string(w.Bytes) + ")"
}

// CheckRegion verifies a region's arguments, its terminator and what that yields.
func CheckRegion(region *ir.Block, args []*ir.Type, terminator *ir.Def, yields []*ir.Type) error {
	if got := ir.TypesOf(region.Args); !slices.Equal(got, args) {
		return fmt.Errorf("needs a region with arguments %s, not %s", TypeList(args), TypeList(got))
	}
	last := region.Last()
	if last == nil || last.Def != terminator {
		return fmt.Errorf("needs a region that ends in '%s'", terminator.Name)
	}
	if got := ir.TypesOf(last.Operands()); !slices.Equal(got, yields) {
		return last.Errorf("gives %s, but its '%s' needs %s", TypeList(got), region.Parent().Name(), TypeList(yields))
	}
	return nil
}

// CheckResults verifies that an op's results have the types of its initial values.
func CheckResults(op *ir.Op, inits []*ir.Value) error {
	if got, want := ir.TypesOf(op.Results), ir.TypesOf(inits); !slices.Equal(got, want) {
		return fmt.Errorf("has results %s, but initial values %s", TypeList(got), TypeList(want))
	}
	return nil
}

// Connect gives an edge from each of one list to its counterpart in another.
func Connect(edge func(from, to *ir.Value), from, to []*ir.Value) {
	for i, v := range from {
		edge(v, to[i])
	}
}

// ParseAssignments reads (%a = %x, %b = %y), and gives the names with the types of their values.
func ParseAssignments(p *syntax.Parser) (args []syntax.Arg, values []*ir.Value) {
	p.List("(", ")", func() {
		arg := p.Arg()
		p.Location()
		p.Expect("=")
		value := p.Operand()
		arg.Type = value.Type
		args, values = append(args, arg), append(values, value)
	})
	return args, values
}

// PrintAssignments prints what ParseAssignments reads.
func PrintAssignments(p *syntax.Printer, args, values []*ir.Value) {
	p.Text("(")
	for i, arg := range args {
		p.Separator(i)
		p.Print(arg, " = ", values[i])
	}
	p.Text(")")
}

// ParseCarried reads "keyword(%a = %x) -> (types)" if it comes next, and adds the operands and results.
func ParseCarried(p *syntax.Parser, s *ir.State, keyword string) []syntax.Arg {
	if !p.Accept(keyword) {
		return nil
	}
	args, inits := ParseAssignments(p)
	pos := p.Pos()
	if ParseResults(p, s); len(s.Results) != len(inits) {
		p.Fail(diag.Errorf(pos, "expected '->' and %d types, one for each of %s", len(inits), keyword))
	}
	for i, init := range inits {
		p.CheckType(pos, init, s.Results[i])
	}
	s.Operands = append(s.Operands, inits...)
	return args
}

// PrintCarried prints what ParseCarried reads.
func PrintCarried(p *syntax.Printer, op *ir.Op, keyword string) {
	if count, args := len(op.Results), op.Body().Args; count > 0 {
		p.Print(" ", keyword)
		PrintAssignments(p, args[len(args)-count:], Inits(op))
		PrintResults(p, op)
	}
}

// ParseResults reads "-> types" if it comes next.
func ParseResults(p *syntax.Parser, s *ir.State) {
	if p.Accept("->") {
		s.Results = p.ResultTypes()
	}
}

// PrintResults prints " -> (types)" if there are results.
func PrintResults(p *syntax.Printer, op *ir.Op) {
	if len(op.Results) > 0 {
		p.Print(" -> (", ir.TypesOf(op.Results), ")")
	}
}

// ParseInductions reads (%i, %j).
func ParseInductions(p *syntax.Parser) (args []syntax.Arg) {
	p.List("(", ")", func() {
		arg := p.Arg()
		p.Location()
		arg.Type = ir.Index
		args = append(args, arg)
	})
	return args
}

// ParseBody reads a region whose terminator may be left out.
func ParseBody(p *syntax.Parser, s *ir.State, terminator *ir.Def, args ...syntax.Arg) {
	p.EnsureTerminator(s, p.Region(s, args...), terminator)
}

// PrintBody prints what ParseBody reads.
func PrintBody(p *syntax.Printer, region *ir.Block) {
	p.Text(" ")
	p.Region(region, syntax.ImplicitTerminator)
}

// Build makes a region from what body builds and gives, for an op that is in place already.
func Build(b *ir.Builder, region *ir.Block, terminator *ir.Def, body func(b *ir.Builder) []*ir.Value) {
	inner := b.In(region)
	inner.Op(terminator, body(inner), nil)
}
