package tensor

import (
	"errors"
	"fmt"
	"slices"

	"fhelab/compiler/dialect/internal/indexing"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/syntax"
)

// Gather reads many slices.
var Gather = ir.Define("tensor.gather", ir.Spec{
	Doc:    "Reads one slice for each row of a tensor of indices, which fix the gather_dims.",
	Sig:    "(source: tensor, indices: tensor int) -> (result: tensor)",
	Attrs:  "gather_dims: array<i64>, unique?: unit",
	Traits: ir.Pure | ir.ReadsOnly,
	Verify: func(op *ir.Op) error { return checkGathered(op, "gather_dims", op.Result().Type) },
},
	syntax.Format("$source[$indices] gather_dims($gather_dims) (?unique $unique?) attr-dict : functional-type"),
	interp.Means(func(c *interp.Call) {
		shape, positions := gathered(c, "gather_dims", c.Op.Result().Type)
		c.Out[0] = c.Tensor(0).Gather(shape, positions)
	}),
	interp.Example("tensor.gather "+matrix+"[$(dense<[[2], [0]]> : tensor<2x1xindex>)] gather_dims([1]) : (tensor<2x3xi8>, tensor<2x1xindex>) -> tensor<2x2xi8>",
		"[[3, 6], [1, 4]]"),
)

// Scatter is the inverse of Gather.
var Scatter = ir.Define("tensor.scatter", ir.Spec{
	Doc:    "Gives a tensor with one slice replaced for each row of a tensor of indices, which fix the scatter_dims.",
	Sig:    "(source: tensor, dest: T tensor, indices: tensor int) -> (result: T)",
	Attrs:  "scatter_dims: array<i64>, unique?: unit",
	Traits: ir.Pure | ir.HandsOn,
	Verify: func(op *ir.Op) error { return checkGathered(op, "scatter_dims", op.Operand(0).Type) },
},
	syntax.Format("$source into $dest[$indices] scatter_dims($scatter_dims) (?unique $unique?) attr-dict : functional-type"),
	interp.Means(func(c *interp.Call) {
		shape, positions := gathered(c, "scatter_dims", c.Op.Operand(0).Type)
		if !slices.Equal(shape, c.Tensor(0).Shape()) {
			c.Failf("needs a source of shape %s, not %s", indexing.Text(shape), indexing.Text(c.Tensor(0).Shape()))
		}
		c.Out[0] = indexing.Scatter(c.Writable(1), positions, c.Tensor(0))
	}),
	interp.Example("tensor.scatter $(dense<[8, 9]> : tensor<2xi8>) into "+three+"[$(dense<[[2], [0]]> : tensor<2x1xindex>)] scatter_dims([0]) unique"+
		" : (tensor<2xi8>, tensor<3xi8>, tensor<2x1xindex>) -> tensor<3xi8>", "[9, 2, 8]"),
)

// gatheredShape has the rows of the indices and then a slice, whose fixed dimensions have size 1 unless
// the rank says that they are left out.
func gatheredShape(whole, indices, dims []int, rank int) []int {
	shape := slices.Clone(indices[:len(indices)-1])
	keep := rank == len(shape)+len(whole)
	for axis, size := range whole {
		if !slices.Contains(dims, axis) {
			shape = append(shape, size)
		} else if keep {
			shape = append(shape, 1)
		}
	}
	return shape
}

// checkGathered verifies an op whose last operands are the whole tensor and the indices.
func checkGathered(op *ir.Op, attr string, parts *ir.Type) error {
	whole, indices, dims := op.Operand(op.NumOperands()-2).Type, op.Operand(op.NumOperands()-1).Type, op.IntsAttr(attr)
	for i, axis := range dims {
		if axis < 0 || axis >= whole.Rank() || i > 0 && axis <= dims[i-1] {
			return fmt.Errorf("needs %s to list dimensions of %s in order", attr, whole)
		}
	}
	if len(dims) == 0 || indices.Rank() == 0 || indices.Shape()[indices.Rank()-1] != len(dims) || indices.Elem().Width() > 64 {
		return errors.New("needs each row of its indices to have an entry for each of the " + attr)
	}
	if shape := gatheredShape(whole.Shape(), indices.Shape(), dims, parts.Rank()); !slices.Equal(shape, parts.Shape()) {
		return fmt.Errorf("has slices that make %s, not %s", parts.WithShape(shape), parts)
	}
	return indexing.CheckAlike(whole, parts)
}

func gathered(c *interp.Call, attr string, parts *ir.Type) (shape, positions []int) {
	whole, indices, dims := c.Tensor(len(c.In)-2).Shape(), c.Tensor(len(c.In)-1), c.Op.IntsAttr(attr)
	shape = gatheredShape(whole, indices.Shape(), dims, parts.Rank())
	positions = make([]int, 0, num.CheckedCount(shape))
	w := block(make([]int, len(whole)), slices.Clone(whole))
	for row := range slices.Chunk(indices.Ints(), len(dims)) {
		for k, axis := range dims {
			if w.Offsets[axis], w.Sizes[axis] = int(row[k]), 1; row[k] < 0 || int(row[k]) >= whole[axis] {
				c.Failf("is out of bounds: the index in dimension %d is %d, and the shape is %s", axis, row[k], indexing.Text(whole))
			}
		}
		positions = append(positions, w.Positions(whole)...)
	}
	return shape, positions
}
