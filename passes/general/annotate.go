package general

import (
	"slices"
	"strings"

	"fhelab/compiler/diag"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
)

type annotateOptions struct {
	Backend string `name:"backend" help:"the library that the module is meant for, such as lattigo or openfhe"`
	Scheme  string `name:"scheme" help:"the scheme that the module is meant for: bgv, bfv, ckks or cggi"`
}

var _ = pass.Define(pass.Info{
	Name: "annotate-module",
	Doc: `Records on the module which backend and scheme it is meant for.
HEIR's pipelines need this first; fhelab's do not, and accept it so that commands carry over.`,
	Example: `module attributes {backend.openfhe} {
  func.func @f(%x: i16) -> i16 {
    return %x : i16
  }
}`,
	OnlyChecks: true, // without options
}, annotateOptions{}, func(_ *pass.Context, m *ir.Module, o annotateOptions) error {
	if schemes := []string{"bgv", "bfv", "ckks", "cggi"}; o.Scheme != "" && !slices.Contains(schemes, o.Scheme) {
		return diag.Errorf(m.Top.Pos, "there is no scheme '%s'", o.Scheme).WithHint("%s", diag.Suggest(o.Scheme, schemes, "use bgv, bfv, ckks or cggi"))
	}
	setFlag(m.Top, "backend.", o.Backend)
	setFlag(m.Top, "scheme.", o.Scheme)
	return nil
})

// setFlag sets one unit attribute of a family, and clears the others.
func setFlag(module *ir.Op, family, name string) {
	if name == "" {
		return
	}
	for _, attr := range module.Attrs {
		if _, isFlag := attr.Value.(ir.UnitAttr); isFlag && strings.HasPrefix(attr.Name, family) {
			module.SetAttr(attr.Name, nil)
		}
	}
	module.SetAttr(family+name, ir.UnitAttr{})
}
