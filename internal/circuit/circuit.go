// Package circuit is the flat form of a CGGI program: free weighted sums, and bootstraps that apply tables.
// The synthesizer builds it, the verifier proves it, and the Rust driver runs it.
package circuit

import "fmt"

// The limits of the one parameter set in use.
const (
	// Room is the number of values below the padding bit.
	Room = 16
	// Modulus counts the padding bit too: sums wrap here.
	Modulus = 2 * Room
	// MaxNoise is the largest noise level at which the library promises its failure rate.
	MaxNoise = 15
)

// A Wire is one ciphertext. Wires are numbered in the order of the gates that make them.
type Wire int32

// A Term is one summand.
type Term struct {
	Wire   Wire
	Weight int
}

// Kind says what a gate does.
type Kind uint8

// The kinds of gate.
const (
	Input Kind = iota
	Sum
	Bootstrap
)

// A Gate makes the wire Out; a bootstrap makes one wire for each table, numbered from Out.
type Gate struct {
	Kind Kind
	Out  Wire
	// Origin is for the circuit's maker, to say what the gate came from.
	Origin int32

	Assumed Fact // Input

	Terms  []Term // Sum
	Offset int

	In Wire // Bootstrap
	Lookup
}

// A Lookup is what one bootstrap computes: tables of equal length, all read at the same position.
type Lookup struct {
	Tables [][]uint8
	// Negacyclic allows the padding bit to be set: position 16+x of the single table gives -table[x].
	Negacyclic bool
}

// Validate reports whether a single bootstrap can compute l.
func (l Lookup) Validate() error {
	if len(l.Tables) == 0 || len(l.Tables) > Room/2 {
		return fmt.Errorf("a bootstrap has 1 to %d tables, not %d", Room/2, len(l.Tables))
	}
	size := len(l.Tables[0])
	for _, table := range l.Tables {
		if len(table) != size || size == 0 {
			return fmt.Errorf("the tables of a bootstrap need one length above zero, not %d and %d", size, len(table))
		}
	}
	if most := Room / len(l.Tables); size > most {
		return fmt.Errorf("with %d tables, each may have %d entries, not %d", len(l.Tables), most, size)
	}
	if l.Negacyclic && size != Room {
		return fmt.Errorf("a negacyclic bootstrap has one table of %d entries", Room)
	}
	return nil
}

// Domain is the number of input values, from zero, for which l is defined.
func (l Lookup) Domain() int {
	if l.Negacyclic {
		return Modulus
	}
	return len(l.Tables[0])
}

// At reads a table at a position within the domain.
func (l Lookup) At(table int, position uint8) uint8 {
	if position >= Room {
		return Reduce(-int(l.Tables[table][position-Room]))
	}
	return l.Tables[table][position]
}

// Reduce gives the value of a wire that holds n.
func Reduce(n int) uint8 { return uint8(n & (Modulus - 1)) }

// A Circuit lists its gates so that each follows those it reads.
type Circuit struct {
	Gates   []Gate
	Outputs []Wire
	makers  []int32
}

// Wires is the number of wires.
func (c *Circuit) Wires() int { return len(c.makers) }

// Maker is the gate that makes w.
func (c *Circuit) Maker(w Wire) *Gate { return &c.Gates[c.makers[w]] }

// Add appends a gate and returns its first wire.
func (c *Circuit) Add(g Gate) Wire {
	g.Out = Wire(len(c.makers))
	for range g.Width() {
		c.makers = append(c.makers, int32(len(c.Gates)))
	}
	c.Gates = append(c.Gates, g)
	return g.Out
}

// Width is the number of wires that g makes.
func (g *Gate) Width() int { return max(1, len(g.Tables)) }

// Reads yields the wires that g reads.
func (g *Gate) Reads(yield func(Wire) bool) {
	if g.Kind == Bootstrap {
		yield(g.In)
		return
	}
	for _, t := range g.Terms {
		if !yield(t.Wire) {
			return
		}
	}
}

// Bootstraps counts the bootstraps, one for each however many tables it has.
func (c *Circuit) Bootstraps() int {
	n := 0
	for i := range c.Gates {
		if c.Gates[i].Kind == Bootstrap {
			n++
		}
	}
	return n
}

// Run evaluates c in the clear, on one value for each input gate.
func (c *Circuit) Run(inputs []uint8) ([]uint8, error) {
	values := make([]uint8, c.Wires())
	for i := range c.Gates {
		g := &c.Gates[i]
		if g.Kind == Input {
			values[g.Out], inputs = inputs[0], inputs[1:]
			continue
		}
		for w := g.Out; w < g.Out+Wire(g.Width()); w++ {
			if !g.compute(w, values) {
				return nil, fmt.Errorf("gate %d reads a table of %d entries at %d", i, g.Domain(), values[g.In])
			}
		}
	}
	outputs := make([]uint8, len(c.Outputs))
	for i, w := range c.Outputs {
		outputs[i] = values[w]
	}
	return outputs, nil
}

// compute sets the value of one wire of g, unless a table is read outside its domain.
func (g *Gate) compute(w Wire, values []uint8) bool {
	if g.Kind == Bootstrap {
		if int(values[g.In]) >= g.Domain() {
			return false
		}
		values[w] = g.At(int(w-g.Out), values[g.In])
		return true
	}
	total := g.Offset
	for _, t := range g.Terms {
		total += t.Weight * int(values[t.Wire])
	}
	values[w] = Reduce(total)
	return true
}

// AddWithLookup appends a sum and, if there are tables, a bootstrap of it, which gets the sum's origin.
// It returns the first wire of the last.
func (c *Circuit) AddWithLookup(sum Gate, l Lookup) Wire {
	if l.Tables == nil {
		return c.Add(sum)
	}
	g := Gate{Kind: Bootstrap, Origin: sum.Origin, Lookup: l}
	if len(sum.Terms) == 1 && sum.Terms[0].Weight == 1 && sum.Offset == 0 {
		g.In = sum.Terms[0].Wire
	} else {
		g.In = c.Add(sum)
	}
	return c.Add(g)
}
