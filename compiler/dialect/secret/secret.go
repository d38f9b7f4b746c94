// Package secret marks computation on private values before any scheme is chosen.
package secret

import (
	"errors"
	"fmt"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/rewrite"
	"fhelab/compiler/syntax"
)

// Mark is the attribute that makes a function's argument private.
const Mark = "secret.secret"

var secretType = ir.DefineType(ir.AttrDef{
	Name:   "secret.secret",
	Doc:    "A private value of the type within. Only secret.generic computes on it.",
	Params: []ir.Param{{Name: "valueType", Positional: true}},
	Verify: func(a *ir.DialectAttr) error {
		if t, ok := a.Get("valueType").(*ir.Type); !ok || Is(t) {
			return errors.New("needs a type that is not itself secret, as in !secret.secret<i16>")
		}
		return nil
	},
	Stored: func(a *ir.DialectAttr) *ir.Type { return a.Get("valueType").(*ir.Type) },
})

var _ = ir.DefineAttr(ir.AttrDef{
	Name:   "secret.kernel",
	Doc:    "The packed algorithm that HEIR chose for an op. It is kept, and has no effect on the meaning.",
	Params: []ir.Param{{Name: "name"}, {Name: "force", Optional: true}},
	Alias:  ir.Stem("kernel"),
})

// Is reports whether t is !secret.secret<...>.
func Is(t *ir.Type) bool { return t.Is("secret.secret") }

// TypeOf gives !secret.secret<t>, or t if it is secret already.
func TypeOf(t *ir.Type) *ir.Type {
	if Is(t) {
		return t
	}
	return secretType.Type(ir.Named("valueType", t))
}

// Unwrap gives the type that a secret type hides, and any other type itself.
func Unwrap(t *ir.Type) *ir.Type {
	if Is(t) {
		return t.Body().Get("valueType").(*ir.Type)
	}
	return t
}

func checkHides(hidden, open *ir.Type) error {
	if !Is(hidden) || Unwrap(hidden) != open {
		return fmt.Errorf("needs %s for a value of type %s, not %s", TypeOf(open), open, hidden)
	}
	return nil
}

// Conceal makes a public value secret.
var Conceal = ir.Define("secret.conceal", ir.Spec{
	Doc:    "Gives a public value a secret type. Under a scheme it becomes a trivial encryption.",
	Sig:    "(cleartext: any) -> (output: any)",
	Traits: ir.Pure | ir.HandsOn,
	Verify: func(op *ir.Op) error { return checkHides(op.Result().Type, op.Operand(0).Type) },
},
	syntax.Format("$cleartext attr-dict : type($cleartext) -> type($output)"),
	interp.Means(interp.Identity),
	interp.Example("secret.conceal $(7 : i16) : i16 -> !secret.secret<i16>", "7"),
)

// Reveal makes a secret value public.
var Reveal = ir.Define("secret.reveal", ir.Spec{
	Doc:    "Gives the value that a secret hides. Only the holder of the key can do this.",
	Sig:    "(input: any) -> (cleartext: any)",
	Traits: ir.Pure | ir.HandsOn,
	Verify: func(op *ir.Op) error { return checkHides(op.Operand(0).Type, op.Result().Type) },
},
	syntax.Format("$input attr-dict : type($input) -> type($cleartext)"),
	interp.Means(interp.Identity),
	rewrite.Simplify("reveal-concealed", func(r *rewrite.Rewriter, op *ir.Op) bool {
		inner := op.Operand(0).DefinedBy(Conceal)
		return inner != nil && r.Replace(op, inner.Operand(0))
	}),
	interp.Example(`%s = secret.conceal $(7 : i16) : i16 -> !secret.secret<i16>
secret.reveal %s : !secret.secret<i16> -> i16`, "7"),
)

// Separator marks a place at which generics are split.
var Separator = ir.Define("secret.separator", ir.Spec{
	Doc: "Does nothing. With distribute-through=secret.separator, it marks where a generic is split in two.",
	Sig: "(inputs...: any) -> ()",
},
	syntax.Custom(parseValues, printValues),
	interp.Means(func(*interp.Call) {}),
	interp.Example("secret.separator\narith.constant 1 : i8", "1"),
)

// Concealed gives v with a secret type.
func Concealed(b *ir.Builder, v *ir.Value) *ir.Value {
	if Is(v.Type) {
		return v
	}
	return b.Value(Conceal, TypeOf(v.Type), v)
}

// Revealed gives v without a secret type.
func Revealed(b *ir.Builder, v *ir.Value) *ir.Value {
	if !Is(v.Type) {
		return v
	}
	return b.Value(Reveal, Unwrap(v.Type), v)
}
