package syntax

import (
	"fhelab/compiler/diag"
	"fhelab/compiler/ir"
)

// Attr reads an attribute, or a type used as one.
func (p *Parser) Attr() ir.Attr {
	word := p.PeekWord()
	switch {
	case p.PeekNumber() || word == "true" || word == "false":
		return p.numberAttr()
	case p.Peek(`"`):
		return ir.StringAttr(p.Quoted())
	case p.Peek("@"):
		return p.symbolAttr()
	case p.Peek("#"):
		return p.dialectAttr("#")
	case p.Peek("{"):
		return p.Dict()
	case p.Peek("["):
		array := ir.ArrayAttr{}
		p.List("[", "]", func() { array = append(array, p.Attr()) })
		return array
	case p.Peek("<"): // the body of an attribute whose name its op implies
		return ir.Keyword(p.Balanced())
	case p.PeekType():
		return p.Type()
	case !isAttrWord(word):
		p.expected("an attribute")
	}
	switch p.Word() {
	case "unit":
		return ir.UnitAttr{}
	case "dense":
		return p.dense(nil)
	case "dense_resource":
		return p.denseResource(nil)
	case "array":
		return p.array()
	case "affine_map":
		return p.affineMap()
	case "affine_set":
		return p.affineSet()
	case "loc":
		p.Balanced()
		return ir.Keyword("loc(unknown)")
	}
	return ir.Keyword(word + p.Balanced())
}

func isAttrWord(word string) bool {
	switch word {
	case "true", "false", "unit", "dense", "dense_resource", "array", "affine_map", "affine_set", "loc", "strided":
		return true
	}
	return false
}

func (p *Parser) symbolAttr() ir.Attr {
	symbol := ir.SymbolAttr(p.Symbol())
	if !p.Peek("::") {
		return symbol
	}
	text := ir.Text(symbol)
	for p.Accept("::") {
		text += "::" + ir.Text(ir.SymbolAttr(p.Symbol()))
	}
	return ir.Keyword(text)
}

func (p *Parser) array() ir.Attr {
	p.Expect("<")
	pos := p.Pos()
	elem := p.Type()
	if !elem.IsNumber() || elem.Width() > 64 {
		p.Fail(diag.Errorf(pos, "an array holds numbers of at most 64 bits, not %s", elem))
	}
	ints, floats := ir.IntsAttr{Elem: elem}, ir.FloatsAttr{Elem: elem}
	for more := p.Accept(":"); more; more = p.Accept(",") {
		switch v := p.Number(elem).(type) {
		case int64:
			ints.Values = append(ints.Values, v)
		case float64:
			floats.Values = append(floats.Values, v)
		}
	}
	if p.Expect(">"); elem.IsFloat() {
		return floats
	}
	return ints
}

// Dict reads {name = value, flag}.
func (p *Parser) Dict() ir.DictAttr {
	return p.entries(ir.DictAttr{}, "{", "}", func(string) ir.Attr { return p.Attr() })
}

// maxEntries keeps sorted insertion from turning quadratic on a file that no tool would write.
const maxEntries = 4096

func (p *Parser) entries(dict ir.DictAttr, open, end string, value func(name string) ir.Attr) ir.DictAttr {
	p.List(open, end, func() {
		pos := p.Pos()
		name := p.name()
		if dict.Get(name) != nil {
			p.Fail(diag.Errorf(pos, "the attribute '%s' is given twice", name))
		}
		if len(dict) == maxEntries {
			p.Fail(diag.Errorf(pos, "a dictionary has at most %d entries", maxEntries))
		}
		if p.Accept("=") {
			dict = dict.With(name, value(name))
		} else {
			dict = dict.With(name, ir.UnitAttr{})
		}
	})
	return dict
}

// Properties reads an op's own attributes if they come next, as <{a = 1}> or as <a = 1>.
func (p *Parser) Properties(s *ir.State) {
	if !p.Peek("<") {
		return
	}
	start := p.at
	if p.at++; p.Peek("{") {
		p.AttrDict(s)
		p.Expect(">")
		return
	}
	p.at = start
	s.Attrs = p.entries(s.Attrs, "<", ">", func(name string) ir.Attr {
		if spec, own := s.Def.OwnAttr(name); own {
			return p.ownAttr(spec)
		}
		return p.Attr()
	})
}

// AttrDict reads an op's attributes, if any come next, in any of the three spellings. An op whose
// region may stand here must call Properties and Dict itself.
func (p *Parser) AttrDict(s *ir.State) {
	p.Properties(s)
	if p.Peek("{") && !p.Peek("{-#") {
		s.Attrs = p.entries(s.Attrs, "{", "}", func(name string) ir.Attr {
			if spec, _ := s.Def.OwnAttr(name); spec.Kind == "any" {
				return p.ownAttr(spec)
			}
			return p.Attr()
		})
		p.Properties(s)
	}
}

// KeywordAttrDict reads "attributes {...}" if it comes next.
func (p *Parser) KeywordAttrDict(s *ir.State) {
	if p.Accept("attributes") {
		p.AttrDict(s)
	}
}

// ownAttr reads the value of an op's own attribute, which may be shortened since its kind is known.
func (p *Parser) ownAttr(spec ir.AttrSpec) ir.Attr {
	switch {
	case spec.Kind != "" && spec.Kind[0] == '#':
		return p.Param(spec.Kind)
	case spec.Cases() != nil && p.PeekWord() != "":
		pos, word := p.Pos(), p.Word()
		value, ok := spec.Normalize(ir.Keyword(word))
		if !ok {
			p.Fail(diag.Errorf(pos, "'%s' is no %s", word, spec.Name).WithHint("use one of %v", spec.Cases()))
		}
		return value
	}
	return p.Param("")
}
