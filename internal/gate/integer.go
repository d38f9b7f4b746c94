package gate

import (
	"errors"
	"math/big"
	"slices"
	"strings"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// Predicates is the kind of the attribute of a comparison.
const Predicates = "enum(eq|ne|slt|sle|sgt|sge|ult|ule|ugt|uge)"

// An IntegerFunc computes on whole integers; the result is wrapped to its type.
type IntegerFunc func(op *ir.Op, in []*big.Int) *big.Int

// Integers gives the meaning of an elementwise op on integers of any width, encrypted or not. Operands that
// are no integers, such as keys, are left out. Types whose name says so, and single bits, are read as unsigned.
func Integers(f IntegerFunc) ir.Part {
	return interp.Means(func(c *interp.Call) {
		c.Map(0, func(elements []interp.Value) interp.Value {
			var in []*big.Int
			for i, element := range elements {
				switch t := c.Op.Operand(i).Type.Elem(); {
				case Width(t) == 0:
				case Width(t) == 1 || t.IsUnsigned() || strings.HasPrefix(t.String(), "!"+rust) && !strings.HasPrefix(t.String(), "!"+rust+"ei"):
					in = append(in, num.BigUnsigned(element, Width(t)))
				default:
					in = append(in, num.BigSigned(element, Width(t)))
				}
			}
			return num.WrapBig(f(c.Op, in), Width(c.Op.Result().Type))
		})
	})
}

// AllIntegers checks that an op's results, and its operands after the first few, stand for integers in one shape.
func AllIntegers(skip int) func(op *ir.Op) error {
	return func(op *ir.Op) error {
		result := op.Result().Type
		shaped := false
		for _, v := range slices.Concat(op.Operands()[skip:], op.Results) {
			if Width(v.Type) == 0 || v.Type.IsMemRef() {
				return errors.New("needs encrypted or public integers, not " + v.Type.String())
			}
			if v.Type.IsShaped() && (!result.IsShaped() || !slices.Equal(v.Type.Shape(), result.Shape())) {
				return errors.New("needs tensors of the shape of its result")
			}
			shaped = shaped || v.Type.IsShaped() && v.Op() != op
		}
		if result.IsShaped() && !shaped {
			return errors.New("needs a tensor operand to give a tensor")
		}
		return nil
	}
}

// Fold applies f from left to right.
func Fold(f func(z, a, b *big.Int) *big.Int) IntegerFunc {
	return func(_ *ir.Op, in []*big.Int) *big.Int {
		z := new(big.Int).Set(in[0])
		for _, x := range in[1:] {
			f(z, z, x)
		}
		return z
	}
}

// First gives the first operand, as a cast does.
func First(_ *ir.Op, in []*big.Int) *big.Int { return in[0] }

// Max gives the largest operand.
func Max(_ *ir.Op, in []*big.Int) *big.Int { return slices.MaxFunc(in, (*big.Int).Cmp) }

// Min gives the smallest operand.
func Min(_ *ir.Op, in []*big.Int) *big.Int { return slices.MinFunc(in, (*big.Int).Cmp) }

// Mux gives the second operand unless the first is zero, and else the third.
func Mux(_ *ir.Op, in []*big.Int) *big.Int {
	if in[0].Sign() != 0 {
		return in[1]
	}
	return in[2]
}

// Shift moves the first operand by the attribute shiftAmount.
func Shift(f func(z, x *big.Int, n uint) *big.Int) IntegerFunc {
	return func(op *ir.Op, in []*big.Int) *big.Int {
		return f(new(big.Int), in[0], uint(min(uint64(op.IntAttr("shiftAmount")), uint64(Width(op.Result().Type)))))
	}
}

// ShiftLeft is the viewer of a left shift of the last operand.
func ShiftLeft(op *ir.Op, _ int) (View, bool) {
	by := uint64(op.IntAttr("shiftAmount"))
	return View{Weights: append(make([]int, op.NumOperands()-1), 1<<min(by, Bits))}, true
}

// Compare gives 1 if a predicate holds of two operands; an empty one is read from the attribute.
func Compare(predicate string) IntegerFunc {
	return func(op *ir.Op, in []*big.Int) *big.Int {
		name := predicate
		if spec, _ := op.Def.OwnAttr("predicate"); name == "" {
			name = spec.Cases()[op.IntAttr("predicate")]
		}
		width := Width(op.Operand(op.NumOperands() - 2).Type)
		read := func(x *big.Int) *big.Int {
			if name[0] == 'u' {
				return num.BigUnsigned(x, width)
			}
			return num.BigSigned(num.WrapBig(x, width), width)
		}
		order := read(in[0]).Cmp(read(in[1]))
		if map[string]bool{"eq": order == 0, "ne": order != 0, "lt": order < 0, "le": order <= 0, "gt": order > 0, "ge": order >= 0}[name[len(name)-2:]] {
			return big.NewInt(1)
		}
		return new(big.Int)
	}
}

// OneCoefficientEach checks the attribute coefficients against the operands.
func OneCoefficientEach(op *ir.Op) error {
	if len(op.IntsAttr("coefficients")) != op.NumOperands() || op.NumOperands() == 0 || len(op.Results) == 0 {
		return errors.New("needs inputs, a coefficient for each, and a result")
	}
	return AllIntegers(0)(op)
}

// ByteTable reads the table in an attribute at the operands' sum, weighted by the attribute coefficients.
func ByteTable(name string) IntegerFunc {
	return func(op *ir.Op, in []*big.Int) *big.Int {
		position, table := 0, op.IntsAttr(name)
		for i, weight := range op.IntsAttr("coefficients") {
			position += weight * int(num.BigUnsigned(in[i], Width(op.Operand(i).Type)).Int64())
		}
		if position < 0 || position >= len(table) {
			panic(op.Errorf("reads a table of %d entries at position %d", len(table), position))
		}
		return big.NewInt(int64(table[position]))
	}
}

// ExampleCall writes an op on %a, %b and so on, of type !ct, after %key if its type is given.
func ExampleCall(name, keyType string, inputs int, attrs string) string {
	values, types := []string{"%a", "%b", "%c"}[:inputs], slices.Repeat([]string{"!ct"}, inputs)
	if keyType != "" {
		values, types = append([]string{"%key"}, values...), append([]string{keyType}, types...)
	}
	attr, _, _ := strings.Cut(attrs, ":")
	attr = map[string]string{"predicate": " <predicate = ugt>", "shiftAmount": " <shiftAmount = 2>"}[attr]
	return name + " " + strings.Join(values, ", ") + attr + " : (" + strings.Join(types, ", ") + ") -> !ct"
}
