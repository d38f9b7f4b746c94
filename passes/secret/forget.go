package secret

import (
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/secret"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
)

var _ = pass.Define(pass.Info{
	Name: "secret-forget-secrets",
	Doc: `Replaces secret types by the types that they hide, and each secret.generic by its body.
A secret.cast stays, between a conceal and a reveal.`,
	Example:      markedExample,
	ExampleAfter: []string{"--wrap-generic"},
}, pass.NoOptions{}, func(_ *pass.Context, m *ir.Module, _ pass.NoOptions) error {
	forget(m.Top)
	return nil
})

func openType(t *ir.Type) *ir.Type {
	if t = secret.Unwrap(t); t.IsShaped() && !secret.Unwrap(t.Elem()).IsShaped() {
		return t.WithElem(secret.Unwrap(t.Elem()))
	}
	return t
}

func openTypes(types []*ir.Type) (open []*ir.Type) {
	for _, t := range types {
		open = append(open, openType(t))
	}
	return open
}

func forget(op *ir.Op) {
	open := func(values []*ir.Value) {
		for _, v := range values {
			v.Type = openType(v.Type)
		}
	}
	for _, region := range op.Regions {
		open(region.Args)
		for inner := range region.Ops() {
			forget(inner)
		}
	}
	switch op.Def {
	case fn.Func:
		op.SetAttr("function_type", ir.FunctionType(openTypes(fn.Type(op).Inputs()), openTypes(fn.Type(op).Results())))
	case secret.Generic:
		op.Replace(ir.Before(op).Splice(op.Body(), op.Operands())...)
	case secret.Conceal, secret.Reveal:
		op.Replace(op.Operand(0))
	case secret.Separator:
		op.Erase()
	case secret.Cast:
		b := ir.Before(op)
		op.Replace(secret.Revealed(b, b.Value(secret.Cast, op.Result().Type, secret.Concealed(b, op.Operand(0)))))
	default:
		open(op.Results)
	}
}
