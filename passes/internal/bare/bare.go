// Package bare takes the secret.generic ops and secret types off a function's body, so that a pass
// sees each op beside the ones that it reads, and puts one generic back afterwards. In between, the
// function's type still says which arguments and results are secret.
package bare

import (
	"math/bits"
	"slices"
	"strings"

	"fhelab/compiler/analysis/level"
	"fhelab/compiler/analysis/secretness"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/dialect/mgmt"
	"fhelab/compiler/dialect/secret"
	"fhelab/compiler/dialect/tensorext"
	"fhelab/compiler/ir"
	"fhelab/compiler/loops"
	"fhelab/compiler/pass"
)

// ClientRole gives the attribute by which HEIR marks a function that the client runs to encrypt or
// decrypt, with the keys func_name and index, or nil.
func ClientRole(f *ir.Op) ir.DictAttr {
	for _, name := range []string{"client.enc_func", "client.dec_func", "heir.interface"} {
		role, _ := f.Attr(name).(ir.DictAttr)
		if roles := role.Get("roles"); role != nil && (roles == nil && name != "heir.interface" || roles != nil && strings.Contains(ir.Text(roles), "crypt")) {
			return role
		}
	}
	return nil
}

// Functions lists the server's functions that take or give secrets.
func Functions(m *ir.Module) (functions []*ir.Op, err error) {
	for _, f := range fn.All(m) {
		t := fn.Type(f)
		for i, input := range t.Inputs() {
			if !secret.Is(input) && !lwe.IsCiphertext(input) && fn.ArgAttrs(f, i).Get(secret.Mark) != nil {
				return nil, pass.TooEarly(f, "has secret arguments, but no secret.generic yet", "wrap-generic")
			}
		}
		if slices.ContainsFunc(slices.Concat(t.Inputs(), t.Results()), secret.Is) && ClientRole(f) == nil {
			functions = append(functions, f)
		}
	}
	return functions, nil
}

// Open inlines the generics. A public value that one of them gave as a secret gets a secret.conceal.
func Open(f *ir.Op, isSecret func(*ir.Value) bool) {
	unwrap := func(values []*ir.Value) {
		for _, v := range values {
			v.Type = secret.Unwrap(v.Type)
		}
	}
	for _, op := range slices.Collect(f.Walk()) {
		unwrap(op.Results)
		for _, region := range op.Regions {
			unwrap(region.Args)
		}
		if op.Def != secret.Generic {
			continue
		}
		hidden := make([]bool, len(op.Results))
		for i, v := range op.Body().Last().Operands() {
			hidden[i] = isSecret(v)
		}
		b := ir.Before(op)
		yielded := b.Splice(op.Body(), op.Operands())
		for i, v := range yielded {
			if !hidden[i] {
				state := ir.Named(mgmt.AttrName, secret.ResultAttrs(op, i).Get(mgmt.AttrName))
				yielded[i] = b.Op(secret.Conceal, []*ir.Value{v}, []*ir.Type{v.Type}, state).Result()
			}
		}
		op.Replace(yielded...)
	}
}

// Close puts an opened body into one generic. Constants and what public results need stay outside.
func Close(f *ir.Op, isSecret func(*ir.Value) bool) {
	body, t := f.Body(), fn.Type(f)
	ret := body.Last()
	outside := map[*ir.Op]bool{}
	var hoist func(v *ir.Value) bool
	hoist = func(v *ir.Value) bool {
		op := v.Op()
		if isSecret(v) || op == nil || op.Block() != body {
			return !isSecret(v)
		}
		if _, known := outside[op]; !known {
			outside[op] = op.IsPure()
			for inner := range op.Walk() {
				outside[op] = outside[op] && !slices.ContainsFunc(inner.Operands(), func(v *ir.Value) bool { return !hoist(v) })
			}
		}
		return outside[op]
	}
	var hidden []int
	for i, v := range ret.Operands() {
		if secret.Is(t.Results()[i]) || !hoist(v) {
			hidden = append(hidden, i)
		}
	}
	var inside []*ir.Op
	for op := body.First(); op != ret; op = op.Next() {
		if !outside[op] && op.Def != arith.Constant {
			inside = append(inside, op)
		}
	}
	var secrets []*ir.Value
	for i, arg := range body.Args {
		if arg.Type = t.Inputs()[i]; secret.Is(arg.Type) {
			secrets = append(secrets, arg)
		}
	}
	generic := secret.NewGeneric(ir.Before(ret).From(f), secrets, func(b *ir.Builder, args []*ir.Value) (yielded []*ir.Value) {
		for i, arg := range secrets {
			arg.ReplaceUses(args[i])
		}
		for _, op := range inside {
			b.Block().Insert(op, nil)
		}
		for _, i := range hidden {
			yielded = append(yielded, ret.Operand(i))
		}
		return yielded
	})
	for k, i := range hidden {
		ret.SetOperand(i, generic.Results[k])
	}
	fn.Retype(f)
}

// Chooses reports whether an op gives one of several values, by a condition or a count of trips.
func Chooses(op *ir.Op) bool {
	_, isLoop := loops.Of(op)
	return isLoop || op.Def == arith.Select || op.Name() == "scf.if" || op.Name() == "affine.if"
}

// Controls lists the operands that decide what such an op gives.
func Controls(op *ir.Op) []*ir.Value {
	if op.Def == arith.Select {
		if op.Operand(0).Type.IsShaped() { // it picks slot by slot
			return op.Operands()
		}
		return op.Operands()[:1]
	}
	return secretness.Controls(op)
}

// Place is an operand of an op.
type Place struct {
	Op    *ir.Op
	Index int
}

// Value is what stands there.
func (at Place) Value() *ir.Value { return at.Op.Operand(at.Index) }

// Choices lists the operands that can become a result of a loop, a branch or a select.
func Choices(op *ir.Op, result int) (places []Place) {
	if op.Def == arith.Select {
		return []Place{{op, 1}, {op, 2}}
	}
	if loop, ok := loops.Of(op); ok {
		places = append(places, Place{op, loop.FirstInit() + result})
	}
	for _, region := range op.Regions {
		places = append(places, Place{region.Last(), result})
	}
	return places
}

// Slots gives the length of the module's vectors: the longest secret one's, or more if asked for.
func Slots(m *ir.Module, facts *level.Facts, least int) int {
	stated, _ := ir.AsInt(m.Top.Attr(lwe.SlotsAttr))
	return 1 << bits.Len(uint(min(max(facts.Slots, least, int(stated)), 1<<30)-1))
}

// Example gives a small program on secret vectors of an element type, for help.
func Example(elem string) string {
	mul, add := "muli", "addi"
	if elem[0] == 'f' {
		mul, add = "mulf", "addf"
	}
	t := "tensor<4x" + elem + ">"
	return "func.func @f(%x: " + t + " {secret.secret}, %y: " + t + " {secret.secret}) -> " + t + " {\n" +
		"  %xx = arith." + mul + " %x, %x : " + t + "\n  %yy = arith." + mul + " %y, %y : " + t + "\n" +
		"  %sum = arith." + add + " %xx, %yy : " + t + "\n  %all = arith." + mul + " %sum, %x : " + t + "\n  return %all : " + t + "\n}"
}

// Action is level.ActionOf, with the reason why a scheme cannot do an op.
func Action(op *ir.Op, scheme lwe.Scheme, isSecret func(*ir.Value) bool) (level.Action, error) {
	action, ok := level.ActionOf(op, isSecret)
	switch dialect := op.Def.Dialect(); {
	case ok:
		isFloat := op.Result().Type.Stored().Elem().IsFloat() // the op goes unnamed, since packing may have made it for another
		if scheme != lwe.CKKS && isFloat {
			return action, diag.Errorf(op.Pos, "this computes on secret floats, and %s holds only integers", scheme).WithHint("use --mlir-to-ckks")
		} else if scheme == lwe.CKKS && !isFloat && dialect == "arith" {
			return action, diag.Errorf(op.Pos, "this computes on secret integers, and CKKS is not exact").WithHint("use --mlir-to-bgv")
		}
		return action, nil
	case op.Def == fn.Call:
		return action, pass.TooEarly(op, "passes a secret to another function", "inline")
	case op.Def == secret.Reveal:
		return action, op.Errorf("reveals a secret, which the server cannot do").WithHint("return the secret instead")
	case op.Def == tensorext.Rotate && isSecret(op.Operand(1)):
		return action, op.Errorf("rotates by a secret amount, which %s cannot do", scheme).WithHint("make the amount public, or use --mlir-to-cggi")
	case dialect == "arith" && op.Operand(0).Type.Elem().IsInt() || Chooses(op):
		return action, op.Errorf("has a secret operand, and %s can only add, multiply and rotate", scheme).WithHint("use --mlir-to-cggi")
	}
	return action, op.Errorf("has a secret operand, and %s can only add, multiply and rotate whole vectors whose length is a power of two", scheme).
		WithHint("--convert-to-ciphertext-semantics, a step of --mlir-to-%s, lowers it to those first", scheme.Lower())
}
