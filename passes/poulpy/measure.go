package poulpy

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"fhelab/compiler/analysis/ranges"
	"fhelab/compiler/boundary"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// measures are what sample runs of the program show.
type measures struct {
	// sizes are the largest absolute values.
	sizes ir.Table[*ir.Value, float64]
	// shifts are the amounts that each rotation has taken.
	shifts map[*ir.Op][]int
	// gains say how large the results' error is, as a share of their size, if each source has an error of 1.
	gains [errorSources]float64
	// resultSize is the size of which they are a share.
	resultSize float64
}

type errorSource int

const (
	rounding errorSource = iota // of ciphertexts, in encryption, products and rotations
	factors                     // of the plaintexts in products
	errorSources
)

const (
	// unseenSize stands for the size of a value that no sample reached.
	unseenSize = 1 << 10
	// nudge is small enough that errors grow linearly, and large enough to stand out from those of float64.
	nudge = 0x1p-36
	// Of so many samples, the first few are also run with errors.
	samples, noisySamples = 8, 3
)

func (l *lowering) size(v *ir.Value) float64 {
	if size, ok := l.sizes.Lookup(v); ok {
		return size
	}
	return unseenSize
}

func (l *lowering) measure() error {
	l.shifts = map[*ir.Op][]int{}
	samplers, err := ranges.Samplers(l.module, l.Inputs)
	for _, sampler := range samplers {
		if err == nil && slices.Contains(l.functions, sampler.Entry.Func) {
			err = l.measureFunction(sampler)
		}
	}
	return cmp.Or(l.Err(), err)
}

// measureFunction passes over the samples that the CKKS parameters have no room for. An iteration that
// diverges on [-1, 1] has been given those for one of the narrower intervals.
func (l *lowering) measureFunction(sampler *ranges.Sampler) error {
	for _, assumed := range []ranges.Interval{sampler.Assumed, {Lower: 0.5, Upper: 1}, {Lower: -1.0 / 16, Upper: 1.0 / 16}} {
		if sampler.Assumed = assumed; l.run(sampler, 0, errorSources).err == nil {
			break
		}
	}
	var errors [errorSources]float64
	var failure error
	given := math.Inf(1)
	sizes, done := make([]float64, len(sampler.Entry.Source.Results())), 0
	for sample := range samples {
		exact := l.run(sampler, sample, errorSources)
		if failure = cmp.Or(failure, exact.err); exact.err != nil {
			continue
		}
		for seen := range exact.sizes.Entries() {
			l.sizes.Set(seen.value, max(l.sizes.Of(seen.value), seen.size))
		}
		for i, result := range exact.results {
			sizes[i] = max(sizes[i], sizeOf(result))
		}
		if sample == 0 && sampler.Given != nil {
			given = smallest(sizes)
		}
		if done++; done > noisySamples {
			continue
		}
		for source := range errorSources {
			for i, noisy := range l.run(sampler, sample, source).slots {
				errors[source] = max(errors[source], math.Abs(noisy-exact.slots[i])/nudge)
			}
		}
	}
	if done == 0 {
		return failure
	}
	// Where large values cancel on the given arguments, the other samples overstate the results.
	size := min(smallest(sizes), max(16*given, 1))
	l.resultSize = max(l.resultSize, size)
	for source, worst := range errors {
		l.gains[source] = max(l.gains[source], max(worst, min(size, 1))/size)
	}
	return nil
}

// smallest is the least size that is not zero, or else 1.
func smallest(sizes []float64) float64 {
	if sizes = slices.DeleteFunc(slices.Clone(sizes), func(size float64) bool { return size == 0 }); len(sizes) > 0 {
		return slices.Min(sizes)
	}
	return 1
}

func sizeOf(value interp.Value) float64 {
	if hull, ok := ranges.Hull(value); ok {
		return hull.Magnitude()
	}
	return 0
}

type sized struct {
	value *ir.Value
	size  float64
}

// A trial is one run of a sample.
type trial struct {
	// slots are all those of the encrypted results, and results are the source function's.
	slots   []float64
	results []interp.Value
	sizes   ir.Table[*ir.Value, sized]
	err     error
}

// run adds errors from one source, or for errorSources none, and then notes the sizes of the values.
func (l *lowering) run(sampler *ranges.Sampler, sample int, source errorSource) (t trial) {
	machine, entry, random := interp.New(diag.Listen(l, diag.Listener{}), l.module), sampler.Entry, rand.New(rand.NewPCG(1, 2))
	note := func(values []*ir.Value, held []interp.Value) {
		for i, v := range values {
			if source == errorSources && isEncoded(v) {
				t.sizes.Set(v, sized{v, max(t.sizes.Of(v).size, sizeOf(held[i]))})
			}
		}
	}
	disturb := func(value interp.Value, by func(slot int) float64) interp.Value {
		c := *value.(*lwe.Ciphertext)
		c.Reals = slices.Clone(c.Reals)
		for i := range c.Reals {
			c.Reals[i] += nudge * by(i)
		}
		return &c
	}
	gaussian := func(int) float64 { return random.NormFloat64() }
	machine.Observe = func(c *interp.Call) {
		note(c.Op.Results, c.Out)
		switch kind := lwe.KindOf(c.Op); {
		case kind == lwe.Rotate && len(c.In) == 2 && source == errorSources:
			shift, _ := c.In[1].(int64)
			l.shifts[c.Op] = append(l.shifts[c.Op], num.Mod(int(shift), l.slots))
		case source == rounding && (kind == lwe.Mul || kind == lwe.MulPlain || kind == lwe.Rotate):
			c.Out[0] = disturb(c.Out[0], gaussian)
		case source == factors && kind == lwe.MulPlain:
			at := slices.IndexFunc(c.Op.Operands(), isCiphertext)
			if in := c.In[at].(*lwe.Ciphertext); !l.plainOf(c.Op.Operand(1 - at)).isWhole() {
				c.Out[0] = disturb(c.Out[0], func(slot int) float64 { return in.Reals[slot] * (0.5 + gaussian(slot)) })
			}
		}
	}
	values, err := sampler.Sample(sample)
	if err == nil {
		values, err = boundary.Lower(machine, entry.Func, entry.Stages, values)
	}
	if err != nil {
		return trial{err: err}
	}
	note(entry.Func.Body().Args, values)
	for i, arg := range values {
		if _, ok := arg.(*lwe.Ciphertext); ok && source == rounding {
			values[i] = disturb(arg, gaussian)
		}
	}
	if values, err = machine.Invoke(entry.Func, values); err != nil {
		return trial{err: err}
	}
	for _, result := range values {
		if c, ok := result.(*lwe.Ciphertext); ok {
			t.slots = append(t.slots, c.Reals...)
		}
	}
	t.results, t.err = boundary.Lift(machine, entry.Func, entry.Stages, values)
	return t
}
