package noisemodel

import (
	"context"
	"slices"

	"fhelab/compiler/analysis/level"
	"fhelab/compiler/analysis/ranges"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/ir"
)

// Errorf makes an error at the step's op, or at its argument.
func (s *Step) Errorf(format string, args ...any) *diag.Error {
	if s.Op != nil {
		return s.Op.Errorf(format, args...)
	}
	var pos diag.Pos
	if s.Of != nil {
		pos = s.Of.Pos()
	}
	return diag.Errorf(pos, "an argument "+format, args...)
}

// Sample records up to `most` runs, fewer of a large program. Where no arguments are given and the
// values diverge on [-1, 1], as an iteration may, it narrows the sampler's assumption.
func Sample(ctx context.Context, m *ir.Module, s *ranges.Sampler, params *lwe.Params, facts *level.Facts, most int) ([]*Trace, error) {
	var failure error
	for _, assumed := range []ranges.Interval{s.Assumed, {Lower: 0.5, Upper: 1}, {Lower: -1.0 / 16, Upper: 1.0 / 16}} {
		s.Assumed = assumed
		traces, diverged, err := sample(ctx, m, s, params, facts, most)
		if !diverged {
			return traces, err
		}
		if failure == nil {
			failure = err
		}
		if s.Given != nil {
			break
		}
	}
	return nil, failure
}

func sample(ctx context.Context, m *ir.Module, s *ranges.Sampler, params *lwe.Params, facts *level.Facts, most int) (traces []*Trace, diverged bool, failure error) {
	const workBudget, huge = 1 << 16, 0x1p100
	work := 0
	for i := 0; i < max(most, 2) && len(traces) < most && work < workBudget; i++ {
		args, err := s.Sample(i)
		var t *Trace
		if err == nil {
			t, err = Record(ctx, m, s.Entry, args, params, facts)
		}
		if ctx.Err() != nil {
			return nil, false, ctx.Err()
		}
		if err == nil {
			if at := slices.IndexFunc(t.Steps, func(s Step) bool { return s.Range.Magnitude() > huge }); at >= 0 {
				diverged = true
				err = t.Steps[at].Errorf("passes 2^100 for %s, and no parameters leave room for that", s.Basis()).Because(diag.OutOfRange).
					WithHint("give arguments for which the program stays finite (--args, %%args), or give them domain_lower and domain_upper")
			}
		}
		switch {
		case err == nil:
			traces, work = append(traces, t), work+len(t.Steps)*(t.Slots+32)
		case diverged && s.Given == nil, i == 0 && s.Given != nil:
			return nil, diverged, err
		case failure == nil: // a made-up sample may break what the program assumes
			failure = err
		}
	}
	if len(traces) == 0 {
		return nil, false, failure
	}
	return traces, false, nil
}
