package level

import (
	"math"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/dialect/mgmt"
	"fhelab/compiler/dialect/secret"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/dialect/tensorext"
	"fhelab/compiler/ir"
)

// Action is what an op on secrets comes to under a scheme.
type Action struct {
	// Kind is lwe.Other for an op that hands A's slots on as they are, such as a cast or a reshape.
	Kind lwe.Kind
	// A and B are secret. Plain is public; it is nil in the product with 1 of mgmt.adjust_scale.
	A, B, Plain *ir.Value
	// PlainFirst says that the public operand came first.
	PlainFirst bool
}

var (
	withSecret = map[*ir.Def]lwe.Kind{arith.AddI: lwe.Add, arith.AddF: lwe.Add, arith.SubI: lwe.Sub, arith.SubF: lwe.Sub, arith.MulI: lwe.Mul, arith.MulF: lwe.Mul}
	withPublic = map[lwe.Kind]lwe.Kind{lwe.Add: lwe.AddPlain, lwe.Sub: lwe.SubPlain, lwe.Mul: lwe.MulPlain}
	upkeep     = map[*ir.Def]lwe.Kind{mgmt.ModReduce: lwe.Rescale, mgmt.LevelReduce: lwe.Drop, mgmt.ToLowest: lwe.Drop, mgmt.AdjustScale: lwe.MulPlain,
		mgmt.Relinearize: lwe.Relinearize, mgmt.Bootstrap: lwe.Bootstrap, mgmt.Init: lwe.Other, secret.Conceal: lwe.Other}
)

// ActionOf describes an op with a secret operand. It reports false for one that no scheme can do.
func ActionOf(op *ir.Op, isSecret func(*ir.Value) bool) (Action, bool) {
	if op.NumOperands() == 0 || len(op.Results) != 1 {
		return Action{}, false
	}
	a := op.Operand(0)
	if kind, ok := withSecret[op.Def]; ok {
		switch b := op.Operand(1); {
		case !isSecret(a):
			return Action{Kind: withPublic[kind], A: b, Plain: a, PlainFirst: true}, true
		case !isSecret(b):
			return Action{Kind: withPublic[kind], A: a, Plain: b}, true
		default:
			return Action{Kind: kind, A: a, B: b}, true
		}
	}
	kind, ok := upkeep[op.Def]
	length := Length(a.Type)
	switch op.Def {
	case arith.NegF:
		kind, ok = lwe.Negate, true
	case arith.ExtSI, arith.SIToFP, arith.IndexCast:
		if ok = true; a.Type.Elem() == ir.I1 {
			kind = lwe.Negate
		}
	case arith.ExtUI, arith.TruncI, arith.ExtF, arith.TruncF:
		ok = true
	case arith.UIToFP:
		ok = a.Type.Elem() == ir.I1
	case tensorext.Rotate:
		kind, ok = lwe.Rotate, length > 0 && length&(length-1) == 0 && a.Type.Shape()[a.Type.Rank()-1] == length && !isSecret(op.Operand(1))
	case tensor.Splat:
		ok = true
	case tensor.Extract, tensor.FromElements, tensor.Insert, tensor.ExtractSlice, tensor.InsertSlice, tensor.CollapseShape, tensor.ExpandShape, tensor.Reshape, tensor.Cast:
		ok = length > 0 && length == Length(op.Result().Type)
		for i, other := range op.Operands()[1:] {
			ok = ok && (!isSecret(other) || i == 0 && (op.Def == tensor.Insert || op.Def == tensor.InsertSlice))
		}
	}
	return Action{Kind: kind, A: a}, ok && isSecret(a)
}

// Length is the number of slots that a value of a type fills, or 0 if that is not known.
func Length(t *ir.Type) int {
	switch t = t.Stored(); {
	case !t.IsShaped():
		return 1
	case t.IsStatic():
		return t.Len()
	}
	return 0
}

// ByInteger reports whether the action multiplies by one integer that is known when compiling. That
// changes neither the level nor the scale.
func (a Action) ByInteger() bool {
	if a.Kind != lwe.MulPlain || a.Plain == nil {
		return false
	}
	switch c := arith.ScalarOf(a.Plain).(type) {
	case int64:
		return true
	case float64:
		return c == math.Round(c) && math.Abs(c) < 1<<31
	}
	return false
}

// IsProduct reports whether the action raises the scale, so that a rescale is due before the next.
func (a Action) IsProduct() bool {
	return a.Kind == lwe.Mul || a.Kind == lwe.MulPlain && !a.ByInteger()
}
