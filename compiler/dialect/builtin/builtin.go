// Package builtin defines the module op and casts between types that a lowering has not settled.
package builtin

import (
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
)

// Module holds functions and other symbols.
var Module = ir.Define("builtin.module", ir.Spec{
	Doc:     "Holds functions, globals and attributes of the whole program.",
	Sig:     "() -> ()",
	Attrs:   "sym_name?: string, sym_visibility?: string",
	Regions: "body",
	Traits:  ir.Isolated | ir.SymbolTable,
	Verify:  uniqueSymbols,
}, syntax.Custom(parseModule, printModule))

// Cast is builtin.unrealized_conversion_cast.
var Cast = ir.Define("builtin.unrealized_conversion_cast", ir.Spec{
	Doc:    "Gives values other types. It can be run only where both are stored alike.",
	Sig:    "(inputs...: any) -> (outputs...: any)",
	Traits: ir.Pure | ir.NoFold,
},
	syntax.Format("(?$inputs : type($inputs)?) to type($outputs) attr-dict"),
	interp.Means(func(c *interp.Call) {
		for i, result := range c.Op.Results {
			if len(c.In) != len(c.Out) || c.Op.Operand(i).Type.Stored() != result.Type.Stored() {
				c.Failf("changes how a value is stored, so it has no meaning to run")
			}
		}
		interp.Identity(c)
	}),
	interp.Example("builtin.unrealized_conversion_cast $(3 : i8) : i8 to i8", "3"),
)

func parseModule(p *syntax.Parser, s *ir.State) {
	if p.Peek("@") {
		s.Attrs = s.Attrs.With("sym_name", ir.StringAttr(p.Symbol()))
	}
	p.KeywordAttrDict(s)
	p.Region(s)
}

func printModule(p *syntax.Printer, op *ir.Op) {
	if op.Attr("sym_name") != nil {
		p.Print(" ", ir.SymbolAttr(op.StringAttr("sym_name")))
	}
	p.KeywordAttrDict(op, "sym_name")
	p.Print(" ")
	p.Region(op.Body(), syntax.Plain)
}

func uniqueSymbols(module *ir.Op) error {
	seen := map[string]bool{}
	for op := range module.Body().Ops() {
		name := op.StringAttr("sym_name")
		if name != "" && seen[name] {
			return op.Errorf("defines @%s again", name).
				WithHint("rename one; if the file holds several programs between // ----- lines, use --split-input-file")
		}
		seen[name] = true
	}
	return nil
}
