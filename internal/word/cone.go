package word

import "slices"

// Cone evaluates some nodes from the leaves that determine them. A row holds the low bits of each leaf, as
// many as its range spans, with the first leaf lowest. The values are good until the next call.
func (g *Graph) Cone(leaves []ID, roots ...ID) func(row int) []int64 {
	order, slot := slices.Clone(leaves), map[ID]int{}
	for i, leaf := range leaves {
		slot[leaf] = i
	}
	var operands [][3]int
	var visit func(id ID) int
	visit = func(id ID) int {
		if at, seen := slot[id]; seen {
			return at
		}
		var slots [3]int
		for i, operand := range g.Nodes[id].Operands() {
			slots[i] = visit(operand)
		}
		slot[id], order, operands = len(order), append(order, id), append(operands, slots)
		return slot[id]
	}
	wanted := make([]int, len(roots))
	for i, root := range roots {
		wanted[i] = visit(root)
	}
	values, results := make([]int64, len(order)), make([]int64, len(roots))
	return func(row int) []int64 {
		for i, leaf := range leaves {
			r := g.Nodes[leaf].Range
			values[i] = r.Lo + min((int64(row)-r.Lo)&int64(LowBits(r.Span())), r.Hi-r.Lo)
			row >>= r.Span()
		}
		for i, s := range operands {
			at := len(leaves) + i
			values[at] = g.Compute(&g.Nodes[order[at]].Expr, values[s[0]], values[s[1]], values[s[2]])
		}
		for i, at := range wanted {
			results[i] = values[at]
		}
		return results
	}
}

// narrowestCut looks a short way toward the inputs for the nodes of fewest bits that determine the roots.
func (g *Graph) narrowestCut(roots []ID) (best []ID, fewest int) {
	const maxSteps = 256
	cut := slices.Clone(roots)
	for step := range maxSteps {
		slices.Sort(cut)
		cut = slices.DeleteFunc(slices.Compact(cut), func(id ID) bool { return g.Nodes[id].Op == Const })
		bits := 0
		for _, id := range cut {
			bits += g.Nodes[id].Span()
		}
		if step == 0 || bits <= fewest {
			best, fewest = slices.Clone(cut), bits
		}
		latest := len(cut) - 1
		for latest >= 0 && g.Nodes[cut[latest]].Op == Input {
			latest--
		}
		if latest < 0 {
			break
		}
		cut = slices.Replace(cut, latest, latest+1, g.Nodes[cut[latest]].Operands()...)
	}
	return best, fewest
}

// Tabulate gives any function of some words, which it reads as signed, as a table of the bits that they
// depend on. If those are over maxBits, it only says how many they are.
func (g *Graph) Tabulate(in []Word, maxBits int, f func(in []int64) int64) (result Word, bits int) {
	roots := make([]ID, len(in))
	for i, w := range in {
		roots[i] = g.signed(w)
	}
	leaves, bits := g.narrowestCut(roots)
	if bits > maxBits {
		return Word{}, bits
	}
	position, shift := g.constant(0), 0
	for _, leaf := range leaves {
		span := g.Nodes[leaf].Span()
		position, shift = g.bitwise(Or, position, g.scale(g.low(leaf, span), 1<<shift)), shift+span
	}
	table, cone := make([]int64, 1<<bits), g.Cone(leaves, roots...)
	for row := range table {
		table[row] = f(cone(row))
	}
	return Word{g.lookup(position, table), 64}, bits
}

func (g *Graph) lookup(position ID, table []int64) ID {
	g.Tables = append(g.Tables, table)
	return g.node(Expr{Op: Lookup, Args: [3]ID{position}, K: int64(len(g.Tables) - 1)})
}
