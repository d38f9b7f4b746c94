package poulpy

import (
	"fmt"
	"strings"

	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/poulpy"
	"fhelab/compiler/ir"
)

// A variable is a name in Rust. Several values may be one variable, if they are one buffer.
type variable struct {
	name string
	t    *ir.Type
	// borrowed says that the name is a reference, and aliased that more than one value has it.
	borrowed, isArgument, aliased bool
	mutable                       bool
	// filled says that it is written on every path to here; readFirst, that an argument was read before that.
	filled, readFirst bool
	lastWrite         *ir.Op
	// copiedAt is where Rust made a copy of a buffer that the IR shares. After that neither may change.
	copiedAt *ir.Op
	// pending is set while a buffer has no statement yet.
	pending *allocation
}

// An allocation is the place of a memref.alloc.
type allocation struct {
	op          *ir.Op
	line, depth int
}

func (e *emitter) declare(value *ir.Value) *variable {
	if ownedType(value.Type) == "" {
		panic(diag.Errorf(value.Pos(), "a value of type %s cannot be emitted as Rust for Poulpy", value.Type).
			WithHint("use numbers of up to 64 bits, and buffers of one ciphertext or plaintext each"))
	}
	v := &variable{name: fmt.Sprint("v", len(e.named)), t: value.Type}
	v.mutable = value.Type == poulpy.Scratch && value.Op() == nil
	e.variables[value], e.named[v.name] = v, v
	return v
}

func (e *emitter) alias(value, of *ir.Value) {
	e.variables[value] = e.variables[of]
	e.variables[of].aliased = true
}

func (v *variable) parameterType() string {
	name := ownedType(v.t)
	if v.t.Elem().IsNumber() && v.t.IsShaped() {
		name = "[" + ownedType(v.t.Elem()) + "]"
	}
	switch {
	case v.mutable:
		return "&mut " + name
	case v.borrowed:
		return "&" + name
	}
	return name
}

// shared gives a number, or a shared reference to anything else.
func (v *variable) shared() string {
	if v.borrowed || v.t.IsNumber() {
		return v.name
	}
	return "&" + v.name
}

// read checks that an operand holds something.
func (e *emitter) read(op *ir.Op, value *ir.Value) *variable {
	v := e.variables[value]
	if !v.filled && !v.isArgument {
		panic(poulpy.Unwritten(op))
	}
	v.readFirst = v.readFirst || !v.filled
	return v
}

func (e *emitter) fill(v *variable) {
	if !v.filled {
		v.filled, e.filled = true, append(e.filled, v)
	}
}

// forget undoes the fills since a mark, for code that may not run, and gives them.
func (e *emitter) forget(mark int) map[*variable]bool {
	undone := map[*variable]bool{}
	for _, v := range e.filled[mark:] {
		v.filled, undone[v] = false, true
	}
	e.filled = e.filled[:mark]
	return undone
}

// allocate gives a buffer its statement, at the first op that needs it. If that op is in a region, or
// has no value to start it with, the buffer starts empty.
func (e *emitter) allocate(op *ir.Op, v *variable, start string) {
	at := v.pending
	if v.pending = nil; at == nil {
		return
	}
	if start != "" && at.op.Block() == op.Block() {
		e.line("let @%s = %s;", v.name, start)
		return
	}
	if start = "runtime::unwritten()"; !poulpy.IsCiphertext(v.t) {
		start = "runtime::unwritten_plaintext()"
	}
	e.lines[at.line] = fmt.Sprintf("%slet @%s = %s;\n", strings.Repeat("    ", at.depth), v.name, start)
}

// change gives a unique reference to what an op writes.
func (e *emitter) change(op *ir.Op, v *variable) string {
	switch {
	case v.copiedAt != nil:
		panic(sharedWrite(op, v.copiedAt))
	case v.borrowed && !v.isArgument:
		panic(op.Errorf("writes a constant plaintext").WithHint("write a buffer from memref.alloc"))
	}
	if v.mutable, v.lastWrite = true, op; v.borrowed {
		return v.name
	}
	return "&mut " + v.name
}

func sharedWrite(write, shared *ir.Op) error {
	return write.Errorf("writes a buffer that the '%s' at %s gives a second name, which Rust does not allow", shared.Name(), shared.Pos).
		WithHint("write it under one name only, or make a copy with poulpy.compact_limbs")
}

func freeze(at *ir.Op, a, b *variable) {
	if a.t.IsMemRef() {
		a.copiedAt, b.copiedAt = at, at
	}
}

// mayMove reports whether an op is the last to use what a value owns.
func (e *emitter) mayMove(op *ir.Op, value *ir.Value) bool {
	v := e.variables[value]
	if v.borrowed || value.Block() != op.Block() || v.aliased && op.Def != fn.Return {
		return false
	}
	count := 0
	for _, operand := range op.Operands() {
		if e.variables[operand] == v {
			count++
		}
	}
	for use := range value.Uses() {
		if user := use.Op.AncestorIn(op.Block()); use.Op != op && use.Op.Name() != "memref.dealloc" && !user.Before(op) {
			return false
		}
	}
	return count == 1
}

// take gives an operand to keep: itself if nothing needs it afterwards, and otherwise a copy.
func (e *emitter) take(op *ir.Op, value *ir.Value) string {
	switch v := e.read(op, value); {
	case v.t.IsNumber() || e.mayMove(op, value):
		return v.name
	case v.t.Elem().IsNumber():
		return v.name + ".to_vec()"
	case poulpy.IsCiphertext(v.t):
		return v.name + ".clone()"
	}
	panic(op.Errorf("needs a copy of a %s, which Poulpy cannot make", value.Type).WithHint("hand on only one that was made here, and only once"))
}

// handOver is take for an op that gives the operand a new name.
func (e *emitter) handOver(op *ir.Op, value *ir.Value, to *variable) string {
	if from := e.variables[value]; !e.mayMove(op, value) || from.copiedAt != nil {
		freeze(op, from, to)
	}
	return e.take(op, value)
}
