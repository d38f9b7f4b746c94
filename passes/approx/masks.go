package approx

import (
	"math"
	"slices"

	"fhelab/compiler/analysis/ranges"
	"fhelab/compiler/analysis/secretness"
	"fhelab/compiler/dialect/arith"
	mathops "fhelab/compiler/dialect/math"
	"fhelab/compiler/ir"
)

// Attention leaves elements out of a softmax by adding or selecting minus infinity, or a number that
// is as good. No ciphertext holds those, but which elements they hit is public.

// masking is the largest number that counts as minus infinity.
const masking = -1e4

// maskAfterExp turns exp(x + mask) into exp(x) * exp(mask), and takes a selection out of an exponential.
func maskAfterExp(exp *ir.Op, secret secretness.Facts) {
	if exp.Def != mathops.Exp {
		return
	}
	masked := exp.Operand(0).Op()
	if masked == nil || masked.Def != arith.AddF && (masked.Def != arith.Select || secret.Of(masked.Operand(0))) {
		return
	}
	operands := masked.Operands()
	sides := operands[len(operands)-2:]
	mask := slices.IndexFunc(sides, func(v *ir.Value) bool { return !secret.Of(v) && mayMask(v, map[*ir.Value]bool{}) })
	if mask < 0 {
		return
	}
	b, t := ir.Before(exp), exp.Result().Type
	sides[mask], sides[1-mask] = b.Value(mathops.Exp, t, sides[mask]), b.Op(mathops.Exp, sides[1-mask:][:1], []*ir.Type{t}, exp.Attrs...).Result()
	def := masked.Def
	if def == arith.AddF {
		def = arith.MulF
	}
	exp.Replace(b.Value(def, t, operands...))
}

// mayMask reports whether a constant that counts as minus infinity goes into a value.
func mayMask(v *ir.Value, seen map[*ir.Value]bool) bool {
	if v.Op() == nil || seen[v] {
		return false
	}
	seen[v] = true
	if hull, ok := ranges.Hull(v.Constant()); ok {
		return isReal(v) && hull.Lower <= masking
	}
	return slices.ContainsFunc(slices.AppendSeq(v.Op().Operands(), v.Op().Captures()), func(from *ir.Value) bool { return mayMask(from, seen) })
}

// compareWithInfinity makes public the tests for infinity with which exporters guard a softmax.
func compareWithInfinity(op *ir.Op, secret secretness.Facts) {
	if op.Def != arith.CmpF || arith.Predicate(op) != "oeq" {
		return
	}
	if limit, _ := scalarOf(op.Operand(1)).(float64); !math.IsInf(limit, 0) {
		return
	}
	b := ir.Before(op)
	switch infinite, ok := infinities(b, op.Operand(0), secret, false); {
	case !ok:
	case infinite == nil:
		op.Replace(arith.Number(b, op.Result().Type, 0))
	default:
		op.SetOperand(0, infinite)
	}
}

// infinities gives a public value that is infinite where v is, or nil if v never is. That holds for a
// secret that something else reads too, since a run in which one is infinite fails.
func infinities(b *ir.Builder, v *ir.Value, secret secretness.Facts, read bool) (infinite *ir.Value, ok bool) {
	if !secret.Of(v) {
		if mayMask(v, map[*ir.Value]bool{}) {
			return v, true
		}
		return nil, read
	}
	op, first := v.Op(), 0
	switch read = read || v.OnlyUse() == nil; {
	case op == nil:
		return nil, read
	case op.Def == arith.Select && !secret.Of(op.Operand(0)):
		first = 1
	case op.Def != arith.AddF && op.Def != arith.ExtF && op.Def != mathops.AbsF:
		return nil, read
	}
	operands, found := op.Operands(), false
	for i, operand := range operands[first:] {
		if infinite, ok = infinities(b, operand, secret, read); !ok {
			return nil, false
		}
		if operands[first+i], found = infinite, found || infinite != nil; infinite == nil {
			operands[first+i] = arith.Number(b, operand.Type, 0)
		}
	}
	if !found {
		return nil, true
	}
	return b.Value(op.Def, v.Type, operands...), true
}
