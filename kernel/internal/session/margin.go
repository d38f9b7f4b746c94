package session

import (
	"fmt"
	"strings"

	"fhelab/compiler/diag"
	"fhelab/compiler/ir"
	"fhelab/internal/abridge"
	"fhelab/kernel/internal/render"
)

// margin is the figures that a view puts beside the IR.
type margin struct {
	heading string
	// of gives a value's figures, or "" for one that the view is not about.
	of func(v *ir.Value) string
	// marked is the value at fault, or nil.
	marked *ir.Value
}

// valuesOf lists a module's function arguments and op results, in the order of the text.
func valuesOf(m *ir.Module) (values []*ir.Value) {
	for op := range m.Top.Walk() {
		if values = append(values, op.Results...); op.Def.Has(ir.Isolated) {
			values = append(values, op.Body().Args...)
		}
	}
	return values
}

// annotated lists the ops that have figures, and those around them; with --all, every line.
func (c *call) annotated(m *ir.Module, side margin) render.Listing {
	printed := folded(m)
	l := render.Listing{Language: "mlir", Lines: []render.CodeLine{{Margin: side.heading, MarginTone: render.Faint}}}
	if !c.has("--all") {
		l.Rest = c.Name + " --all"
	}
	add := func(text string, v *ir.Value) {
		line := render.CodeLine{Text: text}
		if v != nil {
			if line.Margin = side.of(v); v == side.marked {
				line.Mark, line.MarginTone, line.Pinned = render.Bad, render.Bad, true
				line.Text = abridge.To(text, 110) + "  // <<< here"
			}
		}
		l.Lines = append(l.Lines, line)
	}
	for i, text := range strings.Split(printed.Text, "\n")[:len(printed.Ops)] {
		switch op := printed.Ops[i]; {
		case op != nil && op.Def.Has(ir.Isolated):
			if end := strings.IndexAny(text, "({"); !c.has("--all") && end >= 0 {
				text = strings.TrimSuffix(strings.TrimRight(text[:end], " "), " attributes") + " ... {"
			}
			add(text, nil)
			for _, arg := range op.Body().Args {
				if side.of(arg) != "" {
					add("    // argument "+printed.Names.Of(arg), arg)
				}
			}
		case op != nil && len(op.Results) > 0 && side.of(op.Result()) != "":
			add(text, op.Result())
		case c.has("--all") || strings.HasPrefix(strings.TrimSpace(text), "}") || op != nil && (len(op.Regions) > 0 || op.Def.Has(ir.Terminator)):
			add(text, nil)
		}
	}
	return l
}

// pointAt words a fault with its source line.
func pointAt(pos diag.Pos, format string, args ...any) string {
	text := fmt.Sprintf(format, args...)
	if pos.Known() {
		text += "\n  from " + pos.String() + ": " + abridge.To(strings.TrimSpace(pos.LineText()), 140)
	}
	return text
}

// along makes a series of one figure for each of the values.
func along(name string, values []*ir.Value, figure func(*ir.Value) float64) render.Series {
	series := render.Series{Name: name}
	for i, v := range values {
		series.X, series.Y = append(series.X, float64(i)), append(series.Y, figure(v))
	}
	return series
}
