package fn

import (
	"slices"

	"fhelab/compiler/boundary"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
)

var visibilities = []string{"private", "public", "nested"}

// signaturePart collects the arguments or the results of a header.
type signaturePart struct {
	types []*ir.Type
	attrs ir.ArrayAttr
}

func (part *signaturePart) parse(p *syntax.Parser) *ir.Type {
	t, attrs := p.Type(), ir.DictAttr{}
	if p.Peek("{") {
		attrs = p.Dict()
	}
	p.Location()
	part.types, part.attrs = append(part.types, t), append(part.attrs, attrs)
	return t
}

func parseFunc(p *syntax.Parser, s *ir.State) {
	if slices.Contains(visibilities, p.PeekWord()) {
		s.Attrs = s.Attrs.With("sym_visibility", ir.StringAttr(p.Word()))
	}
	s.Attrs = s.Attrs.With("sym_name", ir.StringAttr(p.Symbol()))
	var args []syntax.Arg
	var inputs, results signaturePart
	p.List("(", ")", func() {
		if !p.Peek("%") {
			inputs.parse(p)
			return
		}
		arg := p.Arg()
		p.Expect(":")
		arg.Type = inputs.parse(p)
		args = append(args, arg)
	})
	if arrow := p.Accept("->"); arrow && p.Peek("(") {
		p.List("(", ")", func() { results.parse(p) })
	} else if arrow {
		results.types = []*ir.Type{p.Type()}
	}
	s.Attrs = s.Attrs.With("function_type", ir.FunctionType(inputs.types, results.types)).
		With(argAttrs, unlessAllEmpty(inputs.attrs)).With(resultAttrs, unlessAllEmpty(results.attrs))
	if p.KeywordAttrDict(s); p.Peek("{") && !p.Peek("{-#") {
		p.Region(s, args...)
	} else {
		p.EmptyRegion(s)
	}
}

func printFunc(p *syntax.Printer, f *ir.Op) {
	if visibility := f.StringAttr("sym_visibility"); visibility != "" {
		p.Print(" ", visibility)
	}
	p.Print(" ", ir.SymbolAttr(Name(f)), "(")
	for i, t := range Type(f).Inputs() {
		if p.Separator(i); !f.Body().Empty() {
			p.Print(f.Body().Args[i], ": ")
		}
		p.Print(t)
		p.Dict(" ", ArgAttrs(f, i))
	}
	p.Print(")")
	if results := Type(f).Results(); len(results) > 0 && f.Attr(resultAttrs) == nil {
		p.Print(" -> ")
		p.ResultTypes(results)
	} else if len(results) > 0 {
		p.Print(" -> (")
		for i, t := range results {
			p.Separator(i)
			p.Print(t)
			p.Dict(" ", ResultAttrs(f, i))
		}
		p.Print(")")
	}
	rest := f.Attrs
	for _, name := range []string{"sym_name", "sym_visibility", "function_type", argAttrs, resultAttrs} {
		rest = rest.With(name, nil)
	}
	if stages := rest.Get(boundary.Attr); stages != nil {
		rest = rest.With(boundary.Attr, p.Lift("boundary", stages))
	}
	if p.Dict(" attributes ", rest); !f.Body().Empty() {
		p.Print(" ")
		p.Region(f.Body(), syntax.Plain)
	}
}
