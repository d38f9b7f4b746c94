// Package graph runs a dataflow graph of small tasks on limbs, on all cores,
// reusing each limb's memory as soon as its last reader is done.
package graph

import (
	"context"

	"fhelab/backends/lattigo/internal/limb"
)

// Ref names a limb of a graph.
type Ref int32

// Zero is the limb of zeros, which every graph has.
const Zero Ref = 0

// Call is what a task works on. Out and Scratch hold rubbish at first.
type Call struct {
	Context context.Context
	In, Out []limb.Limb
	Scratch limb.Limb
	terms   []limb.Term
}

// Terms pairs the first inputs with factors, in memory that the next call reuses.
func (c *Call) Terms(factors []limb.Limb) []limb.Term {
	c.terms = c.terms[:0]
	for i, y := range factors {
		c.terms = append(c.terms, limb.Term{X: c.In[i], Y: y})
	}
	return c.terms
}

// Task computes limbs from limbs, and changes no input.
type Task struct {
	Tag  int32 // the account that its time goes to
	run  func(*Call) error
	in   []Ref
	out  []Ref
	kept bool

	id      int32
	waits   int32   // inputs that another task makes
	readers []int32 // once for each such input of theirs
}

// Graph is a set of tasks. Of two that are ready, the one added first runs first.
type Graph struct {
	n        int
	tasks    []*Task
	producer []*Task // by Ref; nil for a given limb
	uses     []int32 // by Ref
	given    map[Ref]limb.Limb
}

// New returns an empty graph on limbs of n words.
func New(n int) *Graph {
	g := &Graph{n: n, given: map[Ref]limb.Limb{}}
	g.Given(make(limb.Limb, n))
	return g
}

// Given adds a limb that the caller owns, and may fill between runs.
func (g *Graph) Given(l limb.Limb) Ref {
	g.producer = append(g.producer, nil)
	ref := Ref(len(g.producer) - 1)
	g.given[ref] = l
	return ref
}

// Add adds a task with no inputs or outputs yet. It runs only if one that is kept needs it.
func (g *Graph) Add(tag int32, run func(*Call) error) *Task {
	t := &Task{Tag: tag, run: run}
	g.tasks = append(g.tasks, t)
	return t
}

// Extend gives a task more inputs and outputs, and returns the new outputs.
func (g *Graph) Extend(t *Task, in []Ref, outputs int) []Ref {
	t.in = append(t.in, in...)
	for range outputs {
		t.out = append(t.out, Ref(len(g.producer)))
		g.producer = append(g.producer, t)
	}
	return t.out[len(t.out)-outputs:]
}

// Keep marks a task as wanted for its effect.
func (t *Task) Keep() { t.kept = true }

// Seal drops the tasks that nothing kept depends on, and readies the graph to run.
func (g *Graph) Seal() {
	var pending []*Task
	for _, t := range g.tasks {
		if t.kept {
			pending = append(pending, t)
		}
	}
	for len(pending) > 0 {
		t := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		for _, ref := range t.in {
			if p := g.producer[ref]; p != nil && !p.kept {
				p.kept, pending = true, append(pending, p)
			}
		}
	}
	live := g.tasks[:0]
	g.uses = make([]int32, len(g.producer))
	for _, t := range g.tasks {
		if !t.kept {
			continue
		}
		t.id, live = int32(len(live)), append(live, t)
		for _, ref := range t.in {
			if p := g.producer[ref]; p != nil {
				g.uses[ref]++
				t.waits++
				p.readers = append(p.readers, t.id)
			}
		}
	}
	g.tasks = live
}

// Len returns the number of tasks.
func (g *Graph) Len() int { return len(g.tasks) }
