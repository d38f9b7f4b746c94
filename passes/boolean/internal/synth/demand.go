package synth

import (
	"context"
	"math/bits"
	"slices"

	"fhelab/internal/word"
)

// A term is a node times a weight. An open term is a Mul whose partial products join the sum.
type term struct {
	node   word.ID
	weight uint64
	open   bool
}

// A form is a tree of additions and constant factors, flattened: the node is its total >> shift, modulo 2^(top-shift).
type form struct {
	terms      []term
	constant   uint64
	shift, top int
}

// A plan says which bits of which nodes are computed, and how.
type plan struct {
	interrupt context.Context
	g         *word.Graph
	uses      []int32
	mass      []int32 // about how many bits a node puts in a sum that absorbs it
	thin      []bool  // the node is one shared or nonlinear node, scaled and offset: every sum absorbs it
	wanted    []uint64
	inner     []bool // some gate reads the node, not just the results
	forms     map[word.ID]*form
	cones     map[word.ID][]word.ID // the nodes that are tables, with their leaves
}

func isLinear(n *word.Node) bool { return n.Op == word.Add || n.Op == word.Scale }

func newPlan(ctx context.Context, g *word.Graph, results []Result, cones map[word.ID][]word.ID) *plan {
	size := len(g.Nodes)
	p := &plan{
		ctx, g, make([]int32, size), make([]int32, size), make([]bool, size), make([]uint64, size), make([]bool, size),
		map[word.ID]*form{}, cones,
	}
	for _, r := range results {
		p.uses[r.Node]++
	}
	for id := word.ID(size) - 1; id >= 0; id-- {
		if p.uses[id] > 0 {
			for _, operand := range p.operands(id) {
				p.uses[operand]++
			}
		}
	}
	for id := range word.ID(size) {
		p.weigh(id)
	}
	for _, r := range results {
		p.want(r.Node, word.LowBits(r.Width), !r.Noisy)
	}
	for id := word.ID(size) - 1; id >= 0; id-- {
		if poll(ctx); p.wanted[id] != 0 {
			p.propagate(id)
		}
	}
	return p
}

func (p *plan) operands(id word.ID) []word.ID {
	if leaves, ok := p.cones[id]; ok {
		return leaves
	}
	return p.g.Nodes[id].Operands()
}

func (p *plan) varying(id word.ID) int {
	n, _ := p.g.Nodes[id].Varying()
	return n
}

func (p *plan) weigh(id word.ID) {
	n := &p.g.Nodes[id]
	p.mass[id] = int32(p.varying(id))
	if !isLinear(n) || p.cones[id] != nil {
		return
	}
	mass := 0
	for _, operand := range n.Operands() {
		if p.uses[operand] == 1 || p.thin[operand] {
			mass += int(p.mass[operand])
		} else {
			mass += p.varying(operand)
		}
	}
	if n.Op == word.Scale {
		mass *= countDigits(uint64(n.K), 64)
	}
	p.mass[id] = int32(min(mass, 1<<24))
	if a := n.Args[0]; n.Op == word.Scale || p.g.Nodes[n.Args[1]].Op == word.Const {
		// A sum can dissolve these too, which would repeat their work in each sum that absorbs this node.
		soluble := slices.Contains([]word.Op{word.Add, word.Scale, word.Mul, word.Wrap, word.And, word.Shr}, p.g.Nodes[a].Op)
		shared := p.uses[a] > 1 || !soluble || n.Op == word.Scale && p.g.Nodes[a].Op == word.Shr
		p.thin[id] = shared && !p.thin[a] || p.thin[a] && !p.thin[p.g.Nodes[a].Args[0]]
	}
}

// want asks for bits of a node. Those that its range decides cost nothing.
func (p *plan) want(id word.ID, mask uint64, inner bool) {
	n, bothSigns := p.g.Nodes[id].Varying()
	if bothSigns && mask>>n != 0 {
		mask |= 1 << (n - 1)
	}
	if mask &= word.LowBits(n); mask != 0 {
		p.wanted[id] |= mask
		p.inner[id] = p.inner[id] || inner
	}
}

func (p *plan) propagate(id word.ID) {
	n, mask := &p.g.Nodes[id], p.wanted[id]
	a, b := n.Args[0], n.Args[1]
	if leaves, ok := p.cones[id]; ok || n.Op == word.Lookup {
		if !ok {
			leaves = n.Operands()
		}
		for _, leaf := range leaves {
			p.want(leaf, word.LowBits(p.g.Nodes[leaf].Span()), true)
		}
		return
	}
	switch n.Op {
	case word.Add, word.Scale, word.Mul:
		p.propagateSum(id)
	case word.And, word.Or, word.Xor:
		if k := p.g.Nodes[b]; k.Op == word.Const && n.Op == word.And {
			mask &= uint64(k.K)
		}
		wiring := p.g.Nodes[b].Op == word.Const
		p.want(a, mask, p.inner[id] || !wiring)
		p.want(b, mask, true)
	case word.Shr:
		p.want(a, mask<<n.K|uint64(indicator(mask>>(64-n.K) != 0))<<63, p.inner[id])
	case word.Wrap:
		p.want(a, mask&word.LowBits(int(n.K))|uint64(indicator(mask>>n.K != 0))<<(n.K-1), p.inner[id])
	case word.Sign:
		p.want(a, 1<<63, p.inner[id])
	case word.Equal:
		p.want(a, ^uint64(0), true)
		p.want(b, ^uint64(0), true)
	case word.Select:
		p.want(a, 1, true)
		p.want(b, mask, true)
		p.want(n.Args[2], mask, true)
	default:
	}
}

func (p *plan) propagateSum(id word.ID) {
	f := p.flatten(id, bits.Len64(p.wanted[id]))
	// An offset after a shift, as a zero point after a rescaling, joins the sum before the shift.
	if len(f.terms) == 1 && f.terms[0].weight == 1 && f.constant != 0 && p.private(f.terms[0].node) {
		if n := &p.g.Nodes[f.terms[0].node]; n.Op == word.Shr && f.top+int(n.K) <= 64 && p.private(n.Args[0]) && isLinear(&p.g.Nodes[n.Args[0]]) {
			offset := f.constant << n.K
			f = p.flatten(n.Args[0], f.top+int(n.K))
			f.constant, f.shift = f.constant+offset, int(n.K)
		}
	}
	p.forms[id] = f
	for _, t := range f.terms {
		zeros := bits.TrailingZeros64(t.weight)
		switch {
		case t.open:
			for _, factor := range p.g.Nodes[t.node].Operands() {
				p.want(factor, word.LowBits(f.top-zeros), true)
			}
		case f.isShift():
			p.want(t.node, p.wanted[id]>>zeros, p.inner[id])
		default:
			p.want(t.node, word.LowBits(f.top-zeros), true)
		}
	}
}

// isShift reports whether f only moves the bits of one node.
func (f *form) isShift() bool {
	return len(f.terms) == 1 && !f.terms[0].open && f.shift == 0 && f.constant&word.LowBits(f.top) == 0 &&
		bits.OnesCount64(f.terms[0].weight&word.LowBits(f.top)) == 1
}

// private reports whether a node has one user and is free to dissolve in it.
func (p *plan) private(id word.ID) bool { return p.uses[id] == 1 && p.cones[id] == nil }

func (p *plan) flatten(root word.ID, top int) *form {
	f, position := &form{top: top}, map[term]int{}
	type visit struct {
		term
		repeated bool // other sums reach this node too, by way of a thin one
	}
	for stack := []visit{{term: term{node: root, weight: 1}}}; len(stack) > 0; {
		v := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		n := &p.g.Nodes[v.node]
		needed := top - bits.TrailingZeros64(v.weight)
		digits := countDigits(v.weight, top)
		mine := v.node == root || p.private(v.node) && !v.repeated
		absorbed := v.node == root || p.thin[v.node] || mine && p.cheaperAbsorbed(v.node, digits, needed)
		push := func(id word.ID, weight uint64) {
			stack = append(stack, visit{term{node: id, weight: weight}, !mine})
		}
		switch {
		case needed <= 0:
		case n.Op == word.Const:
			f.constant += v.weight * uint64(n.K)
		case n.Op == word.Add && absorbed:
			push(n.Args[1], v.weight)
			push(n.Args[0], v.weight)
		case n.Op == word.Scale && absorbed:
			push(n.Args[0], v.weight*uint64(n.K))
		case mine && p.keptBits(n) >= needed:
			push(n.Args[0], v.weight)
		case n.Op == word.Mul && mine && digits == 1:
			f.terms = append(f.terms, term{v.node, v.weight, true})
		default:
			key := term{node: v.node}
			if _, seen := position[key]; !seen {
				position[key], f.terms = len(f.terms), append(f.terms, key)
			}
			f.terms[position[key]].weight += v.weight
		}
	}
	f.terms = slices.DeleteFunc(f.terms, func(t term) bool { return t.weight&word.LowBits(top) == 0 })
	return f
}

// cheaperAbsorbed compares repeating a sum's bits for each digit of a factor with adding them up first.
func (p *plan) cheaperAbsorbed(id word.ID, digits, needed int) bool {
	return int(p.mass[id])*(digits-1) <= min(p.varying(id), needed)*(digits+2)
}

// keptBits is the number of low bits that a truncating node takes unchanged from its first operand.
func (p *plan) keptBits(n *word.Node) int {
	switch {
	case n.Op == word.Wrap:
		return int(n.K)
	case n.Op == word.And && p.g.Nodes[n.Args[1]].Op == word.Const:
		return bits.TrailingZeros64(^uint64(p.g.Nodes[n.Args[1]].K))
	}
	return 0
}
