package approx

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"fhelab/compiler/analysis/ranges"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/passes/internal/chebyshev"
)

// widened moves each end of a range that was seen out by a share of the width, or of its own size: a sum
// over a tensor hardly varies among samples of one size.
func widened(seen ranges.Interval) ranges.Interval {
	const share = 0.15
	lower, upper := ranges.Interval{Lower: seen.Lower, Upper: seen.Lower}, ranges.Interval{Lower: seen.Upper, Upper: seen.Upper}
	return seen.Widened(share).Join(lower.Widened(share)).Join(upper.Widened(share))
}

// fit is a polynomial for a site, and what was asked of it.
type fit struct {
	*site
	// degree is 0 where it is free, and precision then says how close to come, in bits of the function's size.
	degree, precision int
	// alone says that it is the only one in its program. It then gets the least largest error; in a
	// network, whose layers sum many errors, least squares does better.
	alone bool
	// domain is that of the series. Beyond defined, which is within it, the function is taken to stay level.
	domain, defined ranges.Interval
	// basis says where a domain that was not stated comes from.
	basis string

	series chebyshev.Series
	// reached says that the degree was chosen to reach the precision, as it cannot be at a kink.
	reached bool
	// worst is the largest error that was found; within also allows for rounding.
	worst, within float64
}

const domainHint = "state the range of its argument with {domain_lower = ..., domain_upper = ...}, or give arguments with --args or %args"

// firstFit finds a site's polynomial on its stated domain, or on the one that was seen.
func firstFit(machine *interp.Machine, s *site, seen *ranges.Facts, o options, alone bool) (*fit, error) {
	f := &fit{site: s, degree: o.Degree, precision: o.Precision, alone: alone}
	domain, stated := s.stated()
	tries := []ranges.Interval{domain}
	if !stated {
		if domain, stated = seen.Of(s.argument); !stated { // no sample reaches the op
			domain = ranges.Interval{Lower: -1, Upper: 1}
		}
		if domain.Magnitude() == 0 {
			domain.Upper = 1
		}
		tries, f.basis = []ranges.Interval{widened(domain), domain}, seen.Basis
	}
	if !(tries[0].Lower < tries[0].Upper) || math.IsInf(domain.Magnitude(), 0) {
		return nil, s.culprit.Errorf("cannot be approximated on %s", domain).WithHint("%s", domainHint)
	}
	for _, op := range slices.Backward(s.speakers()) {
		if own, ok := ir.AsInt(op.Attr("degree")); ok {
			f.degree = int(own)
		}
	}
	if f.degree < 0 || f.degree > mostDegree {
		return nil, s.culprit.Errorf("needs a degree from 1 to %d, not %d", mostDegree, f.degree)
	}
	var fault *diag.Error
	for _, f.domain = range tries {
		f.defined = f.domain
		if fault = f.solve(machine); fault == nil {
			return f, nil
		}
	}
	return nil, fault
}

// solve finds the series for the domain and the precision, or says why there is none.
func (f *fit) solve(machine *interp.Machine) *diag.Error {
	// The ends and the middle are among the points at which the error is measured, since kinks and poles lie there.
	nodes := chebyshev.Nodes(max(1024, 8*f.degree))
	points := append(append(slices.Clone(nodes), chebyshev.Nodes(4*len(nodes)+1)...), -1, 1)
	if zero := f.unit(0); math.Abs(zero) <= 1 {
		points[len(nodes)+1] = zero
	}
	values, fault := f.values(machine, points)
	if fault != nil {
		if f.basis != "" {
			fault.Message += ", the range of its argument for " + f.basis
		}
		return fault.WithHint("%s", domainHint)
	}
	size, inner := max(-slices.Min(values), slices.Max(values)), values[:len(nodes)]
	rounding := math.Exp2(-[...]float64{num.F64: 52, num.F32: 23, num.F16: 10, num.BF16: 7}[f.result.Type.Elem().Format()])
	tolerance := size * max(math.Exp2(float64(-f.precision)), rounding)
	if f.series = nil; f.degree == 0 {
		long := chebyshev.Fit(nodes, inner, smoothDegree)
		f.series = shortest(long, long.Errors(nodes, inner), tolerance)
	}
	if f.series != nil && max(-slices.Min(inner), slices.Max(inner)) < size/1024 {
		return f.culprit.Errorf("is zero on nearly all of %s, and no polynomial can follow the rest", f.domain).
			WithHint("narrow the range of its argument; to leave elements out, multiply by zero afterwards rather than add a huge number")
	}
	if f.degree == 0 && f.series == nil {
		dense := chebyshev.Nodes(2 * (mostDegree + 1))
		if denseValues, fault := f.values(machine, dense); fault == nil {
			var ok bool
			if f.series, ok = stubborn(dense, denseValues, tolerance); !ok {
				return f.culprit.Errorf("is too steep at an end of %s for any polynomial up to degree %d", f.domain, mostDegree).
					WithHint("keep its argument further from there, with a small constant added or with domain_lower and domain_upper")
			}
		}
	}
	if f.series == nil {
		f.series = chebyshev.Fit(nodes, inner, cmp.Or(f.degree, roughDegree))
		if f.alone && f.series.Error(points, values) > tolerance {
			f.series = f.series.Levelled(nodes, inner)
		}
	}
	f.series = f.series.Without(min(size*1e-7, tolerance/100))
	if f.series.Degree() == 0 { // a constant would let the argument go, and with it the check of the domain
		f.series = append(f.series, 1e-7)
	}
	f.worst = f.series.Error(points, values)
	f.within, f.reached = 1.05*f.worst+16*rounding*size*float64(len(f.series)), f.degree == 0 && f.worst <= 2*tolerance
	return nil
}

// unit maps the domain to [-1, 1].
func (f *fit) unit(x float64) float64 {
	return (2*x - f.domain.Lower - f.domain.Upper) / (f.domain.Upper - f.domain.Lower)
}

// values runs the site's ops at points of [-1, 1] that stand for those of the domain.
func (f *fit) values(machine *interp.Machine, points []float64) ([]float64, *diag.Error) {
	s, domain := f.site, f.domain
	shape, xs := []int{len(points)}, make([]float64, len(points))
	for i, t := range points {
		xs[i] = min(max((domain.Lower+domain.Upper+t*(domain.Upper-domain.Lower))/2, f.defined.Lower), f.defined.Upper)
	}
	known := map[*ir.Value]*num.Tensor{s.argument: num.FromFloats(shape, xs)}
	var first *ir.Op // to give something that is not finite
	for _, op := range s.ops {
		var in []interp.Value
		for _, operand := range op.Operands() {
			if known[operand] == nil {
				known[operand] = num.Splat(shape, scalarOf(operand))
			}
			in = append(in, known[operand])
		}
		out, err := machine.Eval(op, in)
		if err != nil {
			return nil, diag.At(op.Pos, err)
		}
		known[op.Result()] = out[0].(*num.Tensor)
		if hasPole(op, known) {
			return nil, op.Errorf("has a pole within %s", domain)
		}
		if hull, _ := ranges.Hull(out[0]); first == nil && math.IsInf(hull.Magnitude(), 0) {
			first = op
		}
	}
	values := known[s.result].Floats()
	if i := slices.IndexFunc(values, func(y float64) bool { return math.IsNaN(y) || math.IsInf(y, 0) }); i >= 0 {
		return nil, first.Errorf("is undefined at %.4g, within %s", xs[i], domain)
	}
	return values, nil
}

// hasPole finds the poles that lie between the points tried.
func hasPole(op *ir.Op, known map[*ir.Value]*num.Tensor) bool {
	hull := func(operand int) ranges.Interval {
		interval, _ := ranges.Hull(known[op.Operand(operand)])
		return interval
	}
	crossesZero := func(operand int) bool { return hull(operand).Lower < 0 && hull(operand).Upper > 0 }
	switch op.Name() {
	case "arith.divf":
		quotient, _ := ranges.Hull(known[op.Result()])
		return crossesZero(1) && quotient.Magnitude()*hull(1).Magnitude() > 100*hull(0).Magnitude()
	case "math.powf", "math.fpowi":
		return crossesZero(0) && hull(1).Upper < 0
	case "math.tan":
		return math.Round(hull(0).Lower/math.Pi) != math.Round(hull(0).Upper/math.Pi)
	}
	return false
}

func (f *fit) describe() string {
	s := f.site
	what := fmt.Sprintf("'%s'", s.culprit.Name())
	if len(s.ops) > 1 {
		what += " with its neighbours"
	}
	text := fmt.Sprintf("%s: %s is approximated on %s by degree %d, in %d levels, with errors up to %.2g",
		s.culprit.Pos, what, f.domain, f.series.Degree(), f.series.Depth(), f.worst)
	if f.basis != "" {
		text += "; that domain is for " + f.basis
	}
	return text
}

func (f *fit) build() *ir.Value {
	s := f.site
	b := ir.Before(s.result.Op()).From(s.culprit)
	x, t := s.argument, s.result.Type
	if from, to := x.Type.Elem().Width(), t.Elem().Width(); from < to {
		x = b.Value(arith.ExtF, t, x)
	} else if from > to {
		x = b.Value(arith.TruncF, t, x)
	}
	unit := arith.Mul(b, x, arith.Number(b, t, f.unit(1)-f.unit(0)))
	if f.unit(0) != 0 {
		unit = arith.Add(b, unit, arith.Number(b, t, f.unit(0)))
	}
	unit.Op().SetAttr(lwe.DomainAttr, ir.Dict(ir.Named("of", ir.StringAttr(s.culprit.Name())),
		ir.Named("lower", ir.FloatAttr(f.domain.Lower, ir.F64)), ir.Named("upper", ir.FloatAttr(f.domain.Upper, ir.F64))))
	return f.series.Build(b, unit)
}
