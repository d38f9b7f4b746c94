// Package cggi holds the ops of the CGGI scheme, also called TFHE, on LWE ciphertexts. In the interpreter
// a ciphertext is the integer that it hides.
package cggi

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	_ "fhelab/compiler/dialect/lwe" // the ciphertext type
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
	"fhelab/internal/circuit"
	"fhelab/internal/gate"
)

const ciphertext = "!lwe.lwe_ciphertext"

func plaintextSpace(bits int) string {
	return fmt.Sprintf("plaintext_space = #lwe.plaintext_space<ring = %s, encoding = #lwe.constant_coefficient_encoding<scaling_factor = %d>>",
		ring(bits), 1<<(64-bits))
}

func ring(bits int) string {
	return fmt.Sprintf("#polynomial.ring<coefficientType = i%d, polynomialModulus = #polynomial.int_polynomial<x>>", bits)
}

func ciphertextText(bits int) string {
	return fmt.Sprintf("%s<%s, ciphertext_space = #lwe.ciphertext_space<ring = %s, encryption_type = msb, size = 2049>, key = #lwe.key<>>",
		ciphertext, plaintextSpace(bits), ring(64))
}

func parsed(text string) func() *ir.Type {
	return sync.OnceValue(func() *ir.Type {
		t, err := syntax.ParseAttr(text)
		if err != nil {
			panic(err)
		}
		return t.(*ir.Type)
	})
}

// Ciphertext and Plaintext give the types that the passes use: 16 values and a padding bit.
var Ciphertext, Plaintext = parsed(ciphertextText(gate.Bits)), parsed("!lwe.lwe_plaintext<" + plaintextSpace(gate.Bits) + ">")

// given starts an example with encryptions %a, %b and so on.
func given(bits int, values ...int) string {
	lines := []string{"!ct = " + ciphertextText(bits)}
	for i, v := range values {
		lines = append(lines, fmt.Sprintf("%%%c = cggi.create_trivial <value = %d : i%d> : () -> !ct", 'a'+i, v, bits))
	}
	return strings.Join(lines, "\n") + "\n"
}

// Lincomb and Lookup are the two things that the scheme can do.
var Lincomb, Lookup = gate.DefineNative("cggi", ciphertext, "",
	gate.NativeExample("cggi", given(gate.Bits)+"%x = cggi.lincomb <offset = 1> : !ct", "", "!ct"))

// The gates of two bits, each one bootstrap, in the order of their numbers in packed_gates.
var (
	And  = defineGate("and", 0b1000, "0")
	Nand = defineGate("nand", 0b0111, "1")
	Or   = defineGate("or", 0b1110, "1")
	Nor  = defineGate("nor", 0b0001, "0")
	Xor  = defineGate("xor", 0b0110, "1")
	Xnor = defineGate("xnor", 0b1001, "0")
)

var sameTypes = syntax.Custom(func(p *syntax.Parser, s *ir.State) {
	s.Operands = p.Operands()
	p.AttrDict(s)
	p.Expect(":")
	s.Results = []*ir.Type{p.Type()}
}, func(p *syntax.Printer, op *ir.Op) {
	p.Print(" ", op.Operands())
	p.Properties(op)
	p.AttrDict(op, ownNames(op.Def)...)
	p.Print(" : ", op.Result().Type)
})

func noBuffers(op *ir.Op) error {
	if op.Result().Type.IsMemRef() {
		return errors.New("needs ciphertexts or tensors of them, not memrefs")
	}
	return nil
}

func ownNames(def *ir.Def) (names []string) {
	for _, spec := range def.OwnAttrs() {
		names = append(names, spec.Name)
	}
	return names
}

func define(name, doc string, inputs []string, attrs string, verify func(*ir.Op) error, parts ...ir.Part) *ir.Def {
	return ir.Define("cggi."+name, ir.Spec{
		Doc: doc, Sig: "(" + strings.Join(inputs, ": T, ") + ": T) -> (result: T " + ciphertext + ")",
		Attrs: attrs, Traits: ir.Pure, Verify: verify,
	}, append([]ir.Part{sameTypes}, parts...)...)
}

func defineGate(name string, truth int64, want string) *ir.Def {
	return define(name, "The "+name+" of two encrypted bits, by one bootstrap.", []string{"lhs", "rhs"}, "", noBuffers,
		gate.Is(func(*ir.Op, int) (gate.View, bool) { return gate.TruthTable(2, truth), true }),
		interp.LazyExample(func() (string, string) {
			return given(3, 1, 0) + "cggi." + name + " %a, %b : !ct", want
		}))
}

// Not needs no bootstrap.
var Not = define("not", "The complement of an encrypted bit, which needs no bootstrap.", []string{"input"}, "", noBuffers,
	gate.Is(gate.Fixed(1, -1)), interp.Example(given(3, 1)+"cggi.not %a : !ct", "0"))

// The truth tables of two, three and four bits.
var Lut2, Lut3, Lut4 = defineLut("b", "a"), defineLut("c", "b", "a"), defineLut("d", "c", "b", "a")

func defineLut(inputs ...string) *ir.Def {
	name := fmt.Sprint("lut", len(inputs))
	return define(name, fmt.Sprintf("Gives bit i of the table, where the %d inputs are the binary digits of i, the first highest.", len(inputs)),
		inputs, "lookup_table: int", noBuffers,
		gate.Is(func(op *ir.Op, _ int) (gate.View, bool) {
			return gate.TruthTable(len(inputs), gate.Truth(op.Attr("lookup_table"))), true
		}),
		interp.LazyExample(func() (string, string) {
			return given(5, 1, 0) + "cggi." + name + strings.Repeat(" %b,", len(inputs)-1) + " %a <lookup_table = 2 : ui16> : !ct", "1"
		}))
}

// ProgrammableBootstrap reads a table of bits.
var ProgrammableBootstrap = define("programmable_bootstrap", "Gives the bit of the table at the input's value, from 0 to 15.",
	[]string{"input"}, "lookup_table: int", noBuffers,
	gate.Is(func(op *ir.Op, _ int) (gate.View, bool) {
		return gate.View{Weights: []int{1}, Lookup: gate.BitTables(circuit.Room, gate.Truth(op.Attr("lookup_table")))}, true
	}), interp.Example(given(5, 6)+"cggi.programmable_bootstrap %a <lookup_table = 68 : ui8> : !ct", "1"))

// LutLincomb reads a table of bits at a weighted sum.
var LutLincomb = define("lut_lincomb", "Gives the bit of the table at a weighted sum of the inputs, from 0 to 15.",
	[]string{"inputs..."}, "coefficients: array<i32>, lookup_table: int", gate.OneCoefficientEach,
	gate.Is(func(op *ir.Op, _ int) (gate.View, bool) {
		return gate.View{Weights: op.IntsAttr("coefficients"), Lookup: gate.BitTables(circuit.Room, gate.Truth(op.Attr("lookup_table")))}, true
	}), interp.Example(given(5, 1, 2)+"cggi.lut_lincomb %a, %b <coefficients = [4, 1], lookup_table = 68 : ui8> : !ct", "1"))

var functional = syntax.Format("$inputs prop-dict : functional-type")

// MultiLutLincomb is LutLincomb with several tables.
var MultiLutLincomb = ir.Define("cggi.multi_lut_lincomb", ir.Spec{
	Doc: "Gives the bit of each table at one weighted sum of the inputs, from 0 to 15. Each table is a bootstrap; cggi.lookup shares one.",
	Sig: "(inputs...: T " + ciphertext + ") -> (results...: T)", Attrs: "coefficients: array<i32>, lookup_tables: array<i32>", Traits: ir.Pure,
	Verify: func(op *ir.Op) error {
		if len(op.IntsAttr("lookup_tables")) != len(op.Results) {
			return errors.New("needs a table for each result")
		}
		return gate.OneCoefficientEach(op)
	},
}, functional, gate.Is(func(op *ir.Op, _ int) (gate.View, bool) {
	return gate.View{Weights: op.IntsAttr("coefficients"), Lookup: gate.BitTables(circuit.Room, op.Attr("lookup_tables").(ir.IntsAttr).Values...)}, true
}), interp.Example(given(5, 1, 1)+"cggi.multi_lut_lincomb %a, %b <coefficients = [1, 1], lookup_tables = [2, 4]> : (!ct, !ct) -> (!ct, !ct)", "0, 1"))

// SelectorLutLincomb reads a table of small numbers.
var SelectorLutLincomb = ir.Define("cggi.selector_lut_lincomb", ir.Spec{
	Doc: "Reads a table of small numbers at a weighted sum of the inputs.",
	Sig: "(inputs...: T " + ciphertext + ") -> (result: T)", Attrs: "coefficients: array<i8>, lookup_tables: array<i8>", Traits: ir.Pure,
	Verify: gate.OneCoefficientEach,
}, functional, gate.Integers(gate.ByteTable("lookup_tables")), gate.Viewed(func(op *ir.Op, _ int) (gate.View, bool) {
	var table []uint8
	for _, entry := range op.IntsAttr("lookup_tables") {
		table = append(table, circuit.Reduce(entry))
	}
	l := circuit.Lookup{Tables: [][]uint8{table}}
	return gate.View{Weights: op.IntsAttr("coefficients"), Lookup: l}, l.Validate() == nil
}), interp.Example(given(5, 1, 1)+"cggi.selector_lut_lincomb %a, %b <coefficients = [1, 2], lookup_tables = [0, 1, 1, 7]> : (!ct, !ct) -> !ct", "7"))

var boolGates = ir.DefineAttr(ir.AttrDef{
	Name: "cggi.cggi_bool_gates", Doc: "A gate for each element: 0 to 5 are and, nand, or, nor, xor and xnor, and 6 is not.",
	Params: []ir.Param{{Name: "gates", Positional: true, Variadic: true, Typed: true}},
})

func listed(a ir.Attr) (list []ir.Attr) {
	if body := boolGates.Match(a); body != nil {
		for _, param := range body.Params {
			list = append(list, param.Value)
		}
		return list
	}
	list, _ = a.(ir.ArrayAttr)
	return list
}

func definePacked(name, doc, inputs, attr, kind string, view func(entry int64) gate.View, example string) *ir.Def {
	return ir.Define("cggi."+name, ir.Spec{
		Doc: doc, Sig: "(" + strings.ReplaceAll(inputs, ",", ": T,") + ": T) -> (result: T " + ciphertext + ")",
		Attrs: attr + ": " + kind, Traits: ir.Pure, Verify: noBuffers,
	}, syntax.Format("$"+strings.ReplaceAll(inputs, " ", " $")+" prop-dict : functional-type"),
		gate.Is(func(op *ir.Op, element int) (gate.View, bool) {
			if list := listed(op.Attr(attr)); element < len(list) {
				v := view(gate.Truth(list[element]))
				return v, v.Weights != nil
			}
			return gate.View{}, false
		}),
		interp.Example(given(3, 1, 0)+"!v = tensor<2x!ct>\n%v = tensor.from_elements %a, %b : !v\ncggi."+name+example, "[0, 1]"))
}

// PackedGates and PackedLut3 apply another gate to each element.
var (
	PackedGates = definePacked("packed_gates", "Applies a listed gate to each pair of elements.", "lhs, rhs", "gates", "#cggi.cggi_bool_gates",
		func(number int64) gate.View {
			truths := []int64{0b1000, 0b0111, 0b1110, 0b0001, 0b0110, 0b1001, 0b0011}
			if uint64(number) >= uint64(len(truths)) {
				return gate.View{}
			}
			return gate.TruthTable(2, truths[number])
		}, " %v, %v <gates = <4 : i32, 3 : i32>> : (!v, !v) -> !v")
	PackedLut3 = definePacked("packed_lut3", "Applies a listed table to each triple of elements, as lut3 does.", "c, b, a", "lookup_tables", "any",
		func(truth int64) gate.View { return gate.TruthTable(3, truth) },
		" %v, %v, %v <lookup_tables = [127 : ui8, 1 : ui8]> : (!v, !v, !v) -> !v")
)
