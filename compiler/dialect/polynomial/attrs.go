package polynomial

import (
	"errors"

	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/rns"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
)

// IntPolynomial is #polynomial.int_polynomial<1 + x**1024>.
var IntPolynomial = defineTerms("int_polynomial", "A polynomial with integer coefficients.", false, false)

var (
	_          = defineTerms("float_polynomial", "A polynomial with float coefficients.", true, false)
	typedInt   = defineTerms("typed_int_polynomial", "An int_polynomial with its type.", false, true)
	typedFloat = defineTerms("typed_float_polynomial", "A float_polynomial with its type.", true, true)

	_ = defineChebyshev("chebyshev_polynomial", false)
	_ = defineChebyshev("typed_chebyshev_polynomial", true)
)

// bodies holds the parsers for the spelling #polynomial<NAME ...>, which heir-opt prints.
var bodies = map[string]func(p *syntax.Parser) *ir.DialectAttr{}

var _ = syntax.DefineBody(ir.DefineAttr(ir.AttrDef{
	Name: "polynomial",
	Doc:  "The long spelling of this dialect's attributes: #polynomial<typed_int_polynomial <1 + x> : !poly>.",
}), func(p *syntax.Parser) *ir.DialectAttr {
	p.Expect("<")
	pos, name := p.Pos(), p.Word()
	if bodies[name] == nil {
		p.Fail(diag.Errorf(pos, "the polynomial dialect has no attribute '%s' in this spelling", name))
	}
	a := bodies[name](p)
	if p.Expect(">"); a.Type != nil && p.Accept(":") && p.Type() != a.Type {
		p.Fail(diag.Errorf(pos, "%s is given two different types", name))
	}
	return a
})

// defineAttr defines an attribute with a body of its own, which a polynomial type follows if it is typed.
func defineAttr(def ir.AttrDef, typed bool, parse func(p *syntax.Parser) []ir.NamedAttr) *ir.AttrDef {
	name := def.Name
	def.Name = "polynomial." + name
	defined := ir.DefineAttr(def)
	bodies[name] = func(p *syntax.Parser) *ir.DialectAttr {
		a := defined.Attr(parse(p)...)
		if typed {
			p.Expect(":")
			if a.Type = p.Type(); !a.Type.Is("polynomial.polynomial") {
				p.Failf("%s needs a polynomial type, not %s", name, a.Type)
			}
		}
		return a
	}
	return syntax.DefineBody(defined, bodies[name])
}

func defineTerms(name, doc string, floats, typed bool) *ir.AttrDef {
	def := ir.AttrDef{Name: name, Doc: doc, Params: []ir.Param{{Name: "terms"}}, Write: writeTerms}
	return defineAttr(def, typed, func(p *syntax.Parser) []ir.NamedAttr {
		return []ir.NamedAttr{ir.Named("terms", parseTerms(p, floats))}
	})
}

func termsOf(a *ir.DialectAttr) terms {
	ts, _ := a.Get("terms").(terms)
	return ts
}

func writeTerms(w *ir.Writer, a *ir.DialectAttr) {
	w.Text("<")
	switch ts := termsOf(a); {
	case len(ts) > 0:
		ts.WriteText(w)
	case a.Name == "polynomial.float_polynomial" || a.Name == "polynomial.typed_float_polynomial":
		w.Text("0.0")
	default:
		w.Text("0")
	}
	w.Text(">")
}

func defineChebyshev(name string, typed bool) *ir.AttrDef {
	def := ir.AttrDef{Name: name, Doc: "A polynomial by its coefficients in the Chebyshev basis, lowest first.",
		Params: []ir.Param{{Name: "coefficients", Positional: true}}}
	return defineAttr(def, typed, func(p *syntax.Parser) []ir.NamedAttr {
		coefficients := ir.ArrayAttr{}
		p.Expect("<")
		p.List("[", "]", func() {
			pos := p.Pos()
			v, ok := ir.AsFloat(p.Attr())
			if !ok {
				p.Fail(diag.Errorf(pos, "expected a coefficient"))
			}
			coefficients = append(coefficients, ir.FloatAttr(v, ir.F64))
		})
		p.Expect(">")
		return []ir.NamedAttr{ir.Named("coefficients", coefficients)}
	})
}

var rnsPolynomial = defineAttr(ir.AttrDef{
	Name:   "rns_polynomial",
	Doc:    "A polynomial over an rns.rns, as a row of coefficients or values for each member.",
	Params: []ir.Param{{Name: "rows", Positional: true}, {Name: "form", Positional: true, Default: ir.Keyword("coeff")}},
}, true, func(p *syntax.Parser) []ir.NamedAttr {
	p.Expect("<")
	pos := p.Pos()
	rows, _ := p.Attr().(*ir.DenseAttr)
	if rows == nil || rows.Type.Rank() != 2 || !rows.Type.Elem().IsInt() {
		p.Fail(diag.Errorf(pos, "rns_polynomial needs a dense matrix of integers"))
	}
	params := []ir.NamedAttr{ir.Named("rows", rows)}
	if p.Accept(",") && !p.Accept("coeff") {
		p.Expect("eval")
		params = append(params, ir.Named("form", evalForm))
	}
	p.Expect(">")
	return params
})

var primitiveRoot = ir.DefineAttr(ir.AttrDef{
	Name:   "polynomial.primitive_root",
	Doc:    "A root of unity and its order, for ntt and intt.",
	Params: []ir.Param{{Name: "value", Typed: true}, {Name: "degree", Typed: true}},
	Verify: func(a *ir.DialectAttr) error {
		_, plain := ir.AsInt(a.Get("value"))
		if t, _ := rns.ValueOf(a.Get("value")); t == nil && !plain || a.IntOr("degree", 0) <= 0 {
			return errors.New("primitive_root needs a #mod_arith.value or an #rns.value, and a positive degree")
		}
		return nil
	},
})
