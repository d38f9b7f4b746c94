package linalg

import (
	"math"
	"slices"

	"fhelab/compiler/dialect/arith"
	mathops "fhelab/compiler/dialect/math"
	"fhelab/compiler/ir"
)

// ExpandSoftmax computes the softmax of a static tensor with generic ops, subtracting the largest
// element first so that nothing overflows.
func ExpandSoftmax(b *ir.Builder, x *ir.Value, axis int) *ir.Value {
	t := x.Type
	all := ir.IdentityMap(t.Rank())
	rest, _ := without(t.Rank(), []int{axis})
	folded := t.WithShape(slices.Delete(slices.Clone(t.Shape()), axis, axis+1))
	fold := func(v *ir.Value, start float64, by *ir.Def) *ir.Value {
		return NewGeneric(b, []*ir.Value{v}, []*ir.Value{arith.Number(b, folded, start)}, []*ir.AffineMap{all, rest},
			func(b *ir.Builder, e []*ir.Value) []*ir.Value { return []*ir.Value{b.Value(by, t.Elem(), e[1], e[0])} }).Result()
	}
	each := func(v, perRow *ir.Value, f func(b *ir.Builder, element, ofRow *ir.Value) *ir.Value) *ir.Value {
		return NewGeneric(b, []*ir.Value{v, perRow}, []*ir.Value{arith.Number(b, t, 0)}, []*ir.AffineMap{all, rest, all},
			func(b *ir.Builder, e []*ir.Value) []*ir.Value { return []*ir.Value{f(b, e[0], e[1])} }).Result()
	}
	powers := each(x, fold(x, math.Inf(-1), arith.MaximumF), func(b *ir.Builder, element, largest *ir.Value) *ir.Value {
		return b.Value(mathops.Exp, t.Elem(), arith.Sub(b, element, largest))
	})
	return each(powers, fold(powers, 0, arith.AddF), func(b *ir.Builder, power, sum *ir.Value) *ir.Value {
		return b.Value(arith.DivF, t.Elem(), power, sum)
	})
}
