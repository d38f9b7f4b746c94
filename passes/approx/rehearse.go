package approx

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"fhelab/compiler/analysis/ranges"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/pass"
)

// A polynomial that is close to its function may still spoil the program: a later op can magnify its
// error, or be pushed off its own domain. So the program is run with the polynomials in place.

// rehearsal compares such runs with exact ones on a few samples.
type rehearsal struct {
	*pass.Context
	module  *ir.Module
	sampler *ranges.Sampler
	samples [][]interp.Value
	exact   []take
	// sizes holds the largest absolute value of each result. A sample with small results is held to a size nearer that.
	sizes []float64
}

// take is one run: its results, and the range of each site's argument.
type take struct {
	results   []interp.Value
	arguments map[*site]ranges.Interval
	work      int
}

// miss is the error of a result.
type miss struct{ error, size float64 }

func (m miss) share() float64 { return m.error / max(m.size, math.SmallestNonzeroFloat64) }

const (
	// mostSamples are run, but no more once so many elements have been made.
	mostSamples, sampleWork = 4, 1 << 12
	// finerBits is the step by which precision is raised.
	finerBits = 4
)

// rehearse mends the fits until the results are good to a share of their size, or nothing helps. It
// gives a notice for results that fall short, and an error for those that are of no use.
func rehearse(c *pass.Context, m *ir.Module, fits []*fit, goal float64) (notice string, err error) {
	samplers, _ := ranges.Samplers(m, c.Inputs)
	if len(samplers) == 0 { // stated domains need no function that can be run
		return "", nil
	}
	r := &rehearsal{Context: c, module: m, sampler: samplers[0]}
	r.takeSamples(fits)
	worst := r.settle(fits)
	for finer, last := fits, worst; worst.share() > goal; {
		if finer = r.finer(finer); finer == nil {
			break
		}
		next := r.settle(finer)
		if next.error < worst.error/2 {
			worst = next
			copy(fits, finer)
		} else if math.Abs(next.error-last.error) < last.error/8 { // the error comes from a kink
			break
		}
		last = next
	}
	if !(worst.share() > 4*goal) || len(fits) == 1 && worst.error <= fits[0].within { // the notice of the one fit says as much
		return "", nil
	}
	notice = fmt.Sprintf("results of size %.3g err by up to %.2g, for %s", worst.size, worst.error, r.sampler.Basis())
	if worst.error > 2*max(worst.size, 1) && r.sampler.Given != nil && !slices.ContainsFunc(fits, func(f *fit) bool { return f.degree != 0 }) {
		f := slices.MaxFunc(fits, func(a, b *fit) int { return cmp.Compare(a.looseness(), b.looseness()) })
		return "", f.culprit.Errorf("has no polynomial on %s that is close enough: %s", f.domain, notice).
			WithHint("narrow the range of its argument, or state a degree to compile it all the same")
	}
	return "with these polynomials, " + notice + "; a higher approximation-degree comes closer", nil
}

// looseness is the error as a share of the series' mean value, by which fits of different sizes compare.
func (f *fit) looseness() float64 { return f.worst / (math.Abs(f.series[0]) + f.worst) }

func (r *rehearsal) takeSamples(fits []*fit) {
	for i, work := 0, 0; i < mostSamples && work < sampleWork; i++ {
		args, err := r.sampler.Sample(i)
		if err != nil {
			return
		}
		exact, ok := r.run(args, fits, false)
		if work += exact.work; !ok { // a made-up sample may break what the program assumes
			continue
		}
		if r.sizes == nil {
			r.sizes = make([]float64, len(exact.results))
		}
		for k := range exact.results {
			r.sizes[k] = max(r.sizes[k], eval.Compare(exact.results[k:k+1], exact.results[k:k+1]).Magnitude)
		}
		r.samples, r.exact = append(r.samples, args), append(r.exact, exact)
	}
}

// settle widens the domains that the errors of earlier polynomials lead out of, and gives the worst miss then.
func (r *rehearsal) settle(fits []*fit) (worst miss) {
	for round, moved := 0, true; moved && round < 4; round++ {
		worst, moved = miss{}, false
		for i, args := range r.samples {
			got, ok := r.run(args, fits, true)
			for k := 0; ok && k < len(got.results); k++ {
				gap := eval.Compare(got.results[k:k+1], r.exact[i].results[k:k+1])
				if m := (miss{gap.Size, max(gap.Magnitude, r.sizes[k]/4)}); m.share() > worst.share() {
					worst = m
				}
			}
			for k, f := range fits {
				if wider := r.wider(f, r.exact[i].arguments[f.site], got.arguments[f.site]); ok && wider != nil {
					fits[k], moved = wider, true
				}
			}
		}
	}
	return worst
}

// wider gives a fit whose domain holds an argument that errors have moved, and as much again, or nil if f does.
func (r *rehearsal) wider(f *fit, exact, moved ranges.Interval) *fit {
	beyond := func(times float64) ranges.Interval {
		return moved.Extended(times*math.Abs(moved.Lower-exact.Lower), times*math.Abs(moved.Upper-exact.Upper))
	}
	if f.basis == "" || moved == exact || f.domain.Join(beyond(1)) == f.domain || math.IsInf(moved.Magnitude(), 0) {
		return nil
	}
	wider := *f
	wider.domain = f.domain.Join(beyond(3))
	for _, wider.defined = range []ranges.Interval{wider.domain, f.defined} {
		if wider.solve(interp.New(r, r.module)) == nil {
			return &wider
		}
	}
	return nil
}

// finer gives the fits with more precision where that can be had, or nil if it cannot anywhere.
func (r *rehearsal) finer(fits []*fit) (finer []*fit) {
	for i, f := range fits {
		if !f.reached {
			continue
		}
		closer := *f
		closer.precision += finerBits
		if r.Poll(); closer.solve(interp.New(r, r.module)) == nil && closer.worst < f.worst/2 {
			if finer == nil {
				finer = slices.Clone(fits)
			}
			finer[i] = &closer
		}
	}
	return finer
}

// run runs the program once, with the polynomials or without.
func (r *rehearsal) run(args []interp.Value, fits []*fit, approximately bool) (t take, ok bool) {
	starts, ends := map[*ir.Op][]*fit{}, map[*ir.Op]*fit{}
	for _, f := range fits {
		starts[f.ops[0]], ends[f.result.Op()] = append(starts[f.ops[0]], f), f
	}
	t.arguments = map[*site]ranges.Interval{}
	arguments, machine := map[*fit][]float64{}, interp.New(r, r.module)
	machine.Fuel = 1 << 24 // a while loop may not end
	machine.Override = func(op *ir.Op) interp.Meaning {
		if starts[op] == nil && ends[op] == nil {
			return nil
		}
		own := interp.MeaningOf(op.Def)
		return func(c *interp.Call) {
			for _, f := range starts[op] {
				argument := c.In[slices.Index(op.Operands(), f.argument)]
				hull, _ := ranges.Hull(argument)
				if earlier, seen := t.arguments[f.site]; seen {
					hull = hull.Join(earlier)
				}
				t.arguments[f.site], arguments[f] = hull, floatsOf(argument)
				t.work += len(arguments[f])
			}
			if own(c); approximately && ends[op] != nil {
				c.Out[0] = ends[op].inPlaceOf(c.Out[0], arguments[ends[op]])
			}
		}
	}
	results, err := r.sampler.Entry.Run(machine, args)
	r.Poll()
	t.results = results
	return t, err == nil
}

func floatsOf(v interp.Value) []float64 {
	if tensor, ok := v.(*num.Tensor); ok {
		return slices.Clone(tensor.Floats())
	}
	return []float64{v.(float64)}
}

// inPlaceOf gives the polynomial's values for the function's. Off the domain those stay, so that the run goes on.
func (f *fit) inPlaceOf(exact interp.Value, arguments []float64) interp.Value {
	values := floatsOf(exact)
	for i, x := range arguments {
		if t := f.unit(x); math.Abs(t) <= 1 {
			values[i] = f.series.At(t)
		} else if math.IsNaN(values[i]) && f.basis != "" {
			values[i] = f.series.At(math.Copysign(1, t))
		}
	}
	if tensor, ok := exact.(*num.Tensor); ok {
		return num.FromFloats(tensor.Shape(), values)
	}
	return values[0]
}
