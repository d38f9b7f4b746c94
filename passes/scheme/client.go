package scheme

import (
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/dialect/mgmt"
	"fhelab/compiler/dialect/secret"
	"fhelab/compiler/ir"
	"fhelab/passes/internal/bare"
)

// HEIR gives the client a function that encrypts each argument and one that decrypts each result.
// In those, secret.conceal and secret.reveal are real, and take a key as a last argument.

// matchServer gives a client's ciphertext the level and scale that it has in the function served.
func matchServer(f *ir.Op) {
	role := bare.ClientRole(f)
	name, _ := ir.AsString(role.Get("func_name"))
	index, _ := ir.AsInt(role.Get("index"))
	server := ir.LookupSymbol(f, name)
	if server == nil || server.Def != fn.Func || index < 0 {
		return
	}
	for i, t := range fn.Type(f).Inputs() {
		if state := fn.ResultAttrs(server, int(index)).Get(mgmt.AttrName); secret.Is(t) && state != nil {
			fn.SetArgAttr(f, i, mgmt.AttrName, state)
		}
	}
	for op := range f.Walk() {
		if state := fn.ArgAttrs(server, int(index)).Get(mgmt.AttrName); op.Def == secret.Conceal && state != nil {
			op.SetAttr(mgmt.AttrName, state)
		}
	}
}

func (l *lowerer) key(at *ir.Op, def *ir.AttrDef, level int) *ir.Value {
	body, t := fn.Around(at).Body(), l.params.Key(def, level)
	for _, arg := range body.Args {
		if arg.Type == t {
			return arg
		}
	}
	return body.AddArg(t)
}

func (l *lowerer) encrypt(op *ir.Op, s lwe.State) cipher {
	t, v := l.typeOf(op, s), op.Operand(0)
	return cipher{ir.Before(op).Value(lwe.RLWEEncrypt, t, l.encode(op, v, s.LogScale), l.key(op, lwe.PublicKeyType, s.Level)), s, widthOf(v)}
}

func (l *lowerer) decrypt(op *ir.Op) {
	b, c := ir.Before(op), l.lowered.Of(op.Operand(0))
	plain := b.Value(lwe.RLWEDecrypt, l.params.Plaintext(c.LogScale), c.Value, l.key(op, lwe.SecretKeyType, c.Level))
	op.Replace(b.Op(lwe.RLWEDecode, []*ir.Value{plain}, []*ir.Type{op.Result().Type}, coding(plain.Type)...).Result())
}
