package slots

import (
	"slices"

	"fhelab/compiler/analysis/slots"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/tensorext"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/compiler/rewrite"
)

var _ = pass.Define(pass.Info{
	Name: "simplify-slots",
	Doc: `Saves masks and rotations by knowing which slots are zero.
It drops a mask that changes nothing, merges masks across a rotation, merges masks of one vector that are
added up, and makes one rotation of those in a sum that turn equally far.`,
	Example: `func.func @f(%x: tensor<4xi16>) -> tensor<4xi16> {
  %low = arith.constant dense<[1, 1, 0, 0]> : tensor<4xi16>
  %high = arith.constant dense<[0, 0, 1, 1]> : tensor<4xi16>
  %one = arith.constant 1 : index
  %front = arith.muli %x, %low : tensor<4xi16>
  %back = arith.muli %x, %high : tensor<4xi16>
  %a = tensor_ext.rotate %front, %one : tensor<4xi16>, index
  %b = tensor_ext.rotate %back, %one : tensor<4xi16>, index
  %sum = arith.addi %a, %b : tensor<4xi16>
  return %sum : tensor<4xi16>
}`,
}, pass.NoOptions{}, simplifySlots)

func simplifySlots(c *pass.Context, m *ir.Module, _ pass.NoOptions) error {
	rewrite.EraseDead(m.Top)
	s := simplifier{slots.Analyze(c, m)}
	changed := true
	pattern := func(name string, apply func(*rewrite.Rewriter, *ir.Op) bool) rewrite.Pattern {
		return rewrite.Pattern{Name: name, Apply: func(r *rewrite.Rewriter, op *ir.Op) bool {
			applied := len(op.Results) == 1 && op.Result().Type.IsTensor() && op.Result().Type.IsStatic() && apply(r, op)
			changed = changed || applied
			return applied
		}}
	}
	// A change deep in a sum does not bring the rewriter back to its root, so it runs a few times.
	for round := 0; changed && round < 8; round++ {
		changed = false
		err := rewrite.Apply(c, m.Top, pattern("all-zero", s.allZero), pattern("idle-mask", s.idleMask), pattern("merge-masks", mergeMasks),
			pattern("mask-across-rotation", s.maskAcrossRotation), pattern("regroup-sum", s.regroupSum))
		if err != nil {
			return err
		}
	}
	return nil
}

type simplifier struct{ live *slots.Facts }

func isSum(op *ir.Op) bool { return op.Def == arith.AddI || op.Def == arith.AddF }

func (s simplifier) allZero(r *rewrite.Rewriter, op *ir.Op) bool {
	costs := isSum(op) || op.Def == arith.MulI || op.Def == arith.MulF || op.Def == tensorext.Rotate
	return costs && s.live.Of(op.Result()).Empty() && r.Replace(op, arith.Number(r.Builder, op.Result().Type, 0))
}

func (s simplifier) idleMask(r *rewrite.Rewriter, op *ir.Op) bool {
	v, m := masked(op)
	if m == nil {
		return false
	}
	_, drops := m.effect(s.live.Of(v))
	return !drops && r.Replace(op, v)
}

// privateTo gives the op that defines v, if it is in a block and nothing but one op needs it; else nil.
func privateTo(block *ir.Block, v *ir.Value) *ir.Op {
	if v.OnlyUse() == nil || v.Block() != block {
		return nil
	}
	return v.Op()
}

func (s simplifier) maskAcrossRotation(r *rewrite.Rewriter, op *ir.Op) bool {
	v, outer := masked(op)
	if outer == nil {
		return false
	}
	turned, shift, ok := rotated(privateTo(op.Block(), v))
	if !ok {
		return false
	}
	x, inner := masked(turned.Op())
	return inner != nil && r.Replace(op,
		tensorext.RotateBy(r.Builder, inner.and(outer.turnedRight(v.Type, shift)).apply(r.Builder, x, s.live.Of(x)), shift))
}

// addends lists what a tree of sums adds up. Partial sums that others use count as addends.
func addends(sum *ir.Op) (list []*ir.Value) {
	for pending := []*ir.Value{sum.Operand(1), sum.Operand(0)}; len(pending) > 0; {
		v := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if inner := privateTo(sum.Block(), v); inner != nil && isSum(inner) {
			pending = append(pending, inner.Operand(1), inner.Operand(0))
		} else {
			list = append(list, v)
		}
	}
	return list
}

func (s simplifier) regroupSum(r *rewrite.Rewriter, op *ir.Op) bool {
	if use := op.Result().OnlyUse(); !isSum(op) || use != nil && isSum(use.Op) && use.Op.Block() == op.Block() {
		return false
	}
	terms := addends(op)
	count := len(terms)
	terms = slices.DeleteFunc(terms, func(v *ir.Value) bool { return s.live.Of(v).Empty() })
	terms = s.shareRotations(r.Builder, s.joinMasks(r.Builder, terms))
	return 0 < len(terms) && len(terms) < count && r.Replace(op, total(r.Builder, terms))
}

func total(b *ir.Builder, terms []*ir.Value) *ir.Value {
	sum := terms[0]
	for _, v := range terms[1:] {
		sum = arith.Add(b, sum, v)
	}
	return sum
}

// groupBy gives the groups in the order of their first members.
func groupBy[K comparable, T any](items []T, key func(T) K) (groups [][]T) {
	place := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, known := place[k]; !known {
			place[k], groups = len(groups), append(groups, nil)
		}
		groups[place[k]] = append(groups[place[k]], item)
	}
	return groups
}

// joinMasks turns x*a + x*b into x*(a+b), where no slot of x that may be other than zero is in both.
func (s simplifier) joinMasks(b *ir.Builder, terms []*ir.Value) (joined []*ir.Value) {
	groups := groupBy(terms, func(v *ir.Value) *ir.Value {
		if x, m := masked(v.Op()); m != nil {
			return x
		}
		return nil
	})
	for _, group := range groups {
		x, sum := masked(group[0].Op())
		if sum == nil || len(group) == 1 {
			joined = append(joined, group...)
			continue
		}
		live, members := s.live.Of(x), group[:1:1]
		for _, v := range group[1:] {
			_, m := masked(v.Op())
			if overlaps, _ := sum.and(m).effect(live); overlaps {
				joined = append(joined, v)
				continue
			}
			for i := range sum {
				sum[i] = sum[i] || m[i]
			}
			members = append(members, v)
		}
		_, needsProduct := sum.effect(live)
		savesProduct := slices.ContainsFunc(members, func(v *ir.Value) bool { return privateTo(b.Block(), v) != nil })
		if len(members) > 1 && (savesProduct || !needsProduct) {
			members = []*ir.Value{sum.apply(b, x, live)}
		}
		joined = append(joined, members...)
	}
	return joined
}

// turn is an addend seen as a rotation, perhaps masked afterwards, that nothing else needs.
type turn struct {
	term, of *ir.Value
	shift    int // 0 if it is no such thing
	after    mask
}

func turnOf(block *ir.Block, term *ir.Value) turn {
	op := privateTo(block, term)
	v, after := masked(op)
	if after != nil {
		op = privateTo(block, v)
	}
	if of, shift, ok := rotated(op); ok {
		return turn{term, of, shift, after}
	}
	return turn{term: term}
}

// shareRotations turns rotate(x, s) + rotate(y, s) into rotate(x + y, s).
func (s simplifier) shareRotations(b *ir.Builder, terms []*ir.Value) (shared []*ir.Value) {
	turns := make([]turn, len(terms))
	for i, v := range terms {
		turns[i] = turnOf(b.Block(), v)
	}
	for _, group := range groupBy(turns, func(t turn) int { return t.shift }) {
		if group[0].shift == 0 || len(group) == 1 {
			for _, t := range group {
				shared = append(shared, t.term)
			}
			continue
		}
		var inner []*ir.Value
		for _, t := range group {
			if t.after != nil {
				t.of = t.after.turnedRight(t.of.Type, t.shift).apply(b, t.of, s.live.Of(t.of))
			}
			inner = append(inner, t.of)
		}
		shared = append(shared, tensorext.RotateBy(b, total(b, inner), group[0].shift))
	}
	return shared
}
