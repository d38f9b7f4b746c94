package arith

import (
	"math"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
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

	NegF = ir.Define("arith.negf", ir.Spec{
		Doc: "Negates a float.", Sig: "(operand: T float) -> (result: T)", Attrs: flagAttrs, Traits: ir.Pure | ir.Elementwise,
	}, SameTypeForm, interp.Means(interp.Float1(func(a float64) float64 { return -a })), interp.Example("arith.negf $(2.5 : f32) : f32", "-2.5"))
)
