package pass

import (
	"context"
	"time"

	"fhelab/compiler/diag"
	"fhelab/compiler/ir"
)

// Step is a frozen module and how it was made.
type Step struct {
	Invocation
	Module *ir.Module
	// Idle says that the pass changed nothing; Module is then the one that it was given.
	Idle           bool
	Duration       time.Duration
	Approximations []Approximation
}

// Apply runs a pass on a copy of a module, so an error or an interrupt leaves nothing half done.
func Apply(ctx context.Context, before *ir.Module, inv Invocation, inputs Inputs) (Step, error) {
	step, err := ApplyInPlace(ctx, before.Clone(), inv, inputs)
	if err != nil {
		return Step{}, err
	}
	if step.Idle = ir.Identical(before, step.Module); step.Idle {
		step.Module = before
	} else {
		step.Module.Freeze()
	}
	return step, nil
}

// ApplyInPlace is Apply for a caller that keeps no history. After an error the module is unusable.
func ApplyInPlace(ctx context.Context, m *ir.Module, inv Invocation, inputs Inputs) (Step, error) {
	name, start := inv.Pass.Name, time.Now()
	diag.Progressf(ctx, "running --%s", name)
	if inv.ignored != "" {
		diag.Noticef(ctx, "%s", inv.ignored)
	}
	standIns := m.HasStandIns()
	c := &Context{Context: ctx, Inputs: inputs}
	m.BeginPass(name)
	err := guard(name, func() error { return inv.Pass.run(c, m, inv.options) })
	if err == nil {
		if err = guard(name, func() error { return ir.Verify(m) }); err != nil {
			fault := diag.At(diag.Pos{}, err)
			err = diag.Errorf(fault.Pos, "the pass --%s left invalid IR: %s", name, fault.Message).
				WithHint("this is a bug in the pass; please report it with this input")
		}
	}
	if ctx.Err() != nil {
		return Step{}, ctx.Err()
	}
	if err != nil {
		return Step{}, diag.At(m.Top.Pos, err)
	}
	if standIns && !m.HasStandIns() {
		m.Top.SetAttr(ir.StandInsAttr, ir.UnitAttr{})
		diag.Noticef(ctx, "--%s has built seeded random values into the module, in place of the elided constants", name)
	}
	return Step{Invocation: inv, Module: m, Duration: time.Since(start), Approximations: c.approximations}, nil
}

func guard(name string, run func() error) (err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			err = diag.Recovered(panicked, diag.Pos{}, "the pass --"+name)
		}
	}()
	return run()
}

// Run applies flags, such as "--mlir-to-bgv", to a copy of a module and gives the last step's.
func Run(ctx context.Context, m *ir.Module, inputs Inputs, flags ...string) (*ir.Module, error) {
	plan, err := ParseFlags(flags)
	if err != nil {
		return nil, err
	}
	m = m.Clone()
	for _, inv := range plan {
		if _, err := ApplyInPlace(ctx, m, inv, inputs); err != nil {
			return nil, err
		}
	}
	m.Freeze()
	return m, nil
}
