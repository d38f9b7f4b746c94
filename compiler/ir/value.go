package ir

import (
	"iter"

	"fhelab/compiler/diag"
)

// Value is the result of an op or the argument of a block.
type Value struct {
	// ID is below Module.NumValues, so side tables can be slices. Module.Clone renumbers.
	ID   int
	Type *Type
	// Name is what the source called it, without "%"; the printer keeps it where it can.
	Name string

	op    *Op
	block *Block
	index int
	uses  *Use
}

// Op is the op that defines v; it is nil for a block argument.
func (v *Value) Op() *Op { return v.op }

// DefinedBy gives the op that defines v if it is of that kind, and otherwise nil.
func (v *Value) DefinedBy(def *Def) *Op {
	if v.op != nil && v.op.Def == def {
		return v.op
	}
	return nil
}

// Index is v's place among its op's results or its block's arguments.
func (v *Value) Index() int { return v.index }

// Block is the block in which v is defined.
func (v *Value) Block() *Block {
	if v.op != nil {
		return v.op.block
	}
	return v.block
}

// Pos is the position of the op that defines v, or that holds its block.
func (v *Value) Pos() diag.Pos {
	if v.op != nil {
		return v.op.Pos
	}
	return v.block.parent.Pos
}

// Constant gives v's scalar or *num.Tensor if a constant defines it, and otherwise nil.
func (v *Value) Constant() any {
	if v.op == nil || !v.op.Def.Has(ConstantLike) {
		return nil
	}
	switch value := v.op.Attr("value").(type) {
	case NumberAttr:
		return value.Value
	case *DenseAttr:
		return value.Tensor
	}
	return nil
}

// Used reports whether anything uses v.
func (v *Value) Used() bool { return v.uses != nil }

// OnlyUse gives v's use if it has exactly one, and otherwise nil.
func (v *Value) OnlyUse() *Use {
	if v.uses != nil && v.uses.next == nil {
		return v.uses
	}
	return nil
}

// Uses yields v's uses in no particular order. The one yielded may be changed.
func (v *Value) Uses() iter.Seq[*Use] {
	return func(yield func(*Use) bool) {
		for use := v.uses; use != nil; {
			next := use.next
			if !yield(use) {
				return
			}
			use = next
		}
	}
}

// ReplaceUses points every use of v at another value.
func (v *Value) ReplaceUses(with *Value) {
	for v != with && v.uses != nil {
		v.uses.Set(with)
	}
}

// Use is one operand of an op.
type Use struct {
	Op    *Op
	Index int

	value *Value
	next  *Use
	prev  **Use
}

// Value is what the operand reads.
func (u *Use) Value() *Value { return u.value }

// Set makes the operand read another value.
func (u *Use) Set(v *Value) {
	if u.value != nil {
		if *u.prev = u.next; u.next != nil {
			u.next.prev = u.prev
		}
	}
	if u.value = v; v == nil {
		return
	}
	if u.next, u.prev = v.uses, &v.uses; u.next != nil {
		u.next.prev = &u.next
	}
	v.uses = u
}

// TypesOf lists the types of values.
func TypesOf(values []*Value) []*Type {
	types := make([]*Type, len(values))
	for i, v := range values {
		types[i] = v.Type
	}
	return types
}
