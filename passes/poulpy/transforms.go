package poulpy

import (
	"slices"

	"fhelab/compiler/dialect/ckks"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/dialect/poulpy"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// An addend is a value in a sum, with its sign.
type addend struct {
	value *ir.Value
	sign  float64
}

// A term is an addend that is rotate(weights * rotate(source, baby)), and is then rotated by giant.
type term struct {
	addend
	source      *ir.Value
	baby, giant int
	weights     []float64
}

// A sum is a tree of additions and rotations, taken apart.
type sum struct {
	terms  []term
	others []addend
	// inner are the ops between the root and the addends, and outer those of them under no rotation.
	inner, outer []*ir.Op
}

// leastTerms is where a linear transform starts to be faster than single products.
const leastTerms = 3

// findTransforms turns sums of products with constants into poulpy.linear_transform ops. Until buffers
// are assigned these have the source for their one operand, and a result.
func (l *lowering) findTransforms(block *ir.Block) {
	done := map[*ir.Op]bool{}
	for _, op := range slices.Backward(slices.Collect(block.Ops())) {
		l.Poll()
		for _, region := range op.Regions {
			l.findTransforms(region)
		}
		if kind := lwe.KindOf(op); done[op] || kind != lwe.Add && kind != lwe.Sub {
			continue
		}
		var s sum
		l.collect(&s, op, addend{op.Result(), 1}, 0)
		if l.rebuild(op, &s) {
			s.outer = s.inner
		}
		for _, op := range s.outer {
			done[op] = true
		}
	}
}

// staticShift gives the amount of a rotation by a constant.
func (l *lowering) staticShift(op *ir.Op) (int, bool) {
	if op == nil || lwe.KindOf(op) != lwe.Rotate {
		return 0, false
	}
	shift, ok := ir.AsInt(op.Attr("static_shift"))
	if !ok {
		shift, ok = l.constant(op.Operand(1)).(int64)
	}
	return num.Mod(int(shift), l.slots), ok
}

func (l *lowering) collect(s *sum, root *ir.Op, a addend, giant int) {
	mayOpen := func(op *ir.Op) bool { return op != nil && op.Block() == root.Block() && op.Attr(lwe.DomainAttr) == nil }
	op := a.value.Op()
	if op != root && (!mayOpen(op) || a.value.OnlyUse() == nil) {
		s.others = append(s.others, a)
		return
	}
	before := *s
	if s.inner = append(s.inner, op); giant == 0 {
		s.outer = append(s.outer, op)
	}
	shift, rotates := l.staticShift(op)
	switch kind := lwe.KindOf(op); {
	case kind == lwe.Add || kind == lwe.Sub:
		l.collect(s, root, addend{op.Operand(0), a.sign}, giant)
		if kind == lwe.Sub {
			a.sign = -a.sign
		}
		l.collect(s, root, addend{op.Operand(1), a.sign}, giant)
		return
	case rotates:
		if l.collect(s, root, addend{op.Operand(0), a.sign}, (giant+shift)%l.slots); len(s.others) == len(before.others) {
			return
		}
	case kind == lwe.MulPlain:
		if source, p := l.operands(op); p.values != nil {
			t := term{addend: a, source: source, giant: giant, weights: p.values}
			for shift, ok := l.staticShift(source.Op()); ok && mayOpen(t.source.Op()); shift, ok = l.staticShift(t.source.Op()) {
				t.source, t.baby = t.source.Op().Operand(0), (t.baby+shift)%l.slots
			}
			s.terms = append(s.terms, t)
			return
		}
	}
	*s = before
	s.others = append(s.others, a)
}

// rebuild makes a transform of each source's terms, if that is worth it, and reports whether it did.
func (l *lowering) rebuild(root *ir.Op, s *sum) bool {
	var sources []*ir.Value
	groups := map[*ir.Value][]term{}
	for _, t := range s.terms {
		if groups[t.source] == nil {
			sources = append(sources, t.source)
		}
		groups[t.source] = append(groups[t.source], t)
	}
	var matrices [][]term
	for _, source := range sources {
		group := groups[source]
		some := func(holds func(t term) bool) bool { return slices.ContainsFunc(group, holds) }
		if len(group) >= leastTerms && some(func(t term) bool { return len(t.weights) > 1 }) && some(func(t term) bool { return t.baby+t.giant > 0 }) {
			matrices = append(matrices, group)
			continue
		}
		if some(func(t term) bool { return t.giant != 0 }) {
			return false
		}
		for _, t := range group {
			s.others = append(s.others, t.addend)
		}
	}
	if len(matrices) == 0 {
		return false
	}
	// No partial sum is larger than all addends together, nor, with one matrix, than the whole and the others.
	var ofTerms, ofOthers float64
	for _, t := range s.terms {
		ofTerms += l.size(t.value)
	}
	for _, a := range s.others {
		ofOthers += l.size(a.value)
	}
	if len(matrices) == 1 {
		ofTerms = min(ofTerms, l.size(root.Result()))
	}
	b, t := ir.Before(root), root.Result().Type
	var total *ir.Value
	add := func(a addend) {
		switch {
		case total == nil:
			total = a.value
		case a.sign < 0:
			total = b.Value(ckks.Sub, t, total, a.value)
		default:
			total = b.Value(ckks.Add, t, total, a.value)
		}
		l.sizes.Set(total, ofTerms+ofOthers)
	}
	for _, matrix := range matrices {
		product := b.Op(poulpy.LinearTransform, []*ir.Value{matrix[0].source}, []*ir.Type{t}, matrixAttrs(matrix)...).Result()
		l.sizes.Set(product, ofTerms+ofOthers)
		add(addend{product, 1})
	}
	for _, a := range s.others {
		add(a)
	}
	l.sizes.Set(total, l.size(root.Result()))
	total.Op().SetAttr(lwe.DomainAttr, root.Attr(lwe.DomainAttr))
	root.Replace(total)
	return true
}

func matrixAttrs(terms []term) []ir.NamedAttr {
	length := 1
	for _, t := range terms {
		length = max(length, len(t.weights))
	}
	var babies, giants []int
	var weights []float64
	rows := map[[2]int]int{}
	for _, t := range terms {
		row, seen := rows[[2]int{t.giant, t.baby}]
		if !seen {
			row, rows[[2]int{t.giant, t.baby}] = len(babies), len(babies)
			babies, giants, weights = append(babies, t.baby), append(giants, t.giant), append(weights, make([]float64, length)...)
		}
		for i := range length {
			weights[row*length+i] += t.sign * t.weights[i%len(t.weights)]
		}
	}
	return []ir.NamedAttr{ir.Named("diagonals", dense([]int{len(babies), length}, weights)),
		ir.Named("babySteps", ir.IntArray(ir.I64, babies)), ir.Named("giantSteps", ir.IntArray(ir.I64, giants))}
}

func diagonalsOf(transform *ir.Op) *num.Tensor {
	return transform.Attr("diagonals").(*ir.DenseAttr).Tensor
}
