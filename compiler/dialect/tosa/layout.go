package tosa

import (
	"slices"

	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// rearrange fills out with elements of the first operand. Source turns an index of the result, which
// it may change, into one of the operand.
func rearrange(source func(n Node) func(index []int) []int) func(Node, *num.Tensor) {
	return func(n Node, out *num.Tensor) {
		from, scratch := source(n), make([]int, len(out.Shape()))
		for i, index := range num.Indices(out.Shape()) {
			copy(scratch, index)
			if at, inside := position(n.Shapes[0], from(scratch)); inside {
				out.Set(i, n.Values[0].At(at))
			}
		}
	}
}

func position(shape, index []int) (at int, inside bool) {
	for k, size := range shape {
		if index[k] < 0 || index[k] >= size {
			return 0, false
		}
		at = at*size + index[k]
	}
	return at, true
}

// moved checks an op that keeps the element type, and gives a copy of its operand's shape.
func (n Node) moved() []int {
	n.gives(n.In(0))
	return slices.Clone(n.shape(0))
}

func copyElements(n Node, out *num.Tensor) {
	copy(out.Ints(), n.Values[0].Ints())
	copy(out.Floats(), n.Values[0].Floats())
}

var _ = define("identity", spec{doc: "Gives its operand.", tensors: "input", example: "[1, 2] : 2xi8 -> 2xi8", want: "[1, 2]",
	check: Node.moved, mean: copyElements})

// Reshape keeps the elements in their order.
var Reshape = define("reshape", spec{
	doc: "Gives the same elements another shape, in which one size may be -1, for whatever is left.", tensors: "input", parameters: "new_shape",
	example: "[1, 2, 3, 4] : 4xi8; [-1, 2] : shape -> 2x2xi8", want: "[[1, 2], [3, 4]]",
	check: func(n Node) []int {
		count, shape := num.Count(n.moved()), n.listFrom("new_shape", -1, -1)
		if open := slices.Index(shape, -1); open >= 0 {
			shape[open] = 1
			n.need(slices.Min(shape) > 0, "cannot work out the shape %v", n.List("new_shape", -1))
			shape[open] = count / num.Count(shape)
		}
		n.need(num.Count(shape) == count, "cannot give %d elements the shape %v", count, n.List("new_shape", -1))
		return shape
	},
	mean: copyElements,
})

var _ = define("transpose", spec{
	doc: "Reorders the axes: axis k of the result is axis perms[k] of the operand.", tensors: "input", parameters: "perms", attrs: "perms?: array<i32>",
	example: "[[1, 2, 3], [4, 5, 6]] : 2x3xi8 {perms = array<i32: 1, 0>} -> 3x2xi8", want: "[[1, 4], [2, 5], [3, 6]]",
	check: func(n Node) []int {
		shape := n.moved()
		perms := n.listFrom("perms", len(shape), 0)
		for k, axis := range perms {
			n.need(axis < len(shape) && slices.Index(perms, axis) == k, "needs each axis once in 'perms', not %v", perms)
			shape[k] = n.Shapes[0][axis]
		}
		return shape
	},
	mean: rearrange(func(n Node) func([]int) []int {
		perms, source := n.List("perms", -1), make([]int, len(n.Shapes[0]))
		return func(index []int) []int {
			for k, axis := range perms {
				source[axis] = index[k]
			}
			return source
		}
	}),
})

var _ = define("reverse", spec{
	doc: "Reverses one axis.", tensors: "input", attrs: "axis: i32", example: "[[1, 2, 3]] : 1x3xi8 {axis = 1 : i32} -> 1x3xi8", want: "[[3, 2, 1]]",
	check: func(n Node) []int {
		n.Axis()
		return n.moved()
	},
	mean: rearrange(func(n Node) func([]int) []int {
		axis := n.Axis()
		return func(index []int) []int {
			index[axis] = n.Shapes[0][axis] - 1 - index[axis]
			return index
		}
	}),
})

var _ = define("tile", spec{
	doc: "Repeats the operand along each axis.", tensors: "input", parameters: "multiples",
	example: "[[1, 2]] : 1x2xi8; [2, 2] : shape -> 2x4xi8", want: "[[1, 2, 1, 2], [1, 2, 1, 2]]",
	check: func(n Node) []int {
		shape := n.moved()
		for k, times := range n.listFrom("multiples", len(shape), 1) {
			shape[k] *= times
		}
		return shape
	},
	mean: rearrange(func(n Node) func([]int) []int {
		return func(index []int) []int {
			for k, size := range n.Shapes[0] {
				index[k] %= size
			}
			return index
		}
	}),
})

func offsetBy(offsets []int, stride, sign int) func([]int) []int {
	return func(index []int) []int {
		for k := range index {
			index[k] += sign * offsets[stride*k]
		}
		return index
	}
}

var _ = define("slice", spec{
	doc: "Cuts out a block. A size of -1 runs to the end.", tensors: "input", parameters: "start size",
	example: "[[1, 2, 3], [4, 5, 6]] : 2x3xi8; [1, 1] : shape; [1, 2] : shape -> 1x2xi8", want: "[[5, 6]]",
	check: func(n Node) []int {
		shape := n.moved()
		start, size := n.listFrom("start", len(shape), 0), n.listFrom("size", len(shape), -1)
		for k := range shape {
			if size[k] == -1 {
				size[k] = shape[k] - start[k]
			}
			n.need(start[k]+size[k] <= shape[k], "reaches to %d along axis %d, whose size is %d", start[k]+size[k], k, shape[k])
		}
		return size
	},
	mean: rearrange(func(n Node) func([]int) []int { return offsetBy(n.List("start", -1), 1, 1) }),
})

var _ = define("pad", spec{
	doc: "Adds elements of one value before and after each axis.", tensors: "input", parameters: "padding pad_const",
	example: "[1, 2] : 2xi8; [1, 2] : shape; -128 : 1xi8 -> 5xi8", want: "[-128, 1, 2, -128, -128]",
	check: func(n Node) []int {
		shape := n.moved()
		for k, amount := range n.listFrom("padding", 2*len(shape), 0) {
			shape[k/2] += amount
		}
		n.PadValue()
		return shape
	},
	mean: func(n Node, out *num.Tensor) {
		for i, value := 0, n.PadValue(); i < out.Len(); i++ {
			out.Set(i, value)
		}
		rearrange(func(n Node) func([]int) []int { return offsetBy(n.List("padding", -1), 2, -1) })(n, out)
	},
})

// PadValue reads the element that a tosa.pad adds.
func (n Node) PadValue() any {
	if i, present := n.operand("pad_const"); present {
		value := n.known(i, "pad_const")
		n.need(value.Len() == 1 && value.Kind() == n.Out().Kind() && n.In(i).Width() == n.Out().Width(), "needs one %s in 'pad_const'", n.Out())
		return value.At(0)
	}
	if n.Out().IsFloat() {
		return 0.0
	}
	return num.Wrap(n.ZeroPoint("input_zp"), n.Out().Width())
}

var _ = define("concat", spec{
	doc: "Joins tensors along one axis.", tensors: "inputs...", attrs: "axis: i32",
	example: "[[1], [2]] : 2x1xi8; [[3, 4], [5, 6]] : 2x2xi8 {axis = 1 : i32} -> 2x3xi8", want: "[[1, 3, 4], [2, 5, 6]]",
	check: func(n Node) []int {
		n.need(len(n.Shapes) > 0, "needs an operand")
		n.alike(anything, len(n.Shapes))
		shape, axis := n.moved(), n.Axis()
		for i := 1; i < len(n.Shapes); i++ {
			part := n.shape(i)
			n.need(len(part) == len(shape) && slices.Equal(part[:axis], shape[:axis]) && slices.Equal(part[axis+1:], shape[axis+1:]),
				"cannot join the shapes %v and %v along axis %d", n.Shapes[0], part, axis)
			shape[axis] += part[axis]
		}
		return shape
	},
	mean: func(n Node, out *num.Tensor) {
		offset, strides := 0, num.Strides(out.Shape())
		for _, part := range n.Values {
			out.Scatter(num.Positions(part.Shape(), strides, offset), part)
			offset += part.Shape()[n.Axis()] * strides[n.Axis()]
		}
	},
})

var _ = define("gather", spec{
	doc: "Picks rows: output[n, w, c] = values[n, indices[n, w], c].", tensors: "values indices",
	example: "[[[1, 2], [3, 4]]] : 1x2x2xi8; [[1, 1, 0]] : 1x3xi32 -> 1x3x2xi8", want: "[[[3, 4], [3, 4], [1, 2]]]",
	check: func(n Node) []int {
		n.gives(n.In(0))
		n.need(n.In(1) == ir.I32 || n.In(1) == ir.I64, "needs indices of type i32, not %s", n.In(1))
		values, indices := n.ranked(0, 3), n.ranked(1, 2)
		n.need(values[0] == indices[0], "has %d batches of values and %d of indices", values[0], indices[0])
		return []int{values[0], indices[1], values[2]}
	},
	mean: rearrange(func(n Node) func([]int) []int {
		rows := n.Values[1].Ints()
		return func(index []int) []int {
			row := rows[index[0]*n.Shapes[1][1]+index[1]]
			n.require(0 <= row && row < int64(n.Shapes[0][1]), "index", row)
			index[1] = int(row)
			return index
		}
	}),
})
