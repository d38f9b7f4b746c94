package chebyshev

import (
	"math/bits"
	"slices"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/ir"
)

// TermAttr marks each Tk that is built, and the whole sum. Packing computes such a value as it stands,
// with zeros in its unused slots.
const TermAttr = "fhelab.polynomial"

// Depth is how many levels Build spends, which is the least possible.
func (s Series) Depth() int { return bits.Len(uint(s.Degree())) }

// Build inserts the series' value at t by the method of Paterson and Stockmeyer: about twice the
// square root of the degree in products. The degree must be at least 1.
func (s Series) Build(b *ir.Builder, t *ir.Value) *ir.Value {
	e := evaluator{b, map[int]*ir.Value{1: t}, 1 << ((s.Depth() + 1) / 2)}
	sum := e.sum(s, s.Depth())
	sum.Op().SetAttr(TermAttr, ir.UnitAttr{})
	return sum
}

type evaluator struct {
	b     *ir.Builder
	terms map[int]*ir.Value
	// babies is the degree below which a series is a plain sum of terms.
	babies int
}

func (e evaluator) number(v float64) *ir.Value { return arith.Number(e.b, e.terms[1].Type, v) }

// term gives Tk, as 2*Ti*Tj - T(i-j).
func (e evaluator) term(k int) *ir.Value {
	if k == 0 {
		return e.number(1)
	}
	if e.terms[k] == nil {
		i := 1 << (bits.Len(uint(k-1)) - 1)
		product := arith.Mul(e.b, e.term(i), e.term(k-i))
		e.terms[k] = arith.Sub(e.b, arith.Add(e.b, product, product), e.term(2*i-k))
		e.terms[k].Op().SetAttr(TermAttr, ir.UnitAttr{})
	}
	return e.terms[k]
}

func (e evaluator) add(x, y *ir.Value) *ir.Value {
	if x == nil {
		return y
	}
	if y == nil {
		return x
	}
	return arith.Add(e.b, x, y)
}

// sum gives a series' value within so many levels, or nil for zero.
func (e evaluator) sum(s Series, levels int) (sum *ir.Value) {
	s = s.Without(0)
	degree := s.Degree()
	if degree < 2 || degree < e.babies && bits.Len(uint(degree-1)) < levels {
		for k, c := range s {
			if c != 0 && k == 0 {
				sum = e.number(c)
			} else if c != 0 {
				sum = e.add(sum, arith.Mul(e.b, e.term(k), e.number(c)))
			}
		}
		return sum
	}
	n := 1 << (s.Depth() - 1)
	quotient, rest := slices.Clone(s[n:]), slices.Clone(s[:n])
	for k := 1; k < len(quotient); k++ {
		rest[n-k] -= quotient[k]
		quotient[k] *= 2
	}
	return e.add(e.sum(rest, levels), arith.Mul(e.b, e.sum(quotient, levels-1), e.term(n)))
}
