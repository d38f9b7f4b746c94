package linalg

import (
	"errors"
	"fmt"
	"slices"

	"fhelab/compiler/dialect/internal/indexing"
	"fhelab/compiler/dialect/mathext"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/rewrite"
	"fhelab/compiler/syntax"
)

const oneInOneOut = "(input: shaped, init: shaped) -> (results...: tensor)"

func outputRank(op *ir.Op) int { return op.Operand(op.NumOperands() - 1).Type.Rank() }

// Map applies its body to each element.
var Map = define("map", ir.Spec{
	Doc: "Computes each element of the output from the inputs' elements at the same index.",
	Sig: "(inputs...: shaped, init: shaped) -> (results...: tensor)", Regions: "body",
}, kind{outputs: oneOutput, maps: func(op *ir.Op) ([]*ir.AffineMap, error) {
	return slices.Repeat([]*ir.AffineMap{ir.IdentityMap(outputRank(op))}, op.NumOperands()), nil
}},
	destinationForm(""),
	syntax.Settle(func(s *ir.State) { // older files have no argument for the output
		if len(s.Regions) == 1 && len(s.Regions[0].Args) == len(s.Operands)-1 {
			s.Regions[0].AddArg(s.Operands[len(s.Operands)-1].Type.Elem())
		}
	}),
	interp.Example("%m = arith.constant dense<[2, 3]> : tensor<2xi8>\nlinalg.map { arith.muli } ins(%m, %m : tensor<2xi8>, tensor<2xi8>) outs(%m : tensor<2xi8>)", "[4, 9]"),
)

// Reduce folds the dimensions in its attribute "dimensions".
var Reduce = define("reduce", ir.Spec{
	Doc: "Folds some dimensions of each input into its output, starting from the output's elements.",
	Sig: "(operands...: shaped) -> (results...: tensor)", Attrs: "dimensions: array<i64>", Regions: "body",
}, kind{outputs: func(op *ir.Op) int { return op.NumOperands() / 2 }, maps: func(op *ir.Op) ([]*ir.AffineMap, error) {
	rank, count := op.Operand(0).Type.Rank(), op.NumOperands()/2
	kept, err := without(rank, op.IntsAttr("dimensions"))
	return slices.Concat(slices.Repeat([]*ir.AffineMap{ir.IdentityMap(rank)}, count), slices.Repeat([]*ir.AffineMap{kept}, count)), err
}},
	destinationForm("dimensions"),
	interp.Example("linalg.reduce { arith.addi } ins("+matrix+" : tensor<2x3xi8>) outs($(dense<10> : tensor<3xi8>) : tensor<3xi8>) dimensions = [0]", "[15, 17, 19]"),
)

// without is the map that leaves out some of rank dimensions.
func without(rank int, dimensions []int) (*ir.AffineMap, error) {
	var kept []int
	for axis := range rank {
		if !slices.Contains(dimensions, axis) {
			kept = append(kept, axis)
		}
	}
	if len(kept)+len(dimensions) != rank {
		return nil, fmt.Errorf("needs distinct dimensions from 0 to %d, not %s", rank-1, indexing.Text(dimensions))
	}
	return AxesMap(rank, kept...), nil
}

func firstElement(_ *ir.Builder, _ *ir.Op, elements []*ir.Value) *ir.Value { return elements[0] }

// Broadcast repeats along the output's dimensions in its attribute "dimensions".
var Broadcast = define("broadcast", ir.Spec{
	Doc: "Repeats the input along new dimensions of the output.", Sig: oneInOneOut, Attrs: "dimensions: array<i64>",
}, kind{oneOutput, func(op *ir.Op) ([]*ir.AffineMap, error) {
	kept, err := without(outputRank(op), op.IntsAttr("dimensions"))
	return []*ir.AffineMap{kept, ir.IdentityMap(outputRank(op))}, err
}, firstElement},
	destinationForm("dimensions"),
	rewrite.Simplify("only-copies", onlyCopies),
	interp.Example("linalg.broadcast ins($(dense<[1, 2]> : tensor<2xi8>) : tensor<2xi8>) outs("+matrix+" : tensor<2x3xi8>) dimensions = [1]", "[[1, 1, 1], [2, 2, 2]]"),
)

// Transpose makes dimension i of its output from the input's permutation[i].
var Transpose = define("transpose", ir.Spec{
	Doc: "Reorders dimensions: dimension i of the output is dimension permutation[i] of the input.", Sig: oneInOneOut, Attrs: "permutation: array<i64>",
}, kind{oneOutput, func(op *ir.Op) ([]*ir.AffineMap, error) {
	rank, permutation := outputRank(op), op.IntsAttr("permutation")
	inverse := make([]int, rank)
	for axis := range inverse {
		inverse[axis] = slices.Index(permutation, axis)
	}
	if len(permutation) != rank || slices.Contains(inverse, -1) {
		return nil, fmt.Errorf("needs a permutation of its %d dimensions, not %s", rank, indexing.Text(permutation))
	}
	return []*ir.AffineMap{AxesMap(rank, inverse...), ir.IdentityMap(rank)}, nil
}, firstElement},
	destinationForm("permutation"),
	rewrite.Simplify("only-copies", onlyCopies),
	interp.Example("linalg.transpose ins($(dense<[[[1, 2, 3]], [[4, 5, 6]]]> : tensor<2x1x3xi8>) : tensor<2x1x3xi8>) "+
		"outs($(dense<0> : tensor<1x3x2xi8>) : tensor<1x3x2xi8>) permutation = [1, 2, 0]", "[[[1, 4], [2, 5], [3, 6]]]"),
)

// Softmax is no single nest of loops, so View does not take it; ExpandSoftmax does.
var Softmax = ir.Define("linalg.softmax", ir.Spec{
	Doc:    "Divides the power of e of each element by their sum along one dimension.",
	Sig:    "(input: shaped float, init: shaped float) -> (results...: tensor)",
	Attrs:  "dimension: i64",
	Traits: ir.Pure,
	Verify: func(op *ir.Op) error {
		from, to := op.Operand(0).Type, op.Operand(1).Type
		if axis := mathext.SoftmaxAxis(op); axis < 0 || axis >= to.Rank() || !indexing.Compatible(from.Shape(), to.Shape()) {
			return errors.New("needs an input and an output of one shape, and a dimension that they have")
		}
		return checkResults(op, op.Operands()[1:])
	},
},
	syntax.Format("attr-dict dimension($dimension) ins($input : type($input)) outs($init : type($init)) (?-> type($results)?)"),
	interp.Means(func(c *interp.Call) {
		input, shape := contents(c.In[0]), contents(c.In[1]).Shape()
		if !slices.Equal(input.Shape(), shape) {
			c.Failf("has operands of shapes %s and %s", indexing.Text(input.Shape()), indexing.Text(shape))
		}
		deliver(c, 1, mathext.SoftmaxOf(input, mathext.SoftmaxAxis(c.Op), c.Op.Operand(1).Type.Elem().Format()))
	}),
	interp.Example("%m = arith.constant dense<[[1.0, 5.0], [2.0, 5.0]]> : tensor<2x2xf32>\n"+
		"linalg.softmax dimension(0) ins(%m : tensor<2x2xf32>) outs(%m : tensor<2x2xf32>) -> tensor<2x2xf32>", "[[0.2689414, 0.5], [0.7310586, 0.5]]"),
)
