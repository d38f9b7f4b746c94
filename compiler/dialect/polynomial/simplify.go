package polynomial

import (
	"fhelab/compiler/ir"
	"fhelab/compiler/rewrite"
)

func init() {
	for outer, inner := range map[*ir.Def]*ir.Def{NTT: INTT, INTT: NTT} {
		outer.Add(rewrite.Simplify("cancel-transforms", func(r *rewrite.Rewriter, op *ir.Op) bool {
			first := op.Operand(0).DefinedBy(inner)
			return first != nil && ir.Equal(first.Attr("root"), op.Attr("root")) && r.Replace(op, first.Operand(0))
		}))
	}
	for _, def := range []*ir.Def{Add, Sub} {
		def.Add(rewrite.Simplify("sum-before-transform", sumBeforeTransform))
	}
	MulScalar.Add(rewrite.Simplify("scale-before-intt", func(r *rewrite.Rewriter, op *ir.Op) bool {
		intt := op.Operand(0).DefinedBy(INTT)
		return intt != nil && intt.Result().OnlyUse() != nil && sink(r, op, intt, intt.Operand(0), op.Operand(1))
	}))
}

// sumBeforeTransform turns intt(a) + intt(b) into intt(a + b), and likewise for ntt, where that
// adds no transform.
func sumBeforeTransform(r *rewrite.Rewriter, op *ir.Op) bool {
	left, right := op.Operand(0).Op(), op.Operand(1).Op()
	if left == nil || right == nil || left.Def != right.Def || left.Def != NTT && left.Def != INTT || !ir.Equal(left.Attr("root"), right.Attr("root")) {
		return false
	}
	dies := func(transform *ir.Op) bool {
		return transform.Block() == op.Block() && transform.Result().OnlyUse() != nil
	}
	if dies(left) && dies(right) || left.Def == INTT && (dies(left) || dies(right)) {
		return sink(r, op, left, left.Operand(0), right.Operand(0))
	}
	return false
}

// sink replaces op by a transform of op on other operands.
func sink(r *rewrite.Rewriter, op, transform *ir.Op, operands ...*ir.Value) bool {
	inner := r.Op(op.Def, operands, []*ir.Type{operands[0].Type}, op.Attrs...)
	return r.Replace(op, r.Op(transform.Def, inner.Results, ir.TypesOf(op.Results), transform.Attrs...).Result())
}
