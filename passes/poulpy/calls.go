package poulpy

import (
	"slices"

	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/dialect/poulpy"
	"fhelab/compiler/ir"
)

// forms are the op that writes another buffer, and the one that works in place.
var forms = map[lwe.Kind][2]*ir.Def{
	lwe.Add: {poulpy.Add, poulpy.AddAssign}, lwe.Sub: {poulpy.Sub, poulpy.SubAssign}, lwe.Mul: {poulpy.Mul, poulpy.MulAssign},
	lwe.AddPlain: {poulpy.AddPlain, poulpy.AddPlainAssign}, lwe.SubPlain: {poulpy.SubPlain, poulpy.SubPlainAssign},
	lwe.MulPlain: {poulpy.MulPlain, poulpy.MulPlainAssign}, lwe.Negate: {poulpy.Negate, poulpy.NegateAssign},
	lwe.Rotate: {poulpy.Rotate, poulpy.RotateAssign},
}

// emit inserts a call in front of an op. It supplies the module, the keys, the constants and the scratch.
func (z *bufferizer) emit(b *ir.Builder, def *ir.Def, own []*ir.Value, attrs ...ir.NamedAttr) *ir.Op {
	context := map[string]*ir.Type{"module": z.moduleType(), "scratch": poulpy.Scratch, "tsk": poulpy.TensorKey,
		"akm": poulpy.AutomorphismKeys, "constants": poulpy.Constants}
	var operands []*ir.Value
	for _, group := range def.Operands() {
		if t := context[group.Name]; t != nil {
			operands = append(operands, z.given(t))
		} else {
			operands, own = append(operands, own[0]), own[1:]
		}
	}
	var results []*ir.Type
	if def == poulpy.Constant {
		results = append(results, poulpy.Buffer(poulpy.Plaintext))
	}
	return b.Op(def, operands, results, attrs...)
}

func (z *bufferizer) copy(before *ir.Op, to, from *ir.Value) *ir.Value {
	z.emit(ir.Before(before), poulpy.CompactLimbs, []*ir.Value{to, from})
	return to
}

// call lowers one op on ciphertexts.
func (z *bufferizer) call(op *ir.Op) {
	if !isCiphertext(op.Result()) {
		return
	}
	b, kind, a := ir.Before(op), lwe.KindOf(op), op.Operand(0)
	// write works in place if it may. The library's calls cannot also read their destination as another operand.
	write := func(form [2]*ir.Def, rest []*ir.Value, attrs ...ir.NamedAttr) *ir.Op {
		if form[1] != nil && z.mayOverwrite(op, a) && !slices.Contains(rest, z.buffers.Of(a)) {
			z.buffers.Set(op.Result(), z.buffers.Of(a))
			return z.emit(b, form[1], append([]*ir.Value{z.buffers.Of(a)}, rest...), attrs...)
		}
		z.buffers.Set(op.Result(), z.take(op))
		return z.emit(b, form[0], append([]*ir.Value{z.buffers.Of(op.Result()), z.buffers.Of(a)}, rest...), attrs...)
	}
	var made *ir.Op
	switch shift, isStatic := z.staticShift(op); {
	case op.Def == poulpy.LinearTransform:
		diagonals := diagonalsOf(op)
		attrs := append(z.coding(z.vectorBits(diagonals.Shape()[1]), largest(diagonals.Floats())), op.Attrs...)
		made = write([2]*ir.Def{op.Def}, nil, attrs...)
	case kind == lwe.Trivial:
		z.buffers.Set(op.Result(), z.take(op))
		made = z.emit(b, poulpy.TrivialEncrypt, []*ir.Value{z.buffers.Of(op.Result()), z.encode(z.plainOf(a), z.params.LogDelta)}, ir.Named("ctk", ir.Int(z.params.K)))
	case kind == lwe.Add || kind == lwe.Sub || kind == lwe.Mul:
		other := op.Operand(1)
		if kind != lwe.Sub && !z.mayOverwrite(op, a) {
			a, other = other, a
		}
		made = write(forms[kind], []*ir.Value{z.buffers.Of(other)})
	case kind == lwe.AddPlain || kind == lwe.SubPlain || kind == lwe.MulPlain:
		var p *plain
		a, p = z.operands(op)
		logDelta := z.params.LogDelta
		if kind == lwe.MulPlain {
			logDelta = z.factorBits(p)
		}
		if made = write(forms[kind], []*ir.Value{z.encode(p, logDelta)}); kind == lwe.SubPlain && a != op.Operand(0) {
			made = z.emit(b, poulpy.NegateAssign, []*ir.Value{z.buffers.Of(op.Result())})
		}
	case isStatic:
		made = write(forms[kind], nil, ir.Named("k", ir.Int(shift)))
	case kind == lwe.Rotate:
		made = write([2]*ir.Def{poulpy.RotateBy}, []*ir.Value{op.Operand(1)}, ir.Named("slots", ir.Int(z.slots)), ir.Named("steps", ir.IntArray(ir.I64, z.steps(op))))
	case kind == lwe.Negate:
		made = write(forms[kind], nil)
	default:
		made = write([2]*ir.Def{poulpy.CompactLimbs}, nil)
	}
	made.SetAttr(lwe.DomainAttr, op.Attr(lwe.DomainAttr))
}

// mostSteps is where keys for each amount of a rotation give way to keys for the powers of two.
const mostSteps = 32

// steps lists the keys of a rotation by a variable. With no public argument, every run takes the amounts that the samples took.
func (z *bufferizer) steps(op *ir.Op) []int {
	steps := slices.Compact(slices.Sorted(slices.Values(z.shifts[op])))
	isPublic := func(v *ir.Value) bool { return !isCiphertext(v) && !poulpy.IsContext(v.Type) }
	if len(steps) > 0 && len(steps) <= mostSteps && !slices.ContainsFunc(z.function.Body().Args, isPublic) {
		return steps
	}
	steps = nil
	for step := 1; step < z.slots; step *= 2 {
		steps = append(steps, step)
	}
	return steps
}

func (z *bufferizer) coding(logDelta int, size float64) []ir.NamedAttr {
	return []ir.NamedAttr{ir.Named("logDelta", ir.Int(logDelta)), ir.Named("logBudget", ir.Int(budgetFor(size))), ir.Named("base2k", ir.Int(z.params.Base2k))}
}

type encoding struct {
	of       *plain
	logDelta int
}

// encode gives a plaintext at a precision, which is made where the old one was.
func (z *bufferizer) encode(p *plain, logDelta int) *ir.Value {
	key, b, attrs := encoding{p, logDelta}, ir.Before(p.encode), z.coding(logDelta, p.size)
	switch {
	case z.encoded[key] != nil:
	case p.values != nil:
		z.encoded[key] = z.emit(b, poulpy.Constant, nil, append(attrs, ir.Named("value", dense([]int{p.length}, p.values)))...).Result()
	default:
		z.encoded[key] = z.alloc(p.encode, poulpy.Plaintext)
		z.emit(b, poulpy.EncodeReal, []*ir.Value{z.encoded[key], p.encode.Operand(0)}, attrs...)
	}
	return z.encoded[key]
}
