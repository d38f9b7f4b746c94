// Package modarith is HEIR's mod_arith dialect: integers modulo a constant. Its arithmetic also
// takes the tuples of package rns, residue by residue.
package modarith

import (
	"errors"
	"fmt"
	"math/big"

	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/syntax"
)

// Int is !mod_arith.int<17 : i32>. The interpreter holds one as its storage integer.
var Int = ir.DefineType(ir.AttrDef{
	Name:   "mod_arith.int",
	Doc:    "An integer modulo a constant, stored in the constant's type.",
	Params: []ir.Param{{Name: "modulus", Positional: true, Typed: true}},
	Verify: func(a *ir.DialectAttr) error {
		n, ok := a.Get("modulus").(ir.NumberAttr)
		if !ok || !n.Type.IsInt() {
			return errors.New("mod_arith.int needs an integer modulus, as in <17 : i32>")
		}
		if num.BigSigned(n.Value, n.Type.Width()).Sign() <= 0 {
			return fmt.Errorf("mod_arith.int needs a positive modulus that leaves the top bit of %s free", n.Type)
		}
		return nil
	},
	Alias: func(a *ir.DialectAttr) string {
		n := a.Get("modulus").(ir.NumberAttr)
		return fmt.Sprintf("Z%.40s_%s", fmt.Sprint(n.Value), n.Type)
	},
	Stored: func(a *ir.DialectAttr) *ir.Type { return a.Get("modulus").(ir.NumberAttr).Type },
})

// TypeOf is the type of the integers modulo a number below 2^63, stored in an i64.
func TypeOf(modulus uint64) *ir.Type { return Int.Type(ir.Named("modulus", ir.Int(modulus))) }

// Modulus gives the modulus of a !mod_arith.int, and nil for any other type. It must not be changed.
func Modulus(t *ir.Type) *big.Int {
	n, ok := Int.Match(t).Get("modulus").(ir.NumberAttr)
	if !ok {
		return nil
	}
	return num.BigSigned(n.Value, n.Type.Width())
}

// Limbs gives the members of an !rns.rns, a !mod_arith.int alone, and nil for any other type.
func Limbs(t *ir.Type) (limbs []*ir.Type) {
	switch {
	case t.Is(Int.Name):
		return []*ir.Type{t}
	case t.Is("rns.rns"):
		for _, param := range t.Body().Params {
			limbs = append(limbs, param.Value.(*ir.Type))
		}
	}
	return limbs
}

// ValueAttr is #mod_arith.value<3 : !mod_arith.int<17 : i32>>.
var ValueAttr = ir.DefineAttr(ir.AttrDef{
	Name:   "mod_arith.value",
	Doc:    "A constant of a mod_arith.int type.",
	Params: []ir.Param{{Name: "value"}, {Name: "type"}},
	Write: func(w *ir.Writer, a *ir.DialectAttr) {
		n := a.Get("value").(ir.NumberAttr)
		w.Text(fmt.Sprintf("<%v : ", n.Value))
		w.Attr(a.Get("type"))
		w.Text(">")
	},
})

func init() { syntax.DefineBody(ValueAttr, parseValue) }

// anyInteger is wide enough for a literal whose type is written after it.
var anyInteger = ir.IntType(4096)

func parseValue(p *syntax.Parser) *ir.DialectAttr {
	p.Expect("<")
	v := p.Number(anyInteger).(*big.Int)
	p.Expect(":")
	t := p.Type()
	if Modulus(t) == nil {
		p.Failf("mod_arith.value needs a !mod_arith.int type, not %s", t)
	}
	if p.Expect(">"); p.Accept(":") && p.Type() != t {
		p.Failf("mod_arith.value is given two different types")
	}
	return NewValue(t, v)
}

// NewValue makes the attribute for v modulo t's modulus.
func NewValue(t *ir.Type, v *big.Int) *ir.DialectAttr {
	return ValueAttr.Attr(ir.Named("value", ir.NumberAttr{Value: Reduced(t, v), Type: t.Stored()}), ir.Named("type", t))
}
