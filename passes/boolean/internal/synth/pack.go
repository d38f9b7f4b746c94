package synth

import (
	"slices"

	"fhelab/internal/circuit"
)

// A bundle is the nodes that share one bootstrap.
type bundle struct {
	members []wire
	reads   []wire
}

// live marks the nodes that the outputs need.
func (n *net) live(outputs []wire) []bool {
	live := make([]bool, len(n.nodes))
	for _, w := range outputs {
		live[w] = true
	}
	for w, x := range slices.Backward(n.nodes) {
		if live[w] {
			for _, t := range x.terms {
				live[t.Wire] = true
			}
			for _, read := range x.reads {
				live[read] = true
			}
		}
	}
	return live
}

// recentBundles bounds the search for a bootstrap with room to spare.
const recentBundles = 16

// bundles shares bootstraps among lookups of one wire, and among gates of few leaves in all.
// Each bundle is filed under its first member, which follows all that the bundle reads.
func (n *net) bundles(live []bool) []*bundle {
	led, readers := make([]*bundle, len(n.nodes)), make([][]*bundle, len(n.nodes))
	for i := range n.nodes {
		x := &n.nodes[i]
		if poll(n.ctx); !live[i] || len(x.reads) == 0 {
			continue
		}
		var best *bundle
		var bestReads []wire
		for _, read := range x.reads {
			for _, b := range slices.Backward(readers[read][max(0, len(readers[read])-recentBundles):]) {
				if reads, ok := n.joined(b, x); ok && (best == nil || len(reads)-len(b.reads) < len(bestReads)-len(best.reads)) {
					best, bestReads = b, reads
				}
			}
		}
		if best == nil {
			best, bestReads = &bundle{}, x.reads
			led[i] = best
		}
		for _, read := range bestReads {
			if !slices.Contains(best.reads, read) {
				readers[read] = append(readers[read], best)
			}
		}
		best.members, best.reads = append(best.members, wire(i)), bestReads
	}
	return led
}

// joined gives what b would read with x in it, if x fits.
func (n *net) joined(b *bundle, x *node) ([]wire, bool) {
	first := &n.nodes[b.members[0]]
	if first.kind != x.kind || first.family != x.family || (len(b.members)+1)*max(len(x.table), len(first.table), 2) > circuit.Room {
		return nil, false
	}
	if x.kind == lookupNode {
		return b.reads, len(first.table) == len(x.table)
	}
	reads := slices.Concat(b.reads, x.reads)
	slices.Sort(reads)
	reads = slices.Compact(reads)
	return reads, (len(b.members)+1)<<len(reads) <= circuit.Room && reads[len(reads)-1] < b.members[0]
}

// circuit lays out the live nodes, and all inputs.
func (n *net) circuit(outputs []wire) *circuit.Circuit {
	live := n.live(outputs)
	bundles := n.bundles(live)
	c, placed := &circuit.Circuit{}, make([]circuit.Wire, len(n.nodes))
	for i, x := range n.nodes {
		switch poll(n.ctx); {
		case x.kind == inputNode:
			placed[i] = c.Add(circuit.Gate{Kind: circuit.Input, Assumed: circuit.FreshBit})
		case x.kind == sumNode && live[i]:
			terms := slices.Clone(x.terms)
			for j := range terms {
				terms[j].Wire = placed[terms[j].Wire]
			}
			placed[i] = c.Add(circuit.Gate{Kind: circuit.Sum, Origin: x.origin, Terms: terms, Offset: x.offset})
		case bundles[i] != nil:
			n.place(c, bundles[i], placed)
		}
	}
	for _, w := range outputs {
		c.Outputs = append(c.Outputs, placed[w])
	}
	return c
}

func (n *net) place(c *circuit.Circuit, b *bundle, placed []circuit.Wire) {
	g := circuit.Gate{Kind: circuit.Bootstrap, Origin: n.nodes[b.members[0]].origin, In: placed[b.reads[0]]}
	if len(b.reads) > 1 {
		packed := circuit.Gate{Kind: circuit.Sum, Origin: g.Origin}
		for i, read := range b.reads {
			packed.Terms = append(packed.Terms, circuit.Term{Wire: placed[read], Weight: 1 << i})
		}
		g.In = c.Add(packed)
	}
	for _, member := range b.members {
		x := &n.nodes[member]
		table := x.table
		if len(x.reads) < len(b.reads) {
			table = tabulate(1<<len(b.reads), func(row int) int {
				own := 0
				for i, leaf := range x.reads {
					own |= row >> slices.Index(b.reads, leaf) & 1 << i
				}
				return int(x.table[own])
			})
		}
		g.Tables, g.Negacyclic = append(g.Tables, table), x.negacyclic
	}
	first := c.Add(g)
	for i, member := range b.members {
		placed[member] = first + circuit.Wire(i)
	}
}
