// Package check runs the steps of a compile on the same inputs, and finds the first that changes the answer.
package check

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"fhelab/compiler/diag"
	"fhelab/compiler/eval"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
)

// Checker follows one history, a step at a time. Each step is held to the last one that could be run
// on the same input, so that one fault, or one approximation, is not charged to all later steps.
type Checker struct {
	source  *ir.Module
	inputs  pass.Inputs
	trials  []trial
	useless error // why the source cannot be run
	last    *Verdict
	drowned bool // the last step's noise has no room
}

// New starts at the source module. Nothing is run before the first call of Next.
func New(source *ir.Module, inputs pass.Inputs) *Checker {
	return &Checker{source: source, inputs: inputs}
}

// Skip moves on to a later step's module without judging it.
func (c *Checker) Skip(ctx context.Context, m *ir.Module) {
	ctx = c.prepare(ctx)
	for i := range c.trials {
		if t := &c.trials[i]; t.module != m {
			results, err := run(ctx, m, c.inputs.Entry, t.args, nil)
			if t.broken = err != nil; err == nil {
				t.module, t.results = m, results
			}
		}
	}
}

func (c *Checker) prepare(ctx context.Context) context.Context {
	ctx = diag.Listen(ctx, diag.Listener{}) // the notices of a run are not about the check
	if c.trials == nil && c.useless == nil {
		c.trials, c.useless = drawTrials(ctx, c.source, c.inputs)
	}
	return ctx
}

// Next checks the step that follows the last. Its error is only ever that of the context.
func (c *Checker) Next(ctx context.Context, step pass.Step) (Verdict, error) {
	ctx = c.prepare(ctx)
	if step.Idle && c.last != nil && c.last.Status == Unchecked {
		return *c.last, nil
	}
	verdict := Verdict{Status: Passed, Idle: step.Idle}
	if !step.Idle {
		verdict = c.compare(ctx, step)
		c.judgeNoise(ctx, step.Module, &verdict)
		c.last = &verdict
	}
	return verdict, ctx.Err()
}

func (c *Checker) compare(ctx context.Context, step pass.Step) Verdict {
	verdict := Verdict{Status: Unchecked}
	if c.useless != nil {
		verdict.Why = diag.At(diag.Pos{}, c.useless)
	}
	for i := range c.trials {
		t := &c.trials[i]
		fault, err := c.try(ctx, t, step)
		var why *diag.Error
		switch {
		case ctx.Err() != nil:
			return verdict
		case fault != nil && verdict.Fault == nil:
			verdict.Status, verdict.Fault = Failed, fault
		case errors.As(err, &why):
			verdict.Why = why
		case fault == nil:
			verdict.Inputs++
		}
	}
	if verdict.Status == Unchecked && verdict.Inputs > 0 {
		verdict.Status = Passed
	}
	for _, a := range step.Approximations {
		if a.Within > verdict.Within {
			verdict.Within, verdict.Basis = a.Within, a.Basis
		}
	}
	return verdict
}

// try runs one input. It gives a fault, or an error that says why the step cannot take this input, or neither.
func (c *Checker) try(ctx context.Context, t *trial, step pass.Step) (*Fault, error) {
	if t.lost != nil {
		return nil, t.lost
	}
	approximated := watchApproximations(step.Approximations)
	got, err := run(ctx, step.Module, c.inputs.Entry, t.args, approximated.record)
	if err != nil {
		why := diag.At(step.Module.Top.Pos, err)
		if foreign := firstForeign(step.Module); foreign != nil && why.Cause == diag.Fault {
			why = foreign.Errorf("is of a dialect that fhelab cannot run").Because(diag.Unrunnable)
		}
		if found, err := eval.FindEntry(step.Module, c.inputs.Entry); err == nil && why.Cause != diag.Fault &&
			firstForeign(step.Module) == nil && !slices.Equal(found.Source.Inputs(), t.types) {
			why = found.Func.Errorf("has the type %s, and nothing records how the source's arguments map to it", found.Source).Because(diag.Unrunnable)
		}
		if why.Cause != diag.Fault {
			if len(step.Approximations) > 0 { // later steps would be charged with its error
				t.lost = why
			}
			return nil, why
		}
		if t.broken {
			return nil, diag.Errorf(why.Pos, "an earlier step already fails: %s", why.Message)
		}
		t.broken = true
		return &Fault{Input: t.describe(), Pos: why.Pos, Crash: why}, nil
	}
	before, want := t.module, t.results
	if id, found := unmeasured(step.Approximations); found {
		t.module, t.results = step.Module, got
		return nil, unmeasurable(before, id)
	}
	if len(step.Approximations) > 0 {
		if want, err = run(ctx, before, c.inputs.Entry, t.args, approximated.replay); err != nil {
			return nil, diag.At(before.Top.Pos, err)
		}
	}
	if approximated.outside != "" && !t.given { // nothing is claimed there, so the draw is at fault
		if !t.shrink(ctx, c.inputs.Entry) {
			t.lost = diag.Errorf(approximated.fault.Pos, "on random inputs, %s; give arguments with %%args or --args", approximated.outside)
		}
		return c.try(ctx, t, step)
	}
	t.module, t.results, t.broken = step.Module, got, false
	fault := approximated.fault
	if gap := eval.Compare(got, want); fault == nil && !t.allows(gap) {
		fault = &Fault{Pos: step.Module.Top.Pos, Result: describeGap(gap, want)}
		locate(ctx, fault, before, step.Module, c.inputs.Entry, t)
	}
	if fault != nil {
		fault.Input = t.describe()
	}
	return fault, nil
}

// firstForeign finds an op that no dialect defines. Beside one, a run that fails proves nothing: the
// function may well take a backend's own objects.
func firstForeign(m *ir.Module) *ir.Op {
	for op := range m.Top.Walk() {
		if op.Def.Has(ir.Unregistered) {
			return op
		}
	}
	return nil
}

func unmeasurable(before *ir.Module, id int) *diag.Error {
	at := before.Top
	for op := range before.Top.Walk() {
		if op.ID == id {
			at = op
		}
	}
	return at.Errorf("is approximated with no stated error, and in a way that cannot be measured")
}

// Status is what a check found.
type Status uint8

// The statuses.
const (
	Unchecked Status = iota
	Passed
	Failed
)

// Verdict is about one step.
type Verdict struct {
	Status Status
	Idle   bool
	// Inputs counts those on which the step agreed.
	Inputs int
	// Within is the largest error that the step claimed for an approximation, and kept to.
	Within float64
	// Basis says where Within comes from, if the pass stated none.
	Basis string
	// Why says what kept some or all inputs from being run.
	Why   *diag.Error
	Fault *Fault

	lacking float64 // the bits by which the predicted noise passes its limit
}

func (v Verdict) String() string {
	switch {
	case v.Status == Failed && v.Fault.Noise != nil:
		return "LEAVES NO ROOM FOR THE NOISE"
	case v.Status == Failed:
		return "CHANGES THE ANSWER"
	case v.Status == Unchecked && v.Why.Pos.Known():
		return fmt.Sprintf("not checked: %s (%s)", v.Why.Message, v.Why.Pos)
	case v.Status == Unchecked:
		return "not checked: " + v.Why.Message
	case v.Idle:
		return "changed nothing"
	case v.lacking > 0:
		return fmt.Sprintf("same answer in the clear on %d inputs, but the predicted noise is %.0f bits over its limit", v.Inputs, math.Ceil(v.lacking))
	case v.Within > 0 && v.Basis != "":
		return fmt.Sprintf("approximates, and states no error: within %.2g, %s, on %d inputs", v.Within, v.Basis, v.Inputs)
	case v.Within > 0:
		return fmt.Sprintf("within its stated error of %.2g on %d inputs", v.Within, v.Inputs)
	}
	return fmt.Sprintf("same answer on %d inputs", v.Inputs)
}

// Fault shows how a step went wrong.
type Fault struct {
	Input string
	Pos   diag.Pos
	// Crash is set if the step's module fails where the one before it ran.
	Crash *diag.Error
	// Noise is set if the answers agree in the clear, but could not be decrypted.
	Noise *diag.Error
	// Result says how the answers differ.
	Result string
	// Op is the line of the first op whose value differs, where one could be found; Got and Want are
	// its value and the earlier step's.
	Op, Got, Want string
}

// Error reports a failed step, which the title names.
func (v Verdict) Error(title string) *diag.Error {
	f := v.Fault
	if f.Noise != nil {
		return diag.Errorf(f.Pos, "%s leaves no room for the noise: %s", title, f.Noise.Message).
			WithHint("the answer is right in the clear, and would be wrong encrypted; %%noise and %%params show why")
	}
	if f.Crash != nil {
		return diag.Errorf(f.Pos, "%s breaks the program: %s", title, f.Crash.Message).WithHint("the step before it runs\n  input: %s", f.Input)
	}
	detail := f.Result + "\n  input:  " + f.Input
	if f.Op != "" {
		detail += fmt.Sprintf("\n  first op that differs: %s\n  it gives:        %s\n  the step before: %s", f.Op, f.Got, f.Want)
	}
	return diag.Errorf(f.Pos, "%s changes the answer", title).WithHint("%s", detail)
}
