package layout

import (
	"slices"

	"fhelab/compiler/num"
	"fhelab/passes/packing/internal/graph"
)

// placement says where each row of a linear map is computed. A row's terms are spread over lanes,
// stride slots apart from its position on, which a few rotations then add up.
type placement struct {
	pos           []int32
	period        int
	lanes, stride int
	// stretch, if above 1, has the client repeat each element of the input in as many slots.
	stretch int
	// fillsSlots marks a placement that spends more slots to save products.
	fillsSlots bool
}

// cyclic reports whether the lanes go once round the period, so that each ends with the whole sum.
func (at placement) cyclic() bool { return at.lanes > 1 && at.lanes*at.stride == at.period }

func (at placement) outPeriod() int {
	if at.cyclic() {
		return at.stride
	}
	return at.period
}

// inOrder gives the row-major placement, whose positions are shared.
func (p *Plan) inOrder(count int) placement {
	for i := len(p.counting); i < count; i++ {
		p.counting = append(p.counting, int32(i))
	}
	return placement{pos: p.counting[:count:count], period: min(powerOfTwo(count), p.capacity), lanes: 1}
}

// over gives the same positions for sources of some period; folded brings a longer one down to at's.
func (at placement) over(period int, folded bool) placement {
	out := placement{pos: at.pos, period: max(period, at.outPeriod()), lanes: 1}
	if folded {
		out.stride, out.lanes = at.outPeriod(), out.period/at.outPeriod()
	}
	return out
}

// matching lists the ways to put a node's rows where another's are.
func (p *Plan) matching(t *task, at placement) []placement {
	list := []placement{at.over(t.period, false)}
	if own, ok := p.aligned(t); ok && slices.Equal(own.pos, at.pos) {
		return list
	}
	if t.period > at.outPeriod() {
		list = append(list, at.over(t.period, true))
	}
	if at.lanes > 1 && !at.cyclic() && !p.uses[t.node].clean && t.period <= at.period {
		list = append(list, at)
	}
	return append(list, p.stretched(t, at)...)
}

// candidates lists the placements worth a survey, the plainest first.
func (p *Plan) candidates(t *task) []placement {
	n := t.node
	plain := p.inOrder(n.Len())
	if n.Pinned {
		return []placement{plain.over(t.period, true)}
	}
	if t.anchor == nil && len(t.followers) == 1 && slices.Max(t.followers[0].ranks) > 0 {
		return []placement{plain.over(p.capacity, true)}
	} else if t.anchor == nil && !n.Joined && n.Len() > p.capacity && p.uses[n].summed {
		return []placement{p.wholeRows(n)}
	} else if t.anchor == nil {
		return []placement{p.blocked(n)}
	}
	if at, ok := p.aligned(t); ok {
		return []placement{at}
	}
	list := []placement{plain.over(t.period, false)}
	if t.period > plain.period {
		list = append(list, plain.over(t.period, true))
	}
	if p.options.InOrder || n.Result && t.widest == 1 && p.g.MovesSlots {
		return list
	}
	if t.widest > 1 {
		list = append(list, p.stretched(t, plain)...)
		if !p.uses[n].clean {
			list = append(list, p.tiled(t)...)
		}
	}
	if n.Result {
		list = append(list, p.apart(t)...)
	}
	return append(list, p.anchored(t)...)
}

// aligned gives the layout of a node's sources, if they share one and each row reads its own element of each.
func (p *Plan) aligned(t *task) (placement, bool) {
	anchor := p.packed[t.anchor]
	if anchor == nil || t.widest > 1 || len(anchor.pos) != t.node.Len() {
		return placement{}, false
	}
	for i, row := range t.node.Rows {
		for _, term := range row {
			if home := p.homes[term.Atom]; home.vector != nil && home.slot != anchor.pos[i]&int32(p.capacity-1) {
				return placement{}, false
			}
		}
	}
	return placement{pos: anchor.pos, period: t.period, lanes: 1}, true
}

// blocked puts rows in order, but starts each execution of a joined op at a multiple of a power of
// two, so that a sum over the executions is a few rotations.
func (p *Plan) blocked(n *graph.Node) placement {
	at := p.inOrder(n.Len())
	if !n.Joined {
		return at
	}
	block := num.Count(n.Shape[1:])
	step := min(powerOfTwo(block), (block+p.capacity-1)/p.capacity*p.capacity)
	if n.Len() <= p.capacity && n.Shape[0]*step > p.capacity {
		return at
	}
	at.pos = make([]int32, n.Len())
	for i := range at.pos {
		at.pos[i] = int32(i/block*step + i%block)
	}
	at.period = min(powerOfTwo(n.Shape[0]*step), p.capacity)
	return at
}

// wholeRows puts a long tensor in order, but lets none of its rows or planes that fit a ciphertext
// straddle two, so that a sum along them treats all ciphertexts alike.
func (p *Plan) wholeRows(n *graph.Node) placement {
	at, block := p.inOrder(n.Len()), 1
	for _, size := range slices.Backward(n.Shape) {
		if block*size > p.capacity {
			break
		}
		block *= size
	}
	used := p.capacity / block * block
	at.pos = make([]int32, n.Len())
	for i := range at.pos {
		at.pos[i] = int32(i/used*p.capacity + i%used)
	}
	return at
}

// stretched repeats each element of an input, so that one diagonal does the work of several.
func (p *Plan) stretched(t *task, like placement) (list []placement) {
	if t.stretchable == nil || t.stretchable != t.anchor || t.widest < 4 {
		return nil
	}
	own := powerOfTwo(t.stretchable.Len())
	for by := min(p.capacity/own, like.outPeriod()); by > 1 && len(list) < 4; by /= 2 {
		at := like.over(max(t.period, own*by), true)
		at.stretch, at.fillsSlots = by, true
		list = append(list, at)
	}
	return list
}

// tiled gives each repetition of the sources a few of the rows. It leaves junk between them.
func (p *Plan) tiled(t *task) (list []placement) {
	rows := t.node.Len()
	for stride := max(powerOfTwo(rows)*t.period/p.capacity, 1); stride < min(rows, t.period) && len(list) < 4; stride *= 2 {
		at := placement{pos: make([]int32, rows), period: t.period * powerOfTwo((rows+stride-1)/stride),
			stride: stride, lanes: t.period / stride, fillsSlots: true}
		for i := range at.pos {
			at.pos[i] = int32(i/stride*t.period + i%stride)
		}
		list = append(list, at)
	}
	return list
}

// mostParts bounds the ciphertexts of a result that is left in those that it was computed in.
const mostParts = 16

// apart leaves each row of a result where its first term is, in as many ciphertexts as those are in.
func (p *Plan) apart(t *task) []placement {
	if len(p.uses[t.node].sources) < 2 || len(t.followers) > 0 || t.widest > 1 {
		return nil
	}
	at := placement{pos: make([]int32, t.node.Len()), period: t.period, lanes: 1}
	var parts []*vector
	taken := map[int32]bool{}
	for i, row := range t.node.Rows {
		if at.pos[i] = -1; len(row) == 0 {
			continue
		}
		first := p.homes[row[0].Atom]
		if !slices.Contains(parts, first.vector) {
			parts = append(parts, first.vector)
		}
		at.pos[i] = int32(slices.Index(parts, first.vector)*p.capacity) + first.slot
		if first.vector == nil || len(parts) > mostParts || taken[at.pos[i]] {
			return nil
		}
		taken[at.pos[i]] = true
	}
	return []placement{at}
}
