package session

import (
	"fmt"
	"slices"
	"strings"

	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
	"fhelab/internal/abridge"
	"fhelab/kernel/internal/render"
)

// foldOver is the most elements of a constant that views print.
const foldOver = 32

// folded prints a module for a view: large constants are shortened, and so are the module's own
// attributes and its boundary, which %params and %layout explain.
func folded(m *ir.Module) syntax.Listing {
	const longestHeader = 100
	printed := syntax.List(m, syntax.Options{FoldOver: foldOver})
	top := slices.Index(printed.Ops, m.Top)
	lines := strings.SplitN(printed.Text, "\n", top+2)
	if len(lines[top]) > longestHeader {
		lines[top] = abridge.To(lines[top], longestHeader) + "} {"
	}
	for i, line := range lines[:top] {
		if strings.HasPrefix(line, "#boundary") {
			lines[i] = abridge.To(line, longestHeader)
		}
	}
	printed.Text = strings.Join(lines, "\n")
	return printed
}

// listing shows a module without its long runs of aliases and constants; rest says how to see all.
func listing(m *ir.Module, rest string) render.Listing {
	const shown = 6
	printed := folded(m)
	l := render.Code("mlir", printed.Text, rest)
	all, top := l.Lines, slices.Index(printed.Ops, m.Top)
	l.Lines = nil
	kind := func(line int) string {
		if op := printed.Ops[line]; op == nil && line < top {
			return "aliases of types and attributes"
		} else if op != nil && op.Def.Has(ir.ConstantLike) {
			return "constants"
		}
		return ""
	}
	for start, end := 0, 0; start < len(all); start = end {
		for end++; end < len(all) && kind(end) == kind(start); {
			end++
		}
		if text := all[start].Text; kind(start) != "" && end-start > shown {
			indent := text[:len(text)-len(strings.TrimLeft(text, " "))]
			l.Lines = append(l.Lines, render.CodeLine{Text: fmt.Sprintf("%s// %d %s: %s", indent, end-start, kind(start), rest)})
		} else {
			l.Lines = append(l.Lines, all[start:end]...)
		}
	}
	if slices.ContainsFunc(l.Lines, func(line render.CodeLine) bool { return strings.Contains(line.Text, " values]> : ") }) {
		l.Lines = append(l.Lines, render.CodeLine{Text: "// large constants are shortened: " + rest})
	}
	return l
}
