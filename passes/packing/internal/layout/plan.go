// Package layout chooses which element of a graph sits in which slot, and writes the graph as
// rotations, sums and products of whole ciphertexts.
//
// Every vector of slots repeats with a power of two as its period, so it acts as a short ciphertext
// within a long one. A position is a ciphertext's number times the capacity, plus a slot.
package layout

import (
	"context"
	"math/bits"
	"slices"

	"fhelab/compiler/ir"
	"fhelab/internal/rlweparams"
	"fhelab/passes/packing/internal/graph"
)

// Options steers the choice.
type Options struct {
	// Slots is the most that one ciphertext holds; 0 leaves it to the depth and the sizes.
	Slots int
	// InOrder keeps arguments in row-major order.
	InOrder bool
}

// vector is one ciphertext.
type vector struct {
	period int
	// live says which slots of a period may be other than zero; nil is all.
	live []bool
	// stretch is how many neighbouring slots hold each element.
	stretch int
	depth   int
	value   *ir.Value
}

// packed is a node in slots.
type packed struct {
	pos     []int32 // of each element; -1 for a zero that a result leaves out
	vectors []*vector
	mapping *mapping // how a linear node is computed
}

// usage is what the rest of the program asks of a node.
type usage struct {
	sources []*graph.Node
	readers int
	// ahead is the longest chain of products that follows.
	ahead int
	// clean asks for zeros in the slots that hold no element.
	clean bool
	// summed says that it, or what follows from it element by element, is read by a much shorter node.
	summed bool
}

// Plan is a layout for every node that a result needs.
type Plan struct {
	// Slots is the length of every vector.
	Slots int

	ctx      context.Context
	g        *graph.Graph
	options  Options
	capacity int
	deep     bool // it has approximations, so a giant step costs far more than a key
	// bootstraps says that it is so deep, which makes slots dear.
	bootstraps bool
	order      []*graph.Node
	uses       map[*graph.Node]*usage
	packed     map[*graph.Node]*packed
	inputs     []*graph.Node
	homes      []home // by atom
	locator    locator
	counting   []int32
}

// home is where an atom sits.
type home struct {
	vector *vector
	slot   int32
}

// Choose lays a graph out. It panics with the context's error if that ends.
func Choose(ctx context.Context, g *graph.Graph, options Options) *Plan {
	p := &Plan{ctx: ctx, g: g, options: options, Slots: 1, uses: map[*graph.Node]*usage{}, packed: map[*graph.Node]*packed{}}
	for _, result := range g.Results {
		if result.Node != nil {
			p.visit(result.Node)
		}
	}
	p.lookAhead()
	p.chooseCapacity()
	p.homes = make([]home, len(g.Atoms))
	for _, n := range p.order {
		if p.poll(); p.packed[n] == nil {
			p.place(n)
		}
	}
	return p
}

func (p *Plan) poll() {
	if err := p.ctx.Err(); err != nil {
		panic(err)
	}
}

// visit puts a node in the order, after all that it reads. The sides of a product stay together.
func (p *Plan) visit(n *graph.Node) {
	if p.uses[n] != nil {
		return
	}
	sides := []*graph.Node{n}
	if n.Feeds != nil {
		sides = slices.Compact([]*graph.Node{n.Feeds.Left, n.Feeds.Right})
	}
	for _, side := range sides {
		p.uses[side] = &usage{sources: p.g.Sources(side)}
	}
	for _, side := range sides {
		for _, source := range p.uses[side].sources {
			p.visit(source)
			p.uses[source].readers++
		}
	}
	p.order = append(p.order, sides...)
}

// junkProducts is how many products in a row a real number in an unused slot may go through. Such
// junk is a partial sum, of about the size of an element; high powers of it would not be.
const junkProducts = 2

func (p *Plan) lookAhead() {
	for _, n := range slices.Backward(p.order) {
		use := p.uses[n]
		use.clean = n.Pinned || n.Exact || n.Feeds != nil && n.Elem.IsFloat() && use.ahead > junkProducts
		ahead := use.ahead
		if n.Kind == graph.Product {
			ahead++
		}
		for _, source := range use.sources {
			theirs := p.uses[source]
			theirs.ahead = max(theirs.ahead, ahead)
			theirs.summed = theirs.summed || 4*n.Len() <= source.Len() || use.summed && n.Len() == source.Len()
		}
	}
}

// mostSlots is the longest vector for which the ring is enlarged, rather than the vector split.
const mostSlots = 1 << 14

// chooseCapacity takes the slots of the smallest ring that the depth allows, which come free.
func (p *Plan) chooseCapacity() {
	depth, longest := 0, 1
	for _, n := range p.order {
		depth, p.deep = max(depth, n.Depth), p.deep || n.Exact
		if (!n.Joined || n.Result) && (n.Len() <= mostSlots || n.Kind == graph.Turn || p.options.InOrder) {
			longest = max(longest, n.Len())
		}
	}
	p.bootstraps = depth > rlweparams.LevelsWithoutBootstrap(0)
	free := 1 << 11
	for _, levels := range []int{2, 4} {
		if depth > levels {
			free *= 2
		}
	}
	p.capacity = max(free, powerOfTwo(longest))
	if p.options.Slots > 0 {
		p.capacity = p.options.Slots
	}
}

// powerOfTwo is the least that is at least n.
func powerOfTwo(n int) int { return 1 << bits.Len(uint(max(n, 1)-1)) }

func (p *Plan) place(n *graph.Node) {
	switch n.Kind {
	case graph.Input: // waits for its first reader
	case graph.Linear:
		p.placeLinear(n)
	case graph.Product:
		p.settle(n, p.product(p.packed[n.Left], p.packed[n.Right]))
	case graph.Cast:
		p.settle(n, p.product(p.packed[n.Left], p.packed[n.Left]))
	case graph.Turn:
		if n.Len() > p.capacity {
			panic(n.From.Errorf("turns %d elements by an amount that is not constant, and a ciphertext holds %d", n.Len(), p.capacity).
				WithHint("make the amount a constant, or raise ciphertext-degree"))
		}
		p.settle(n, p.filled(p.inOrder(n.Len()), 1, true))
	case graph.Carried:
		p.settle(n, p.filled(p.inOrder(n.Len()), 1, true))
	case graph.Outcome:
		for _, result := range n.Loop.Results {
			p.settle(result, p.filled(p.inOrder(result.Len()), 1, true))
		}
	}
}

// settle fixes a node's layout.
func (p *Plan) settle(n *graph.Node, at *packed) {
	p.packed[n] = at
	p.house(n, at)
	for _, v := range at.vectors {
		p.Slots = max(p.Slots, v.period)
	}
	if n.Kind == graph.Input {
		p.inputs = append(p.inputs, n)
	}
}

// house tells later maps where a node's atoms are.
func (p *Plan) house(n *graph.Node, at *packed) {
	for _, v := range at.vectors {
		v.depth = n.Depth
	}
	for i, atom := range n.Atoms {
		if ciphertext, slot := p.split(at.pos[i]); ciphertext >= 0 {
			p.homes[atom] = home{at.vectors[ciphertext], int32(slot)}
		}
	}
}

// filled makes the vectors of a placement. If they are clean, the slots without an element are zero.
func (p *Plan) filled(at placement, stretch int, clean bool) *packed {
	out := &packed{pos: at.pos, vectors: make([]*vector, p.count(at))}
	for i := range out.vectors {
		if out.vectors[i] = (&vector{period: at.outPeriod(), stretch: stretch}); clean {
			out.vectors[i].live = make([]bool, at.outPeriod())
		}
	}
	for _, pos := range at.pos {
		ciphertext, slot := p.split(pos)
		for k := 0; k < stretch && clean && pos >= 0; k++ {
			out.vectors[ciphertext].live[slot+k] = true
		}
	}
	return out
}

// split gives the ciphertext and the slot of a position.
func (p *Plan) split(pos int32) (ciphertext, slot int) {
	return int(pos) >> bits.TrailingZeros(uint(p.capacity)), int(pos) & (p.capacity - 1)
}

// count is how many ciphertexts a placement takes.
func (p *Plan) count(at placement) int {
	if len(at.pos) == 0 {
		return 1
	}
	return int(max(slices.Max(at.pos), 0))/p.capacity + 1
}

func (p *Plan) product(left, right *packed) *packed {
	out := &packed{pos: left.pos}
	for i, a := range left.vectors {
		b := right.vectors[i]
		v := &vector{period: max(a.period, b.period), stretch: 1}
		v.live = make([]bool, v.period)
		for slot := range v.live {
			v.live[slot] = a.isLive(slot) && b.isLive(slot)
		}
		out.vectors = append(out.vectors, v)
	}
	return out
}

func (v *vector) isLive(slot int) bool { return v.live == nil || v.live[slot&(v.period-1)] }
