package session

import (
	"context"
	"fmt"
	"slices"
	"time"

	"fhelab/compiler/check"
	"fhelab/compiler/diag"
	"fhelab/compiler/pass"
	"fhelab/internal/abridge"
	"fhelab/kernel/internal/cell"
	"fhelab/kernel/internal/render"
)

// judged is a step with its verdict.
type judged struct {
	*step
	check.Verdict
}

// judge checks the steps after from, up to the current one. If ctx ends it gives those that were done.
func (c *call) judge(ctx context.Context, h history, from *step) (all []judged, err error) {
	chain := h.at.chain()
	source, err := c.moduleOf(chain[0])
	if err != nil {
		return nil, err
	}
	checker := check.New(source, h.inputs())
	for _, s := range chain[from.number:] {
		m, err := c.moduleOf(s)
		if err != nil {
			return all, err
		}
		if s == from {
			checker.Skip(ctx, m)
			continue
		}
		diag.Progressf(ctx, "checking step %d, %s", s.number, s.title)
		verdict, err := checker.Next(ctx, pass.Step{Module: m, Idle: s.idle, Approximations: s.claims})
		if err != nil {
			return all, err
		}
		all = append(all, judged{s, verdict})
	}
	return all, nil
}

func first(all []judged, status check.Status) *judged {
	for i := range all {
		if all[i].Status == status {
			return &all[i]
		}
	}
	return nil
}

func (j *judged) fault() string {
	fault := j.Error(fmt.Sprintf("step %d (%s)", j.number, j.title))
	return pointAt(fault.Pos, "%s\n  %s", fault.Message, fault.Hint)
}

// briefCheck is how long the check that nobody asked for may take.
var briefCheck = time.Second

// showChecked shows the table of the steps after from, under what is in d already, and then a verdict on them.
func (c *call) showChecked(d *render.Doc, h history, from *step) {
	steps := h.at.chain()[from.number+1:]
	if len(steps) > 0 {
		d.Table(stepTable(steps, nil))
	}
	if output := d.Output(); output.Text != "" {
		c.sink.Show(output)
	}
	if c.settings()["check"] != "off" && slices.ContainsFunc(steps, func(s *step) bool { return !s.idle }) {
		c.sink.Show(c.checkBriefly(h, from).Output())
	}
}

// checkBriefly gives an output of its own, since it varies as a whole when the time runs out.
func (c *call) checkBriefly(h history, from *step) *render.Doc {
	ctx, cancel := context.WithTimeout(c.ctx, briefCheck)
	defer cancel()
	all, err := c.judge(ctx, h, from)
	d := new(render.Doc)
	switch failed, unchecked := first(all, check.Failed), first(all, check.Unchecked); {
	case failed != nil:
		return d.Callout(render.Bad, failed.fault())
	case err != nil:
		return d.Line(render.Faint, "%s", cell.Varies("not checked, since that takes over a second: %check does it"))
	case unchecked != nil:
		return d.Line(render.Warn, "step %d (%s) is %s", unchecked.number, unchecked.title, unchecked.Verdict)
	}
	if slices.ContainsFunc(all, func(j judged) bool { return j.Within > 0 }) {
		return d.Line(render.Good, "checked: the answers are the same as before, but for approximations within their errors")
	}
	return d.Line(render.Good, "checked: the answers are the same as before")
}

var _ = define(command{name: "%check", group: "running",
	summary: "Runs every step on the same inputs, yours and seeded random ones, and names the first that changes the answer.",
	details: "It shows the first op in that step whose value differs, the input and both values. An approximation is held to " +
		"its stated error. A fault does not fail the cell; '%assert faults == 0' does.",
	run: func(c *call) error {
		h, _, err := c.current(0, 0)
		if err != nil {
			return err
		}
		all, err := c.judge(c.ctx, h, h.at.chain()[0])
		if err != nil {
			return err
		}
		remember(&c.record.Seeds, "%check: 1, 2, 3")
		table := render.Table{Header: []string{"step", "pass", "verdict"}}
		counts := map[check.Status]int{}
		for _, j := range all {
			if !j.idle {
				counts[j.Status]++
				tone := map[check.Status]render.Tone{check.Passed: render.Good, check.Failed: render.Bad, check.Unchecked: render.Warn}[j.Status]
				table.Add(j.number, j.title, render.Toned{Tone: tone, Text: abridge.To(j.String(), 200)})
			}
		}
		d := new(render.Doc)
		if len(table.Rows) == 0 {
			return c.show(d.Line(render.Normal, "no step has changed the source, so there is nothing to check"))
		}
		if failed := first(all, check.Failed); failed != nil {
			d.Callout(render.Bad, failed.fault())
		}
		d.Table(table).Line(render.Normal, "%d passed, %d failed, %d not checked", counts[check.Passed], counts[check.Failed], counts[check.Unchecked])
		if c.replayOf(h.at).program != ownProgram {
			return c.show(d.Shell(c.shell(h, h.at, "--mlir-print-ir-after-all")))
		}
		return c.show(d.Shell(c.shell(h, h.at, "--check")))
	}})
