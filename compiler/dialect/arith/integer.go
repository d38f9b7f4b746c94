package arith

import (
	"errors"
	"math/big"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/syntax"
)

// intOp is an integer operation on operands read as signed or as unsigned.
type intOp struct {
	doc      string
	traits   ir.Trait
	unsigned bool
	// small serves widths up to 64; an unsigned operand arrives as its bit pattern. wide serves the rest.
	small         func(a, b int64, width int) int64
	wide          func(z, a, b *big.Int) *big.Int
	example, want string // two i8 operands
}

func defineInt(name string, o intOp) *ir.Def {
	return ir.Define("arith."+name, ir.Spec{
		Doc: o.doc, Sig: "(lhs: T int, rhs: T) -> (result: T)", Attrs: flagAttrs, Traits: ir.Pure | ir.Elementwise | o.traits,
	}, SameTypeForm, interp.Means(o.run), interp.Example("arith."+name+" "+o.example+" : i8", o.want))
}

func (o intOp) run(c *interp.Call) {
	width := c.Op.Result().Type.Elem().Width()
	switch {
	case width > 64:
		c.Map(0, func(in []interp.Value) interp.Value {
			return num.WrapBig(o.wide(new(big.Int), read(in[0], width, o.unsigned), read(in[1], width, o.unsigned)), width)
		})
	case o.unsigned:
		interp.Map2(c, func(a, b int64) int64 {
			return num.Wrap(o.small(int64(num.Unsigned(a, width)), int64(num.Unsigned(b, width)), width), width)
		})
	default:
		interp.Map2(c, func(a, b int64) int64 {
			return num.Wrap(o.small(num.Signed(a, width), num.Signed(b, width), width), width)
		})
	}
}

func read(v interp.Value, width int, unsigned bool) *big.Int {
	if unsigned {
		return num.BigUnsigned(v, width)
	}
	return num.BigSigned(v, width)
}

var errDivision = errors.New("an integer is divided by zero")

func divisor[T int64 | uint64](b T) T {
	if b == 0 {
		panic(errDivision)
	}
	return b
}

// quotient rounds toward zero, and then by one more toward the sign of direction if that is the quotient's.
func quotient(direction int) func(z, a, b *big.Int) *big.Int {
	return func(z, a, b *big.Int) *big.Int {
		divisor(int64(b.Sign()))
		if _, rest := z.QuoRem(a, b, new(big.Int)); rest.Sign()*b.Sign() == direction {
			z.Add(z, big.NewInt(int64(direction)))
		}
		return z
	}
}

func remainder(z, a, b *big.Int) *big.Int {
	divisor(int64(b.Sign()))
	return z.Rem(a, b)
}

// places bounds a shift; every bit of any type is gone by then.
func places(b *big.Int) uint {
	if !b.IsUint64() {
		return 1 << 17
	}
	return uint(min(b.Uint64(), 1<<17))
}

func extreme(sign int) func(z, a, b *big.Int) *big.Int {
	return func(_, a, b *big.Int) *big.Int {
		if a.Cmp(b) == sign {
			return a
		}
		return b
	}
}

const (
	byThree = "$(-7 : i8), $(3 : i8)"
	twoBits = "$(12 : i8), $(10 : i8)"
)

// The integer ops. They wrap at their width. A shift by the width or more, which upstream leaves
// undefined, moves every bit out.
var (
	AddI = defineInt("addi", intOp{"Adds integers, wrapping.", ir.Commutative, false,
		func(a, b int64, _ int) int64 { return a + b }, (*big.Int).Add, "$(100 : i8), $(100 : i8)", "-56"})
	SubI = defineInt("subi", intOp{"Subtracts integers, wrapping.", 0, false,
		func(a, b int64, _ int) int64 { return a - b }, (*big.Int).Sub, byThree, "-10"})
	MulI = defineInt("muli", intOp{"Multiplies integers, wrapping.", ir.Commutative, false,
		func(a, b int64, _ int) int64 { return a * b }, (*big.Int).Mul, byThree, "-21"})
	DivSI = defineInt("divsi", intOp{"Divides signed integers, rounding toward zero.", 0, false,
		func(a, b int64, _ int) int64 { return a / divisor(b) }, quotient(0), byThree, "-2"})
	DivUI = defineInt("divui", intOp{"Divides unsigned integers, rounding down.", 0, true,
		func(a, b int64, _ int) int64 { return int64(uint64(a) / divisor(uint64(b))) }, quotient(0), byThree, "83"})
	CeilDivSI = defineInt("ceildivsi", intOp{"Divides signed integers, rounding up.", 0, false,
		func(a, b int64, _ int) int64 { return a/divisor(b) + bit(a%b != 0 && (a < 0) == (b < 0)) }, quotient(1), "$(7 : i8), $(3 : i8)", "3"})
	CeilDivUI = defineInt("ceildivui", intOp{"Divides unsigned integers, rounding up.", 0, true,
		func(a, b int64, _ int) int64 {
			return int64(uint64(a)/divisor(uint64(b))) + bit(uint64(a)%uint64(b) != 0)
		},
		quotient(1), "$(-6 : i8), $(3 : i8)", "84"})
	FloorDivSI = defineInt("floordivsi", intOp{"Divides signed integers, rounding down.", 0, false,
		func(a, b int64, _ int) int64 { return a/divisor(b) - bit(a%b != 0 && (a < 0) != (b < 0)) }, quotient(-1), byThree, "-3"})
	RemSI = defineInt("remsi", intOp{"The signed remainder, which has the sign of the dividend.", 0, false,
		func(a, b int64, _ int) int64 { return a % divisor(b) }, remainder, byThree, "-1"})
	RemUI = defineInt("remui", intOp{"The unsigned remainder.", 0, true,
		func(a, b int64, _ int) int64 { return int64(uint64(a) % divisor(uint64(b))) }, remainder, byThree, "0"})
	AndI = defineInt("andi", intOp{"Bitwise and.", ir.Commutative, false,
		func(a, b int64, _ int) int64 { return a & b }, (*big.Int).And, twoBits, "8"})
	OrI = defineInt("ori", intOp{"Bitwise or.", ir.Commutative, false,
		func(a, b int64, _ int) int64 { return a | b }, (*big.Int).Or, twoBits, "14"})
	XOrI = defineInt("xori", intOp{"Bitwise exclusive or.", ir.Commutative, false,
		func(a, b int64, _ int) int64 { return a ^ b }, (*big.Int).Xor, twoBits, "6"})
	ShLI = defineInt("shli", intOp{"Shifts left.", 0, true,
		func(a, b int64, _ int) int64 { return a << uint64(b) },
		func(z, a, b *big.Int) *big.Int { return z.Lsh(a, places(b)) }, byThree, "-56"})
	ShRSI = defineInt("shrsi", intOp{"Shifts right, filling with the sign.", 0, false,
		func(a, b int64, _ int) int64 { return a >> uint64(b) },
		func(z, a, b *big.Int) *big.Int { return z.Rsh(a, places(b)) }, byThree, "-1"})
	ShRUI = defineInt("shrui", intOp{"Shifts right, filling with zeros.", 0, true,
		func(a, b int64, _ int) int64 { return int64(uint64(a) >> uint64(b)) },
		func(z, a, b *big.Int) *big.Int { return z.Rsh(a, places(b)) }, byThree, "31"})
	MaxSI = defineInt("maxsi", intOp{"The larger of two signed integers.", ir.Commutative, false,
		func(a, b int64, _ int) int64 { return max(a, b) }, extreme(1), byThree, "3"})
	MinSI = defineInt("minsi", intOp{"The smaller of two signed integers.", ir.Commutative, false,
		func(a, b int64, _ int) int64 { return min(a, b) }, extreme(-1), byThree, "-7"})
	MaxUI = defineInt("maxui", intOp{"The larger of two unsigned integers.", ir.Commutative, true,
		func(a, b int64, _ int) int64 { return int64(max(uint64(a), uint64(b))) }, extreme(1), byThree, "-7"})
	MinUI = defineInt("minui", intOp{"The smaller of two unsigned integers.", ir.Commutative, true,
		func(a, b int64, _ int) int64 { return int64(min(uint64(a), uint64(b))) }, extreme(-1), byThree, "3"})

	AddUIExtended = defineExtended("addui_extended", "Adds unsigned integers, and gives the sum and the carry.",
		"bool(T)", true, (*big.Int).Add, "i8, i1", "-4, 0")
	SubUIExtended = defineExtended("subui_extended", "Subtracts unsigned integers, and gives the difference and the borrow.",
		"bool(T)", true, (*big.Int).Sub, "i8, i1", "-10, 0")
	MulSIExtended = defineExtended("mulsi_extended", "Multiplies signed integers, and gives the low and the high half.",
		"T", false, (*big.Int).Mul, "i8", "-21, -1")
	MulUIExtended = defineExtended("mului_extended", "Multiplies unsigned integers, and gives the low and the high half.",
		"T", true, (*big.Int).Mul, "i8", "-21, 2")
)

func bit(set bool) int64 {
	if set {
		return 1
	}
	return 0
}

func defineExtended(name, doc, high string, unsigned bool, f func(z, a, b *big.Int) *big.Int, types, want string) *ir.Def {
	format := "$lhs, $rhs attr-dict : type($low)"
	if high != "T" {
		format += ", type($high)"
	}
	return ir.Define("arith."+name, ir.Spec{Doc: doc, Sig: "(lhs: T int, rhs: T) -> (low: T, high: " + high + ")", Traits: ir.Pure | ir.Elementwise},
		syntax.Format(format),
		interp.Means(func(c *interp.Call) {
			width := c.Op.Result().Type.Elem().Width()
			for half, result := range c.Op.Results {
				c.Map(half, func(in []interp.Value) interp.Value {
					whole := f(new(big.Int), read(in[0], width, unsigned), read(in[1], width, unsigned))
					return num.WrapBig(whole.Rsh(whole, uint(half*width)), result.Type.Elem().Width())
				})
			}
		}),
		interp.Example("arith."+name+" "+byThree+" : "+types, want))
}
