package secret

import (
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
)

func parseGeneric(p *syntax.Parser, s *ir.State) {
	var ofOperands, ofResults []ir.DictAttr
	optionalDict := func() ir.DictAttr {
		if p.Peek("{") {
			return p.Dict()
		}
		return nil
	}
	if p.Accept("ins") { // the older spelling
		p.Expect("(")
		if s.Operands = p.Operands(); len(s.Operands) > 0 {
			p.Expect(":")
			p.TypesOf(s.Operands...)
		}
		p.Expect(")")
	} else if p.Peek("(") {
		p.List("(", ")", func() {
			operand := p.Operand()
			p.Expect(":")
			p.TypesOf(operand)
			s.Operands, ofOperands = append(s.Operands, operand), append(ofOperands, optionalDict())
		})
	}
	if p.Accept("attrs") {
		p.Expect("=")
		s.Attrs = p.Dict()
	}
	p.EnsureTerminator(s, p.Region(s), Yield)
	if p.Accept("->") {
		if p.Peek("(") {
			p.List("(", ")", func() {
				s.Results = append(s.Results, p.Type())
				ofResults = append(ofResults, optionalDict())
			})
		} else {
			s.Results = []*ir.Type{p.Type()}
		}
	}
	if list := listOf(ofOperands); list != nil {
		s.Attrs = s.Attrs.With(operandAttrs, list)
	}
	if list := listOf(ofResults); list != nil {
		s.Attrs = s.Attrs.With(resultAttrs, list)
	}
}

func printGeneric(p *syntax.Printer, op *ir.Op) {
	p.Print("(")
	for i, operand := range op.Operands() {
		p.Separator(i)
		p.Print(operand, ": ", operand.Type)
		p.Dict(" ", OperandAttrs(op, i))
	}
	p.Print(")")
	p.Dict(" attrs = ", op.Attrs.With(operandAttrs, nil).With(resultAttrs, nil))
	p.Print(" ")
	p.Region(op.Body(), syntax.BodyLabel)
	switch {
	case len(op.Results) == 1 && len(ResultAttrs(op, 0)) == 0:
		p.Print(" -> ", op.Result().Type)
	case len(op.Results) > 0:
		p.Print(" -> (")
		for i, result := range op.Results {
			p.Separator(i)
			p.Print(result.Type)
			p.Dict(" ", ResultAttrs(op, i))
		}
		p.Print(")")
	}
}

// parseValues reads "%a, %b {attributes} : types", any part of which may be missing.
func parseValues(p *syntax.Parser, s *ir.State) {
	p.AttrDict(s)
	read := func() { s.Operands = p.Operands() }
	if s.Def.Has(ir.Terminator) {
		read()
	} else if p.Try(read) != nil { // the name is not yet defined: it is the next op's result
		return
	}
	if len(s.Operands) > 0 {
		p.AttrDict(s)
		p.Expect(":")
		p.TypesOf(s.Operands...)
	}
}

func printValues(p *syntax.Printer, op *ir.Op) {
	if op.NumOperands() > 0 {
		p.Print(" ", op.Operands())
	}
	if p.AttrDict(op); op.NumOperands() > 0 {
		p.Print(" : ", ir.TypesOf(op.Operands()))
	}
}
