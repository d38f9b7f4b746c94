package memref

import (
	"fmt"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
)

// Global names a buffer that lives as long as the module runs.
var Global = ir.Define("memref.global", ir.Spec{
	Doc:    "Names a buffer of the module, with its initial elements.",
	Sig:    "() -> ()",
	Attrs:  "sym_name: string, sym_visibility?: string, type: type, initial_value?: any, constant?: unit, alignment?: i64",
	Traits: ir.Declaration,
	Verify: func(op *ir.Op) error {
		t, initial := op.Attr("type").(*ir.Type), op.Attr("initial_value")
		if !t.IsMemRef() || !t.IsStatic() {
			return fmt.Errorf("needs a memref with a static shape, not %s", t)
		}
		if dense, ok := initial.(*ir.DenseAttr); ok && dense.Type == contentsType(t) || initial == nil || initial == (ir.UnitAttr{}) {
			return nil
		}
		return fmt.Errorf("needs an initial value of type %s", contentsType(t))
	},
}, syntax.Custom(parseGlobal, printGlobal))

func contentsType(t *ir.Type) *ir.Type { return ir.TensorType(t.Shape(), t.Elem()) }

// GetGlobal gives the buffer of a Global.
var GetGlobal = ir.Define("memref.get_global", ir.Spec{
	Doc:    "Gives the buffer that a memref.global names.",
	Sig:    "() -> (result: memref)",
	Attrs:  "name: symbol",
	Traits: ir.Pure,
	Verify: func(op *ir.Op) error {
		if global := GlobalOf(op); global == nil || global.Def != Global || global.Attr("type") != ir.Attr(op.Result().Type) {
			return fmt.Errorf("names @%s, which is no memref.global of type %s", op.StringAttr("name"), op.Result().Type)
		}
		return nil
	},
},
	syntax.Format("$name : type($result) attr-dict"),
	interp.Means(getGlobal),
	interp.Example(`memref.global "private" constant @table : memref<2xi8> = dense<[4, 5]>
memref.get_global @table : memref<2xi8>`, "[4, 5]"),
)

// GlobalOf is the Global that a GetGlobal names.
func GlobalOf(get *ir.Op) *ir.Op { return ir.LookupSymbol(get, get.StringAttr("name")) }

type globals struct{ buffers map[*ir.Op]*interp.Buffer }

func getGlobal(c *interp.Call) {
	state, global := interp.State[globals](c.Machine), GlobalOf(c.Op)
	if state.buffers == nil {
		state.buffers = map[*ir.Op]*interp.Buffer{}
	}
	if state.buffers[global] == nil {
		switch initial := global.Attr("initial_value").(type) {
		case *ir.DenseAttr:
			state.buffers[global] = interp.NewBuffer(initial.Tensor)
		case ir.UnitAttr:
			state.buffers[global] = zeroed(c.Op.Result().Type.Shape(), c.Op.Result().Type)
		default:
			c.Failf("reads @%s, which is only declared", c.Op.StringAttr("name"))
		}
	}
	c.Out[0] = state.buffers[global]
}

func parseGlobal(p *syntax.Parser, s *ir.State) {
	set := func(name string, value ir.Attr) { s.Attrs = s.Attrs.With(name, value) }
	if p.Peek(`"`) {
		set("sym_visibility", ir.StringAttr(p.Quoted()))
	}
	if p.Accept("constant") {
		set("constant", ir.UnitAttr{})
	}
	set("sym_name", ir.StringAttr(p.Symbol()))
	p.Expect(":")
	t := p.Type()
	set("type", t)
	if initialized := p.Accept("="); initialized && p.Accept("uninitialized") {
		set("initial_value", ir.UnitAttr{})
	} else if initialized {
		set("initial_value", p.UntypedDense(contentsType(t)))
	}
	if p.Accept("alignment") {
		p.Expect("=")
		set("alignment", ir.Int(p.Int()))
	}
	p.AttrDict(s)
}

func printGlobal(p *syntax.Printer, op *ir.Op) {
	if visibility := op.Attr("sym_visibility"); visibility != nil {
		p.Print(" ", visibility)
	}
	if op.Attr("constant") != nil {
		p.Text(" constant")
	}
	p.Print(" ", ir.SymbolAttr(op.StringAttr("sym_name")), " : ", op.Attr("type"))
	switch initial := op.Attr("initial_value").(type) {
	case ir.UnitAttr:
		p.Text(" = uninitialized")
	case *ir.DenseAttr:
		p.Text(" = ")
		p.UntypedDense(initial)
	}
	if op.Attr("alignment") != nil {
		p.Print(" alignment = ", op.IntAttr("alignment"))
	}
	p.AttrDict(op, "sym_name", "sym_visibility", "type", "initial_value", "constant", "alignment")
}
