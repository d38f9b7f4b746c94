// Package kernel is HEIR's dialect of routines that it leaves to a backend's library. Each op takes
// numbers before a scheme is chosen, and ciphertexts afterwards.
package kernel

import (
	"errors"
	"math/bits"

	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
)

// Depth gives the levels that an op of this dialect spends, and 0 for any other.
func Depth(op *ir.Op) int {
	switch op.Def {
	case linearTransform, applyTransform:
		return 1
	case evalChebyshev:
		return bits.Len(uint(len(coefficientsOf(op)) - 1))
	}
	return 0
}

const slotsSig = "number|!lwe.lwe_ciphertext"

func verifySlots(op *ir.Op) error {
	in, out := op.Operand(0).Type, op.Result().Type
	if in.IsMemRef() || in != out && (!lwe.IsCiphertext(in) || !lwe.IsCiphertext(out) || in.WithElem(ir.I1) != out.WithElem(ir.I1)) ||
		!in.Elem().IsNumber() && !lwe.IsCiphertext(in) {
		return errors.New("needs an input and a result of one shape: numbers of one type, or ciphertexts")
	}
	return nil
}

// circuit takes the steps of one op on the simulator, so that they are counted and reach any engine.
type circuit struct {
	*lwe.Run
	op *ir.Op
}

// onCiphertexts applies a routine to each ciphertext of the first operand, and brings its result to
// the level of the op's type.
func onCiphertexts(c *interp.Call, routine func(circuit, *lwe.Ciphertext) *lwe.Ciphertext) {
	k := circuit{lwe.RunOf(c.Machine, c.Op), c.Op}
	want := k.Params.StateOf(c.Op.Result().Type)
	c.In = c.In[:1]
	c.Map(0, func(in []interp.Value) interp.Value {
		x, written := in[0].(*lwe.Ciphertext)
		if !written {
			c.Failf("reads a ciphertext that was never written")
		}
		out := k.lower(routine(k, x), want.Level)
		if out.Level != want.Level || want.LogScale != 0 && out.LogScale != want.LogScale {
			c.Failf("gives a ciphertext of %s, and its type says %s", out.State, want)
		}
		return out
	})
}

func (k circuit) do(s lwe.Step) *lwe.Ciphertext {
	s.Op = k.op
	return k.Do(s, lwe.State{})
}

func (k circuit) lower(x *lwe.Ciphertext, level int) *lwe.Ciphertext {
	if x.Level <= level {
		return x
	}
	return k.Do(lwe.Step{Kind: lwe.Drop, Op: k.op, A: x}, lwe.State{Level: level})
}

// combine is a sum, difference or product at the lower of two levels. A nil operand of a sum is zero.
func (k circuit) combine(kind lwe.Kind, a, b *lwe.Ciphertext) *lwe.Ciphertext {
	if a == nil {
		return b
	}
	return k.do(lwe.Step{Kind: kind, A: k.lower(a, b.Level), B: k.lower(b, a.Level)})
}

// weigh multiplies by public numbers, at the scale that the next rescale takes off.
func (k circuit) weigh(x *lwe.Ciphertext, weights interp.Value, t *ir.Type) *lwe.Ciphertext {
	return k.do(lwe.Step{Kind: lwe.MulPlain, A: x, Plain: k.Encode(k.op, weights, t, k.Params.PrimeBits(x.Level))})
}

func (k circuit) rescale(x *lwe.Ciphertext) *lwe.Ciphertext {
	return k.do(lwe.Step{Kind: lwe.Rescale, A: x})
}
