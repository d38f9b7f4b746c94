// Package tfherust is the tfhe_rust dialect: calls of the tfhe-rs library, each on a server key.
package tfherust

import (
	"fmt"
	"math/big"
	"strings"

	"fhelab/compiler/boundary"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/syntax"
	"fhelab/internal/circuit"
	"fhelab/internal/gate"
)

const keyType = "!tfhe_rust.server_key"

// The types that the passes use.
var (
	ServerKey   = ir.DefineType(ir.AttrDef{Name: "tfhe_rust.server_key", Doc: "The key that lets the server bootstrap. It decrypts nothing."}).Type()
	LookupTable = ir.DefineType(ir.AttrDef{Name: "tfhe_rust.lookup_table", Doc: "A table of bits, prepared for bootstraps."}).Type()
	Shortint    = defineEncrypted("shortint", "One ciphertext of the shortint API: 16 values and a padding bit.", gate.Bits)
)

func defineEncrypted(name, doc string, width int) *ir.Type {
	return ir.DefineType(ir.AttrDef{
		Name: "tfhe_rust." + name, Doc: doc, Stored: func(*ir.DialectAttr) *ir.Type { return ir.IntType(width) },
	}).Type()
}

func init() {
	defineEncrypted("bool", "An encrypted bit.", 1)
	for _, width := range []int{2, 3, 4, 8, 10, 12, 14, 16, 32, 64, 128, 256} {
		defineEncrypted(fmt.Sprint("eui", width), fmt.Sprintf("An encrypted unsigned integer of %d bits.", width), width)
		if width&(width-1) == 0 {
			defineEncrypted(fmt.Sprint("ei", width), fmt.Sprintf("An encrypted signed integer of %d bits.", width), width)
		}
	}
}

// KeyCodec is the stage at which a function gets the server key as its first argument.
var KeyCodec = boundary.DefineCodec("server-key", boundary.Codec{
	Lower: func(_ *interp.Machine, _ boundary.Stage, args []interp.Value) []interp.Value {
		return append([]interp.Value{struct{}{}}, args...)
	},
	Lift: func(_ *interp.Machine, _ boundary.Stage, results []interp.Value) []interp.Value { return results },
	Recognize: func(_ *ir.Op, to *ir.Type) (boundary.Stage, bool) {
		if len(to.Inputs()) == 0 || to.Inputs()[0] != ServerKey {
			return boundary.Stage{}, false
		}
		return boundary.Stage{From: ir.FunctionType(to.Inputs()[1:], to.Results())}, true
	},
})

// given starts an example with a key and the encryptions %a, %b and so on.
func given(name string, values ...int) string {
	lines := []string{"!ct = !tfhe_rust." + name, "!keys = tensor<" + keyType + ">", "%keys = tensor.empty() : !keys", "%key = tensor.extract %keys[] : !keys"}
	for i, v := range values {
		lines = append(lines, fmt.Sprintf("%%%c = tfhe_rust.create_trivial %%key, $(%d : i8) : (%s, i8) -> !ct", 'a'+i, v, keyType))
	}
	return strings.Join(lines, "\n") + "\n"
}

// Lincomb and Lookup are what cggi-to-tfhe-rust writes.
var Lincomb, Lookup = gate.DefineNative("tfhe_rust", "!tfhe_rust.shortint", keyType,
	gate.NativeExample("tfhe_rust", given("shortint")+"%x = tfhe_rust.lincomb %key <offset = 1> : !ct", "%key, ", "!ct"))

var pair = []string{"lhs", "rhs"}

// The ops on encrypted integers. Rust is emitted for those that are sums, on integers of at most four bits.
var (
	Add    = define("add", "Adds, wrapping.", pair, "", gate.Fold((*big.Int).Add), "-4", gate.Viewed(gate.Fixed(0, 0, 1, 1)))
	Sub    = define("sub", "Subtracts, wrapping.", pair, "", gate.Fold((*big.Int).Sub), "-10", gate.Viewed(gate.Fixed(0, 0, 1, -1)))
	Mul    = define("mul", "Multiplies, wrapping.", pair, "", gate.Fold((*big.Int).Mul), "-21")
	BitAnd = define("bitand", "Bitwise and.", pair, "", gate.Fold((*big.Int).And), "1")
	BitOr  = define("bitor", "Bitwise or.", pair, "", gate.Fold((*big.Int).Or), "-5")
	BitXor = define("bitxor", "Bitwise exclusive or.", pair, "", gate.Fold((*big.Int).Xor), "-6")
	Max    = define("max", "The larger integer, signed or not by its type.", pair, "", gate.Max, "-7")
	Min    = define("min", "The smaller integer, signed or not by its type.", pair, "", gate.Min, "3")
	Eq     = define("eq", "Gives 1 if two integers are equal.", pair, "", gate.Compare("eq"), "0")
	Neq    = define("neq", "Gives 1 if two integers differ.", pair, "", gate.Compare("ne"), "1")
	Cmp    = define("cmp", "Compares integers.", pair, "predicate: "+gate.Predicates, gate.Compare(""), "1")
	Cmux   = define("cmux", "Gives the second integer unless the first is zero, and else the third.", []string{"condition", "yes", "no"}, "", gate.Mux, "3")
	Cast   = define("cast", "Changes the type of an encrypted integer.", []string{"input"}, "", gate.First, "-7")

	CreateTrivial = define("create_trivial", "Puts a public integer in the form of a ciphertext. It hides nothing.",
		[]string{"value"}, "", gate.First, "", gate.Viewed(gate.Fixed(0, 0, 1)))
	ScalarLeftShift = define("scalar_left_shift", "Shifts left by a constant.",
		[]string{"input"}, "shiftAmount: index", gate.Shift((*big.Int).Lsh), "-28", gate.Viewed(gate.ShiftLeft))
	ScalarRightShift = define("scalar_right_shift", "Shifts right by a constant, keeping the sign if the type has one.",
		[]string{"input"}, "shiftAmount: index", gate.Shift((*big.Int).Rsh), "62")
)

func define(name, doc string, inputs []string, attrs string, f gate.IntegerFunc, want string, parts ...ir.Part) *ir.Def {
	if want != "" {
		parts = append(parts, interp.LazyExample(func() (string, string) {
			return given("eui8", -7, 3, 5) + gate.ExampleCall("tfhe_rust."+name, keyType, len(inputs), attrs), want
		}))
	}
	return ir.Define("tfhe_rust."+name, ir.Spec{
		Doc: doc, Sig: "(key: " + keyType + ", " + strings.Join(inputs, ": any, ") + ": any) -> (result: any)",
		Attrs: attrs, Traits: ir.Pure, Verify: gate.AllIntegers(1),
	}, append(parts, syntax.Format("$key, $"+strings.Join(inputs, ", $")+" prop-dict : functional-type"), gate.Integers(f))...)
}

// GenerateLookupTable prepares a table of bits.
var GenerateLookupTable = ir.Define("tfhe_rust.generate_lookup_table", ir.Spec{
	Doc: "Prepares the table whose entry i is bit i of truthTable.",
	Sig: "(key: " + keyType + ") -> (table: scalar !tfhe_rust.lookup_table)", Attrs: "truthTable: int", Traits: ir.Pure,
}, syntax.Format("$key prop-dict : functional-type"),
	interp.Means(func(c *interp.Call) { c.Return(truthTable(gate.Truth(c.Op.Attr("truthTable")))) }))

type truthTable int64

// ApplyLookupTable is a bootstrap.
var ApplyLookupTable = ir.Define("tfhe_rust.apply_lookup_table", ir.Spec{
	Doc: "Reads a table at an encrypted position, by one bootstrap.",
	Sig: "(key: " + keyType + ", input: T scalar, table: scalar !tfhe_rust.lookup_table) -> (result: T)", Traits: ir.Pure,
	Verify: func(op *ir.Op) error {
		if t := op.Result().Type; !gate.Encrypted(t) || gate.Width(t) > 64 {
			return fmt.Errorf("needs an encrypted integer of at most 64 bits, not %s", t)
		}
		return nil
	},
}, syntax.Format("$key, $input, $table attr-dict : functional-type"),
	interp.Means(func(c *interp.Call) {
		c.Machine.Stats.Bootstraps++
		c.Return(int64(uint64(c.In[2].(truthTable)) >> num.Unsigned(c.Int(1), gate.Width(c.Op.Result().Type)) & 1))
	}),
	interp.CostsAlways(interp.Stats{Bootstraps: 1}),
	gate.Viewed(func(op *ir.Op, _ int) (gate.View, bool) {
		table := op.Operand(2).DefinedBy(GenerateLookupTable)
		if table == nil {
			return gate.View{}, false
		}
		return gate.View{Weights: []int{0, 1, 0}, Lookup: gate.BitTables(circuit.Room, gate.Truth(table.Attr("truthTable")))}, true
	}),
	interp.Example(given("eui3", 6)+"%t = tfhe_rust.generate_lookup_table %key <truthTable = 68 : ui8> : ("+keyType+") -> !tfhe_rust.lookup_table\n"+
		"tfhe_rust.apply_lookup_table %key, %a, %t : ("+keyType+", !ct, !tfhe_rust.lookup_table) -> !ct", "1"))
