package poulpy

import (
	"fmt"
	"slices"
	"strings"

	"fhelab/backends/internal/rustexpr"
	"fhelab/compiler/dialect/poulpy"
	"fhelab/compiler/ir"
	"fhelab/compiler/loops"
)

// attributes gives an op's own, in the order of its definition, but for those named.
func attributes(op *ir.Op, except ...string) (texts []string) {
	for _, attr := range op.Def.OwnAttrs() {
		if n, ok := ir.AsInt(op.Attr(attr.Name)); slices.Contains(except, attr.Name) {
			continue
		} else if ok {
			texts = append(texts, fmt.Sprint(n))
		} else {
			texts = append(texts, "&"+rustexpr.Array(op.IntsAttr(attr.Name)))
		}
	}
	return texts
}

func runtimeCall(name string, args ...[]string) string {
	return fmt.Sprintf("runtime::%s(%s)?", name, strings.Join(slices.Concat(args...), ", "))
}

// libraryCall writes an op of the dialect as the runtime's function of the same name, which takes
// its operands and then its attributes.
func (e *emitter) libraryCall(op *ir.Op) {
	for i, v := range op.Operands() {
		if reads, _ := poulpy.Access(op, i); reads {
			e.read(op, v)
		}
	}
	name, operands := strings.TrimPrefix(op.Name(), "poulpy."), op.Operands()
	weights := func(attr string) []string {
		return []string{"v0", "&" + strings.TrimPrefix(e.vector(op.Attr(attr).(*ir.DenseAttr).Tensor), "vec!")}
	}
	switch op.Def {
	case poulpy.ScratchAlloc:
		e.let(op.Result(), "%s", runtimeCall(name))
	case poulpy.ConstantsCreate:
		e.let(op.Result(), "encode_constants(%s)?", e.variables[operands[0]].shared())
	case poulpy.AutomorphismKeysCreate:
		e.let(op.Result(), "%s", runtimeCall(name, e.arguments(op), attributes(op), []string{"ROTATIONS"}))
	case poulpy.ModuleCreate, poulpy.SecretKeyCreate, poulpy.TensorKeyCreate:
		e.let(op.Result(), "%s", runtimeCall(name, e.arguments(op), attributes(op)))
	case poulpy.Constant:
		e.let(op.Result(), "&%s.plaintexts[%d]", e.name(operands[1]), len(e.plaintexts)).borrowed = true
		e.plaintexts = append(e.plaintexts, runtimeCall("encode_real", weights("value"), attributes(op, "value")))
	case poulpy.Encode, poulpy.EncodeReal, poulpy.Decrypt:
		e.makePlaintext(op, name)
	case poulpy.Decode:
		if e.variables[operands[1]] == e.variables[operands[2]] {
			panic(op.Errorf("writes the real and the imaginary parts to one buffer").WithHint("give each its own"))
		}
		e.line("%s;", runtimeCall(name, e.arguments(op)))
	case poulpy.LinearTransform:
		args := e.ciphertextArguments(op)
		args[3] = fmt.Sprintf("&%s.transforms[%d]", e.name(operands[3]), len(e.transforms))
		e.line("%s;", runtimeCall(name, args))
		e.transforms = append(e.transforms, runtimeCall("encode_transform", weights("diagonals"), attributes(op, "diagonals")))
	default:
		if op.Def == poulpy.Normalize {
			e.checkFresh(op)
		}
		if !e.inPlace(op, name) {
			e.line("%s;", runtimeCall(name, e.ciphertextArguments(op), attributes(op)))
		}
	}
}

func (e *emitter) arguments(op *ir.Op) (args []string) {
	for i, value := range op.Operands() {
		v := e.variables[value]
		if _, writes := poulpy.Access(op, i); !writes {
			args = append(args, v.shared())
		} else if args = append(args, e.change(op, v)); !v.t.Elem().IsNumber() {
			e.fill(v)
		}
	}
	return args
}

// ciphertextArguments are those of an op that writes the ciphertext after the module.
func (e *emitter) ciphertextArguments(op *ir.Op) []string {
	dst, start := e.variables[op.Operand(1)], "runtime::unwritten()"
	if op.NumOperands() > 2 && poulpy.IsCiphertext(op.Operand(2).Type) {
		start = fmt.Sprintf("runtime::alloc_like(%s, %s)", e.variables[op.Operand(0)].shared(), e.variables[op.Operand(2)].shared())
	}
	e.allocate(op, dst, start)
	args := e.arguments(op)
	for i := 2; i < len(args); i++ {
		if e.variables[op.Operand(i)] == dst {
			e.line("let before = %s.clone();", dst.name)
			args[i] = "&before"
		}
	}
	return args
}

// inPlace writes an op whose destination is also an operand, which Rust forbids, by calls that take the
// buffer once. It reports false if there is no need, or no such call.
func (e *emitter) inPlace(op *ir.Op, name string) bool {
	dst := e.variables[op.Operand(1)]
	is := func(i int) bool { return i < op.NumOperands() && e.variables[op.Operand(i)] == dst }
	name, assigns := strings.CutSuffix(name, "_assign")
	first := 2
	if assigns {
		first = 1
	}
	emit := func(name string, drop ...int) bool {
		args := e.arguments(op)
		for _, i := range slices.Backward(drop) {
			args = slices.Delete(args, i, i+1)
		}
		e.line("%s;", runtimeCall(name, args, attributes(op)))
		return true
	}
	twice := map[string]string{"add": "double_assign", "mul": "square_assign"}[name]
	switch left, right := is(first), is(first+1); {
	case left && right:
		return twice != "" && emit(twice, []int{2, 3}[:first]...)
	case assigns || ir.Lookup("poulpy."+name+"_assign") == nil:
		return false
	case left && name == "negate":
		return emit("negate_assign", 2, 3)
	case left:
		return emit(name+"_assign", 2)
	case right && name == "sub":
		emit("sub_assign", 3)
		return emit("negate_assign", 2, 3, 4)
	default:
		return right && emit(name+"_assign", 3)
	}
}

func (e *emitter) checkFresh(op *ir.Op) {
	at := e.variables[op.Operand(1)].pending
	for around := op; at != nil && around.Block() != at.op.Block(); around = around.Parent() {
		if _, repeats := loops.Of(around.Parent()); repeats {
			at = nil
		}
	}
	if at == nil {
		panic(op.Errorf("needs a fresh buffer for its result").WithHint("make one with memref.alloc just before it"))
	}
}

// makePlaintext writes an op whose call returns a new plaintext.
func (e *emitter) makePlaintext(op *ir.Op, name string) {
	dst, args := e.variables[op.Operand(1)], []string{e.variables[op.Operand(0)].shared()}
	for _, value := range op.Operands()[2:] {
		switch v := e.variables[value]; {
		case v.t == poulpy.Scratch:
			args = append(args, e.change(op, v))
		case v.t.IsNumber():
			args = append(args, "&["+v.name+" as f64]")
		case v.t.Elem().IsInt():
			args = append(args, "&runtime::to_reals("+v.shared()+")")
		default:
			args = append(args, v.shared())
		}
	}
	call := runtimeCall(name, args, attributes(op))
	if dst.pending != nil && dst.pending.op.Block() == op.Block() {
		e.allocate(op, dst, call)
	} else {
		e.allocate(op, dst, "")
		e.line("runtime::put(%s, %s);", e.change(op, dst), call)
	}
	e.fill(dst)
}
