package approx

import (
	"slices"
	"strings"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/linalg"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/ir"
	"fhelab/compiler/loops"
	"fhelab/compiler/num"
)

func isSoftmax(op *ir.Op) bool { return strings.HasSuffix(op.Name(), ".softmax") }

func isRough(body *ir.Block) bool {
	for op := range body.Ops() {
		if op.Def.Has(ir.Elementwise) && !isPolynomial(op) {
			return true
		}
	}
	return false
}

var hints = []string{"domain_lower", "domain_upper", "degree"}

// lift turns an elementwise structured op into ops on tensors. One with hints is a function of its own.
func lift(op *ir.Op) {
	s, ok := viewOf(op.Result())
	all := ir.IdentityMap(len(s.Ranges))
	if !ok || len(op.Results) != 1 || !ir.Equal(s.Maps[len(s.Inputs)], all) || isCopy(op) ||
		slices.ContainsFunc(hints, func(name string) bool { return op.Attr(name) != nil }) {
		return
	}
	body := s.Block()
	for inner := range body.Ops() {
		if !inner.Def.Has(ir.Elementwise|ir.ConstantLike|ir.Terminator) || slices.ContainsFunc(inner.Results, func(v *ir.Value) bool { return v.Type.IsShaped() }) {
			return
		}
	}
	b, whole := ir.Before(op), ir.Mapping{}
	wholeOf := func(v *ir.Value) *ir.Value {
		if whole[v] != nil {
			return whole[v]
		}
		t, source := ir.TensorType(s.Ranges, v.Type), v
		if v.Op() == nil && v.Block() == body {
			source = op.Operand(v.Index())
		}
		switch {
		case scalarOf(source) != nil:
			whole[v] = arith.Const(b, t, scalarOf(source))
		case !source.Type.IsShaped():
			whole[v] = b.Value(tensor.Splat, t, source)
		case ir.Equal(s.Maps[v.Index()], all):
			whole[v] = source
		default:
			whole[v] = copied(b, source, t, s.Maps[v.Index()], all)
		}
		return whole[v]
	}
	for inner := range body.Ops() {
		if !inner.Def.Has(ir.Elementwise) {
			continue
		}
		state := ir.State{Def: inner.Def, Attrs: inner.Attrs, Pos: inner.Pos}
		for _, v := range inner.Operands() {
			state.Operands = append(state.Operands, wholeOf(v))
		}
		for _, v := range inner.Results {
			state.Results = append(state.Results, ir.TensorType(s.Ranges, v.Type))
		}
		whole.Bind(inner.Results, b.Create(state).Results)
	}
	if result := wholeOf(body.Last().Operand(0)); result.Type == op.Result().Type {
		op.Replace(result)
	}
}

// expand brings the ops that a structured op hides, and that are no polynomials, into the open.
func expand(op *ir.Op) {
	b := ir.Before(op)
	if isSoftmax(op) {
		op.Replace(softmax(b, op))
		return
	}
	s, ok := viewOf(op.Result())
	if !ok {
		return
	}
	body := s.Block()
	if last := body.Last().Operand(0).Op(); isExtreme(last) && slices.Contains(s.Reduction, true) && len(body.Args) == op.NumOperands() {
		at := slices.Index(last.Operands(), body.Args[len(s.Inputs)])
		if at >= 0 && !slices.Contains(s.Ranges, 0) && !reads(last.Operand(1-at), body.Args[len(s.Inputs):], map[*ir.Value]bool{}) {
			if tree := tournament(b, s, last.Def, 1-at); tree != nil {
				op.Result().ReplaceUses(tree) // exporters give the place of the largest as a second result, which is rarely used
				return
			}
		}
	}
	if rough := isRough(body); rough && len(op.Regions) == 0 {
		generic := linalg.NewGeneric(b, s.Inputs, s.Outputs, s.Maps, func(b *ir.Builder, elements []*ir.Value) []*ir.Value { return s.Body(b, elements, nil) })
		copyHints(op, generic)
		op.Replace(generic.Result())
	} else if rough {
		mergeTwinInputs(s)
	}
}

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

func copyHints(from, to *ir.Op) {
	for _, name := range hints {
		to.SetAttr(name, from.Attr(name))
	}
}

// mergeTwinInputs makes a body read one argument where two are the same element.
func mergeTwinInputs(s linalg.Structured) {
	for i, input := range s.Inputs {
		for j := range i {
			if s.Inputs[j] == input && ir.Equal(s.Maps[i], s.Maps[j]) {
				s.Op.Body().Args[i].ReplaceUses(s.Op.Body().Args[j])
			}
		}
	}
}

func copied(b *ir.Builder, v *ir.Value, to *ir.Type, from, into *ir.AffineMap) *ir.Value {
	return linalg.NewGeneric(b, []*ir.Value{v}, []*ir.Value{arith.Number(b, to, 0)}, []*ir.AffineMap{from, into},
		func(_ *ir.Builder, elements []*ir.Value) []*ir.Value { return elements[:1] }).Result()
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
