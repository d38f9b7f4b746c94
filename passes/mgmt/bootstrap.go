package mgmt

import (
	"slices"

	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/ir"
	"fhelab/compiler/loops"
	"fhelab/passes/internal/bare"
)

func (p *planner) refresh(v *ir.Value) {
	p.refreshed[v], p.nodes.Of(v).shared = true, true
}

// refreshIfSpent bootstraps a factor that has no level left, before any rotations of it.
func (p *planner) refreshIfSpent(v *ir.Value) {
	if !p.enforce || !p.isSecret(v) || p.offered(v).rank.depth() < p.budget {
		return
	}
	root := v
	for root.Op() != nil && !bare.Chooses(root.Op()) {
		action := p.action(root.Op())
		if action.B != nil || action.IsProduct() || action.Kind == lwe.MulPlain {
			break
		}
		root = action.A
	}
	p.refresh(root)
	for ; v != root; v = p.action(v.Op()).A {
		p.nodes.Of(v).form = form{}
	}
}

// refreshLoopResults bootstraps what a loop with bootstraps gives, if the levels that it has left do
// not last for all that follows. The cuts behind the loop then do not depend on those before it.
func (p *planner) refreshLoopResults() {
	for op := range p.function.Walk() {
		loop, ok := loops.Of(op)
		for i, result := range op.Results {
			if ok && p.refreshed[loop.Carried()[i]] && p.leadsPast(result, map[*ir.Value]bool{}) {
				p.refresh(result)
				p.survey()
			}
		}
	}
}

// leadsPast reports whether a value past the budget is computed from v.
func (p *planner) leadsPast(v *ir.Value, seen map[*ir.Value]bool) bool {
	if seen[v] || !p.isSecret(v) {
		return false
	}
	seen[v] = true
	for use := range v.Uses() {
		for _, result := range use.Op.AncestorIn(v.Block()).Results {
			if p.isSecret(result) && (p.layer(result) > p.budget || p.leadsPast(result, seen)) {
				return true
			}
		}
	}
	return false
}

// cut places the bootstraps of a block. Values of one depth make a layer, and cutting the block there
// costs the fewest values that part the layer's products from all deeper ones, plus those that skip
// it. Of all the ways to cut at least once in each budget of layers, it takes the cheapest.
func (p *planner) cut(block *ir.Block) {
	// Only values on the way to one past the budget count, and that way starts at the last bootstrap.
	var layers [][]*ir.Value
	doomed := map[*ir.Value]bool{}
	for op := block.Last(); op != nil; op = op.Prev() {
		for _, region := range op.Regions {
			p.cut(region)
		}
		for _, v := range op.Results {
			if !p.isSecret(v) || p.refreshed[v] || !doomed[v] && p.layer(v) <= p.budget {
				continue
			}
			for len(layers) <= p.layer(v) {
				layers = append(layers, nil)
			}
			layers[p.layer(v)] = append(layers[p.layer(v)], v)
			for _, operand := range op.Operands() {
				doomed[operand] = true
			}
		}
	}
	for _, layer := range layers {
		slices.Reverse(layer)
	}
	last := len(layers) - 1
	if last <= p.budget {
		return
	}
	cuts, skipping := make([][]*ir.Value, last), make([]int, last+1)
	for k := 1; k < last; k++ {
		p.Poll()
		cuts[k], skipping[k] = p.narrowest(layers[k], k), skipping[k]+skipping[k-1]
		for _, v := range layers[k] {
			if reach := min(p.reach(v), last); reach > k+1 {
				skipping[k+1]++
				skipping[reach]--
			}
		}
	}
	cost, previous := make([]int, last+1), make([]int, last+1)
	for k := 1; k <= last; k++ {
		previous[k] = max(k-p.budget, 0)
		for from := previous[k]; from < k; from++ {
			if cost[from] < cost[previous[k]] {
				previous[k] = from
			}
		}
		if cost[k] = cost[previous[k]]; k < last {
			cost[k] += len(cuts[k]) + skipping[k]
		}
	}
	for k := previous[last]; k > 0; k = previous[k] {
		for _, v := range slices.Concat(layers[previous[k]+1 : k]...) {
			if p.reach(v) > k {
				cuts[k] = append(cuts[k], v)
			}
		}
		for _, v := range cuts[k] {
			p.refresh(v)
		}
	}
}

func (p *planner) layer(v *ir.Value) int { return p.nodes.Of(v).rank.depth() }

// reach is the deepest layer that reads v.
func (p *planner) reach(v *ir.Value) (deepest int) {
	for use := range v.Uses() {
		for _, result := range use.Op.AncestorIn(v.Block()).Results {
			if p.isSecret(result) {
				deepest = max(deepest, p.layer(result))
			}
		}
	}
	return deepest
}

// narrowest finds a least set of a layer's values that lies on every path through it, by augmenting
// paths. Value i is the edge from vertex 2i to vertex 2i+1.
func (p *planner) narrowest(layer []*ir.Value, k int) (cut []*ir.Value) {
	source, sink := 2*len(layer), 2*len(layer)+1
	g, index := make(network, sink+1), map[*ir.Value]int{}
	for i, v := range layer {
		index[v] = i
		g.connect(2*i, 2*i+1, 1)
		if p.reach(v) > k {
			g.connect(2*i+1, sink, len(layer)+1)
		}
		fed := bare.Chooses(v.Op())
		for _, operand := range v.Op().Operands() {
			if from, ok := index[operand]; ok {
				g.connect(2*from+1, 2*i, len(layer)+1)
			} else if p.isSecret(operand) {
				fed = true
			}
		}
		if fed {
			g.connect(source, 2*i, len(layer)+1)
		}
	}
	reached := g.saturate(source, sink, p.Poll)
	for i, v := range layer {
		if reached[2*i] && !reached[2*i+1] {
			cut = append(cut, v)
		}
	}
	return cut
}
