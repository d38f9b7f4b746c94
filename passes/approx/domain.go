package approx

import (
	"fhelab/compiler/analysis/ranges"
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
	if c.Op.Attr(lwe.DomainAttr) == nil {
		return
	}
	hull, ok := ranges.Hull(c.Out[0])
	worst := hull.Upper
	if -hull.Lower > worst {
		worst = hull.Lower
	}
	if err := lwe.OffDomain(c.Op, worst); ok && err != nil {
		panic(err)
	}
}
