// Package tensor is upstream MLIR's dialect of immutable arrays. Their elements may be of any type,
// ciphertexts too.
package tensor

import (
	"fmt"
	"slices"

	"fhelab/compiler/dialect/internal/flow"
	"fhelab/compiler/dialect/internal/indexing"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/syntax"
)

// Operands for the examples.
const (
	three  = "$(dense<[1, 2, 3]> : tensor<3xi8>)"
	matrix = "$(dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi8>)"
)

// Empty is a tensor of zeros.
var Empty = ir.Define("tensor.empty", ir.Spec{
	Doc:    "A tensor of a shape. Upstream leaves its elements open; here they are zero, as exporters assume.",
	Sig:    "(sizes...: index) -> (result: tensor)",
	Traits: ir.Pure,
	Verify: func(op *ir.Op) error { return indexing.CheckSizes(op.Result().Type, op.NumOperands()) },
},
	syntax.Format("($sizes) attr-dict : type($result)"),
	interp.Means(func(c *interp.Call) { c.Out[0] = zeros(c, indexing.Sized(c, c.In)) }),
	interp.Example("tensor.empty() : tensor<2xi8>", "[0, 0]"),
)

func zeros(c *interp.Call, shape []int) *num.Tensor {
	return num.Splat(shape, c.Op.Result().Type.Elem().Zero())
}

// Extract reads an element. Its operands are the tensor and then the indices.
var Extract = ir.Define("tensor.extract", ir.Spec{
	Doc:    "Reads one element.",
	Sig:    "(source: T tensor, indices...: index) -> (result: elem(T))",
	Traits: ir.Pure | ir.ReadsOnly,
	Verify: func(op *ir.Op) error { return indexing.CheckIndices(op.Operand(0).Type, op.NumOperands()-1) },
},
	syntax.Format("$source[$indices] attr-dict : type($source)"),
	interp.Means(func(c *interp.Call) {
		c.Out[0] = c.Tensor(0).At(indexing.Position(c, c.Tensor(0).Shape(), nil, c.In[1:]))
	}),
	interp.Example("tensor.extract "+matrix+"[$(1 : index), $(0 : index)] : tensor<2x3xi8>", "4"),
)

// Insert replaces an element. Its operands are the element, the tensor and then the indices.
var Insert = ir.Define("tensor.insert", ir.Spec{
	Doc:    "Gives a tensor with one element replaced.",
	Sig:    "(scalar: elem(T), dest: T tensor, indices...: index) -> (result: T)",
	Traits: ir.Pure | ir.HandsOn,
	Verify: func(op *ir.Op) error { return indexing.CheckIndices(op.Operand(1).Type, op.NumOperands()-2) },
},
	syntax.Format("$scalar into $dest[$indices] attr-dict : type($dest)"),
	interp.Means(func(c *interp.Call) {
		position := indexing.Position(c, c.Tensor(1).Shape(), nil, c.In[2:])
		c.Out[0] = put(c.Writable(1), position, c.In[0])
	}),
	interp.Example("tensor.insert $(9 : i8) into "+three+"[$(1 : index)] : tensor<3xi8>", "[1, 9, 3]"),
)

func put(t *num.Tensor, position int, element interp.Value) *num.Tensor {
	t = indexing.Holding(t, num.KindOf(element))
	t.Set(position, element)
	return t
}

// FromElements makes a tensor of its operands.
var FromElements = ir.Define("tensor.from_elements", ir.Spec{
	Doc:    "Makes a tensor of its operands, in row-major order.",
	Sig:    "(elements...: elem(T)) -> (result: T tensor)",
	Traits: ir.Pure,
	Verify: func(op *ir.Op) error {
		if t := op.Result().Type; !t.IsStatic() || t.Len() != op.NumOperands() {
			return fmt.Errorf("cannot make %s of %d elements", t, op.NumOperands())
		}
		return nil
	},
},
	syntax.Format("$elements attr-dict : type($result)"),
	interp.Means(func(c *interp.Call) {
		result := zeros(c, c.Op.Result().Type.Shape()).Clone()
		for i, element := range c.In {
			result = put(result, i, element)
		}
		c.Out[0] = result
	}),
	interp.Example("tensor.from_elements $(4 : i8), $(5 : i8) : tensor<2x1xi8>", "[[4], [5]]"),
)

// Splat repeats a scalar.
var Splat = ir.Define("tensor.splat", ir.Spec{
	Doc:    "Makes a tensor whose elements are all one value.",
	Sig:    "(scalar: elem(T), sizes...: index) -> (result: T tensor)",
	Traits: ir.Pure,
	Verify: func(op *ir.Op) error { return indexing.CheckSizes(op.Result().Type, op.NumOperands()-1) },
},
	syntax.Format("$scalar(?[$sizes]?) attr-dict : type($result)"),
	interp.Means(func(c *interp.Call) { c.Out[0] = num.Splat(indexing.Sized(c, c.In[1:]), c.In[0]) }),
	interp.Example("tensor.splat $(7 : i8) : tensor<2xi8>", "[7, 7]"),
)

// Yield ends the region of Generate or Pad.
var Yield = flow.DefineYield("tensor.yield", "Gives the element that a region of tensor.generate or tensor.pad computes.")

// Generate computes each element from its index.
var Generate = ir.Define("tensor.generate", ir.Spec{
	Doc:     "Makes a tensor by computing each element from its index.",
	Sig:     "(sizes...: index) -> (result: tensor)",
	Regions: "body",
	Traits:  ir.Pure,
	Verify: func(op *ir.Op) error {
		if err := indexing.CheckSizes(op.Result().Type, op.NumOperands()); err != nil {
			return err
		}
		return checkElementRegion(op)
	},
},
	syntax.Format("$sizes $body attr-dict : type($result)"),
	interp.Means(func(c *interp.Call) {
		c.Out[0] = generate(c, indexing.Sized(c, c.In), func([]int) bool { return true })
	}),
	interp.Example(`tensor.generate {
^bb0(%i: index, %j: index):
  %d = arith.subi %i, %j : index
  tensor.yield %d : index
} : tensor<2x2xindex>`, "[[0, -1], [1, 0]]"),
)

func checkElementRegion(op *ir.Op) error {
	t := op.Result().Type
	return flow.CheckRegion(op.Body(), flow.Indices(t.Rank()), Yield, []*ir.Type{t.Elem()})
}

// generate runs the call's region for the wanted elements of a new tensor.
func generate(c *interp.Call, shape []int, wanted func(index []int) bool) *num.Tensor {
	body, args := c.Op.Body(), make([]interp.Value, len(shape))
	uniform := !slices.ContainsFunc(body.Args, (*ir.Value).Used) && c.Op.IsPure()
	result := zeros(c, shape).Clone()
	for position, index := range num.Indices(shape) {
		if !wanted(index) {
			continue
		}
		for axis, at := range index {
			args[axis] = int64(at)
		}
		element := c.Run(body, args...)[0]
		if uniform {
			return num.Splat(shape, element).Clone()
		}
		result = put(result, position, element)
	}
	return result
}
