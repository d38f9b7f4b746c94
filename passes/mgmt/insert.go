// Package mgmt places the upkeep of ciphertexts: relinearizations, rescales, level drops and bootstraps.
package mgmt

import (
	"fmt"

	"fhelab/compiler/analysis/level"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/compiler/rewrite"
	"fhelab/passes/internal/bare"
)

// sharedOptions are those of all three passes.
type sharedOptions struct {
	AfterMul      bool `name:"after-mul" help:"relinearize and rescale after each product, not once for a sum of products"`
	SettleResults bool `name:"settle-results" help:"relinearize and rescale the results too, so that they are as small as can be"`
	LevelBudget   int  `name:"level-budget" help:"the most levels; past them CKKS bootstraps, and BGV and BFV fail (0: as many as a secure ring holds)"`
}

type realOptions struct {
	sharedOptions
	Waterline int `name:"bootstrap-waterline" help:"the levels between bootstraps, if level-budget is not given"`
	Precision int `name:"precision" help:"bits of precision wanted of the results, which says how many levels a ring holds"`
}

const placing = ` A sum of products is relinearized and rescaled once, a product with a constant
integer costs no level, each op runs at the lowest level that its users allow, and results are left
as they come. A loop stays rolled, with its carried values at one level and scale, unless each trip
spends a level. Earlier mgmt ops are placed anew, and the body ends up in one secret.generic.`

func info(name, doc, elem string) pass.Info {
	return pass.Info{Name: name, Doc: doc + placing, Example: bare.Example(elem), ExampleAfter: []string{"--wrap-generic"}}
}

func init() {
	pass.Define(info("secret-insert-mgmt-bgv", "Places relinearizations and modulus switches for BGV.", "i16"), sharedOptions{},
		func(c *pass.Context, m *ir.Module, o sharedOptions) error {
			return insert(c, m, lwe.BGV, realOptions{sharedOptions: o})
		})
	pass.Define(info("secret-insert-mgmt-bfv", "Places relinearizations for BFV, and modulus switches that make later ops cheaper.", "i16"), sharedOptions{},
		func(c *pass.Context, m *ir.Module, o sharedOptions) error {
			return insert(c, m, lwe.BFV, realOptions{sharedOptions: o})
		})
	pass.Define(info("secret-insert-mgmt-ckks", "Places relinearizations, rescales and, in a program too deep for a secure ring, bootstraps for CKKS.", "f32"),
		realOptions{}, func(c *pass.Context, m *ir.Module, o realOptions) error { return insert(c, m, lwe.CKKS, o) })
}

func insert(c *pass.Context, m *ir.Module, scheme lwe.Scheme, o realOptions) error {
	functions, err := bare.Functions(m)
	if err != nil || len(functions) == 0 {
		return err
	}
	if o.LevelBudget < 0 || o.Waterline < 0 {
		return diag.Errorf(m.Top.Pos, "level-budget and bootstrap-waterline cannot be negative")
	} else if o.LevelBudget == 0 {
		o.LevelBudget = o.Waterline
	}
	facts := level.Analyze(m, nil)
	planners, top := make([]*planner, len(functions)), 0
	for i, f := range functions {
		p := &planner{Context: c, function: f, scheme: scheme, options: o.sharedOptions, refreshed: map[*ir.Value]bool{}, said: map[string]bool{}}
		bare.Open(f, facts.IsSecret)
		p.strip()
		rewrite.EraseDead(f)
		if err := p.shape(facts.Slots, o.Precision); err != nil {
			return err
		}
		p.backward(f.Body())
		planners[i], top = p, max(top, p.height())
	}
	for _, p := range planners {
		p.emit(top)
		bare.Close(p.function, p.isSecret)
	}
	scheme.Write(m.Top)
	level.Analyze(m, nil).Annotate(m)
	return nil
}

// maxIntegerDepth is more than the largest ring holds at any plaintext modulus.
const maxIntegerDepth = 200

// shape unrolls or bootstraps the loops that spend levels, places the other bootstraps, and leaves
// the forward walk done.
func (p *planner) shape(slots, precision int) error {
	depth, limit := p.survey(), p.options.LevelBudget
	if p.scheme != lwe.CKKS && limit == 0 {
		limit = maxIntegerDepth
	}
	for len(p.spenders) > 0 {
		if p.scheme != lwe.CKKS && depth > max(limit, maxIntegerDepth) {
			return p.spenders[0].Errorf("spends a level in each trip, and %s has too few for that many trips, or for an unknown number", p.scheme).
				WithHint("give the loop small constant bounds, or use --mlir-to-ckks or --mlir-to-cggi, which bootstrap")
		}
		p.chooseBudget(depth, slots, precision)
		for _, s := range p.spenders {
			if err := p.tame(s); err != nil {
				return err
			}
		}
		depth = p.survey()
	}
	if p.scheme != lwe.CKKS && depth > limit {
		return p.firstPast(limit).Errorf("needs more than the %d levels that %s may use; the program needs %d", limit, p.scheme, depth).
			WithHint("raise level-budget, or multiply in a tree")
	}
	if p.chooseBudget(depth, slots, precision); p.budget > 0 {
		p.placeBootstraps()
	}
	return nil
}

func (p *planner) firstPast(depth int) *ir.Op {
	for op := range p.function.Walk() {
		if len(op.Results) == 1 && p.isSecret(op.Result()) && p.layer(op.Result()) > depth {
			return op
		}
	}
	return p.function
}

// tame unrolls a loop that spends levels. A long one in a program that bootstraps stays rolled: it
// does as many trips at a time as the levels last, and starts each round with a bootstrap.
func (p *planner) tame(s spender) error {
	span, known := s.Range()
	if p.budget == 0 || known && span.Trips <= int64(2*p.budget/s.perTrip) {
		if notice := fmt.Sprintf("%s: the loop is unrolled, since each trip spends a level and a loop's types cannot change", s.Pos); !p.said[notice] {
			p.said[notice] = true
			diag.Noticef(p, "%s", notice)
		}
		return s.Unroll(p)
	}
	loop := s.Loop
	for range (p.budget - s.entry) / s.perTrip { // the levels that are left at the entry
		loop.PeelFirst()
	}
	if factor := p.budget / s.perTrip; factor > 1 && known {
		var err error
		if loop, err = loop.UnrollBy(p, int64(factor)); err != nil {
			return err
		}
	}
	for _, i := range s.growing {
		p.refreshed[loop.Carried()[i]] = true
	}
	return nil
}
