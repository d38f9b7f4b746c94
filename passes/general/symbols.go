package general

import (
	"strings"

	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
)

var _ = pass.Define(pass.Info{
	Name: "symbol-dce",
	Doc:  "Erases the private functions and globals that nothing public leads to.",
	Example: `func.func private @unused(%x: i16) -> i16 {
  return %x : i16
}
func.func @f(%x: i16) -> i16 {
  return %x : i16
}`,
}, pass.NoOptions{}, func(_ *pass.Context, m *ir.Module, _ pass.NoOptions) error {
	eraseDeadSymbols(m.Top)
	return nil
})

// eraseDeadSymbols goes by name alone, so namesakes in nested modules live or die together.
func eraseDeadSymbols(top *ir.Op) {
	unreached := map[string][]*ir.Op{}
	var live []*ir.Op
	var sort func(module *ir.Op)
	sort = func(module *ir.Op) {
		for op := range module.Body().Ops() {
			switch name := op.StringAttr("sym_name"); {
			case op.Def.Has(ir.SymbolTable):
				sort(op)
			case name != "" && op.StringAttr("sym_visibility") == "private":
				unreached[name] = append(unreached[name], op)
			default:
				live = append(live, op)
			}
		}
	}
	if sort(top); len(live) == 0 { // a file of private functions alone is a library, not dead code
		return
	}
	for ; len(live) > 0; live = live[1:] {
		for op := range live[0].Walk() {
			eachSymbol(op.Attrs, func(name string) {
				live = append(live, unreached[name]...)
				delete(unreached, name)
			})
		}
	}
	for _, ops := range unreached {
		for _, op := range ops {
			op.Erase()
		}
	}
}

func eachSymbol(attr ir.Attr, visit func(name string)) {
	switch attr := attr.(type) {
	case ir.SymbolAttr:
		for name := range strings.SplitSeq(string(attr), "::@") {
			visit(name)
		}
	case ir.ArrayAttr:
		for _, element := range attr {
			eachSymbol(element, visit)
		}
	case ir.DictAttr:
		for _, entry := range attr {
			eachSymbol(entry.Value, visit)
		}
	case *ir.DialectAttr:
		eachSymbol(ir.DictAttr(attr.Params), visit)
	}
}
