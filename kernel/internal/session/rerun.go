package session

import (
	"maps"
	"slices"
	"strings"

	"fhelab/kernel/internal/cell"
	"fhelab/kernel/internal/session/internal/script"
)

// reruns makes a cell that is run again start where it first did.
type reruns struct {
	byCell map[string]*memory
	order  []string // oldest first
}

// cellRun marks the steps that one run of a cell made.
type cellRun struct {
	key string
	// superseded says that the cell has been run again since. A later cell that started from one of
	// these steps then follows the new run, as Run All expects.
	superseded bool
	start      state // only while the cell runs
	rewound    bool
	resets     bool
}

// memory is where a cell started: the current module's name, and the histories that it read or changed.
type memory struct {
	run       *cellRun
	current   string
	histories map[string]history
}

const (
	rememberedCells = 500
	// Without a cell ID, only the same passes twice in a row are taken for a second run.
	anonymous = "text:"
)

func (r *reruns) begin(request cell.Request, commands []script.Command, s *state) *cellRun {
	run := &cellRun{key: request.ID}
	addsSteps := func(c script.Command) bool { return lookupCommand(c.Name).addsSteps }
	if request.ID == "" && slices.ContainsFunc(commands, addsSteps) {
		run.key = anonymous + request.Code
	}
	if earlier := r.byCell[run.key]; earlier != nil {
		for name, h := range earlier.histories {
			if slices.ContainsFunc(h.tip.chain(), func(s *step) bool { return s.madeBy.superseded }) {
				continue
			}
			// Arguments follow their own cell: the newest hold, if those remembered were none or were replaced.
			if now := s.histories[name]; sameSource(now, h) && (h.args == nil || h.args.madeBy.superseded) {
				h.args = now.args
			}
			if s.histories[name], run.rewound = h, true; name == earlier.current {
				s.current = name
			}
		}
	}
	run.start = s.clone()
	return run
}

// finish remembers a cell that has succeeded. Before is the state from before it was rewound.
func (r *reruns) finish(run *cellRun, before state, s *state) {
	start := run.start
	run.start = state{}
	remembered := &memory{run: run, current: start.current, histories: maps.Clone(start.histories)}
	maps.DeleteFunc(remembered.histories, func(name string, h history) bool { return name != start.current && s.histories[name] == h })
	switch {
	case s.current != start.current || !maps.EqualFunc(s.histories, start.histories, samePlace):
		r.forget(func(key string) bool { return run.resets || key != run.key && strings.HasPrefix(key, anonymous) })
	case run.rewound: // a cell that made no step takes none away from those after it
		if now, h := before.histories[s.current], s.histories[s.current]; sameSource(now, h) && h.args != start.histories[s.current].args {
			now.args = h.args
			before.histories[s.current] = now
		}
		s.histories, s.current = before.histories, before.current
	}
	if run.key == "" {
		return
	}
	if earlier := r.byCell[run.key]; earlier != nil {
		earlier.run.superseded = true
	}
	r.forget(func(key string) bool { return key == run.key || len(r.order) >= rememberedCells && key == r.order[0] })
	if r.byCell == nil {
		r.byCell = map[string]*memory{}
	}
	r.byCell[run.key], r.order = remembered, append(r.order, run.key)
}

func (r *reruns) forget(drop func(key string) bool) {
	for _, key := range r.order {
		if drop(key) {
			delete(r.byCell, key)
		}
	}
	r.order = slices.DeleteFunc(r.order, func(key string) bool { return r.byCell[key] == nil })
}

func samePlace(a, b history) bool { return a.at == b.at && a.tip == b.tip && a.plan == b.plan }

func sameSource(a, b history) bool {
	return a.tip != nil && b.tip != nil && a.tip.chain()[0] == b.tip.chain()[0]
}
