package graph

import (
	"math"
	"slices"

	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// Term is Coef times a public value known only at run time, times an element of a node.
type Term struct {
	// Atom numbers the element; 0 stands for the number one.
	Atom int32
	// Symbol numbers the public value; 0 stands for the number one.
	Symbol int32
	Coef   float64
}

// Form is one element of a program's value, as a sum of terms. The nil form is zero.
// Its terms may be replaced by others of the same value, and are never written in place.
type Form struct {
	Terms  []Term
	merged int32 // how many terms there were when like terms were last merged
	place  int32 // for Distinct
}

// Distinct lists the secret ones of some forms once each, and gives the place of each form in that list, or -1.
func Distinct(forms []*Form) (once []*Form, places []int32) {
	once, places = make([]*Form, 0, len(forms)), make([]int32, len(forms))
	for i, f := range forms {
		if places[i] = -1; !f.Secret() {
			continue
		}
		if int(f.place) >= len(once) || once[f.place] != f {
			f.place, once = int32(len(once)), append(once, f)
		}
		places[i] = f.place
	}
	return once, places
}

// Len counts the terms.
func (f *Form) Len() int {
	if f == nil {
		return 0
	}
	return len(f.Terms)
}

// All gives the terms, also of the nil form.
func (f *Form) All() []Term {
	if f == nil {
		return nil
	}
	return f.Terms
}

// Secret reports whether any term has an atom.
func (f *Form) Secret() bool {
	return slices.ContainsFunc(f.All(), func(t Term) bool { return t.Atom != 0 })
}

// Symbolic reports whether any term has a symbol.
func (f *Form) Symbolic() bool {
	return slices.ContainsFunc(f.All(), func(t Term) bool { return t.Symbol != 0 })
}

// Number gives the form's value if it is known while compiling.
func (f *Form) Number(ring Ring) (float64, bool) {
	sum := 0.0
	for _, t := range f.All() {
		if t.Atom != 0 || t.Symbol != 0 {
			return 0, false
		}
		sum = ring.Add(sum, t.Coef)
	}
	return sum, true
}

// Ring is the arithmetic of coefficients: real numbers if 0, and otherwise integers of that width.
type Ring int

// RingOf gives the arithmetic of a type's elements.
func RingOf(t *ir.Type) Ring {
	if t = t.Elem(); t.IsFloat() {
		return 0
	}
	return Ring(t.Width())
}

// Add adds two coefficients.
func (r Ring) Add(a, b float64) float64 {
	if r == 0 {
		return a + b
	}
	return r.Int(int64(a) + int64(b))
}

// Mul multiplies two coefficients.
func (r Ring) Mul(a, b float64) float64 {
	if r == 0 {
		return a * b
	}
	return r.Int(int64(a) * int64(b))
}

// Int makes a coefficient of an integer, which must be exact.
func (r Ring) Int(v int64) float64 {
	if r != 0 {
		v = num.Signed(v, int(r))
	}
	if v > 1<<53 || v < -1<<53 {
		panic(errHugeFactor)
	}
	return float64(v)
}

// Whole reports whether multiplying by a coefficient costs no level.
func Whole(coef float64) bool { return coef == math.Trunc(coef) }

// Forms are made by the million, so they and short lists of terms come from slabs.
const slab = 1 << 10

// NewForm makes a form that owns the terms.
func (g *Graph) NewForm(terms []Term) *Form {
	if len(g.forms) == 0 {
		g.forms = make([]Form, slab)
	}
	f := &g.forms[0]
	g.forms, f.Terms = g.forms[1:], terms
	return f
}

func (g *Graph) room(n int) []Term {
	if n > slab/8 {
		return make([]Term, 0, n)
	}
	if len(g.terms) < n {
		g.terms = make([]Term, slab)
	}
	terms := g.terms[:0:n]
	g.terms = g.terms[n:]
	return terms
}

// Single makes a form of one term.
func (g *Graph) Single(t Term) *Form { return g.NewForm(append(g.room(1), t)) }

// Times multiplies a form by a number.
func (g *Graph) Times(ring Ring, f *Form, by float64) *Form {
	if by == 1 {
		return f
	}
	if by == 0 || f == nil {
		return nil
	}
	scaled := g.NewForm(AppendScaled(g.room(len(f.Terms)), ring, f, Term{Coef: by}))
	scaled.merged = f.merged
	return scaled
}

// AppendScaled appends the terms of f times a public term. If that has a symbol, f must have none.
func AppendScaled(terms []Term, ring Ring, f *Form, by Term) []Term {
	for _, t := range f.All() {
		coef := t.Coef * by.Coef
		if ring != 0 {
			coef = ring.Mul(t.Coef, by.Coef)
		}
		terms = append(terms, Term{t.Atom, t.Symbol | by.Symbol, coef})
	}
	return terms
}

// Sum adds two forms in the time that the shorter takes to copy, so that an accumulator is linear.
func (g *Graph) Sum(ring Ring, a, b *Form) *Form {
	if a.Len() < b.Len() {
		a, b = b, a
	}
	if b.Len() == 0 {
		return a
	}
	terms := a.Terms
	if n := len(terms) + len(b.Terms); n > cap(terms) {
		terms = append(g.room(n+n&^3), terms...)
	}
	sum := g.NewForm(append(terms, b.Terms...))
	a.Terms = slices.Clip(a.Terms) // the spare room is now the sum's
	if sum.merged = a.merged; len(sum.Terms) > 2*int(sum.merged)+16 {
		g.Merge(ring, sum)
	}
	return sum
}

// Merge adds up like terms, keeping the order in which they came, and drops those that cancel.
func (g *Graph) Merge(ring Ring, f *Form) {
	if f.Len() < 2 || int(f.merged) == len(f.Terms) {
		return
	}
	if goesRoundOnce(f.Terms) {
		f.merged = int32(len(f.Terms))
		return
	}
	g.seen = append(g.seen, make([]int32, len(g.Atoms)-len(g.seen))...)
	var symbolic map[[2]int32]int32
	out, twice := g.scratch[:0], false
	for _, t := range f.Terms {
		at := g.seen[t.Atom]
		if at == 0 {
			g.seen[t.Atom] = int32(len(out) + 1)
		} else if out[at-1].Symbol != t.Symbol {
			if symbolic == nil {
				symbolic = map[[2]int32]int32{}
			}
			key := [2]int32{t.Atom, t.Symbol}
			if at = symbolic[key]; at == 0 {
				symbolic[key] = int32(len(out) + 1)
			}
		}
		if at == 0 {
			out = append(out, t)
		} else {
			out[at-1].Coef, twice = ring.Add(out[at-1].Coef, t.Coef), true
		}
	}
	for _, t := range out {
		g.seen[t.Atom] = 0
	}
	if g.scratch = out; twice {
		if !slices.ContainsFunc(f.Terms, isZero) { // a zero weight stays, since it shows the shape of a stencil
			out = slices.DeleteFunc(out, isZero)
		}
		f.Terms = append(g.room(len(out)), out...)
	}
	f.merged = int32(len(f.Terms))
}

// goesRoundOnce reports whether the atoms rise, as along a row, but for one wrap and a last constant.
// No two are then the same.
func goesRoundOnce(terms []Term) bool {
	if last := len(terms) - 1; terms[last].Atom == 0 {
		terms = terms[:last]
	}
	wrapped := false
	for i := 1; i < len(terms); i++ {
		if terms[i].Atom <= terms[i-1].Atom {
			if wrapped || terms[i].Atom == 0 || terms[len(terms)-1].Atom >= terms[0].Atom {
				return false
			}
			wrapped = true
		}
	}
	return terms[0].Atom != 0
}

func isZero(t Term) bool { return t.Coef == 0 }
