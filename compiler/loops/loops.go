// Package loops views affine.for and scf.for alike.
package loops

import (
	"context"
	"slices"

	"fhelab/compiler/dialect/affine"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/scf"
	"fhelab/compiler/ir"
)

// Loop is an affine.for or an scf.for.
type Loop struct{ *ir.Op }

// Of views op, which may be nil, as a loop if it is one.
func Of(op *ir.Op) (Loop, bool) {
	return Loop{op}, op != nil && (op.Def == affine.For || op.Def == scf.For)
}

// Induction is the induction variable.
func (l Loop) Induction() *ir.Value { return l.Body().Args[0] }

// FirstInit is the place of the first initial value among the operands.
func (l Loop) FirstInit() int { return l.NumOperands() - len(l.Results) }

// Inits are the initial values, one for each result.
func (l Loop) Inits() []*ir.Value { return l.Operands()[l.FirstInit():] }

// Carried are the body's arguments that hold the carried values.
func (l Loop) Carried() []*ir.Value { return l.Body().Args[1:] }

// Yield is the body's terminator, whose operands go to the next trip.
func (l Loop) Yield() *ir.Op { return l.Body().Last() }

// Range is the values of an induction variable: Trips of them, from Lower on and Step apart.
type Range struct{ Lower, Step, Trips int64 }

// At is the induction variable on a trip, counted from 0.
func (r Range) At(trip int64) int64 { return r.Lower + trip*r.Step }

// Range gives the values of the induction variable, if the bounds are constant.
func (l Loop) Range() (Range, bool) {
	constantRange := scf.ConstantRange
	if l.Def == affine.For {
		constantRange = affine.ConstantRange
	}
	r, ok := constantRange(l.Op)
	return Range(r), ok
}

// Bounds gives the bounds and step as values, inserting what computes them.
func (l Loop) Bounds(b *ir.Builder) (lower, upper, step *ir.Value) {
	if l.Def == scf.For {
		return l.Operand(0), l.Operand(1), l.Operand(2)
	}
	lower, upper = affine.Bounds(b, l.Op)
	return lower, upper, arith.Number(b, ir.Index, l.IntAttr("step"))
}

// SetRange gives the loop other, constant bounds.
func (l Loop) SetRange(r Range) {
	if l.Def == affine.For {
		affine.SetRange(l.Op, struct{ Lower, Step, Trips int64 }(r))
		return
	}
	if r.Trips <= 1 {
		r.Step = 1 // a larger one might not fit the type
	}
	b := ir.Before(l.Op)
	for i, v := range []int64{r.Lower, r.At(r.Trips-1) + 1, r.Step} {
		l.SetOperand(i, arith.Number(b, l.Induction().Type, v))
	}
}

// Like inserts a loop of the same kind, with the same attributes, that carries other values. Its
// bounds are read through the mapping, which may be nil. Body builds one trip and gives what it
// yields. The old loop is left as it is.
func (l Loop) Like(b *ir.Builder, mapping ir.Mapping, inits []*ir.Value, body func(b *ir.Builder, i *ir.Value, carried []*ir.Value) []*ir.Value) Loop {
	types, attrs := ir.TypesOf(inits), l.Attrs
	if l.Def == affine.For {
		attrs = attrs.With(ir.SegmentsAttr, ir.Segments(len(l.Group("lower")), len(l.Group("upper")), len(inits)).Value)
	}
	region := b.Module().NewBlock(append([]*ir.Type{l.Induction().Type}, types...)...)
	region.Args[0].Name = l.Induction().Name
	operands := slices.Concat(mapping.All(l.Operands()[:l.FirstInit()]), inits)
	made := b.Create(ir.State{Def: l.Def, Operands: operands, Results: types, Attrs: attrs, Regions: []*ir.Block{region}})
	inner := b.In(region)
	inner.Op(l.Yield().Def, body(inner, region.Args[0], region.Args[1:]), nil)
	return Loop{made}
}

// Trip inserts a copy of the body for one value of the induction variable, and gives what it yields.
func (l Loop) Trip(b *ir.Builder, induction *ir.Value, carried []*ir.Value) []*ir.Value {
	return b.Inline(l.Body(), append([]*ir.Value{induction}, carried...), ir.Mapping{})
}

func (l Loop) constantTrip(b *ir.Builder, induction int64, carried []*ir.Value) []*ir.Value {
	var i *ir.Value
	if l.Induction().Used() {
		i = arith.Number(b, l.Induction().Type, induction)
	}
	return l.Trip(b, i, carried)
}

// PeelFirst moves the first trip in front of the loop. It does nothing, and reports false, unless
// the loop is known to make one.
func (l Loop) PeelFirst() bool {
	r, known := l.Range()
	if !known || r.Trips == 0 {
		return false
	}
	for i, v := range l.constantTrip(ir.Before(l.Op), r.Lower, l.Inits()) {
		l.SetOperand(l.FirstInit()+i, v)
	}
	l.SetRange(Range{r.At(min(1, r.Trips-1)), r.Step, r.Trips - 1})
	return true
}

// PeelLast moves the last trip behind the loop, as PeelFirst does the first.
func (l Loop) PeelLast() bool {
	r, known := l.Range()
	if !known || r.Trips == 0 {
		return false
	}
	var uses []*ir.Use
	for _, result := range l.Results {
		uses = slices.AppendSeq(uses, result.Uses())
	}
	final := l.constantTrip(ir.After(l.Op), r.At(r.Trips-1), l.Results)
	for _, use := range uses {
		use.Set(final[use.Value().Index()])
	}
	l.SetRange(Range{r.Lower, r.Step, r.Trips - 1})
	return true
}

// MaxUnrolledOps is the most ops that unrolling may make; they take about 2 GB.
const MaxUnrolledOps = 5_000_000

// UnrolledSize counts the ops that the loop comes to once it and the loops in it are unrolled.
// A loop whose bounds are not constant counts as one trip.
func (l Loop) UnrolledSize() float64 { return size(l.Op, true) }

func size(op *ir.Op, unrolled bool) float64 {
	count := 0.0
	for _, region := range op.Regions {
		for inner := range region.Ops() {
			count += size(inner, unrolled)
		}
	}
	if l, isLoop := Of(op); isLoop && unrolled {
		if r, known := l.Range(); known {
			return count * float64(r.Trips)
		}
	}
	return count + 1
}

// CheckSize refuses an unrolling of the loop that makes so many ops.
func (l Loop) CheckSize(ops float64) error {
	if ops <= MaxUnrolledOps {
		return nil
	}
	const bytesPerOp = 400
	return l.Errorf("would unroll to %.0f ops (about %.3g GB), over the limit of %d", ops, ops*bytesPerOp/1e9, MaxUnrolledOps).
		WithHint("keep the loop, or give it fewer trips")
}

func (l Loop) rangeToUnroll(copies func(Range) int64) (Range, error) {
	r, known := l.Range()
	if !known {
		return r, l.Errorf("cannot be unrolled, since its bounds are not constant").WithHint("run --canonicalize first, or make them constants")
	}
	return r, l.CheckSize(float64(copies(r)) * (size(l.Op, false) - 1))
}

// Unroll replaces the loop by a copy of its body for each trip. Loops inside it stay.
func (l Loop) Unroll(ctx context.Context) error {
	r, err := l.rangeToUnroll(func(r Range) int64 { return r.Trips })
	if err != nil {
		return err
	}
	results, err := l.trips(ctx, ir.Before(l.Op), r, l.Inits())
	if err == nil {
		l.Replace(results...)
	}
	return err
}

func (l Loop) trips(ctx context.Context, b *ir.Builder, r Range, carried []*ir.Value) ([]*ir.Value, error) {
	for trip := int64(0); trip < r.Trips && ctx.Err() == nil; trip++ {
		carried = l.constantTrip(b, r.At(trip), carried)
	}
	return carried, ctx.Err()
}

// UnrollBy replaces the loop by one that does factor trips at a time, followed by copies of the
// trips left over, and gives the new loop. The factor must be positive.
func (l Loop) UnrollBy(ctx context.Context, factor int64) (Loop, error) {
	r, err := l.rangeToUnroll(func(r Range) int64 { return factor + r.Trips%factor })
	if err != nil {
		return l, err
	}
	b := ir.Before(l.Op)
	made := l.Like(b, nil, l.Inits(), func(b *ir.Builder, i *ir.Value, carried []*ir.Value) []*ir.Value {
		for k := int64(0); k < factor && ctx.Err() == nil; k++ {
			carried = l.Trip(b, l.shifted(b, i, k*r.Step), carried)
		}
		return carried
	})
	rounds := r.Trips / factor
	made.SetRange(Range{r.Lower, r.Step * factor, rounds})
	results, err := l.trips(ctx, b, Range{r.At(rounds * factor), r.Step, r.Trips % factor}, made.Results)
	if err == nil {
		l.Replace(results...)
	}
	return made, err
}

func (l Loop) shifted(b *ir.Builder, i *ir.Value, by int64) *ir.Value {
	switch {
	case by == 0 || !l.Induction().Used():
		return i
	case l.Def == scf.For:
		return arith.Add(b, i, arith.Number(b, i.Type, by))
	}
	sum := ir.BinaryExpr(ir.AffineAdd, ir.DimExpr(0), ir.ConstExpr(by))
	return affine.NewApply(b, &ir.AffineMap{Dims: 1, Results: []*ir.AffineExpr{sum}}, []*ir.Value{i})[0]
}
