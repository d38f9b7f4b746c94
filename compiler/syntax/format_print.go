package syntax

import (
	"slices"

	"fhelab/compiler/ir"
)

// format prints some elements of a whole format.
func (p *Printer) format(elements, whole []element, op *ir.Op) {
	for i := range elements {
		switch e := &elements[i]; e.kind {
		case optionalElement:
			if first := slices.IndexFunc(e.inner, func(e element) bool { return e.kind != literalElement }); isPresent(&e.inner[first], op) {
				p.format(e.inner, whole, op)
			}
		case propDictElement:
			p.Properties(op, writtenAttrs(whole, op, false)...)
			if !slices.ContainsFunc(whole, func(e element) bool { return e.kind == attrDictElement || e.kind == keywordDictElement }) {
				p.AttrDict(op, writtenAttrs(whole, op, true)...)
			}
		case attrDictElement:
			p.AttrDict(op, writtenAttrs(whole, op, true)...)
		case keywordDictElement:
			p.KeywordAttrDict(op, writtenAttrs(whole, op, true)...)
		default:
			start := len(p.Bytes)
			if e.spaced {
				p.Text(" ")
			}
			before, lines := len(p.Bytes), len(p.lines)
			if p.formatElement(e, op); len(p.Bytes) == before && len(p.lines) == lines {
				p.Bytes = p.Bytes[:start]
			}
		}
	}
}

// writtenAttrs names the attributes that the format prints elsewhere.
func writtenAttrs(elements []element, op *ir.Op, withProperties bool) (names []string) {
	if len(op.Attrs) == 0 {
		return nil
	}
	for _, e := range elements {
		switch {
		case e.kind == attrElement:
			names = append(names, e.text)
		case e.kind == optionalElement:
			names = append(names, writtenAttrs(e.inner, op, withProperties)...)
		case e.kind == propDictElement && withProperties:
			for _, spec := range op.Def.OwnAttrs() {
				names = append(names, spec.Name)
			}
		}
	}
	return names
}

func resultGroup(op *ir.Op, i int) []*ir.Value {
	start, end := ir.Span(op.Def.Results(), i, len(op.Results), nil)
	return op.Results[start:end]
}

func isPresent(e *element, op *ir.Op) bool {
	switch e.kind {
	case attrElement:
		return op.Attr(e.text) != nil
	case regionElement:
		return !op.Regions[e.index].Empty()
	case operandElement, operandTypeElement:
		return len(op.Group(e.text)) > 0
	case resultTypeElement:
		return len(resultGroup(op, e.index)) > 0
	}
	return len(op.Results) > 0
}

func (p *Printer) formatElement(e *element, op *ir.Op) {
	switch e.kind {
	case literalElement:
		p.Text(e.text)
	case operandElement:
		p.Values(op.Group(e.text))
	case attrElement:
		spec, _ := op.Def.OwnAttr(e.text)
		p.ownAttr(spec, op.Attr(e.text))
	case regionElement:
		p.Region(op.Regions[e.index], WithLabel)
	case operandTypeElement:
		p.TypesOf(op.Group(e.text))
	case resultTypeElement:
		p.TypesOf(resultGroup(op, e.index))
	case allResultsElement:
		p.TypesOf(op.Results)
	case functionalElement:
		p.FunctionType(ir.TypesOf(op.Operands()), ir.TypesOf(op.Results))
	}
}

// ownAttr prints a value as short as its known kind allows.
func (p *Printer) ownAttr(spec ir.AttrSpec, value ir.Attr) {
	switch v := value.(type) {
	case ir.UnitAttr:
		if spec.Kind != "unit" {
			p.Attr(v)
		}
	case ir.IntsAttr:
		if values, _ := ir.AsInts(v); spec.Kind != "any" {
			p.Ints(values)
		} else {
			p.Attr(v)
		}
	case ir.NumberAttr:
		if cases := spec.Cases(); cases != nil {
			p.Text(cases[v.Value.(int64)])
		} else if spec.NumberType() != nil {
			p.Number(v.Value, v.Type)
		} else {
			p.Attr(v)
		}
	default:
		p.Attr(v)
	}
}
