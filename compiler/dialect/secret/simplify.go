package secret

import (
	"slices"

	"fhelab/compiler/ir"
	"fhelab/compiler/rewrite"
)

func init() {
	Generic.Add(
		rewrite.Simplify("needless-results", needlessResults),
		rewrite.Simplify("needless-operands", needlessOperands),
		rewrite.Simplify("nothing-secret", nothingSecret),
	)
}

// needlessResults drops results that are unused, repeated or an operand handed through.
func needlessResults(r *rewrite.Rewriter, op *ir.Op) bool {
	yield := op.Body().Last()
	values := make([]*ir.Value, len(op.Results))
	place := map[*ir.Value]int{}
	var kept []*ir.Value
	var types []*ir.Type
	var attrs []ir.DictAttr
	for i, v := range yield.Operands() {
		if _, repeated := place[v]; repeated || !op.Results[i].Used() {
			continue
		}
		if v.Op() == nil && v.Block() == op.Body() && Is(op.Operand(v.Index()).Type) {
			values[i] = op.Operand(v.Index())
			continue
		}
		place[v] = len(kept)
		kept, types, attrs = append(kept, v), append(types, op.Results[i].Type), append(attrs, ResultAttrs(op, i))
	}
	if len(kept) == len(op.Results) {
		return false
	}
	made := r.Create(ir.State{Def: op.Def, Operands: op.Operands(), Results: types, Regions: op.Regions,
		Attrs: op.Attrs.With(resultAttrs, listOf(attrs))})
	for i, v := range yield.Operands() {
		if k, ok := place[v]; ok {
			values[i] = made.Results[k]
		}
	}
	r.Update(yield, func() { yield.SetOperands(kept) })
	return r.Replace(op, values...)
}

// needlessOperands drops operands that are unused, repeated or public.
func needlessOperands(r *rewrite.Rewriter, op *ir.Op) bool {
	args := op.Body().Args
	first := map[*ir.Value]*ir.Value{}
	var kept []*ir.Value
	var attrs []ir.DictAttr
	for i, operand := range op.Operands() {
		switch {
		case !args[i].Used():
		case !Is(operand.Type):
			r.ReplaceUses(args[i], operand)
		case first[operand] != nil:
			r.ReplaceUses(args[i], first[operand])
		default:
			first[operand] = args[i]
			kept, attrs = append(kept, operand), append(attrs, OperandAttrs(op, i))
		}
	}
	return len(kept) < len(args) && r.Update(op, func() {
		op.Body().RemoveArgs(func(i int) bool { return !args[i].Used() })
		op.SetOperands(kept)
		op.SetAttr(operandAttrs, listOf(attrs))
	})
}

// nothingSecret computes in the open what depends on no secret. Buffers stay inside, since a later
// generic may store a secret in them.
func nothingSecret(r *rewrite.Rewriter, op *ir.Op) bool {
	if op.NumOperands() > 0 || len(op.Attrs) > 0 || !op.IsPure() ||
		slices.ContainsFunc(op.Results, func(v *ir.Value) bool { return Unwrap(v.Type).IsMemRef() }) {
		return false
	}
	values := r.Splice(op.Body(), nil)
	for i, v := range values {
		values[i] = Concealed(r.Builder, v)
	}
	return r.Replace(op, values...)
}
