package tensor

import (
	"fmt"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/internal/indexing"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
)

// reshaping is the meaning of an op that gives its first operand another shape.
func reshaping(shape func(c *interp.Call, from []int) []int) ir.Part {
	return interp.Means(func(c *interp.Call) {
		source := c.Tensor(0)
		view := source.Reshape(indexing.Reshaped(c, source.Shape(), shape(c, source.Shape())))
		view.SetScratch(source.Scratch())
		c.Out[0] = view
	})
}

// The ops that keep the elements and their row-major order. IsReshape tells them from others.
var (
	CollapseShape = ir.Define("tensor.collapse_shape", ir.Spec{
		Doc: "Merges each group of neighbouring dimensions into one.",
		Sig: "(source: tensor) -> (result: tensor)", Attrs: "reassociation: any", Traits: ir.Pure | ir.HandsOn, Verify: indexing.CheckCollapse,
	},
		syntax.Format(indexing.CollapseFormat),
		reshaping(func(c *interp.Call, from []int) []int { return indexing.Collapsed(from, indexing.Groups(c.Op)) }),
		interp.Example("tensor.collapse_shape "+matrix+" [[0, 1]] : tensor<2x3xi8> into tensor<6xi8>", "[1, 2, 3, 4, 5, 6]"))

	ExpandShape = ir.Define("tensor.expand_shape", ir.Spec{
		Doc: "Splits each dimension into a group of dimensions.",
		Sig: "(source: tensor, output_shape...: index) -> (result: tensor)", Attrs: "reassociation: any, static_output_shape: array<i64>",
		Traits: ir.Pure | ir.HandsOn, Verify: indexing.CheckExpand,
	},
		indexing.ExpandForm,
		reshaping(indexing.Expanded),
		interp.Example("tensor.expand_shape "+three+" [[0, 1]] output_shape [3, 1] : tensor<3xi8> into tensor<3x1xi8>", "[[1], [2], [3]]"))

	Reshape = ir.Define("tensor.reshape", ir.Spec{
		Doc: "Gives the elements the shape that a second tensor lists.",
		Sig: "(source: tensor, shape: tensor) -> (result: tensor)", Traits: ir.Pure | ir.HandsOn, Verify: indexing.CheckReshape,
	},
		syntax.Format("$source($shape) attr-dict : functional-type"),
		reshaping(func(c *interp.Call, _ []int) []int {
			shape, _ := ir.AsInts(&ir.DenseAttr{Tensor: c.Tensor(1)})
			return shape
		}),
		interp.Example("tensor.reshape "+matrix+"($(dense<[3, 2]> : tensor<2xindex>)) : (tensor<2x3xi8>, tensor<2xindex>) -> tensor<3x2xi8>",
			"[[1, 2], [3, 4], [5, 6]]"))

	Cast = ir.Define("tensor.cast", ir.Spec{
		Doc: "Changes what the type says of the shape, and nothing else.",
		Sig: "(source: tensor) -> (result: tensor)", Traits: ir.Pure | ir.HandsOn, Verify: indexing.CheckCast,
	},
		syntax.Format("$source attr-dict : type($source) to type($result)"),
		reshaping(func(_ *interp.Call, from []int) []int { return from }),
		interp.Example("%any = tensor.cast "+three+" : tensor<3xi8> to tensor<?xi8>\ntensor.cast %any : tensor<?xi8> to tensor<3xi8>", "[1, 2, 3]"))
)

// IsReshape reports whether op gives the elements of its first operand, in their order, in another shape.
func IsReshape(op *ir.Op) bool {
	return op.Def == CollapseShape || op.Def == ExpandShape || op.Def == Reshape || op.Def == Cast
}

// Bitcast reads each element's bits as another type.
var Bitcast = ir.Define("tensor.bitcast", ir.Spec{
	Doc:    "Reads the bits of each element as another type of the same width.",
	Sig:    "(source: tensor number) -> (result: tensor number)",
	Traits: ir.Pure | ir.ReadsOnly,
	Verify: func(op *ir.Op) error {
		if from, to := op.Operand(0).Type, op.Result().Type; from.Elem().Width() != to.Elem().Width() || from.WithElem(to.Elem()) != to {
			return fmt.Errorf("cannot cast %s to %s", from, to)
		}
		return nil
	},
},
	syntax.Format("$source attr-dict : type($source) to type($result)"),
	interp.Means(interp.MeaningOf(arith.Bitcast)),
	interp.Example("tensor.bitcast $(dense<-1> : tensor<1xi8>) : tensor<1xi8> to tensor<1xui8>", "[255]"),
)

// Dim is the size of a dimension.
var Dim = ir.Define("tensor.dim", ir.Spec{
	Doc: "The size of one dimension.", Sig: "(source: tensor, axis: index) -> (result: index)", Traits: ir.Pure | ir.ReadsOnly,
},
	syntax.Format("attr-dict $source, $axis : type($source)"),
	interp.Means(func(c *interp.Call) { c.Out[0] = indexing.Dim(c, c.Tensor(0).Shape()) }),
	indexing.StaticDim,
	interp.Example("%t = tensor.empty($(5 : index)) : tensor<2x?xi8>\ntensor.dim %t, $(1 : index) : tensor<2x?xi8>", "5"),
)

// Rank is the number of dimensions.
var Rank = ir.Define("tensor.rank", ir.Spec{
	Doc: "The number of dimensions.", Sig: "(source: tensor) -> (result: index)", Traits: ir.Pure | ir.ReadsOnly,
},
	syntax.Format("$source attr-dict : type($source)"),
	interp.Means(func(c *interp.Call) { c.Out[0] = int64(len(c.Tensor(0).Shape())) }),
	interp.Example("tensor.rank "+matrix+" : tensor<2x3xi8>", "2"),
)
