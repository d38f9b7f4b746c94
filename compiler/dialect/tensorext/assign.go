package tensorext

import (
	"errors"
	"fmt"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/rewrite"
	"fhelab/compiler/syntax"
)

var layoutAttr = ir.DefineAttr(ir.AttrDef{
	Name:   "tensor_ext.layout",
	Doc:    `Which element sits in which slot, as an integer set: "{ [i0] -> [ct, slot] : ct = 0 and slot mod 8 = i0 }".`,
	Params: []ir.Param{{Name: "layout", Positional: true}},
	Verify: func(a *ir.DialectAttr) error {
		if _, ok := a.Get("layout").(ir.StringAttr); !ok {
			return errors.New("needs an integer set in quotes")
		}
		return nil
	},
	Alias: ir.Stem("layout"),
})

var originalType = ir.DefineAttr(ir.AttrDef{
	Name:   "tensor_ext.original_type",
	Doc:    "The type that a function's argument or result had before it was packed, and its layout.",
	Params: []ir.Param{{Name: "originalType"}, {Name: "layout", Of: "#tensor_ext.layout"}},
	Verify: func(a *ir.DialectAttr) error {
		if _, ok := a.Get("originalType").(*ir.Type); !ok {
			return errors.New("needs originalType to be a type")
		}
		return nil
	},
	Alias: ir.Stem("original_type"),
})

const exampleLayouts = `#tiled = #tensor_ext.layout<"{ [i0] -> [ct, slot] : ct = 0 and slot mod 2 = i0 }">
#spread = #tensor_ext.layout<"{ [i0] -> [ct, slot] : ct = 0 and slot = 2i0 + 1 }">
`

// AssignLayout packs a public value, or says how it is to be packed.
var AssignLayout = ir.Define("tensor_ext.assign_layout", ir.Spec{
	Doc: `Says in which layout a public value is to be packed.
With a #tensor_ext.layout its result is its operand. With a table of slots it is the packed tensor.`,
	Sig:    "(value: any) -> (output: any)",
	Attrs:  "layout: any, domainSchedule?: array<i64>",
	Traits: ir.Pure | ir.NoFold,
	Verify: verifyAssign,
},
	syntax.Custom(parseAssign, printAssign),
	interp.Means(assign),
	interp.Example(exampleLayouts+"tensor_ext.assign_layout $(dense<[5, 6]> : tensor<2xi16>) <layout = #tiled> : tensor<2xi16>", "[5, 6]"),
	interp.Example(`#table = {period = 3, runs = array<i64: 0, 1, 1, -1, 2>, shape = array<i64: 5>}
tensor_ext.assign_layout $(dense<[5, 6]> : tensor<2xi16>) <layout = #table> : tensor<2xi16> -> tensor<5xi32>`, "[6, 5, 0, 6, 5]"),
)

func verifyAssign(op *ir.Op) error {
	from, to := op.Operand(0).Type, op.Result().Type
	table, packs := op.Attr("layout").(ir.DictAttr)
	if !packs && from != to {
		return errors.New("needs a table of slots to change the type")
	}
	shape, _ := ir.AsInts(table.Get("shape"))
	if packs && (from.IsMemRef() || !to.IsTensor() || !to.IsStatic() || !to.Elem().IsNumber() || to.Len() != num.Count(shape)) {
		return fmt.Errorf("needs to give a tensor of numbers of shape %v, not %s", shape, to)
	}
	return nil
}

func parseAssign(p *syntax.Parser, s *ir.State) {
	s.Operands = []*ir.Value{p.Operand()}
	p.AttrDict(s)
	p.Expect(":")
	p.TypesOf(s.Operands...)
	if s.Results = ir.TypesOf(s.Operands); p.Accept("->") {
		s.Results[0] = p.Type()
	}
}

func printAssign(p *syntax.Printer, op *ir.Op) {
	p.Print(" ", op.Operand(0))
	p.Properties(op)
	p.AttrDict(op, "layout", "domainSchedule")
	if p.Print(" : ", op.Operand(0).Type); op.Result().Type != op.Operand(0).Type {
		p.Print(" -> ", op.Result().Type)
	}
}

func assign(c *interp.Call) {
	if _, packs := c.Op.Attr("layout").(ir.DictAttr); !packs {
		c.Return(c.In[0])
		return
	}
	from, to := c.Op.Operand(0).Type, c.Op.Result().Type
	l := cached(c, func() (*Layout, error) { return LayoutOf(c.Machine.Context, c.Op.Attr("layout"), from, to.Shape()) })
	packed := l.Pack(c.In[0]).Reshape(to.Shape())
	if from.Elem() != to.Elem() {
		packed = convert(packed, to.Elem())
	}
	c.Return(packed)
}

// ConvertLayout says that a value is to be repacked.
var ConvertLayout = ir.Define("tensor_ext.convert_layout", ir.Spec{
	Doc:    "Says that a value is to be moved from one layout to another. Its result is its operand.",
	Sig:    "(value: T) -> (output: T)",
	Attrs:  "from_layout: any, to_layout: any, domainSchedule?: array<i64>",
	Traits: ir.Pure | ir.NoFold,
},
	syntax.Format("$value prop-dict attr-dict : type($value)"),
	interp.Means(interp.Identity),
	rewrite.Simplify("merge-conversions", mergeConversions),
	interp.Example(exampleLayouts+
		"tensor_ext.convert_layout $(dense<[5, 6]> : tensor<2xi16>) <from_layout = #tiled, to_layout = #spread> : tensor<2xi16>", "[5, 6]"),
)

func mergeConversions(r *rewrite.Rewriter, op *ir.Op) bool {
	if ir.Equal(op.Attr("from_layout"), op.Attr("to_layout")) {
		return r.Replace(op, op.Operand(0))
	}
	inner := op.Operand(0).DefinedBy(op.Def)
	return inner != nil && r.Update(op, func() {
		op.SetOperand(0, inner.Operand(0))
		op.SetAttr("from_layout", inner.Attr("from_layout"))
	})
}

// Unpack reads a value out of its slots.
var Unpack = ir.Define("tensor_ext.unpack", ir.Spec{
	Doc:    "Reads a value out of the slots that its layout names.",
	Sig:    "(value: tensor number) -> (output: number)",
	Attrs:  "layout: any",
	Traits: ir.Pure,
},
	syntax.Format("$value prop-dict attr-dict : functional-type"),
	interp.Means(func(c *interp.Call) {
		source := c.Op.Result().Type
		l := cached(c, func() (*Layout, error) {
			return LayoutOf(c.Machine.Context, c.Op.Attr("layout"), source, c.Tensor(0).Shape())
		})
		c.Return(l.Unpack(c.Tensor(0), source))
	}),
	interp.Example(exampleLayouts+
		"tensor_ext.unpack $(dense<[[4, 5, 6, 7]]> : tensor<1x4xi16>) <layout = #spread> : (tensor<1x4xi16>) -> tensor<2xi16>", "[5, 7]"),
)
