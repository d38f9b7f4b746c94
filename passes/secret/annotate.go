package secret

import (
	"fhelab/compiler/analysis/secretness"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/secret"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
)

type annotateOptions struct {
	Verbose bool `name:"verbose" help:"also mark what is public, with {secret.public}"`
}

var _ = pass.Define(pass.Info{
	Name: "annotate-secretness",
	Doc: `Marks the ops that give something secret {secret.secret}, for people to read.
An op without results is marked by its operands.`,
	Example: markedExample,
}, annotateOptions{}, func(_ *pass.Context, m *ir.Module, o annotateOptions) error {
	facts := secretness.Analyze(m)
	mark := func(isSecret bool, set func(name string, value ir.Attr)) {
		set(secret.Mark, nil)
		set("secret.public", nil)
		if isSecret {
			set(secret.Mark, ir.UnitAttr{})
		} else if o.Verbose {
			set("secret.public", ir.UnitAttr{})
		}
	}
	for _, f := range fn.All(m) {
		fn.UpdateArgAttrs(f, func(i int, attrs ir.DictAttr) ir.DictAttr {
			if !facts.Of(f.Body().Args[i]) { // a new mark on an argument would change what later passes do
				mark(false, func(name string, value ir.Attr) { attrs = attrs.With(name, value) })
			}
			return attrs
		})
		for op := range f.Walk() {
			if len(op.Results) > 0 {
				mark(facts.Any(op.Results), op.SetAttr)
			} else if op.NumOperands() > 0 {
				mark(facts.Any(op.Operands()), op.SetAttr)
			}
		}
	}
	return nil
})
