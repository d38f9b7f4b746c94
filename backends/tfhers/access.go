package tfhers

import (
	"fmt"
	"slices"
	"strings"

	"fhelab/backends/internal/rustexpr"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/ir"
)

// access writes the ops that make, read and change tensors and buffers, which are flat vectors.
func (e *emitter) access(op *ir.Op) {
	operands := op.Operands()
	switch op.Name() {
	case "tensor.empty", "memref.alloc", "memref.alloca":
		e.let(op.Result(), "%s", zeros(op.Result().Type))
	case "tensor.splat":
		e.let(op.Result(), "vec![%s; %d]", e.text(operands[0]), op.Result().Type.Len())
	case "tensor.from_elements":
		e.fromElements(op)
	case "tensor.collapse_shape", "tensor.expand_shape", "tensor.reshape", "tensor.cast":
		e.values[op.Result()] = e.operand(operands[0])
	case "tensor.extract":
		if at, fixed := tensor.Position(operands[0].Type, operands[1:]); fixed {
			e.values[op.Result()] = element(e.text(operands[0]), at, operands[0].Type.Len())
			return
		}
		fallthrough
	case "memref.load", "affine.load":
		e.let(op.Result(), "%s[%s]", e.text(operands[0]), e.position(op, operands))
	case "memref.store", "affine.store":
		e.line("%s[%s] = %s;", e.text(operands[1]), e.position(op, operands[1:]), e.text(operands[0]))
	case "memref.copy":
		e.line("%s = %s;", e.text(operands[1]), e.owned(operands[0]))
	case "memref.dealloc":
	case "tensor.insert":
		e.let(op.Result(), "scatter(%s, &[%s], %s)", e.owned(operands[1]), e.position(op, operands[1:]), e.slice(operands[0]))
	case "tensor.extract_slice":
		e.let(op.Result(), "gather(%s, &%s)", e.slice(operands[0]), e.part(tensor.SliceOf(op), operands[0].Type))
	case "tensor.insert_slice":
		e.let(op.Result(), "scatter(%s, &%s, %s)", e.owned(operands[1]), e.part(tensor.SliceOf(op), operands[1].Type), e.slice(operands[0]))
	case "tensor.concat":
		e.concat(op)
	case "tensor_ext.rotate":
		shape := op.Result().Type.Shape()
		e.let(op.Result(), "rotate(%s, %d, signed(%s, %d))", e.owned(operands[0]), max(shape[len(shape)-1], 1), e.text(operands[1]), operands[1].Type.Width())
	case "affine.apply", "affine.min", "affine.max":
		e.let(op.Result(), "%s", e.indices().Extreme(strings.TrimPrefix(op.Name(), "affine."), op.Attr("map"), operands))
	default:
		e.unsupported(op)
	}
}

func zeros(t *ir.Type) string {
	return fmt.Sprintf("vec![%s; %d]", byKind(t, "Wire::default()", "0i64", ""), t.Len())
}

// place defines op's result as whole, with a tensor put into it at some offsets.
func (e *emitter) place(op *ir.Op, whole string, part *ir.Value, offsets []tensor.Mixed) {
	e.let(op.Result(), "scatter(%s, &%s, %s)", whole, e.part(tensor.Block(offsets, part.Type.Shape()...), op.Result().Type), e.slice(part))
}

func (e *emitter) concat(op *ir.Op) {
	whole, axis, offsets := zeros(op.Result().Type), op.IntAttr("dim"), make([]int, op.Result().Type.Rank())
	for _, part := range op.Operands() {
		e.place(op, whole, part, tensor.Statics(offsets...))
		whole = e.text(op.Result())
		offsets[axis] += part.Type.Shape()[axis]
	}
}

func (e *emitter) pad(op *ir.Op) {
	if slices.ContainsFunc(op.Body().Args, (*ir.Value).Used) {
		e.unsupported(op)
		return
	}
	low, _ := tensor.Padding(op)
	e.place(op, fmt.Sprintf("vec![%s; %d]", e.text(e.block(op.Body())[0]), op.Result().Type.Len()), op.Operand(0), low)
}

func (e *emitter) fromElements(op *ir.Op) {
	var elements []operand
	var positions []int
	for _, v := range op.Operands() {
		x := e.operand(v)
		elements, positions = append(elements, x), append(positions, x.at)
	}
	switch {
	case len(elements) == 0:
		e.let(op.Result(), "Vec::<%s>::new()", byKind(op.Result().Type, "Wire", "i64", ""))
	case len(elements) > 8 && elements[0].of != "" && !slices.ContainsFunc(elements, func(x operand) bool { return x.of != elements[0].of }):
		e.let(op.Result(), "gather(&%s, %s)", elements[0].of, rustexpr.Slice(positions))
	default:
		e.statements += len(elements) / 4
		e.let(op.Result(), "vec!%s", rustexpr.Slice(rustexpr.Each(elements, func(x operand) string { return x.text }))[1:])
	}
}

// position finds an element, given a tensor or buffer and then its indices.
func (e *emitter) position(op *ir.Op, operands []*ir.Value) string {
	indices := rustexpr.Each(operands[1:], e.text)
	if op.Def.Dialect() == "affine" {
		indices = e.indices().Affine(op.Attr("map").(*ir.AffineMap), operands[1:])
	}
	return fmt.Sprintf("position(%s, %s)", rustexpr.Slice(indices), rustexpr.Slice(operands[0].Type.Shape()))
}

func (e *emitter) part(s tensor.Slice, whole *ir.Type) string {
	mixed := func(entries []tensor.Mixed) string {
		return rustexpr.Slice(rustexpr.Each(entries, func(m tensor.Mixed) string {
			if m.Value != nil {
				return e.text(m.Value)
			}
			return fmt.Sprint(m.Static)
		}))
	}
	return fmt.Sprintf("part(%s, %s, %s, %s)", mixed(s.Offsets), mixed(s.Sizes), mixed(s.Strides), rustexpr.Slice(whole.Shape()))
}
