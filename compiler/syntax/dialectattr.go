package syntax

import (
	"maps"
	"slices"
	"strings"

	"fhelab/compiler/diag"
	"fhelab/compiler/ir"
)

var bodies = map[*ir.AttrDef]func(*Parser) *ir.DialectAttr{}

// DefineBody gives an attribute or type its own parser for what follows the name, and returns def.
func DefineBody(def *ir.AttrDef, parse func(p *Parser) *ir.DialectAttr) *ir.AttrDef {
	bodies[def] = parse
	return def
}

type alias struct {
	value ir.Attr
	size  int // of its text with the aliases in it written out
	depth int
}

// maxExpansion bounds the text that aliases of aliases can stand for, which could grow exponentially.
const maxExpansion = 64 << 20

func (p *Parser) aliasDefinition() {
	sigil := p.text[p.at : p.at+1]
	name := sigil + p.sigilName(sigil, "an alias")
	p.Expect("=")
	start := p.Pos()
	p.expanded, p.aliasDepth = 0, 0
	var value ir.Attr
	switch {
	case sigil == "!":
		value = p.Type()
	case p.Peek("<"): // what a bare body means depends on where it stands
		p.expected("an attribute with its name")
	default:
		value = p.Attr()
	}
	p.aliases[name] = alias{value, p.expanded + p.at - start.Offset, p.aliasDepth + 1}
	clear(p.shapedTypes) // the name may have meant something else before a separator
}

func (p *Parser) useAlias(name string) (ir.Attr, bool) {
	a, ok := p.aliases[name]
	p.expanded += a.size
	p.aliasDepth = max(p.aliasDepth, a.depth+p.depth)
	if p.expanded > max(maxExpansion, 2*len(p.text)) || p.aliasDepth > MaxDepth {
		p.Failf("%s nests deeper than %d, or expands to over %d MB of text", name, MaxDepth, maxExpansion>>20)
	}
	return a.value, ok
}

func (p *Parser) expandAlias(name string) (string, bool) {
	if value, ok := p.useAlias(name); ok {
		return ir.Text(value), true
	}
	return "", false
}

// dialectAttr reads an alias, or a dialect's attribute or type, by the sigil.
func (p *Parser) dialectAttr(sigil string) ir.Attr {
	pos := p.Pos()
	name := p.sigilName(sigil, "a name")
	full := p.text[pos.Offset:p.at]
	if value, ok := p.useAlias(full); ok {
		return value
	}
	opens := p.byteAt(p.at) == '<'
	if !strings.Contains(name, ".") && !opens {
		p.Fail(diag.Errorf(pos, "the alias %s is not defined", full).WithHint("%s",
			diag.Suggest(full, slices.Sorted(maps.Keys(p.aliases)), "define it above its first use: "+full+" = ...")))
	}
	body := &ir.DialectAttr{Name: name}
	if def := ir.LookupAttr(full); def != nil {
		body = p.body(def, pos)
	} else if opens {
		text := p.Balanced()
		body.Params = []ir.NamedAttr{{Value: ir.Keyword(text[1 : len(text)-1])}}
	}
	if sigil == "!" {
		return ir.TypeFrom(body)
	}
	if body.Type == nil && p.Accept(":") {
		body.Type = p.Type()
	}
	return body
}

// Param reads a parameter's value: an attribute, a type or a bare word. If of names a definition,
// such as "#lwe.key", a bare <...> is one of those.
func (p *Parser) Param(of string) ir.Attr {
	if word := p.PeekWord(); word != "" && !isAttrWord(word) && !p.PeekType() {
		return ir.Keyword(p.Word())
	}
	if !p.Peek("<") {
		return p.Attr()
	}
	var body *ir.DialectAttr
	if def := ir.LookupAttr(of); def != nil {
		body = p.body(def, p.Pos())
	} else if text := p.Balanced(); of == "" {
		return ir.Keyword(text)
	} else {
		body = &ir.DialectAttr{Name: of[1:], Params: []ir.NamedAttr{{Value: ir.Keyword(text[1 : len(text)-1])}}}
	}
	if of[0] == '!' {
		return ir.TypeFrom(body)
	}
	return body
}

func (p *Parser) body(def *ir.AttrDef, pos diag.Pos) *ir.DialectAttr {
	p.enter()
	defer p.leave()
	var body *ir.DialectAttr
	if parse := bodies[def]; parse != nil {
		body = parse(p)
	} else {
		body = p.Params(def)
	}
	if def.Verify != nil {
		if err := def.Verify(body); err != nil {
			p.Fail(diag.At(pos, err))
		}
	}
	return body
}

// Params reads <...> as the definition's parameters describe it.
func (p *Parser) Params(def *ir.AttrDef) *ir.DialectAttr {
	pos := p.Pos()
	var params []ir.NamedAttr
	if len(def.Params) > 0 && p.Peek("<") || p.Peek("<>") {
		p.List("<", ">", func() {
			spec := p.paramSpec(def, params)
			params = append(params, ir.Named(spec.Name, p.Param(spec.Of)))
		})
	}
	for _, spec := range def.Params {
		if !spec.Optional && spec.Default == nil && ir.DictAttr(params).Get(spec.Name) == nil {
			p.Fail(diag.Errorf(pos, "%s needs the parameter '%s'", def.Name, spec.Name))
		}
	}
	return def.Attr(params...)
}

// paramSpec reads "name =" if it is there, and says which parameter comes next.
func (p *Parser) paramSpec(def *ir.AttrDef, earlier ir.DictAttr) ir.Param {
	pos, name := p.Pos(), p.PeekWord()
	if p.at += len(name); name == "" || !p.Accept("=") {
		p.at, name = pos.Offset, ""
	}
	var names []string
	for _, spec := range def.Params {
		if free := spec.Variadic || earlier.Get(spec.Name) == nil; free && (spec.Name == name || name == "" && spec.Positional) {
			return spec
		}
		names = append(names, spec.Name)
	}
	p.Fail(diag.Errorf(pos, "%s does not take this parameter here", def.Name).WithHint("its parameters are: %s", strings.Join(names, ", ")))
	return ir.Param{}
}
