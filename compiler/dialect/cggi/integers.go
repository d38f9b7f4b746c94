package cggi

import (
	"math/big"
	"strings"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
	"fhelab/internal/gate"
)

// The ops on whole encrypted integers, which HEIR leaves to a library. They are read, printed and run in the clear.
var (
	Add = defineInteger("add", "Adds, wrapping.", pair, "", gate.Fold((*big.Int).Add), "-4", gate.Viewed(gate.Fixed(0, 1, 1)))
	Sub = defineInteger("sub", "Subtracts, wrapping.", pair, "", gate.Fold((*big.Int).Sub), "-10", gate.Viewed(gate.Fixed(0, 1, -1)))
	Mul = defineInteger("mul", "Multiplies, wrapping.", pair, "", gate.Fold((*big.Int).Mul), "-21")
	Max = defineInteger("max", "The larger of two signed integers.", pair, "", gate.Max, "3")
	Min = defineInteger("min", "The smaller of two signed integers.", pair, "", gate.Min, "-7")
	Eq  = defineInteger("eq", "Gives 1 if two integers are equal.", pair, "", gate.Compare("eq"), "0")
	Neq = defineInteger("neq", "Gives 1 if two integers differ.", pair, "", gate.Compare("ne"), "1")
	Cmp = defineInteger("cmp", "Compares integers.", pair, "predicate: "+gate.Predicates, gate.Compare(""), "1")

	Cmux = defineInteger("cmux", "Gives the second operand unless the first is zero, and else the third.",
		[]string{"condition", "yes", "no"}, "", gate.Mux, "3")
	Sshl = defineInteger("sshl", "Shifts left by a constant.", pair[:1], "shiftAmount: index", gate.Shift((*big.Int).Lsh), "-28", gate.Viewed(gate.ShiftLeft))
	Sshr = defineInteger("sshr", "Shifts right by a constant, keeping the sign.", pair[:1], "shiftAmount: index", gate.Shift((*big.Int).Rsh), "-2")
)

var pair = []string{"lhs", "rhs"}

func defineInteger(name, doc string, inputs []string, attrs string, f gate.IntegerFunc, want string, parts ...ir.Part) *ir.Def {
	return ir.Define("cggi."+name, ir.Spec{
		Doc: doc, Sig: "(" + strings.Join(inputs, ": any, ") + ": any) -> (result: " + ciphertext + ")",
		Attrs: attrs, Traits: ir.Pure, Verify: gate.AllIntegers(0),
	}, append(parts, syntax.Format("$"+strings.Join(inputs, ", $")+" prop-dict : functional-type"), gate.Integers(f),
		interp.LazyExample(func() (string, string) {
			return given(8, -7, 3, 5) + gate.ExampleCall("cggi."+name, "", len(inputs), attrs), want
		}))...)
}

// Cast changes the width of an encrypted integer.
var Cast = ir.Define("cggi.cast", ir.Spec{
	Doc: "Changes the width of an encrypted integer, keeping the sign.",
	Sig: "(input: " + ciphertext + ") -> (result: " + ciphertext + ")", Traits: ir.Pure, Verify: gate.AllIntegers(0),
}, syntax.Format("$input attr-dict : type($input) to type($result)", "$input attr-dict : functional-type"), gate.Integers(gate.First),
	interp.Example(given(8, -7)+"cggi.cast %a : !ct to "+ciphertextText(16), "-7"))

// CreateTrivial is a constant in the form of a ciphertext.
var CreateTrivial = ir.Define("cggi.create_trivial", ir.Spec{
	Doc: "A constant in the form of a ciphertext. It hides nothing.",
	Sig: "() -> (result: scalar " + ciphertext + ")", Attrs: "value: int", Traits: ir.Pure, Verify: gate.AllIntegers(0),
}, syntax.Format("prop-dict : functional-type"),
	gate.Integers(func(op *ir.Op, _ []*big.Int) *big.Int {
		value := op.Attr("value").(ir.NumberAttr).Value
		if small, ok := value.(int64); ok {
			return big.NewInt(small)
		}
		return value.(*big.Int)
	}),
	gate.Viewed(func(op *ir.Op, _ int) (gate.View, bool) {
		return gate.View{Offset: int(gate.Truth(op.Attr("value"))) & (1<<gate.Width(op.Result().Type) - 1)}, true
	}))
