package rns

import (
	"errors"
	"fmt"
	"math/big"
	"slices"

	"fhelab/compiler/dialect/modarith"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
)

// The examples work on -12, which is 3 modulo 5 and 2 modulo 7.
const prelude = `!Z5 = !mod_arith.int<5 : i8>
!Z7 = !mod_arith.int<7 : i8>
!R = !rns.rns<!Z5, !Z7>
%r = rns.constant <[#mod_arith.value<3 : !Z5>, #mod_arith.value<2 : !Z7>]> : !R
`

// Constant is one value of a basis.
var Constant = ir.Define("rns.constant", ir.Spec{
	Doc:    "A constant, residue by residue.",
	Sig:    "() -> (output: !rns.rns)",
	Attrs:  "value: #rns.value",
	Traits: ir.Pure | ir.ConstantLike,
	Verify: func(op *ir.Op) error {
		if t, _ := ValueOf(op.Attr("value")); t != op.Result().Type {
			return fmt.Errorf("needs a value of type %s", op.Result().Type)
		}
		return nil
	},
},
	syntax.Custom(parseConstant, func(p *syntax.Printer, op *ir.Op) {
		p.Print(" <", ValueAttr.Match(op.Attr("value")).Get("values"), ">")
		p.AttrDict(op, "value")
		p.Print(" : ", op.Result().Type)
	}),
	interp.Means(func(c *interp.Call) { _, c.Out[0] = ValueOf(c.Op.Attr("value")) }),
)

func parseConstant(p *syntax.Parser, s *ir.State) {
	value := p.Param("#rns.value")
	// After the long spelling, the parser has taken the type for the attribute's.
	if typed := ValueAttr.Match(value); typed != nil && typed.Type != nil {
		value, s.Results = ValueAttr.Attr(typed.Params...), []*ir.Type{typed.Type}
	} else {
		p.AttrDict(s)
		p.Expect(":")
		s.Results = []*ir.Type{p.Type()}
	}
	s.Attrs = s.Attrs.With("value", value)
}

// Const inserts an integer as a constant of a basis or of a !mod_arith.int.
func Const(b *ir.Builder, t *ir.Type, v *big.Int) *ir.Value {
	if !t.Is(Basis.Name) {
		return b.Op(modarith.Constant, nil, []*ir.Type{t}, ir.Named("value", modarith.NewValue(t, v).Get("value"))).Result()
	}
	var values ir.ArrayAttr
	for _, limb := range modarith.Limbs(t) {
		values = append(values, modarith.NewValue(limb, v))
	}
	return b.Op(Constant, nil, []*ir.Type{t}, ir.Named("value", ValueAttr.Attr(ir.Named("values", values)))).Result()
}

// Slice gives the part of a basis that an op's attributes start and size name.
func Slice(op *ir.Op, basis *ir.Type) (*ir.Type, error) {
	limbs, start, size := modarith.Limbs(basis), op.IntAttr("start"), op.IntAttr("size")
	if start < 0 || size < 1 || size > int64(len(limbs))-start {
		return nil, fmt.Errorf("takes %d members from %d on, but the basis has %d", size, start, len(limbs))
	}
	return Of(limbs[start : start+size]...), nil
}

func checkElem(op *ir.Op, elem *ir.Type) error {
	if want := op.Operand(0).Type.WithElem(elem); op.Result().Type != want {
		return fmt.Errorf("needs the result type %s", want)
	}
	return nil
}

// selects is the meaning of an op that keeps its operand's residues from one place on.
func selects(place string) ir.Part {
	return interp.Means(func(c *interp.Call) {
		from, to, start := c.Op.Operand(0).Type.Elem(), c.Op.Result().Type.Elem(), c.Op.IntAttr(place)
		c.Map(0, func(in []interp.Value) interp.Value {
			kept := modarith.Split(from, in[0])[start:]
			return modarith.Join(to, func(i int) *big.Int { return kept[i] })
		})
	})
}

var _ = ir.Define("rns.extract_slice", ir.Spec{
	Doc:    "Keeps size members of the basis, from start on.",
	Sig:    "(input: !rns.rns) -> (output: !rns.rns)",
	Attrs:  "start: index, size: index",
	Traits: ir.Pure | ir.Elementwise,
	Verify: func(op *ir.Op) error {
		part, err := Slice(op, op.Operand(0).Type.Elem())
		if err != nil {
			return err
		}
		return checkElem(op, part)
	},
},
	syntax.Format("$input prop-dict attr-dict : type($input) -> type($output)"),
	selects("start"),
	interp.Example(prelude+`%s = rns.extract_slice %r <start = 1, size = 1> : !R -> !rns.rns<!Z7>
mod_arith.lift standard %s : !rns.rns<!Z7> -> tensor<1xi8>`, "[2]"),
)

var _ = ir.Define("rns.extract_residue", ir.Spec{
	Doc:    "Gives one residue.",
	Sig:    "(input: !rns.rns) -> (output: !mod_arith.int)",
	Attrs:  "index: index",
	Traits: ir.Pure | ir.Elementwise,
	Verify: func(op *ir.Op) error {
		limbs, i := modarith.Limbs(op.Operand(0).Type.Elem()), op.IntAttr("index")
		if i < 0 || i >= int64(len(limbs)) {
			return fmt.Errorf("takes member %d, but the basis has %d", i, len(limbs))
		}
		return checkElem(op, limbs[i])
	},
},
	syntax.Format("$input prop-dict attr-dict : type($input) -> type($output)"),
	selects("index"),
	interp.Example(prelude+"rns.extract_residue %r <index = 1> : !R -> !Z7", "2"),
)

var _ = ir.Define("rns.convert_basis", ir.Spec{
	Doc:    "Gives the residues, in another basis, of the representative nearest zero.",
	Sig:    "(input: !rns.rns) -> (output: !rns.rns)",
	Attrs:  "targetBasis: type",
	Traits: ir.Pure | ir.Elementwise,
	Verify: func(op *ir.Op) error {
		if op.Attr("targetBasis") != ir.Attr(op.Result().Type.Elem()) {
			return errors.New("needs a result in the basis targetBasis")
		}
		return modarith.CheckSwitch(op)
	},
},
	syntax.Format("$input prop-dict attr-dict : type($input) -> type($output)"),
	interp.Means(modarith.Switch),
	interp.Example(prelude+`!S = !rns.rns<!Z7, !mod_arith.int<101 : i8>>
%s = rns.convert_basis %r <targetBasis = !S> : !R -> !S
mod_arith.lift standard %s : !S -> tensor<2xi8>`, "[2, 89]"),
)

// packed is the type of the values packed together, or nil if they cannot be.
func packed(values []*ir.Value) *ir.Type {
	var limbs []*ir.Type
	for _, v := range values {
		if modarith.Modulus(v.Type.Elem()) == nil || v.Type.Stored() != values[0].Type.Stored() {
			return nil
		}
		limbs = append(limbs, v.Type.Elem())
	}
	if limbs == nil {
		return nil
	}
	return values[0].Type.WithElem(Of(limbs...))
}

var _ = ir.Define("rns.pack", ir.Spec{
	Doc:    "Puts residues together.",
	Sig:    "(input...: !mod_arith.int) -> (output: !rns.rns)",
	Traits: ir.Pure | ir.Elementwise,
	Verify: func(op *ir.Op) error {
		if packed(op.Operands()) != op.Result().Type {
			return errors.New("needs an operand for each member of the result's basis")
		}
		return nil
	},
},
	syntax.Custom(func(p *syntax.Parser, s *ir.State) {
		s.Operands = p.Operands()
		p.AttrDict(s)
		p.Expect(":")
		p.TypesOf(s.Operands...)
		if s.Results = []*ir.Type{packed(s.Operands)}; p.Accept("->") {
			s.Results[0] = p.Type()
		} else if s.Results[0] == nil {
			p.Failf("'rns.pack' needs !mod_arith.int operands of one shape and storage type")
		}
	}, func(p *syntax.Printer, op *ir.Op) {
		p.Print(" ", op.Operands())
		p.AttrDict(op)
		p.Print(" : ", ir.TypesOf(op.Operands()))
	}),
	interp.Means(func(c *interp.Call) {
		c.Map(0, func(in []interp.Value) interp.Value { return modarith.Residues(slices.Clone(in)) })
	}),
	interp.Example(prelude+`%a = mod_arith.constant 4 : !Z5
%b = mod_arith.constant 6 : !Z7
%s = rns.pack %a, %b : !Z5, !Z7
%t = mod_arith.mul %r, %s : !R
mod_arith.lift standard %t : !R -> tensor<2xi8>`, "[2, 5]"),
)
