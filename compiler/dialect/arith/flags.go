package arith

import (
	"strings"

	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
)

// flagAttrs are upstream's hints on overflow, exactness and fast math. They are kept, and ignored when running.
const flagAttrs = "overflowFlags?: any, fastmath?: any, isExact?: unit, nonNeg?: unit, roundingmode?: any"

var roundingModes = []string{"to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"}

var flagWords = []struct{ word, attr string }{
	{"exact", "isExact"}, {"nneg", "nonNeg"}, {"overflow", "overflowFlags"}, {"fastmath", "fastmath"},
}

// ParseFlags reads what may follow an op's operands: overflow<nsw>, fastmath<fast>, exact, nneg, a
// rounding mode, and then its attributes.
func ParseFlags(p *syntax.Parser, s *ir.State) {
	for i, mode := range roundingModes {
		if p.Accept(mode) {
			s.Attrs = s.Attrs.With("roundingmode", ir.IntAttr(int64(i), ir.I32))
		}
	}
	for _, flag := range flagWords {
		if !p.Accept(flag.word) {
			continue
		}
		var value ir.Attr = ir.UnitAttr{}
		if p.Peek("<") {
			value = p.Param("#arith." + flag.word)
		}
		s.Attrs = s.Attrs.With(flag.attr, value)
	}
	p.AttrDict(s)
}

// PrintFlags prints what ParseFlags reads, leaving out the attributes named.
func PrintFlags(p *syntax.Printer, op *ir.Op, except ...string) {
	if len(op.Attrs) == 0 {
		return
	}
	if mode, ok := ir.AsInt(op.Attr("roundingmode")); ok && uint64(mode) < uint64(len(roundingModes)) {
		p.Print(" ", roundingModes[mode])
		except = append(except, "roundingmode")
	}
	for _, flag := range flagWords {
		switch value := op.Attr(flag.attr).(type) {
		case ir.UnitAttr:
			p.Print(" ", flag.word)
		case *ir.DialectAttr:
			text, ours := strings.CutPrefix(ir.Text(value), "#arith."+flag.word+"<")
			if !ours || value.Type != nil {
				continue
			}
			if text != "none>" {
				p.Print(" ", flag.word, "<", text)
			}
		default:
			continue
		}
		except = append(except, flag.attr)
	}
	p.AttrDict(op, except...)
}

// SameTypeForm is "%a, %b flags : type", where the operands and the result have one type. The math
// dialect shares it.
var SameTypeForm = syntax.Custom(
	func(p *syntax.Parser, s *ir.State) { s.Results = []*ir.Type{parseOperands(p, s)} },
	func(p *syntax.Printer, op *ir.Op) { printOperands(p, op) },
)

// parseOperands reads "%a, %b flags : type", and gives the type.
func parseOperands(p *syntax.Parser, s *ir.State) *ir.Type {
	s.Operands = make([]*ir.Value, len(s.Def.Operands()))
	for i := range s.Operands {
		if i > 0 {
			p.Expect(",")
		}
		s.Operands[i] = p.Operand()
	}
	ParseFlags(p, s)
	p.Expect(":")
	pos, t := p.Pos(), p.Type()
	for _, operand := range s.Operands {
		p.CheckType(pos, operand, t)
	}
	return t
}

func printOperands(p *syntax.Printer, op *ir.Op, except ...string) {
	for i := range op.NumOperands() {
		if p.Separator(i); i == 0 {
			p.Text(" ")
		}
		p.Print(op.Operand(i))
	}
	PrintFlags(p, op, except...)
	p.Text(" : ")
	p.Attr(op.Operand(0).Type)
}
