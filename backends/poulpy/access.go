package poulpy

import (
	"fmt"
	"slices"
	"strings"

	"fhelab/backends/internal/rustexpr"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/memref"
	"fhelab/compiler/dialect/poulpy"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// access writes the ops that make, read and change tensors and buffers. Those of numbers are flat vectors.
func (e *emitter) access(op *ir.Op) {
	operands := op.Operands()
	switch name := op.Name(); {
	case name == "memref.dealloc":
	case name == "memref.cast":
		e.alias(op.Result(), operands[0])
	case (name == "memref.alloc" || name == "memref.alloca") && poulpy.IsEncoded(op.Result().Type):
		e.declare(op.Result()).pending = &allocation{op, len(e.lines), e.depth}
		e.lines = append(e.lines, "")
	case name == "memref.copy":
		e.copyBuffer(op)
	default:
		for _, v := range append(operands, op.Results...) {
			if !v.Type.Elem().IsNumber() || v.Type.IsShaped() && !v.Type.IsStatic() {
				panic(unsupported(op))
			}
		}
		e.accessNumbers(op, op.Operands())
	}
}

func (e *emitter) copyBuffer(op *ir.Op) {
	from, to := e.read(op, op.Operand(0)), e.variables[op.Operand(1)]
	switch e.allocate(op, to, ""); {
	case from == to:
	case from.t.Elem().IsNumber():
		e.change(op, to)
		e.line("%s.copy_from_slice(%s);", to.name, from.shared())
	case poulpy.IsCiphertext(from.t):
		e.line("runtime::put(%s, %s.clone());", e.change(op, to), from.name)
		e.fill(to)
	default:
		panic(unsupported(op))
	}
}

func (e *emitter) accessNumbers(op *ir.Op, operands []*ir.Value) {
	switch op.Name() {
	case "tensor.empty", "memref.alloc", "memref.alloca":
		e.let(op.Result(), "vec![%s; %d]", literal(op.Result().Type.Elem().Zero()), op.Result().Type.Len())
	case "memref.get_global":
		global := memref.GlobalOf(op)
		value, ok := global.Attr("initial_value").(*ir.DenseAttr)
		if !ok || global.Attr("constant") == nil {
			panic(unsupported(op))
		}
		e.let(op.Result(), "%s", e.vector(value.Tensor))
	case "tensor.splat":
		e.let(op.Result(), "vec![%s; %d]", e.name(operands[0]), op.Result().Type.Len())
	case "tensor.from_elements":
		e.let(op.Result(), "vec!%s", rustexpr.Array(rustexpr.Each(operands, e.name)))
	case "tensor.collapse_shape", "tensor.expand_shape", "tensor.reshape", "tensor.cast":
		e.let(op.Result(), "%s", e.take(op, operands[0]))
	case "tensor.extract", "memref.load", "affine.load":
		e.let(op.Result(), "%s", e.element(op, e.name(operands[0]), operands))
	case "memref.store", "affine.store":
		e.change(op, e.variables[operands[1]])
		e.line("%s = %s;", e.element(op, e.name(operands[1]), operands[1:]), e.name(operands[0]))
	case "tensor.insert":
		e.line("%s = %s;", e.element(op, e.updated(op, operands[1]), operands[1:]), e.name(operands[0]))
	case "tensor.extract_slice":
		e.let(op.Result(), "%s.into_iter().map(|at| %s[at]).collect()", e.slice(op, operands[0].Type), e.name(operands[0]))
	case "tensor.insert_slice":
		whole := e.updated(op, operands[1])
		e.line("%s.into_iter().enumerate().for_each(|(i, at)| %s[at] = %s[i]);", e.slice(op, operands[1].Type), whole, e.name(operands[0]))
	case "tensor_ext.rotate":
		row := op.Result().Type.Shape()[op.Result().Type.Rank()-1]
		e.line("%s.chunks_mut(%d).for_each(|row| row.rotate_left(%s.rem_euclid(%[2]d) as usize));", e.updated(op, operands[0]), max(row, 1), e.name(operands[1]))
	case "affine.apply", "affine.min", "affine.max":
		e.let(op.Result(), "%s", e.indices().Extreme(strings.TrimPrefix(op.Name(), "affine."), op.Attr("map"), operands))
	case "tensor.pad":
		if len(operands) > 1 || !arith.Is(op.Body().Last().Operand(0), 0) {
			panic(unsupported(op))
		}
		e.gather(op)
	case "tensor.concat", "tensor_ext.assign_layout", "tensor_ext.convert_layout", "tensor_ext.unpack", "tensor_ext.remap":
		e.gather(op)
	default:
		panic(unsupported(op))
	}
}

// updated binds an op's result to an operand's numbers, for the next statement to change.
func (e *emitter) updated(op *ir.Op, from *ir.Value) string {
	v := e.let(op.Result(), "%s", e.take(op, from))
	v.mutable = true
	return v.name
}

// element indexes a vector, given a tensor or buffer of its shape and then the indices.
func (e *emitter) element(op *ir.Op, vector string, operands []*ir.Value) string {
	indices, shape := rustexpr.Each(operands[1:], e.name), operands[0].Type.Shape()
	if op.Def.Dialect() == "affine" {
		indices = e.indices().Affine(op.Attr("map").(*ir.AffineMap), operands[1:])
	}
	terms := []string{"0"}
	for i, stride := range num.Strides(shape) {
		terms = append(terms[:i], strings.TrimSuffix(fmt.Sprintf("runtime::index(%s, %d) * %d", indices[i], shape[i], stride), " * 1"))
	}
	return vector + "[" + strings.Join(terms, " + ") + "]"
}

func (e *emitter) slice(op *ir.Op, whole *ir.Type) string {
	s := tensor.SliceOf(op)
	var dimensions []string
	for i, size := range whole.Shape() {
		dimensions = append(dimensions, rustexpr.Array(rustexpr.Each([]tensor.Mixed{{Static: size}, s.Offsets[i], s.Sizes[i], s.Strides[i]}, func(m tensor.Mixed) string {
			if m.Value != nil {
				return e.name(m.Value)
			}
			return fmt.Sprint(m.Static)
		})))
	}
	return "runtime::slice(&" + rustexpr.Array(dimensions) + ")"
}

// gather writes an op that only moves elements, by the table that a run on their positions gives.
func (e *emitter) gather(op *ir.Op) {
	result := op.Result().Type
	if slices.ContainsFunc(op.Operands(), func(v *ir.Value) bool { return v.Type.Elem() != result.Elem() }) {
		panic(unsupported(op))
	}
	out, err := interp.New(e.ctx, e.module).Eval(op, positions(ir.TypesOf(op.Operands())))
	if err != nil {
		panic(err)
	}
	text := fmt.Sprintf("runtime::gather(&%s, &%s)", rustexpr.Array(rustexpr.Each(op.Operands(), func(v *ir.Value) string {
		if v.Type.IsNumber() {
			return "&[" + e.name(v) + "]"
		}
		return e.variables[v].shared()
	})), e.table(out[0]))
	if result.IsNumber() {
		text += "[0]"
	}
	e.let(op.Result(), "%s", text)
}

// positions makes values of some types whose elements count from 1, through all of them.
func positions(types []*ir.Type) (values []interp.Value) {
	next := 0
	for _, t := range types {
		t = t.Stored()
		wide := ir.F64
		if t.Elem().IsInt() {
			wide = ir.I64
		}
		values = append(values, poulpy.Numbers(t.WithElem(wide), 0, func(i int) float64 { return float64(next + i + 1) }))
		next += t.Len()
	}
	return values
}

// table gives a Vec of the positions that a value holds.
func (p *program) table(value interp.Value) string {
	var table []int64
	for _, position := range flat(value) {
		table = append(table, int64(position))
	}
	return p.vector(num.FromInts([]int{len(table)}, table))
}

// flat lists the numbers of a scalar or a tensor.
func flat(value interp.Value) (numbers []float64) {
	t, ok := value.(*num.Tensor)
	if !ok {
		t = num.Splat(nil, value)
	}
	if t.Kind() == num.Floats {
		return t.Floats()
	}
	for _, x := range t.Ints() {
		numbers = append(numbers, float64(x))
	}
	return numbers
}
