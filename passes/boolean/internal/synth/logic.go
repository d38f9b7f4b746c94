package synth

import (
	"math/bits"
	"slices"

	"fhelab/internal/circuit"
)

const (
	// maxLeaves is the most bits that one bootstrap tells apart.
	maxLeaves = 4
	// maxCounted is the most bits that one bootstrap can count.
	maxCounted = circuit.Room - 1
)

type shape uint8

const (
	anyFunction shape = iota // of up to maxLeaves bits; truth has a bit for each row
	parity                   // of up to maxCounted bits
	conjunction              // of up to maxCounted bits; truth is the one row that gives 1
)

// A bit is a Boolean function of wires that one bootstrap could compute. It costs nothing until it is
// settled, so a chain of logic collapses into few bootstraps. The zero value is the constant 0.
type bit struct {
	leaves   []wire // rising
	truth    uint16
	shape    shape
	inverted bool
}

func constantBit(v uint64) bit { return bit{inverted: v&1 != 0} }

func wireBit(w wire) bit { return bit{leaves: []wire{w}, truth: 0b10} }

func (b bit) not() bit {
	b.inverted = !b.inverted
	return b
}

func (b bit) isConstant() bool { return len(b.leaves) == 0 }

// digit gives a settled bit that is not constant.
func (b bit) digit() digit { return digit{b.leaves[0], b.at(0)} }

// at is the value for one row of the leaves.
func (b bit) at(row int) int {
	v := int(b.truth >> row & 1)
	switch {
	case b.shape == parity:
		v = bits.OnesCount(uint(row)) & 1
	case b.shape == conjunction && row == int(b.truth):
		v = 1
	case b.shape == conjunction:
		v = 0
	}
	if b.inverted {
		return v ^ 1
	}
	return v
}

func leavesOf(operands []bit) []wire {
	var leaves []wire
	for _, b := range operands {
		leaves = append(leaves, b.leaves...)
	}
	slices.Sort(leaves)
	return slices.Compact(leaves)
}

// readAll gives the operands as binary digits, for one row of a superset of their leaves.
func readAll(operands []bit, leaves []wire, row int) (digits int) {
	for i, b := range operands {
		own := 0
		for j, leaf := range b.leaves {
			own |= row >> slices.Index(leaves, leaf) & 1 << j
		}
		digits |= b.at(own) << i
	}
	return digits
}

// function is f of at most maxLeaves leaves, without those that it ignores. Row 0 of its truth is always 0.
func function(leaves []wire, f func(row int) int) bit {
	b := bit{inverted: f(0) != 0}
	for row := range 1 << len(leaves) {
		b.truth |= uint16(f(row)^f(0)) << row
	}
	for i := range leaves {
		ignored := true
		for row := 0; ignored && row < 1<<len(leaves); row++ {
			ignored = b.at(row) == b.at(row^1<<i)
		}
		if ignored {
			return function(slices.Delete(slices.Clone(leaves), i, i+1), func(row int) int { return b.at(withZeroAt(row, i)) })
		}
	}
	b.leaves = leaves
	return b
}

// withZeroAt inserts a zero bit at position i.
func withZeroAt(row, i int) int { return row>>i<<(i+1) | row&(1<<i-1) }

// settle computes b, leaving a constant or one wire.
func (n *net) settle(b bit) bit {
	if len(b.leaves) <= 1 {
		return b
	}
	var w wire
	if b.shape == anyFunction {
		w = n.add(b.gateNode())
	} else {
		var count linear
		for i, leaf := range b.leaves {
			count.add(digit{leaf, int(^b.truth >> i & 1)}, 1)
		}
		w = n.lookup(n.sum(count), len(b.leaves), func(matches int) int {
			if b.shape == parity {
				return (len(b.leaves) - matches) & 1
			}
			return matches / len(b.leaves)
		})
	}
	return bit{leaves: []wire{w}, truth: 0b10, inverted: b.inverted}
}

func (b bit) gateNode() node {
	return node{kind: gateNode, reads: b.leaves, table: tabulate(1<<len(b.leaves), func(row int) int { return int(b.truth >> row & 1) })}
}

func (n *net) settleAll(operands []bit) []bit {
	settled := make([]bit, len(operands))
	for i, b := range operands {
		settled[i] = n.settle(b)
	}
	return settled
}

// combine applies a truth table to the operands. While no bootstrap could compute the result, which wide
// may find a way to do, it settles the largest operand.
func (n *net) combine(truth int, wide func(a, b bit) (bit, bool), operands ...bit) bit {
	for i, b := range operands {
		if len(b.leaves) > 1 && b.shape == anyFunction {
			x := b.gateNode()
			if _, paid := n.find(&x); paid {
				operands[i] = n.settle(b)
			}
		}
	}
	for {
		if leaves := leavesOf(operands); len(leaves) <= maxLeaves {
			return function(leaves, func(row int) int { return truth >> readAll(operands, leaves, row) & 1 })
		}
		if wide != nil {
			if b, ok := wide(operands[0], operands[1]); ok {
				return b
			}
		}
		largest := 0
		for i, b := range operands {
			if len(b.leaves) > len(operands[largest].leaves) {
				largest = i
			}
		}
		operands[largest] = n.settle(operands[largest])
	}
}

func (n *net) and(a, b bit) bit {
	if a.isConstant() {
		a, b = b, a
	}
	switch {
	case !b.isConstant():
		return n.combine(0b1000, wideAnd, a, b)
	case b.inverted:
		return a
	}
	return b
}

func (n *net) or(a, b bit) bit { return n.and(a.not(), b.not()).not() }

func (n *net) xor(a, b bit) bit {
	if a.isConstant() {
		a, b = b, a
	}
	if b.isConstant() {
		a.inverted = a.inverted != b.inverted
		return a
	}
	return n.combine(0b0110, wideXor, a, b)
}

// mux is a where the condition is 1, else b.
func (n *net) mux(condition, a, b bit) bit {
	if condition.isConstant() && condition.inverted {
		return a
	} else if condition.isConstant() {
		return b
	}
	return n.combine(0b11011000, nil, condition, a, b)
}

// onlyRow finds the single row for which b is 1.
func (b bit) onlyRow() (int, bool) {
	if b.shape != anyFunction {
		return int(b.truth), b.shape == conjunction && !b.inverted
	}
	found, count := 0, 0
	for row := range 1 << len(b.leaves) {
		if b.at(row) == 1 {
			found, count = row, count+1
		}
	}
	return found, count == 1
}

func wideAnd(a, b bit) (bit, bool) {
	both := bit{leaves: leavesOf([]bit{a, b}), shape: conjunction}
	var zeros uint16
	for _, x := range [2]bit{a, b} {
		row, ok := x.onlyRow()
		if !ok || len(both.leaves) > maxCounted {
			return bit{}, false
		}
		for i, leaf := range x.leaves {
			at := slices.Index(both.leaves, leaf)
			both.truth |= uint16(row>>i&1) << at
			zeros |= uint16(^row>>i&1) << at
		}
	}
	if both.truth&zeros != 0 {
		return bit{}, true
	}
	return both, true
}

func (b bit) isParity() bool {
	return b.shape == parity || b.shape == anyFunction && b.truth == 0x6996&uint16(1<<(1<<len(b.leaves))-1)
}

func wideXor(a, b bit) (bit, bool) {
	leaves := slices.DeleteFunc(leavesOf([]bit{a, b}), func(w wire) bool {
		return slices.Contains(a.leaves, w) && slices.Contains(b.leaves, w)
	})
	if !a.isParity() || !b.isParity() || len(leaves) > maxCounted {
		return bit{}, false
	}
	result := bit{leaves: leaves, shape: parity, inverted: a.inverted != b.inverted}
	if len(leaves) <= maxLeaves {
		return function(leaves, result.at), true
	}
	return result, true
}

// equal compares two lists of bits: three pairs to a bootstrap, or fifteen bits with constants.
func (n *net) equal(a, b []bit) bit {
	all := constantBit(1)
	var pairs []bit
	flush := func() {
		if len(pairs) <= maxLeaves {
			same := constantBit(1)
			for i := 0; i < len(pairs); i += 2 {
				same = n.and(same, n.xor(pairs[i], pairs[i+1]).not())
			}
			all = n.and(all, same)
		} else {
			difference := linear{offset: 7}
			for i, x := range pairs {
				difference.add(x.digit(), (1-i%2*2)<<(i/2))
			}
			all = n.and(all, wireBit(n.lookup(n.sum(difference), 14, func(v int) int { return indicator(v == 7) })))
		}
		pairs = pairs[:0]
	}
	for i := range a {
		if a[i].isConstant() || b[i].isConstant() {
			all = n.and(all, n.xor(a[i], b[i]).not())
		} else if pairs = append(pairs, n.settle(a[i]), n.settle(b[i])); len(pairs) == 6 {
			flush()
		}
	}
	flush()
	return all
}

func indicator(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
