package tosa

import (
	"math/bits"
	"slices"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/linalg"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// across gives the maps of the operand and of a result that lacks the op's axis, and that result's shape.
func (s site) across() (whole, rest *ir.AffineMap, shape []int) {
	rank, axis := len(s.Shapes[0]), s.Axis()
	return ir.IdentityMap(rank), linalg.AxesMap(rank, slices.Delete(span(0, rank), axis, axis+1)...), slices.Delete(slices.Clone(s.Shapes[0]), axis, axis+1)
}

func reduce(ints, floats *ir.Def, neutral int) rule {
	return func(s site) *ir.Value {
		whole, rest, shape := s.across()
		return s.reshaped(s.nest(s.in, arith.Number(s.b, s.result.WithShape(shape), neutral), []*ir.AffineMap{whole, rest},
			func(e scalars, x []*ir.Value) *ir.Value { return e.op(byKind(s, ints, floats), x[1], x[0]) }))
	}
}

// tournament finds extremes in rounds. It is shallow, and needs no infinite start, which CKKS could not hold.
func (s site) tournament(winner *ir.Def) *ir.Value {
	v, axis := s.in[0], s.Axis()
	for count := s.Shapes[0][axis]; count > 1; count = (count + 1) / 2 {
		first := s.slice(v, axis, 0, count/2, 1)
		winners := s.combine(winner, first, s.slice(v, axis, count/2, count/2, 1), first.Type)
		if count%2 == 1 {
			winners = tensor.NewConcat(s.b, axis, winners, s.slice(v, axis, count-1, 1, 1))
		}
		v = winners
	}
	return v
}

func search(order string) rule {
	return func(s site) *ir.Value {
		whole, rest, shape := s.across()
		first := tensor.NewReshape(s.b, s.slice(s.in[0], s.Axis(), 0, 1, 1), shape...)
		outputs := []*ir.Value{arith.Number(s.b, s.result, 0), first}
		return linalg.NewGeneric(s.b, s.in, outputs, []*ir.AffineMap{whole, rest, rest}, func(b *ir.Builder, x []*ir.Value) []*ir.Value {
			e, v, index, best := scalars{b}, x[0], x[1], x[2]
			var better *ir.Value
			switch {
			case !s.In(0).IsFloat():
				better = e.is(v, "s"+order, best)
			case s.IgnoresNaN():
				better = e.op(arith.AndI, e.is(v, "u"+order, best), e.is(v, "ord", v))
			default:
				better = e.op(arith.AndI, e.is(v, "u"+order, best), e.is(best, "ord", best))
			}
			return []*ir.Value{e.op(arith.Select, better, e.to(index.Type, e.index(s.Axis())), index), e.op(arith.Select, better, v, best)}
		}).Result()
	}
}

// maxPool takes the maximum over rows and then over columns. Padding repeats the edge, which changes no maximum.
func (s site) maxPool() *ir.Value {
	v, w := s.in[0], s.Window()
	for k, size := range w.Kernel {
		axis, last := k+1, s.Shapes[0][k+1]-1
		count := num.CheckedCount(s.result.Shape()[axis : axis+1])
		var over func(from, to int) *ir.Value
		over = func(from, to int) *ir.Value {
			if s.Poll(); to-from > 1 {
				left := over(from, (from+to)/2)
				return s.combine(s.larger(), left, over((from+to)/2, to), left.Type)
			}
			indices := make([]int64, count)
			for i := range indices {
				indices[i] = int64(min(max(i*w.Stride[k]+from-w.Pad[2*k], 0), last))
			}
			return s.pick(v, axis, indices)
		}
		// Taps that meet only padding, in every window, are left out.
		v = over(max(w.Pad[2*k]-(count-1)*w.Stride[k], 0), min(size, w.Pad[2*k]+last+1))
	}
	return v
}

func (s site) averagePool() *ir.Value {
	w, zero := s.Window(), s.ZeroPoint("input_zp")
	sumType := s.result.WithElem(byKind(s, ir.I32, s.Out()))
	image := &ir.AffineMap{Dims: 6, Results: []*ir.AffineExpr{ir.DimExpr(0), affine(0, 1, w.Stride[0], 4, 1), affine(0, 2, w.Stride[1], 5, 1), ir.DimExpr(3)}}
	window := s.empty(ir.TensorType(w.Kernel, sumType.Elem())) // it only gives the loops their ranges
	sums := s.nest([]*ir.Value{s.pad(s.in[0], 1, w.Pad, s.element(zero)), window}, arith.Number(s.b, sumType, 0),
		[]*ir.AffineMap{image, linalg.AxesMap(6, 4, 5), linalg.AxesMap(6, 0, 1, 2, 3)}, func(e scalars, x []*ir.Value) *ir.Value {
			return arith.Add(e.Builder, x[2], e.plus(e.to(x[2].Type, x[0]), -zero))
		})

	shape := []int{s.result.Shape()[1], s.result.Shape()[2], 1}
	counts := num.New(num.Floats, shape)
	for i, at := range num.Indices(shape) {
		count := 1
		for k, size := range w.Kernel {
			start := at[k]*w.Stride[k] - w.Pad[2*k]
			count *= min(start+size, s.Shapes[0][k+1]) - max(start, 0)
		}
		counts.Set(i, float64(count))
	}
	if s.Out().IsFloat() {
		for i, count := range counts.Floats() {
			counts.Set(i, s.Out().Format().Round(count))
		}
		return s.combine(arith.DivF, sums, s.constant(s.Out(), counts), s.result)
	}
	lines := make([]line, counts.Len())
	for i, count := range counts.Floats() {
		extra := int64(bits.Len64(uint64(count) - 1))
		lines[i] = rounding((1<<30+1)<<extra/int64(count), 30+extra, false, s.ZeroPoint("output_zp"))
	}
	low, high := limits(s.In(0).Width(), false)
	most := int64(slices.Max(counts.Floats()))
	inputs := interval{(low - zero) * most, (high - zero) * most}
	if whole := (interval{-1 << 31, 1<<31 - 1}); inputs.and(whole) != inputs {
		inputs = whole
	}
	return s.scaled(sums, func(e scalars, x *ir.Value) *ir.Value { return e.to(ir.I64, x) }, lines, shape, inputs, s.kept(false))
}

// element is a number as an element of the first operand.
func (s site) element(v int64) any { return byKind[any](s, v, float64(v)) }
