package tosa

import (
	gomath "math"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/math"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

func byKind[T any](s site, ints, floats T) T {
	if s.In(0).IsFloat() {
		return floats
	}
	return ints
}

func elementwise(f body) rule { return func(s site) *ir.Value { return s.each(s.result, f, s.in...) } }

func direct(ints, floats *ir.Def) rule {
	return func(s site) *ir.Value {
		return s.each(s.result, func(e scalars, x []*ir.Value) *ir.Value { return e.op(byKind(s, ints, floats), x...) }, s.in...)
	}
}

func (s site) combine(def *ir.Def, a, b *ir.Value, t *ir.Type) *ir.Value {
	return s.each(t, func(e scalars, x []*ir.Value) *ir.Value { return e.op(def, x...) }, a, b)
}

func (s site) larger() *ir.Def {
	if s.IgnoresNaN() {
		return byKind(s, arith.MaxSI, arith.MaxNumF)
	}
	return byKind(s, arith.MaxSI, arith.MaximumF)
}

func (s site) smaller() *ir.Def {
	if s.IgnoresNaN() {
		return byKind(s, arith.MinSI, arith.MinNumF)
	}
	return byKind(s, arith.MinSI, arith.MinimumF)
}

func not(e scalars, x []*ir.Value) *ir.Value        { return e.with(arith.XOrI, x[0], -1) }
func reciprocal(e scalars, x []*ir.Value) *ir.Value { return e.op(arith.DivF, e.like(x[0], 1), x[0]) }

func sigmoid(e scalars, x []*ir.Value) *ir.Value {
	return reciprocal(e, []*ir.Value{e.with(arith.AddF, e.op(math.Exp, e.op(arith.NegF, x[0])), 1)})
}

func compare(ints, floats string) rule {
	return func(s site) *ir.Value {
		return s.each(s.result, func(e scalars, x []*ir.Value) *ir.Value { return e.is(x[0], byKind(s, ints, floats), x[1]) }, s.in...)
	}
}

func shift(def *ir.Def) rule {
	return func(s site) *ir.Value {
		return s.each(s.result, func(e scalars, x []*ir.Value) *ir.Value {
			t, by := x[0].Type, x[1]
			// TOSA defines no shift by the width or more, so a circuit need not read the amount's high bits.
			if width := int64(t.Width()); width&(width-1) == 0 && by.Constant() == nil {
				by = e.with(arith.AndI, by, width-1)
			}
			switch {
			case !s.Flag("round"):
				return e.op(def, x[0], by)
			case t.Width() == 64:
				return e.op(arith.AddI, e.op(def, x[0], by), e.with(arith.AndI, e.op(def, e.with(arith.ShLI, x[0], 1), by), 1))
			}
			// One shift, with a spare bit below, gives both the quotient and the half.
			halves := e.op(def, e.with(arith.ShLI, e.to(ir.I64, x[0]), 1), e.to(ir.I64, by))
			return e.to(t, e.with(def, e.plus(halves, 1), 1))
		}, s.in...)
	}
}

func (s site) mul() *ir.Value {
	by, elem := s.ProductShift(), s.result.Elem()
	return s.each(s.result, func(e scalars, x []*ir.Value) *ir.Value {
		if by == 0 {
			return arith.Mul(e.Builder, e.to(elem, x[0]), e.to(elem, x[1]))
		}
		product := e.op(arith.MulI, e.to(ir.I64, x[0]), e.to(ir.I64, x[1]))
		if by == 63 { // adding the half first could overflow
			return e.to(elem, e.with(arith.ShRSI, e.plus(e.with(arith.ShRSI, product, 62), 1), 1))
		}
		return e.to(elem, e.with(arith.ShRSI, e.plus(product, 1<<(by-1)), int64(by)))
	}, s.in[:2]...)
}

func (s site) negate() *ir.Value {
	return s.each(s.result, func(e scalars, x []*ir.Value) *ir.Value {
		if s.Out().IsFloat() {
			return e.op(arith.NegF, x[0])
		}
		wide := e.to(ir.I64, x[0])
		low, high := limits(s.Out().Width(), false)
		return e.to(x[0].Type, e.within(e.op(arith.SubI, e.like(wide, s.ZeroPoint("input_zp")+s.ZeroPoint("output_zp")), wide), low, high))
	}, s.in[0])
}

func (s site) clamp() *ir.Value {
	if s.Out().IsFloat() {
		return s.clampFloats()
	}
	low, high := s.IntBounds()
	least, most := limits(s.Out().Width(), s.ReadsUnsigned())
	if low == least && high == most {
		return s.in[0]
	}
	larger, smaller := arith.MaxSI, arith.MinSI
	if s.ReadsUnsigned() {
		larger, smaller = arith.MaxUI, arith.MinUI
	}
	return s.each(s.result, func(e scalars, x []*ir.Value) *ir.Value {
		v := x[0]
		if low > least {
			v = e.with(larger, v, low)
		}
		if high < most {
			v = e.with(smaller, v, high)
		}
		return v
	}, s.in...)
}

// clampFloats leaves out a bound of the largest finite number, which exporters write for none: a ReLU
// is then one maximum, which CKKS can approximate. Only an infinite input can tell.
func (s site) clampFloats() *ir.Value {
	low, high := s.FloatBounds()
	format := s.Out().Format()
	largest := format.FromBits(format.Bits(gomath.Inf(1)) - 1)
	return s.each(s.result, func(e scalars, x []*ir.Value) *ir.Value {
		v := x[0]
		if low > -largest || s.IgnoresNaN() {
			v = e.op(s.larger(), v, arith.Number(e.Builder, v.Type, low))
		}
		if high < largest {
			v = e.op(s.smaller(), v, arith.Number(e.Builder, v.Type, high))
		}
		return v
	}, s.in...)
}

func (s site) cast() *ir.Value {
	from, to := s.in[0].Type.Elem(), s.result.Elem()
	if from == to {
		return s.in[0]
	}
	return s.each(s.result, func(e scalars, x []*ir.Value) *ir.Value {
		switch v := x[0]; {
		case to == ir.I1:
			return e.is(v, byKind(s, "ne", "une"), e.like(v, 0))
		case from.IsFloat() == to.IsFloat():
			return e.extend(to, v, s.ReadsUnsigned() && to.IsInt())
		case from.IsFloat():
			return e.nearest(to, v, s.Out().IsUnsigned())
		case s.ReadsUnsigned():
			return e.Value(arith.UIToFP, to, v)
		default:
			return e.Value(arith.SIToFP, to, v)
		}
	}, s.in...)
}

// nearest rounds a float to an integer, saturating. The greatest integer may be no float, so it is selected afterwards.
func (e scalars) nearest(t *ir.Type, v *ir.Value, unsigned bool) *ir.Value {
	if v.Type.Width() < 32 {
		v = e.to(ir.F32, v)
	}
	low, high := limits(t.Width(), unsigned)
	v = e.op(arith.MaximumF, e.op(math.RoundEven, v), e.like(v, low))
	beyond := arith.Number(e.Builder, v.Type, float64(high)+1)
	convert := arith.FPToSI
	if unsigned {
		convert = arith.FPToUI
	}
	whole := e.Value(convert, t, e.op(arith.Select, e.is(v, "olt", beyond), v, e.like(v, 0)))
	return e.op(arith.Select, e.is(v, "oge", beyond), e.like(whole, high), whole)
}

func (s site) table() *ir.Value {
	entries := s.in[1]
	if s.In(0) == ir.I8 {
		return s.each(s.result, func(e scalars, x []*ir.Value) *ir.Value {
			return tensor.NewExtract(e.Builder, entries, e.to(ir.Index, e.plus(e.to(ir.I32, x[0]), 128)))
		}, s.in[0])
	}
	// A table of the slopes keeps the product as narrow as they are.
	slopes := s.slopes()
	return s.each(s.result, func(e scalars, x []*ir.Value) *ir.Value {
		v := e.to(ir.I32, x[0])
		at := e.to(ir.Index, e.plus(e.with(arith.ShRSI, v, 7), 256))
		base := e.with(arith.ShLI, e.to(ir.I32, tensor.NewExtract(e.Builder, entries, at)), 7)
		return e.op(arith.AddI, base, e.op(arith.MulI, tensor.NewExtract(e.Builder, slopes, at), e.with(arith.AndI, v, 127)))
	}, s.in[0])
}

func (s site) slopes() *ir.Value {
	const count = 512
	if known := s.Values[1]; known != nil {
		entries, slopes := known.Ints(), make([]int64, count)
		for i := range slopes {
			slopes[i] = entries[i+1] - entries[i]
		}
		return s.constant(ir.I32, num.FromInts([]int{count}, slopes))
	}
	return s.each(ir.TensorType([]int{count}, ir.I32), func(e scalars, x []*ir.Value) *ir.Value {
		return e.op(arith.SubI, e.to(ir.I32, x[0]), e.to(ir.I32, x[1]))
	}, s.slice(s.in[1], 0, 1, count, 1), s.slice(s.in[1], 0, 0, count, 1))
}
