// Package ranges finds how large each value gets, by running the program on the user's arguments and
// on seeded ones like them. Interval arithmetic would be sound, but on networks, iterations and
// polynomials it is too loose by many bits. So a range is what was seen; whoever relies on one leaves
// a margin, and checks it when the program runs.
package ranges

import (
	"context"
	"fmt"
	"math"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/pass"
)

// Interval holds its ends.
type Interval struct{ Lower, Upper float64 }

var empty = Interval{math.Inf(1), math.Inf(-1)}

// Magnitude is the largest absolute value.
func (i Interval) Magnitude() float64 { return max(-i.Lower, i.Upper, 0) }

// Join gives the smallest interval that holds both.
func (i Interval) Join(other Interval) Interval {
	return Interval{min(i.Lower, other.Lower), max(i.Upper, other.Upper)}
}

// Widened extends each end by a share of the width.
func (i Interval) Widened(share float64) Interval {
	margin := share * (i.Upper - i.Lower)
	if margin == 0 {
		margin = share * i.Magnitude()
	}
	return i.Extended(margin, margin)
}

// Extended moves the ends out. One that does not cross zero moves at most halfway to it, since many
// functions end there.
func (i Interval) Extended(down, up float64) Interval {
	wide := Interval{i.Lower - down, i.Upper + up}
	if i.Lower >= 0 {
		wide.Lower = max(wide.Lower, i.Lower/2)
	}
	if i.Upper <= 0 {
		wide.Upper = min(wide.Upper, i.Upper/2)
	}
	return wide
}

func (i Interval) String() string { return fmt.Sprintf("[%.4g, %.4g]", i.Lower, i.Upper) }

// Hull gives the interval of a value's numbers, which is infinite if one is not a number.
func Hull(value interp.Value) (hull Interval, ok bool) {
	switch v := value.(type) {
	case float64:
		hull = hullOf([]float64{v})
	case int64:
		hull = hullOf([]int64{v})
	case interp.Opaque:
		return Hull(v.Cleartext())
	case *num.Tensor:
		switch hull = empty; {
		case v.Len() > 0 && v.IsSplat():
			return Hull(v.At(0))
		case v.Kind() == num.Floats:
			hull = hullOf(v.Floats())
		case v.Kind() == num.Ints:
			hull = hullOf(v.Ints())
		default:
			for _, element := range v.Objects() {
				if part, ok := Hull(element); ok {
					hull = hull.Join(part)
				}
			}
		}
	default:
		return empty, false
	}
	return hull, hull.Lower <= hull.Upper
}

func hullOf[T int64 | float64](values []T) Interval {
	hull := empty
	for _, v := range values {
		x := float64(v)
		if hull.Lower <= x && x <= hull.Upper {
			continue
		}
		if x < hull.Lower {
			hull.Lower = x
		}
		if x > hull.Upper {
			hull.Upper = x
		}
		if math.IsNaN(x) {
			return Interval{math.Inf(-1), math.Inf(1)}
		}
	}
	return hull
}

// Facts holds the range of each value that was asked for and reached.
type Facts struct {
	// Basis says in words which inputs the ranges are for.
	Basis string
	seen  map[*ir.Value]Interval
}

// Of gives a value's range, over all its elements and all trips.
func (f *Facts) Of(v *ir.Value) (Interval, bool) {
	i, ok := f.seen[v]
	return i, ok
}

func (f *Facts) join(v *ir.Value, i Interval) {
	if old, ok := f.seen[v]; ok {
		i = i.Join(old)
	}
	f.seen[v] = i
}

// Runs stop once they have read this many elements in all.
const workBudget = 1 << 22

// A made-up sample may keep a while loop going for ever, so it is dropped after this many steps of one.
const mostWhileSteps = 1 << 18

// Analyze finds the ranges of the wanted values, or of all if wanted is nil, at any stage.
func Analyze(ctx context.Context, m *ir.Module, inputs pass.Inputs, wanted func(*ir.Value) bool) (*Facts, error) {
	samplers, err := Samplers(m, inputs)
	if err != nil {
		return nil, err
	}
	facts := &Facts{seen: map[*ir.Value]Interval{}}
	for _, s := range samplers {
		var failure error
		work, done := 0, 0
		for i := 0; i < 64 && (i < 4 || done > 0 && work < workBudget); i++ {
			w := watcher{Facts{seen: map[*ir.Value]Interval{}}, wanted, &work, mostWhileSteps}
			if i == 0 && s.Given != nil {
				w.patience = math.MaxInt
			}
			machine := interp.New(ctx, m)
			machine.Override = w.wrap
			args, err := s.Sample(i)
			if err == nil {
				_, err = s.Entry.Run(machine, args)
			}
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			if err != nil { // a made-up sample may break what the program assumes
				if failure == nil {
					failure = err
				}
				continue
			}
			done++
			for v, interval := range w.seen {
				facts.join(v, interval)
			}
		}
		if done == 0 && s == samplers[0] {
			return nil, failure
		}
		if facts.Basis == "" {
			facts.Basis = s.Basis()
		}
	}
	return facts, nil
}

type watcher struct {
	Facts
	wanted func(*ir.Value) bool
	work   *int
	// patience is how many more ops of while loops may run.
	patience int
}

func (w *watcher) wants(v *ir.Value) bool { return w.wanted == nil || w.wanted(v) }

func (w *watcher) see(v *ir.Value, value interp.Value) {
	if hull, ok := Hull(value); ok {
		w.join(v, hull)
	}
}

// wrap watches an op's results, and the block arguments that it reads.
func (w *watcher) wrap(op *ir.Op) interp.Meaning {
	meaning := interp.MeaningOf(op.Def)
	if meaning == nil {
		return nil
	}
	var operands, results []int
	cost := 8
	for i, v := range op.Operands() {
		if v.Op() == nil && w.wants(v) {
			operands = append(operands, i)
		}
		if t := v.Type.Stored(); t.IsShaped() && t.IsStatic() {
			cost += t.Len()
		}
	}
	for i, v := range op.Results {
		if w.wants(v) {
			results = append(results, i)
		}
	}
	inWhile := op.Parent() != nil && op.Parent().Name() == "scf.while"
	return func(c *interp.Call) {
		if inWhile {
			if w.patience--; w.patience < 0 {
				panic(op.Parent().Errorf("does not end on made-up arguments").WithHint("give arguments with --args or %%args"))
			}
		}
		for _, i := range operands {
			w.see(op.Operand(i), c.In[i])
		}
		meaning(c)
		for _, i := range results {
			w.see(op.Results[i], c.Out[i])
		}
		*w.work += cost
	}
}
