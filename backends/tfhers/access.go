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
		e.let(op.Result(), "vec![%s; %d]", byKind(op.Result().Type, "Wire::default()", "0i64", ""), op.Result().Type.Len())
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
		e.let(op.Result(), "gather(%s, &%s)", e.slice(operands[0]), e.part(op, operands[0].Type))
	case "tensor.insert_slice":
		e.let(op.Result(), "scatter(%s, &%s, %s)", e.owned(operands[1]), e.part(op, operands[1].Type), e.slice(operands[0]))
	case "affine.apply", "affine.min", "affine.max":
		e.let(op.Result(), "%s", e.bound(op.Attr("map"), operands, strings.TrimPrefix(op.Name(), "affine.")))
	default:
		e.unsupported(op)
	}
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
		indices = e.affine(op.Attr("map"), operands[1:])
	}
	return fmt.Sprintf("position(%s, %s)", rustexpr.Slice(indices), rustexpr.Slice(operands[0].Type.Shape()))
}

func (e *emitter) part(op *ir.Op, whole *ir.Type) string {
	mixed := func(entries []tensor.Mixed) string {
		return rustexpr.Slice(rustexpr.Each(entries, func(m tensor.Mixed) string {
			if m.Value != nil {
				return e.text(m.Value)
			}
			return fmt.Sprint(m.Static)
		}))
	}
	s := tensor.SliceOf(op)
	return fmt.Sprintf("part(%s, %s, %s, %s)", mixed(s.Offsets), mixed(s.Sizes), mixed(s.Strides), rustexpr.Slice(whole.Shape()))
}
