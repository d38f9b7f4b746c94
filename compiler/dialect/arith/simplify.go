package arith

import (
	"fhelab/compiler/ir"
	"fhelab/compiler/rewrite"
)

// Floats follow the rules of real numbers where that saves an encrypted operation: x + 0 is x and
// x * 0 is 0, whatever the sign of a zero and whether or not x is finite.
func init() {
	each := func(part ir.Part, defs ...*ir.Def) {
		for _, def := range defs {
			def.Add(part)
		}
	}
	each(rewrite.Simplify("constant-last", constantLast), AddI, MulI, AndI, OrI, XOrI, AddF, MulF, MaxSI, MinSI, MaxUI, MinUI)
	each(rewrite.Simplify("neutral-zero", gives(0, 0)), AddI, SubI, OrI, XOrI, ShLI, ShRSI, ShRUI, AddF, SubF)
	each(rewrite.Simplify("neutral-one", gives(1, 0)), MulI, DivSI, DivUI, MulF, DivF)
	each(rewrite.Simplify("neutral-all-ones", gives(-1, 0)), AndI)
	each(rewrite.Simplify("absorbing-zero", gives(0, 1)), MulI, AndI, MulF)
	each(rewrite.Simplify("same-operands", sameOperands), AndI, OrI, MaxSI, MinSI, MaxUI, MinUI, MaximumF, MinimumF)
	each(rewrite.Simplify("cancel", cancel), SubI, XOrI)
	each(rewrite.Simplify("merge-constants", mergeConstants), AddI, MulI)
	each(rewrite.Simplify("undo-widening", undoWidening), TruncI)
	NegF.Add(rewrite.Simplify("double-negation", doubleNegation))
	Select.Add(rewrite.Simplify("known-choice", knownChoice))
}

func constantLast(r *rewrite.Rewriter, op *ir.Op) bool {
	x, y := op.Operand(0), op.Operand(1)
	return x.Constant() != nil && y.Constant() == nil && r.Update(op, func() { op.SetOperands([]*ir.Value{y, x}) })
}

// gives replaces an op whose second operand is the number by one of its operands.
func gives(number int64, operand int) func(*rewrite.Rewriter, *ir.Op) bool {
	return func(r *rewrite.Rewriter, op *ir.Op) bool {
		return Is(op.Operand(1), number) && r.Replace(op, op.Operand(operand))
	}
}

func sameOperands(r *rewrite.Rewriter, op *ir.Op) bool {
	return op.Operand(0) == op.Operand(1) && r.Replace(op, op.Operand(0))
}

func cancel(r *rewrite.Rewriter, op *ir.Op) bool {
	t := op.Result().Type
	return op.Operand(0) == op.Operand(1) && t.IsStatic() && r.Replace(op, Number(r.Builder, t, 0))
}

// mergeConstants turns (x + a) + b into x + (a + b). Only on indices: elsewhere the merged constant
// could wrap in its type, which arithmetic modulo a plaintext modulus would not repeat.
func mergeConstants(r *rewrite.Rewriter, op *ir.Op) bool {
	inner, t := op.Operand(0).DefinedBy(op.Def), op.Result().Type
	if t != ir.Index || inner == nil || inner.Operand(1).Constant() == nil || op.Operand(1).Constant() == nil {
		return false
	}
	return r.Replace(op, r.Value(op.Def, t, inner.Operand(0), r.Value(op.Def, t, inner.Operand(1), op.Operand(1))))
}

func undoWidening(r *rewrite.Rewriter, op *ir.Op) bool {
	inner := op.Operand(0).Op()
	return inner != nil && (inner.Def == ExtSI || inner.Def == ExtUI) && inner.Operand(0).Type == op.Result().Type &&
		r.Replace(op, inner.Operand(0))
}

func doubleNegation(r *rewrite.Rewriter, op *ir.Op) bool {
	inner := op.Operand(0).DefinedBy(op.Def)
	return inner != nil && r.Replace(op, inner.Operand(0))
}

func knownChoice(r *rewrite.Rewriter, op *ir.Op) bool {
	if Is(op.Operand(0), 0) {
		return r.Replace(op, op.Operand(2))
	}
	return (Is(op.Operand(0), 1) || op.Operand(1) == op.Operand(2)) && r.Replace(op, op.Operand(1))
}
