package syntax

import (
	"strconv"

	"fhelab/compiler/ir"
)

// Names holds the printed name of each value, "%" included, by its ID. A name is unique within its function.
type Names []string

// Of gives a value's name.
func (n Names) Of(v *ir.Value) string { return n[v.ID] }

// NameValues names values as the printer does: by their names in the source where they have them.
func NameValues(m *ir.Module) Names {
	names := make(Names, m.NumValues())
	(&namer{names: names, taken: map[string]int{}}).regions(m.Top)
	return names
}

type namer struct {
	names         Names
	taken         map[string]int // the next suffix to try for a name
	numbers, args int
}

func (n *namer) unique(name string) string {
	if name == "" {
		n.numbers++
		return "%" + strconv.Itoa(n.numbers-1)
	}
	chosen := name
	for n.taken[chosen] > 0 {
		chosen = name + "_" + strconv.Itoa(n.taken[name])
		n.taken[name]++
	}
	n.taken[chosen] = 1
	return "%" + chosen
}

// grouped reports whether an op's results share one name, as in %r:2.
func grouped(op *ir.Op) bool { return len(op.Results) > 1 && op.Results[1].Name == "" }

func (n *namer) regions(op *ir.Op) {
	if op.Def.Has(ir.Isolated) {
		n = &namer{names: n.names, taken: map[string]int{}}
	}
	for _, region := range op.Regions {
		for _, arg := range region.Args {
			name := arg.Name
			for name == "" || arg.Name == "" && n.taken[name] > 0 {
				name = "arg" + strconv.Itoa(n.args)
				n.args++
			}
			n.names[arg.ID] = n.unique(name)
		}
		for inner := range region.Ops() {
			n.results(inner)
			n.regions(inner)
		}
	}
}

func (n *namer) results(op *ir.Op) {
	if !grouped(op) {
		for _, result := range op.Results {
			n.names[result.ID] = n.unique(result.Name)
		}
		return
	}
	group := n.unique(op.Result().Name)
	for i, result := range op.Results {
		n.names[result.ID] = group + "#" + strconv.Itoa(i)
	}
}
