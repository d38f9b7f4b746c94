package approx

import (
	"fhelab/compiler/analysis/ranges"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
)

// The ops that can give an approximation's argument check it, so that a run which leaves the domain
// fails at every step from here to the scheme's ops, which have a check of their own.
func init() {
	for _, def := range []*ir.Def{arith.AddF, arith.SubF, arith.MulF, arith.NegF} {
		compute := interp.MeaningOf(def)
		def.Add(interp.Means(func(c *interp.Call) {
			if compute(c); len(c.Op.Attrs) > 0 {
				checkDomain(c)
			}
		}))
	}
}

func checkDomain(c *interp.Call) {
	domain, marked := c.Op.Attr(lwe.DomainAttr).(ir.DictAttr)
	if !marked {
		return
	}
	hull, ok := ranges.Hull(c.Out[0])
	if !ok || hull.Magnitude() <= 1+1e-3 {
		return
	}
	worst := hull.Upper
	if -hull.Lower > worst {
		worst = hull.Lower
	}
	name, _ := ir.AsString(domain.Get("of"))
	lower, _ := ir.AsFloat(domain.Get("lower"))
	upper, _ := ir.AsFloat(domain.Get("upper"))
	panic(diag.Errorf(c.Op.Pos, "'%s' is approximated on %s, but its argument reaches %.4g",
		name, ranges.Interval{Lower: lower, Upper: upper}, (lower+upper+worst*(upper-lower))/2).Because(diag.OutOfRange).
		WithHint("compile again with arguments of this size (--args, %%args), or widen domain_lower and domain_upper"))
}
