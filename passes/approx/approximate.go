// Package approx replaces the functions of real secrets that CKKS cannot compute by polynomials.
package approx

import (
	"math"
	"slices"

	"fhelab/compiler/analysis/ranges"
	"fhelab/compiler/diag"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/compiler/rewrite"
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
Sample runs with the polynomials in place then raise degrees and widen domains where the results call for it.
A notice gives the degree and the largest error. A run that leaves the domain fails, and names the op.`,
	Example: `func.func @f(%x: f32 {secret.secret}) -> f32 {
  %y = math.exp %x {domain_lower = -1.0, domain_upper = 1.0, degree = 3} : f32
  return %y : f32
}`,
}, options{Precision: 13}, approximate)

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
		if fits[i], err = firstFit(interp.New(c, m), s, seen, o, len(sites) == 1); err != nil {
			return err
		}
	}
	outcome, err := rehearse(c, m, fits, math.Exp2(float64(1-o.Precision)))
	if err != nil {
		return err
	}
	ranges.KeepDomains(m)
	said := map[string]bool{}
	for _, f := range fits {
		if notice := f.describe(); !said[notice] {
			said[notice] = true
			diag.Noticef(c, "%s", notice)
		}
	}
	if outcome != "" {
		diag.Noticef(c, "%s", outcome)
	}
	for _, f := range slices.Backward(fits) { // a later site may have an earlier one as its argument
		by := f.build()
		c.Approximated(f.result.Op(), by.Op(), f.within)
		by.Name = f.result.Name
		f.result.ReplaceUses(by)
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
