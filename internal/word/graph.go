// Package word holds integer programs as graphs of 64-bit nodes with proven ranges.
// Narrower integers are nodes of which only the low bits count, so extensions and most truncations vanish.
package word

import (
	"math"
	"math/bits"
)

// An ID names a node. Operands have lower IDs than their users.
type ID int32

// Op says what a node computes, modulo 2^64.
type Op uint8

// The kinds of node. A, B and C are the operands.
const (
	Const  Op = iota // K
	Input            // the K-th argument
	Add              // A + B
	Scale            // A * K
	Mul              // A * B
	And              // A & B
	Or               // A | B
	Xor              // A ^ B
	Shr              // A >> K, keeping the sign
	Wrap             // the low K bits of A, read as signed
	Sign             // 1 if A < 0, else 0
	Equal            // 1 if A == B, else 0
	Select           // B if A is 1, C if A is 0
	Lookup           // entry A of the K-th table
)

var arity = [...]int{Add: 2, Scale: 1, Mul: 2, And: 2, Or: 2, Xor: 2, Shr: 1, Wrap: 1, Sign: 1, Equal: 2, Select: 3, Lookup: 1}

// An Expr is an operation on earlier nodes.
type Expr struct {
	Op   Op
	Args [3]ID
	K    int64
}

// Operands lists the nodes that e reads.
func (e *Expr) Operands() []ID { return e.Args[:arity[e.Op]] }

// A Node is an expression with its range.
type Node struct {
	Expr
	Range
}

// A Graph is a straight-line integer program. The zero value is empty and ready.
type Graph struct {
	Nodes []Node
	// Inputs lists the arguments in order.
	Inputs []Word
	// Tables holds the entries of Lookup nodes.
	Tables [][]int64

	known   map[Expr]ID
	ordered map[ID][2]ID // the Sign nodes that stand for a < b
	clamps  map[ID]clamp
}

// A Word is an integer of 1 to 64 bits: the low bits of a node.
type Word struct {
	Node  ID
	Width int
}

// Compute applies e to the values of its operands. A position outside a table reads the nearest entry.
func (g *Graph) Compute(e *Expr, a, b, c int64) int64 {
	switch e.Op {
	case Add:
		return a + b
	case Scale:
		return a * e.K
	case Mul:
		return a * b
	case And:
		return a & b
	case Or:
		return a | b
	case Xor:
		return a ^ b
	case Shr:
		return a >> e.K
	case Wrap:
		return signExtend(a, int(e.K))
	case Sign:
		return a >> 63 & 1
	case Equal:
		if a == b {
			return 1
		}
		return 0
	case Select:
		if a != 0 {
			return b
		}
		return c
	case Lookup:
		table := g.Tables[e.K]
		return table[min(max(a, 0), int64(len(table)-1))]
	default:
		return e.K
	}
}

func signExtend(v int64, width int) int64 { return v << (64 - width) >> (64 - width) }

// LowBits is the mask of the n lowest bits.
func LowBits(n int) uint64 { return 1<<max(n, 0) - 1 }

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

// choose is b if the condition is 1 and c if it is 0. It recognizes a minimum or maximum with a constant.
func (g *Graph) choose(condition, b, c ID) ID {
	n := g.Nodes[condition]
	if n.Op == Xor && g.Nodes[n.Args[1]].Range == (Range{1, 1}) {
		return g.choose(n.Args[0], c, b)
	}
	bounded := g.Nodes[b].Op == Const || g.Nodes[c].Op == Const
	if pair, ok := g.ordered[condition]; ok && bounded && (pair == [2]ID{b, c} || pair == [2]ID{c, b}) {
		return g.extreme(b, c, pair[0] == c)
	}
	return g.mux(condition, b, c)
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
