package tosa

import (
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/linalg"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

func (s site) reshaped(v *ir.Value) *ir.Value { return tensor.NewReshape(s.b, v, s.result.Shape()...) }

func (s site) reshape() *ir.Value { return s.reshaped(s.in[0]) }

func (s site) transpose() *ir.Value {
	return linalg.NewNamed(s.b, linalg.Transpose, s.in[:1], s.empty(s.result), ir.Named("permutation", ir.IntArray(ir.I64, s.List("perms", -1))))
}

func (s site) copied(from *ir.AffineMap) *ir.Value {
	maps := []*ir.AffineMap{from, ir.IdentityMap(from.Dims)}
	return s.nest(s.in[:1], s.empty(s.result), maps, func(_ scalars, x []*ir.Value) *ir.Value { return x[0] })
}

func (s site) reverse() *ir.Value {
	from, axis := linalg.AxesMap(s.result.Rank(), span(0, s.result.Rank())...), s.Axis()
	from.Results[axis] = affine(s.Shapes[0][axis]-1, axis, -1)
	return s.copied(from)
}

func (s site) tile() *ir.Value {
	from := broadcastMap(s.Shapes[0], s.result.Shape())
	for k, size := range s.Shapes[0] {
		if 1 < size && size < s.result.Shape()[k] {
			from.Results[k] = ir.BinaryExpr(ir.AffineMod, ir.DimExpr(k), ir.ConstExpr(int64(size)))
		}
	}
	return s.copied(from)
}

func (s site) block() *ir.Value {
	if s.in[0].Type == s.result {
		return s.in[0]
	}
	return tensor.NewExtractSlice(s.b, s.in[0], tensor.Block(tensor.Statics(s.List("start", -1)...), s.result.Shape()...), s.result.Shape())
}

func (s site) padded() *ir.Value { return s.pad(s.in[0], 0, s.List("padding", -1), s.PadValue()) }

func (s site) concat() *ir.Value { return tensor.NewConcat(s.b, s.Axis(), s.in...) }

func (s site) gather() *ir.Value {
	return s.lookUp(s.in[0], s.result, 1, s.in[1], linalg.AxesMap(3, 0, 1))
}

// resize samples the rows and then the columns.
func (s site) resize() *ir.Value {
	v, scale, offset := s.in[0], s.List("scale", 4), s.List("offset", 2)
	for k, start := range offset {
		axis, unit := k+1, int64(scale[2*k])
		count, last := num.CheckedCount(s.result.Shape()[axis:axis+1]), int64(s.Shapes[0][axis]-1)
		before, after, nearest, past := make([]int64, count), make([]int64, count), make([]int64, count), make([]int64, count)
		for i := range count {
			at := int64(i*scale[2*k+1]+start) + unit // one unit on, so that division rounds down
			before[i], after[i], past[i] = max(at/unit-1, 0), min(at/unit, last), at%unit
			nearest[i] = min(max((2*at+unit)/(2*unit)-1, 0), last)
		}
		if s.Mode("mode") == "BILINEAR" {
			v = s.blend(s.pick(v, axis, before), s.pick(v, axis, after), axis, past, unit)
		} else {
			v = s.pick(v, axis, nearest)
		}
	}
	return v
}

// blend weighs a by unit - past and b by past, along an axis. Floats are divided by the unit.
func (s site) blend(a, b *ir.Value, axis int, past []int64, unit int64) *ir.Value {
	elem := s.result.Elem()
	weights := func(weight func(past int64) int64) *ir.Value {
		t := num.New(elem.Kind(), resized([]int{1, 1, 1, 1}, axis, len(past)))
		for i, p := range past {
			if elem.IsFloat() {
				t.Set(i, elem.Format().Round(float64(weight(p))/float64(unit)))
			} else {
				t.Set(i, num.Wrap(weight(p), elem.Width()))
			}
		}
		return s.constant(elem, t)
	}
	return s.each(a.Type.WithElem(elem), func(e scalars, x []*ir.Value) *ir.Value {
		return arith.Add(e.Builder, arith.Mul(e.Builder, e.to(elem, x[0]), x[1]), arith.Mul(e.Builder, e.to(elem, x[2]), x[3]))
	}, a, weights(func(p int64) int64 { return unit - p }), b, weights(func(p int64) int64 { return p }))
}
