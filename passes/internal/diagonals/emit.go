package diagonals

import (
	"maps"
	"slices"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/tensorext"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// Term is one rotation of a vector, with its factor.
type Term struct {
	Of     *ir.Value
	Offset int
	// Scale multiplies a vector by the factor turned right by giant places; nil is a factor of one.
	Scale func(v *ir.Value, giant int) *ir.Value
}

// Ops builds the rotations and sums, so that a caller can share and place them as it likes.
type Ops interface {
	// Rotate is asked for the same rotation many times, and for rotations by zero.
	Rotate(v *ir.Value, shift int) *ir.Value
	Add(x, y *ir.Value) *ir.Value
}

// Sum builds the sum of terms whose offsets the split was planned for. It is nil if there are none.
func (s Split) Sum(ops Ops, terms []Term) (total *ir.Value) {
	groups := map[int][]Term{}
	for _, term := range terms {
		baby, giant := s.Steps(term.Offset)
		term.Of = ops.Rotate(term.Of, baby)
		groups[giant] = append(groups[giant], term)
	}
	add := func(sum, v *ir.Value) *ir.Value {
		if sum == nil {
			return v
		}
		return ops.Add(sum, v)
	}
	for _, giant := range slices.Sorted(maps.Keys(groups)) {
		var inner *ir.Value
		for _, term := range groups[giant] {
			if term.Scale != nil {
				term.Of = term.Scale(term.Of, giant)
			}
			inner = add(inner, term.Of)
		}
		total = add(total, ops.Rotate(inner, giant))
	}
	return total
}

// Apply builds the sum of rotate(x, offset) * factor(offset) with the fewest rotations. A nil factor
// is all ones. The result is nil if there are no offsets.
func Apply(b *ir.Builder, x *ir.Value, offsets []int, factor func(offset int) *num.Tensor) *ir.Value {
	terms := make([]Term, len(offsets))
	for i, offset := range offsets {
		terms[i] = Term{Of: x, Offset: offset}
		if diagonal := factor(offset); diagonal != nil {
			terms[i].Scale = func(v *ir.Value, giant int) *ir.Value {
				return arith.Mul(b, v, arith.Const(b, v.Type, diagonal.RotateLeft(-giant)))
			}
		}
	}
	return Plan(offsets, x.Type.Shape()[x.Type.Rank()-1], Fewest).Sum(inOrder{b, map[rotation]*ir.Value{}}, terms)
}

type rotation struct {
	of    *ir.Value
	shift int
}

type inOrder struct {
	b    *ir.Builder
	made map[rotation]*ir.Value
}

func (o inOrder) Add(x, y *ir.Value) *ir.Value { return arith.Add(o.b, x, y) }

func (o inOrder) Rotate(v *ir.Value, shift int) *ir.Value {
	if shift == 0 {
		return v
	}
	key := rotation{v, shift}
	if o.made[key] == nil {
		o.made[key] = tensorext.RotateBy(o.b, v, shift)
	}
	return o.made[key]
}
