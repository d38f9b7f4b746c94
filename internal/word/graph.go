// Package word holds integer programs as graphs of 64-bit nodes with proven ranges.
// Narrower integers are nodes of which only the low bits count, so extensions and most truncations vanish.
package word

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
