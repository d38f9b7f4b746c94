// Package slots holds the passes that move and mask the slots of packed vectors.
package slots

import (
	"slices"

	"fhelab/compiler/analysis/slots"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/secret"
	"fhelab/compiler/dialect/tensorext"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/pass"
	"fhelab/compiler/rewrite"
)

var _ = pass.Define(pass.Info{
	Name: "fold-plaintext-masks",
	Doc:  "Merges products with constant masks of zeros and ones into one product with their AND.",
	Example: `func.func @f(%x: tensor<4xi16>) -> tensor<4xi16> {
  %front = arith.constant dense<[1, 1, 1, 0]> : tensor<4xi16>
  %back = arith.constant dense<[0, 1, 1, 1]> : tensor<4xi16>
  %y = arith.muli %x, %front : tensor<4xi16>
  %z = arith.muli %y, %back : tensor<4xi16>
  return %z : tensor<4xi16>
}`,
}, pass.NoOptions{}, func(c *pass.Context, m *ir.Module, _ pass.NoOptions) error {
	return rewrite.Apply(c, m.Top, rewrite.Pattern{Name: "merge-masks", Apply: mergeMasks})
})

// mask says which slots of a tensor are kept.
type mask []bool

func (m mask) and(other mask) mask {
	both := slices.Clone(m)
	for i := range both {
		both[i] = both[i] && other[i]
	}
	return both
}

// turnedRight gives the mask that does before a rotation of t by shift what m does after it.
func (m mask) turnedRight(t *ir.Type, shift int) (turned mask) {
	length := t.Shape()[t.Rank()-1]
	for row := range slices.Chunk(m, length) {
		turned = append(append(turned, row[length-shift:]...), row[:length-shift]...)
	}
	return turned
}

func one(t *ir.Type) any {
	if t.Elem().IsFloat() {
		return 1.0
	}
	return ir.IntAttr(1, t.Elem()).Value
}

func (m mask) tensor(t *ir.Type) *num.Tensor {
	out, kept, dropped := num.New(t.Kind(), t.Shape()), one(t), t.Elem().Zero()
	for i, keep := range m {
		if keep {
			out.Set(i, kept)
		} else if t.Kind() == num.Objects {
			out.Set(i, dropped)
		}
	}
	return out
}

// effect reports whether the mask keeps, and whether it drops, any slot that may be other than zero.
func (m mask) effect(live slots.Set) (keeps, drops bool) {
	for i, keep := range m {
		if live.Has(i) {
			keeps, drops = keeps || keep, drops || !keep
		}
	}
	return keeps, drops
}

// apply masks v, of which only the live slots may be other than zero, with no product if none is needed.
func (m mask) apply(b *ir.Builder, v *ir.Value, live slots.Set) *ir.Value {
	switch keeps, drops := m.effect(live); {
	case !drops:
		return v
	case !keeps:
		return arith.Number(b, v.Type, 0)
	}
	return arith.Mul(b, v, arith.Const(b, v.Type, m.tensor(v.Type)))
}

// constantOf also sees a constant that is handed into a generic.
func constantOf(v *ir.Value) *num.Tensor {
	if around := v.Block().Parent(); v.Op() == nil && around.Def == secret.Generic {
		v = around.Operand(v.Index())
	}
	t, _ := v.Constant().(*num.Tensor)
	return t
}

func maskOf(v *ir.Value) mask {
	t := constantOf(v)
	if t == nil || t.Len() == 0 || t.Len() > 1<<24 {
		return nil
	}
	switch t.Kind() {
	case num.Ints:
		return zerosAndOnes(t.Ints())
	case num.Floats:
		return zerosAndOnes(t.Floats())
	}
	return nil
}

func zerosAndOnes[T int64 | float64](values []T) mask {
	if slices.ContainsFunc(values, func(v T) bool { return v != 0 && v != 1 }) {
		return nil
	}
	m := make(mask, len(values))
	for i, v := range values {
		m[i] = v == 1
	}
	return m
}

// masked takes apart a product with a mask; op may be nil.
func masked(op *ir.Op) (*ir.Value, mask) {
	if op == nil || op.Def != arith.MulI && op.Def != arith.MulF {
		return nil, nil
	}
	for _, i := range []int{1, 0} {
		if m := maskOf(op.Operand(i)); m != nil {
			return op.Operand(1 - i), m
		}
	}
	return nil, nil
}

func mergeMasks(r *rewrite.Rewriter, op *ir.Op) bool {
	v, outer := masked(op)
	if outer == nil {
		return false
	}
	x, inner := masked(v.Op())
	return inner != nil && r.Replace(op, outer.and(inner).apply(r.Builder, x, nil))
}

// rotated takes apart a rotation by a constant; op may be nil.
func rotated(op *ir.Op) (v *ir.Value, shift int, ok bool) {
	if op == nil || op.Def != tensorext.Rotate {
		return nil, 0, false
	}
	shift, ok = tensorext.ShiftOf(op)
	return op.Operand(0), shift, ok
}
