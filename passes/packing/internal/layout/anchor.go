package layout

import (
	"math"
	"slices"

	"fhelab/compiler/num"
)

// stencil is a linear map seen as copies of one pattern, each anchored at a position of its main source.
type stencil struct {
	// span is the circle that positions lie on: the source's period, or all of its ciphertexts.
	span int
	// taps are the positions that a whole row reads, from its anchor.
	taps []int
	// anchors has a position for each row, or unanchored.
	anchors []int
	// layers groups the rows so that no two in a group share an anchor, as the channels of a convolution do.
	layers [][]int32
}

const unanchored = math.MinInt

// anchored leaves each row where its first term is, so that a convolution, a pooling or a slice needs
// one diagonal for each tap, whatever its strides.
func (p *Plan) anchored(t *task) (list []placement) {
	s := p.stencilOf(t)
	if s == nil {
		return nil
	}
	// A small source is repeated along the slots, and each repetition can take a layer.
	room := max(s.span, min(s.span*powerOfTwo(len(s.layers)), p.capacity))
	for ; room >= s.span && len(list) < 3; room /= 2 {
		at := p.spread(s, room)
		at.period = max(at.period, t.period)
		if list = append(list, at); len(s.layers) == 1 {
			break
		}
	}
	if at, ok := p.inLanes(s); ok && !p.uses[t.node].clean && t.period <= s.span {
		list = append(list, at)
	}
	return list
}

func (p *Plan) stencilOf(t *task) *stencil {
	n := t.node
	if t.terms > sampledTerms && n.Len() > 1 && 4*t.terms >= 3*n.Len()*t.anchor.Len() { // every row reads nearly everything
		return nil
	}
	source := p.packed[t.anchor]
	if source == nil {
		source = p.filled(p.inOrder(t.anchor.Len()), 1, false)
	}
	s := &stencil{span: source.vectors[0].period, anchors: make([]int, n.Len())}
	if len(source.vectors) > 1 {
		s.span = len(source.vectors) * p.capacity
	}
	widths, widest := make([]int, n.Len()), 0
	var taps []int
	for i, row := range n.Rows {
		taps = taps[:0]
		for _, term := range row {
			if atom := p.g.Atoms[term.Atom]; atom.Node == t.anchor {
				taps = append(taps, int(source.pos[atom.Index]))
			}
		}
		if widths[i], s.anchors[i] = len(taps), unanchored; len(taps) > 0 {
			s.anchors[i] = taps[0]
		}
		if len(taps) > widest {
			widest, s.taps = len(taps), slices.Clone(taps)
		}
	}
	for k := widest - 1; k >= 0; k-- {
		s.taps[k] = num.Mod(s.taps[k]-s.taps[0], s.span)
	}
	whole := make([]bool, n.Len())
	for i, width := range widths {
		whole[i] = width == widest
	}
	s.extrapolate(n.Shape, whole)
	ranks := make([]int32, s.span)
	for i, anchor := range s.anchors {
		if anchor == unanchored {
			continue
		}
		anchor = num.Mod(anchor, s.span)
		if s.anchors[i] = anchor; int(ranks[anchor]) == len(s.layers) {
			s.layers = append(s.layers, nil)
		}
		s.layers[ranks[anchor]] = append(s.layers[ranks[anchor]], int32(i))
		ranks[anchor]++
	}
	if dense := len(s.layers[0]) == 1 && widest > 1 && len(s.layers) > 1; dense || len(s.layers)*max(s.span, p.capacity) > 1<<26 {
		return nil
	}
	return s
}

// extrapolate anchors the rows at a border, which lack some taps, in line with their neighbours.
func (s *stencil) extrapolate(shape []int, known []bool) {
	if num.Count(shape) != len(known) || !slices.Contains(known, false) {
		return
	}
	for axis, stride := range slices.Backward(num.Strides(shape)) {
		from := func(i, step int) {
			if at := i/stride%shape[axis] + 2*step; !known[i] && at >= 0 && at < shape[axis] && known[i+step*stride] && known[i+2*step*stride] {
				s.anchors[i], known[i] = 2*s.anchors[i+step*stride]-s.anchors[i+2*step*stride], true
			}
		}
		for i := range known {
			from(i, -1)
		}
		for i := range slices.Backward(known) {
			from(i, 1)
		}
	}
}

// spread shifts each layer to free slots, by the shift that adds the fewest diagonals. The layers
// share room slots, and take more ciphertexts when those are full.
func (p *Plan) spread(s *stencil, room int) placement {
	at := placement{pos: slices.Repeat([]int32{-1}, len(s.anchors)), lanes: 1}
	used, hopeless := make([]bool, room), make([]bool, room)
	grow := func() {
		more := len(used)
		if more >= p.capacity {
			more = max(p.capacity, s.span)
		}
		used, hopeless = append(used, make([]bool, more)...), append(hopeless, make([]bool, more)...)
	}
	slot := func(row int32, shift int) int { return shift/s.span*s.span + (s.anchors[row]+shift)%s.span }
	diagonal, shared := make([]bool, s.span), make([]int32, s.span) // shared counts the taps that a shift puts on known diagonals
	for k, layer := range s.layers {
		p.poll()
		best := -1
		for shift := 0; shift < len(used) || best < 0; shift++ {
			if shift == len(used) {
				grow()
			}
			if hopeless[shift] || best >= 0 && shared[shift%s.span] <= shared[best%s.span] {
				continue
			}
			if hopeless[shift] = slices.ContainsFunc(layer, func(row int32) bool { return used[slot(row, shift)] }); !hopeless[shift] {
				if best = shift; k == 0 || int(shared[best%s.span]) >= len(s.taps) {
					break
				}
			}
		}
		for _, row := range layer {
			at.pos[row], used[slot(row, best)] = int32(slot(row, best)), true
		}
		for i := 0; i < len(s.taps) && k+1 < len(s.layers); i++ {
			if d := num.Mod(s.taps[i]-best, s.span); !diagonal[d] {
				diagonal[d] = true
				for _, tap := range s.taps {
					shared[num.Mod(tap-d, s.span)]++
				}
			}
		}
	}
	free := 0
	for i := range at.pos {
		for ; at.pos[i] < 0; free++ {
			if free == len(used) {
				grow()
			}
			if !used[free] {
				at.pos[i] = int32(free)
			}
		}
	}
	at.period = min(max(powerOfTwo(int(slices.Max(at.pos))+1), s.span), p.capacity)
	p.dropEmptyCiphertexts(at.pos)
	return at
}

func (p *Plan) dropEmptyCiphertexts(positions []int32) {
	capacity := int32(p.capacity)
	number := make([]int32, slices.Max(positions)/capacity+2)
	for _, pos := range positions {
		number[pos/capacity+1] = 1
	}
	for i := 1; i < len(number); i++ {
		number[i] += number[i-1]
	}
	for i, pos := range positions {
		positions[i] = number[pos/capacity]*capacity + pos%capacity
	}
}

// inLanes suits a few layers over long, evenly spaced taps, as in a batch of rows times a narrow
// matrix: the layers take turns along the taps, and each is then summed by doubling.
func (p *Plan) inLanes(s *stencil) (placement, bool) {
	layers := len(s.layers)
	if len(s.taps) < 4*layers || slices.Contains(s.anchors, unanchored) || s.span > p.capacity && len(s.layers[0]) == 1 {
		return placement{}, false
	}
	step := s.taps[1]
	for k, tap := range s.taps {
		if tap != k*step || step == 0 {
			return placement{}, false
		}
	}
	at := placement{pos: make([]int32, len(s.anchors)), period: min(s.span, p.capacity), stride: step * layers, lanes: len(s.taps) / layers}
	if at.lanes*at.stride >= at.period {
		return placement{}, false
	}
	used := make([]bool, s.span)
	for k, layer := range s.layers {
		for _, row := range layer {
			pos := (s.anchors[row] + k*step) % s.span
			at.pos[row] = int32(pos)
			for lane := range at.lanes {
				slot := pos/at.period*at.period + (pos+lane*at.stride)%at.period
				if used[slot] {
					return placement{}, false
				}
				used[slot] = true
			}
		}
	}
	p.dropEmptyCiphertexts(at.pos)
	return at, true
}
