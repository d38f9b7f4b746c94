package session

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"fhelab/compiler/diag"
	"fhelab/compiler/eval"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
	"fhelab/internal/abridge"
	"fhelab/kernel/internal/render"
	"fhelab/kernel/internal/session/internal/lineage"
	"fhelab/kernel/internal/session/internal/script"
)

var _ = define(command{name: "%why", group: "history", usage: "VALUE", offers: (*Session).valueNames,
	summary: "Shows the passes and patterns that made a value, back to its source line, and what it becomes later.",
	details: "A name that the current step lacks is looked for in the steps before it.",
	run:     why})

func (s *Session) valueNames() []string {
	at := s.state.histories[s.state.current].at
	for at != nil && at.idle {
		at = at.parent
	}
	if at == nil || at.module == nil {
		return nil
	}
	return slices.DeleteFunc(syntax.NameValues(at.module), func(name string) bool { return name == "" })
}

// findValue looks a name up in the entry function, and then in the others.
func findValue(m *ir.Module, entry, name string) *ir.Value {
	names := syntax.NameValues(m)
	name = "%" + strings.TrimPrefix(name, "%")
	scopes := []*ir.Op{m.Top}
	if found, err := eval.FindEntry(m, entry); err == nil {
		scopes = []*ir.Op{found.Func, m.Top}
	}
	for _, scope := range scopes {
		for op := range scope.Walk() {
			values := op.Results
			for _, region := range op.Regions {
				values = slices.Concat(values, region.Args)
			}
			if i := slices.IndexFunc(values, func(v *ir.Value) bool { return names.Of(v) == name || names.Of(v) == name+"#0" }); i >= 0 {
				return values[i]
			}
		}
	}
	return nil
}

// latestValue finds a value in the current step, or in the last before it that has one of that name.
func (c *call) latestValue(h history, word script.Word) (*step, *ir.Value, error) {
	for s := h.at; s != nil; s = s.parent {
		if s.idle {
			continue
		}
		m, err := c.moduleOf(s)
		if err != nil {
			return nil, nil, err
		}
		if v := findValue(m, h.inputs().Entry, word.Text); v != nil {
			return s, v, nil
		}
	}
	return nil, nil, diag.Errorf(word.Pos, "there is no value %.60s", word.Text).
		WithHint("%s", diag.Suggest(word.Text, c.valueNames(), "%show gives the names"))
}

func why(c *call) error {
	h, _, err := c.current(1, 1)
	if err != nil {
		return err
	}
	at, value, err := c.latestValue(h, c.Words[0])
	if err != nil {
		return err
	}
	op := value.Op()
	if op == nil {
		op = value.Block().Parent()
	}
	d := new(render.Doc).Title("%s at step %d", c.Words[0].Text, at.number)
	if op.Pos.Known() {
		d.Line(render.Normal, "comes from %s", op.Pos).Listing(render.Code("mlir", strings.TrimSpace(op.Pos.LineText()), "%show 0 --all"))
	}
	past, err := c.ancestry(at, op)
	if err != nil {
		return err
	}
	future, err := c.descendants(h.tip.chain()[at.number:], op.ID)
	if err != nil {
		return err
	}
	if d.Table(past); len(future.Rows) > 0 {
		d.Line(render.Normal, "and becomes").Table(future)
	}
	return c.show(d.Shell(c.shell(h, h.tip, "--mlir-print-ir-after-all")))
}

// linesOf prints the ops that are wanted, the first few of them.
func linesOf(m *ir.Module, wanted func(op *ir.Op) bool) string {
	const most, width = 4, 140
	printed := folded(m)
	var lines []string
	for i, text := range strings.Split(printed.Text, "\n")[:len(printed.Ops)] {
		if op := printed.Ops[i]; op != nil && wanted(op) {
			lines = append(lines, abridge.To(strings.TrimSpace(text), width))
		}
	}
	if len(lines) > most {
		lines = slices.Concat(lines[:most-2], []string{fmt.Sprintf("... %d more", len(lines)-most+1)}, lines[len(lines)-1:])
	}
	return strings.Join(lines, "\n")
}

// ancestry lists the steps at which an op, and each op that it came from, was made.
func (c *call) ancestry(s *step, op *ir.Op) (render.Table, error) {
	table := render.Table{Header: []string{"step", "made by", "as"}}
	for id := op.ID; s != nil && id > 0; s = s.parent {
		if s.parent != nil && id < s.parent.cost.NextID {
			continue
		}
		m, err := c.moduleOf(s)
		if err != nil {
			return table, err
		}
		if op = lineage.ByID(m)[id]; op == nil {
			break
		}
		by := s.title
		if id = 0; op.Origin != nil {
			if id = op.Origin.From; op.Origin.Pattern != "" {
				by += ": " + op.Origin.Pattern
			}
		}
		table.Add(s.number, by, linesOf(m, func(other *ir.Op) bool { return other == op }))
	}
	slices.Reverse(table.Rows)
	return table, nil
}

// descendants lists the later steps at which an op of the first is replaced or removed.
func (c *call) descendants(steps []*step, id int) (render.Table, error) {
	table := render.Table{Header: []string{"step", "by", "as"}}
	alive := map[int]bool{id: true}
	for _, s := range steps[1:] {
		if s.idle || len(alive) == 0 {
			continue
		}
		before, err := c.moduleOf(s.parent)
		if err != nil {
			return table, err
		}
		m, err := c.moduleOf(s)
		if err != nil {
			return table, err
		}
		next, sources := map[int]bool{}, lineage.Sources(before)
		for op := range m.Top.Walk() {
			if alive[op.ID] || slices.ContainsFunc(sources(op), func(id int) bool { return alive[id] }) {
				next[op.ID] = true
			}
		}
		if len(next) == 0 {
			table.Add(s.number, s.title, "nothing: it is removed, or merged into another op")
		} else if !maps.Equal(next, alive) {
			table.Add(s.number, s.title, linesOf(m, func(op *ir.Op) bool { return next[op.ID] }))
		}
		alive = next
	}
	return table, nil
}
