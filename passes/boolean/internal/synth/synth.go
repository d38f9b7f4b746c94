// Package synth turns an integer graph into a circuit of few bootstraps.
//
// A plan works out which bits are needed, flattens sums, and picks the parts that are cheaper as tables.
// Sums become heaps of digits that a search compresses; the rest becomes logic that is settled as late as
// possible. Last, tables of the same few bits are packed into one bootstrap.
package synth

import (
	"context"
	"math/bits"

	"fhelab/internal/circuit"
	"fhelab/internal/word"
)

// A Result is a word that the circuit must deliver.
type Result struct {
	word.Word
	// Noisy says that the bits are only decrypted, so that they may have any noise level that is safe.
	Noisy bool
}

const (
	// maxNodes keeps a circuit within a few gigabytes of memory. Running it would take days.
	maxNodes = 8 << 20
	// smallNet is the size up to which a second attempt is cheap.
	smallNet = 2000
)

// Synthesize builds a circuit from the bits of g's inputs to the bits of the results, each lowest first.
// A gate's origin is a node of g.
func Synthesize(ctx context.Context, g *word.Graph, results []Result) (c *circuit.Circuit, err error) {
	defer catch(&err)
	direct := newPlan(ctx, g, results, nil)
	cones := direct.findCones()
	if len(cones) == 0 {
		return direct.build(results, maxNodes)
	}
	tabled, err := newPlan(ctx, g, results, cones).build(results, maxNodes)
	if err != nil || tabled.Wires() > smallNet {
		return tabled, err
	}
	// Tables were chosen on estimates, which can be wrong where logic simplifies.
	if c, err := direct.build(results, 2*tabled.Wires()+64); err == nil && c.Bootstraps() < tabled.Bootstraps() {
		return c, nil
	}
	return tabled, ctx.Err()
}

// A stop is the panic that ends synthesis from deep inside.
type stop struct{ error }

func catch(err *error) {
	switch panicked := recover().(type) {
	case nil:
	case stop:
		*err = panicked.error
	default:
		panic(panicked)
	}
}

func poll(ctx context.Context) {
	if err := ctx.Err(); err != nil {
		panic(stop{err})
	}
}

type builder struct {
	*plan
	net
	bits      [][]bit // of each node, up to its highest wanted bit
	recoders  map[word.ID]*recoder
	multiples map[multiple]number
}

type multiple struct {
	of word.ID
	by int64
}

func (p *plan) build(results []Result, limit int) (c *circuit.Circuit, err error) {
	defer catch(&err)
	b := &builder{
		p, net{ctx: p.interrupt, limit: limit, known: map[string]wire{}, families: map[string]int32{}, schedules: map[string]schedule{}},
		make([][]bit, len(p.g.Nodes)), p.shareMultiples(), map[multiple]number{},
	}
	for _, in := range p.g.Inputs {
		for range in.Width {
			b.bits[in.Node] = append(b.bits[in.Node], wireBit(b.input()))
		}
	}
	for id := range word.ID(len(p.g.Nodes)) {
		if poll(b.ctx); p.wanted[id] != 0 && p.g.Nodes[id].Op != word.Input {
			b.origin = int32(id)
			b.bits[id] = b.lower(id)
		}
	}
	var outputs []wire
	for _, r := range results {
		b.origin = int32(r.Node)
		for i := range r.Width {
			var value linear
			if x := b.settle(b.bit(r.Node, i)); x.isConstant() {
				value.offset = x.at(0)
			} else {
				value.add(x.digit(), 1)
			}
			outputs = append(outputs, b.sum(value))
		}
	}
	return b.circuit(outputs), nil
}

// bit is one bit of a node. A bit that was not wanted reads as zero.
func (b *builder) bit(id word.ID, i int) bit {
	n := &b.g.Nodes[id]
	size, bothSigns := n.Varying()
	if i >= size && !bothSigns {
		return constantBit(uint64(n.Lo >> min(i, 63)))
	}
	if i = min(i, size-1); b.wanted[id]>>i&1 == 0 {
		return bit{}
	}
	return b.bits[id][i]
}

func (b *builder) lowBits(id word.ID, count int) []bit {
	low := make([]bit, count)
	for i := range low {
		low[i] = b.bit(id, i)
	}
	return low
}

func (b *builder) lower(id word.ID) []bit {
	n := &b.g.Nodes[id]
	if b.cones[id] != nil || n.Op == word.Lookup {
		var index []bit
		for _, leaf := range b.operands(id) {
			index = append(index, b.lowBits(leaf, b.g.Nodes[leaf].Span())...)
		}
		cone := b.g.Cone(b.operands(id), id)
		return b.table(index, b.wanted[id], func(row int) uint64 { return uint64(cone(row)[0]) })
	}
	if f := b.forms[id]; f != nil && !f.isShift() {
		return b.lowerSum(id, f)
	}
	at := b.bitRule(id)
	result := make([]bit, bits.Len64(b.wanted[id]))
	for i := range result {
		if b.wanted[id]>>i&1 == 1 {
			result[i] = at(i)
		}
	}
	return result
}

// bitRule gives each bit of a node that is wiring or logic.
func (b *builder) bitRule(id word.ID) func(i int) bit {
	n := &b.g.Nodes[id]
	x, y := n.Args[0], n.Args[1]
	switch n.Op {
	case word.And:
		return func(i int) bit { return b.and(b.bit(x, i), b.bit(y, i)) }
	case word.Or:
		return func(i int) bit { return b.or(b.bit(x, i), b.bit(y, i)) }
	case word.Xor:
		return func(i int) bit { return b.xor(b.bit(x, i), b.bit(y, i)) }
	case word.Shr:
		return func(i int) bit { return b.bit(x, i+int(n.K)) }
	case word.Wrap:
		return func(i int) bit { return b.bit(x, min(i, int(n.K)-1)) }
	case word.Sign:
		return func(int) bit { return b.bit(x, 63) }
	case word.Equal:
		both := word.Range{Lo: min(b.g.Nodes[x].Lo, b.g.Nodes[y].Lo), Hi: max(b.g.Nodes[x].Hi, b.g.Nodes[y].Hi)}
		return func(int) bit { return b.equal(b.lowBits(x, both.Span()), b.lowBits(y, both.Span())) }
	case word.Select:
		condition := b.bit(x, 0)
		if bits.OnesCount64(b.wanted[id]) > 2 {
			condition = b.settle(condition)
		}
		return func(i int) bit { return b.mux(condition, b.bit(y, i), b.bit(n.Args[2], i)) }
	default:
		t := b.forms[id].terms[0]
		return func(i int) bit {
			if i -= bits.TrailingZeros64(t.weight); i < 0 {
				return bit{}
			}
			return b.bit(t.node, i)
		}
	}
}

// number settles the low bits of a value, which is then right modulo 2^needed.
func (b *builder) number(r word.Range, needed int, at func(i int) bit) number {
	size, bothSigns := r.Varying()
	var v number
	if !bothSigns {
		v.constant = uint64(r.Lo) &^ word.LowBits(size)
	}
	for i := range min(size, needed) {
		if p := (place{b.settle(at(i)), i, bothSigns && i == size-1}); !p.bit.isConstant() {
			v.places = append(v.places, p)
		} else if p.bit.inverted {
			v.constant += p.weight()
		}
	}
	return v
}

func (b *builder) nodeNumber(id word.ID, needed int) number {
	return b.number(b.g.Nodes[id].Range, needed, func(i int) bit { return b.bit(id, i) })
}

func (s *weighted) addNumber(v number, weight uint64) {
	s.constant += v.constant * weight
	for _, p := range v.places {
		s.add(p.bit, p.weight()*weight)
	}
}

func (b *builder) multiple(m multiple) number {
	if m.by == 1 {
		return b.nodeNumber(m.of, 64)
	}
	v, known := b.multiples[m]
	if !known {
		r := word.Range{Lo: b.g.Nodes[m.of].Lo * m.by, Hi: b.g.Nodes[m.of].Hi * m.by}
		size, _ := r.Varying()
		var s weighted
		s.addNumber(b.nodeNumber(m.of, 64), uint64(m.by))
		h := newHeap(word.LowBits(size), false)
		h.addBits(&s)
		total := b.total(h)
		v = b.number(r, size, func(i int) bit { return total[i] })
		b.multiples[m] = v
	}
	return v
}

func (b *builder) lowerSum(id word.ID, f *form) []bit {
	s := weighted{constant: f.constant}
	var products []product
	for _, t := range f.terms {
		needed := f.top - bits.TrailingZeros64(t.weight)
		k, shareable := b.shareable(f, t)
		switch r := b.recoders[t.node]; {
		case t.open:
			factors := b.g.Nodes[t.node].Args
			p := product{b.nodeNumber(factors[0], needed), b.nodeNumber(factors[1], needed), t.weight}
			if len(p.a.places) < len(p.b.places) {
				p.a, p.b = p.b, p.a
			}
			if p.addCrossTerms(&s); factors[0] == factors[1] {
				products = append(products, p.asSquare(&s)...)
			} else {
				products = append(products, p)
			}
		case r != nil && shareable:
			for _, part := range r.parts(k) {
				s.addNumber(b.multiple(multiple{t.node, part.multiple}), uint64(part.weight))
			}
		default:
			s.addNumber(b.nodeNumber(t.node, needed), t.weight)
		}
	}
	h := newHeap(b.wanted[id]<<f.shift, !b.inner[id])
	h.addBits(&s)
	if len(products) > 0 {
		b.addProducts(h, products)
	}
	return b.total(h)[f.shift:]
}
