package trace

import (
	"slices"

	"fhelab/compiler/dialect/affine"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/internal/word"
)

func (t *Tracer) evaluate(m *ir.AffineMap, operands []interp.Value) (results []word.Word) {
	var build func(e *ir.AffineExpr) word.Word
	build = func(e *ir.AffineExpr) word.Word {
		switch e.Kind {
		case ir.AffineConst:
			return t.Const(e.Value, 64)
		case ir.AffineDim:
			return t.word(operands[e.Value], 64)
		case ir.AffineSymbol:
			return t.word(operands[m.Dims+int(e.Value)], 64)
		case ir.AffineAdd:
			return t.Add(build(e.LHS), build(e.RHS))
		case ir.AffineMul:
			return t.Mul(build(e.LHS), build(e.RHS))
		case ir.AffineMod:
			_, remainder := t.DivFloor(build(e.LHS), build(e.RHS))
			return remainder
		default:
			return t.DivRounded(build(e.LHS), build(e.RHS), true, e.Kind == ir.AffineCeilDiv)
		}
	}
	for _, e := range m.Results {
		results = append(results, build(e))
	}
	return results
}

// indices applies an access's affine map, if it has one, to its index operands.
func (t *Tracer) indices(op *ir.Op, operands []interp.Value) (indices []interp.Value) {
	if op.Def.Dialect() != "affine" {
		return operands
	}
	for _, w := range t.evaluate(op.Attr("map").(*ir.AffineMap), operands) {
		indices = append(indices, t.value(w))
	}
	return indices
}

func (t *Tracer) applyMap(c *interp.Call) {
	results, extreme := t.evaluate(c.Op.Attr("map").(*ir.AffineMap), c.In), t.Min
	if c.Op.Def == affine.Max {
		extreme = t.Max
	}
	for _, w := range results[1:] {
		results[0] = extreme(results[0], w, true)
	}
	c.Return(t.value(results[0]))
}

func (t *Tracer) inSet(set *ir.IntegerSet, operands []interp.Value) word.Word {
	holds := t.Const(1, 1)
	for i, w := range t.evaluate(&set.Map, operands) {
		if set.Equality[i] {
			holds = t.And(holds, t.Equal(w, t.index(0)))
		} else {
			holds = t.And(holds, t.Not(t.Less(w, t.index(0), true)))
		}
	}
	return holds
}

// changeBasis joins digits into a position, or splits one.
func (t *Tracer) changeBasis(c *interp.Call) {
	if slices.ContainsFunc(c.Group("basis"), isWord) {
		panic(unknownShape(c.Op))
	}
	position := t.word(c.In[0], 64)
	if c.Op.Def == affine.LinearizeIndex {
		for i, size := range affine.Radices(c) {
			position = t.Add(t.Mul(position, t.index(size)), t.word(c.In[i+1], 64))
		}
	} else {
		for i, size := range slices.Backward(affine.Radices(c)) {
			var digit word.Word
			position, digit = t.DivFloor(position, t.index(size))
			c.Out[i+1] = t.value(digit)
		}
	}
	c.Out[0] = t.value(position)
}
