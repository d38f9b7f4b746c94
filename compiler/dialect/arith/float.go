package arith

import (
	"math"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

func defineFloat(name, doc string, traits ir.Trait, f func(a, b float64) float64, want string) *ir.Def {
	return ir.Define("arith."+name, ir.Spec{
		Doc: doc, Sig: "(lhs: T float, rhs: T) -> (result: T)", Attrs: flagAttrs, Traits: ir.Pure | ir.Elementwise | traits,
	}, SameTypeForm, interp.Means(interp.Float2(f)), interp.Example("arith."+name+" $(-7.5 : f32), $(2.0 : f32) : f32", want))
}

func preferNumber(f func(a, b float64) float64) func(a, b float64) float64 {
	return func(a, b float64) float64 {
		switch {
		case math.IsNaN(a):
			return b
		case math.IsNaN(b):
			return a
		}
		return f(a, b)
	}
}

func larger(a, b float64) float64  { return max(a, b) }
func smaller(a, b float64) float64 { return min(a, b) }

// The float ops.
var (
	AddF     = defineFloat("addf", "Adds floats.", ir.Commutative, func(a, b float64) float64 { return a + b }, "-5.5")
	SubF     = defineFloat("subf", "Subtracts floats.", 0, func(a, b float64) float64 { return a - b }, "-9.5")
	MulF     = defineFloat("mulf", "Multiplies floats.", ir.Commutative, func(a, b float64) float64 { return a * b }, "-15")
	DivF     = defineFloat("divf", "Divides floats.", 0, func(a, b float64) float64 { return a / b }, "-3.75")
	RemF     = defineFloat("remf", "The remainder, which has the sign of the dividend.", 0, math.Mod, "-1.5")
	MaximumF = defineFloat("maximumf", "The larger float; NaN if either is.", ir.Commutative, larger, "2")
	MinimumF = defineFloat("minimumf", "The smaller float; NaN if either is.", ir.Commutative, smaller, "-7.5")
	MaxNumF  = defineFloat("maxnumf", "The larger float; if one is NaN, the other.", ir.Commutative, preferNumber(larger), "2")
	MinNumF  = defineFloat("minnumf", "The smaller float; if one is NaN, the other.", ir.Commutative, preferNumber(smaller), "-7.5")

	_ = defineFloat("maximumnumf", "As maxnumf, which here also takes -0 to be below 0.", ir.Commutative, preferNumber(larger), "2")
	_ = defineFloat("minimumnumf", "As minnumf, which here also takes -0 to be below 0.", ir.Commutative, preferNumber(smaller), "-7.5")

	_ = ir.Define("arith.flush_denormals", ir.Spec{
		Doc: "Gives zero, with its sign, for a float below the smallest normal one.", Sig: "(operand: T float) -> (result: T)",
		Attrs: flagAttrs, Traits: ir.Pure | ir.Elementwise,
	}, SameTypeForm, interp.Means(func(c *interp.Call) {
		least := SmallestNormal(c.Op.Result().Type.Elem().Format())
		interp.Map2(c, func(a, _ float64) float64 {
			if math.Abs(a) < least {
				return math.Copysign(0, a)
			}
			return a
		})
	}), interp.Example("arith.flush_denormals $(dense<[3.0e-5, 0.25]> : tensor<2xf16>) : tensor<2xf16>", "[0, 0.25]"))

	NegF = ir.Define("arith.negf", ir.Spec{
		Doc: "Negates a float.", Sig: "(operand: T float) -> (result: T)", Attrs: flagAttrs, Traits: ir.Pure | ir.Elementwise,
	}, SameTypeForm, interp.Means(interp.Float1(func(a float64) float64 { return -a })), interp.Example("arith.negf $(2.5 : f32) : f32", "-2.5"))
)

// SmallestNormal is the least positive number of a format that has its full precision.
func SmallestNormal(format num.Format) float64 {
	return map[num.Format]float64{num.F64: 0x1p-1022, num.F32: 0x1p-126, num.BF16: 0x1p-126, num.F16: 0x1p-14}[format]
}
