package synth

import (
	"math/bits"
	"slices"

	"fhelab/internal/word"
)

// A cut is a few small nodes that determine another, with the estimated bootstraps from them to it.
// A node's cost is shared evenly among its users.
type cut struct {
	leaves []word.ID // nil if there is no such cut
	bits   int
	cost   float64
}

// findCones picks the nodes that are cheaper as tables. Each node has two candidate cuts: the one nearest
// the inputs, which can swallow a whole network, and the one of fewest bits.
func (p *plan) findCones() map[word.ID][]word.ID {
	cones := map[word.ID][]word.ID{}
	deep, narrow := make([]cut, len(p.g.Nodes)), make([]cut, len(p.g.Nodes))
	for id := range word.ID(len(p.g.Nodes)) {
		n := &p.g.Nodes[id]
		if poll(p.interrupt); p.uses[id] == 0 || len(n.Operands()) == 0 {
			continue
		}
		near := p.merge(id, func(operand word.ID) cut {
			if c := narrow[operand]; c.leaves != nil && c.bits < p.g.Nodes[operand].Span() {
				return c
			}
			return p.leaf(operand)
		})
		far := p.merge(id, func(operand word.ID) cut {
			if deep[operand].leaves != nil {
				return deep[operand]
			}
			return p.leaf(operand)
		})
		if far.leaves == nil {
			far = near
		} else if near.leaves == nil || near.bits >= far.bits {
			near = far
		}
		if results := bits.OnesCount64(p.wanted[id]); results > 0 && far.leaves != nil {
			if saved := near.cost - tableCost(near.bits, results); saved > 0 {
				cones[id], near.cost, far.cost = near.leaves, near.cost-saved, far.cost-saved
			}
			if cost := tableCost(far.bits, results); cost < far.cost {
				cones[id], far.cost = far.leaves, cost
			}
		}
		deep[id], narrow[id] = far, near
	}
	return cones
}

func (p *plan) leaf(id word.ID) cut { return cut{leaves: []word.ID{id}} }

func (p *plan) merge(id word.ID, of func(operand word.ID) cut) cut {
	merged := cut{cost: p.estimate(id)}
	for _, operand := range p.g.Nodes[id].Operands() {
		if p.g.Nodes[operand].Op != word.Const {
			c := of(operand)
			merged.leaves = append(merged.leaves, c.leaves...)
			merged.cost += c.cost / float64(p.uses[operand])
		}
	}
	slices.Sort(merged.leaves)
	merged.leaves = slices.Compact(merged.leaves)
	for _, leaf := range merged.leaves {
		merged.bits += p.g.Nodes[leaf].Span()
	}
	if merged.bits > maxTableBits {
		return cut{}
	}
	return merged
}

// bitsPerBootstrap is about how many bits of a tall sum one bootstrap disposes of.
const bitsPerBootstrap = 4

// estimate guesses the bootstraps of one node from those of its operands.
func (p *plan) estimate(id word.ID) float64 {
	n, results := &p.g.Nodes[id], float64(bits.OnesCount64(p.wanted[id]))
	if results == 0 {
		return 0
	}
	constant := func(i int) bool { return p.g.Nodes[n.Args[i]].Op == word.Const }
	switch f := p.forms[id]; {
	case f != nil && !f.isShift():
		cost := results / 2
		for _, t := range f.terms {
			size := func(id word.ID) int { return min(p.varying(id), f.top-bits.TrailingZeros64(t.weight)) }
			if factors := p.g.Nodes[t.node].Args; t.open {
				cost += 0.7 * float64(min(size(factors[0])*size(factors[1]), f.top*f.top/2))
			} else {
				cost += float64(size(t.node)*countDigits(t.weight, f.top)) / bitsPerBootstrap
			}
		}
		return cost
	case n.Op == word.Lookup:
		return tableCost(p.g.Nodes[n.Args[0]].Span(), int(results))
	case n.Op == word.Equal && constant(1):
		return 1
	case n.Op == word.Equal:
		return float64(p.varying(n.Args[0]))/3 + 1
	case n.Op == word.Select && constant(1) && constant(2):
		return 0
	case n.Op == word.Select && !constant(1) && !constant(2):
		return results
	case n.Op == word.Select, (n.Op == word.And || n.Op == word.Or || n.Op == word.Xor) && !constant(1):
		return results / 2
	}
	return 0
}
