// Package ir is the compiler's program representation: MLIR's ops, values, types and attributes,
// with one block to a region.
package ir

import (
	"errors"
	"iter"
	"slices"

	"fhelab/compiler/diag"
)

// Op is one operation.
type Op struct {
	Def *Def
	// ID names the op in every step that keeps it. It is above 0 and below Module.NumOps.
	ID      int
	Pos     diag.Pos
	Results []*Value
	Attrs   DictAttr
	// Regions have one block each. An absent region is a block with no ops.
	Regions []*Block
	// Origin is nil for an op that was parsed.
	Origin *Origin

	operands   []Use
	block      *Block
	prev, next *Op
	order      int
}

// Origin says how an op came to be.
type Origin struct {
	Pass    string
	Pattern string // empty if the pass has no patterns
	From    int    // the ID of the op of the step before that it was made from, or 0
}

// Name is the op's full name, such as "arith.addi".
func (op *Op) Name() string { return op.Def.Name }

// Result is the first result.
func (op *Op) Result() *Value { return op.Results[0] }

// NumOperands counts the operands.
func (op *Op) NumOperands() int { return len(op.operands) }

// Operand gives one operand.
func (op *Op) Operand(i int) *Value { return op.operands[i].value }

// Operands gives a fresh list of the operands.
func (op *Op) Operands() []*Value {
	values := make([]*Value, len(op.operands))
	for i := range values {
		values[i] = op.operands[i].value
	}
	return values
}

// SetOperand changes one operand.
func (op *Op) SetOperand(i int, v *Value) { op.operands[i].Set(v) }

// SetOperands changes all operands, and their number.
func (op *Op) SetOperands(values []*Value) {
	for i := range op.operands {
		op.operands[i].Set(nil)
	}
	op.operands = make([]Use, len(values))
	for i, v := range values {
		op.operands[i] = Use{Op: op, Index: i}
		op.operands[i].Set(v)
	}
}

// Attr gives an attribute, or nil.
func (op *Op) Attr(name string) Attr { return op.Attrs.Get(name) }

// SetAttr sets an attribute, or removes it if value is nil.
func (op *Op) SetAttr(name string, value Attr) { op.Attrs = op.Attrs.With(name, value) }

// IntAttr gives an integer attribute, or 0.
func (op *Op) IntAttr(name string) int64 {
	v, _ := AsInt(op.Attr(name))
	return v
}

// IntsAttr gives a list of integers, or nil.
func (op *Op) IntsAttr(name string) []int {
	v, _ := AsInts(op.Attr(name))
	return v
}

// StringAttr gives a string or symbol attribute, or "".
func (op *Op) StringAttr(name string) string {
	v, _ := AsString(op.Attr(name))
	return v
}

// Body is the first region.
func (op *Op) Body() *Block { return op.Regions[0] }

// Block is the block that holds op; it is nil once op is erased.
func (op *Op) Block() *Block { return op.block }

// Parent is the op whose region holds op, or nil.
func (op *Op) Parent() *Op {
	if op.block == nil {
		return nil
	}
	return op.block.parent
}

// Next is the following op of the block, or nil.
func (op *Op) Next() *Op { return op.next }

// Prev is the preceding op of the block, or nil.
func (op *Op) Prev() *Op { return op.prev }

// AncestorIn gives op, or the op around it, that stands directly in block; nil if there is none.
func (op *Op) AncestorIn(block *Block) *Op {
	for op != nil && op.block != block {
		op = op.Parent()
	}
	return op
}

// Encloses reports whether v is defined inside one of op's regions.
func (op *Op) Encloses(v *Value) bool {
	for around := v.Block().parent; around != nil; around = around.Parent() {
		if around == op {
			return true
		}
	}
	return false
}

// Captures yields the values from outside that op's regions use, once for each use.
func (op *Op) Captures() iter.Seq[*Value] {
	return func(yield func(*Value) bool) {
		for inner := range op.Walk() {
			for i := 0; inner != op && i < len(inner.operands); i++ {
				if v := inner.Operand(i); !op.Encloses(v) && !yield(v) {
					return
				}
			}
		}
	}
}

// Before reports whether op precedes another op of its block. The first call after an insertion
// walks the block.
func (op *Op) Before(other *Op) bool {
	op.block.number()
	return op.order < other.order
}

// Used reports whether any result is used.
func (op *Op) Used() bool {
	for _, result := range op.Results {
		if result.Used() {
			return true
		}
	}
	return false
}

// Walk yields op and then the ops inside it, in the order of the text. The op yielded may be erased
// or replaced; ops inserted right after it are passed over.
func (op *Op) Walk() iter.Seq[*Op] {
	return func(yield func(*Op) bool) { op.walk(yield) }
}

func (op *Op) walk(yield func(*Op) bool) bool {
	attached := op.block != nil
	if !yield(op) {
		return false
	}
	if attached && op.block == nil {
		return true
	}
	for _, region := range op.Regions {
		for inner := range region.Ops() {
			if !inner.walk(yield) {
				return false
			}
		}
	}
	return true
}

// Erase removes op and all inside it. Nothing outside may still use its results.
func (op *Op) Erase() {
	for _, region := range op.Regions {
		for region.last != nil {
			region.last.Erase()
		}
	}
	for i := range op.operands {
		op.operands[i].Set(nil)
	}
	op.unlink()
}

// MoveBefore moves op in front of another.
func (op *Op) MoveBefore(other *Op) { other.block.Insert(op, other) }

func (op *Op) unlink() {
	b := op.block
	if b == nil {
		return
	}
	if op.prev != nil {
		op.prev.next = op.next
	} else {
		b.first = op.next
	}
	if op.next != nil {
		op.next.prev = op.prev
	} else {
		b.last = op.prev
	}
	op.block, op.prev, op.next = nil, nil, nil
}

// IsPure reports whether op, with all inside it, has no effect but its results.
func (op *Op) IsPure() bool {
	if !op.Def.Has(Pure) {
		return false
	}
	for _, region := range op.Regions {
		for inner := range region.Ops() {
			if !inner.Def.Has(Terminator) && !inner.IsPure() {
				return false
			}
		}
	}
	return true
}

// Errorf makes an error at op that starts with its name.
func (op *Op) Errorf(format string, args ...any) *diag.Error {
	err := diag.Errorf(op.Pos, "'%s' "+format, append([]any{op.Name()}, args...)...)
	err.Subject = op
	return err
}

// Culprit gives the op that an error is about, or nil.
func Culprit(err error) *Op {
	var placed *diag.Error
	if !errors.As(err, &placed) {
		return nil
	}
	op, _ := placed.Subject.(*Op)
	return op
}

// UpdateDicts rewrites an attribute that lists count dictionaries, such as one for each argument.
// The attribute is absent while they are all empty.
func (op *Op) UpdateDicts(name string, count int, update func(i int, old DictAttr) DictAttr) {
	old, _ := op.Attr(name).(ArrayAttr)
	var list ArrayAttr
	for i := range count {
		var entry DictAttr
		if i < len(old) {
			entry = old[i].(DictAttr)
		}
		if entry = update(i, entry); len(entry) > 0 {
			if list == nil {
				list = slices.Repeat(ArrayAttr{DictAttr(nil)}, count)
			}
			list[i] = entry
		}
	}
	if list == nil {
		op.SetAttr(name, nil)
	} else {
		op.SetAttr(name, list)
	}
}

// WithAt is the update for [Op.UpdateDicts] that sets one attribute in one dictionary.
func WithAt(index int, name string, value Attr) func(int, DictAttr) DictAttr {
	return func(i int, old DictAttr) DictAttr {
		if i != index {
			return old
		}
		return old.With(name, value)
	}
}
