// Package preprocessing is HEIR's dialect of plaintexts that are encoded once, ahead of any query.
package preprocessing

import (
	"errors"
	"fmt"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
)

const storageName = "!preprocessing.storage"

var storageType = ir.DefineType(ir.AttrDef{Name: storageName[1:], Doc: "A table of values of the listed types, by site and loop indices.",
	Params: []ir.Param{{Name: "elementTypes", Positional: true, Variadic: true, Optional: true}}})

// storage is the interpreter's value of a table, which store writes in place.
type storage map[string]interp.Value

func placeOf(c *interp.Call) string {
	return fmt.Sprint("site ", c.Op.IntAttr("site_id"), " at ", c.Group("indices"))
}

const accessAttrs = "site_id: i32, element_type: type"

var _ = ir.Define("preprocessing.empty", ir.Spec{Doc: "Makes a table that holds nothing.", Sig: "() -> (storage: scalar " + storageName + ")"},
	syntax.Custom(func(p *syntax.Parser, s *ir.State) {
		p.AttrDict(s)
		p.Expect(":")
		s.Results = []*ir.Type{parseStorage(p)}
	}, func(p *syntax.Printer, op *ir.Op) {
		p.AttrDict(op)
		p.Print(" : ", op.Result().Type)
	}),
	interp.Means(func(c *interp.Call) { c.Return(storage{}) }),
)

var _ = ir.Define("preprocessing.store", ir.Spec{Doc: "Puts a value into a table, under a site and the indices of the loops around it.",
	Sig: "(value: any, storage: scalar " + storageName + ", indices...: index) -> ()", Attrs: accessAttrs},
	syntax.Custom(func(p *syntax.Parser, s *ir.State) {
		value := p.Operand()
		p.Expect(",")
		s.Operands = []*ir.Value{value}
		table := parsePlace(p, s)
		p.TypesOf(value)
		p.Expect(",")
		p.CheckType(p.Pos(), table, parseStorage(p))
	}, func(p *syntax.Printer, op *ir.Op) {
		p.Print(" ", op.Operand(0), ",")
		printPlace(p, op)
		p.Print(op.Operand(0).Type, ", ", op.Operand(1).Type)
	}),
	interp.Means(func(c *interp.Call) { tableOf(c)[placeOf(c)] = c.In[0] }),
)

var _ = ir.Define("preprocessing.load", ir.Spec{Doc: "Reads what was stored under a site and indices.",
	Sig: "(storage: scalar " + storageName + ", indices...: index) -> (value: any)", Attrs: accessAttrs,
	Verify: func(op *ir.Op) error {
		if !ir.Equal(op.Attr("element_type"), op.Result().Type) {
			return errors.New("needs a result of its site's type")
		}
		return nil
	}},
	syntax.Custom(func(p *syntax.Parser, s *ir.State) {
		table := parsePlace(p, s)
		p.CheckType(p.Pos(), table, parseStorage(p))
		p.Expect(",")
		s.Results = []*ir.Type{p.Type()}
	}, func(p *syntax.Printer, op *ir.Op) {
		printPlace(p, op)
		p.Print(op.Operand(0).Type, ", ", op.Result().Type)
	}),
	interp.Means(func(c *interp.Call) {
		value, stored := tableOf(c)[placeOf(c)]
		if !stored {
			c.Failf("reads %s, where nothing was stored", placeOf(c))
		}
		c.Return(value)
	}),
	interp.Example(`%t = preprocessing.empty : <i8>
%i = arith.constant 2 : index
preprocessing.store $(5 : i8), %t[%i] site 0<i8> : i8, <i8>
preprocessing.store $(6 : i8), %t[%i] site 1<i8> : i8, <i8>
preprocessing.load %t[%i] site 0<i8> : <i8>, i8`, "5"),
)

func tableOf(c *interp.Call) storage {
	table, ok := c.Group("storage")[0].(storage)
	if !ok {
		c.Failf("needs a table from preprocessing.empty")
	}
	return table
}

func parseStorage(p *syntax.Parser) *ir.Type {
	if p.Peek("<") {
		return ir.TypeFrom(p.Params(storageType))
	}
	return p.Type()
}

// parsePlace reads "%table[%i] site 0<type> :", and gives the table.
func parsePlace(p *syntax.Parser, s *ir.State) *ir.Value {
	table := p.Operand()
	s.Operands = append(append(s.Operands, table), p.OperandsIn("[", "]")...)
	p.Expect("site")
	site := p.Int()
	p.Expect("<")
	s.Attrs = s.Attrs.With("site_id", ir.Int(site)).With("element_type", p.Type())
	p.Expect(">")
	p.AttrDict(s)
	p.Expect(":")
	return table
}

func printPlace(p *syntax.Printer, op *ir.Op) {
	p.Print(" ", op.Group("storage"), "[", op.Group("indices"), "] site ", int(op.IntAttr("site_id")), "<", op.Attr("element_type"), ">")
	p.AttrDict(op, "site_id", "element_type")
	p.Print(" : ")
}
