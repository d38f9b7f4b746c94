package plan

import (
	"math"
	"math/big"

	"fhelab/internal/rlwekit"
	"fhelab/internal/tape"
)

// sum is a run of additions, negations and plaintext products, gathered so that it
// takes one pass over its operands and one modular reduction.
type sum struct {
	terms   []term
	addends []plaintext
	entries []tape.Value // those that it stands for
}

// term is a ciphertext times a scalar, or times a plaintext if weight.Plaintext is set.
type term struct {
	value  tape.Value
	scalar *big.Int
	weight plaintext
}

// plaintext is a vector at its exact scale.
type plaintext struct {
	*tape.Plaintext
	scale    rlwekit.Scale
	negative bool
	user     tape.Value
}

// maxTerms ends a sum, so that a long one does not keep all its operands in memory.
const maxTerms = 128

var one = big.NewInt(1)

// facts is what the analysis finds out about one entry.
type facts struct {
	source tape.Value // the entry itself, or the one of which it is a copy or a lower view
	level  int        // the highest level at which it is read; -1 if it is not
	uses   int
	// settled says that something needs both polynomials divided by the special
	// primes. If nothing does, a key switch may leave that division to a later sum.
	settled     bool
	lazy        bool // sums take it undivided
	rescaled    bool
	summed      int // how many terms read it
	switchLevel int // the highest level at which it is rotated
	sum         *sum
}

// analysis holds the facts of a tape, of which some entries are outputs.
type analysis struct {
	tape      *tape.Tape
	scales    []tape.Scaling
	facts     []facts
	keyLevels map[int]int // by step
}

func analyse(t *tape.Tape, scales []tape.Scaling, outputs []tape.Value) *analysis {
	a := &analysis{tape: t, scales: scales, facts: make([]facts, len(t.Entries)), keyLevels: map[int]int{}}
	for i := range a.facts {
		v := tape.Value(i)
		a.facts[v] = facts{source: v, level: -1}
		if a.isView(v) {
			a.facts[v].source = a.facts[t.Entries[v].A].source
		}
	}
	for _, v := range outputs {
		a.read(v, t.Entries[v].Level).settled = true
	}
	a.findLevels()
	for i := range a.facts {
		if a.facts[i].level >= 0 {
			a.gather(tape.Value(i))
		}
	}
	a.chooseLazy()
	return a
}

// isView reports whether an entry needs no work.
func (a *analysis) isView(v tape.Value) bool {
	switch e := &a.tape.Entries[v]; e.Op {
	case tape.Rotate:
		return e.Step == 0
	case tape.Relinearize:
		return a.tape.Entries[e.A].Degree == 1
	case tape.Drop:
		if a.tape.Params.Scheme == rlwekit.BFV {
			return e.Level == a.tape.Entries[e.A].Level
		}
		return a.scales[v].Factor == rlwekit.Scale{}
	}
	return false
}

// of returns the facts of the entry that holds v's limbs.
func (a *analysis) of(v tape.Value) *facts { return &a.facts[a.facts[v].source] }

func (a *analysis) read(v tape.Value, level int) *facts {
	f := a.of(v)
	f.level = max(f.level, level)
	f.uses++
	return f
}

// findLevels moves level drops as early as they can go: an entry is computed only
// at the level at which it is read.
func (a *analysis) findLevels() {
	invariant := a.tape.Params.Scheme == rlwekit.BFV
	for v := len(a.facts) - 1; v >= 0; v-- {
		e, level := &a.tape.Entries[v], a.facts[v].level
		if level < 0 {
			continue
		}
		switch {
		case e.Op == tape.Bootstrap:
			a.read(e.A, 0).settled = true
		case e.Op == tape.Drop && invariant:
			a.read(e.A, a.tape.Entries[e.A].Level).rescaled = true
		case e.Op == tape.Rescale || e.Op == tape.Drop:
			a.read(e.A, e.Level+1).rescaled = true
		case e.Op == tape.Rotate:
			f := a.read(e.A, level)
			f.switchLevel = max(f.switchLevel, level)
		default:
			for _, operand := range e.Operands() {
				if f := a.read(operand, level); e.Op == tape.Mul {
					f.settled = true
				}
			}
		}
	}
	for v, f := range a.facts {
		if e := &a.tape.Entries[v]; f.level >= 0 && e.Op == tape.Rotate {
			a.keyLevels[e.Step] = max(a.keyLevels[e.Step], a.of(e.A).switchLevel)
		} else if f.level >= 0 && e.Op == tape.Relinearize {
			a.keyLevels[relinearization] = max(a.keyLevels[relinearization], f.level)
		}
	}
}

// gather gives a linear entry its sum, taking over those of operands that only it reads.
func (a *analysis) gather(v tape.Value) {
	e, scaling := &a.tape.Entries[v], a.scales[v]
	single := func(of tape.Value, scalar *big.Int) *sum {
		return &sum{terms: []term{{value: a.facts[of].source, scalar: scalar}}}
	}
	take := func(of tape.Value) *sum {
		if scaling.Factor.Residue != 0 && of == scaling.Corrected {
			return single(of, a.scalar(nil, scaling.Factor))
		}
		f := a.of(of)
		if s := f.sum; s != nil && f.uses == 1 && len(s.terms)+len(s.addends) < maxTerms {
			f.sum, f.level = nil, -1
			return s
		}
		return single(of, one)
	}
	var s *sum
	switch e.Op {
	case tape.Trivial:
		s = &sum{addends: []plaintext{{e.Plain, scaling.Scale, false, v}}}
	case tape.Add:
		s = take(e.A).plus(take(e.B))
	case tape.Sub:
		s = take(e.A).plus(take(e.B).negated())
	case tape.Negate:
		s = take(e.A).negated()
	case tape.AddPlain, tape.SubPlain:
		s = take(e.A)
		s.addends = append(s.addends, plaintext{e.Plain, scaling.Scale, e.Op == tape.SubPlain, v})
	case tape.MulPlain:
		if e.Plain.Constant {
			s = single(e.A, a.scalar(e.Plain, scaling.Factor))
		} else {
			s = &sum{terms: []term{{value: a.facts[e.A].source, weight: plaintext{e.Plain, scaling.Factor, false, v}}}}
		}
	default:
		return
	}
	s.entries = append(s.entries, v)
	a.facts[v].sum = s
}

// scalar returns the integer that stands for a constant vector, or for 1 if there is none.
func (a *analysis) scalar(p *tape.Plaintext, scale rlwekit.Scale) *big.Int {
	if a.tape.Params.Scheme == rlwekit.CKKS {
		x := scale.Real
		if p != nil {
			x *= p.Reals[0]
		}
		out, _ := big.NewFloat(math.Round(x)).Int(nil)
		return out
	}
	t := a.tape.Params.T
	x := new(big.Int).SetUint64(scale.Residue)
	if p != nil {
		x.Mod(x.Mul(x, big.NewInt(p.Ints[0])), new(big.Int).SetUint64(t))
	}
	return x.SetInt64(rlwekit.Centre(x.Uint64(), t))
}

func (s *sum) plus(other *sum) *sum {
	if len(other.entries) > len(s.entries) {
		s, other = other, s
	}
	s.terms = append(s.terms, other.terms...)
	s.addends = append(s.addends, other.addends...)
	s.entries = append(s.entries, other.entries...)
	return s
}

func (s *sum) negated() *sum {
	for i := range s.terms {
		if t := &s.terms[i]; t.scalar != nil {
			t.scalar = new(big.Int).Neg(t.scalar)
		} else {
			t.weight.negative = !t.weight.negative
		}
	}
	for i := range s.addends {
		s.addends[i].negative = !s.addends[i].negative
	}
	return s
}

// productCost is the time of one plaintext product on one limb, over that of
// dividing one limb by the special primes.
const productCost = 0.06

// chooseLazy decides which key switches leave the division by the special primes
// to the sums that read them (double hoisting). That trades a division per switch
// for one per sum, and for products on the special limbs as well. Switches that
// meet in a sum are decided together.
func (a *analysis) chooseLazy() {
	group := make([]tape.Value, len(a.facts))
	for i := range group {
		group[i] = tape.Value(i)
	}
	find := func(v tape.Value) tape.Value {
		for ; group[v] != v; v = group[v] {
			group[v] = group[group[v]]
		}
		return v
	}
	switches := func(v tape.Value) bool {
		op := a.tape.Entries[v].Op
		return (op == tape.Rotate || op == tape.Relinearize) && !a.facts[v].settled
	}
	special := float64(len(a.tape.Params.P))
	gain := make([]float64, len(a.facts))
	for v, f := range a.facts {
		if f.sum == nil {
			continue
		}
		first, limbs := tape.None, float64(f.level+1)+special
		for _, t := range f.sum.terms {
			operand := &a.facts[t.value]
			if operand.summed++; !switches(t.value) {
				continue
			}
			if operand.summed == 1 {
				gain[t.value] += limbs
			}
			if first == tape.None {
				first = t.value
			}
			group[find(t.value)] = find(first)
		}
		if first == tape.None {
			continue
		}
		division := 0.5 // only the polynomial that is decomposed next
		if a.facts[v].settled {
			division = 0.99
		} else if f.rescaled {
			division = 0.3 // the rescale divides anyway
		}
		gain[first] -= division*limbs + productCost*special*float64(len(f.sum.terms))
	}
	total := make([]float64, len(a.facts))
	for v := range gain {
		total[find(tape.Value(v))] += gain[v]
	}
	for i := range a.facts {
		v, f := tape.Value(i), &a.facts[i]
		f.lazy = switches(v) && total[find(v)] > 0 || f.sum != nil && !f.settled && f.summed == 1
	}
}
