package poulpy

import (
	"math"
	"math/rand/v2"
	"slices"

	"fhelab/compiler/analysis/ranges"
	"fhelab/compiler/boundary"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// measures are what sample runs of the program show.
type measures struct {
	// sizes are the largest absolute values.
	sizes map[*ir.Value]float64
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
	nudge       = 0x1p-36
	noisyTrials = 3
)

func (l *lowering) size(v *ir.Value) float64 {
	if size, ok := l.sizes[v]; ok {
		return size
	}
	return unseenSize
}

func (l *lowering) measure() error {
	facts, err := ranges.Analyze(l, l.module, l.Inputs, isEncoded)
	if err != nil {
		return err
	}
	l.sizes, l.shifts = map[*ir.Value]float64{}, map[*ir.Op][]int{}
	for op := range l.module.Top.Walk() {
		for _, v := range append(op.Operands(), op.Results...) {
			if interval, ok := facts.Of(v); ok {
				l.sizes[v] = interval.Magnitude()
			}
		}
	}
	samplers, err := ranges.Samplers(l.module, l.Inputs)
	if err != nil {
		return err
	}
	for _, sampler := range samplers {
		if slices.Contains(l.functions, sampler.Entry.Func) {
			l.measureGains(sampler)
		}
	}
	return l.Err()
}

func (l *lowering) measureGains(sampler *ranges.Sampler) {
	var errors [errorSources]float64
	sizes := make([]float64, len(sampler.Entry.Source.Results()))
	for trial := range noisyTrials {
		args, err := sampler.Sample(trial)
		if err != nil {
			continue
		}
		exact, results := l.run(sampler, args, errorSources)
		for i, result := range results {
			if hull, ok := ranges.Hull(result); ok {
				sizes[i] = max(sizes[i], hull.Magnitude())
			}
		}
		for source := range errorSources {
			noisy, _ := l.run(sampler, args, source)
			for i := range min(len(noisy), len(exact)) {
				errors[source] = max(errors[source], math.Abs(noisy[i]-exact[i])/nudge)
			}
		}
	}
	size := 1.0
	if sizes = slices.DeleteFunc(sizes, func(size float64) bool { return size == 0 }); len(sizes) > 0 {
		size = slices.Min(sizes)
	}
	l.resultSize = max(l.resultSize, size)
	for source, worst := range errors {
		l.gains[source] = max(l.gains[source], max(worst, min(size, 1))/size)
	}
}

// run gives all slots of the encrypted results with errors from one source, and the source function's
// results. It gives nothing for a sample that the program cannot take.
func (l *lowering) run(sampler *ranges.Sampler, args []interp.Value, source errorSource) (slots []float64, lifted []interp.Value) {
	machine, entry, random := interp.New(l, l.module), sampler.Entry, rand.New(rand.NewPCG(1, 2))
	interp.State[lwe.Run](machine).Lenient = true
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
	args, err := boundary.Lower(machine, entry.Func, entry.Stages, args)
	if err != nil {
		return nil, nil
	}
	for i, arg := range args {
		if _, ok := arg.(*lwe.Ciphertext); ok && source == rounding {
			args[i] = disturb(arg, gaussian)
		}
	}
	results, err := machine.Invoke(entry.Func, args)
	if err != nil {
		return nil, nil
	}
	for _, result := range results {
		if c, ok := result.(*lwe.Ciphertext); ok {
			slots = append(slots, c.Reals...)
		}
	}
	lifted, _ = boundary.Lift(machine, entry.Func, entry.Stages, results)
	return slots, lifted
}
