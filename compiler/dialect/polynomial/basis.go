package polynomial

import (
	"errors"
	"fmt"
	"math/big"
	"slices"

	"fhelab/compiler/dialect/modarith"
	"fhelab/compiler/dialect/rns"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
	"fhelab/internal/polyring"
)

// Over gives a polynomial type, or a tensor of one, another coefficient type.
func Over(t, coefficient *ir.Type) *ir.Type {
	ring := Ring.Attr(ir.Named("coefficientType", coefficient), ir.Named("polynomialModulus", RingOf(t).Get("polynomialModulus")))
	return t.WithElem(TypeOf(ring, IsEval(t)))
}

func coefficientType(v *ir.Value) *ir.Type { return Coefficient(RingOf(v.Type)) }

func checkOver(op *ir.Op, coefficient *ir.Type) error {
	if want := Over(op.Operand(0).Type, coefficient); op.Result().Type != want {
		return fmt.Errorf("needs the result type %s", want)
	}
	return nil
}

const basisPrelude = `!Z5 = !mod_arith.int<5 : i8>
!Z7 = !mod_arith.int<7 : i8>
!A = !polynomial.polynomial<ring = <coefficientType = !rns.rns<!Z5>, polynomialModulus = <1 + x**2>>>
!B = !polynomial.polynomial<ring = <coefficientType = !rns.rns<!Z7>, polynomialModulus = <1 + x**2>>>
!AB = !polynomial.polynomial<ring = <coefficientType = !rns.rns<!Z5, !Z7>, polynomialModulus = <1 + x**2>>>
%a = polynomial.constant int<1 + 4x> : !A
%ab = polynomial.constant #polynomial.rns_polynomial<dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>> : !AB
`

const showB = `
%t = polynomial.to_tensor %b : !B -> tensor<2x!rns.rns<!Z7>>
mod_arith.lift standard %t : tensor<2x!rns.rns<!Z7>> -> tensor<2x1xi8>`

// ExtractSlice drops members of the basis.
var ExtractSlice = ir.Define("polynomial.extract_slice", ir.Spec{
	Doc:    "Keeps size members of the coefficients' basis, from start on.",
	Sig:    "(input: " + poly + ") -> (output: " + poly + ")",
	Attrs:  "start: index, size: index",
	Traits: ir.Pure | ir.Elementwise,
	Verify: func(op *ir.Op) error {
		part, err := rns.Slice(op, coefficientType(op.Operand(0)))
		if err != nil {
			return err
		}
		return checkOver(op, part)
	},
},
	syntax.Format("$input prop-dict attr-dict : type($input) -> type($output)"),
	interp.Means(func(c *interp.Call) { regroup(c, int(c.Op.IntAttr("start"))) }),
	interp.Example(basisPrelude+"%b = polynomial.extract_slice %ab <start = 1, size = 1> : !AB -> !B"+showB, "[[3], [4]]"),
)

// Concat is the inverse of ExtractSlice.
var Concat = ir.Define("polynomial.concat", ir.Spec{
	Doc:    "Joins polynomials into one whose basis lists theirs in turn. HEIR has no such op.",
	Sig:    "(inputs...: " + poly + ") -> (output: " + poly + ")",
	Traits: ir.Pure | ir.Elementwise,
	Verify: func(op *ir.Op) error {
		var limbs []*ir.Type
		for _, v := range op.Operands() {
			if !coefficientType(v).Is(rns.Basis.Name) || Over(op.Result().Type, coefficientType(v)) != v.Type {
				return errors.New("needs operands that differ from the result only in their rns.rns")
			}
			limbs = append(limbs, modarith.Limbs(coefficientType(v))...)
		}
		if limbs == nil {
			return errors.New("needs an operand")
		}
		return checkOver(op, rns.Of(limbs...))
	},
},
	syntax.Format("$inputs attr-dict : functional-type"),
	interp.Means(func(c *interp.Call) { regroup(c, 0) }),
	interp.Example(basisPrelude+`%b = polynomial.constant int<6> : !B
%c = polynomial.concat %a, %b : (!A, !B) -> !AB
%t = polynomial.to_tensor %c : !AB -> tensor<2x!rns.rns<!Z5, !Z7>>
mod_arith.lift standard %t : tensor<2x!rns.rns<!Z5, !Z7>> -> tensor<2x2xi8>`, "[[1, 6], [4, 0]]"),
)

// regroup lists the residues of all operands, and takes the result's from start on.
func regroup(c *interp.Call, start int) {
	to := algebraOf(c.Machine, c.Op.Result().Type)
	var from []*algebra
	for _, v := range c.Op.Operands() {
		from = append(from, algebraOf(c.Machine, v.Type))
	}
	c.Map(0, func(in []interp.Value) interp.Value {
		if !slices.ContainsFunc(from, func(a *algebra) bool { return a.words == nil }) {
			var rows polyring.Poly
			for i, a := range from {
				rows = append(rows, a.rows(in[i])...)
			}
			return rows[start : start+len(to.words)]
		}
		lists, longest := make([]list, len(in)), 0
		for i, a := range from {
			lists[i] = a.list(in[i])
			longest = max(longest, len(lists[i]))
		}
		out := to.zeros(longest)
		for k := range out {
			var residues []*big.Int
			for i, a := range from {
				coefficient := a.zero
				if k < len(lists[i]) {
					coefficient = lists[i][k]
				}
				residues = append(residues, modarith.Split(a.coefficient, coefficient)...)
			}
			out[k] = modarith.Join(to.coefficient, func(i int) *big.Int { return residues[start+i] })
		}
		return to.value(out)
	})
}

// ModSwitch is an exact change of basis.
var ModSwitch = ir.Define("polynomial.mod_switch", ir.Spec{
	Doc:    "Takes each coefficient as the integer nearest zero, and reduces it by another modulus or basis.",
	Sig:    "(input: " + poly + ") -> (output: " + poly + ")",
	Traits: ir.Pure | ir.Elementwise,
	Verify: func(op *ir.Op) error {
		from, to := coefficientType(op.Operand(0)), coefficientType(op.Result())
		if modarith.Limbs(from) == nil || modarith.Limbs(to) == nil || !modarith.Coprime(from) {
			return errors.New("needs modular coefficients, and no common factor among the operand's moduli")
		}
		return checkOver(op, to)
	},
},
	syntax.Format("$input attr-dict : type($input) to type($output)"),
	interp.Means(func(c *interp.Call) {
		from, to := algebraOf(c.Machine, c.Op.Operand(0).Type), algebraOf(c.Machine, c.Op.Result().Type)
		c.Map(0, func(in []interp.Value) interp.Value {
			if from.words == nil || to.words == nil {
				return from.mapTo(to, in[0], func(_ int, v any) any { return to.number(modarith.Centered(from.coefficient, v)) })
			}
			out := to.words.Zero()
			to.words.Convert(out, from.rows(in[0]), from.words)
			return out
		})
	}),
	interp.Example(basisPrelude+"%b = polynomial.mod_switch %a : !A to !B"+showB, "[[1], [6]]"),
)
