// Package tosa lowers TOSA to linalg, tensor and arith.
package tosa

import (
	"slices"
	"strings"

	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/dialect/tosa"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/pass"
)

type options struct {
	IntegersOnly bool `name:"integers-only" help:"refuse a model that takes or gives floats, as CGGI must"`
}

var _ = pass.Define(pass.Info{
	Name: "tosa-to-linalg",
	Doc: `Lowers every TOSA op to linalg, tensor and arith ops.
Integer results stay the same to the bit. A rescale gets the shortest multiplier that gives every input the same
result, which about halves its circuit. Quantized types become their storage types, and a dynamic batch dimension
becomes 1. A module without TOSA is left alone.`,
	Example: `func.func @f(%x: tensor<4xi32>) -> tensor<4xi8> {
  %y = tosa.rescale %x {multiplier = array<i32: 1395864371>, shift = array<i8: 38>, input_zp = 0 : i32, output_zp = -128 : i32,
                        scale32 = true, double_round = true, per_channel = false} : (tensor<4xi32>) -> tensor<4xi8>
  return %y : tensor<4xi8>
}`,
}, options{}, func(c *pass.Context, m *ir.Module, o options) error {
	if !slices.ContainsFunc(slices.Collect(m.Top.Walk()), isTOSA) {
		return nil
	}
	storeQuantized(m)
	l := &lowering{Context: c, options: o, machine: interp.New(c, m), begun: map[*ir.Op]bool{}, lines: map[scale]line{}}
	for _, f := range fn.All(m) {
		l.function(f)
	}
	for _, op := range slices.Backward(l.spare) {
		if !op.Used() {
			op.Erase()
		}
	}
	return nil
})

func isTOSA(op *ir.Op) bool { return op.Def.Dialect() == "tosa" }

type lowering struct {
	*pass.Context
	options
	machine *interp.Machine
	begun   map[*ir.Op]bool
	// spare lists, in order, the constants and casts that may end up unused.
	spare []*ir.Op
	lines map[scale]line
}

// storeQuantized replaces each quantized type by its storage type.
func storeQuantized(m *ir.Module) {
	stored := func(op *ir.Op, t *ir.Type) *ir.Type {
		if t.Elem().Is("quant.uniform") {
			return t.Stored()
		}
		if t.Elem().Body() != nil && strings.Contains(t.String(), "!quant.") {
			panic(op.Errorf("has the type %s, which cannot be lowered", t).WithHint("use !quant.uniform, and run --tosa-to-linalg before --wrap-generic"))
		}
		return t
	}
	for op := range m.Top.Walk() {
		values := slices.Clone(op.Results)
		for _, region := range op.Regions {
			values = append(values, region.Args...)
		}
		for _, v := range values {
			v.Type = stored(op, v.Type)
		}
		if op.Def == fn.Func {
			signature := [2][]*ir.Type{slices.Clone(fn.Type(op).Inputs()), slices.Clone(fn.Type(op).Results())}
			for _, types := range signature {
				for i, t := range types {
					types[i] = stored(op, t)
				}
			}
			op.SetAttr("function_type", ir.FunctionType(signature[0], signature[1]))
		}
	}
}

func (l *lowering) function(f *ir.Op) {
	if l.begun[f] || f.Body().Empty() {
		return
	}
	l.begun[f] = true
	for i, arg := range f.Body().Args {
		if t := arg.Type; t.IsTensor() && t.IsRanked() && !t.IsStatic() {
			fixed := batchOfOne(f, t)
			diag.Noticef(l, "the dynamic batch dimension of argument %d of @%s is taken as 1: %s", i, fn.Name(f), fixed)
			retype(ir.AtStart(f.Body()), arg, fixed)
		}
	}
	for _, op := range slices.Collect(f.Walk()) {
		switch l.Poll(); {
		case op.Def == fn.Call:
			l.call(op)
		case op.Def == tosa.ConstShape:
			l.spare = append(l.spare, op)
		case isTOSA(op):
			l.lower(op)
		case op.Def.Dialect() == "tfl":
			panic(op.Errorf("is an op of TensorFlow Lite that the converter could not turn into TOSA").
				WithHint("export the model with a fixed batch size, or without this layer"))
		}
	}
	fn.Retype(f)
}

func batchOfOne(op *ir.Op, t *ir.Type) *ir.Type {
	if t.IsRanked() && t.IsStatic() {
		return t
	}
	if !t.IsRanked() || slices.Contains(t.Shape()[1:], ir.Dynamic) {
		panic(op.Errorf("has the type %s, and only the first dimension, the batch, may be dynamic", t).WithHint("export the model with a fixed input shape"))
	}
	return t.WithShape(slices.Concat([]int{1}, t.Shape()[1:]))
}

// retype gives v a static type. Ops that this pass does not adapt keep seeing the old one.
func retype(b *ir.Builder, v *ir.Value, t *ir.Type) {
	old := v.Type
	if v.Type = t; old == t {
		return
	}
	var loose *ir.Value
	for _, use := range slices.Collect(v.Uses()) {
		if !isTOSA(use.Op) && use.Op.Def != fn.Return && use.Op.Def != fn.Call {
			if loose == nil {
				loose = b.Value(tensor.Cast, old, v)
			}
			use.Set(loose)
		}
	}
}

func castTo(b *ir.Builder, v *ir.Value, t *ir.Type) *ir.Value {
	if v.Type == t {
		return v
	}
	return b.Value(tensor.Cast, t, v)
}

func (l *lowering) call(op *ir.Op) {
	callee := fn.Callee(op)
	l.function(callee)
	for i, t := range fn.Type(callee).Inputs() {
		op.SetOperand(i, castTo(ir.Before(op), op.Operand(i), t))
	}
	for i, t := range fn.Type(callee).Results() {
		retype(ir.After(op), op.Results[i], t)
	}
}

// A site is one op being lowered. Its operands and its result are static and signless.
type site struct {
	tosa.Node
	*lowering
	b      *ir.Builder
	in     []*ir.Value
	result *ir.Type
}

func (l *lowering) lower(op *ir.Op) {
	if op.Def.Has(ir.Unregistered) {
		panic(op.Errorf("is not among the TOSA ops that can be lowered").WithHint("docs/tosa.md lists them"))
	}
	s := site{Node: tosa.Node{Op: op}, lowering: l, b: ir.Before(op)}
	var made *ir.Value
	if op.Def == tosa.Const {
		dense := *tosa.Payload(op)
		dense.Type = ir.TensorType(dense.Type.Shape(), signless(s.Out()))
		made = l.keepIfUsed(s.b.Op(arith.Constant, nil, []*ir.Type{dense.Type}, ir.Named("value", &dense)).Result())
	} else {
		for _, v := range op.Operands() {
			v = s.operand(v)
			s.in, s.Shapes, s.Values = append(s.in, v), append(s.Shapes, v.Type.Stored().Shape()), append(s.Values, tosa.Known(v))
		}
		s.result = ir.TensorType(s.ResultShape(), signless(s.Out()))
		if made = s.folded(); made == nil {
			s.checkIntegers()
			made = rules[strings.TrimPrefix(op.Name(), "tosa.")](s)
		}
	}
	if made.Type.Elem() != s.Out() {
		made = l.keepIfUsed(s.b.Value(tensor.Bitcast, made.Type.WithElem(s.Out()), made))
	}
	retype(ir.After(op), op.Result(), made.Type)
	op.Replace(made)
}

func (l *lowering) keepIfUsed(v *ir.Value) *ir.Value {
	l.spare = append(l.spare, v.Op())
	return v
}

func signless(elem *ir.Type) *ir.Type {
	if elem.IsInt() && elem != ir.Index {
		return ir.IntType(elem.Width())
	}
	return elem
}

func (s site) operand(v *ir.Value) *ir.Value {
	if !v.Type.IsTensor() {
		return v
	}
	if cast := v.DefinedBy(tensor.Bitcast); cast != nil && cast.Operand(0).Type.Elem() == signless(v.Type.Elem()) {
		v = cast.Operand(0)
	}
	if fixed := batchOfOne(s.Op, v.Type); fixed != v.Type {
		diag.Noticef(s, "the dynamic batch dimension of an operand of '%s' is taken as 1: %s", s.Op.Name(), fixed)
		v = castTo(s.b, v, fixed)
	}
	if elem := signless(v.Type.Elem()); elem != v.Type.Elem() {
		v = s.b.Value(tensor.Bitcast, v.Type.WithElem(elem), v)
	}
	return v
}

// maxFolded bounds the constants that are computed from others, such as reshaped weights.
const maxFolded = 1 << 24

func (s site) folded() *ir.Value {
	if slices.Contains(s.Values, nil) || s.result.Len() > maxFolded {
		return nil
	}
	in := make([]interp.Value, len(s.Values))
	for i, value := range s.Values {
		in[i] = value
	}
	out, err := s.machine.Eval(s.Op, in)
	if err != nil {
		panic(err)
	}
	return s.keepIfUsed(arith.Const(s.b, s.result, out[0].(*num.Tensor)))
}

// checkIntegers lets floats pass only between integers, as in an ELU, where a circuit has a table for them.
func (s site) checkIntegers() {
	if !s.IntegersOnly || !s.In(0).IsFloat() && !s.Out().IsFloat() {
		return
	}
	ends := fn.Type(fn.Around(s.Op))
	if !slices.ContainsFunc(slices.Concat(ends.Inputs(), ends.Results()), func(t *ir.Type) bool { return t.Elem().IsFloat() }) {
		return
	}
	hint := "compile a float model with --secretize --mlir-to-ckks, or quantize it to int8"
	for op := range fn.Around(s.Op).Walk() {
		if op.Def == tosa.Rescale || op.Name() == "tosa.cast" && op.Result().Type.Elem() == ir.I8 {
			hint = "the model is quantized only in part: export it with inference_input_type and inference_output_type set to tf.int8; " +
				"a float model goes to --mlir-to-ckks"
		}
	}
	panic(s.Op.Errorf("computes on floats, and CGGI only on integers").WithHint("%s", hint))
}
