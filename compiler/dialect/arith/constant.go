// Package arith is upstream MLIR's arithmetic on integers and floats, and on tensors of them.
package arith

import (
	"fmt"

	"fhelab/compiler/diag"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/syntax"
)

// Constant is a number or a dense tensor. Value.Constant reads it.
var Constant = ir.Define("arith.constant", ir.Spec{
	Doc:    "A constant number or tensor.",
	Sig:    "() -> (result: number)",
	Attrs:  "value: any",
	Traits: ir.Pure | ir.ConstantLike,
	Verify: func(op *ir.Op) error {
		if typeOfConstant(op.Attr("value")) != op.Result().Type {
			return fmt.Errorf("needs a value of type %s", op.Result().Type)
		}
		return nil
	},
},
	syntax.Custom(parseConstant, func(p *syntax.Printer, op *ir.Op) {
		p.AttrDict(op, "value")
		p.Print(" ", op.Attr("value"))
	}),
	interp.Means(func(c *interp.Call) {
		if c.Out[0] = c.Op.Result().Constant(); c.Op.Result().Type.IsMemRef() {
			c.Out[0] = interp.NewBuffer(c.Out[0].(*num.Tensor))
		}
	}),
	interp.Example("arith.constant dense<[1, 255]> : tensor<2xi8>", "[1, -1]"),
)

func typeOfConstant(value ir.Attr) *ir.Type {
	switch value := value.(type) {
	case ir.NumberAttr:
		return value.Type
	case *ir.DenseAttr:
		return value.Type
	}
	return nil
}

func parseConstant(p *syntax.Parser, s *ir.State) {
	p.AttrDict(s)
	value := p.Attr()
	if typeOfConstant(value) == nil {
		p.Fail(diag.Errorf(s.Pos, "'arith.constant' needs a number or dense<...> with its type"))
	}
	s.Attrs, s.Results = s.Attrs.With("value", value), []*ir.Type{typeOfConstant(value)}
}

// Const inserts a constant of type t. A scalar given for a tensor type fills it.
func Const(b *ir.Builder, t *ir.Type, value any) *ir.Value {
	if _, isTensor := value.(*num.Tensor); t.IsShaped() && !isTensor {
		value = num.Splat(t.Shape(), value)
	}
	return b.Op(Constant, nil, []*ir.Type{t}, ir.Named("value", ir.Constant(value, t))).Result()
}

// Number inserts v as a constant of any number type, or of a tensor of one.
func Number[T int | int64 | float64](b *ir.Builder, t *ir.Type, v T) *ir.Value {
	if t.Elem().IsFloat() {
		return Const(b, t, ir.FloatAttr(float64(v), t.Elem()).Value)
	}
	return Const(b, t, ir.IntAttr(int64(v), t.Elem()).Value)
}

// Index inserts an index constant.
func Index(b *ir.Builder, v int) *ir.Value { return Number(b, ir.Index, v) }

// IntOf reads a scalar integer constant of at most 64 bits.
func IntOf(v *ir.Value) (int64, bool) {
	value, ok := v.Constant().(int64)
	return value, ok
}

// ScalarOf gives a constant scalar, or the element of a constant tensor whose elements are all the same; else nil.
func ScalarOf(v *ir.Value) any {
	tensor, isTensor := v.Constant().(*num.Tensor)
	switch {
	case !isTensor:
		return v.Constant()
	case tensor.Uniform():
		return tensor.At(0)
	}
	return nil
}

// Is reports whether v is a constant that equals a small number everywhere.
func Is(v *ir.Value, number int64) bool {
	switch scalar := ScalarOf(v).(type) {
	case nil:
		return false
	case float64:
		return scalar == float64(number)
	default:
		return num.Same(scalar, ir.IntAttr(number, v.Type.Stored().Elem()).Value)
	}
}

func either(b *ir.Builder, ints, floats *ir.Def, x, y *ir.Value) *ir.Value {
	if x.Type.Elem().IsFloat() {
		return b.Value(floats, x.Type, x, y)
	}
	return b.Value(ints, x.Type, x, y)
}

// Add inserts addi or addf, by the type.
func Add(b *ir.Builder, x, y *ir.Value) *ir.Value { return either(b, AddI, AddF, x, y) }

// Sub inserts subi or subf, by the type.
func Sub(b *ir.Builder, x, y *ir.Value) *ir.Value { return either(b, SubI, SubF, x, y) }

// Mul inserts muli or mulf, by the type.
func Mul(b *ir.Builder, x, y *ir.Value) *ir.Value { return either(b, MulI, MulF, x, y) }
