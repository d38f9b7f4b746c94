// Package graph holds a program as packing sees it: vectors of secret elements, each an argument, an
// elementwise product, or a public linear map of other vectors.
package graph

import (
	"errors"
	"slices"

	"fhelab/compiler/ir"
)

var errHugeFactor = errors.New("a secret is combined with an integer beyond 2^53, which no plaintext modulus here holds")

// Kind says how a node's elements come about.
type Kind uint8

// The kinds of node.
const (
	Input   Kind = iota // elements of the argument Arg
	Linear              // Rows
	Product             // Left times Right
	Cast                // Left, converted by Cast
	Turn                // Left rotated by Amount
	Carried             // an argument of the body of Loop
	Outcome             // a result of Loop
)

// Node is a vector of secret elements that is computed as a whole.
type Node struct {
	Kind Kind
	Elem *ir.Type
	// Shape is how the elements were arranged in the source; it only guides the layout.
	Shape []int
	// Atoms numbers the elements.
	Atoms []int32
	// From is the source op, and Name that of the source value, if the node is one.
	From *ir.Op
	Name string
	// Stage is above that of every node read. Depth estimates the levels spent.
	Stage, Depth int

	Arg int
	// Picks lists which of the argument's elements an Input holds; nil is all.
	Picks []int32
	// Unsigned has the client read the argument's integers as unsigned ones.
	Unsigned bool

	Rows [][]Term
	// Pinned asks for the elements in order, tiled at the least power of two, with zeros between.
	Pinned bool
	// Result marks a node that the function returns.
	Result bool
	// Joined marks a node that gathers many executions of an op, along the first axis of Shape.
	Joined bool
	// Exact asks for zeros in the slots without an element. Marks are attributes for the op that
	// gives the node, which is made from Marker.
	Exact  bool
	Marks  ir.DictAttr
	Marker *ir.Op
	// Feeds is the product that has this node as a side, and so shares its layout.
	Feeds *Node

	Left, Right *Node
	Cast        *ir.Def
	Amount      *ir.Value
	Loop        *Loop
	// Within is the kept loop in which the node was made, or nil.
	Within *Loop
}

// Len counts the elements.
func (n *Node) Len() int { return len(n.Atoms) }

// Loop is a loop that stays in the program.
type Loop struct {
	From *ir.Op
	// Block is where the loop stands, and Body its new body, which has only its counter so far.
	Block, Body *ir.Block
	Bounds      []*ir.Value

	Inits, Args, Yields, Results []*Node
}

// Atom is an element of a node.
type Atom struct {
	Node  *Node
	Index int32
}

// Result is what a function returns: a node, or else a public value.
type Result struct {
	Node   *Node
	Public *ir.Value
}

// Graph is one function.
type Graph struct {
	*Code
	// Atoms is indexed by Term.Atom.
	Atoms []Atom
	// Args has what stands for each public argument: itself, or a tensor for a buffer.
	Args    []*ir.Value
	Results []Result
	// MovesSlots says that the program rotates or remaps secrets itself.
	MovesSlots bool

	forms          []Form
	terms, scratch []Term
	seen           []int32
}

// New makes an empty graph.
func New(m *ir.Module) *Graph { return &Graph{Code: newCode(m), Atoms: []Atom{{}}} }

// Grow gives a node more elements, and returns their atoms.
func (g *Graph) Grow(n *Node, count int) []int32 {
	start := len(n.Atoms)
	if n.Atoms = slices.Grow(n.Atoms, count); len(g.Atoms)+count > cap(g.Atoms) {
		g.Atoms = slices.Grow(g.Atoms, len(g.Atoms)+count)
	}
	for i := range count {
		n.Atoms = append(n.Atoms, int32(len(g.Atoms)))
		g.Atoms = append(g.Atoms, Atom{n, int32(start + i)})
	}
	return n.Atoms[start:]
}

// Sources lists the nodes that n reads, in the order in which it first does.
func (g *Graph) Sources(n *Node) (sources []*Node) {
	switch n.Kind {
	case Product:
		return []*Node{n.Left, n.Right}
	case Cast, Turn:
		return []*Node{n.Left}
	case Carried:
		return n.Loop.Inits
	case Outcome:
		return append(append(append(sources, n.Loop.Inits...), n.Loop.Args...), n.Loop.Yields...)
	}
	var last *Node
	seen := map[*Node]bool{}
	for _, row := range n.Rows {
		for _, t := range row {
			if source := g.Atoms[t.Atom].Node; source != last && source != nil && t.Coef != 0 {
				if last = source; !seen[source] {
					seen[source] = true
					sources = append(sources, source)
				}
			}
		}
	}
	return sources
}
