// Package ub is upstream's dialect of undefined values, which its passes leave in the place of dead ones.
package ub

import (
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/syntax"
)

// unwritten stands for an object, such as a ciphertext, that no op can read.
type unwritten struct{}

var _ = ir.Define("ub.poison", ir.Spec{
	Doc:    "Gives a value that no result may depend on. It reads as tensor.empty does.",
	Sig:    "() -> (result: any)",
	Attrs:  "value?: any",
	Traits: ir.Pure | ir.NoFold,
},
	syntax.Format("attr-dict : type($result)"),
	interp.Means(func(c *interp.Call) {
		switch t := c.Op.Result().Type.Stored(); {
		case t.IsTensor() && t.IsStatic():
			c.Return(num.New(t.Kind(), t.Shape()))
		case !t.IsShaped() && t.Kind() != num.Objects:
			c.Return(num.New(t.Kind(), nil).At(0))
		default:
			c.Return(unwritten{})
		}
	}),
	interp.Example("ub.poison : tensor<2xi8>", "[0, 0]"),
)
