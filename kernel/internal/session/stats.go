package session

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"fhelab/backends"
	"fhelab/compiler/diag"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/kernel/internal/render"
)

// counts gives what one evaluation of the current step executes. Before the ops that count for
// themselves are there, it is worked out from the IR.
func (c *call) counts(h history, m *ir.Module) (interp.Stats, error) {
	if e := h.lastEvaluation(); e != nil && e.report.Stats != (interp.Stats{}) {
		return e.report.Stats, nil
	}
	if !h.at.cost.Encrypted {
		return h.at.cost.Stats, nil
	}
	quiet := *c
	quiet.ctx = diag.Listen(c.ctx, diag.Listener{})
	r, err := quiet.request(h, m)
	if err != nil {
		return h.at.cost.Stats, nil // hand-written IR may take ciphertexts that no JSON stands for
	}
	report, err := backends.Plain.Evaluate(quiet.ctx, r)
	if err != nil {
		return h.at.cost.Stats, c.ctx.Err()
	}
	return report.Stats, nil
}

func (h history) lastEvaluation() *evaluation {
	if e := h.evaluated; e != nil && e.at == h.at && e.args == h.args {
		return e
	}
	return nil
}

var _ = define(command{name: "%stats", group: "views",
	summary: "Counts what one evaluation executes, a loop body once for each trip, and the ops by kind.",
	run: func(c *call) error {
		h, m, err := c.current(0, 0)
		if err != nil {
			return err
		}
		stats, err := c.counts(h, m)
		if err != nil {
			return err
		}
		executed := render.Table{Header: []string{"executed", "count"}}
		for _, count := range stats.Counts() {
			executed.Add(count.Name, count.Value)
		}
		byKind := map[string]int{}
		for op := range m.Top.Walk() {
			if op != m.Top {
				byKind[op.Name()]++
			}
		}
		kinds := render.Table{Header: []string{"op", "count"}}
		for _, name := range slices.SortedFunc(maps.Keys(byKind), func(a, b string) int { return cmp.Or(byKind[b]-byKind[a], strings.Compare(a, b)) }) {
			kinds.Add(name, byKind[name])
		}
		d := new(render.Doc).Table(executed)
		if h.at.cost.Unlowered != "" {
			d.Line(render.Warn, "%s is not lowered yet, so what it will cost is not counted", h.at.cost.Unlowered)
		}
		return c.show(d.Fold(plural(h.at.cost.Ops, "op")+" in the IR", new(render.Doc).Table(kinds)).Shell(c.shellEval(h, "--json")))
	}})

var _ = define(command{name: "%compare", group: "history", usage: "NAME NAME...", offers: (*Session).historyNames,
	summary: "Lays the counts of several modules side by side, with the parameters, error and time of each one's last %eval.",
	run: func(c *call) error {
		if err := c.parse(2, 16); err != nil {
			return err
		}
		table := render.Table{Header: []string{""}}
		add := func(row int, name string, value any) {
			if row == len(table.Rows) {
				table.Add(name)
			}
			table.Rows[row] = append(table.Rows[row], value)
		}
		var shells []string
		for _, word := range c.Words {
			h, err := c.named(word)
			if err != nil {
				return err
			}
			figures, err := c.comparable(h)
			if err != nil {
				return err
			}
			for row, figure := range figures {
				add(row, figure.name, figure.value)
			}
			current := c.state.current
			c.state.current = word.Text
			table.Header, shells = append(table.Header, word.Text), append(shells, c.shellEval(h, "--json"))
			c.state.current = current
		}
		return c.show(new(render.Doc).Table(table).Shell(strings.Join(shells, "\n$ ")))
	}})

type figure struct {
	name  string
	value any
}

func (c *call) comparable(h history) ([]figure, error) {
	m, err := c.moduleOf(h.at)
	if err != nil {
		return nil, err
	}
	stats, err := c.counts(h, m)
	figures := []figure{{"step", strconv.Itoa(h.at.number) + " " + h.at.title}, {"ops", h.at.cost.Ops}}
	for _, count := range stats.Counts() {
		figures = append(figures, figure{count.Name, count.Value})
	}
	engine, params, distance, spent := "-", "-", "-", "-"
	if e := h.lastEvaluation(); e != nil {
		engine, distance, spent = e.engine, e.noisy(render.Figure(e.error)), showSeconds(e.report.Seconds.Evaluate)
		if e.report.Params != nil {
			params = e.report.Params.String()
		}
	}
	return append(figures, figure{"last %eval", engine}, figure{"parameters", params}, figure{"error", distance}, figure{"evaluate", spent}), err
}
