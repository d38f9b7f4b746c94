package session

import (
	"fmt"
	"slices"
	"strings"

	"fhelab/compiler/analysis/level"
	"fhelab/compiler/dataflow"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/eval"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
	"fhelab/kernel/internal/render"
)

// mostNodes is what a drawing can hold and still be read.
const mostNodes = 60

var _ = define(command{name: "%graph", group: "views",
	summary: "Draws the dataflow of the secret values, coloured by level.",
	details: "A large graph is folded: first ops of one kind, source line and level share a box, then those of one line and level, then of one level.",
	run: func(c *call) error {
		h, m, err := c.current(0, 0)
		if err != nil {
			return err
		}
		entry, err := eval.FindEntry(m, h.inputs().Entry)
		if err != nil {
			return err
		}
		g := dataflowGraph{levels: level.Analyze(m, lwe.ParamsOf(entry.Func)), names: syntax.NameValues(m), function: entry.Func}
		g.anySecret = slices.ContainsFunc(entry.Func.Body().Args, g.levels.IsSecret)
		var nodes []render.Node
		for ; g.folding <= byLevel; g.folding++ {
			if nodes = g.nodes(); len(nodes) <= mostNodes {
				break
			}
		}
		d := new(render.Doc).Graph(nodes, func(class int) string { return fmt.Sprint("level ", class) })
		if g.folding > unfolded {
			d.Line(render.Faint, "folded: a box stands for several ops; %%levels --all lists each")
		}
		return c.show(d.Shell(c.shell(h, h.at)))
	}})

// The degrees of folding.
const (
	unfolded = iota
	byKind
	byLine
	byLevel
)

type dataflowGraph struct {
	levels    *level.Facts
	names     syntax.Names
	function  *ir.Op
	anySecret bool
	folding   int

	boxes  []render.Node
	counts []int // of the ops in each box
	byKey  map[string]int
	places map[*ir.Value]int
}

func (g *dataflowGraph) class(v *ir.Value) int {
	if info, ok := g.levels.Of(v); ok {
		return info.Level
	}
	return -1
}

func (g *dataflowGraph) drawn(v *ir.Value) bool {
	return g.levels.IsSecret(v) || !g.anySecret && v.Constant() == nil
}

func (g *dataflowGraph) nodes() []render.Node {
	g.boxes, g.counts, g.byKey, g.places = nil, nil, map[string]int{}, map[*ir.Value]int{}
	for _, arg := range g.function.Body().Args {
		if label := g.names.Of(arg); g.drawn(arg) && g.folding == unfolded {
			g.add(label, g.class(arg), nil, arg)
		} else if g.drawn(arg) {
			g.add("argument", g.class(arg), nil, arg)
		}
	}
	g.walk(g.function.Body())
	return g.boxes
}

// walk draws a loop's or a generic's body once, with the values passing through it.
func (g *dataflowGraph) walk(block *ir.Block) {
	follow := func(from, to *ir.Value) {
		if place, drawn := g.places[from]; drawn {
			g.places[to] = place
		}
	}
	for op := range block.Ops() {
		switch edges := dataflow.EdgesOf(op.Def); {
		case edges != nil && len(op.Regions) > 0:
			edges(op, follow)
			for _, region := range op.Regions {
				g.walk(region)
			}
			edges(op, follow)
		case op == g.function.Body().Last():
			g.add(strings.TrimPrefix(op.Name(), "func."), -1, op.Operands())
		case len(op.Results) > 0 && g.drawn(op.Result()):
			line := fmt.Sprint("line ", op.Pos.Line())
			label := [...]string{g.names.Of(op.Result()) + " " + op.Name(), op.Name() + ", " + line, line, "op"}[g.folding]
			g.add(label, g.class(op.Result()), op.Operands(), op.Results...)
		}
	}
}

// add puts values into the box of that label and class.
func (g *dataflowGraph) add(label string, class int, operands []*ir.Value, values ...*ir.Value) {
	key := fmt.Sprint(class, label)
	place, shared := g.byKey[key]
	if !shared {
		place, g.byKey[key] = len(g.boxes), len(g.boxes)
		g.boxes, g.counts = append(g.boxes, render.Node{Label: label, Class: class}), append(g.counts, 0)
	}
	box := &g.boxes[place]
	if g.counts[place]++; shared {
		box.Label = fmt.Sprintf("%s (%d)", label, g.counts[place])
	}
	for _, operand := range operands {
		if from, drawn := g.places[operand]; drawn && from < place && !slices.Contains(box.Inputs, from) {
			box.Inputs = append(box.Inputs, from)
		}
	}
	for _, v := range values {
		g.places[v] = place
	}
}
