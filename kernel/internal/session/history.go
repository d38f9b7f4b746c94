package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"fhelab/compiler/diag"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
	"fhelab/kernel/internal/cell"
	"fhelab/kernel/internal/render"
	"fhelab/kernel/internal/session/internal/lineage"
)

func showSeconds(seconds float64) string {
	switch ms := seconds * 1000; {
	case ms >= 1000:
		return cell.Varies(fmt.Sprintf("%.2f s", ms/1000))
	case ms >= 10:
		return cell.Varies(fmt.Sprintf("%.0f ms", ms))
	default:
		return cell.Varies(fmt.Sprintf("%.2f ms", ms))
	}
}

func withChange(now, before int) any {
	switch text := fmt.Sprintf("%d (%+d)", now, now-before); {
	case now > before:
		return render.Toned{Tone: render.Warn, Text: text}
	case now < before:
		return render.Toned{Tone: render.Good, Text: text}
	}
	return now
}

type stepCount struct {
	name string
	of   func(*step) int
}

// countsOf leaves out the counts that are zero all along, as those of another scheme are.
func countsOf(steps []*step) []stepCount {
	return slices.DeleteFunc([]stepCount{
		{"ops", func(s *step) int { return s.cost.Ops }},
		{"rotations", func(s *step) int { return s.cost.Rotations }},
		{"multiplications", func(s *step) int { return s.cost.Multiplications }},
		{"depth", func(s *step) int { return s.cost.Depth }},
		{"bootstraps", func(s *step) int { return s.cost.Bootstraps }},
	}, func(count stepCount) bool {
		return !slices.ContainsFunc(steps, func(s *step) bool { return count.of(s) > 0 || s.parent != nil && count.of(s.parent) > 0 })
	})
}

// stepTable has a row for each step that changed something, and one for each run of those that did not.
func stepTable(steps []*step, current *step) render.Table {
	table := render.Table{Header: []string{"step", "pass"}}
	timed := slices.ContainsFunc(steps, func(s *step) bool { return s.timed })
	if timed {
		table.Header = append(table.Header, "time")
	}
	columns := countsOf(steps)
	for _, column := range columns {
		table.Header = append(table.Header, column.name)
	}
	for i := 0; i < len(steps); i++ {
		s := steps[i]
		number := strconv.Itoa(s.number)
		if s.idle && s != current {
			first := i
			for i+1 < len(steps) && steps[i+1].idle && steps[i+1] != current {
				i++
			}
			text := s.title + " changed nothing"
			if i > first {
				number, text = fmt.Sprintf("%s-%d", number, steps[i].number), fmt.Sprintf("%d passes changed nothing", i-first+1)
			}
			table.Add(render.Toned{Tone: render.Faint, Text: number}, render.Toned{Tone: render.Faint, Text: text})
			continue
		}
		if s == current {
			number += " <"
		}
		row := []any{number, s.title}
		if s.idle {
			row[1] = s.title + " changed nothing"
		}
		if s.timed {
			row = append(row, showSeconds(s.duration.Seconds()))
		} else if timed {
			row = append(row, "")
		}
		for _, column := range columns {
			row = append(row, withChange(column.of(s), column.of(cmp.Or(s.parent, s))))
		}
		table.Add(row...)
	}
	return table
}

var _ = define(command{name: "%history", group: "history",
	summary: "Lists the steps, with their times and what they did to the counts; < marks the current one.",
	details: "Depth here counts products of two secrets; under CKKS, %stats also counts products with plaintexts that use up a level. " +
		"In an HTML report it becomes an explorer of the IR at every step.",
	run: func(c *call) error {
		h, _, err := c.current(0, 0)
		if err != nil {
			return err
		}
		chain := h.tip.chain()
		d := new(render.Doc).Title("history of %s", c.state.current).Table(stepTable(chain, h.at))
		output := c.marked(d.Shell(c.shell(h, h.tip, "--mlir-print-ir-after-all"))).Output()
		store := &c.store
		output.Steps = func() []cell.Step { return explorerSteps(store, chain) }
		c.sink.Show(output)
		return nil
	}})

func explorerSteps(store *store, chain []*step) (steps []cell.Step) {
	sources := func(*ir.Op) []int { return nil }
	for _, s := range chain {
		if s.idle {
			continue
		}
		shown := cell.Step{Number: s.number, Title: s.title}
		m, err := store.module(context.Background(), s)
		if err != nil {
			return append(steps, cell.Step{Number: s.number, Title: s.title, Lines: []cell.Line{{Text: "// " + err.Error()}}})
		}
		printed := folded(m)
		for i, text := range strings.Split(strings.TrimSuffix(printed.Text, "\n"), "\n") {
			line := cell.Line{Text: text}
			if op := printed.Ops[i]; op != nil {
				line.Op, line.From = op.ID, sources(op)
			}
			shown.Lines = append(shown.Lines, line)
		}
		steps, sources = append(steps, shown), lineage.Sources(m)
	}
	return steps
}

var _ = define(command{name: "%show", group: "history", usage: "[STEP] [--all] [--generic]", offers: (*Session).stepTitles,
	summary: "Shows the IR of the current step, or of another.",
	details: "A STEP is a number, a negative number of steps back, or the name of a pass. --all folds nothing.",
	run: func(c *call) error {
		h, _, err := c.current(0, 1, "--all", "--generic")
		if err != nil {
			return err
		}
		s, m, err := c.stepAndModule(h, 0)
		if err != nil {
			return err
		}
		d := new(render.Doc)
		if !c.has("--all") && !c.has("--generic") {
			return c.show(d.Listing(listing(m, fmt.Sprintf("%%show %d --all", s.number))).Shell(c.shell(h, s)))
		}
		const mostBytes = 4 << 20 // beyond this a browser stalls
		text := syntax.List(m, syntax.Options{Generic: c.has("--generic")}).Text
		if len(text) > mostBytes {
			return diag.Errorf(c.Pos, "the text of step %d has %d MB, too much for a notebook", s.number, len(text)>>20).
				WithHint("write it to a file: %%save FILE %d", s.number)
		}
		return c.show(d.Listing(render.Code("mlir", text, "")).Line(render.Faint, "// %s", c.shell(h, s)))
	}})

var _ = define(command{name: "%undo", group: "history",
	summary: "Goes back to before the last step that changed something. %goto can return, until a new step is made.",
	run: func(c *call) error {
		h, _, err := c.current(0, 0)
		if err != nil {
			return err
		}
		s := h.at
		for s.idle && s.parent.parent != nil {
			s = s.parent
		}
		if s.parent == nil {
			return diag.Errorf(c.Pos, "there is nothing to undo: this is the source")
		}
		return c.moveTo(h, s.parent)
	}})

var _ = define(command{name: "%goto", group: "history", usage: "STEP", offers: (*Session).stepTitles,
	summary: "Makes a step current. Later ones stay until a new step is made.",
	run: func(c *call) error {
		h, _, err := c.current(1, 1)
		if err != nil {
			return err
		}
		s, err := c.step(h, 0)
		if err != nil {
			return err
		}
		return c.moveTo(h, s)
	}})

// moveTo also winds the plan to the same place.
func (c *call) moveTo(h history, s *step) error {
	for _, other := range h.tip.chain() {
		switch p := other.plan; {
		case h.plan == nil || p == nil || &p.steps[0] != &h.plan.steps[0]:
		case other.number <= s.number:
			h.plan = p
		case p.done == 1:
			h.plan = &plan{steps: p.steps}
		}
	}
	h.at = s
	c.update(h)
	return c.show(c.describeCurrent().Shell(c.shell(h, s)))
}
