// Package math is upstream MLIR's mathematical functions. Floats are computed in 64 bits and rounded once.
package math

import (
	"errors"
	"math"
	"math/big"
	"math/bits"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

var functions = ir.NewSlot[func(float64) float64]()

// Function gives what an op of one float operand computes, or nil for other ops.
func Function(def *ir.Def) func(float64) float64 { return functions.Of(def) }

func define(name, doc, sig string, parts ...ir.Part) *ir.Def {
	return ir.Define("math."+name, ir.Spec{Doc: doc, Sig: sig, Attrs: "fastmath?: any", Traits: ir.Pure | ir.Elementwise}, parts...)
}

func unary(name, doc string, f func(float64) float64, at, want string) *ir.Def {
	return define(name, doc, "(operand: T float) -> (result: T)", arith.SameTypeForm, interp.Means(interp.Float1(f)), functions.Set(f),
		interp.Example("math."+name+" $("+at+" : f64) : f64", want))
}

func binary(name, doc string, f func(a, b float64) float64, want string) *ir.Def {
	return define(name, doc, "(lhs: T float, rhs: T) -> (result: T)", arith.SameTypeForm, interp.Means(interp.Float2(f)),
		interp.Example("math."+name+" $(2.0 : f32), $(-2.0 : f32) : f32", want))
}

// The functions of floats.
var (
	AbsF      = unary("absf", "The absolute value of a float.", math.Abs, "-2.5", "2.5")
	Acos      = unary("acos", "The arc cosine.", math.Acos, "0.5", "1.0471976")
	Acosh     = unary("acosh", "The inverse hyperbolic cosine.", math.Acosh, "1.25", "0.6931472")
	Asin      = unary("asin", "The arc sine.", math.Asin, "0.5", "0.5235988")
	Asinh     = unary("asinh", "The inverse hyperbolic sine.", math.Asinh, "0.75", "0.6931472")
	Atan      = unary("atan", "The arc tangent.", math.Atan, "1.0", "0.7853982")
	Atanh     = unary("atanh", "The inverse hyperbolic tangent.", math.Atanh, "0.6", "0.6931472")
	Cbrt      = unary("cbrt", "The cube root.", math.Cbrt, "-27.0", "-3")
	Ceil      = unary("ceil", "Rounds up.", math.Ceil, "-2.5", "-2")
	Cos       = unary("cos", "The cosine.", math.Cos, "1.0", "0.5403023")
	Cosh      = unary("cosh", "The hyperbolic cosine.", math.Cosh, "1.0", "1.5430806")
	Erf       = unary("erf", "The error function.", math.Erf, "1.0", "0.8427008")
	Erfc      = unary("erfc", "One minus the error function.", math.Erfc, "1.0", "0.1572992")
	Exp       = unary("exp", "The power of e.", math.Exp, "1.0", "2.7182818")
	Exp2      = unary("exp2", "The power of 2.", math.Exp2, "-3.0", "0.125")
	ExpM1     = unary("expm1", "The power of e, minus one.", math.Expm1, "1.0", "1.7182818")
	Floor     = unary("floor", "Rounds down.", math.Floor, "-2.5", "-3")
	Log       = unary("log", "The natural logarithm.", math.Log, "2.0", "0.6931472")
	Log10     = unary("log10", "The logarithm to base 10.", math.Log10, "1000.0", "3")
	Log1p     = unary("log1p", "The natural logarithm of one more than the operand.", math.Log1p, "1.0", "0.6931472")
	Log2      = unary("log2", "The logarithm to base 2.", math.Log2, "8.0", "3")
	Round     = unary("round", "Rounds to the nearest integer, halves away from zero.", math.Round, "-2.5", "-3")
	RoundEven = unary("roundeven", "Rounds to the nearest integer, halves to the even one.", math.RoundToEven, "-2.5", "-2")
	Rsqrt     = unary("rsqrt", "One over the square root.", func(x float64) float64 { return 1 / math.Sqrt(x) }, "16.0", "0.25")
	Sin       = unary("sin", "The sine.", math.Sin, "1.0", "0.8414710")
	Sinh      = unary("sinh", "The hyperbolic sine.", math.Sinh, "1.0", "1.1752012")
	Sqrt      = unary("sqrt", "The square root.", math.Sqrt, "6.25", "2.5")
	Tan       = unary("tan", "The tangent.", math.Tan, "1.0", "1.5574077")
	Tanh      = unary("tanh", "The hyperbolic tangent.", math.Tanh, "1.0", "0.7615942")
	Trunc     = unary("trunc", "Rounds toward zero.", math.Trunc, "-2.7", "-2")

	Atan2    = binary("atan2", "The angle of the point (rhs, lhs).", math.Atan2, "2.3561945")
	CopySign = binary("copysign", "The first operand with the sign of the second.", math.Copysign, "-2")
	PowF     = binary("powf", "A float to the power of a float.", math.Pow, "0.25")

	FPowI = define("fpowi", "A float to the power of an integer.", "(base: T float, power: int) -> (result: T)",
		flagged("%, %", 2, same),
		floats(func(in []interp.Value, op *ir.Op) float64 {
			power, _ := num.BigSigned(in[1], op.Operand(1).Type.Elem().Width()).Float64()
			return math.Pow(in[0].(float64), power)
		}),
		interp.Example("math.fpowi $(-2.0 : f32), $(-3 : i32) : f32, i32", "-0.125"))
	Fma = define("fma", "Gives a * b + c, rounded once.", "(a: T float, b: T, c: T) -> (result: T)", arith.SameTypeForm,
		floats(func(in []interp.Value, _ *ir.Op) float64 {
			return math.FMA(in[0].(float64), in[1].(float64), in[2].(float64))
		}),
		interp.Example("math.fma $(2.0 : f32), $(3.0 : f32), $(0.5 : f32) : f32", "6.5"))
	ClampF = define("clampf", "The nearest number between two bounds.", "(value: T float, min: T, max: T) -> (result: T)",
		flagged("% to [%, %]", 1, same),
		floats(func(in []interp.Value, _ *ir.Op) float64 {
			return max(min(in[0].(float64), in[2].(float64)), in[1].(float64))
		}),
		interp.Example("math.clampf $(7.0 : f32) to [$(0.0 : f32), $(6.0 : f32)] : f32", "6"))
	SinCos = define("sincos", "The sine and the cosine.", "(operand: T float) -> (sin: T, cos: T)",
		flagged("%", 1, func(t *ir.Type) []*ir.Type { return []*ir.Type{t, t} }),
		interp.Means(func(c *interp.Call) {
			interp.MeaningOf(Cos)(c)
			c.Out[1] = c.Out[0]
			interp.MeaningOf(Sin)(c)
		}),
		interp.Example("math.sincos $(0.0 : f32) : f32", "0, 1"))

	IsFinite = classify("isfinite", "Whether a float is neither infinite nor NaN.", func(x float64, _ num.Format) bool { return x-x == 0 }, "[1, 1, 0, 0]")
	IsInf    = classify("isinf", "Whether a float is infinite.", func(x float64, _ num.Format) bool { return math.IsInf(x, 0) }, "[0, 0, 1, 0]")
	IsNaN    = classify("isnan", "Whether a float is NaN.", func(x float64, _ num.Format) bool { return math.IsNaN(x) }, "[0, 0, 0, 1]")
	IsNormal = classify("isnormal", "Whether a float is finite, and neither zero nor subnormal.", isNormal, "[1, 0, 0, 0]")
)

func init() { FPowI.Verify = checkPowerShape }

func checkPowerShape(op *ir.Op) error {
	if base, power := op.Operand(0).Type, op.Operand(1).Type; base.WithElem(power.Elem()) != power {
		return errors.New("needs a base and a power of one shape")
	}
	return nil
}

func floats(f func(in []interp.Value, op *ir.Op) float64) ir.Part {
	return interp.Means(func(c *interp.Call) {
		format := c.Op.Result().Type.Elem().Format()
		c.Map(0, func(in []interp.Value) interp.Value { return format.Round(f(in, c.Op)) })
	})
}

func isNormal(x float64, format num.Format) bool {
	return math.Abs(x) >= arith.SmallestNormal(format) && !math.IsInf(x, 0)
}

func classify(name, doc string, holds func(float64, num.Format) bool, want string) *ir.Def {
	return define(name, doc, "(operand: T float) -> (result: bool(T))",
		flagged("%", 1, func(t *ir.Type) []*ir.Type { return []*ir.Type{t.WithElem(ir.I1)} }),
		interp.Means(func(c *interp.Call) {
			format := c.Op.Operand(0).Type.Elem().Format()
			c.Map(0, func(in []interp.Value) interp.Value { return ir.Bool(holds(in[0].(float64), format)).Value })
		}),
		interp.Example("math."+name+" $(dense<[1.0, 1.0e-6, 0x7C00, 0x7E00]> : tensor<4xf16>) : tensor<4xf16>", want))
}

// The functions of integers. They wrap at their width.
var (
	AbsI = integer("absi", "The absolute value of a signed integer.", "40", func(v any, width int) *big.Int {
		return new(big.Int).Abs(num.BigSigned(v, width))
	})
	Ctlz = integer("ctlz", "Counts the zero bits above the highest one.", "0", func(v any, width int) *big.Int {
		return big.NewInt(int64(width - num.BigUnsigned(v, width).BitLen()))
	})
	Cttz = integer("cttz", "Counts the zero bits below the lowest one.", "3", func(v any, width int) *big.Int {
		if whole := num.BigUnsigned(v, width); whole.Sign() != 0 {
			width = int(whole.TrailingZeroBits())
		}
		return big.NewInt(int64(width))
	})
	Ctpop = integer("ctpop", "Counts the bits that are one.", "4", func(v any, width int) *big.Int {
		ones := 0
		for _, word := range num.BigUnsigned(v, width).Bits() {
			ones += bits.OnesCount(uint(word))
		}
		return big.NewInt(int64(ones))
	})
	IPowI = define("ipowi", "A signed integer to the power of another. A negative power rounds toward zero.", "(base: T int, power: T) -> (result: T)",
		arith.SameTypeForm, interp.Means(integerPower), interp.Example("math.ipowi $(-3 : i8), $(5 : i8) : i8", "13"))
)

func integer(name, doc, want string, f func(v any, width int) *big.Int) *ir.Def {
	return define(name, doc, "(operand: T int) -> (result: T)", arith.SameTypeForm,
		interp.Means(func(c *interp.Call) {
			width := c.Op.Result().Type.Elem().Width()
			c.Map(0, func(in []interp.Value) interp.Value { return num.WrapBig(f(in[0], width), width) })
		}),
		interp.Example("math."+name+" $(-40 : i8) : i8", want))
}

func integerPower(c *interp.Call) {
	width := c.Op.Result().Type.Elem().Width()
	modulus := new(big.Int).Lsh(big.NewInt(1), uint(width))
	c.Map(0, func(in []interp.Value) interp.Value {
		base, power := num.BigSigned(in[0], width), num.BigSigned(in[1], width)
		switch {
		case power.Sign() < 0 && base.Sign() == 0:
			c.Failf("raises zero to a negative power")
		case power.Sign() < 0 && base.BitLen() > 1:
			return num.WrapBig(new(big.Int), width)
		}
		return num.WrapBig(new(big.Int).Exp(num.BigUnsigned(in[0], width), new(big.Int).Abs(power), modulus), width)
	})
}
