package word

import (
	"math"
	"math/bits"
)

// node finds or adds e. A node that can take only one value becomes that constant.
func (g *Graph) node(e Expr) ID {
	if id, ok := g.known[e]; ok {
		return id
	}
	r := g.bound(&e)
	if r.Lo == r.Hi && e.Op != Const {
		return g.constant(r.Lo)
	}
	if g.known == nil {
		g.known, g.ordered, g.clamps = map[Expr]ID{}, map[ID][2]ID{}, map[ID]clamp{}
	}
	id := ID(len(g.Nodes))
	g.Nodes, g.known[e] = append(g.Nodes, Node{e, r}), id
	return id
}

func (g *Graph) constant(v int64) ID { return g.node(Expr{Op: Const, K: v}) }

func (g *Graph) value(id ID) (int64, bool) { return g.Nodes[id].K, g.Nodes[id].Op == Const }

// commute orders the operands of a commutative operation, with a constant last.
func (g *Graph) commute(op Op, a, b ID) (e Expr, k int64, constant bool) {
	if g.Nodes[a].Op == Const || a > b && g.Nodes[b].Op != Const {
		a, b = b, a
	}
	k, constant = g.value(b)
	return Expr{Op: op, Args: [3]ID{a, b}}, k, constant
}

func (g *Graph) add(a, b ID) ID {
	e, k, constant := g.commute(Add, a, b)
	if constant && k == 0 {
		return e.Args[0]
	}
	return g.node(e)
}

func (g *Graph) sub(a, b ID) ID {
	if a == b {
		return g.constant(0)
	}
	return g.add(a, g.scale(b, -1))
}

func (g *Graph) scale(a ID, k int64) ID {
	if k == 1 {
		return a
	}
	return g.node(Expr{Op: Scale, Args: [3]ID{a}, K: k})
}

func (g *Graph) mul(a, b ID) ID {
	e, k, constant := g.commute(Mul, a, b)
	if constant {
		return g.scale(e.Args[0], k)
	}
	return g.node(e)
}

func (g *Graph) bitwise(op Op, a, b ID) ID {
	e, k, constant := g.commute(op, a, b)
	r := g.Nodes[e.Args[0]].Range
	switch {
	case a == b && op == Xor:
		return g.constant(0)
	case a == b, constant && k == 0 && op != And,
		constant && op == And && (k == -1 || r.Lo >= 0 && LowBits(bits.Len64(uint64(r.Hi)))&^uint64(k) == 0):
		return e.Args[0]
	}
	return g.node(e)
}

func (g *Graph) not(condition ID) ID { return g.bitwise(Xor, condition, g.constant(1)) }

func (g *Graph) shr(a ID, by int) ID {
	if by == 0 {
		return a
	}
	return g.node(Expr{Op: Shr, Args: [3]ID{a}, K: int64(min(by, 63))})
}

func (g *Graph) low(a ID, width int) ID { return g.bitwise(And, a, g.constant(int64(LowBits(width)))) }

func (g *Graph) bit(a ID, i int) ID { return g.low(g.shr(a, i), 1) }

// signed is the node whose value is w read as signed.
func (g *Graph) signed(w Word) ID {
	if signedRange(w.Width).covers(g.Nodes[w.Node].Range) {
		return w.Node
	}
	return g.node(Expr{Op: Wrap, Args: [3]ID{w.Node}, K: int64(w.Width)})
}

// unsigned is the node whose value is w read as unsigned; at 64 bits it can still be negative.
func (g *Graph) unsigned(w Word) ID { return g.low(w.Node, w.Width) }

// less compares signed values, giving 0 or 1.
func (g *Graph) less(a, b ID) ID {
	if _, exact := g.Nodes[a].minus(g.Nodes[b].Range); !exact {
		borrow := g.bitwise(And, g.not(g.bit(a, 0)), g.bit(b, 0))
		if k, constant := g.value(b); constant && k == 0 {
			return g.node(Expr{Op: Sign, Args: [3]ID{a}})
		}
		return g.sign(g.sub(g.sub(g.shr(a, 1), g.shr(b, 1)), borrow), a, b)
	}
	return g.sign(g.sub(a, b), a, b)
}

func (g *Graph) sign(difference, a, b ID) ID {
	id := g.node(Expr{Op: Sign, Args: [3]ID{difference}})
	if _, taken := g.ordered[id]; !taken && g.Nodes[id].Op == Sign {
		g.ordered[id] = [2]ID{a, b}
	}
	return id
}

func (g *Graph) equal(a, b ID) ID {
	if a == b {
		return g.constant(1)
	}
	e, _, _ := g.commute(Equal, a, b)
	return g.node(e)
}

// choose is b if the condition is 1 and c if it is 0. It recognizes a magnitude, and a minimum or maximum with a constant.
func (g *Graph) choose(condition, b, c ID) ID {
	n := g.Nodes[condition]
	if n.Op == Xor && g.Nodes[n.Args[1]].Range == (Range{1, 1}) {
		return g.choose(n.Args[0], c, b)
	}
	bounded := g.Nodes[b].Op == Const || g.Nodes[c].Op == Const
	if pair, ok := g.ordered[condition]; ok && bounded && (pair == [2]ID{b, c} || pair == [2]ID{c, b}) {
		return g.extreme(b, c, pair[0] == c)
	} else if ok && g.isMagnitude(pair[0], pair[1], c, b) {
		return g.abs(c)
	} else if ok && g.isMagnitude(pair[1], pair[0], b, c) {
		return g.abs(b)
	}
	return g.mux(condition, b, c)
}

// isMagnitude reports whether x is compared with zero, and the choice is between x and its negation.
func (g *Graph) isMagnitude(x, zero, kept, negated ID) bool {
	return kept == x && g.Nodes[zero].Range == Range{} && g.Nodes[negated].Expr == Expr{Op: Scale, Args: [3]ID{x}, K: -1}
}

// abs flips the bits of a negative value and adds one, which is cheaper than choosing between it and its negation.
func (g *Graph) abs(x ID) ID {
	magnitude := g.negateIf(g.less(x, g.constant(0)), x)
	if r := g.Nodes[x].Range; r.Lo > math.MinInt64 {
		g.narrow(magnitude, Range{0, max(-r.Lo, r.Hi)})
	}
	return magnitude
}

func (g *Graph) negateIf(condition, x ID) ID {
	return g.add(g.bitwise(Xor, x, g.scale(condition, -1)), condition)
}

func (g *Graph) mux(condition, b, c ID) ID {
	if k, constant := g.value(condition); b == c || constant && k != 0 {
		return b
	} else if constant {
		return c
	}
	return g.node(Expr{Op: Select, Args: [3]ID{condition, b, c}})
}

// A clamp is a node that equals another one held within bounds.
type clamp struct {
	of ID
	Range
}

// extreme is the maximum or the minimum of two signed values.
// Successive constant bounds collapse into one pair that is compared with the first value.
func (g *Graph) extreme(a, b ID, maximum bool) ID {
	e, k, constant := g.commute(Select, a, b)
	if !constant {
		if maximum {
			return g.mux(g.less(a, b), b, a)
		}
		return g.mux(g.less(a, b), a, b)
	}
	c, ok := g.clamps[e.Args[0]]
	if !ok {
		c = clamp{e.Args[0], g.Nodes[e.Args[0]].Range}
	}
	if maximum {
		c.Range = Range{max(c.Lo, k), max(c.Hi, k)}
	} else {
		c.Range = Range{min(c.Lo, k), min(c.Hi, k)}
	}
	if c.Lo == c.Hi {
		return g.constant(c.Lo)
	}
	id := c.of
	if c.Lo > g.Nodes[c.of].Lo {
		id = g.mux(g.less(c.of, g.constant(c.Lo)), g.constant(c.Lo), id)
		g.narrow(id, Range{c.Lo, math.MaxInt64})
	}
	if c.Hi < g.Nodes[c.of].Hi {
		id = g.mux(g.less(c.of, g.constant(c.Hi+1)), id, g.constant(c.Hi))
	}
	if id != c.of && g.Nodes[id].Op == Select {
		g.narrow(id, c.Range)
		g.clamps[id] = c
	}
	return id
}

// narrow records a range that holds for every input.
func (g *Graph) narrow(id ID, r Range) {
	n := &g.Nodes[id]
	n.Range = Range{max(n.Lo, r.Lo), min(n.Hi, r.Hi)}
}
