package synth

import (
	"fmt"
	"slices"

	"fhelab/internal/circuit"
)

const (
	// maxTableBits is the longest index that is read in one piece.
	maxTableBits = 10
	// digitBits is how many result bits one sum of rows carries: doubled, they fill the room.
	digitBits = 3
	// blockBits gives the number of rows that are summed before the noise must be cleared.
	blockBits = 3
)

// tableCost estimates the bootstraps of a table with arbitrary entries.
func tableCost(indexBits, resultBits int) float64 {
	switch {
	case indexBits <= 1:
		return 0
	case indexBits <= maxLeaves:
		return float64(resultBits<<indexBits) / circuit.Room
	case indexBits == maxLeaves+1 && resultBits == 1:
		return 3
	}
	rows, digits := 1<<min(indexBits-maxLeaves, 40), (resultBits+digitBits-1)/digitBits
	return float64(1 + max(rows/2, rows-9) + digits*(rows+(rows-1)>>blockBits*2) + resultBits)
}

// A truthTable has one entry, 0 or 1, for each value of an index.
type truthTable []uint8

func (t truthTable) dependsOn(i int) bool {
	for row := range len(t) / 2 {
		if at := withZeroAt(row, i); t[at] != t[at|1<<i] {
			return true
		}
	}
	return false
}

// restricted is t over only the given bits of its index.
func (t truthTable) restricted(kept []int) truthTable {
	return tabulate(1<<len(kept), func(row int) int {
		at := 0
		for j, i := range kept {
			at |= row >> j & 1 << i
		}
		return int(t[at])
	})
}

// table gives the wanted bits of entry(index).
func (n *net) table(index []bit, wanted uint64, entry func(row int) uint64) []bit {
	index = n.settleAll(index)
	leaves := leavesOf(index)
	entries := make([]uint64, 1<<len(leaves))
	for row := range entries {
		entries[row] = entry(readAll(index, leaves, row))
	}
	var tables []truthTable
	var positions []int
	for at := range 64 {
		if wanted>>at&1 == 1 {
			tables = append(tables, tabulate(len(entries), func(row int) int { return int(entries[row] >> at & 1) }))
			positions = append(positions, at)
		}
	}
	result := make([]bit, 64)
	for i, b := range n.functions(leaves, tables) {
		result[positions[i]] = b
	}
	return result
}

func pick(leaves []wire, kept []int) (picked []wire) {
	for _, i := range kept {
		picked = append(picked, leaves[i])
	}
	return picked
}

// functions computes several functions of the same leaves. Small ones become logic, and repeats are shared.
func (n *net) functions(leaves []wire, tables []truthTable) []bit {
	result, source := make([]bit, len(tables)), make([]int, len(tables))
	var large []truthTable
	var needed []int
	for i, t := range tables {
		var support []int
		for j := range leaves {
			if t.dependsOn(j) {
				support = append(support, j)
			}
		}
		if source[i] = -1; len(support) <= maxLeaves {
			small := t.restricted(support)
			result[i] = function(pick(leaves, support), func(row int) int { return int(small[row]) })
			continue
		}
		normal := truthTable(tabulate(len(t), func(row int) int { return int(t[row] ^ t[0]) }))
		if source[i] = slices.IndexFunc(large, func(u truthTable) bool { return slices.Equal(u, normal) }); source[i] < 0 {
			source[i], large, needed = len(large), append(large, normal), append(needed, support...)
		}
	}
	if len(large) == 0 {
		return result
	}
	slices.Sort(needed)
	needed = slices.Compact(needed)
	for i := range large {
		large[i] = large[i].restricted(needed)
	}
	var computed []bit
	if len(needed) > maxTableBits || len(needed) == maxLeaves+1 && len(large) == 1 {
		computed = n.byHalves(pick(leaves, needed), large)
	} else {
		computed = n.byRows(pick(leaves, needed), large)
	}
	for i, from := range source {
		if from >= 0 {
			result[i] = n.xor(computed[from], constantBit(uint64(tables[i][0])))
		}
	}
	return result
}

// byHalves computes both halves of each table and chooses by the last leaf.
func (n *net) byHalves(leaves []wire, tables []truthTable) []bit {
	var halves []truthTable
	for _, t := range tables {
		halves = append(halves, t[:len(t)/2], t[len(t)/2:])
	}
	last := len(leaves) - 1
	both, result := n.functions(leaves[:last], halves), make([]bit, len(tables))
	for i := range result {
		result[i] = n.mux(wireBit(leaves[last]), both[2*i+1], both[2*i])
	}
	return result
}

// byRows reads tables as rows of 16 entries. One bootstrap of the low four leaves reads a row, and a line
// that is 0 or 16 flips its sign through the padding bit, so the sum of all rows depends on the other leaves.
func (n *net) byRows(leaves []wire, tables []truthTable) (result []bit) {
	index := make([]bit, len(leaves))
	for i, leaf := range leaves {
		index[i] = wireBit(leaf)
	}
	name := fmt.Sprint(leaves)
	if n.families[name] == 0 {
		n.families[name] = int32(len(n.families) + 1)
	}
	r := rowReader{n, index[maxLeaves:], n.families[name], 0}
	r.low = n.gate(index[:maxLeaves], r.family, func(v int) int { return v })
	for part := range slices.Chunk(tables, digitBits) {
		entries := make([]int, len(part[0]))
		for i, t := range part {
			for row, v := range t {
				entries[row] |= int(v) << i
			}
		}
		largest := 2 * slices.Max(entries)
		doubled := r.read(entries, largest)
		for i := range part {
			result = append(result, wireBit(n.lookup(doubled, largest, func(v int) int { return v >> (i + 1) & 1 })))
		}
	}
	return result
}

type rowReader struct {
	*net
	high   []bit
	family int32
	low    wire
}

// read gives twice the entry at the index. The first block of rows is a polynomial in its leaves, and each
// other block adds the polynomial of its difference from the first; so the total is in range after every block.
func (r *rowReader) read(entries []int, largest int) wire {
	size := min(len(entries), circuit.Room<<blockBits)
	var total linear
	var base [circuit.Room]int
	flush := func() wire {
		total.add(digit{wire: r.lookup(r.low, circuit.Room-1, func(v int) int { return base[v] })}, 1)
		return r.sum(total)
	}
	for block := range len(entries) / size {
		terms := slices.Clone(entries[block*size:][:size])
		for i := range terms {
			terms[i] -= indicator(block > 0) * entries[i]
		}
		for stride := circuit.Room; stride < size; stride *= 2 {
			for i := range terms {
				if i&stride != 0 {
					terms[i] -= terms[i^stride]
				}
			}
		}
		rows := slices.Collect(slices.Chunk(terms, circuit.Room))
		used := func(row []int) bool { return slices.ContainsFunc(row, func(v int) bool { return v%circuit.Room != 0 }) }
		needed := 0
		for _, row := range rows {
			needed += indicator(used(row))
		}
		if len(total.terms)+needed+1 > circuit.MaxNoise {
			cleared := r.lookup(flush(), largest, func(v int) int { return v })
			total, base = linear{}, [circuit.Room]int{}
			total.add(digit{wire: cleared}, 1)
		}
		for monomial, row := range rows {
			if block == 0 && monomial == 0 {
				for v := range base {
					base[v] = 2 * row[v]
				}
			} else if used(row) {
				var in linear
				in.add(digit{wire: r.low}, 1)
				in.add(digit{wire: r.line(block, monomial)}, 1)
				table := tabulate(circuit.Room, func(v int) int { return -row[v] })
				total.add(digit{wire: r.add(node{kind: lookupNode, negacyclic: true, reads: []wire{r.sum(in)}, table: table})}, 1)
				for v := range base {
					base[v] += row[v]
				}
			}
		}
	}
	return flush()
}

// line is 16 where the leaves of the monomial are all set and, but for the first block, the index lies in the block.
func (r *rowReader) line(block, monomial int) wire {
	var conditions []bit
	for i, b := range r.high {
		switch {
		case i < blockBits && monomial>>i&1 == 1, i >= blockBits && block>>(i-blockBits)&1 == 1:
			conditions = append(conditions, b)
		case i >= blockBits && block > 0:
			conditions = append(conditions, b.not())
		}
	}
	if len(conditions) <= maxLeaves {
		return r.gate(conditions, r.family, func(row int) int { return circuit.Room * indicator(row == 1<<len(conditions)-1) })
	}
	var count linear
	for _, b := range conditions {
		count.add(b.digit(), 1)
	}
	return r.lookup(r.sum(count), len(conditions), func(v int) int { return v / len(conditions) * circuit.Room })
}
