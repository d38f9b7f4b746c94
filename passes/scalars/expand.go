package scalars

import (
	"math/big"
	"slices"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/modarith"
	"fhelab/compiler/dialect/polynomial"
	"fhelab/compiler/dialect/rns"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/dialect/tensorext"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

const withWholeTensor = "also works on a tensor that stays whole"

// expand builds the scalar form of an op and gives its results, or nil if the op must stay.
func (c *converter) expand(b *ir.Builder, op *ir.Op) []*ir.Value {
	if slices.ContainsFunc(slices.Concat(op.Operands(), op.Results), func(v *ir.Value) bool { return v.Type.IsShaped() && !c.splits(v.Type) }) {
		return c.keep(op, withWholeTensor)
	}
	dense, _ := op.Attr("value").(*ir.DenseAttr)
	switch {
	case op.Def.Has(ir.ConstantLike) && dense != nil:
		return tabulate(b, op, func(i int, _ []int) *ir.Value {
			return b.Op(op.Def, nil, []*ir.Type{op.Result().Type.Elem()}, ir.Named("value", ir.Constant(dense.Tensor.At(i), dense.Type.Elem()))).Result()
		})
	case op.Def == tensor.Empty:
		element := zero(b, op.Result().Type.Elem())
		return tabulate(b, op, func(int, []int) *ir.Value { return element })
	case op.Def == tensor.Generate:
		return tabulate(b, op, func(_ int, index []int) *ir.Value { return c.inline(b, op.Body(), tensor.Indices(b, index...)) })
	case dataOperands(op) > 0:
		return c.move(b, op)
	case op.Def == tensor.Bitcast:
		return c.elementwise(b, op, arith.Bitcast)
	case isElementwise(op):
		return c.elementwise(b, op, op.Def)
	}
	return nil
}

func (c *converter) keep(op *ir.Op, why string) []*ir.Value {
	c.whole[op] = why
	return nil
}

func tabulate(b *ir.Builder, op *ir.Op, element func(position int, index []int) *ir.Value) []*ir.Value {
	var elements []*ir.Value
	for position, index := range num.Indices(op.Result().Type.Shape()) {
		elements = append(elements, element(position, index))
	}
	return []*ir.Value{b.Value(tensor.FromElements, op.Result().Type, elements...)}
}

// inline copies a body for one element, and converts it again now that its indices are known.
func (c *converter) inline(b *ir.Builder, body *ir.Block, indices []*ir.Value) *ir.Value {
	var made []*ir.Op
	copier := *b
	copier.Made = func(op *ir.Op) {
		if op.Block() == b.Block() {
			made = append(made, op)
		}
	}
	holder := b.Value(tensor.FromElements, ir.TensorType(nil, body.Last().Operand(0).Type), copier.Inline(body, indices, ir.Mapping{})...)
	for _, op := range made {
		c.op(op)
	}
	return holder.Op().Operand(0)
}

// zero is what an element of tensor.empty reads as. For a type with no known zero it is still such an element.
func zero(b *ir.Builder, t *ir.Type) *ir.Value {
	switch {
	case t.IsNumber():
		return arith.Const(b, t, t.Zero())
	case modarith.Limbs(t) != nil:
		return rns.Const(b, t, new(big.Int))
	case polynomial.RingOf(t) != nil:
		return polynomial.Zero(b, t)
	}
	return tensor.NewExtract(b, b.Value(tensor.Empty, ir.TensorType(nil, t)))
}

// dataOperands counts the leading operands whose elements an op only moves; the rest say where to.
func dataOperands(op *ir.Op) int {
	switch op.Def {
	case tensor.Extract, tensor.ExtractSlice, tensor.Splat, tensor.CollapseShape, tensor.ExpandShape, tensor.Reshape, tensor.Cast,
		tensor.Pad, tensor.Gather, tensorext.Rotate:
		return 1
	case tensor.Insert, tensor.InsertSlice, tensor.Scatter:
		return 2
	case tensor.Concat:
		return op.NumOperands()
	}
	return 0
}

// move finds where the elements go by running the op on tensors of the values themselves.
func (c *converter) move(b *ir.Builder, op *ir.Op) []*ir.Value {
	in := make([]interp.Value, op.NumOperands())
	for i, v := range op.Operands() {
		if in[i] = c.stuff(v, i < dataOperands(op)); in[i] == nil {
			return c.keep(op, "has an index that is not constant")
		}
	}
	if op.Def == tensor.Pad {
		return c.pad(b, op, in)
	}
	out, err := c.machine.Eval(op, in)
	if err != nil {
		return c.keep(op, "has an index out of bounds")
	}
	moved, isTensor := out[0].(*num.Tensor)
	if !isTensor {
		return []*ir.Value{out[0].(*ir.Value)}
	}
	return tabulate(b, op, func(i int, _ []int) *ir.Value { return moved.At(i).(*ir.Value) })
}

// stuff gives v as the interpreter holds it: made of the IR's values if it is data, else of numbers
// if they are constant, else nil.
func (c *converter) stuff(v *ir.Value, data bool) interp.Value {
	switch {
	case !v.Type.IsTensor() && data:
		return v
	case !v.Type.IsTensor():
		return v.Constant()
	}
	var elements []any
	for _, element := range c.elements(v) {
		if elements = append(elements, c.stuff(element, data)); elements[len(elements)-1] == nil {
			return nil
		}
	}
	return num.FromScalars(num.KindOf(elements[0]), v.Type.Shape(), elements)
}

func (c *converter) pad(b *ir.Builder, op *ir.Op, in []interp.Value) []*ir.Value {
	source := in[0].(*num.Tensor)
	low, _ := tensor.Padding(op)
	return tabulate(b, op, func(_ int, index []int) *ir.Value {
		position := 0
		for axis, size := range source.Shape() {
			at := index[axis] - low[axis].Static
			if low[axis].Value != nil {
				at = index[axis] - int(low[axis].Value.Constant().(int64))
			}
			if at < 0 || at >= size {
				return c.inline(b, op.Body(), tensor.Indices(b, index...))
			}
			position = position*size + at
		}
		return source.At(position).(*ir.Value)
	})
}

func isElementwise(op *ir.Op) bool {
	if op.Def == modarith.Encapsulate || op.Def == modarith.Lift { // but for a basis, which adds a dimension
		return op.Operand(0).Type.Stored() == op.Result().Type.Stored()
	}
	return op.Def.Has(ir.Elementwise) && len(op.Regions) == 0 && len(op.Results) > 0 && op.Result().Type.IsTensor()
}

func (c *converter) elementwise(b *ir.Builder, op *ir.Op, scalar *ir.Def) []*ir.Value {
	var types []*ir.Type
	for _, result := range op.Results {
		types = append(types, result.Type.Elem())
	}
	elements := make([][]*ir.Value, len(types))
	for position := range op.Result().Type.Len() {
		operands := op.Operands()
		for i, v := range operands {
			if v.Type.IsTensor() {
				operands[i] = c.elements(v)[position]
			}
		}
		for i, result := range b.Op(scalar, operands, types, op.Attrs...).Results {
			elements[i] = append(elements[i], result)
		}
	}
	results := make([]*ir.Value, len(types))
	for i := range results {
		results[i] = b.Value(tensor.FromElements, op.Results[i].Type, elements[i]...)
	}
	return results
}
