package syntax

import (
	"strconv"
	"strings"

	"fhelab/compiler/diag"
	"fhelab/compiler/ir"
)

const maxWidth = 1 << 16

var namedTypes = map[string]*ir.Type{
	"index": ir.Index, "f16": ir.F16, "bf16": ir.BF16, "f32": ir.F32, "f64": ir.F64, "none": ir.None,
	"i1": ir.I1, "i8": ir.I8, "i16": ir.I16, "i32": ir.I32, "i64": ir.I64,
}

func integerName(word string) (prefix string, width int, ok bool) {
	prefix = strings.TrimRight(word, "0123456789")
	width, err := strconv.Atoi(word[len(prefix):])
	return prefix, width, err == nil && (prefix == "i" || prefix == "si" || prefix == "ui")
}

// PeekType reports whether a type comes next.
func (p *Parser) PeekType() bool {
	word := p.PeekWord()
	_, _, integer := integerName(word)
	return integer || namedTypes[word] != nil || word == "tensor" || word == "memref" || word == "vector" || p.Peek("!") || p.Peek("(")
}

// Type reads a type.
func (p *Parser) Type() *ir.Type {
	word := p.PeekWord()
	if t := namedTypes[word]; t != nil {
		p.at += len(word)
		return t
	}
	p.enter()
	defer p.leave()
	if prefix, width, ok := integerName(word); ok {
		if width < 1 || width > maxWidth {
			p.Failf("an integer type has from 1 to %d bits", maxWidth)
		}
		p.at += len(word)
		return ir.Integer(prefix, width)
	}
	switch {
	case word == "tensor" || word == "memref" || word == "vector":
		return p.shapedType(word)
	case p.Peek("!"):
		return p.dialectAttr("!").(*ir.Type)
	case p.Peek("("):
		inputs := p.parenthesizedTypes()
		p.Expect("->")
		return ir.FunctionType(inputs, p.ResultTypes())
	}
	p.expected("a type")
	return nil
}

// shapedType remembers types by their text, since a file repeats the same few many times.
func (p *Parser) shapedType(word string) *ir.Type {
	start := p.at
	text := p.text[start:min(start+48, len(p.text))]
	text = text[:strings.IndexByte(text, '>')+1]
	if t := p.shapedTypes[text]; t != nil {
		p.at += len(text)
		return t
	}
	p.Expect(word, "<")
	shape, ranked := p.shape()
	elem := p.Type()
	if elem.IsTensor() || elem.IsFunction() || elem == ir.None {
		p.Fail(diag.Errorf(diag.Pos{Source: p.source, Offset: start}, "a %s cannot hold %s", word, elem))
	}
	var extra []ir.Attr
	for word != "vector" && p.Accept(",") {
		extra = append(extra, p.Attr())
	}
	p.Expect(">")
	var t *ir.Type
	switch word {
	case "tensor":
		t = ir.TensorType(shape, elem, extra...)
	case "memref":
		t = ir.MemRefType(shape, elem, extra...)
	default:
		t = ir.VectorType(shape, elem)
	}
	if !ranked {
		t = t.Unranked()
	}
	if p.at == start+len(text) {
		p.shapedTypes[text] = t
	}
	return t
}

func (p *Parser) shape() (shape []int, ranked bool) {
	for ranked = true; ranked; p.at++ {
		switch c := p.peekByte(); {
		case c == '*' && shape == nil:
			ranked = false
			p.at++
		case c == '?':
			shape = append(shape, ir.Dynamic)
			p.at++
		case isDigit(c):
			end := p.at
			for isDigit(p.byteAt(end)) {
				end++
			}
			size, err := strconv.Atoi(p.text[p.at:end])
			if err != nil || len(shape) == MaxDepth {
				p.Failf("the shape is too large")
			}
			shape, p.at = append(shape, size), end
		default:
			return shape, true
		}
		if p.peekByte() != 'x' {
			p.expected("'x' after a dimension")
		}
	}
	return nil, false
}

func (p *Parser) parenthesizedTypes() (types []*ir.Type) {
	p.List("(", ")", func() { types = append(types, p.Type()) })
	return types
}

// Types reads one or more types separated by commas.
func (p *Parser) Types() []*ir.Type {
	types := []*ir.Type{p.Type()}
	for p.Accept(",") {
		types = append(types, p.Type())
	}
	return types
}

// ResultTypes reads what follows "->": one type, or a list in parentheses.
func (p *Parser) ResultTypes() []*ir.Type {
	if p.Peek("(") {
		return p.parenthesizedTypes()
	}
	return []*ir.Type{p.Type()}
}

// TypesOf reads one type for each value, separated by commas, and checks it.
func (p *Parser) TypesOf(values ...*ir.Value) {
	for i, v := range values {
		if i > 0 {
			p.Expect(",")
		}
		p.CheckType(p.Pos(), v, p.Type())
	}
}

// CheckType fails unless a value has the type written for it at pos.
func (p *Parser) CheckType(pos diag.Pos, v *ir.Value, written *ir.Type) {
	if v.Type == written {
		return
	}
	name := "the operand"
	if v.Name != "" {
		name = "%" + v.Name
	}
	p.Fail(diag.Errorf(pos, "%s has type %s, but is used as %s", name, v.Type, written))
}

// FunctionalType reads (operand types) -> result types, checks the first against the operands and
// gives the second.
func (p *Parser) FunctionalType(operands []*ir.Value) []*ir.Type {
	pos := p.Pos()
	t := p.Type()
	if !t.IsFunction() || len(t.Inputs()) != len(operands) {
		p.Fail(diag.Errorf(pos, "expected a type of the form (...) -> ... with %d operand types", len(operands)))
	}
	for i, v := range operands {
		p.CheckType(pos, v, t.Inputs()[i])
	}
	return t.Results()
}
