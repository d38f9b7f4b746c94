package math

import (
	"strings"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
)

func same(t *ir.Type) []*ir.Type { return []*ir.Type{t} }

// flagged is the form "operands flags : types". Each % of the layout is an operand; the first typed
// of them have their type written, and that of the first gives the results'.
func flagged(layout string, typed int, results func(*ir.Type) []*ir.Type) ir.Part {
	between := strings.Split(layout, "%")[1:]
	return syntax.Custom(func(p *syntax.Parser, s *ir.State) {
		for _, text := range between {
			s.Operands = append(s.Operands, p.Operand())
			p.Expect(strings.Fields(text)...)
		}
		arith.ParseFlags(p, s)
		p.Expect(":")
		p.TypesOf(s.Operands[:typed]...)
		s.Results = results(s.Operands[0].Type)
	}, func(p *syntax.Printer, op *ir.Op) {
		p.Text(" ")
		for i, text := range between {
			p.Print(op.Operand(i), text)
		}
		arith.PrintFlags(p, op)
		p.Print(" : ", ir.TypesOf(op.Operands()[:typed]))
	})
}
