package graph

import (
	"slices"

	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/dialect/tensorext"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// Symbol is an element of a public value that is known only when the program runs.
type Symbol struct {
	Of    *ir.Value
	Index int32
}

// Symbols numbers the elements of a public value, and gives the first number.
func (c *Code) Symbols(v *ir.Value) int32 {
	first := len(c.symbols)
	for i := range v.Type.Len() {
		c.symbols = append(c.symbols, Symbol{v, int32(i)})
	}
	return int32(first)
}

// Entry is a public term of one element of a value.
type Entry struct {
	At, Symbol int32
	Coef       float64
}

// layer is a gather from one value, with a factor for each element.
type layer struct {
	of      *ir.Value
	picks   []int
	factors []float64
}

// Public computes a scalar or tensor whose elements are the sums of their entries.
func (c *Code) Public(t *ir.Type, entries []Entry) *ir.Value {
	var constants []float64
	var layers []*layer
	var scalars []*ir.Value
	type place struct {
		of *ir.Value
		at int32
	}
	byValue, taken, scalarAt := map[*ir.Value][]*layer{}, map[place]int{}, map[*ir.Value]int32{}
	for _, e := range entries {
		if e.Symbol == 0 {
			if constants == nil {
				constants = make([]float64, t.Len())
			}
			constants[e.At] = RingOf(t).Add(constants[e.At], e.Coef)
			continue
		}
		s := c.symbols[e.Symbol]
		if !s.Of.Type.IsShaped() && t.IsShaped() { // scalars are collected into one tensor, for which nil stands
			if _, known := scalarAt[s.Of]; !known {
				scalarAt[s.Of], scalars = int32(len(scalars)), append(scalars, s.Of)
			}
			s = Symbol{nil, scalarAt[s.Of]}
		}
		own, depth := byValue[s.Of], 0
		if len(own) > 0 && own[0].picks[e.At] >= 0 {
			taken[place{s.Of, e.At}]++
			depth = taken[place{s.Of, e.At}]
		}
		if depth == len(own) {
			own = append(own, &layer{s.Of, slices.Repeat([]int{-1}, t.Len()), slices.Repeat([]float64{1}, t.Len())})
			byValue[s.Of], layers = own, append(layers, own[depth])
		}
		own[depth].picks[e.At], own[depth].factors[e.At] = int(s.Index), e.Coef
	}
	var sum, collected *ir.Value
	if len(scalars) > 0 {
		collected = c.At(scalars...).Value(tensor.FromElements, ir.TensorType([]int{len(scalars)}, t.Elem()), scalars...)
	}
	for _, l := range layers {
		if l.of == nil {
			l.of = collected
		}
		v := c.Gather(l.of, t, l.picks)
		if slices.ContainsFunc(l.factors, func(f float64) bool { return f != 1 }) {
			v = c.Mul(v, c.Numbers(t, l.factors))
		}
		sum = c.Add(sum, v)
	}
	if constants != nil {
		sum = c.Add(sum, c.Numbers(t, constants))
	}
	if sum == nil {
		return c.Number(t, 0)
	}
	return sum
}

// Gather gives a value of type t whose element i is v's at the row-major position picks[i], or zero
// where that is negative.
func (c *Code) Gather(v *ir.Value, t *ir.Type, picks []int) *ir.Value {
	inOrder := v.Type.Len() == len(picks)
	for i := 0; i < len(picks) && inOrder; i++ {
		inOrder = picks[i] == i
	}
	switch {
	case inOrder && v.Type == t:
		return v
	case !t.IsShaped() && v.Type.Elem() != t:
		return c.Gather(c.Gather(v, ir.TensorType([]int{1}, t), picks), t, []int{0})
	case v.Type.Elem() != t.Elem(): // only a layout converts
	case t.Rank() == 0 && v.Type.IsShaped():
		var at []int
		for axis, stride := range num.Strides(v.Type.Shape()) {
			at = append(at, picks[0]/stride%v.Type.Shape()[axis])
		}
		return c.Gather(tensor.NewExtract(c.At(v), v, tensor.Indices(c.At(), at...)...), t, []int{0})
	case !v.Type.IsShaped() && !slices.Contains(picks, -1):
		return c.Op(tensor.Splat, t, v, nil)
	case inOrder:
		return tensor.NewReshape(c.At(v), v, t.Shape()...)
	}
	table := tensorext.Layout{Shape: t.Shape(), Elements: picks}
	return c.At(v).Op(tensorext.AssignLayout, []*ir.Value{v}, []*ir.Type{t}, ir.Named("layout", table.Attr())).Result()
}
