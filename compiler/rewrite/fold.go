package rewrite

import (
	"context"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
)

// Folding is bounded so that a large computation on constants stays in the program.
const (
	foldFuel     = 1 << 20
	foldElements = 1 << 24
)

// Folding is the pattern that runs a pure op on constant operands and puts constants in its place.
func Folding(ctx context.Context, m *ir.Module) Pattern {
	machine := interp.New(ctx, m)
	machine.Fuel = foldFuel
	constant := ir.Lookup("arith.constant")
	return Pattern{Name: "fold", Apply: func(r *Rewriter, op *ir.Op) bool {
		in := foldOperands(op)
		if in == nil {
			return false
		}
		out, err := machine.Eval(op, in)
		if err != nil {
			return false // the fault belongs to the run that reaches the op, if one does
		}
		values := make([]*ir.Value, len(out))
		for i, result := range op.Results {
			values[i] = r.Op(constant, nil, []*ir.Type{result.Type}, ir.Named("value", ir.Constant(out[i], result.Type))).Result()
		}
		return r.Replace(op, values...)
	}}
}

// foldOperands gives the operands' values if op may be folded, and otherwise nil.
func foldOperands(op *ir.Op) (in []interp.Value) {
	if op.Def.Has(ir.NoFold|ir.Terminator) || len(op.Results) == 0 {
		return nil
	}
	for i := range op.NumOperands() {
		value := op.Operand(i).Constant()
		if value == nil {
			return nil
		}
		in = append(in, value)
	}
	for _, result := range op.Results {
		if t := result.Type; !t.Elem().IsNumber() || t.IsShaped() && (!t.IsTensor() || !t.IsStatic() || t.Len() > foldElements) {
			return nil
		}
	}
	if !op.IsPure() || !closedOverConstants(op) {
		return nil
	}
	return in
}

func closedOverConstants(op *ir.Op) bool {
	for v := range op.Captures() {
		if v.Constant() == nil {
			return false
		}
	}
	return true
}
