package packing

import (
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/ir"
	"fhelab/passes/packing/internal/graph"
	"fhelab/passes/packing/internal/layout"
)

// body is the new body of a function.
type body struct {
	f    *ir.Op
	g    *graph.Graph
	plan *layout.Plan
}

// install puts the new ops in the place of the old.
func (b *body) install(returned []*ir.Value) {
	block := b.f.Body()
	last := block.Last()
	for i, v := range returned {
		if v.Op() != nil && v.Name == "" && len(returned) == last.NumOperands() {
			v.Name = last.Operand(i).Name
		}
	}
	ir.AtEnd(b.g.Entry).From(last).Op(fn.Return, returned, nil)
	for !block.Empty() {
		block.Last().Erase()
	}
	for op := range b.g.Entry.Ops() {
		block.Insert(op, nil)
	}
	b.g.Discard()
}
