package word

import (
	"math/big"
	"math/bits"
)

// limbBits leaves room in a node for a whole column of a product.
const limbBits = 16

// A Wide is an integer of any width, as limbs that are read as unsigned, lowest first.
type Wide struct {
	limbs []ID
	Width int
}

func limbCount(width int) int { return (width + limbBits - 1) / limbBits }

func limbWidth(i, width int) int { return min(limbBits, width-i*limbBits) }

// wide keeps the low bits of each node that limb gives.
func (g *Graph) wide(width int, limb func(i int) ID) *Wide {
	w := &Wide{make([]ID, limbCount(width)), width}
	for i := range w.limbs {
		w.limbs[i] = g.low(limb(i), limbWidth(i, width))
	}
	return w
}

// Words gives the bits in pieces, lowest first.
func (w *Wide) Words() []Word {
	words := make([]Word, len(w.limbs))
	for i, limb := range w.limbs {
		words[i] = Word{limb, limbWidth(i, w.Width)}
	}
	return words
}

// FromWords makes a Wide of pieces like those that Words gives.
func (g *Graph) FromWords(width int, piece func(i, width int) Word) *Wide {
	return g.wide(width, func(i int) ID { return piece(i, limbWidth(i, width)).Node })
}

// WideConst is the low bits of v.
func (g *Graph) WideConst(v *big.Int, width int) *Wide {
	mask := big.NewInt(int64(LowBits(limbBits)))
	return g.wide(width, func(i int) ID {
		limb := new(big.Int).Rsh(v, uint(i*limbBits))
		return g.constant(limb.And(limb, mask).Int64())
	})
}

// WideValue gives a constant, read as unsigned.
func (g *Graph) WideValue(w *Wide) (*big.Int, bool) {
	v := new(big.Int)
	for i, limb := range w.limbs {
		k, constant := g.value(limb)
		if !constant {
			return nil, false
		}
		v.Or(v, new(big.Int).Lsh(big.NewInt(k), uint(i*limbBits)))
	}
	return v, true
}

// Widen gives a word's bits as a Wide.
func (g *Graph) Widen(a Word) *Wide {
	return g.wide(a.Width, func(i int) ID { return g.shr(a.Node, i*limbBits) })
}

// Narrow undoes Widen.
func (g *Graph) Narrow(a *Wide) Word {
	whole := g.constant(0)
	for i, limb := range a.limbs {
		whole = g.bitwise(Or, whole, g.scale(limb, 1<<(i*limbBits)))
	}
	return Word{whole, a.Width}
}

func (g *Graph) wideBit(a *Wide, i int) ID { return g.bit(a.limbs[i/limbBits], i%limbBits) }

// window gives so many bits of a from any position. Below it are zeros, and above zeros or its sign.
func (g *Graph) window(a *Wide, from, width int, signed bool) *Wide {
	fill := g.constant(0)
	if signed {
		fill = g.scale(g.wideBit(a, a.Width-1), -1)
	}
	limb := func(i int) ID {
		switch {
		case i < 0:
			return g.constant(0)
		case i >= len(a.limbs):
			return g.low(fill, limbBits)
		}
		return g.bitwise(Or, a.limbs[i], g.bitwise(And, fill, g.constant(int64(LowBits(limbBits)&^LowBits(limbWidth(i, a.Width))))))
	}
	within := from & (limbBits - 1)
	first := (from - within) / limbBits
	return g.wide(width, func(i int) ID {
		if within == 0 {
			return limb(first + i)
		}
		return g.bitwise(Or, g.shr(limb(first+i), within), g.scale(limb(first+i+1), 1<<(limbBits-within)))
	})
}

// WideResize truncates a, or extends it with zeros or with its sign.
func (g *Graph) WideResize(a *Wide, width int, signed bool) *Wide {
	return g.window(a, 0, width, signed)
}

// WideShift shifts left, or else right. An amount of the width or more moves every bit out.
func (g *Graph) WideShift(a, amount *Wide, left, signed bool) *Wide {
	by := func(a *Wide, n int) *Wide {
		if left {
			n = -n
		}
		return g.window(a, n, a.Width, signed)
	}
	stages, beyond := bits.Len(uint(a.Width-1)), by(a, a.Width)
	for i := range stages {
		if bit := g.wideBit(amount, i); g.Nodes[bit].Hi != 0 {
			a = g.WideSelect(Word{bit, 1}, by(a, 1<<i), a)
		}
	}
	return g.WideSelect(g.WideEqual(g.window(amount, stages, a.Width, false), g.WideConst(new(big.Int), a.Width)), a, beyond)
}

// carried adds up columns, which may be negative or larger than a limb.
func (g *Graph) carried(width int, column func(i int) ID) *Wide {
	total := g.constant(0)
	return g.wide(width, func(i int) ID {
		total = g.add(column(i), g.shr(total, limbBits))
		return total
	})
}

// WideAdd is a + b.
func (g *Graph) WideAdd(a, b *Wide) *Wide {
	return g.carried(a.Width, func(i int) ID { return g.add(a.limbs[i], b.limbs[i]) })
}

// WideSub is a - b.
func (g *Graph) WideSub(a, b *Wide) *Wide {
	return g.carried(a.Width, func(i int) ID { return g.sub(a.limbs[i], b.limbs[i]) })
}

// WideMul is a * b.
func (g *Graph) WideMul(a, b *Wide) *Wide {
	return g.carried(a.Width, func(i int) ID {
		column := g.constant(0)
		for k := range i + 1 {
			column = g.add(column, g.mul(a.limbs[k], b.limbs[i-k]))
		}
		return column
	})
}

// WideBitwise applies And, Or or Xor.
func (g *Graph) WideBitwise(op Op, a, b *Wide) *Wide {
	return g.wide(a.Width, func(i int) ID { return g.bitwise(op, a.limbs[i], b.limbs[i]) })
}

// WideSelect is a where the bit is set, else b.
func (g *Graph) WideSelect(condition Word, a, b *Wide) *Wide {
	return g.wide(a.Width, func(i int) ID { return g.mux(g.unsigned(condition), a.limbs[i], b.limbs[i]) })
}

// WideEqual is the bit a == b.
func (g *Graph) WideEqual(a, b *Wide) Word {
	same := g.constant(1)
	for i := range a.limbs {
		same = g.bitwise(And, same, g.equal(a.limbs[i], b.limbs[i]))
	}
	return Word{same, 1}
}

// WideLess is the bit a < b.
func (g *Graph) WideLess(a, b *Wide, signed bool) Word {
	borrow := g.constant(0)
	for i, x := range a.Words() {
		y := Word{b.limbs[i], x.Width}
		isTop := signed && i == len(a.limbs)-1
		borrow = g.less(g.sub(g.sub(g.ordinal(x, isTop), g.ordinal(y, isTop)), borrow), g.constant(0))
	}
	return Word{borrow, 1}
}

// WideDivRem divides, rounding toward zero. Poll is called for each bit.
func (g *Graph) WideDivRem(a, b *Wide, signed bool, poll func()) (quotient, remainder *Wide) {
	width := a.Width
	zero := g.WideConst(new(big.Int), width)
	if signed {
		negateIf := func(condition Word, x *Wide) *Wide { return g.WideSelect(condition, g.WideSub(zero, x), x) }
		aNegative, bNegative := Word{g.wideBit(a, width-1), 1}, Word{g.wideBit(b, width-1), 1}
		quotient, remainder = g.WideDivRem(negateIf(aNegative, a), negateIf(bNegative, b), false, poll)
		return negateIf(g.Xor(aNegative, bNegative), quotient), negateIf(aNegative, remainder)
	}
	// The remainder is below the divisor, so it needs no limbs where that has none.
	size := width
	for size > limbBits && g.Nodes[b.limbs[limbCount(size)-1]].Hi == 0 {
		size = (limbCount(size) - 1) * limbBits
	}
	divisor := g.WideResize(b, size+2, false)
	quotient, remainder = zero, g.WideResize(zero, size, false)
	for i := width - 1; i >= 0; i-- {
		poll()
		doubled := g.window(remainder, -1, size+2, false)
		doubled.limbs[0] = g.bitwise(Or, doubled.limbs[0], g.wideBit(a, i))
		less := g.WideSub(doubled, divisor)
		fits := g.not(g.wideBit(less, size+1))
		remainder = g.WideResize(g.WideSelect(Word{fits, 1}, less, doubled), size, false)
		quotient.limbs[i/limbBits] = g.bitwise(Or, quotient.limbs[i/limbBits], g.scale(fits, 1<<(i%limbBits)))
	}
	return quotient, g.WideResize(remainder, width, false)
}
