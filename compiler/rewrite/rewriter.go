// Package rewrite applies local patterns to a module until none matches.
package rewrite

import (
	"context"
	"slices"

	"fhelab/compiler/ir"
)

// Pattern is one named rule.
type Pattern struct {
	Name string
	// Root is the kind of op that it applies to; nil is any.
	Root *ir.Def
	// Apply reports whether it changed anything. It builds in front of op, and changes other ops only
	// through the Rewriter.
	Apply func(r *Rewriter, op *ir.Op) bool
}

var canonical = ir.NewSlot[[]Pattern]()

// Simplify gives an op a pattern that the canonicalize pass applies.
func Simplify(name string, apply func(r *Rewriter, op *ir.Op) bool) ir.Part {
	return canonical.Update(func(def *ir.Def, held []Pattern) []Pattern { return append(held, Pattern{name, def, apply}) })
}

// Rewriter is a Builder that also learns which ops are worth another look.
type Rewriter struct {
	*ir.Builder
	queue  []*ir.Op
	queued []bool // by op ID
}

func (r *Rewriter) visit(op *ir.Op) {
	if op == nil {
		return
	}
	if missing := op.ID + 1 - len(r.queued); missing > 0 {
		r.queued = append(r.queued, make([]bool, missing)...)
	}
	if !r.queued[op.ID] {
		r.queued[op.ID] = true
		r.queue = append(r.queue, op)
	}
}

func (r *Rewriter) visitUsers(v *ir.Value) {
	for use := range v.Uses() {
		if r.visit(use.Op); use.Op.Def.Has(ir.Terminator) {
			r.visit(use.Op.Parent())
		}
	}
}

func (r *Rewriter) visitOperands(op *ir.Op) {
	for inner := range op.Walk() {
		for i := range inner.NumOperands() {
			r.visit(inner.Operand(i).Op())
		}
	}
}

// Replace is Op.Replace. It returns true, so that a pattern can end with it.
func (r *Rewriter) Replace(op *ir.Op, values ...*ir.Value) bool {
	for _, result := range op.Results {
		r.visitUsers(result)
	}
	r.visitOperands(op)
	op.Replace(values...)
	return true
}

// ReplaceUses is Value.ReplaceUses.
func (r *Rewriter) ReplaceUses(old, with *ir.Value) {
	r.visitUsers(old)
	r.visit(old.Op())
	old.ReplaceUses(with)
}

// Erase removes an op whose results are unused, and returns true.
func (r *Rewriter) Erase(op *ir.Op) bool {
	r.visitOperands(op)
	op.Erase()
	return true
}

// Update calls change, which alters op in place, and returns true.
func (r *Rewriter) Update(op *ir.Op, change func()) bool {
	r.visitOperands(op)
	change()
	r.visit(op)
	for _, result := range op.Results {
		r.visitUsers(result)
	}
	return true
}

// Apply rewrites the ops inside root until no pattern matches, and erases unused pure ops on the way.
func Apply(ctx context.Context, root *ir.Op, patterns ...Pattern) error {
	return run(ctx, root, func(*ir.Def) []Pattern { return patterns })
}

// Canonicalize is Apply with constant folding, each op's own patterns, and any others given.
func Canonicalize(ctx context.Context, root *ir.Op, more ...Pattern) error {
	first := []Pattern{Folding(ctx, root.Body().Module())}
	return run(ctx, root, func(def *ir.Def) []Pattern { return slices.Concat(first, canonical.Of(def), more) })
}

func run(ctx context.Context, root *ir.Op, patternsFor func(*ir.Def) []Pattern) error {
	r := &Rewriter{}
	for op := range root.Walk() {
		r.visit(op)
	}
	byDef := map[*ir.Def][]Pattern{}
	fuel := 100*len(r.queue) + 1_000_000
	for len(r.queue) > 0 {
		op := r.queue[0]
		r.queue, r.queued[op.ID] = r.queue[1:], false
		if err := ctx.Err(); err != nil {
			return err
		}
		if op == root || op.Block() == nil {
			continue
		}
		if IsDead(op) {
			r.Erase(op)
			continue
		}
		patterns, known := byDef[op.Def]
		if !known {
			patterns = slices.DeleteFunc(slices.Clone(patternsFor(op.Def)), func(p Pattern) bool { return p.Root != nil && p.Root != op.Def })
			byDef[op.Def] = patterns
		}
		for _, pattern := range patterns {
			r.Builder = ir.Before(op).FromPattern(op, pattern.Name)
			if r.Made = r.visit; !pattern.Apply(r, op) {
				continue
			}
			if fuel--; fuel < 0 {
				return op.Errorf("is rewritten without end, last by the pattern '%s'", pattern.Name)
			}
			break
		}
	}
	return nil
}

// IsDead reports whether op can be erased.
func IsDead(op *ir.Op) bool { return !op.Def.Has(ir.Terminator) && !op.Used() && op.IsPure() }

// EraseDead erases the unused pure ops inside root, in one sweep.
func EraseDead(root *ir.Op) {
	for _, region := range root.Regions {
		for op := region.Last(); op != nil; {
			previous := op.Prev()
			if IsDead(op) {
				op.Erase()
			} else {
				EraseDead(op)
			}
			op = previous
		}
	}
}
