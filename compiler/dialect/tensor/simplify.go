package tensor

import (
	"slices"

	"fhelab/compiler/dialect/internal/indexing"
	"fhelab/compiler/ir"
	"fhelab/compiler/rewrite"
)

func init() {
	Extract.Add(rewrite.Simplify("known-element", knownElement))
	Insert.Add(rewrite.Simplify("put-back", putBack))
	FromElements.Add(rewrite.Simplify("reassemble", reassemble))
	static := rewrite.Simplify("static-offsets", staticOffsets)
	ExtractSlice.Add(static, rewrite.Simplify("known-slice", knownSlice))
	InsertSlice.Add(static, rewrite.Simplify("whole-or-unchanged", wholeOrUnchanged))
	for _, def := range []*ir.Def{CollapseShape, ExpandShape, Reshape, Cast} {
		def.Add(rewrite.Simplify("merge-reshapes", mergeReshapes))
	}
	nothingAdded := rewrite.Simplify("nothing-added", func(r *rewrite.Rewriter, op *ir.Op) bool {
		t := op.Result().Type
		return t.IsStatic() && op.Operand(0).Type == t && op.Attr("nofold") == nil && r.Replace(op, op.Operand(0))
	})
	Pad.Add(nothingAdded)
	Concat.Add(nothingAdded)
}

func sameIndices(a, b []*ir.Value) bool {
	return slices.EqualFunc(a, b, func(x, y *ir.Value) bool { return x == y || x.Constant() != nil && x.Constant() == y.Constant() })
}

func knownElement(r *rewrite.Rewriter, op *ir.Op) bool {
	source, indices := op.Operand(0).Op(), op.Operands()[1:]
	switch {
	case source == nil:
	case source.Def == Splat, source.Def == Insert && sameIndices(source.Operands()[2:], indices):
		return r.Replace(op, source.Operand(0))
	case source.Def == FromElements:
		position, known := Position(source.Result().Type, indices)
		return known && r.Replace(op, source.Operand(position))
	}
	return false
}

func putBack(r *rewrite.Rewriter, op *ir.Op) bool {
	read := op.Operand(0).DefinedBy(Extract)
	return read != nil && sameIndices(read.Operands(), op.Operands()[1:]) && r.Replace(op, op.Operand(1))
}

// reassemble finds a tensor that is taken apart and put together again.
func reassemble(r *rewrite.Rewriter, op *ir.Op) bool {
	var whole *ir.Value
	for i := range op.NumOperands() {
		read := op.Operand(i).DefinedBy(Extract)
		if read == nil || read.Operand(0).Type != op.Result().Type || i > 0 && read.Operand(0) != whole {
			return false
		}
		whole = read.Operand(0)
		if position, known := Position(whole.Type, read.Operands()[1:]); !known || position != i {
			return false
		}
	}
	return whole != nil && r.Replace(op, whole)
}

// staticOffsets moves constant offsets and strides into the attributes. Sizes stay, since the types depend on them.
func staticOffsets(r *rewrite.Rewriter, op *ir.Op) bool {
	slice, changed := SliceOf(op), false
	for _, list := range [][]Mixed{slice.Offsets, slice.Strides} {
		for i, m := range list {
			if n, known := m.Constant(); known && m.Value != nil && n >= 0 {
				list[i], changed = Mixed{Static: n}, true
			}
		}
	}
	tensors, _ := op.GroupSpan(indexing.Offsets.Group)
	return changed && slice.Within(op.Operand(tensors-1).Type.Shape()) && r.Update(op, func() {
		s := ir.State{Operands: op.Operands()[:tensors], Attrs: op.Attrs}
		slice.Append(&s)
		op.SetOperands(s.Operands)
		op.Attrs = s.Attrs
	})
}

// isWhole reports whether an op's slice is all of its first operand and of its result, in order.
func isWhole(op *ir.Op) bool {
	t := op.Result().Type
	return op.Operand(0).Type == t && t.IsStatic() && SliceOf(op).Same(Block(make([]Mixed, t.Rank()), t.Shape()...))
}

func knownSlice(r *rewrite.Rewriter, op *ir.Op) bool {
	t, source := op.Result().Type, op.Operand(0).Op()
	switch {
	case isWhole(op):
		return r.Replace(op, op.Operand(0))
	case source == nil:
	case source.Def == InsertSlice && source.Operand(0).Type == t && SliceOf(source).Same(SliceOf(op)):
		return r.Replace(op, source.Operand(0))
	case source.Def == Splat && t.IsStatic():
		return r.Replace(op, r.Value(Splat, t, source.Operand(0)))
	}
	return false
}

func wholeOrUnchanged(r *rewrite.Rewriter, op *ir.Op) bool {
	if isWhole(op) {
		return r.Replace(op, op.Operand(0))
	}
	read := op.Operand(0).DefinedBy(ExtractSlice)
	return read != nil && read.Operand(0) == op.Operand(1) && SliceOf(read).Same(SliceOf(op)) && r.Replace(op, op.Operand(1))
}

// mergeReshapes removes a reshape that changes nothing, and makes one of two where one will do.
func mergeReshapes(r *rewrite.Rewriter, op *ir.Op) bool {
	t, source := op.Result().Type, op.Operand(0)
	if source.Type == t && (t.IsStatic() || op.Def == Cast) {
		return r.Replace(op, source)
	}
	inner := source.Op()
	if inner == nil || !t.IsStatic() {
		return false
	}
	if inner.Def == Splat {
		return r.Replace(op, r.Value(Splat, t, inner.Operand(0)))
	}
	if !IsReshape(inner) {
		return false
	}
	first := inner.Operand(0).Type
	if !first.IsStatic() || first.Len() != t.Len() || len(first.Extra())+len(t.Extra()) > 0 {
		return false
	}
	_, collapses := grouping(first.Shape(), t.Shape())
	_, expands := grouping(t.Shape(), first.Shape())
	return (collapses || expands) && r.Replace(op, NewReshape(r.Builder, inner.Operand(0), t.Shape()...))
}
