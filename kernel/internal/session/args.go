package session

import (
	"fmt"
	"strings"

	"fhelab/compiler/diag"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/internal/abridge"
	"fhelab/kernel/internal/render"
)

var _ = define(command{name: "%args", group: "running", usage: "JSON | FILE | random [SEED]  [--entry NAME]", offers: files,
	summary: "Sets the arguments of the source function: a JSON array with one entry for each.",
	details: "Passes that run afterwards take value ranges from them. Random floats are in [-1, 1], and integers within ±10. " +
		"Without arguments it shows those that are set.",
	run: setArgs})

func setArgs(c *call) error {
	h, m, err := c.current(0, 1<<30, "--entry=")
	if err != nil {
		return err
	}
	if len(c.Words) == 0 && !c.has("--entry") {
		if h.args == nil {
			return c.misuse(c.Pos, "no arguments are set")
		}
		return c.show(h.args.describe())
	}
	entry, err := eval.FindEntry(m, c.flags["--entry"])
	if err != nil {
		return err
	}
	args := &arguments{entry: c.flags["--entry"], types: entry.Source, madeBy: c.run}
	var source *diag.Source
	switch {
	case len(c.Words) == 0 || c.Words[0].Text == "random" && len(c.Words) <= 2:
		var seed int
		if seed, err = c.count(1, 0, 0); err == nil {
			args.values, err = c.randomArgs(entry, seed)
		}
	case strings.HasPrefix(c.Words[0].Text, "["):
		end := c.RestEnd
		if i := strings.LastIndex(c.Pos.Source.Text[:end], "--entry"); i > c.Words[0].Pos.Offset {
			end = i
		}
		source = c.source(c.Words[0].Pos.Offset, end)
	case len(c.Words) == 1:
		args.file = c.Words[0].Text
		source, err = c.read(c.Words[0])
	default:
		err = c.misuse(c.Words[0].Pos, "expected one JSON array, such as [[1, 2], 3]")
	}
	if source != nil && err == nil {
		args.values, err = eval.ParseArgs(source, entry.Source.Inputs())
	}
	if err != nil {
		return err
	}
	h.args = args
	c.update(h)
	return c.show(args.describe())
}

func (c *call) randomArgs(entry eval.Entry, seed int) ([]interp.Value, error) {
	const smallEnoughToRead = 10
	remember(&c.record.Seeds, fmt.Sprintf("%%args random: %d", seed))
	return eval.RandomArgs(entry.Source.Inputs(), uint64(seed), smallEnoughToRead)
}

func (a *arguments) describe() *render.Doc {
	table := render.Table{Header: []string{"argument", "type", "value"}}
	for i, t := range a.types.Inputs() {
		table.Add(i, t, abridge.To(eval.FormatValue(a.values[i], t), 100))
	}
	return new(render.Doc).Table(table)
}
