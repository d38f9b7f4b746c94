package approx

import (
	"slices"
	"strings"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/linalg"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/ir"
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

func hasHints(op *ir.Op) bool {
	return slices.ContainsFunc(hints, func(name string) bool { return op.Attr(name) != nil })
}

// lift turns an elementwise structured op into ops on tensors. One with hints is a function of its own.
func lift(op *ir.Op) {
	s, ok := viewOf(op.Result())
	all := ir.IdentityMap(len(s.Ranges))
	if !ok || len(op.Results) != 1 || !ir.Equal(s.Maps[len(s.Inputs)], all) || isCopy(op) || hasHints(op) {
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
