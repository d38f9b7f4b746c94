package tosa

import (
	"math"
	"math/bits"
	"slices"
	"sort"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/tosa"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// A line is the function (v * multiplier + offset) >> shift + zero, whose offset depends on the sign of v.
type line struct {
	multiplier, shift int64
	// The offsets for v < 0 and for v >= 0.
	below, above int64
	zero         int64
}

func (l line) at(v int64) int64 {
	offset := l.above
	if v < 0 {
		offset = l.below
	}
	return (v*l.multiplier+offset)>>l.shift + l.zero
}

// rounding is TOSA's multiplication by multiplier / 2^shift.
func rounding(multiplier, shift int64, double bool, zero int64) line {
	l := line{multiplier, shift, 1 << (shift - 1), 1 << (shift - 1), zero}
	if double && shift > 31 {
		l.below, l.above = l.below-1<<30, l.above+1<<30
	}
	for l.shift > 0 && l.multiplier%2 == 0 {
		l = line{l.multiplier / 2, l.shift - 1, l.below >> 1, l.above >> 1, zero}
	}
	return l
}

type interval struct{ low, high int64 }

func (i interval) and(j interval) interval { return interval{max(i.low, j.low), min(i.high, j.high)} }
func (i interval) empty() bool             { return i.low > i.high }

// roundest is the member with the most trailing zeros.
func (i interval) roundest() int64 {
	if i.low <= 0 && 0 <= i.high {
		return 0
	}
	return i.high &^ (1<<(bits.Len64(uint64((i.low-1)^i.high))-1) - 1)
}

// A scale is a rising line on some inputs, with its results held within bounds: a staircase.
type scale struct {
	line
	inputs, results interval
}

func (s scale) at(v int64) int64 { return min(max(s.line.at(v), s.results.low), s.results.high) }

// maxStairs covers any 8-bit result or 9-bit input.
const maxStairs = 600

// A corner is the first or last input of a stair, with its result.
type corner struct{ input, level int64 }

// corners lists those of the stairs over a part of the inputs, or is false if there are too many.
func (s scale) corners(part interval) (corners []corner, ok bool) {
	for v := part.low; v <= part.high; {
		if len(corners) > 2*maxStairs {
			return nil, false
		}
		level := s.at(v)
		next := v + int64(sort.Search(int(part.high-v+1), func(i int) bool { return s.at(v+int64(i)) > level }))
		corners, v = append(corners, corner{v, level}, corner{next - 1, level}), next
	}
	return corners, true
}

// offsets gives those with which another multiplier and shift meet the staircase at the corners. As
// both rise, they then agree on all inputs between.
func (s scale) offsets(corners []corner, multiplier, shift int64) interval {
	fit := interval{math.MinInt64 / 2, math.MaxInt64 / 2}
	for i := 0; i < len(corners) && !fit.empty(); i++ {
		v, level := corners[i].input, corners[i].level
		if level > s.results.low {
			fit.low = max(fit.low, level<<shift-v*multiplier)
		}
		if level < s.results.high {
			fit.high = min(fit.high, (level+1)<<shift-1-v*multiplier)
		}
	}
	return fit
}

// cost ranks lines by the rows that they add up in a circuit: one for each signed digit of the multiplier.
func (l line) cost() int {
	cost := 2 * bits.OnesCount64(uint64(3*l.multiplier^l.multiplier))
	if l.below != l.above {
		cost++
	}
	return cost
}

// shortest finds a cheaper line that gives every input the same result. A multiplier has 31 bits, but
// 256 stairs pin down far fewer.
func (s scale) shortest() line {
	negative, few := s.corners(s.inputs.and(interval{math.MinInt64, -1}))
	natural, alsoFew := s.corners(s.inputs.and(interval{0, math.MaxInt64}))
	if !few || !alsoFew {
		return s.line
	}
	best, room := s.line, 60-int64(bits.Len64(uint64(max(-s.results.low, s.results.high))))
	found := false
	for shift := range min(s.shift, room) + 1 {
		nearest := s.multiplier >> (s.shift - shift)
		for multiplier := max(nearest-1, 0); multiplier <= nearest+2; multiplier++ {
			l := line{multiplier: multiplier, shift: shift}
			if bits.Len64(uint64(multiplier))+bits.Len64(uint64(max(-s.inputs.low, s.inputs.high))) > 60 || found && l.cost() >= best.cost() {
				continue
			}
			below, above := s.offsets(negative, multiplier, shift), s.offsets(natural, multiplier, shift)
			if below.empty() || above.empty() {
				continue
			}
			if both := below.and(above); !both.empty() {
				below, above = both, both
			}
			if l.below, l.above = below.roundest(), above.roundest(); l.cost() < best.cost() || !found && l.cost() == best.cost() {
				best, found = l, true
			}
		}
	}
	return best
}

// scaled applies lines, which are laid out in a shape that broadcasts, to what widen makes of each element of v.
func (s site) scaled(v *ir.Value, widen func(e scalars, x *ir.Value) *ir.Value, lines []line, shape []int, inputs, results interval) *ir.Value {
	for i, l := range lines {
		s.Poll()
		key := scale{l, inputs, results}
		if _, known := s.lines[key]; !known {
			s.lines[key] = key.shortest()
		}
		lines[i] = s.lines[key]
	}
	column := func(field func(line) int64) *ir.Value {
		values := make([]int64, len(lines))
		for i, l := range lines {
			values[i] = field(l)
		}
		return s.constant(ir.I64, num.FromInts(shape, values))
	}
	operands := []*ir.Value{v, column(func(l line) int64 { return l.multiplier }), column(func(l line) int64 { return l.shift }),
		column(func(l line) int64 { return l.zero }), column(func(l line) int64 { return l.above })}
	if slices.ContainsFunc(lines, func(l line) bool { return l.below != l.above }) {
		operands = append(operands, column(func(l line) int64 { return l.below }))
	}
	return s.each(s.result, func(e scalars, x []*ir.Value) *ir.Value {
		v, multiplier, shift, zero, offset := widen(e, x[0]), x[1], x[2], x[3], x[4]
		if len(x) > 5 {
			offset = e.op(arith.Select, e.is(v, "slt", e.like(v, 0)), x[5], offset)
		}
		v = e.op(arith.ShRSI, e.op(arith.AddI, e.op(arith.MulI, v, multiplier), offset), shift)
		if !arith.Is(zero, 0) {
			v = e.op(arith.AddI, v, zero)
		}
		return e.to(s.result.Elem(), e.within(v, results.low, results.high))
	}, operands...)
}

func (s site) rescale() *ir.Value {
	p := s.Scaling()
	lines := make([]line, len(p.Multipliers))
	for i := range lines {
		lines[i] = rounding(int64(p.Multipliers[i]), int64(p.Shifts[i]), p.DoubleRound, p.OutputZero)
	}
	shape := []int{len(lines)}
	if len(lines) == 1 {
		shape = nil
	}
	low, high := limits(s.In(0).Width(), p.InputUnsigned)
	widen := func(e scalars, x *ir.Value) *ir.Value {
		return e.plus(e.extend(ir.I64, x, p.InputUnsigned), -p.InputZero)
	}
	return s.scaled(s.in[0], widen, lines, shape, interval{low - p.InputZero, high - p.InputZero}, s.kept(p.OutputUnsigned))
}

// kept gives the results that can be told apart: those of the type, or of a clamp that is their only reader.
func (s site) kept(unsigned bool) (results interval) {
	use := s.Op.Result().OnlyUse()
	for use != nil && use.Op.Def == tosa.Reshape && use.Index == 0 {
		use = use.Op.Result().OnlyUse()
	}
	if use != nil && use.Op.Def == tosa.Clamp {
		if clamp := (tosa.Node{Op: use.Op}); clamp.ReadsUnsigned() == unsigned {
			results.low, results.high = clamp.IntBounds()
			return results
		}
	}
	results.low, results.high = limits(s.Out().Width(), unsigned)
	return results
}
