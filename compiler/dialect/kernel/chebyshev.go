package kernel

import (
	"errors"
	"math/bits"
	"slices"

	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
)

var evalChebyshev = ir.Define("kernel.eval_chebyshev", ir.Spec{
	Doc: `Evaluates a Chebyshev series on [-1, 1] at each slot.
On a ciphertext it spends as many levels as its degree has bits.`,
	Sig:    "(input: " + slotsSig + ") -> (output: " + slotsSig + ")",
	Attrs:  "coefficients: any",
	Traits: ir.Pure | ir.NoFold,
	Verify: func(op *ir.Op) error {
		if len(coefficientsOf(op)) == 0 || op.Operand(0).Type.Elem().IsInt() {
			return errors.New("needs a list of coefficients, and floats or ciphertexts")
		}
		return verifySlots(op)
	},
},
	syntax.Format("$input prop-dict attr-dict : type($input) -> type($output)"),
	interp.Means(func(c *interp.Call) {
		series := coefficientsOf(c.Op)
		if !lwe.IsCiphertext(c.Op.Result().Type) {
			interp.Float1(func(x float64) float64 {
				var this, next float64
				for _, coefficient := range slices.Backward(series) {
					this, next = coefficient+2*x*this-next, this
				}
				return this - x*next
			})(c)
			return
		}
		onCiphertexts(c, func(k circuit, x *lwe.Ciphertext) *lwe.Ciphertext {
			powers := []*lwe.Ciphertext{x} // T(1), T(2), T(4), ...
			for 1<<len(powers) < len(series) {
				last := powers[len(powers)-1]
				square := k.multiply(last, last)
				powers = append(powers, k.shift(k.combine(lwe.Add, square, square), -1))
			}
			if len(series) == 1 {
				return k.shift(k.combine(lwe.Sub, x, x), series[0])
			}
			return k.series(series, powers)
		})
	}),
	interp.Example("kernel.eval_chebyshev $(dense<[0.5, 1.0]> : tensor<2xf32>) <coefficients = [1.0, 2.0, 3.0]> : tensor<2xf32> -> tensor<2xf32>", "[0.5, 6]"),
)

func coefficientsOf(op *ir.Op) (series []float64) {
	list, _ := op.Attr("coefficients").(ir.ArrayAttr)
	for _, entry := range list {
		coefficient, ok := ir.AsFloat(entry)
		if !ok {
			return nil
		}
		series = append(series, coefficient)
	}
	return series
}

// series evaluates two or more terms in the least depth. With m the largest power of two among the
// degrees, T(m+i) = 2 T(m) T(i) - T(m-i) splits it into high * T(m) + low.
func (k circuit) series(terms []float64, powers []*lwe.Ciphertext) *lwe.Ciphertext {
	log := bits.Len(uint(len(terms)-1)) - 1
	m := 1 << log
	low, high := slices.Clone(terms[:m]), slices.Clone(terms[m:])
	for i := 1; i < len(high); i++ {
		low[m-i] -= high[i]
		high[i] *= 2
	}
	var sum *lwe.Ciphertext
	if len(high) == 1 {
		sum = k.rescale(k.weigh(powers[log], high[0], ir.F64))
	} else {
		sum = k.multiply(k.series(high, powers), powers[log])
	}
	if m == 1 {
		return k.shift(sum, low[0])
	}
	return k.combine(lwe.Add, sum, k.series(low, powers))
}

func (k circuit) multiply(a, b *lwe.Ciphertext) *lwe.Ciphertext {
	return k.rescale(k.do(lwe.Step{Kind: lwe.Relinearize, A: k.combine(lwe.Mul, a, b)}))
}

func (k circuit) shift(x *lwe.Ciphertext, by float64) *lwe.Ciphertext {
	return k.do(lwe.Step{Kind: lwe.AddPlain, A: x, Plain: k.Encode(k.op, by, ir.F64, x.LogScale)})
}
