// Package mathext is HEIR's math_ext dialect: the activations that upstream's math lacks.
package mathext

import (
	"fmt"
	"math"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// Sign is -1, 0 or 1.
var Sign = ir.Define("math_ext.sign", ir.Spec{
	Doc: "Gives -1, 0 or 1, by the sign of a float or signed integer.", Sig: "(operand: T number) -> (result: T)", Traits: ir.Pure | ir.Elementwise,
},
	arith.SameTypeForm,
	interp.Means(func(c *interp.Call) {
		t := c.Op.Result().Type.Elem()
		c.Map(0, func(in []interp.Value) interp.Value {
			x, isFloat := in[0].(float64)
			switch {
			case !isFloat:
				return ir.IntAttr(int64(num.BigSigned(in[0], t.Width()).Sign()), t).Value
			case x == 0 || math.IsNaN(x):
				return x
			}
			return math.Copysign(1, x)
		})
	}),
	interp.Example("math_ext.sign $(dense<[-2.5, 0.0, 0.1]> : tensor<3xf32>) : tensor<3xf32>", "[-1, 0, 1]"),
	interp.Example("math_ext.sign $(dense<[-7, 0, 9]> : tensor<3xi8>) : tensor<3xi8>", "[-1, 0, 1]"),
)

// Sigmoid is the logistic function.
var Sigmoid = ir.Define("math_ext.sigmoid", ir.Spec{
	Doc: "The logistic function, 1 / (1 + exp(-x)).", Sig: "(operand: T float) -> (result: T)", Traits: ir.Pure | ir.Elementwise,
},
	arith.SameTypeForm,
	interp.Means(interp.Float1(func(x float64) float64 { return 1 / (1 + math.Exp(-x)) })),
	interp.Example("math_ext.sigmoid $(1.0 : f32) : f32", "0.7310586"),
)

// Softmax normalizes along SoftmaxAxis.
var Softmax = ir.Define("math_ext.softmax", ir.Spec{
	Doc:    "Divides the power of e of each element by their sum along the attribute dimension, by default the last.",
	Sig:    "(operand: T tensor float) -> (result: T)",
	Traits: ir.Pure,
	Verify: func(op *ir.Op) error {
		if axis, t := SoftmaxAxis(op), op.Result().Type; axis < 0 || axis >= t.Rank() {
			return fmt.Errorf("names dimension %d, which %s lacks", axis, t)
		}
		return nil
	},
},
	arith.SameTypeForm,
	interp.Means(func(c *interp.Call) {
		c.Out[0] = SoftmaxOf(c.Tensor(0), SoftmaxAxis(c.Op), c.Op.Result().Type.Elem().Format())
	}),
	interp.Example("math_ext.softmax $(dense<[[1.0, 2.0], [900.0, 900.0]]> : tensor<2x2xf32>) : tensor<2x2xf32>", "[[0.2689414, 0.7310586], [0.5, 0.5]]"),
)

// SoftmaxAxis is the dimension along which a Softmax or a linalg.softmax sums.
func SoftmaxAxis(op *ir.Op) int {
	if axis, ok := ir.AsInt(op.Attr("dimension")); ok {
		return int(axis)
	}
	return op.Operand(0).Type.Rank() - 1
}

// SoftmaxOf computes a softmax in 64 bits, and rounds it to a format.
func SoftmaxOf(t *num.Tensor, axis int, format num.Format) *num.Tensor {
	result := t.Clone()
	x, size, stride := result.Floats(), t.Shape()[axis], num.Strides(t.Shape())[axis]
	for first := range x {
		if first/stride%size != 0 {
			continue
		}
		largest, sum, end := math.Inf(-1), 0.0, first+size*stride
		for i := first; i < end; i += stride {
			largest = max(largest, x[i])
		}
		for i := first; i < end; i += stride {
			x[i] = math.Exp(x[i] - largest)
			sum += x[i]
		}
		for i := first; i < end; i += stride {
			x[i] = format.Round(x[i] / sum)
		}
	}
	return result
}
