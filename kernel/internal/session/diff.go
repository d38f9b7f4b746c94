package session

import (
	"fmt"
	"slices"

	"fhelab/compiler/ir"
	"fhelab/kernel/internal/render"
	"fhelab/kernel/internal/session/internal/lineage"
)

var _ = define(command{name: "%diff", group: "history", usage: "[A [B]] [--all]", offers: (*Session).stepTitles,
	summary: "Shows what the last step that changed something did, or step A, or the way from A to B.",
	details: "Ops are compared by identity, so a value that was only renumbered is no change.",
	run: func(c *call) error {
		h, _, err := c.current(0, 2, "--all")
		if err != nil {
			return err
		}
		to, after, err := c.stepAndModule(h, max(len(c.Words)-1, 0))
		if err != nil {
			return err
		}
		for len(c.Words) == 0 && to.idle {
			to = to.parent
		}
		from := to.parent
		if len(c.Words) == 2 {
			if from, err = c.step(h, 0); err != nil {
				return err
			}
		} else if from == nil {
			return c.show(new(render.Doc).Line(render.Normal, "no step has changed the source"))
		}
		before, err := c.moduleOf(from)
		if err != nil {
			return err
		}
		d := new(render.Doc).Title("step %d (%s) to step %d (%s)", from.number, from.title, to.number, to.title)
		addDiff(d, before, after, c.has("--all"))
		a, _ := splitNote(c.shell(h, from))
		b, note := splitNote(c.shell(h, to))
		return c.show(d.Shell(fmt.Sprintf("diff <(%s) <(%s)%s", a, b, note)))
	}})

func addDiff(d *render.Doc, before, after *ir.Module, all bool) {
	const context = 2
	diff := lineage.Diff(folded(before), folded(after))
	if diff.Added+diff.Removed+diff.Changed == 0 {
		d.Line(render.Faint, "no op was added, removed or changed")
		return
	}
	l := render.Listing{Language: "mlir"}
	if !all {
		l.Rest = "%diff --all"
	}
	tones := map[lineage.Change]render.Tone{lineage.Added: render.Good, lineage.Removed: render.Bad}
	skipping := true
	for i, line := range diff.Lines {
		near := diff.Lines[max(i-context, 0):min(i+context+1, len(diff.Lines))]
		shown := all || slices.ContainsFunc(near, func(l lineage.Line) bool { return l.Change != lineage.Kept })
		if tone := tones[line.Change]; shown {
			l.Lines = append(l.Lines, render.CodeLine{Text: line.Text, Margin: string(line.Change), MarginTone: tone, Mark: tone})
		} else if !skipping {
			l.Lines = append(l.Lines, render.CodeLine{Text: "..."})
		}
		skipping = !shown
	}
	d.Listing(l).Line(render.Faint, "%s added, %d removed, %d changed", plural(diff.Added, "op"), diff.Removed, diff.Changed)
}
