package layout

import (
	"math"
	"slices"

	"fhelab/compiler/ir"
	"fhelab/passes/packing/internal/graph"
)

// task is a linear node that is being placed.
type task struct {
	node *graph.Node
	// followers are inputs that the client packs to suit the rows, whatever their places.
	followers []follower
	// stretchable is an input that only this node reads, so that its elements may be repeated.
	stretchable *graph.Node
	// anchor is the other source with the most terms, or nil.
	anchor *graph.Node
	// period is the longest of the other sources'; terms counts theirs, and widest those of a row.
	period, terms, widest int
}

type follower struct {
	input *graph.Node
	// rows has the row that reads each element, and ranks says which of that row's terms it is.
	rows, ranks []int32
}

// placeLinear places a node, and with it the other side of its product.
func (p *Plan) placeLinear(n *graph.Node) {
	if n.Feeds == nil || n.Feeds.Left == n.Feeds.Right {
		t := p.prepare(n)
		p.commit(t, p.cheapest(t, p.candidates(t)))
		return
	}
	leader, other := p.prepare(n.Feeds.Left), p.prepare(n.Feeds.Right)
	if other.terms > leader.terms {
		leader, other = other, leader
	}
	led := p.cheapest(leader, p.candidates(leader))
	matched := p.cheapest(other, p.matching(other, led.placement))
	if matched.split.Rotations() > 2 { // what suits one side may be dear for the other
		least := p.price(leader.node, led) + p.price(other.node, matched)
		for _, at := range []placement{p.cheapest(other, p.candidates(other)).placement, p.blocked(n)} {
			a, b := p.cheapest(leader, p.matching(leader, at)), p.cheapest(other, p.matching(other, at))
			if price := p.price(leader.node, a) + p.price(other.node, b); price < least {
				led, matched, least = a, b, price
			}
		}
	}
	p.commit(leader, led)
	p.commit(other, matched)
}

// prepare settles the inputs that a node reads, as far as that does not depend on its own layout.
func (p *Plan) prepare(n *graph.Node) *task {
	t := &task{node: n, period: 1}
	use, counts := p.uses[n], p.tally(n)
	most := 0
	for _, source := range use.sources {
		count := counts[source]
		if source.Kind == graph.Input && p.mayFollow(n, source, count) {
			t.followers = append(t.followers, p.follow(n, source))
			continue
		}
		if p.packed[source] == nil {
			at := p.filled(p.inOrder(source.Len()), 1, true)
			if t.stretchable == nil && p.uses[source].readers == 1 && !p.options.InOrder && len(at.vectors) == 1 {
				t.stretchable = source
				p.house(source, at)
			} else {
				p.settle(source, at)
			}
		}
		t.period = max(t.period, p.homes[source.Atoms[0]].vector.period)
		if t.terms, t.widest = t.terms+count.terms, max(t.widest, count.widest); count.terms > most {
			t.anchor, most = source, count.terms
		}
	}
	return t
}

// reading is how a node reads one source: terms in all, and the most in one row.
type reading struct{ terms, widest, row, inRow int }

func (p *Plan) tally(n *graph.Node) map[*graph.Node]*reading {
	counts := map[*graph.Node]*reading{}
	var last *graph.Node
	var r *reading
	for i, row := range n.Rows {
		for _, term := range row {
			source := p.g.Atoms[term.Atom].Node
			if source == nil {
				continue
			}
			if source != last {
				if last, r = source, counts[source]; r == nil {
					r = &reading{}
					counts[source] = r
				}
			}
			if r.row != i {
				r.row, r.inRow = i, 0
			}
			r.terms++
			r.inRow++
			r.widest = max(r.widest, r.inRow)
		}
	}
	return counts
}

// mostCopies bounds the ciphertexts that the client sends to spare the server one broadcast.
const mostCopies = 64

// mayFollow reports whether the client should pack an input for one reader: if no row reads two of its
// elements, and that reader is its only one or broadcasts it. So it should a long input that is only
// summed, whose rows would otherwise straddle the ciphertexts.
func (p *Plan) mayFollow(n, input *graph.Node, r *reading) bool {
	if p.options.InOrder || p.g.MovesSlots {
		return false
	}
	if r.widest > 1 {
		return input.Len() > p.capacity && p.uses[input].readers == 1 && len(p.uses[n].sources) == 1 && n.Feeds == nil && !n.Pinned &&
			r.terms <= input.Len() && r.widest*n.Len() <= 2*r.terms
	}
	if r.terms > input.Len() {
		return r.terms <= max(mostCopies*p.capacity, 2*input.Len())
	}
	return p.uses[input].readers == 1
}

// follow gives each term of an input an element of its own, in a new packing of the argument.
func (p *Plan) follow(n, input *graph.Node) follower {
	f := follower{input: &graph.Node{Kind: graph.Input, Elem: input.Elem, Arg: input.Arg, Unsigned: input.Unsigned, From: input.From}}
	for i, row := range n.Rows {
		rank := int32(0)
		for k, term := range row {
			if atom := p.g.Atoms[term.Atom]; atom.Node == input {
				if rank == 0 {
					n.Rows[i] = slices.Clone(row)
				}
				f.input.Picks, f.rows, f.ranks = append(f.input.Picks, atom.Index), append(f.rows, int32(i)), append(f.ranks, rank)
				n.Rows[i][k].Atom = p.g.Grow(f.input, 1)[0]
				rank++
			}
		}
	}
	p.homes = append(p.homes, make([]home, len(f.rows))...)
	return f
}

// bind houses the inputs whose layout depends on the placement, and gives their layouts.
func (p *Plan) bind(t *task, at placement) map[*graph.Node]*packed {
	layouts := map[*graph.Node]*packed{}
	for _, f := range t.followers {
		own := placement{pos: make([]int32, len(f.rows)), period: at.period, lanes: 1}
		lanes, stride, whole := int32(at.lanes), int32(at.stride), int32(p.count(at)*p.capacity)
		for i, row := range f.rows { // a row's terms fill its lanes, and then further ciphertexts
			own.pos[i] = at.pos[row] + f.ranks[i]%lanes*stride + f.ranks[i]/lanes*whole
		}
		layouts[f.input] = p.filled(own, 1, true)
	}
	if input := t.stretchable; input != nil {
		own, stretch := p.inOrder(input.Len()), max(at.stretch, 1)
		own.pos = slices.Clone(own.pos)
		for i := range own.pos {
			own.pos[i] *= int32(stretch)
		}
		own.period *= stretch
		layouts[input] = p.filled(own, stretch, true)
	}
	for input, layout := range layouts {
		p.house(input, layout)
	}
	return layouts
}

// sampledTerms is how many terms are enough to tell what a placement costs.
const sampledTerms = 1 << 14

// cheapest takes the fastest placement that needs no more rotations than the best plain one.
func (p *Plan) cheapest(t *task, candidates []placement) *mapping {
	if p.bootstraps {
		candidates = slices.DeleteFunc(candidates, func(at placement) bool { return at.fillsSlots })
	}
	every := 1
	if len(candidates) > 1 && t.terms > 2*sampledTerms && t.node.Len() > 32 {
		every = min(t.terms/sampledTerms, t.node.Len()/16) | 1
	}
	mappings, budget := make([]*mapping, len(candidates)), math.MaxInt32
	for i, at := range candidates {
		p.poll()
		p.bind(t, at)
		if mappings[i] = p.survey(t.node, at, every); !at.fillsSlots {
			budget = min(budget, mappings[i].schedule(0))
		}
	}
	if p.deep {
		budget *= 2
	}
	var best *mapping
	least := math.Inf(1)
	for _, m := range mappings {
		m.schedule(budget)
		if price := p.price(t.node, m); price < least {
			best, least = m, price
		}
	}
	if every > 1 {
		p.bind(t, best.placement)
		best = p.survey(t.node, best.placement, 1)
		best.schedule(budget)
	}
	return best
}

func (p *Plan) commit(t *task, m *mapping) {
	layouts := p.bind(t, m.placement)
	// The mapping refers to the vectors of its own survey, which those made now replace.
	for _, f := range t.followers {
		p.settle(f.input, layouts[f.input])
	}
	if t.stretchable != nil {
		p.settle(t.stretchable, layouts[t.stretchable])
	}
	m.rehouse(p.homes)
	at := p.filled(m.placement, 1, m.clean)
	at.mapping, p.Slots = m, max(p.Slots, m.period)
	p.settle(t.node, at)
}

// vectorType is the type of a node's ciphertexts.
func (p *Plan) vectorType(n *graph.Node) *ir.Type { return ir.TensorType([]int{p.Slots}, n.Elem) }
