package approx

import (
	"slices"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/linalg"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/ir"
	"fhelab/compiler/loops"
	"fhelab/compiler/num"
)

// reads reports whether v is computed from any of a body's arguments.
func reads(v *ir.Value, args []*ir.Value, seen map[*ir.Value]bool) bool {
	if v.Op() == nil || seen[v] || v.Block() != args[0].Block() {
		return slices.Contains(args, v)
	}
	seen[v] = true
	return len(v.Op().Regions) > 0 || slices.ContainsFunc(v.Op().Operands(), func(operand *ir.Value) bool { return reads(operand, args, seen) })
}

// isLimitless reports whether v is a constant that a maximum or minimum starts from only to be beaten:
// an infinity, or the end of some float type's range.
func isLimitless(v *ir.Value, def *ir.Def) bool {
	start, _ := scalarOf(v).(float64)
	if def == arith.MinimumF || def == arith.MinNumF {
		start = -start
	}
	return start <= -65504
}

// dropLimitless removes such a start, peeling it off a loop if it must: no difference with it could be approximated.
func dropLimitless(op *ir.Op) {
	if l, ok := loops.Of(op); ok {
		for i, carried := range l.Carried() {
			if last := l.Yield().Operand(i).Op(); isExtreme(last) && slices.Contains(last.Operands(), carried) && isLimitless(l.Inits()[i], last.Def) && l.PeelFirst() {
				if first := l.Inits()[i].Op(); first != nil {
					dropLimitless(first)
				}
			}
		}
	}
	for i := 0; i < 2 && isExtreme(op) && op.Block() != nil; i++ {
		if isLimitless(op.Operand(i), op.Def) {
			op.Replace(op.Operand(1 - i))
		}
	}
}

// tournament reduces by maxima or minima of one half of the candidates with the other, so that each
// round is one approximation. A candidate is that operand of the body's last op. It gives nil unless the output lists the other loops in order.
func tournament(b *ir.Builder, s linalg.Structured, def *ir.Def, candidate int) *ir.Value {
	var reduced, kept, shape []int
	for loop, reduces := range s.Reduction {
		if reduces {
			reduced, shape = append(reduced, loop), append(shape, s.Ranges[loop])
		} else {
			kept = append(kept, loop)
		}
	}
	start, rank := s.Outputs[0], len(s.Ranges)
	if !ir.Equal(s.Maps[len(s.Inputs)], linalg.AxesMap(rank, kept...)) {
		return nil
	}
	count, lanes := num.Count(shape), start.Type.Len()
	blank := arith.Number(b, start.Type.WithShape(append(shape, start.Type.Shape()...)), 0)
	maps := append(slices.Clip(s.Maps[:len(s.Inputs)]), linalg.AxesMap(rank, append(reduced, kept...)...))
	inputs, body := slices.Clone(s.Inputs), s.Block()
	if i := slices.Index(body.Args[:len(inputs)], body.Last().Operand(0).Op().Operand(candidate)); i >= 0 {
		inputs[i] = withoutEndlessPadding(b, s, i, def)
	}
	all := linalg.NewGeneric(b, inputs, []*ir.Value{blank}, maps, func(b *ir.Builder, elements []*ir.Value) []*ir.Value {
		for _, other := range s.Outputs[1:] {
			elements = append(slices.Clip(elements), arith.Number(b, other.Type.Elem(), 0))
		}
		index := func(loop int) *ir.Value {
			return b.Op(linalg.Index, nil, []*ir.Type{ir.Index}, ir.Named("dim", ir.Int(loop))).Result()
		}
		return []*ir.Value{s.Body(b, elements, index)[0].Op().Operand(candidate)}
	}).Result()
	all = tensor.NewReshape(b, all, count, lanes)
	round := func(x, y *ir.Value) *ir.Value {
		winners := b.Value(def, x.Type, x, y)
		copyHints(s.Op, winners.Op())
		return winners
	}
	for ; count > 1; count = (count + 1) / 2 {
		half := (count + 1) / 2
		part := func(first int) *ir.Value {
			return tensor.NewExtractSlice(b, all, tensor.Block(tensor.Statics(first, 0), half, lanes), []int{half, lanes})
		}
		all = round(part(0), part(count-half))
	}
	all = tensor.NewReshape(b, all, start.Type.Shape()...)
	if isLimitless(start, def) {
		return all
	}
	return round(all, start)
}

// gatherCandidates makes a loop that keeps a running maximum or minimum collect its candidates
// instead, and reduces them afterwards. A tournament then takes a logarithm of the approximations.
func gatherCandidates(op *ir.Op) {
	l, ok := loops.Of(op)
	if !ok {
		return
	}
	span, known := l.Range()
	for i, best := range l.Carried() {
		last := l.Yield().Operand(i).Op()
		if !known || span.Trips < 3 || span.Trips > 1<<16 || span.Step != 1 || l.Induction().Type != ir.Index || !best.Type.IsStatic() ||
			!isExtreme(last) || last.Result().OnlyUse() == nil || best.OnlyUse() == nil || best.OnlyUse().Op != last {
			continue
		}
		b, t, inits := ir.Before(op), best.Type, l.Inits()
		start, rank := inits[i], t.Rank()+1
		inits[i] = arith.Number(b, ir.TensorType(append([]int{int(span.Trips)}, t.Shape()...), t.Elem()), 0)
		gathering := l.Like(b, nil, inits, func(b *ir.Builder, trip *ir.Value, carried []*ir.Value) []*ir.Value {
			given := slices.Clone(carried)
			given[i] = start
			yielded := l.Trip(b, trip, given)
			candidate, row := yielded[i].Op().Operand(1-best.OnlyUse().Index), arith.Sub(b, trip, arith.Number(b, ir.Index, span.Lower))
			if t.IsShaped() {
				offsets := append([]tensor.Mixed{{Value: row}}, tensor.Statics(make([]int, t.Rank())...)...)
				yielded[i] = tensor.NewInsertSlice(b, candidate, carried[i], tensor.Block(offsets, append([]int{1}, t.Shape()...)...))
			} else {
				yielded[i] = tensor.NewInsert(b, candidate, carried[i], row)
			}
			return yielded
		})
		if !t.IsShaped() {
			start = b.Value(tensor.Splat, ir.TensorType(nil, t), start)
		}
		maps := []*ir.AffineMap{ir.IdentityMap(rank), linalg.AxesMap(rank, num.Positions([]int{rank - 1}, []int{1}, 1)...)}
		reduction := linalg.NewGeneric(b, gathering.Results[i:i+1], []*ir.Value{start}, maps, func(b *ir.Builder, elements []*ir.Value) []*ir.Value {
			return []*ir.Value{b.Value(last.Def, t.Elem(), elements...)}
		})
		copyHints(last, reduction)
		results := slices.Clone(gathering.Results)
		if results[i] = reduction.Result(); !t.IsShaped() {
			results[i] = tensor.NewExtract(b, results[i])
		}
		op.Replace(results...)
		gatherCandidates(gathering.Op)
		return
	}
}
