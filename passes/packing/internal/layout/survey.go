package layout

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"fhelab/passes/internal/diagonals"
	"fhelab/passes/packing/internal/graph"
)

// mapping is a linear node as diagonals, under one placement.
type mapping struct {
	placement
	parts []*part
	// clean says that the slots without a row end as zero.
	clean bool

	split diagonals.Split
	// spare is how many more rotations the budget allows, or how far it is exceeded.
	spare int
}

// part is what one source ciphertext gives to one of the node's.
type part struct {
	out    int
	source *vector
	atom   int32 // any that is read
	// diagonals are in the order in which they were met; index finds one, plus 1, by its offset.
	diagonals []*diagonal
	index     map[int32]*diagonal
	// windows are sliding sums of the source that stand in for most of the diagonals, which are then
	// those of starts.
	windows []window
	starts  []*diagonal
	// late says that the source is in place already, and is added after the lanes are, which spares it a mask.
	late bool
}

// window sums count rotations that are step apart.
type window struct{ step, count int }

func (w window) rotations() int { return bits.Len(uint(w.count)) + bits.OnesCount(uint(w.count)) - 2 }

// diagonal is the terms that one rotation of a source brings to their slots.
type diagonal struct {
	offset, terms int
	coef          float64 // that all terms have, or NaN
	// bare says that multiplying all slots by coef does no harm.
	bare bool

	giant   int
	factors []float64
	entries []graph.Entry
}

// locator finds the diagonal and the slot of each term.
type locator struct {
	m     *mapping
	parts map[partKey]*part
	last  *part
	// recent is a cache, since maps are too slow for a million terms.
	recent [1 << 12]recent
	sweeps int64
}

type recent struct {
	source   *vector
	key      int64 // the sweep, the ciphertext and the offset
	diagonal *diagonal
}

type partKey struct {
	out    int
	source *vector
}

// each calls visit for the secret terms of every so many rows.
func (p *Plan) each(n *graph.Node, m *mapping, every int, visit func(d *diagonal, slot int, t graph.Term)) {
	l := &p.locator
	l.m, l.parts, l.last, l.sweeps = m, map[partKey]*part{}, nil, l.sweeps+1
	for _, part := range m.parts {
		l.parts[partKey{part.out, part.source}] = part
	}
	for i := 0; i < len(n.Rows); i += every {
		if i&1023 == 1023 {
			p.poll()
		}
		out, slot := p.split(m.pos[i])
		key := l.sweeps<<44 + int64(out)<<22
		for _, t := range n.Rows[i] {
			if t.Atom == 0 || t.Coef == 0 {
				continue
			}
			from := p.homes[t.Atom]
			v := from.vector
			ahead, lane := (int(from.slot)+slot&(v.stretch-1)-slot)&(v.period-1), 0
			if m.lanes > 1 && 2*ahead < v.period+m.lanes*m.stride { // else the term lies behind the first lane
				if lane = ahead &^ (m.stride - 1); m.stride&(m.stride-1) != 0 {
					lane = ahead / m.stride * m.stride
				}
				lane = min(lane, (m.lanes-1)*m.stride)
			}
			offset := ahead - lane
			known := &l.recent[(offset^offset>>12)&(len(l.recent)-1)]
			if known.source != v || known.key != key+int64(offset) {
				*known = recent{v, key + int64(offset), l.find(out, v, t.Atom, offset)}
			}
			visit(known.diagonal, (slot+lane)&(m.period-1), t)
		}
	}
}

func (l *locator) find(out int, source *vector, atom int32, offset int) *diagonal {
	if l.last == nil || l.last.source != source || l.last.out != out {
		key := partKey{out, source}
		if l.last = l.parts[key]; l.last == nil {
			l.last = &part{out: out, source: source, atom: atom, index: map[int32]*diagonal{}}
			l.parts[key], l.m.parts = l.last, append(l.m.parts, l.last)
		}
	}
	d := l.last.index[int32(offset)]
	if d == nil {
		d = &diagonal{offset: offset}
		l.last.index[int32(offset)], l.last.diagonals = d, append(l.last.diagonals, d)
	}
	return d
}

// survey finds the diagonals of a placement, from every so many rows.
func (p *Plan) survey(n *graph.Node, at placement, every int) *mapping {
	m := &mapping{placement: at, clean: at.lanes == 1 || at.cyclic()}
	p.each(n, m, every, func(d *diagonal, _ int, t graph.Term) {
		if d.terms++; t.Symbol != 0 || d.terms > 1 && d.coef != t.Coef {
			d.coef = math.NaN()
		} else if d.terms == 1 {
			d.coef = t.Coef
		}
	})
	// Shallow terms are added first, so that few sums have to come down a level.
	slices.SortStableFunc(m.parts, func(a, b *part) int { return cmp.Compare(a.source.depth, b.source.depth) })
	var read [][]int32
	everywhere := p.inOrder(at.period).pos
	for _, part := range m.parts {
		if d := part.diagonals[0]; at.cyclic() && part.source.period <= at.stride && len(part.diagonals) == 1 && d.offset == 0 && !math.IsNaN(d.coef) {
			part.late = part.bringsOnlyTerms(d, everywhere[:at.stride])
			d.bare = part.late
		}
		for _, d := range part.diagonals {
			if math.IsNaN(d.coef) || part.late {
				continue
			}
			if d.bare = part.bringsOnlyTerms(d, everywhere); !d.bare && !p.uses[n].clean {
				if read == nil {
					read = p.slotsRead(at, every)
				}
				if d.bare = part.bringsOnlyTerms(d, read[part.out]); d.bare {
					m.clean = false
				}
			}
		}
		part.findWindows()
	}
	return m
}

// slotsRead lists, for each ciphertext, the slots whose contents reach a row.
func (p *Plan) slotsRead(at placement, every int) [][]int32 {
	read := make([][]int32, p.count(at))
	for i := 0; i < len(at.pos); i += every {
		for lane, pos := 0, int(at.pos[i]); lane < at.lanes && pos >= 0; lane++ {
			read[pos/p.capacity] = append(read[pos/p.capacity], int32((pos+lane*at.stride)&(at.period-1)))
		}
	}
	return read
}

// bringsOnlyTerms reports whether, in those of the slots where a diagonal has no term, its rotation brings zero.
func (part *part) bringsOnlyTerms(d *diagonal, slots []int32) bool {
	live := 0
	for _, slot := range slots {
		if part.source.isLive(int(slot) + d.offset) {
			if live++; live > d.terms {
				return false
			}
		}
	}
	return true
}

// findWindows factors a plain sum of many rotations into sliding sums, which take a logarithm of the rotations.
func (part *part) findWindows() {
	part.starts = part.diagonals
	first := part.diagonals[0]
	if len(part.diagonals) < 4 || slices.ContainsFunc(part.diagonals, func(d *diagonal) bool { return !d.bare || d.coef != first.coef }) {
		return
	}
	period := part.source.period
	list := slices.SortedFunc(slices.Values(part.diagonals), func(a, b *diagonal) int { return a.offset - b.offset })
	gap := func(i int) int { return (list[i].offset - list[(i+len(list)-1)%len(list)].offset) & (period - 1) }
	cut := 0
	for i := range list {
		if gap(i) > gap(cut) {
			cut = i
		}
	}
	list = slices.Concat(list[cut:], list[:cut])
	var windows []window
	rotations := 0
factor:
	for len(list) > 1 {
		w := window{step: gap(1), count: 2}
		for w.count < len(list) && gap(w.count) == w.step {
			w.count++
		}
		var starts []*diagonal
		for i, d := range list {
			if i%w.count == 0 {
				starts = append(starts, d)
			} else if gap(i) != w.step || len(list)%w.count != 0 {
				break factor
			}
		}
		list, windows, rotations = starts, append(windows, w), rotations+w.rotations()
	}
	if rotations+fewestRotations(list, period) < fewestRotations(part.diagonals, period) {
		part.windows, part.starts = windows, list
	}
}

func fewestRotations(list []*diagonal, period int) int {
	return diagonals.Plan(appendOffsets(nil, list), period, diagonals.Fewest).Rotations()
}

func appendOffsets(offsets []int, list []*diagonal) []int {
	for _, d := range list {
		offsets = append(offsets, d.offset)
	}
	return offsets
}

// What the steps of a linear map cost, relative to each other.
const (
	rotationPrice = 10.0
	hoistedPrice  = 2.0 // a further rotation of the same ciphertext
	productPrice  = 0.4
	levelPrice    = 25.0
	foldPrice     = 7.0 // a rotation after the level is spent
)

// schedule splits the diagonals within a budget of rotations, and gives how many one ciphertext takes.
func (m *mapping) schedule(budget int) int {
	var offsets []int
	period, sliding := 1, 0
	for _, part := range m.parts {
		offsets, period = appendOffsets(offsets, part.starts), max(period, part.source.period)
		own := 0
		for _, w := range part.windows {
			own += w.rotations()
		}
		sliding = max(sliding, own)
	}
	fixed := sliding + window{count: m.lanes}.rotations()
	sources, outs := m.ends()
	m.split = diagonals.Plan(offsets, period, diagonals.Prices{
		Baby: hoistedPrice * float64(sources), Giant: rotationPrice * float64(outs), Limit: budget - fixed})
	m.spare = budget - fixed - m.split.Rotations()
	return fixed + m.split.Rotations()
}

// ends counts the ciphertexts that are rotated on the way in, and on the way out.
func (m *mapping) ends() (sources, outs int) {
	from, to := map[*vector]bool{}, map[int]bool{}
	for _, part := range m.parts {
		if len(part.starts) > 1 || part.starts[0].offset != 0 {
			from[part.source], to[part.out] = true, true
		}
	}
	return max(len(from), 1), max(len(to), 1)
}

// price estimates the time of a mapping, and of what its layout means for the ops that follow.
func (p *Plan) price(n *graph.Node, m *mapping) float64 {
	type step struct {
		source    *vector
		out, size int
	}
	steps, price, level := map[step]bool{}, 0.0, 0.0
	charge := func(s step, cost float64) {
		if !steps[s] {
			steps[s], price = true, price+cost
		}
	}
	for _, part := range m.parts {
		for _, w := range part.windows {
			price += rotationPrice * float64(w.rotations())
		}
		for _, d := range part.starts {
			baby, giant := m.split.Steps(d.offset)
			if baby != 0 {
				charge(step{source: part.source}, rotationPrice-hoistedPrice)
				charge(step{source: part.source, size: baby}, hoistedPrice)
			}
			if giant != 0 {
				charge(step{out: part.out, size: giant}, rotationPrice)
			}
			if !d.bare {
				price += productPrice
			}
			if !d.bare || !graph.Whole(d.coef) {
				level = levelPrice
			}
		}
	}
	count, ahead := float64(p.count(m.placement)), float64(p.uses[n].ahead)
	price += count * (level + 1 + foldPrice*float64(window{count: m.lanes}.rotations()) + 2*rotationPrice*ahead)
	if price += 0.1 * float64(bits.Len(uint(m.period))); !n.Result {
		price += foldPrice / 2 * float64(bits.Len(uint(m.outPeriod()))) // a later sum has more slots to cover
	}
	return price + 2*rotationPrice*float64(max(-m.spare, 0))
}

// rehouse points the parts at the vectors in which their atoms are now.
func (m *mapping) rehouse(homes []home) {
	for _, part := range m.parts {
		part.source = homes[part.atom].vector
	}
}
