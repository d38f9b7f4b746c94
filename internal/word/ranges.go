package word

import (
	"math"
	"math/bits"
	"slices"
)

// A Range holds the signed values from Lo to Hi.
type Range struct{ Lo, Hi int64 }

var everything = Range{math.MinInt64, math.MaxInt64}

func signedRange(width int) Range { return Range{-1 << (width - 1), int64(LowBits(width - 1))} }

func (r Range) covers(s Range) bool { return r.Lo <= s.Lo && s.Hi <= r.Hi }

func (r Range) union(s Range) Range { return Range{min(r.Lo, s.Lo), max(r.Hi, s.Hi)} }

// Varying is the number of low bits that can differ. Those above are copies of the last one if the range
// holds both signs, and else the same as in Lo.
func (r Range) Varying() (n int, bothSigns bool) {
	if r.Lo < 0 && r.Hi >= 0 {
		return bits.Len64(uint64(r.Hi|^r.Lo)) + 1, true
	}
	return bits.Len64(uint64(r.Lo ^ r.Hi)), false
}

// Span is the number of low bits that tell all values of the range apart.
func (r Range) Span() int { return bits.Len64(uint64(r.Hi - r.Lo)) }

func (r Range) plus(s Range) (Range, bool) {
	lo, hi := r.Lo+s.Lo, r.Hi+s.Hi
	if (lo < r.Lo) != (s.Lo < 0) || (hi < r.Hi) != (s.Hi < 0) {
		return everything, false
	}
	return Range{lo, hi}, true
}

func (r Range) minus(s Range) (Range, bool) {
	if s.Lo == math.MinInt64 {
		return everything, false
	}
	return r.plus(Range{-s.Hi, -s.Lo})
}

func (r Range) times(s Range) Range {
	product := Range{math.MaxInt64, math.MinInt64}
	for _, a := range [2]int64{r.Lo, r.Hi} {
		for _, b := range [2]int64{s.Lo, s.Hi} {
			if a != 0 && (a*b/a != b || a == -1 && b == math.MinInt64) {
				return everything
			}
			product = product.union(Range{a * b, a * b})
		}
	}
	return product
}

func (g *Graph) bound(e *Expr) Range {
	var in [3]Range
	constant := e.Op != Input
	for i, id := range e.Operands() {
		in[i] = g.Nodes[id].Range
		constant = constant && in[i].Lo == in[i].Hi
	}
	a, b := in[0], in[1]
	if constant {
		v := g.Compute(e, a.Lo, b.Lo, in[2].Lo)
		return Range{v, v}
	}
	switch e.Op {
	case Add:
		sum, _ := a.plus(b)
		return sum
	case Scale:
		return a.times(Range{e.K, e.K})
	case Mul:
		product := a.times(b)
		if e.Args[0] == e.Args[1] && product != everything {
			product.Lo = max(product.Lo, 0)
		}
		return product
	case And, Or, Xor:
		return boundBitwise(e.Op, a, b)
	case Shr:
		return Range{a.Lo >> e.K, a.Hi >> e.K}
	case Wrap:
		if lo, hi := signExtend(a.Lo, int(e.K)), signExtend(a.Hi, int(e.K)); lo <= hi && hi-lo == a.Hi-a.Lo {
			return Range{lo, hi}
		}
		return signedRange(int(e.K))
	case Sign:
		return Range{a.Hi >> 63 & 1, a.Lo >> 63 & 1}
	case Equal:
		if a.Hi < b.Lo || b.Hi < a.Lo {
			return Range{}
		}
		return Range{0, 1}
	case Select:
		return g.given(e.Args[0], true, e.Args[1]).union(g.given(e.Args[0], false, e.Args[2]))
	case Lookup:
		table := g.Tables[e.K]
		last := int64(len(table) - 1)
		reached := table[min(max(a.Lo, 0), last) : min(max(a.Hi, 0), last)+1]
		return Range{slices.Min(reached), slices.Max(reached)}
	default:
		return everything
	}
}

func boundBitwise(op Op, a, b Range) Range {
	switch {
	case op == And && a.Lo >= 0 && b.Lo >= 0:
		return Range{0, min(a.Hi, b.Hi)}
	case op == And && a.Lo >= 0:
		return Range{0, a.Hi}
	case op == And && b.Lo >= 0:
		return Range{0, b.Hi}
	case a.Lo >= 0 && b.Lo >= 0:
		return Range{0, int64(LowBits(bits.Len64(uint64(a.Hi | b.Hi))))}
	}
	width, _ := a.union(b).union(Range{-1, 0}).Varying()
	return signedRange(width)
}

// given bounds a node where a condition is known to hold or not to hold.
func (g *Graph) given(condition ID, holds bool, id ID) Range {
	n := g.Nodes[id]
	pair, ok := g.ordered[condition]
	if !ok {
		return n.Range
	}
	small, large := pair[0], pair[1]
	if !holds {
		small, large = large, small
	}
	r := n.Range
	switch id {
	case small:
		r.Hi = max(r.Lo, min(r.Hi, g.Nodes[large].Hi))
	case large:
		r.Lo = min(r.Hi, max(r.Lo, g.Nodes[small].Lo))
	}
	return r
}
