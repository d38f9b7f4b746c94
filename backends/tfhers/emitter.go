package tfhers

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"fhelab/compiler/dialect/tfherust"
	"fhelab/compiler/ir"
	"fhelab/internal/gate"
)

// An operand is the Rust for a value: an i64 or a Wire, or something that indexes as a slice of them.
type operand struct {
	text string
	// of names the list that this is element at of, if it is a fixed element of one that never changes.
	of         string
	at, length int
}

func element(list string, at, length int) operand {
	return operand{fmt.Sprintf("%s[%d]", list, at), list, at, length}
}

type emitter struct {
	ctx        context.Context
	out, data  strings.Builder
	depth      int
	statements int
	counter    int
	values     map[*ir.Value]operand
	taken      map[string]bool
	callers    []*ir.Op
	run        run
	err        error // the first fault; what is written after it is of no use
}

func (e *emitter) fail(err error) {
	if e.err == nil {
		e.err = err
	}
}

func (e *emitter) unsupported(op *ir.Op) {
	e.fail(op.Errorf("cannot be emitted as Rust for tfhe-rs").
		WithHint("the emitter takes sums and bootstraps, public integer arithmetic, loops, and element and slice access; see docs/cggi.md"))
}

func (e *emitter) check(op *ir.Op, t *ir.Type) {
	if width := gate.Width(t); width == 0 || width > 64 || gate.Encrypted(t) && width > gate.Bits || t.IsShaped() && !t.IsStatic() || t.Elem().IsInt() == gate.Encrypted(t) {
		e.fail(op.Errorf("has the type %s, which cannot be emitted as Rust for tfhe-rs", t).
			WithHint("use integers of up to 64 bits and tensors of fixed size, and let --mlir-to-cggi split the secret ones into bits"))
	}
}

func (e *emitter) line(format string, args ...any) {
	e.statements++
	fmt.Fprintf(&e.out, strings.Repeat("    ", e.depth)+format+"\n", args...)
}

func (e *emitter) open(format string, args ...any) {
	e.line(format, args...)
	e.depth++
}

func (e *emitter) close(text string) {
	e.depth--
	e.line("%s", text)
}

func (e *emitter) fresh() string {
	e.counter++
	return fmt.Sprint("v", e.counter)
}

// let names the value of an expression.
func (e *emitter) let(v *ir.Value, format string, args ...any) {
	expression, name := fmt.Sprintf(format, args...), e.fresh()
	if v.Type.IsMemRef() {
		e.line("let mut %s = %s;", name, expression)
	} else {
		e.line("let %s = %s;", name, expression)
	}
	e.values[v] = operand{text: name}
}

// operand gives a value, first writing the gates that are waiting if it is among them.
func (e *emitter) operand(v *ir.Value) operand {
	if _, waiting := e.run.wires[v]; waiting {
		e.flush()
	}
	return e.values[v]
}

func (e *emitter) text(v *ir.Value) string { return e.operand(v).text }

func (e *emitter) owned(v *ir.Value) string {
	if v.Type.IsShaped() {
		return e.text(v) + ".to_vec()"
	}
	return e.text(v)
}

func (e *emitter) slice(v *ir.Value) string {
	if v.Type.IsShaped() {
		return "&" + e.text(v)
	}
	return "&[" + e.text(v) + "]"
}

// block writes all but the terminator, and gives that one's operands.
func (e *emitter) block(b *ir.Block) []*ir.Value {
	for op := range b.Ops() {
		if e.fail(e.ctx.Err()); e.err != nil || op == b.Last() {
			break
		}
		e.op(op)
	}
	e.flush()
	return b.Last().Operands()
}

func (e *emitter) op(op *ir.Op) {
	if op.Def == tfherust.GenerateLookupTable {
		return
	}
	for _, result := range op.Results {
		e.check(op, result.Type)
	}
	if e.err != nil {
		return
	}
	view, viewed := gate.Of(op, 0)
	switch dialect := op.Def.Dialect(); {
	case viewed && dialect == "tfhe_rust" && !op.Result().Type.IsShaped():
		e.gate(op, view)
	case len(op.Regions) > 0 || dialect == "func":
		if slices.ContainsFunc(slices.Concat(op.Operands(), op.Results), func(v *ir.Value) bool { return v.Type.IsMemRef() }) {
			e.unsupported(op)
			return
		}
		e.flush()
		e.control(op)
	case dialect == "arith" || dialect == "math" || dialect == "math_ext":
		e.arithmetic(op)
	default:
		e.access(op)
	}
}
