package scheme

import (
	"fmt"

	"fhelab/compiler/analysis/level"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/dialect/mgmt"
	"fhelab/compiler/dialect/tensorext"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
)

func (l *lowerer) emit(b *ir.Builder, at *ir.Op, kind lwe.Kind, s lwe.State, operands ...*ir.Value) *ir.Op {
	if l.ops[kind] == nil {
		panic(at.Errorf("cannot be done under %s", l.params.Scheme).WithHint("only CKKS bootstraps"))
	}
	return b.Op(l.ops[kind], operands, []*ir.Type{l.typeOf(at, s)})
}

// encode makes a plaintext of a public value once: in front of its user, or of the loop that its user is in.
func (l *lowerer) encode(user *ir.Op, v *ir.Value, factor int) *ir.Value {
	for v.DefinedBy(mgmt.Init) != nil {
		v = v.Op().Operand(0)
	}
	key := encoding{v, factor}
	if l.encoded[key] == nil {
		if l.plain[factor] == nil {
			l.plain[factor] = l.params.Plaintext(factor)
		}
		t := l.plain[factor]
		l.encoded[key] = ir.Before(user.AncestorIn(v.Block())).From(user).Op(lwe.RLWEEncode, []*ir.Value{v}, []*ir.Type{t}, coding(t)...).Result()
	}
	return l.encoded[key]
}

// coding gives the attributes of an op that encodes into a plaintext type, or decodes from it.
func coding(t *ir.Type) []ir.NamedAttr {
	space := t.Body().Nested("plaintext_space")
	return []ir.NamedAttr{ir.Named("encoding", space.Get("encoding")), ir.Named("ring", space.Get("ring"))}
}

func (l *lowerer) trivial(b *ir.Builder, at *ir.Op, v *ir.Value, s lwe.State) cipher {
	if s.Size != 2 {
		panic(l.tooEarly(at, "needs a public value as a product of three polynomials"))
	}
	op := b.Op(lwe.TrivialEncrypt, []*ir.Value{v}, []*ir.Type{l.typeOf(at, s)})
	op.SetOperand(0, l.encode(op, v, s.LogScale))
	return cipher{op.Result(), s, widthOf(v)}
}

func (l *lowerer) drop(b *ir.Builder, at *ir.Op, c cipher, to int) cipher {
	if dropped := c.Level - to; dropped > 0 {
		c.Level = to
		op := l.emit(b, at, lwe.Drop, c.State, c.Value)
		if c.Value = op.Result(); dropped > 1 {
			op.SetAttr("levelToDrop", ir.Int(dropped))
		}
	}
	return c
}

func (l *lowerer) compute(op *ir.Op, action level.Action) cipher {
	b, a := ir.Before(op), l.lowered.Of(action.A)
	info, _ := l.facts.Of(op.Result())
	if action.Kind == lwe.Other {
		if !l.needsCheck(op) {
			return a
		}
		action.Kind, action.Plain = lwe.AddPlain, arith.Number(b, op.Result().Type.Elem(), 0)
	}
	if action.Kind == lwe.Drop {
		return l.drop(b, op, a, info.Level)
	}
	operands, width, size := []*ir.Value{a.Value}, a.width, a.Size
	switch action.Kind {
	case lwe.Add, lwe.Sub, lwe.Mul:
		other := l.lowered.Of(action.B)
		if action.Kind != lwe.Mul && a.LogScale != other.LogScale {
			panic(l.tooEarly(op, fmt.Sprintf("has operands of scales 2^%d and 2^%d", a.LogScale, other.LogScale)))
		}
		operands, size = []*ir.Value{l.drop(b, op, a, info.Level).Value, l.drop(b, op, other, info.Level).Value}, max(size, other.Size)
		if width = max(width, other.width); min(a.width, other.width) < 0 {
			width = -1
		}
	case lwe.AddPlain, lwe.SubPlain, lwe.MulPlain:
		factor := l.facts.Factor(op, action)
		if action.Plain == nil {
			action.Plain = arith.Number(b, op.Result().Type.Elem(), 1)
		}
		if action.PlainFirst && action.Kind == lwe.SubPlain {
			operands = []*ir.Value{l.encode(op, action.Plain, factor), a.Value}
		} else {
			operands = append(operands, l.encode(op, action.Plain, factor))
		}
		if width >= 0 {
			width = max(width, widthOf(action.Plain))
		}
	}
	if size > 2 && (action.Kind == lwe.Mul || action.Kind == lwe.Rotate || action.Kind == lwe.Bootstrap) {
		panic(l.tooEarly(op, "reads a product that has not been relinearized"))
	}
	made := l.emit(b, op, action.Kind, info.State, operands...)
	made.Result().Name = op.Result().Name
	made.SetAttr(lwe.DomainAttr, op.Attr(lwe.DomainAttr))
	switch action.Kind {
	case lwe.Rotate:
		if shift, ok := tensorext.ShiftOf(op); ok {
			made.SetAttr("static_shift", ir.IntAttr(int64(shift), ir.Index))
		} else {
			made.SetOperands([]*ir.Value{a.Value, op.Operand(1)})
		}
	case lwe.Relinearize:
		made.SetAttr("from_basis", ir.IntArray(ir.I32, []int{0, 1, 2}[:a.Size]))
		made.SetAttr("to_basis", ir.IntArray(ir.I32, []int{0, 1}))
	case lwe.Rescale:
		if l.params.Scheme == lwe.CKKS && info.LogScale <= 0 {
			panic(pass.TooEarly(op, fmt.Sprintf("divides a scale of 2^%d by a prime as large", a.LogScale), "secret-insert-mgmt-ckks"))
		}
		made.SetAttr("to_ring", made.Result().Type.Body().Nested("ciphertext_space").Get("ring"))
	case lwe.Bootstrap:
	default:
		if own := widthOf(op.Result()); own > 0 && own != width {
			made.SetAttr(lwe.TypeAttr, op.Result().Type.Elem())
			width = own
		}
		if op.Def == arith.ExtUI {
			made.SetAttr(lwe.UnsignedAttr, op.Operand(0).Type.Elem())
		}
	}
	return cipher{made.Result(), info.State, width}
}

// needsCheck reports whether an op that keeps the slots is right only for some values. It then
// becomes a sum with zero, at which a run can check them.
func (l *lowerer) needsCheck(op *ir.Op) bool {
	return op.Def == arith.TruncI || op.Def == arith.IndexCast && widthOf(op.Result()) < widthOf(op.Operand(0)) || op.Attr(lwe.DomainAttr) != nil ||
		op.Def == arith.ExtUI && widthOf(op.Operand(0)) > 1 && !l.unsigned[op.Operand(0)]
}
