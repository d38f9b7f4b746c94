package session

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"fhelab/compiler/diag"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/kernel/internal/cell"
	"fhelab/kernel/internal/render"
)

var _ = define(command{name: "%opt", group: "passes", usage: "FLAGS", addsSteps: true, offers: (*Session).passFlags,
	summary: "Runs passes on the current module; each, also inside a pipeline, is one step.",
	details: "A line that starts with -- is short for it. The new steps are checked against the source program " +
		"for up to a second; '%set check off' turns that off.",
	run: (*call).opt})

func init() {
	for name, summary := range map[string]string{
		"%%opt": "Starts a new history from the MLIR in the cell, and runs passes on it.", "%%heir_opt": "The same as %%opt.",
	} {
		define(command{name: name, group: "passes", usage: "FLAGS", summary: summary, offers: (*Session).passFlags,
			run: func(c *call) error {
				if err := c.startFrom(defaultName, c.body(), ""); err != nil {
					return err
				}
				return c.opt()
			}})
	}
}

func (s *Session) passFlags() (flags []string) {
	for _, name := range pass.Names() {
		flags = append(flags, "--"+name)
	}
	for _, p := range s.golang.passes {
		flags = append(flags, "--"+p.Name)
	}
	return flags
}

// flagged is the passes that one flag stands for.
type flagged struct {
	flag  string
	steps []pass.Invocation
}

func (c *call) passesOfWords() (all []flagged, err error) {
	if len(c.Words) == 0 && !strings.HasPrefix(c.Name, "%%") {
		return nil, c.misuse(c.Pos, "%s needs at least one pass, such as --canonicalize", c.Name)
	}
	for _, word := range c.Words {
		flag := "--" + strings.TrimLeft(word.Text, "-")
		steps, err := pass.ParseFlags([]string{flag}, c.golang.passes...)
		if err != nil {
			return nil, notAPass(err, word, all)
		}
		all = append(all, flagged{flag, steps})
	}
	return all, nil
}

func (c *call) opt() error {
	all, err := c.passesOfWords()
	if err != nil {
		return err
	}
	h, err := c.history()
	if err != nil {
		return err
	}
	from := h.at
	if h, err = c.applyAll(h, all); err != nil || c.quiet {
		return err
	}
	return c.showSteps(h, from, false)
}

// applyAll adds the steps of some flags to a history, and makes that the current one.
func (c *call) applyAll(h history, all []flagged) (_ history, err error) {
	for _, f := range all {
		for _, inv := range f.steps {
			if h, err = c.apply(h, inv); err != nil {
				return h, err
			}
		}
		if len(f.steps) > 0 && h.at.shell != nil {
			h.at.shell = &shellStep{ownProgram, []string{f.flag}, len(f.steps)}
		}
	}
	h.plan = nil
	c.update(h)
	return h, nil
}

// apply adds one step after the current one. Steps that had been undone are dropped.
func (c *call) apply(h history, inv pass.Invocation) (history, error) {
	before, err := c.moduleOf(h.at)
	if err != nil {
		return h, err
	}
	inputs := h.inputs()
	made, err := pass.Apply(c.ctx, before, inv, inputs)
	if err != nil {
		return h, err
	}
	s := &step{parent: h.at, title: inv.Pass.Name, idle: made.Idle, timed: true, duration: made.Duration, claims: made.Approximations}
	if pass.Lookup(inv.Pass.Name) == inv.Pass { // one from a Go cell is not known to a shell, and may not last
		s.shell = &shellStep{ownProgram, []string{strings.ReplaceAll(inv.Flag(), `"`, "")}, 1}
		s.remake = func(ctx context.Context, parent *ir.Module) (*ir.Module, error) {
			again, err := pass.Apply(ctx, parent, inv, inputs)
			return again.Module, err
		}
	}
	c.settle(s, made.Module, before)
	h.at, h.tip = s, s
	return h, nil
}

// showSteps shows what the steps after from did, and the module or else its diff.
func (c *call) showSteps(h history, from *step, asDiff bool) error {
	m, err := c.moduleOf(h.at)
	if err != nil {
		return err
	}
	c.showChecked(new(render.Doc), h, from)
	d := new(render.Doc)
	if asDiff {
		before, err := c.moduleOf(from)
		if err != nil {
			return err
		}
		addDiff(d, before, m, false)
	} else {
		d.Listing(listing(m, "%show --all"))
	}
	if h.plan != nil && h.plan.done < len(h.plan.steps) {
		d.Line(render.Faint, "next: %s (%d of %d)", h.plan.steps[h.plan.done].Flag(), h.plan.done+1, len(h.plan.steps))
	}
	return c.show(d.Shell(c.shell(h, h.at)))
}

var _ = define(command{name: "%plan", group: "passes", usage: "[FLAGS]", offers: (*Session).passFlags,
	summary: "Lists the passes that the flags stand for, for %step to run one at a time.",
	details: "Without flags it shows how far the plan has got.",
	run: func(c *call) error {
		h, err := c.history()
		if err != nil {
			return err
		}
		if len(c.Words) > 0 || h.plan == nil {
			all, err := c.passesOfWords()
			if err != nil {
				return err
			}
			h.plan = &plan{}
			for _, f := range all {
				h.plan.steps = append(h.plan.steps, f.steps...)
			}
			c.update(h)
		}
		table := render.Table{Header: []string{"", "pass", "does"}}
		var flags []string
		for i, inv := range h.plan.steps {
			mark := render.Toned{Text: strconv.Itoa(i + 1)}
			if i < h.plan.done {
				mark = render.Toned{Tone: render.Good, Text: "done"}
			} else {
				flags = append(flags, inv.Flag())
			}
			table.Add(mark, inv.Flag(), inv.Pass.Summary())
		}
		return c.show(new(render.Doc).Table(table).Shell(c.shell(h, h.at, flags...)))
	}})

var _ = define(command{name: "%step", group: "passes", usage: "[N]",
	summary: "Runs the next pass of the plan, or the next N, and shows the diff.",
	run: func(c *call) error {
		h, _, err := c.current(0, 1)
		if err != nil {
			return err
		}
		n, err := c.count(0, 1, 1)
		if err != nil {
			return err
		}
		if h.plan == nil || h.plan.done == len(h.plan.steps) {
			return diag.Errorf(c.Pos, "no pass is planned").WithHint("plan some first, as in %%plan --mlir-to-bgv")
		}
		from, todo := h.at, h.plan.steps[h.plan.done:]
		for _, inv := range todo[:min(n, len(todo))] {
			if h, err = c.apply(h, inv); err != nil {
				return err
			}
			h.plan = &plan{h.plan.steps, h.plan.done + 1}
			h.at.plan = h.plan
		}
		c.update(h)
		return c.showSteps(h, from, true)
	}})

var _ = define(command{name: "%passes", group: "passes",
	summary: "Lists the passes and pipelines, and marks those that would change the current module.",
	run: func(c *call) error {
		if err := c.parse(0, 0); err != nil {
			return err
		}
		table := render.Table{Header: []string{"pass", "here", "does"}}
		for _, p := range slices.Concat(pass.All(), c.golang.passes) {
			effect, err := c.effectOf(p)
			if err != nil {
				return err
			}
			table.Add("--"+p.Name, effect, p.Summary())
		}
		return c.show(new(render.Doc).Table(table).Shell("fhelab opt --help"))
	}})

// trialTime bounds each pass that %passes tries.
var trialTime = 2 * time.Second

func (c *call) effectOf(p *pass.Pass) (render.Toned, error) {
	h, err := c.history()
	if err != nil || p.IsPipeline() {
		return render.Toned{Tone: render.Faint, Text: map[bool]string{true: "pipeline"}[p.IsPipeline()]}, nil
	}
	m, err := c.moduleOf(h.at)
	if err != nil {
		return render.Toned{}, err
	}
	steps, err := pass.ParseFlags([]string{p.Name}, c.golang.passes...)
	if err != nil {
		return render.Toned{}, err
	}
	diag.Progressf(c.ctx, "trying --%s", p.Name)
	ctx, cancel := context.WithTimeout(diag.Listen(c.ctx, diag.Listener{}), trialTime)
	defer cancel()
	switch made, err := pass.Apply(ctx, m, steps[0], h.inputs()); {
	case errors.Is(err, context.DeadlineExceeded):
		return render.Toned{Tone: render.Warn, Text: cell.Varies("too slow to try")}, c.ctx.Err()
	case err != nil:
		return render.Toned{Tone: render.Faint, Text: "does not apply"}, c.ctx.Err()
	case made.Idle:
		return render.Toned{Tone: render.Faint, Text: "no change"}, nil
	}
	return render.Toned{Tone: render.Good, Text: "would change it"}, nil
}
