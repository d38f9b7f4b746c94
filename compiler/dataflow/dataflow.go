// Package dataflow is the sparse forward solver that the analyses share.
package dataflow

import "fhelab/compiler/ir"

// Edges lists how an op with regions, or a call, passes values on unchanged: from a loop's initial
// values and its yield to its arguments and results, say.
type Edges func(op *ir.Op, edge func(from, to *ir.Value))

var edges = ir.NewSlot[Edges]()

// Forwards gives an op its edges.
func Forwards(e Edges) ir.Part { return edges.Set(e) }

// EdgesOf gives an op's edges, or nil.
func EdgesOf(def *ir.Def) Edges { return edges.Of(def) }

// Analysis describes facts of type F.
type Analysis[F any] struct {
	// Start gives the fact of a block argument that no edge leads to, or that a caller outside may set.
	Start func(arg *ir.Value) F
	// Transfer gives facts to op's results, and to its regions' arguments if it likes, through set.
	// It is called once all operands have facts, and again when one changes. Ops with edges come here
	// too, for what the edges do not say, such as the effect of a condition.
	Transfer func(op *ir.Op, in []F, set func(v *ir.Value, fact F))
	// Join merges a new fact into an old one and reports a change. Changes counts the earlier changes
	// of this value, so that a lattice of unbounded height can widen.
	Join func(old, fact F, changes int) (F, bool)
}

// Facts holds a solution.
type Facts[F any] struct {
	facts   []F
	changes []int32 // 0 where there is no fact
}

// Of gives a value's fact; it is F's zero value for one that nothing reaches, or that was made later.
func (f Facts[F]) Of(v *ir.Value) (fact F) {
	if v.ID < len(f.facts) {
		fact = f.facts[v.ID]
	}
	return fact
}

type solver[F any] struct {
	Analysis[F]
	Facts[F]
	targets map[*ir.Value][]*ir.Value
	queue   []*ir.Op
	queued  []bool
}

// Solve finds the facts of every value of a module.
func Solve[F any](m *ir.Module, a Analysis[F]) Facts[F] {
	s := &solver[F]{Analysis: a, Facts: Facts[F]{make([]F, m.NumValues()), make([]int32, m.NumValues())},
		targets: map[*ir.Value][]*ir.Value{}, queued: make([]bool, m.NumOps())}
	reached := make([]bool, m.NumValues())
	var args []*ir.Value
	for op := range m.Top.Walk() {
		s.enqueue(op)
		if e := edges.Of(op.Def); e != nil {
			e(op, func(from, to *ir.Value) { s.targets[from], reached[to.ID] = append(s.targets[from], to), true })
		}
		for _, region := range op.Regions {
			args = append(args, region.Args...)
		}
	}
	for _, arg := range args {
		owner := arg.Block().Parent()
		if !reached[arg.ID] || owner.Def.Has(ir.Isolated) && owner.StringAttr("sym_visibility") != "private" {
			s.set(arg, a.Start(arg))
		}
	}
	s.drain()
	return s.Facts
}

func (s *solver[F]) enqueue(op *ir.Op) {
	if !s.queued[op.ID] {
		s.queued[op.ID], s.queue = true, append(s.queue, op)
	}
}

func (s *solver[F]) set(v *ir.Value, fact F) {
	if changes := s.changes[v.ID]; changes > 0 {
		var changed bool
		if fact, changed = s.Join(s.facts[v.ID], fact, int(changes-1)); !changed {
			return
		}
	}
	s.facts[v.ID] = fact
	s.changes[v.ID]++
	for use := range v.Uses() {
		s.enqueue(use.Op)
	}
	for _, target := range s.targets[v] {
		s.set(target, fact)
	}
}

func (s *solver[F]) drain() {
	var in []F
	set := s.set
	for len(s.queue) > 0 {
		op := s.queue[0]
		s.queue, s.queued[op.ID], in = s.queue[1:], false, in[:0]
		for i := range op.NumOperands() {
			if id := op.Operand(i).ID; s.changes[id] > 0 {
				in = append(in, s.facts[id])
			}
		}
		if len(in) == op.NumOperands() {
			s.Transfer(op, in, set)
		}
	}
}
