// Package polynomial is HEIR's dialect of polynomials in one variable, over integers, floats,
// integers modulo a constant or a residue number system.
package polynomial

import (
	"errors"
	"fmt"
	"math/big"
	"strings"

	"fhelab/compiler/dialect/modarith"
	"fhelab/compiler/ir"
)

// Ring is #polynomial.ring<coefficientType = ..., polynomialModulus = <1 + x**1024>>.
var Ring = ir.DefineAttr(ir.AttrDef{
	Name: "polynomial.ring",
	Doc:  "Polynomials with coefficients of a type, and optionally modulo a polynomial.",
	Params: []ir.Param{
		{Name: "coefficientType"},
		{Name: "polynomialModulus", Optional: true, Of: "#polynomial.int_polynomial"},
	},
	Verify: func(a *ir.DialectAttr) error {
		if t := Coefficient(a); t == nil || !t.IsNumber() && modarith.Limbs(t) == nil {
			return errors.New("coefficientType must be an integer, a float, a !mod_arith.int or an !rns.rns")
		}
		if m := a.Get("polynomialModulus"); m != nil && termsOf(IntPolynomial.Match(m)).degree() == 0 {
			return errors.New("polynomialModulus must be a #polynomial.int_polynomial of degree 1 or more")
		}
		return nil
	},
	Alias: ringStem,
	Write: func(w *ir.Writer, a *ir.DialectAttr) {
		w.Text("<coefficientType = ")
		if w.Attr(Coefficient(a)); Degree(a) > 0 {
			w.Text(", polynomialModulus = ")
			writeTerms(w, a.Nested("polynomialModulus"))
		}
		w.Text(">")
	},
})

func ringStem(a *ir.DialectAttr) string {
	stem := ir.AliasStem(Coefficient(a))
	if stem == "" {
		stem = Coefficient(a).String()
	}
	if modulus := modulusOf(a); len(modulus) > 0 && len(modulus) <= 4 {
		stem += "_" + strings.NewReplacer(" + ", "_", "**", "", "-", "neg").Replace(ir.Text(modulus))
	}
	return "ring_" + stem
}

// NewRing is the ring of a coefficient type modulo 1 + x**degree.
func NewRing(coefficient *ir.Type, degree int) *ir.DialectAttr {
	modulus := IntPolynomial.Attr(ir.Named("terms", terms{{0, big.NewInt(1)}, {degree, big.NewInt(1)}}))
	return Ring.Attr(ir.Named("coefficientType", coefficient), ir.Named("polynomialModulus", modulus))
}

// Coefficient gives a ring's coefficient type. Like Degree, it may be called on nil.
func Coefficient(ring *ir.DialectAttr) *ir.Type {
	t, _ := ring.Get("coefficientType").(*ir.Type)
	return t
}

func modulusOf(ring *ir.DialectAttr) terms { return termsOf(ring.Nested("polynomialModulus")) }

// Degree gives the degree of a ring's modulus, or 0 if it has none.
func Degree(ring *ir.DialectAttr) int { return modulusOf(ring).degree() }

// IsNegacyclic reports whether a ring's modulus is 1 + x**n.
func IsNegacyclic(ring *ir.DialectAttr) bool {
	m := modulusOf(ring)
	isOne := func(t term) bool { return t.coefficient.(*big.Int).Cmp(big.NewInt(1)) == 0 }
	return len(m) == 2 && m[0].degree == 0 && isOne(m[0]) && isOne(m[1])
}

const evalForm = ir.Keyword("eval")

// Polynomial is !polynomial.polynomial<ring = #ring, form = eval>.
var Polynomial = ir.DefineType(ir.AttrDef{
	Name: "polynomial.polynomial",
	Doc:  "An element of a ring, held by its coefficients or, with form = eval, by its values at the roots of the modulus.",
	Params: []ir.Param{
		{Name: "ring", Of: "#polynomial.ring"},
		{Name: "form", Default: ir.Keyword("coeff")},
	},
	Verify: func(a *ir.DialectAttr) error {
		if _, isType := a.Get("ring").(*ir.Type); isType || Ring.Match(a.Get("ring")) == nil {
			return errors.New("polynomial.polynomial needs a #polynomial.ring")
		}
		if form := a.Get("form"); form != nil && !ir.Equal(form, evalForm) {
			return fmt.Errorf("form must be coeff or eval, not %s", ir.Text(form))
		}
		return nil
	},
	Alias: ir.Stem("poly"),
})

// TypeOf is the type of a ring's elements, in evaluation form or by coefficients.
func TypeOf(ring *ir.DialectAttr, eval bool) *ir.Type {
	if eval {
		return Polynomial.Type(ir.Named("ring", ring), ir.Named("form", evalForm))
	}
	return Polynomial.Type(ir.Named("ring", ring))
}

// RingOf gives the ring of a polynomial type or of a tensor of one, and otherwise nil.
func RingOf(t *ir.Type) *ir.DialectAttr { return Polynomial.Match(t.Elem()).Nested("ring") }

// IsEval reports whether a polynomial type, or a tensor of one, is in evaluation form.
func IsEval(t *ir.Type) bool { return Polynomial.Match(t.Elem()).Get("form") != nil }

// InForm gives a polynomial type, or a tensor of one, in evaluation form or by coefficients.
func InForm(t *ir.Type, eval bool) *ir.Type { return t.WithElem(TypeOf(RingOf(t), eval)) }
