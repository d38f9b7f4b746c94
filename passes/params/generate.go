// Package params chooses the ring and primes of BGV, BFV and CKKS, checks those that a user gives,
// and writes the analyses behind them into the IR.
package params

import (
	"fmt"
	"math"
	"slices"

	"fhelab/compiler/analysis/level"
	"fhelab/compiler/analysis/noise"
	"fhelab/compiler/analysis/ranges"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/dialect/mgmt"
	"fhelab/compiler/dialect/secret"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/internal/noisemodel"
	"fhelab/internal/rlweparams"
	"fhelab/passes/internal/bare"
)

// sharedOptions are those of all three schemes.
type sharedOptions struct {
	LogN     int  `name:"log-n" help:"log2 of the ring's size (0: the smallest that is secure)"`
	MinSlots int  `name:"min-slot-count" help:"the least length to which vectors are repeated"`
	Insecure bool `name:"insecure" help:"let log-n or a schemeParam attribute fall short of 128-bit security"`
}

const choosing = ` It takes the smallest 128-bit secure ring, and in it the primes that make the
program fastest. It may give a level several primes or none, and changes the mgmt ops to match. A
schemeParam attribute that is there already is kept and checked. %params shows the reasons.`

func init() {
	info := func(scheme lwe.Scheme, doc, elem string) pass.Info {
		return pass.Info{Name: "generate-param-" + scheme.Lower(), Doc: doc + choosing, Example: bare.Example(elem),
			ExampleAfter: []string{"--wrap-generic", "--secret-insert-mgmt-" + scheme.Lower()}}
	}
	for _, scheme := range []lwe.Scheme{lwe.BGV, lwe.BFV} {
		pass.Define(info(scheme, fmt.Sprintf("Chooses %s parameters from the predicted noise.", scheme), "i16"), integerOptions{},
			func(c *pass.Context, m *ir.Module, o integerOptions) error {
				return generate(c, m, scheme, o.sharedOptions, o.choose)
			})
	}
	pass.Define(info(lwe.CKKS, "Chooses CKKS parameters from the ranges of the values and the precision wanted.", "f32"), realOptions{},
		func(c *pass.Context, m *ir.Module, o realOptions) error {
			return generate(c, m, lwe.CKKS, o.sharedOptions, o.choose)
		})
}

// job is one choice of parameters.
type job struct {
	*pass.Context
	sharedOptions
	module    *ir.Module
	functions []*ir.Op
	scheme    lwe.Scheme
	facts     *level.Facts
	// given are the user's parameters, or nil.
	given   *lwe.Params
	slots   int
	basis   string
	reasons []ir.NamedAttr
}

// choice is a parameter set, and how many primes of Q each of the program's levels has.
type choice struct {
	params lwe.Params
	counts []int
}

// provisionalScale is that of the runs that are recorded before there are parameters.
const provisionalScale = 40

func generate(c *pass.Context, m *ir.Module, scheme lwe.Scheme, o sharedOptions, choose func(*job) (*choice, error)) error {
	functions, err := bare.Functions(m)
	if err != nil || len(functions) == 0 {
		return err
	}
	j := &job{Context: c, sharedOptions: o, module: m, functions: functions, scheme: scheme, given: lwe.ParamsOf(functions[0])}
	if err := j.prepare(); err != nil {
		return err
	}
	chosen, err := choose(j)
	if err != nil {
		return err
	}
	p := &chosen.params
	p.Scheme, p.Slots = scheme, j.slots
	if err := j.checkSecurity(p); err != nil {
		return err
	}
	j.relevel(chosen.counts)
	p.Write(m.Top)
	level.Analyze(m, p).Annotate(m)
	if j.given != nil {
		return validate(c, m)
	}
	m.Top.SetAttr(noise.ReasonsAttr, ir.Dict(j.reasons...))
	return nil
}

func (j *job) prepare() error {
	first := j.functions[0]
	if j.given != nil && (j.given.Scheme == lwe.CKKS) != (j.scheme == lwe.CKKS) {
		return first.Errorf("is in a module with parameters for %s, not %s", j.given.Scheme, j.scheme).WithHint("remove the schemeParam attribute")
	}
	if j.LogN != 0 && (j.LogN < rlweparams.MinLogN || j.LogN > rlweparams.MaxLogN) {
		return diag.Errorf(first.Pos, "log-n must be from %d to %d", rlweparams.MinLogN, rlweparams.MaxLogN)
	}
	for _, f := range j.functions {
		for i, t := range fn.Type(f).Inputs() {
			if secret.Is(t) && fn.ArgAttrs(f, i).Get(mgmt.AttrName) == nil {
				return pass.TooEarly(f, "has secret arguments with no level", "secret-insert-mgmt-"+j.scheme.Lower())
			}
		}
		for op := range f.Walk() { // scales follow from the parameters
			forgetScale(op.Attr(mgmt.AttrName), func(a ir.Attr) { op.SetAttr(mgmt.AttrName, a) })
		}
		fn.UpdateArgAttrs(f, func(_ int, attrs ir.DictAttr) ir.DictAttr {
			forgetScale(attrs.Get(mgmt.AttrName), func(a ir.Attr) { attrs = attrs.With(mgmt.AttrName, a) })
			return attrs
		})
	}
	j.facts = level.Analyze(j.module, nil)
	if j.facts.Top > 1000 {
		return first.Errorf("has a value at level %d, and no ring holds so many", j.facts.Top)
	}
	for _, f := range j.functions {
		for op := range f.Walk() {
			for _, v := range slices.Concat(op.Operands(), op.Results) {
				if info, _ := j.facts.Of(v); info.Level < 0 || info.Level > j.facts.Top {
					return pass.TooEarly(op, "goes below level 0", "secret-insert-mgmt-"+j.scheme.Lower())
				}
			}
		}
	}
	j.slots = bare.Slots(j.module, j.facts, j.MinSlots)
	largest := rlweparams.MaxLogN
	if j.given != nil {
		largest = j.given.LogN
	} else if j.LogN != 0 {
		largest = j.LogN
	}
	if 2*j.slots > 1<<largest {
		return first.Errorf("has vectors of %d slots, and the ring of log N = %d holds %d", j.slots, largest, 1<<largest/2).
			WithHint("take a larger ring, or pack into shorter vectors")
	}
	return nil
}

func forgetScale(a ir.Attr, set func(ir.Attr)) {
	if state := mgmt.State.Match(a); state.Get("scale") != nil {
		set(mgmt.NewState(int(state.IntOr("level", 0)), int(state.IntOr("dimension", 2)), 0))
	}
}

// record runs each function on up to `most` samples, under parameters that only have the right shape.
func (j *job) record(t uint64, most int) (traces []*noisemodel.Trace, err error) {
	params := &lwe.Params{Scheme: j.scheme, LogN: rlweparams.MaxLogN, T: t, Slots: j.slots, Q: slices.Repeat([]uint64{1 << provisionalScale}, j.facts.Top+1)}
	if j.scheme == lwe.CKKS {
		params.LogScale = provisionalScale
	}
	facts := level.Analyze(j.module, params)
	samplers, err := ranges.Samplers(j.module, j.Inputs)
	for _, s := range samplers {
		if !slices.Contains(j.functions, s.Entry.Func) {
			continue
		}
		assumed := s.Assumed
		more, err := noisemodel.Sample(j, j.module, s, params, facts, most)
		if err != nil {
			return nil, err
		}
		if s.Assumed != assumed {
			diag.Noticef(j, "@%s diverges for inputs in %s, so the parameters are for inputs in %s; give arguments or domains to change that",
				fn.Name(s.Entry.Func), assumed, s.Assumed)
		}
		if traces = append(traces, more...); j.basis == "" {
			j.basis = s.Basis()
		}
	}
	if err == nil && traces == nil {
		err = pass.TooEarly(j.functions[0], "takes secrets, but is only called by other functions", "inline")
	}
	return traces, err
}

// rings lists the sizes to try.
func (j *job) rings() (sizes []int) {
	for logN := rlweparams.MinLogN; logN <= rlweparams.MaxLogN; logN++ {
		if 2*j.slots <= 1<<logN && (j.LogN == 0 || j.LogN == logN) {
			sizes = append(sizes, logN)
		}
	}
	return sizes
}

// budget is the most bits that Q and P may have together.
func (j *job) budget(logN int) float64 {
	if j.Insecure && j.LogN != 0 {
		return math.Inf(1)
	}
	return float64(rlweparams.MaxLogQP(logN))
}

func (j *job) checkSecurity(p *lwe.Params) error {
	bits := rlweparams.LogProduct(p.Q, p.P)
	for op := range j.module.Top.Walk() {
		if op.Def == mgmt.Bootstrap && j.Insecure { // without the option, the engine refuses what its circuit adds
			bits = max(bits, rlweparams.LogProduct(p.Q)+float64(rlweparams.NewBootstrap(p.LogN, p.Slots).Bits()))
		}
	}
	if bits <= float64(rlweparams.MaxLogQP(p.LogN)) {
		return nil
	}
	why := fmt.Sprintf("log QP is %.1f, and 128-bit security at log N = %d allows %d", bits, p.LogN, rlweparams.MaxLogQP(p.LogN))
	if p.Insecure = p.Insecure || j.Insecure; !p.Insecure {
		return diag.Errorf(j.module.Top.Pos, "%s", why).WithHint("take a larger ring or fewer primes, or give the option insecure")
	}
	diag.Noticef(j, "INSECURE parameters: %s", why)
	return nil
}

func (j *job) because(what, format string, args ...any) {
	j.reasons = append(j.reasons, ir.Named(what, ir.StringAttr(fmt.Sprintf(format, args...))))
}

func (j *job) explainRing(p *lwe.Params, load *load) {
	switch bits := rlweparams.LogProduct(p.Q, p.P); {
	case j.LogN != 0:
		j.because("ring", "given by log-n")
	case p.LogN == j.rings()[0]:
		j.because("ring", "the smallest that holds %d slots", j.slots)
	case load.bootstraps:
		j.because("ring", "the smallest that is secure with Q and the primes of bootstrapping")
	default:
		j.because("ring", "Q and P take %.0f bits; the next smaller ring is secure only up to %d, which is too few", bits, rlweparams.MaxLogQP(p.LogN-1))
	}
	if len(p.P) == 0 {
		j.because("P", "none, since nothing rotates or relinearizes")
	} else {
		j.because("P", "the count that makes key switches cheapest, and wide enough to keep their noise small")
	}
}

// noRoom is the error where no ring will do. It names the op past which the levels run out.
func (j *job) noRoom(t *noisemodel.Trace, hint string) error {
	logN := slices.Max(j.rings())
	at := &t.Steps[len(t.Steps)-1]
	for i := range t.Steps {
		if s := &t.Steps[i]; s.Op != nil && (s.Kind == lwe.Mul || s.Kind == lwe.MulPlain) {
			if at = s; float64(j.facts.Top-s.Level+2)*30 > j.budget(logN) {
				break
			}
		}
	}
	if j.LogN != 0 {
		hint = "raise log-n or leave it out, or give the option insecure"
	}
	return at.Errorf("runs out of room: the program's %d levels need more than the %.0f bits that are secure at log N = %d", j.facts.Top+1, j.budget(logN), logN).
		WithHint("%s", hint)
}
