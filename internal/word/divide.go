package word

import "math/bits"

// DivRem divides, rounding toward zero. Division by zero gives some value: a circuit cannot stop.
func (g *Graph) DivRem(a, b Word, signed bool) (quotient, remainder Word) {
	if !signed {
		return g.divideUnsigned(a, b)
	}
	zero := g.Const(0, a.Width)
	if k, constant := g.Value(b); constant && k > 0 {
		if q, ok := g.truncated(g.signed(a), k); ok {
			rest := Word{g.sub(a.Node, g.scale(q, k)), min(bits.Len64(uint64(k-1))+1, a.Width)}
			return Word{q, a.Width}, g.Resize(rest, a.Width, true)
		}
	}
	aNegative, bNegative := g.Less(a, zero, true), g.Less(b, zero, true)
	quotient, remainder = g.divideUnsigned(g.Abs(a), g.Abs(b))
	quotient.Node = g.negateIf(g.Xor(aNegative, bNegative).Node, quotient.Node)
	remainder.Node = g.negateIf(aNegative.Node, remainder.Node)
	return quotient, remainder
}

// truncated divides a signed node by a positive constant, toward zero, without taking its magnitude.
func (g *Graph) truncated(x ID, divisor int64) (ID, bool) {
	r := g.Nodes[x].Range
	if r.Lo >= 0 {
		return 0, false
	}
	negative := g.less(x, g.constant(0))
	if divisor&(divisor-1) == 0 {
		return g.shr(g.add(x, g.mux(negative, g.constant(divisor-1), g.constant(0))), bits.TrailingZeros64(uint64(divisor))), true
	}
	// The factor is a little too large, so a negative product rounds down past the quotient, by exactly one.
	factor, shift, ok := reciprocal(max(uint64(-r.Lo), uint64(max(r.Hi, 0))), divisor)
	if !ok {
		return 0, false
	}
	return g.add(g.shr(g.scale(x, factor), shift), negative), true
}

// DivFloor divides signed words, rounding down. The remainder has the sign of b.
func (g *Graph) DivFloor(a, b Word) (quotient, remainder Word) {
	quotient = g.DivRounded(a, b, true, false)
	remainder = g.Sub(a, g.Mul(quotient, b))
	if k, constant := g.Value(b); constant && k > 0 {
		remainder.Node = g.low(remainder.Node, bits.Len64(uint64(k-1)))
	}
	return quotient, remainder
}

// DivRounded divides, rounding up or else down.
func (g *Graph) DivRounded(a, b Word, signed, up bool) Word {
	if k, constant := g.Value(b); constant && k > 0 && signed && !up {
		x := g.signed(a)
		if k&(k-1) == 0 {
			return Word{g.shr(x, bits.TrailingZeros64(uint64(k))), a.Width}
		}
		// A multiple of the divisor lifts every value above zero.
		if lo := g.Nodes[x].Lo; a.Width <= 32 || lo > -1<<32 && g.Nodes[x].Hi < 1<<32 && k < 1<<32 {
			lift := max(0, (k-1-lo)/k)
			if q, ok := g.byReciprocal(g.add(x, g.constant(lift*k)), k); ok {
				return Word{g.add(q, g.constant(-lift)), a.Width}
			}
		}
	}
	quotient, remainder := g.DivRem(a, b, signed)
	zero := g.Const(0, a.Width)
	inexact, negative := g.Not(g.Equal(remainder, zero)), g.Const(0, 1)
	if signed {
		negative = g.Xor(g.Less(a, zero, true), g.Less(b, zero, true))
	}
	if up {
		return g.Add(quotient, g.Resize(g.And(inexact, g.Not(negative)), a.Width, false))
	}
	return g.Sub(quotient, g.Resize(g.And(inexact, negative), a.Width, false))
}

// length is the number of bits that a node can need when read as unsigned.
func (g *Graph) length(id ID) int {
	r := g.Nodes[id].Range
	return bits.Len64(uint64(r.Hi | r.Lo))
}

func (g *Graph) divideUnsigned(a, b Word) (quotient, remainder Word) {
	x, d := g.unsigned(a), g.unsigned(b)
	if k, constant := g.value(d); constant && k > 0 {
		if k&(k-1) == 0 {
			by := bits.TrailingZeros64(uint64(k))
			return Word{g.low(g.shr(x, by), 64-by), a.Width}, Word{g.low(x, by), a.Width}
		}
		if q, ok := g.byReciprocal(x, k); ok {
			return Word{q, a.Width}, Word{g.low(g.sub(x, g.scale(q, k)), bits.Len64(uint64(k-1))), a.Width}
		}
	}
	q, r, size := g.constant(0), g.constant(0), g.length(d)
	for i := g.length(x) - 1; i >= 0; i-- {
		overflow := g.bit(r, 63)
		r = g.bitwise(Or, g.scale(r, 2), g.bit(x, i))
		fits := g.bitwise(Or, overflow, g.not(g.Less(Word{r, 64}, Word{d, 64}, false).Node))
		r = g.low(g.mux(fits, g.sub(r, d), r), min(size, g.length(r)))
		q = g.bitwise(Or, q, g.scale(fits, 1<<i))
	}
	return Word{q, a.Width}, Word{r, a.Width}
}

// byReciprocal divides a node that is not negative by a constant.
func (g *Graph) byReciprocal(x ID, divisor int64) (ID, bool) {
	factor, shift, ok := reciprocal(uint64(g.Nodes[x].Hi), divisor)
	if !ok || g.Nodes[x].Lo < 0 {
		return 0, false
	}
	return g.shr(g.scale(x, factor), shift), true
}

// reciprocal finds the shortest factor / 2^shift, just above 1 / divisor, that is exact up to largest.
func reciprocal(largest uint64, divisor int64) (factor int64, shift int, ok bool) {
	for shift := 1; shift < 63; shift++ {
		factor := 1<<shift/uint64(divisor) + 1
		if over, product := bits.Mul64(factor, largest); over != 0 || product>>63 != 0 {
			break
		}
		if over, drift := bits.Mul64(factor*uint64(divisor)-1<<shift, largest); over == 0 && drift>>shift == 0 {
			return int64(factor), shift, true
		}
	}
	return 0, 0, false
}

// MulHigh is the upper half of the double-width product.
func (g *Graph) MulHigh(a, b Word, signed bool) Word {
	width := a.Width
	x, y := g.Resize(a, 64, signed).Node, g.Resize(b, 64, signed).Node
	if width <= 32 {
		return Word{g.shr(g.mul(x, y), width), width}
	}
	upper := func(v ID) ID { return g.low(g.shr(v, 32), 32) }
	x0, x1, y0, y1 := g.low(x, 32), upper(x), g.low(y, 32), upper(y)
	first := g.add(g.mul(x1, y0), upper(g.mul(x0, y0)))
	second := g.add(g.mul(x0, y1), g.low(first, 32))
	high := g.add(g.mul(x1, y1), g.add(upper(first), upper(second)))
	if signed {
		high = g.sub(high, g.add(g.bitwise(And, g.shr(x, 63), y), g.bitwise(And, g.shr(y, 63), x)))
	}
	if width < 64 {
		high = g.bitwise(Or, g.scale(high, 1<<(64-width)), g.low(g.shr(second, width-32), 64-width))
	}
	return Word{high, width}
}
