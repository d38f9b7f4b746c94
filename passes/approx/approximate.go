// Package approx replaces the functions of real secrets that CKKS cannot compute by polynomials.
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
	"fhelab/compiler/pass"
	"fhelab/compiler/rewrite"
	"fhelab/passes/internal/chebyshev"
)

type options struct {
	Degree    int `name:"approximation-degree" help:"the degree of every polynomial whose op states none; 0 chooses it"`
	Precision int `name:"precision" help:"the bits to which a smooth function is approximated, relative to its size"`
}

var _ = pass.Define(pass.Info{
	Name: "polynomial-approximation",
	Doc: `Replaces each function of one real secret that is no polynomial by a Chebyshev series, at the least depth.
Neighbouring elementwise ops, such as the four of a sigmoid, make one function. Its domain is the op's
domain_lower and domain_upper, or else the range that its argument takes, with a margin. The degree is the
op's degree attribute, or else the least that reaches the precision; at a kink, as in ReLU, it is 63, and at a jump 127.
A notice gives the degree and the largest error. A run that leaves the domain fails, and names the op.`,
	Example: `func.func @f(%x: f32 {secret.secret}) -> f32 {
  %y = math.exp %x {domain_lower = -1.0, domain_upper = 1.0, degree = 3} : f32
  return %y : f32
}`,
}, options{Precision: 13}, approximate)

// widened moves each end of a range that was seen out by a share of the width, or of its own size: a sum
// over a tensor hardly varies among samples of one size.
func widened(seen ranges.Interval) ranges.Interval {
	const share = 0.15
	lower, upper := ranges.Interval{Lower: seen.Lower, Upper: seen.Lower}, ranges.Interval{Lower: seen.Upper, Upper: seen.Upper}
	return seen.Widened(share).Join(lower.Widened(share)).Join(upper.Widened(share))
}

func approximate(c *pass.Context, m *ir.Module, o options) error {
	sites := findVariables(m).sites(m)
	if len(sites) == 0 {
		return nil
	}
	seen, err := seenRanges(c, m, sites)
	if err != nil {
		return err
	}
	fits := make([]*fit, len(sites))
	for i, s := range sites {
		c.Poll()
		if fits[i], err = s.fit(interp.New(c, m), seen, o, len(sites) == 1); err != nil {
			return err
		}
	}
	ranges.KeepDomains(m)
	said := map[string]bool{}
	for i, s := range sites {
		if notice := fits[i].describe(s); !said[notice] {
			said[notice] = true
			diag.Noticef(c, "%s", notice)
		}
	}
	for i, s := range slices.Backward(sites) { // a later site may have an earlier one as its argument
		by := fits[i].build(s)
		c.Approximated(s.result.Op(), by.Op(), fits[i].within)
		by.Name = s.result.Name
		s.result.ReplaceUses(by)
	}
	rewrite.EraseDead(m.Top)
	return nil
}

// seenRanges runs the program, if any site's domain is not stated.
func seenRanges(c *pass.Context, m *ir.Module, sites []*site) (*ranges.Facts, error) {
	wanted := map[*ir.Value]bool{}
	for _, s := range sites {
		if _, stated := s.stated(); !stated {
			wanted[s.argument] = true
		}
	}
	if len(wanted) == 0 {
		return nil, nil
	}
	return ranges.Analyze(c, m, c.Inputs, func(v *ir.Value) bool { return wanted[v] })
}

// fit is a polynomial for a site.
type fit struct {
	domain ranges.Interval
	// basis says where a domain that was not stated comes from.
	basis  string
	series chebyshev.Series
	// worst is the largest error that was found; within also allows for rounding.
	worst, within float64
}

const domainHint = "state the range of its argument with {domain_lower = ..., domain_upper = ...}, or give arguments with --args or %args"

// fit finds the polynomial. One that is alone in its program gets the least largest error; in a
// network, whose layers sum many errors, least squares does better.
func (s *site) fit(machine *interp.Machine, seen *ranges.Facts, o options, alone bool) (*fit, error) {
	f := &fit{}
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
	degree := o.Degree
	for _, op := range slices.Backward(s.speakers()) {
		if own, ok := ir.AsInt(op.Attr("degree")); ok {
			degree = int(own)
		}
	}
	if degree < 0 || degree > mostDegree {
		return nil, s.culprit.Errorf("needs a degree from 1 to %d, not %d", mostDegree, degree)
	}
	// The ends and the middle are among the points at which the error is measured, since kinks and poles lie there.
	nodes := chebyshev.Nodes(max(1024, 8*degree))
	points := append(append(slices.Clone(nodes), chebyshev.Nodes(4*len(nodes)+1)...), -1, 1)
	var values []float64
	var fault *diag.Error
	for _, f.domain = range tries {
		if zero := f.unit(0); math.Abs(zero) <= 1 {
			points[len(nodes)+1] = zero
		}
		if values, fault = s.values(machine, f.domain, points); fault == nil {
			break
		}
	}
	if fault != nil {
		if f.basis != "" {
			fault.Message += ", the range of its argument for " + f.basis
		}
		return nil, fault.WithHint("%s", domainHint)
	}
	size := max(-slices.Min(values), slices.Max(values))
	rounding := math.Exp2(-[...]float64{num.F64: 52, num.F32: 23, num.F16: 10, num.BF16: 7}[s.result.Type.Elem().Format()])
	tolerance := size * max(math.Exp2(float64(-o.Precision)), rounding)
	if degree == 0 {
		f.series = shortest(chebyshev.Fit(nodes, values[:len(nodes)], smoothDegree), nodes, values[:len(nodes)], tolerance)
	}
	if inner := values[:len(nodes)]; f.series != nil && max(-slices.Min(inner), slices.Max(inner)) < size/1024 {
		return nil, s.culprit.Errorf("is zero on nearly all of %s, and no polynomial can follow the rest", f.domain).
			WithHint("narrow the range of its argument; to leave elements out, multiply by zero afterwards rather than add a huge number")
	}
	if degree == 0 && f.series == nil {
		dense := chebyshev.Nodes(2 * (mostDegree + 1))
		if denseValues, fault := s.values(machine, f.domain, dense); fault == nil {
			f.series = stubborn(dense, denseValues, tolerance)
		}
	}
	if f.series == nil {
		f.series = chebyshev.Fit(nodes, values[:len(nodes)], cmp.Or(degree, roughDegree))
		if alone && f.series.Error(points, values) > tolerance {
			f.series = f.series.Levelled(nodes, values[:len(nodes)])
		}
	}
	f.series = f.series.Without(min(size*1e-7, tolerance/100))
	if f.series.Degree() == 0 { // a constant would let the argument go, and with it the check of the domain
		f.series = append(f.series, 1e-7)
	}
	f.worst = f.series.Error(points, values)
	f.within = 1.05*f.worst + 16*rounding*size*float64(len(f.series))
	return f, nil
}

// unit maps the domain to [-1, 1].
func (f *fit) unit(x float64) float64 {
	return (2*x - f.domain.Lower - f.domain.Upper) / (f.domain.Upper - f.domain.Lower)
}

// values runs the site's ops at points of [-1, 1] that stand for those of a domain.
func (s *site) values(machine *interp.Machine, domain ranges.Interval, points []float64) ([]float64, *diag.Error) {
	shape, xs := []int{len(points)}, make([]float64, len(points))
	for i, t := range points {
		xs[i] = min(max((domain.Lower+domain.Upper+t*(domain.Upper-domain.Lower))/2, domain.Lower), domain.Upper)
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

func (f *fit) describe(s *site) string {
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

func (f *fit) build(s *site) *ir.Value {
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
