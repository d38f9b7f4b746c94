package synth

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"fhelab/internal/circuit"
)

// A wire is a node of the net.
type wire = circuit.Wire

type nodeKind uint8

const (
	inputNode  nodeKind = iota
	sumNode             // offset plus terms
	lookupNode          // table[in]
	gateNode            // table[the leaves as binary digits]
)

// A node makes one wire. Which nodes share a bootstrap is settled last, when the dead ones are known.
type node struct {
	kind       nodeKind
	negacyclic bool
	family     int32 // gates share a bootstrap only within their family
	origin     int32
	offset     int
	terms      []circuit.Term
	reads      []wire // the leaves of a gate, or the input of a lookup
	table      []uint8
}

// A net is a circuit under construction, in which equal nodes are one.
type net struct {
	ctx   context.Context
	limit int
	nodes []node
	known map[string]wire
	key   []byte
	// origin is the node of the graph that is being lowered.
	origin int32
	// families numbers the indices of large tables.
	families  map[string]int32
	schedules map[string]schedule
}

func (n *net) find(x *node) (wire, bool) {
	key := binary.AppendUvarint(append(n.key[:0], byte(x.kind), circuit.Reduce(x.offset), byte(len(x.reads))), uint64(x.family))
	if x.negacyclic {
		key[0] |= 0x80
	}
	for _, t := range x.terms {
		key = binary.AppendVarint(binary.AppendUvarint(key, uint64(t.Wire)), int64(t.Weight))
	}
	for _, w := range x.reads {
		key = binary.AppendUvarint(key, uint64(w))
	}
	n.key = append(key, x.table...)
	w, ok := n.known[string(n.key)]
	return w, ok
}

func (n *net) add(x node) wire {
	w, ok := n.find(&x)
	if poll(n.ctx); !ok {
		if len(n.nodes) >= n.limit {
			panic(stop{fmt.Errorf("the circuit needs over %d ciphertexts; with keep-loops=true a loop's body is made only once", n.limit)})
		}
		w, x.origin = wire(len(n.nodes)), n.origin
		n.nodes, n.known[string(n.key)] = append(n.nodes, x), w
	}
	return w
}

func (n *net) input() wire {
	n.nodes = append(n.nodes, node{kind: inputNode})
	return wire(len(n.nodes) - 1)
}

// A digit is a small number held in one wire, perhaps counted downward: negation is free.
type digit struct {
	wire wire
	// from is what the wire is subtracted from, or zero if the digit is the wire itself.
	from int
}

// A linear is a sum being put together.
type linear struct {
	terms  []circuit.Term
	offset int
}

func (l *linear) add(d digit, weight int) {
	if d.from != 0 {
		l.offset += weight * d.from
		weight = -weight
	}
	l.terms = append(l.terms, circuit.Term{Wire: d.wire, Weight: weight})
}

func (n *net) sum(l linear) wire {
	slices.SortFunc(l.terms, func(a, b circuit.Term) int { return int(a.Wire - b.Wire) })
	var terms []circuit.Term
	for _, t := range l.terms {
		if last := len(terms) - 1; last >= 0 && terms[last].Wire == t.Wire {
			terms[last].Weight += t.Weight
		} else {
			terms = append(terms, t)
		}
	}
	terms = slices.DeleteFunc(terms, func(t circuit.Term) bool { return t.Weight == 0 })
	if len(terms) == 1 && terms[0].Weight == 1 && l.offset == 0 {
		return terms[0].Wire
	}
	return n.add(node{kind: sumNode, terms: terms, offset: l.offset})
}

func tabulate(size int, f func(int) int) []uint8 {
	table := make([]uint8, size)
	for i := range table {
		table[i] = circuit.Reduce(f(i))
	}
	return table
}

// lookup applies f to a wire that lies in 0..largest.
func (n *net) lookup(in wire, largest int, f func(int) int) wire {
	return n.add(node{kind: lookupNode, reads: []wire{in}, table: tabulate(largest+1, f)})
}

// gate applies f to at most four clean bits, given to it as binary digits. It keeps only the distinct wires among them.
func (n *net) gate(bits []bit, family int32, f func(int) int) wire {
	bits = n.settleAll(bits)
	leaves := leavesOf(bits)
	table := tabulate(1<<len(leaves), func(row int) int { return f(readAll(bits, leaves, row)) })
	if slices.Min(table) == slices.Max(table) {
		return n.sum(linear{offset: int(table[0])})
	}
	return n.add(node{kind: gateNode, family: family, reads: leaves, table: table})
}
