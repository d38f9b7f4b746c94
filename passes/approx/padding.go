package approx

import (
	"slices"

	"fhelab/compiler/dialect/linalg"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/ir"
)

// withoutEndlessPadding gives a pooling's input with its edges repeated where it was padded with an
// infinity, which no polynomial reaches. A window that has no gaps holds the edge anyway.
func withoutEndlessPadding(b *ir.Builder, s linalg.Structured, input int, def *ir.Def) *ir.Value {
	padded := s.Inputs[input]
	pad := padded.DefinedBy(tensor.Pad)
	if pad == nil || pad.NumOperands() != 1 || !padded.Type.IsStatic() || !pad.Operand(0).Type.IsStatic() ||
		pad.Operand(0).Type.Len() == 0 || tensor.PadValue(pad) == nil || !isLimitless(tensor.PadValue(pad), def) {
		return padded
	}
	v, low, high := pad.Operand(0), pad.IntsAttr("static_low"), pad.IntsAttr("static_high")
	for axis, size := range v.Type.Shape() {
		before, after := int(low[axis]), int(high[axis])
		if before == 0 && after == 0 {
			continue
		}
		if min(before, after) < 0 || max(before, after) >= windowOf(s, input, axis) {
			return padded
		}
		edge := func(at, copies int) []*ir.Value {
			offsets, shape := make([]int, v.Type.Rank()), slices.Clone(v.Type.Shape())
			offsets[axis], shape[axis] = at, 1
			return slices.Repeat([]*ir.Value{tensor.NewExtractSlice(b, v, tensor.Block(tensor.Statics(offsets...), shape...), shape)}, copies)
		}
		v = tensor.NewConcat(b, axis, slices.Concat(edge(0, before), []*ir.Value{v}, edge(size-1, after))...)
	}
	return v
}

// windowOf counts the neighbours along an axis of an input that one reduction reads, or gives 0 if it skips some.
func windowOf(s linalg.Structured, input, axis int) (window int) {
	at := func(loop, trip int) int64 {
		loops := make([]int64, len(s.Ranges))
		loops[loop] = int64(trip)
		index, _ := s.Maps[input].Results[axis].Eval(loops, nil) // a map that fails does so again when the op runs
		return index
	}
	for loop, reduces := range s.Reduction {
		if step := at(loop, 1) - at(loop, 0); reduces && step != 0 {
			if step != 1 || window != 0 {
				return 0
			}
			window = s.Ranges[loop]
		}
	}
	return window
}
