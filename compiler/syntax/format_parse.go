package syntax

import (
	"slices"

	"fhelab/compiler/diag"
	"fhelab/compiler/ir"
)

// maxGroups is the most operand or result groups of an op with a Format.
const maxGroups = 10

// formatState collects an op's operands and result types by group, in whatever order they are written.
type formatState struct {
	operands [maxGroups][]*ir.Value
	results  [maxGroups][]*ir.Type
}

func (p *Parser) format(elements []element, s *ir.State) {
	def := s.Def
	var f formatState
	p.formatElements(elements, s, &f)
	s.Operands = slices.Concat(f.operands[:len(s.Def.Operands())]...)
	if def.NeedsSegments() {
		sizes := make([]int, len(def.Operands()))
		for i, group := range f.operands[:len(sizes)] {
			sizes[i] = len(group)
		}
		s.Attrs = s.Attrs.With(ir.SegmentsAttr, ir.Segments(sizes...).Value)
	}
	for len(s.Regions) < len(def.RegionNames()) {
		p.EmptyRegion(s)
	}
	if s.Results == nil {
		s.Results = p.inferResults(s, &f)
	}
}

func (p *Parser) inferResults(s *ir.State, f *formatState) (results []*ir.Type) {
	var bindings ir.Bindings
	for i, group := range f.results[:len(s.Def.Results())] {
		if len(group) > 0 {
			s.Def.Results()[i].Bind(group[0], &bindings)
		}
	}
	for i, group := range f.operands[:len(s.Def.Operands())] {
		if len(group) > 0 {
			s.Def.Operands()[i].Bind(group[0].Type, &bindings)
		}
	}
	for i, written := range f.results[:len(s.Def.Results())] {
		if group := &s.Def.Results()[i]; written == nil && !group.Variadic && !group.Optional {
			if written = []*ir.Type{group.Infer(&bindings)}; written[0] == nil {
				p.Fail(diag.Errorf(s.Pos, "the result type of '%s' is missing", s.Def.Name))
			}
		}
		results = append(results, written...)
	}
	return results
}

func (p *Parser) formatElements(elements []element, s *ir.State, f *formatState) {
	for i := range elements {
		switch e := &elements[i]; e.kind {
		case literalElement:
			p.Expect(e.text)
		case operandElement:
			if group := &s.Def.Operands()[e.index]; group.Variadic {
				f.operands[e.index] = p.Operands()
			} else if !group.Optional || p.Peek("%") {
				f.operands[e.index] = []*ir.Value{p.Operand()}
			}
		case attrElement:
			s.Attrs = s.Attrs.With(e.text, p.formatAttr(s.Def, e.text))
		case regionElement:
			p.Region(s)
		case operandTypeElement:
			p.TypesOf(f.operands[e.index]...)
		case resultTypeElement:
			if s.Def.Results()[e.index].Variadic {
				f.results[e.index] = p.Types()
			} else {
				f.results[e.index] = []*ir.Type{p.Type()}
			}
		case allResultsElement:
			s.Results = p.Types()
		case functionalElement:
			s.Results = p.FunctionalType(slices.Concat(f.operands[:len(s.Def.Operands())]...))
		case attrDictElement, propDictElement:
			p.AttrDict(s)
		case keywordDictElement:
			p.KeywordAttrDict(s)
		case optionalElement:
			if p.startsElement(&e.inner[0], s.Def) {
				p.formatElements(e.inner, s, f)
			}
		}
	}
}

func (p *Parser) formatAttr(def *ir.Def, name string) ir.Attr {
	spec, _ := def.OwnAttr(name)
	if t := spec.NumberType(); t != nil {
		return ir.NumberAttr{Value: p.Number(t), Type: t}
	}
	if spec.Kind == "unit" {
		return ir.UnitAttr{}
	}
	return p.ownAttr(spec)
}

func (p *Parser) startsElement(e *element, def *ir.Def) bool {
	switch e.kind {
	case literalElement:
		return p.Peek(e.text)
	case operandElement:
		return p.Peek("%")
	case regionElement:
		return p.Peek("{")
	case attrElement:
		spec, _ := def.OwnAttr(e.text)
		return slices.Contains(spec.Cases(), p.PeekWord()) || p.PeekNumber() || slices.ContainsFunc([]string{`"`, "@", "#", "["}, p.Peek)
	}
	return p.PeekType()
}
