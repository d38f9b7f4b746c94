package check

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"fhelab/compiler/analysis/ranges"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/pass"
	"fhelab/internal/abridge"
)

// trial is one input, with the answer of the last step that could run it.
type trial struct {
	name  string
	args  []interp.Value
	types []*ir.Type
	// slack is how far floats may move by rounding in another order.
	slack float64

	module  *ir.Module
	results []interp.Value
	broken  bool // the last step failed on it
	given   bool // by the user
	shrunk  int
	// lost, if not nil, says why no later step can be judged on it.
	lost *diag.Error
}

const usersOwn = "your arguments"

// draw is one kind of random input. Large integers find faults in high bits; small ones stay inside a
// plaintext modulus. Positive floats stay inside the domain of roots and reciprocals.
type draw struct {
	limit         int64
	centre, reach float64
}

var draws = []draw{{0, 0, 1}, {20, 0.625, 0.375}, {2, 0, 0.5}}

func drawTrials(ctx context.Context, source *ir.Module, inputs pass.Inputs) (trials []trial, useless error) {
	entry, err := eval.FindEntry(source, inputs.Entry)
	if err != nil {
		return nil, err
	}
	types := entry.Source.Inputs()
	add := func(name string, args []interp.Value) {
		t := trial{name: name, args: args, types: types, module: source, given: name == usersOwn}
		if err = t.start(ctx, inputs.Entry); err == nil {
			trials = append(trials, t)
		}
	}
	if inputs.Args != nil {
		add(usersOwn, inputs.Args)
	}
	for seed, d := range draws {
		var args []interp.Value
		if args, err = eval.RandomArgs(types, uint64(seed+1), d.limit); err != nil {
			break
		}
		args = mapFloats(args, types, func(v float64) float64 { return d.centre + d.reach*v })
		add(fmt.Sprintf("random input %d", seed+1), intoDomains(source, inputs.Entry, args, seed))
	}
	if len(trials) == 0 {
		return nil, err
	}
	return trials, nil
}

// intoDomains draws again each float argument for which the source states a domain.
func intoDomains(source *ir.Module, entry string, args []interp.Value, seed int) []interp.Value {
	samplers, err := ranges.Samplers(source, pass.Inputs{Entry: entry})
	if err != nil {
		return args
	}
	samplers[0].Assumed = ranges.Interval{Lower: math.NaN(), Upper: math.NaN()} // tells the other arguments apart
	const firstUniform = 4                                                      // and so is every second sample after it
	drawn, _ := samplers[0].Sample(firstUniform + 2*seed)
	for i, value := range drawn {
		if samplers[0].Entry.Source.Inputs()[i].Elem().IsFloat() && !notFinite(value) {
			args[i] = value
		}
	}
	return args
}

// shrink halves the floats of a random input, and reports whether the last step runs on the new one.
func (t *trial) shrink(ctx context.Context, entry string) bool {
	const most = 8
	t.args = mapFloats(t.args, t.types, func(v float64) float64 { return v / 2 })
	t.shrunk++
	return t.shrunk <= most && t.start(ctx, entry) == nil
}

// start runs the source. The slack follows from the coarsest float type in it, the size of the values
// on the way, and how much the answer moves when the input does, since some programs magnify rounding.
func (t *trial) start(ctx context.Context, entry string) (err error) {
	var largest, epsilon float64
	t.results, err = run(ctx, t.module, entry, t.args, func(c *interp.Call) {
		for i, result := range c.Op.Results {
			if elem := result.Type.Stored().Elem(); elem.IsFloat() && !c.Op.Def.Has(ir.ConstantLike) {
				epsilon = max(epsilon, [...]float64{num.F64: 0x1p-30, num.F32: 0x1p-23, num.F16: 0x1p-14, num.BF16: 0x1p-11}[elem.Format()])
				if !onlyMoves(c.Op) {
					largest = max(largest, eval.Compare(c.Out[i:i+1], c.Out[i:i+1]).Magnitude)
				}
			}
		}
	})
	if params := lwe.ParamsOf(t.module.Top); params != nil && params.Scheme == lwe.CKKS { // lowering it rounds at its scale
		epsilon = max(epsilon, 0x1p-30, min(math.Exp2(float64(params.LogN/2-params.LogScale)), 0x1p-20))
	}
	if err != nil || epsilon == 0 {
		return err
	}
	if slices.ContainsFunc(t.results, notFinite) {
		return errors.New("the source program gives no finite answer on random inputs; give it some with %args or --args")
	}
	random := rand.New(rand.NewPCG(1, 2))
	nudged := mapFloats(t.args, t.types, func(v float64) float64 { return v * (1 + 16*epsilon*(2*random.Float64()-1)) })
	for i, arg := range t.args { // an answer of zero may still be computed from these once it is approximated
		if t.types[i].Elem().IsFloat() {
			largest = max(largest, eval.Compare([]interp.Value{arg}, []interp.Value{arg}).Magnitude)
		}
	}
	t.slack = epsilon * (512*eval.Compare(t.results, t.results).Magnitude + 32*largest)
	if moved, err := run(ctx, t.module, entry, nudged, nil); err == nil {
		if gap := eval.Compare(moved, t.results); isFloat(gap.Want) && !math.IsInf(gap.Size, 0) {
			t.slack += 4 * gap.Size
		}
	}
	return nil
}

// onlyMoves reports whether an op makes no new numbers. Its result may be far larger than its work.
func onlyMoves(op *ir.Op) bool {
	return slices.Contains([]string{"tensor", "memref", "func", "scf", "affine"}, op.Def.Dialect())
}

func isFloat(scalar interp.Value) bool {
	_, ok := scalar.(float64)
	return ok
}

func notFinite(value interp.Value) bool {
	bad := func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }
	if tensor, ok := value.(*num.Tensor); ok {
		return slices.ContainsFunc(tensor.Floats(), bad)
	}
	return isFloat(value) && bad(value.(float64))
}

func mapFloats(args []interp.Value, types []*ir.Type, f func(float64) float64) []interp.Value {
	args = slices.Clone(args)
	for i, arg := range args {
		format := types[i].Elem().Format()
		if tensor, ok := arg.(*num.Tensor); ok {
			tensor = tensor.Clone()
			for k, v := range tensor.Floats() {
				tensor.Floats()[k] = format.Round(f(v))
			}
			args[i] = tensor
		} else if isFloat(arg) {
			args[i] = format.Round(f(arg.(float64)))
		}
	}
	return args
}

func (t *trial) allows(gap eval.Gap) bool {
	return gap.Size == 0 || isFloat(gap.Want) && gap.Size <= t.slack
}

func (t *trial) describe() string { return t.name + ", " + brief(eval.Format(t.args, t.types)) }

// brief keeps a value or a line of IR to a length that a message can hold.
func brief(text string) string { return abridge.To(text, 240) }

func describeGap(gap eval.Gap, want []interp.Value) string {
	if gap.Want == nil || gap.Value >= len(want) {
		return "the number of results differs"
	}
	if _, shapesDiffer := gap.Want.(*num.Tensor); shapesDiffer {
		return fmt.Sprintf("result %d has another shape", gap.Value)
	}
	where := fmt.Sprintf("result %d", gap.Value)
	if _, ok := want[gap.Value].(*num.Tensor); ok {
		where = fmt.Sprintf("element %d of %s", gap.Element, where)
	}
	now, then := show(gap.Got), show(gap.Want)
	if now == then {
		now, then = eval.FormatValue(gap.Got, ir.F64), eval.FormatValue(gap.Want, ir.F64)
	}
	return fmt.Sprintf("%s is %s, and was %s", where, now, then)
}

func show(value interp.Value) string { return brief(eval.FormatValue(value, ir.F32)) }
