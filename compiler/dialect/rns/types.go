// Package rns is HEIR's dialect of residue number systems: an integer held by its residues.
package rns

import (
	"errors"
	"fmt"
	"strconv"

	"fhelab/compiler/dialect/modarith"
	"fhelab/compiler/ir"
)

// Basis is !rns.rns<!Z17_i32, !Z19_i32>. The interpreter holds one as modarith.Residues.
var Basis = ir.DefineType(ir.AttrDef{
	Name:   "rns.rns",
	Doc:    "An integer held by its residues modulo several numbers.",
	Params: []ir.Param{{Name: "basis", Positional: true, Variadic: true, Of: "!mod_arith.int"}},
	Verify: func(a *ir.DialectAttr) error {
		var storage *ir.Type
		for _, param := range a.Params {
			t, _ := param.Value.(*ir.Type)
			if t == nil || modarith.Modulus(t) == nil {
				return fmt.Errorf("rns.rns is made of !mod_arith.int types, not %s", ir.Text(param.Value))
			}
			if storage != nil && t.Stored() != storage {
				return errors.New("the members of rns.rns need one storage type")
			}
			storage = t.Stored()
		}
		return nil
	},
	Alias: func(a *ir.DialectAttr) string { return "rns_L" + strconv.Itoa(len(a.Params)-1) },
})

// TypeOf is the basis of moduli below 2^63, each stored in an i64.
func TypeOf(moduli ...uint64) *ir.Type {
	limbs := make([]*ir.Type, len(moduli))
	for i, q := range moduli {
		limbs[i] = modarith.TypeOf(q)
	}
	return Of(limbs...)
}

// Of is the basis of one or more !mod_arith.int types.
func Of(limbs ...*ir.Type) *ir.Type {
	params := make([]ir.NamedAttr, len(limbs))
	for i, limb := range limbs {
		params[i] = ir.Named("basis", limb)
	}
	return Basis.Type(params...)
}

// Moduli gives the moduli of an !rns.rns, or the one of a !mod_arith.int. It is nil for any other
// type, and if a modulus has over 63 bits.
func Moduli(t *ir.Type) (moduli []uint64) {
	if t == nil {
		return nil
	}
	for _, limb := range modarith.Limbs(t) {
		q, ok := ir.AsInt(limb.Body().Get("modulus"))
		if !ok {
			return nil
		}
		moduli = append(moduli, uint64(q))
	}
	return moduli
}

// ValueAttr is #rns.value<[#mod_arith.value<...>, ...]>.
var ValueAttr = ir.DefineAttr(ir.AttrDef{
	Name:   "rns.value",
	Doc:    "A constant of an rns.rns type, residue by residue.",
	Params: []ir.Param{{Name: "values", Positional: true}},
	Verify: func(a *ir.DialectAttr) error {
		values, ok := a.Get("values").(ir.ArrayAttr)
		for _, value := range values {
			ok = ok && modarith.ValueAttr.Match(value) != nil
		}
		if !ok || len(values) == 0 {
			return errors.New("rns.value needs a list of #mod_arith.value")
		}
		return nil
	},
})

// ValueOf reads a #mod_arith.value or an #rns.value: its type, and a residue for each member.
// The type is nil for any other attribute.
func ValueOf(a ir.Attr) (t *ir.Type, residues modarith.Residues) {
	if one := modarith.ValueAttr.Match(a); one != nil {
		return one.Get("type").(*ir.Type), modarith.Residues{one.Get("value").(ir.NumberAttr).Value}
	}
	values, ok := ValueAttr.Match(a).Get("values").(ir.ArrayAttr)
	if !ok {
		return nil, nil
	}
	var limbs []*ir.Type
	for _, value := range values {
		limb, residue := ValueOf(value)
		limbs, residues = append(limbs, limb), append(residues, residue...)
	}
	return Of(limbs...), residues
}
