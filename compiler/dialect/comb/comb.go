// Package comb is combinational logic on plain integers: what a program is once it has been booleanized.
package comb

import (
	"errors"
	"fmt"
	"math/big"
	"math/bits"
	"slices"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/syntax"
	"fhelab/internal/gate"
)

// Lincomb and Lookup are what booleanize writes: bits are i1, and other wires i5.
var Lincomb, Lookup = gate.DefineNative("comb", "int", "", gate.NativeExample("comb", "%x = arith.constant 1 : i5", "", "i5"))

// The ops on any number of integers of one type.
var (
	Add  = defineVariadic("add", "Adds integers, wrapping.", (*big.Int).Add, false, "22")
	Mul  = defineVariadic("mul", "Multiplies integers, wrapping.", (*big.Int).Mul, false, "120")
	And  = defineVariadic("and", "Bitwise and.", (*big.Int).And, false, "8")
	Or   = defineVariadic("or", "Bitwise or.", (*big.Int).Or, false, "14")
	Xor  = defineVariadic("xor", "Bitwise exclusive or.", (*big.Int).Xor, false, "6")
	Nand = defineVariadic("nand", "The complement of bitwise and.", (*big.Int).And, true, "-9")
	Nor  = defineVariadic("nor", "The complement of bitwise or.", (*big.Int).Or, true, "-15")
	Xnor = defineVariadic("xnor", "The complement of bitwise exclusive or.", (*big.Int).Xor, true, "-7")
)

// twoState only matters to hardware, where a wire can also be undefined.
const twoState = "twoState?: unit"

func defineVariadic(name, doc string, f func(z, a, b *big.Int) *big.Int, inverted bool, want string) *ir.Def {
	return ir.Define("comb."+name, ir.Spec{
		Doc: doc, Sig: "(inputs...: T scalar int) -> (result: T)", Attrs: twoState, Traits: ir.Pure | ir.Commutative, Verify: hasInputs,
	}, form(nil), gate.Integers(func(op *ir.Op, in []*big.Int) *big.Int {
		z := gate.Fold(f)(op, in)
		if inverted {
			z.Not(z)
		}
		return z
	}), interp.Example("comb."+name+" $(12 : i8), $(10 : i8) : i8", want))
}

func hasInputs(op *ir.Op) error {
	if op.NumOperands() == 0 {
		return errors.New("needs an input")
	}
	return nil
}

// form is "bin predicate %a, %b : type", where the type is the last operand's, and the result's unless that is given.
func form(result *ir.Type) ir.Part {
	return syntax.Custom(func(p *syntax.Parser, s *ir.State) {
		if p.Accept("bin") {
			s.Attrs = s.Attrs.With("twoState", ir.UnitAttr{})
		}
		if spec, ok := s.Def.OwnAttr("predicate"); ok {
			i := slices.Index(spec.Cases(), p.PeekWord())
			if i < 0 {
				p.Failf("expected a predicate, one of %v", spec.Cases())
			}
			p.Word()
			s.Attrs = s.Attrs.With("predicate", ir.Int(i))
		}
		s.Operands = append([]*ir.Value{p.Operand()}, moreOperands(p)...)
		p.AttrDict(s)
		p.Expect(":")
		last := s.Operands[len(s.Operands)-1]
		p.TypesOf(last)
		if s.Results = []*ir.Type{result}; result == nil {
			s.Results[0] = last.Type
		}
	}, func(p *syntax.Printer, op *ir.Op) {
		if op.Attr("twoState") != nil {
			p.Print(" bin")
		}
		if spec, ok := op.Def.OwnAttr("predicate"); ok {
			p.Print(" ", spec.Cases()[op.IntAttr("predicate")])
		}
		p.Print(" ", op.Operands())
		p.AttrDict(op, "twoState", "predicate")
		p.Print(" : ", op.Operand(op.NumOperands()-1).Type)
	})
}

func moreOperands(p *syntax.Parser) []*ir.Value {
	if p.Accept(",") {
		return p.Operands()
	}
	return nil
}

// Inv flips every bit.
var Inv = ir.Define("comb.inv", ir.Spec{
	Doc: "Flips every bit.", Sig: "(input: T scalar int) -> (result: T)", Attrs: twoState, Traits: ir.Pure,
}, form(nil), gate.Integers(func(_ *ir.Op, in []*big.Int) *big.Int { return new(big.Int).Not(in[0]) }),
	interp.Example("comb.inv bin $(5 : i8) : i8", "-6"))

// Mux chooses by a bit.
var Mux = ir.Define("comb.mux", ir.Spec{
	Doc: "Gives the first value where the condition holds, and otherwise the second.",
	Sig: "(condition: i1, yes: T, no: T) -> (result: T)", Attrs: twoState, Traits: ir.Pure,
}, form(nil), interp.Means(func(c *interp.Call) { c.Return(c.In[2-c.Int(0)]) }),
	interp.Example("comb.mux $(false), $(1 : i8), $(2 : i8) : i8", "2"))

// ICmp compares.
var ICmp = ir.Define("comb.icmp", ir.Spec{
	Doc: "Compares integers.", Sig: "(lhs: T scalar int, rhs: T) -> (result: i1)",
	Attrs: "predicate: enum(eq|ne|slt|sle|sgt|sge|ult|ule|ugt|uge|ceq|cne|weq|wne), " + twoState, Traits: ir.Pure,
}, form(ir.I1), gate.Integers(gate.Compare("")), interp.Example("comb.icmp ugt $(-1 : i8), $(2 : i8) : i8", "1"))

// Parity is the exclusive or of an integer's bits.
var Parity = ir.Define("comb.parity", ir.Spec{
	Doc: "Gives 1 if an odd number of bits are set.", Sig: "(input: scalar int) -> (result: i1)", Attrs: twoState, Traits: ir.Pure,
}, form(ir.I1), gate.Integers(func(op *ir.Op, in []*big.Int) *big.Int {
	ones := 0
	for _, word := range num.BigUnsigned(in[0], op.Operand(0).Type.Width()).Bits() {
		ones += bits.OnesCount(uint(word))
	}
	return big.NewInt(int64(ones))
}), interp.Example("comb.parity $(-2 : i8) : i8", "1"))

// Extract takes a run of bits.
var Extract = ir.Define("comb.extract", ir.Spec{
	Doc: "Takes a run of bits, from lowBit upward.", Sig: "(input: scalar int) -> (result: scalar int)", Attrs: "lowBit: i32", Traits: ir.Pure,
	Verify: func(op *ir.Op) error {
		if low := int(op.IntAttr("lowBit")); low < 0 || low+op.Result().Type.Width() > op.Operand(0).Type.Width() {
			return errors.New("takes bits that its input does not have")
		}
		return nil
	},
}, syntax.Format("$input from $lowBit attr-dict : functional-type"),
	gate.Integers(func(op *ir.Op, in []*big.Int) *big.Int { return new(big.Int).Rsh(in[0], uint(op.IntAttr("lowBit"))) }),
	interp.Example("comb.extract $(44 : i8) from 2 : (i8) -> i3", "3"))

func totalWidth(values []*ir.Value) (width int) {
	for _, v := range values {
		width += gate.Width(v.Type)
	}
	return width
}

// join lays the inputs side by side, the first highest, over and over until the result is full.
func join(op *ir.Op, in []*big.Int) *big.Int {
	z := new(big.Int)
	for range op.Result().Type.Width() / totalWidth(op.Operands()) {
		for i, x := range in {
			width := op.Operand(i).Type.Width()
			z.Or(z.Lsh(z, uint(width)), num.BigUnsigned(x, width))
		}
	}
	return z
}

// Concat lays integers side by side.
var Concat = ir.Define("comb.concat", ir.Spec{
	Doc: "Lays integers side by side, the first highest.", Sig: "(inputs...: scalar int) -> (result: scalar int)", Traits: ir.Pure,
	Verify: func(op *ir.Op) error {
		if width := totalWidth(op.Operands()); width != op.Result().Type.Width() {
			return fmt.Errorf("needs a result of %d bits", width)
		}
		return nil
	},
}, syntax.Custom(func(p *syntax.Parser, s *ir.State) {
	s.Operands = append([]*ir.Value{p.Operand()}, moreOperands(p)...)
	p.AttrDict(s)
	p.Expect(":")
	p.TypesOf(s.Operands...)
	s.Results = []*ir.Type{ir.IntType(max(1, totalWidth(s.Operands)))}
}, func(p *syntax.Printer, op *ir.Op) {
	p.Print(" ", op.Operands())
	p.AttrDict(op)
	p.Print(" : ")
	p.TypesOf(op.Operands())
}), gate.Integers(join), interp.Example("comb.concat $(1 : i4), $(-1 : i3) : i4, i3", "15"))

// Replicate repeats an integer.
var Replicate = ir.Define("comb.replicate", ir.Spec{
	Doc: "Repeats an integer's bits to fill a wider one.", Sig: "(input: scalar int) -> (result: scalar int)", Traits: ir.Pure,
	Verify: func(op *ir.Op) error {
		if op.Result().Type.Width()%op.Operand(0).Type.Width() != 0 {
			return errors.New("needs a result whose width is a multiple of the input's")
		}
		return nil
	},
}, syntax.Format("$input attr-dict : functional-type"), gate.Integers(join),
	interp.Example("comb.replicate $(1 : i2) : (i2) -> i6", "21"))

// TruthTable is any function of a few bits.
var TruthTable = ir.Define("comb.truth_table", ir.Spec{
	Doc: "Gives bit i of the table, where the inputs are the binary digits of i, the first highest.",
	Sig: "(inputs...: i1) -> (result: i1)", Attrs: "lookupTable: int", Traits: ir.Pure,
	Verify: func(op *ir.Op) error {
		if op.NumOperands() > maxTableInputs {
			return fmt.Errorf("has over %d inputs", maxTableInputs)
		}
		return nil
	},
}, syntax.Format("$inputs -> $lookupTable attr-dict"), interp.Means(func(c *interp.Call) {
	position := 0
	for i := range c.In {
		position = 2*position + int(c.Int(i))
	}
	c.Machine.Stats.Bootstraps++
	c.Return(int64(Truth(c.Op).Bit(position)))
}), interp.CostsAlways(interp.Stats{Bootstraps: 1}), interp.Example("comb.truth_table $(true), $(false) -> 4 : ui4", "1"))

const maxTableInputs = 16

// Truth gives the table of a TruthTable.
func Truth(op *ir.Op) *big.Int {
	table := op.Attr("lookupTable").(ir.NumberAttr)
	return num.BigUnsigned(table.Value, table.Type.Width())
}

// Lut reads a table of bytes.
var Lut = ir.Define("comb.lut", ir.Spec{
	Doc: "Reads a table of bytes at a weighted sum of the inputs.",
	Sig: "(inputs...: i8) -> (result: i8)", Attrs: "coefficients: array<i8>, lookupTable: array<i8>", Traits: ir.Pure,
	Verify: gate.OneCoefficientEach,
}, syntax.Format("$inputs prop-dict : functional-type"), gate.Integers(gate.ByteTable("lookupTable")),
	interp.Example("comb.lut $(1 : i8), $(1 : i8) <coefficients = [1, 2], lookupTable = [0, 1, 1, 7]> : (i8, i8) -> i8", "7"))
