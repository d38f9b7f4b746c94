package memref

import (
	"fmt"
	"slices"

	"fhelab/compiler/dialect/internal/indexing"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/rewrite"
	"fhelab/compiler/syntax"
)

// viewing is the meaning of an op that gives another view of its first operand's storage.
func viewing(change func(c *interp.Call, view *interp.Buffer)) ir.Part {
	return interp.Means(func(c *interp.Call) {
		view := *buffer(c, 0)
		change(c, &view)
		indexing.Fitting(c, view.Shape)
		c.Out[0] = &view
	})
}

// The views. They share the storage of their first operand.
var (
	SubView = ir.Define("memref.subview", ir.Spec{
		Doc: "Views the part of a buffer at [offsets] [sizes] [strides]. The result may leave out dimensions of size 1.",
		Sig: "(source: memref, " + indexing.SliceOperands + ") -> (result: memref)", Attrs: indexing.SliceAttrs, Traits: ir.Pure,
		Verify: func(op *ir.Op) error { return indexing.CheckSlice(op, op.Operand(0).Type, op.Result().Type) },
	},
		indexing.SliceForm,
		viewing(func(c *interp.Call, view *interp.Buffer) {
			w, t := indexing.Resolve(c.Op, c.Int, view.Shape), c.Op.Result().Type
			offset, strides := w.In(view.Strides)
			view.Offset, view.Shape, view.Strides = view.Offset+offset, indexing.Reduced(c.Op, t, w.Sizes), indexing.Reduced(c.Op, t, strides)
		}),
		interp.Example(matrix+"memref.subview %m[0, 1] [2, 1] [1, 1] : memref<2x3xi8> to memref<2xi8, strided<[3], offset: 1>>", "[2, 5]"))

	CollapseShape = ir.Define("memref.collapse_shape", ir.Spec{
		Doc: "Views each group of neighbouring dimensions as one.",
		Sig: "(source: memref) -> (result: memref)", Attrs: "reassociation: any", Traits: ir.Pure, Verify: indexing.CheckCollapse,
	},
		syntax.Format(indexing.CollapseFormat),
		viewing(collapse),
		interp.Example(matrix+"memref.collapse_shape %m [[0, 1]] : memref<2x3xi8> into memref<6xi8>", "[1, 2, 3, 4, 5, 6]"))

	ExpandShape = ir.Define("memref.expand_shape", ir.Spec{
		Doc: "Views each dimension as a group of dimensions.",
		Sig: "(source: memref, output_shape...: index) -> (result: memref)", Attrs: "reassociation: any, static_output_shape: array<i64>",
		Traits: ir.Pure, Verify: indexing.CheckExpand,
	},
		indexing.ExpandForm,
		viewing(expand),
		interp.Example(matrix+"memref.expand_shape %m [[0], [1, 2]] output_shape [2, 3, 1] : memref<2x3xi8> into memref<2x3x1xi8>",
			"[[[1], [2], [3]], [[4], [5], [6]]]"))

	Reshape = ir.Define("memref.reshape", ir.Spec{
		Doc: "Views a buffer without gaps in the shape that a second buffer lists.",
		Sig: "(source: memref, shape: memref) -> (result: memref)", Verify: indexing.CheckReshape,
	},
		syntax.Format("$source($shape) attr-dict : functional-type"),
		viewing(func(c *interp.Call, view *interp.Buffer) {
			if stride := mergedStride(c, view.Shape, view.Strides); stride != 1 {
				c.Failf("needs a buffer without gaps")
			}
			shape, _ := ir.AsInts(&ir.DenseAttr{Tensor: buffer(c, 1).Contents()})
			view.Shape, view.Strides = indexing.Reshaped(c, view.Shape, shape), num.Strides(shape)
		}),
		interp.Example(matrix+"memref.reshape %m($(dense<[3, 2]> : memref<2xindex>)) : (memref<2x3xi8>, memref<2xindex>) -> memref<3x2xi8>",
			"[[1, 2], [3, 4], [5, 6]]"))

	Cast = ir.Define("memref.cast", ir.Spec{
		Doc: "Changes what the type says of the shape and layout, and nothing else.",
		Sig: "(source: memref) -> (result: memref)", Traits: ir.Pure, Verify: indexing.CheckCast,
	},
		syntax.Format("$source attr-dict : type($source) to type($result)"),
		viewing(func(*interp.Call, *interp.Buffer) {}),
		rewrite.Simplify("same-type", func(r *rewrite.Rewriter, op *ir.Op) bool {
			return op.Operand(0).Type == op.Result().Type && r.Replace(op, op.Operand(0))
		}),
		interp.Example(matrix+"%any = memref.cast %m : memref<2x3xi8> to memref<*xi8>\nmemref.rank %any : memref<*xi8>", "2"))

	ReinterpretCast = ir.Define("memref.reinterpret_cast", ir.Spec{
		Doc: "Views a buffer's storage with another offset, sizes and strides.",
		Sig: "(source: memref, " + indexing.SliceOperands + ") -> (result: memref)", Attrs: indexing.SliceAttrs, Traits: ir.Pure,
		Verify: checkReinterpretation,
	},
		syntax.Custom(parseReinterpretation, printReinterpretation),
		viewing(reinterpret),
		interp.Example(matrix+"memref.reinterpret_cast %m to offset: [1], sizes: [3], strides: [2] : memref<2x3xi8> to memref<3xi8, strided<[2], offset: 1>>",
			"[2, 4, 6]"))

	Transpose = ir.Define("memref.transpose", ir.Spec{
		Doc: "Views a buffer with its dimensions in another order.",
		Sig: "(source: memref) -> (result: memref)", Attrs: "permutation: map", Traits: ir.Pure, Verify: checkTranspose,
	},
		syntax.Custom(parseTranspose, func(p *syntax.Printer, op *ir.Op) {
			text := ir.Text(op.Attr("permutation"))
			p.Print(" ", op.Operand(0), " ", text[len("affine_map<"):len(text)-1])
			p.AttrDict(op, "permutation")
			indexing.PrintConversion(p, op, "to")
		}),
		viewing(func(c *interp.Call, view *interp.Buffer) {
			axes, _ := indexing.Axes(c.Op.Attr("permutation").(*ir.AffineMap))
			view.Shape, view.Strides = indexing.Pick(view.Shape, axes), indexing.Pick(view.Strides, axes)
		}),
		interp.Example(matrix+"memref.transpose %m (i, j) -> (j, i) : memref<2x3xi8> to memref<3x2xi8, strided<[1, 3]>>", "[[1, 4], [2, 5], [3, 6]]"))
)

// mergedStride gives the stride of one dimension that stands for several.
func mergedStride(c *interp.Call, shape, strides []int) int {
	merged, count := 1, 1
	for axis, size := range slices.Backward(shape) {
		if count == 1 && size > 1 {
			merged = strides[axis]
		} else if size > 1 && count > 0 && strides[axis] != merged*count {
			c.Failf("cannot merge dimensions of sizes %s whose strides are %s", indexing.Text(shape), indexing.Text(strides))
		}
		count *= size
	}
	return merged
}

func collapse(c *interp.Call, view *interp.Buffer) {
	groups := indexing.Groups(c.Op)
	strides := make([]int, len(groups))
	for i, group := range groups {
		strides[i] = mergedStride(c, indexing.Pick(view.Shape, group), indexing.Pick(view.Strides, group))
	}
	view.Shape, view.Strides = indexing.Reshaped(c, view.Shape, indexing.Collapsed(view.Shape, groups)), strides
}

func expand(c *interp.Call, view *interp.Buffer) {
	shape := indexing.Expanded(c, view.Shape)
	strides := make([]int, len(shape))
	for i, group := range indexing.Groups(c.Op) {
		for k, stride := range num.Strides(indexing.Pick(shape, group)) {
			strides[group[k]] = stride * view.Strides[i]
		}
	}
	view.Shape, view.Strides = shape, strides
}

func checkReinterpretation(op *ir.Op) error {
	from, to := op.Operand(0).Type, op.Result().Type
	for _, err := range []error{indexing.CheckRanked(to), indexing.Offsets.Check(op, 1), indexing.Sizes.Check(op, to.Rank()), indexing.Strides.Check(op, to.Rank())} {
		if err != nil {
			return err
		}
	}
	if from.Elem() != to.Elem() || !indexing.Compatible(indexing.ShapeOf(indexing.Sizes.Of(op)), to.Shape()) {
		return fmt.Errorf("cannot view %s as %s with these sizes", from, to)
	}
	return nil
}

func reinterpret(c *interp.Call, view *interp.Buffer) {
	view.Offset = indexing.Offsets.Resolve(c.Op, c.Int)[0]
	view.Shape, view.Strides = indexing.Fitting(c, indexing.Sizes.Resolve(c.Op, c.Int)), indexing.Strides.Resolve(c.Op, c.Int)
	if !indexing.Reaches(view.Offset, view.Shape, view.Strides, view.Storage.Len()) {
		c.Failf("is out of bounds: it has offset %d, sizes %s and strides %s, and the storage has %d elements",
			view.Offset, indexing.Text(view.Shape), indexing.Text(view.Strides), view.Storage.Len())
	}
}

func parseReinterpretation(p *syntax.Parser, s *ir.State) {
	s.Operands = []*ir.Value{p.Operand()}
	list := func(before, word string) []indexing.Mixed {
		p.Expect(before, word, ":")
		return indexing.Parse(p, "[", "]")
	}
	indexing.Slice{Offsets: list("to", "offset"), Sizes: list(",", "sizes"), Strides: list(",", "strides")}.Append(s)
	p.AttrDict(s)
	indexing.ParseConversion(p, s, "to")
}

func printReinterpretation(p *syntax.Printer, op *ir.Op) {
	slice := indexing.SliceOf(op)
	p.Print(" ", op.Operand(0))
	indexing.Print(p, " to offset: [", slice.Offsets, "]")
	indexing.Print(p, ", sizes: [", slice.Sizes, "]")
	indexing.Print(p, ", strides: [", slice.Strides, "]")
	p.AttrDict(op, indexing.Offsets.Attr, indexing.Sizes.Attr, indexing.Strides.Attr)
	indexing.PrintConversion(p, op, "to")
}

func checkTranspose(op *ir.Op) error {
	m, from, to := op.Attr("permutation").(*ir.AffineMap), op.Operand(0).Type, op.Result().Type
	axes, ok := indexing.Axes(m)
	if !ok || m.Dims != from.Rank() || len(axes) != m.Dims || !indexing.Compatible(indexing.Pick(from.Shape(), axes), to.Shape()) {
		return fmt.Errorf("needs a permutation that makes %s of %s", to, from)
	}
	return indexing.CheckAlike(from, to)
}

func parseTranspose(p *syntax.Parser, s *ir.State) {
	s.Operands = []*ir.Value{p.Operand()}
	s.Attrs = s.Attrs.With("permutation", p.BareAffineMap())
	p.AttrDict(s)
	indexing.ParseConversion(p, s, "to")
}
