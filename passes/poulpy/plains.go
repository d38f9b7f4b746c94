package poulpy

import (
	"math"
	"slices"

	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// plain is what an lwe.rlwe_encode encodes.
type plain struct {
	encode *ir.Op
	// values are the shortest period of a constant, and nil for what is known only when the program runs.
	values []float64
	length int
	size   float64
}

func (l *lowering) plainOf(v *ir.Value) *plain {
	if p := l.plains[v]; p != nil {
		return p
	}
	source := v.Op().Operand(0)
	p := &plain{encode: v.Op(), length: l.slots, size: l.size(v)}
	if source.Type.IsStatic() {
		p.length = source.Type.Len()
	}
	if value := l.constant(source); value != nil {
		run := lwe.Run{Params: &lwe.Params{Scheme: lwe.CKKS, Slots: l.slots}}
		p.values = run.Encode(p.encode, value, source.Type, 0).Reals
		for half := len(p.values) / 2; half > 0 && slices.Equal(p.values[:half], p.values[half:]); half /= 2 {
			p.values = p.values[:half]
		}
		p.length, p.size = len(p.values), largest(p.values)
	}
	l.plains[v] = p
	return p
}

func largest(values []float64) float64 { return max(slices.Max(values), -slices.Min(values)) }

// constant computes a public value that depends on no argument, or gives nil.
func (l *lowering) constant(v *ir.Value) interp.Value {
	op := v.Op()
	if value, known := l.constants[v]; known || op == nil || !op.IsPure() || touchesScheme(op) {
		return value
	}
	l.constants[v] = nil
	var in []interp.Value
	for _, operand := range op.Operands() {
		if in = append(in, l.constant(operand)); in[len(in)-1] == nil {
			return nil
		}
	}
	if out, err := interp.New(l, l.module).Eval(op, in); err == nil {
		l.constants[v] = out[v.Index()]
	}
	return l.constants[v]
}

// isWhole reports whether all slots hold one integer.
func (p *plain) isWhole() bool {
	if p.values == nil {
		return p.length == 1 && p.encode.Operand(0).Type.Elem().IsInt()
	}
	return p.length == 1 && p.values[0] == math.Round(p.values[0])
}

// dense holds numbers as f32 where that loses nothing.
func dense(shape []int, values []float64) *ir.DenseAttr {
	elem := ir.F32
	if slices.ContainsFunc(values, func(x float64) bool { return num.F32.Round(x) != x }) {
		elem = ir.F64
	}
	return ir.Constant(num.FromFloats(shape, values), ir.TensorType(shape, elem)).(*ir.DenseAttr)
}

// operands gives the ciphertext and the plaintext of an op that takes them in either order.
func (l *lowering) operands(op *ir.Op) (*ir.Value, *plain) {
	if isCiphertext(op.Operand(0)) {
		return op.Operand(0), l.plainOf(op.Operand(1))
	}
	return op.Operand(1), l.plainOf(op.Operand(0))
}

// dropUpkeep removes the ops that only keep levels and scales in order. One that marks the domain of an
// approximation stays, and becomes a copy.
func (l *lowering) dropUpkeep(f *ir.Op) {
	for op := range f.Walk() {
		var same *ir.Value
		switch kind := lwe.KindOf(op); kind {
		case lwe.Relinearize, lwe.Rescale, lwe.Drop, lwe.Bootstrap, lwe.SwapRows:
			same = op.Operand(0)
		case lwe.MulPlain, lwe.AddPlain:
			if a, p := l.operands(op); kind == lwe.MulPlain && slices.Equal(p.values, []float64{1}) || kind == lwe.AddPlain && slices.Equal(p.values, []float64{0}) {
				same = a
			}
		}
		if same != nil && op.Attr(lwe.DomainAttr) == nil {
			op.Replace(same)
		}
	}
}
