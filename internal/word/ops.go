package word

import (
	"math"
	"math/bits"
	"slices"
)

// Input adds an argument.
func (g *Graph) Input(width int) Word {
	w := Word{g.node(Expr{Op: Input, K: int64(len(g.Inputs))}), width}
	if width == 1 {
		g.narrow(w.Node, Range{0, 1})
	} else {
		g.narrow(w.Node, signedRange(width))
	}
	g.Inputs = append(g.Inputs, w)
	return w
}

// Const is the low bits of v.
func (g *Graph) Const(v int64, width int) Word {
	if width == 1 {
		return Word{g.constant(v & 1), 1}
	}
	return Word{g.constant(signExtend(v, width)), width}
}

// Value gives a constant word as a signed number.
func (g *Graph) Value(w Word) (int64, bool) {
	v, constant := g.value(w.Node)
	return signExtend(v, w.Width), constant
}

// Add is a + b.
func (g *Graph) Add(a, b Word) Word { return Word{g.add(a.Node, b.Node), a.Width} }

// Sub is a - b.
func (g *Graph) Sub(a, b Word) Word { return Word{g.sub(a.Node, b.Node), a.Width} }

// Mul is a * b.
func (g *Graph) Mul(a, b Word) Word { return Word{g.mul(a.Node, b.Node), a.Width} }

// And is a & b.
func (g *Graph) And(a, b Word) Word { return Word{g.bitwise(And, a.Node, b.Node), a.Width} }

// Or is a | b.
func (g *Graph) Or(a, b Word) Word { return Word{g.bitwise(Or, a.Node, b.Node), a.Width} }

// Xor is a ^ b.
func (g *Graph) Xor(a, b Word) Word { return Word{g.bitwise(Xor, a.Node, b.Node), a.Width} }

// Not flips every bit.
func (g *Graph) Not(a Word) Word { return g.Xor(a, g.Const(-1, a.Width)) }

// Resize truncates a, or extends it with zeros or with its sign.
func (g *Graph) Resize(a Word, width int, signed bool) Word {
	switch {
	case width <= a.Width:
		return Word{a.Node, width}
	case signed:
		return Word{g.signed(a), width}
	}
	return Word{g.unsigned(a), width}
}

// ordinal is a node whose signed order is the order of a.
func (g *Graph) ordinal(a Word, signed bool) ID {
	switch {
	case signed:
		return g.signed(a)
	case a.Width < 64:
		return g.unsigned(a)
	}
	return g.bitwise(Xor, a.Node, g.constant(math.MinInt64))
}

// alike reports whether a and b have the same order signed as unsigned.
func (g *Graph) alike(a, b Word) bool {
	natural := Range{0, signedRange(a.Width).Hi}
	return natural.covers(g.Nodes[a.Node].Range) && natural.covers(g.Nodes[b.Node].Range)
}

// Less is the bit a < b.
func (g *Graph) Less(a, b Word, signed bool) Word {
	signed = signed || g.alike(a, b)
	return Word{g.less(g.ordinal(a, signed), g.ordinal(b, signed)), 1}
}

// Equal is the bit a == b.
func (g *Graph) Equal(a, b Word) Word {
	if a.Width == 1 {
		return g.Not(g.Xor(a, b))
	}
	return Word{g.equal(g.signed(a), g.signed(b)), 1}
}

// Select is a where the bit is set, else b.
func (g *Graph) Select(condition, a, b Word) Word {
	c := g.unsigned(condition)
	test := c
	if n := g.Nodes[c]; n.Op == Xor {
		test = n.Args[0]
	}
	// Choosing among the very nodes that were compared lets the comparison narrow the result.
	if pair, ok := g.ordered[test]; ok {
		a, b = g.asCompared(a, pair), g.asCompared(b, pair)
	}
	if sum, ok := g.addedIf(c, a.Node, b.Node); ok {
		return Word{sum, a.Width}
	}
	return Word{g.choose(c, a.Node, b.Node), a.Width}
}

// addedIf writes a choice between x + y and x as x plus a masked y, so that a run of such steps is
// one sum. It does not if the condition needs the sum anyway.
func (g *Graph) addedIf(condition, yes, no ID) (ID, bool) {
	sum, x := max(yes, no), min(yes, no)
	n := g.Nodes[sum]
	i := slices.Index(n.Operands(), x)
	if n.Op != Add || i < 0 || g.mayRead(condition, sum) {
		return 0, false
	}
	y, factor := n.Args[1-i], int64(1)
	if scaled := g.Nodes[y]; scaled.Op == Scale {
		y, factor = scaled.Args[0], scaled.K
	}
	if sum == no {
		condition = g.not(condition)
	}
	return g.add(x, g.scale(g.mux(condition, y, g.constant(0)), factor)), true
}

// mayRead reports whether a node depends on another, or is too far from it to tell.
func (g *Graph) mayRead(id, other ID) bool {
	const maxSteps = 64
	pending := []ID{id}
	for steps := 0; len(pending) > 0; steps++ {
		id, pending = pending[len(pending)-1], pending[:len(pending)-1]
		if id == other || steps == maxSteps {
			return true
		}
		if id > other {
			pending = append(pending, g.Nodes[id].Operands()...)
		}
	}
	return false
}

func (g *Graph) asCompared(w Word, pair [2]ID) Word {
	for _, id := range pair {
		n := g.Nodes[id]
		if n.Args[0] == w.Node && (n.Op == Wrap && int(n.K) >= w.Width ||
			n.Op == And && g.Nodes[n.Args[1]].Op == Const && bits.TrailingZeros64(^uint64(g.Nodes[n.Args[1]].K)) >= w.Width) {
			return Word{id, w.Width}
		}
	}
	return w
}

// Max is the larger of a and b.
func (g *Graph) Max(a, b Word, signed bool) Word { return g.extremeWord(a, b, signed, true) }

// Min is the smaller of a and b.
func (g *Graph) Min(a, b Word, signed bool) Word { return g.extremeWord(a, b, signed, false) }

func (g *Graph) extremeWord(a, b Word, signed, maximum bool) Word {
	signed = signed || g.alike(a, b)
	result := Word{g.extreme(g.ordinal(a, signed), g.ordinal(b, signed), maximum), a.Width}
	if !signed && a.Width == 64 {
		result.Node = g.ordinal(result, false)
	}
	return result
}

// Abs is the magnitude of a signed word, to be read as unsigned.
func (g *Graph) Abs(a Word) Word { return Word{g.abs(g.signed(a)), a.Width} }

// Power raises a signed word to the power of another. A negative power rounds toward zero.
func (g *Graph) Power(base, power Word) Word {
	one, zero := g.Const(1, base.Width), g.Const(0, base.Width)
	result, square := one, base
	for i := range min(g.length(g.unsigned(power)), max(base.Width-1, 1)) {
		result, square = g.Select(Word{g.bit(power.Node, i), 1}, g.Mul(result, square), result), g.Mul(square, square)
	}
	// Only 1 and -1 have an inverse, which is themselves.
	return g.Select(g.And(g.Less(power, zero, true), g.Not(g.Equal(g.Abs(base), one))), zero, result)
}

// Shl shifts left. An amount of the width or more gives zero.
func (g *Graph) Shl(a, amount Word) Word {
	return g.shift(a.Node, amount, func(x ID, by int) ID { return g.scale(x, int64(uint64(1)<<by)) })
}

// Shr shifts right. An amount of the width or more gives zero, or the sign in every bit.
func (g *Graph) Shr(a, amount Word, signed bool) Word {
	if signed {
		return g.shift(g.signed(a), amount, g.shr)
	}
	return g.shift(g.unsigned(a), amount, func(x ID, by int) ID { return g.low(g.shr(x, by), 64-by) })
}

func (g *Graph) shift(x ID, amount Word, by func(ID, int) ID) Word {
	n, width := g.unsigned(amount), amount.Width
	if k, constant := g.value(n); constant {
		return Word{by(x, int(min(uint64(k), uint64(width)))), width}
	}
	stages, beyond := bits.Len(uint(width-1)), by(x, width)
	for i := range stages {
		x = g.mux(g.bit(n, i), by(x, 1<<i), x)
	}
	return Word{g.mux(g.equal(g.shr(n, stages), g.constant(0)), x, beyond), width}
}

// CountOnes is the number of set bits.
func (g *Graph) CountOnes(a Word) Word {
	count := g.constant(0)
	for i := range a.Width {
		count = g.add(count, g.bit(a.Node, i))
	}
	return Word{count, a.Width}
}

// CountZeros is the number of leading, or else trailing, zero bits.
func (g *Graph) CountZeros(a Word, leading bool) Word {
	x := g.unsigned(a)
	at := func(i int) ID {
		if leading {
			i = a.Width - 1 - i
		}
		return g.not(g.bit(x, i))
	}
	// The count is a sum over groups of four bits, each a small table that is void after the first set bit.
	count, clear := g.constant(0), g.constant(1)
	for i := 0; i < a.Width; i += 4 {
		var run [4]ID
		for j := range run {
			if run[j] = g.constant(0); i+j < a.Width {
				clear = g.bitwise(And, clear, at(i+j))
				run[j] = clear
			}
		}
		// The run falls from 1 to 0 once, so its sum is odd or has its second bit set by these parities.
		odd := g.bitwise(Xor, g.bitwise(Xor, run[0], run[1]), run[2])
		count = g.add(count, g.add(g.add(odd, run[3]), g.scale(run[1], 2)))
	}
	return Word{count, a.Width}
}

// Pick is the choice at a position, which is taken to lie within the list.
func (g *Graph) Pick(position Word, choices []Word) Word {
	at, width := g.unsigned(position), choices[0].Width
	if r := g.Nodes[at].Range; r.Lo >= 0 && r.Hi < int64(len(choices)) {
		choices = choices[:r.Hi+1]
	}
	at = g.low(at, bits.Len(uint(len(choices)-1)))
	if !slices.ContainsFunc(choices, func(w Word) bool { return g.Nodes[w.Node].Op != Const }) {
		table := make([]int64, len(choices))
		for i, w := range choices {
			table[i] = g.Nodes[w.Node].K
		}
		return Word{g.lookup(at, table), width}
	}
	var tree func(choices []Word) ID
	tree = func(choices []Word) ID {
		if len(choices) == 1 {
			return choices[0].Node
		}
		i := bits.Len(uint(len(choices)-1)) - 1
		return g.mux(g.bit(at, i), tree(choices[1<<i:]), tree(choices[:1<<i]))
	}
	return Word{tree(choices), width}
}
