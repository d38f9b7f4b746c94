package session

import (
	"context"
	"maps"
	"slices"
	"time"

	"fhelab/compiler/analysis/cost"
	"fhelab/compiler/diag"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
)

// state is all that a failed cell must leave as it was. Steps never change, so a copy is cheap.
type state struct {
	histories map[string]history
	current   string
	settings  map[string]string
}

func (s state) clone() state {
	return state{maps.Clone(s.histories), s.current, maps.Clone(s.settings)}
}

// history is a chain of steps, which forks share.
type history struct {
	// at is the current step, and tip the last; they differ after %undo or %goto.
	at, tip *step
	args    *arguments
	plan    *plan
	// evaluated is the last %eval.
	evaluated *evaluation
}

// arguments are those of the source function.
type arguments struct {
	entry  string
	values []interp.Value
	types  *ir.Type
	file   string // where they came from, or ""
	madeBy *cellRun
}

func (h history) inputs() pass.Inputs {
	if h.args == nil {
		return pass.Inputs{}
	}
	return pass.Inputs{Entry: h.args.entry, Args: h.args.values}
}

// plan is what %step has yet to run.
type plan struct {
	steps []pass.Invocation
	done  int
}

type evaluation struct {
	at     *step
	args   *arguments
	engine string
	report *eval.Report
	// error is the largest distance from the source program's answer.
	error float64
}

// step is a module and how it was made. Only the store changes it, by evicting the module.
type step struct {
	parent *step
	number int
	// title is the pass's name, or says where the module came from.
	title string
	// shell repeats this step, and the covers-1 before it, from a shell; it is nil where none can.
	shell    *shellStep
	file     string // of a module that was loaded
	idle     bool
	timed    bool // a clock may be too coarse for the duration to say so
	duration time.Duration
	cost     cost.Summary
	claims   []pass.Approximation
	madeBy   *cellRun
	plan     *plan // as it stood once %step had made this step

	module *ir.Module
	// remake makes the module again from its parent's; without it the module is never evicted.
	remake func(ctx context.Context, parent *ir.Module) (*ir.Module, error)
}

// chain lists the steps from the first to s.
func (s *step) chain() []*step {
	steps := make([]*step, s.number+1)
	for ; s != nil; s = s.parent {
		steps[s.number] = s
	}
	return steps
}

// store bounds the memory of all histories. A module that it drops is made again when needed.
type store struct {
	resident []*step // least recently used first
	bytes    int
}

// Variables, so that a test can force evictions.
var (
	residentBytes = 1 << 30
	residentSteps = 200
)

func (st *store) admit(s *step) {
	if s.remake == nil {
		return
	}
	st.resident, st.bytes = append(st.resident, s), st.bytes+s.cost.Bytes
	for len(st.resident) > 1 && (st.bytes > residentBytes || len(st.resident) > residentSteps) {
		oldest := st.resident[0]
		oldest.module, st.bytes = nil, st.bytes-oldest.cost.Bytes
		st.resident = slices.Delete(st.resident, 0, 1)
	}
}

func (st *store) module(ctx context.Context, s *step) (*ir.Module, error) {
	for s.idle {
		s = s.parent
	}
	if s.module != nil {
		if i := slices.Index(st.resident, s); i >= 0 {
			st.resident = append(slices.Delete(st.resident, i, i+1), s)
		}
		return s.module, nil
	}
	var parent *ir.Module
	var err error
	if s.parent != nil {
		if parent, err = st.module(ctx, s.parent); err != nil {
			return nil, err
		}
	}
	diag.Progressf(ctx, "making step %d again", s.number)
	m, err := s.remake(diag.Listen(ctx, diag.Listener{}), parent)
	if err != nil {
		return nil, err
	}
	m.Freeze()
	s.module = m
	st.admit(s)
	return m, nil
}
