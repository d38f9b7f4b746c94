package synth

import (
	"math/bits"
	"slices"

	"fhelab/internal/word"
)

// A heap is a sum in carry-save form: digits in columns, and a constant.
type heap struct {
	task
	piles map[pile][]digit
}

// A pile is the digits of one grade in one column. They are taken oldest first, which keeps sums shallow.
type pile struct {
	at int
	grade
}

func newHeap(wanted uint64, noisy bool) *heap {
	return &heap{task{columns: make([]column, bits.Len64(wanted)), wanted: wanted, noisy: noisy}, map[pile][]digit{}}
}

func (h *heap) push(at int, g grade, d digit) { h.piles[pile{at, g}] = append(h.piles[pile{at, g}], d) }

func (h *heap) pop(at int, g grade) digit {
	digits := h.piles[pile{at, g}]
	h.piles[pile{at, g}] = digits[1:]
	return digits[0]
}

// signedDigits yields the nonzero digits of k below the top, in the form that has the fewest.
func signedDigits(k uint64, top int) func(yield func(at int, negative bool) bool) {
	return func(yield func(int, bool) bool) {
		for k := k; k&word.LowBits(top) != 0; {
			at := bits.TrailingZeros64(k)
			// A run of ones is a difference, but a last 3 is shorter as 2 + 1 unless its 4 falls off the top.
			negative := k>>at&3 == 3 && at+1 < top && (k>>at&word.LowBits(top-at) != 3 || at+2 == top)
			if !yield(at, negative) {
				return
			}
			if negative {
				k += 1 << at
			} else {
				k -= 1 << at
			}
		}
	}
}

func countDigits(k uint64, top int) (n int) {
	for range signedDigits(k, top) {
		n++
	}
	return n
}

// A weighted is a sum of clean bits with weights modulo 2^64. A bit that occurs twice, as a sign does
// when it is extended, has one weight.
type weighted struct {
	wires    []wire
	weights  map[wire]uint64
	constant uint64
}

func (s *weighted) add(b bit, weight uint64) {
	if b.inverted {
		s.constant, weight = s.constant+weight, -weight
	}
	if b.isConstant() {
		return
	}
	if s.weights == nil {
		s.weights = map[wire]uint64{}
	}
	if _, seen := s.weights[b.leaves[0]]; !seen {
		s.wires = append(s.wires, b.leaves[0])
	}
	s.weights[b.leaves[0]] += weight
}

// addBits puts each bit in the columns of its weight's signed digits; -b is (1-b) - 1.
func (h *heap) addBits(s *weighted) {
	h.constant += s.constant
	for _, w := range s.wires {
		for at, negative := range signedDigits(s.weights[w], len(h.columns)) {
			h.push(at, cleanBit, digit{w, indicator(negative)})
			h.constant -= uint64(indicator(negative)) << at
		}
	}
}

// counted is the task of adding up what the piles hold.
func (h *heap) counted() *task {
	t := h.task
	t.columns = make([]column, len(h.columns))
	for p, digits := range h.piles {
		t.columns[p.at] = t.columns[p.at].with(p.grade, int32(len(digits)))
	}
	return &t
}

// total adds up the heap. Only the wanted bits of the result are meaningful.
func (n *net) total(h *heap) []bit {
	t := h.counted()
	if h.wanted&(h.wanted-1) == 0 && !slices.ContainsFunc(t.columns, func(c column) bool {
		return len(c) > 1 || len(c) == 1 && c[0] != stack{cleanBit, 1}
	}) {
		return n.ripple(h, t)
	}
	steps := n.schedule(t).steps
	result := make([]bit, len(t.columns))
	for p := t.start(); p.at < len(t.columns); {
		if t.passable(&p) {
			result[p.at] = constantBit(t.constant >> p.at)
			if c := p.columns[0]; len(c) == 1 {
				d := h.pop(p.at, c[0].grade)
				if result[p.at].inverted {
					h.push(p.at+1, c[0].grade, d)
				}
				result[p.at] = n.xor(result[p.at], d.bit())
			}
			t.pass(&p)
			continue
		}
		g := t.gather(&p, int(steps[0].room), int(steps[0].span), nil)
		o, _ := t.split(&p, &g, steps[0], nil)
		for i, w := range n.compress(h, p.at, &g, &o, steps[0].derive) {
			if f := o.fields[i]; f.shift < g.drained {
				result[p.at+f.shift] = wireBit(w)
			} else {
				h.push(p.at+f.shift, f.grade, digit{wire: w})
			}
		}
		t.apply(&p, &g, &o)
		steps = steps[1:]
	}
	return result
}

// bit gives a digit that is 0 or 1.
func (d digit) bit() bit {
	b := wireBit(d.wire)
	b.inverted = d.from != 0
	return b
}

// compress adds up a group and makes a wire for each field of the total.
func (n *net) compress(h *heap, at int, g *group, o *outcome, derive bool) []wire {
	var total linear
	for _, d := range g.draws {
		for range d.count {
			total.add(h.pop(at+d.shift, d.grade), 1<<d.shift)
		}
	}
	in := n.sum(total)
	rest := linear{offset: o.constant}
	rest.add(digit{wire: in}, 1)
	wires := make([]wire, len(o.fields))
	for i, f := range o.fields {
		if i > 0 || !derive {
			wires[i] = n.lookup(in, g.largest, func(v int) int { return (v + o.constant) >> f.shift & (1<<f.width - 1) })
			rest.add(digit{wire: wires[i]}, -1<<f.shift)
		}
	}
	if derive {
		wires[0] = n.sum(rest)
	}
	return wires
}

// ripple adds a constant to plain bits by logic, which is cheapest for one bit of the result, as in a comparison.
func (n *net) ripple(h *heap, t *task) []bit {
	result := make([]bit, len(t.columns))
	var carry bit
	for at, c := range t.columns {
		var b bit
		if len(c) == 1 {
			b = h.pop(at, cleanBit).bit()
		}
		switch k := constantBit(t.constant >> at); {
		case at == len(result)-1:
			result[at] = n.xor(n.xor(b, k), carry)
		case k.inverted:
			carry = n.or(b, carry)
		default:
			carry = n.and(b, carry)
		}
	}
	return result
}
