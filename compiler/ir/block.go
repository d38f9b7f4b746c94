package ir

import (
	"iter"
	"slices"
	"sync/atomic"
)

// Block is a region's arguments and ops.
type Block struct {
	Args []*Value

	module      *Module
	parent      *Op
	first, last *Op
	numbered    bool
	symbols     atomic.Pointer[map[string]*Op] // atomic, since a frozen module is read by many
}

// Module is the module that the block belongs to.
func (b *Block) Module() *Module { return b.module }

// Parent is the op that holds the block.
func (b *Block) Parent() *Op { return b.parent }

// First is the first op, or nil.
func (b *Block) First() *Op { return b.first }

// Last is the last op, usually the terminator, or nil.
func (b *Block) Last() *Op { return b.last }

// Empty reports whether the block has no ops.
func (b *Block) Empty() bool { return b.first == nil }

// Ops yields the block's own ops. The op yielded may be erased, moved or replaced.
func (b *Block) Ops() iter.Seq[*Op] {
	return func(yield func(*Op) bool) {
		for op := b.first; op != nil; {
			next := op.next
			if !yield(op) {
				return
			}
			if next != nil && next.block != b && op.block == b {
				next = op.next
			}
			op = next
		}
	}
}

// Insert puts op, taking it from wherever it was, before another op, or last if that is nil.
func (b *Block) Insert(op, before *Op) {
	if op == before {
		return
	}
	op.unlink()
	op.block, op.next, b.numbered = b, before, false
	if before != nil {
		op.prev, before.prev = before.prev, op
	} else {
		op.prev, b.last = b.last, op
	}
	if op.prev != nil {
		op.prev.next = op
	} else {
		b.first = op
	}
}

// AddArg appends an argument.
func (b *Block) AddArg(t *Type) *Value {
	arg := &Value{ID: b.module.newValueID(), Type: t, block: b, index: len(b.Args)}
	b.Args = append(b.Args, arg)
	return arg
}

// RemoveArgs drops the arguments for which drop, given the old place, is true. They must be unused.
func (b *Block) RemoveArgs(drop func(i int) bool) {
	b.Args = slices.DeleteFunc(slices.Clone(b.Args), func(arg *Value) bool { return drop(arg.index) })
	for i, arg := range b.Args {
		arg.index = i
	}
}

func (b *Block) number() {
	if b.numbered {
		return
	}
	for op, i := b.first, 0; op != nil; op, i = op.next, i+1 {
		op.order = i
	}
	b.numbered = true
}
