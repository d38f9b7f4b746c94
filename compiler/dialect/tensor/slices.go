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

// ExtractSlice reads a part of a tensor. SliceOf says which.
var ExtractSlice = ir.Define("tensor.extract_slice", ir.Spec{
	Doc:    "Reads the part of a tensor at [offsets] [sizes] [strides]. The result may leave out dimensions of size 1.",
	Sig:    "(source: tensor, " + indexing.SliceOperands + ") -> (result: tensor)",
	Attrs:  indexing.SliceAttrs,
	Traits: ir.Pure | ir.ReadsOnly,
	Verify: func(op *ir.Op) error { return indexing.CheckSlice(op, op.Operand(0).Type, op.Result().Type) },
},
	indexing.SliceForm,
	interp.Means(func(c *interp.Call) {
		source := c.Tensor(0)
		w := indexing.Resolve(c.Op, c.Int, source.Shape())
		shape := indexing.Reduced(c.Op, c.Op.Result().Type, w.Sizes)
		if offset, strides := w.In(num.Strides(source.Shape())); source.IsSplat() || num.Consecutive(w.Sizes, strides) {
			c.Out[0] = source.Run(shape, offset)
		} else {
			c.Out[0] = source.Gather(shape, num.Positions(w.Sizes, strides, offset))
		}
	}),
	interp.Example("tensor.extract_slice "+matrix+"[$(1 : index), 0] [1, 2] [1, 2] : tensor<2x3xi8> to tensor<2xi8>", "[4, 6]"),
)

// InsertSlice replaces a part of a tensor. Its first operands are the part and the tensor.
var InsertSlice = ir.Define("tensor.insert_slice", ir.Spec{
	Doc:    "Gives a tensor with the part at [offsets] [sizes] [strides] replaced.",
	Sig:    "(source: tensor, dest: T tensor, " + indexing.SliceOperands + ") -> (result: T)",
	Attrs:  indexing.SliceAttrs,
	Traits: ir.Pure | ir.HandsOn,
	Verify: checkInsertion,
},
	insertionForm,
	interp.Means(func(c *interp.Call) { c.Out[0] = indexing.Insert(c.Op, c.Int, c.Tensor(0), c.Writable(1)) }),
	interp.Example("tensor.insert_slice $(dense<[8, 9]> : tensor<2xi8>) into "+matrix+"[0, 1] [2, 1] [1, 1] : tensor<2xi8> into tensor<2x3xi8>",
		"[[1, 8, 3], [4, 9, 6]]"),
)

// ParallelInsertSlice is carried out by the scf.forall around it.
var ParallelInsertSlice = ir.Define("tensor.parallel_insert_slice", ir.Spec{
	Doc:    "Names the part of a result of an scf.forall that one trip writes.",
	Sig:    "(source: tensor, dest: tensor, " + indexing.SliceOperands + ") -> ()",
	Attrs:  indexing.SliceAttrs,
	Traits: ir.Declaration,
	Verify: func(op *ir.Op) error {
		if op.Parent().Name() != "scf.forall.in_parallel" {
			return errors.New("must stand directly in an 'scf.forall.in_parallel'")
		}
		return checkInsertion(op)
	},
}, insertionForm)

func checkInsertion(op *ir.Op) error {
	return indexing.CheckSlice(op, op.Operand(1).Type, op.Operand(0).Type)
}

var insertionForm = syntax.Custom(func(p *syntax.Parser, s *ir.State) {
	source := p.Operand()
	p.Expect("into")
	dest := p.Operand()
	s.Operands = []*ir.Value{source, dest}
	indexing.ParseSlice(p, s)
	p.Expect(":")
	p.TypesOf(source)
	p.Expect("into")
	if p.TypesOf(dest); len(s.Def.Results()) > 0 {
		s.Results = []*ir.Type{dest.Type}
	}
}, func(p *syntax.Printer, op *ir.Op) {
	p.Print(" ", op.Operand(0), " into ", op.Operand(1))
	indexing.PrintSlice(p, op)
	p.Print(" : ", op.Operand(0).Type, " into ", op.Operand(1).Type)
})

var (
	padLow  = indexing.List{Attr: "static_low", Group: "low"}
	padHigh = indexing.List{Attr: "static_high", Group: "high"}
)

// Pad surrounds a tensor with computed elements. Padding and PadValue read it.
var Pad = ir.Define("tensor.pad", ir.Spec{
	Doc:     "Adds elements before and after each dimension. The region computes them from their index in the result.",
	Sig:     "(source: tensor, low...: index, high...: index) -> (result: tensor)",
	Attrs:   "static_low: array<i64>, static_high: array<i64>, nofold?: unit",
	Regions: "body",
	Traits:  ir.Pure | ir.ReadsOnly,
	Verify:  checkPad,
},
	syntax.Custom(parsePad, printPad),
	interp.Means(runPad),
	interp.Example("tensor.pad "+three+` low[1] high[2] {
^bb0(%i: index):
  tensor.yield $(7 : i8) : i8
} : tensor<3xi8> to tensor<6xi8>`, "[7, 1, 2, 3, 7, 7]"),
)

func checkPad(op *ir.Op) error {
	from, to := op.Operand(0).Type, op.Result().Type
	for _, err := range []error{indexing.CheckAlike(from, to), padLow.Check(op, from.Rank()), padHigh.Check(op, from.Rank())} {
		if err != nil {
			return err
		}
	}
	low, high := Padding(op)
	if shape := padded(from.Shape(), low, high); !indexing.Compatible(shape, to.Shape()) {
		return fmt.Errorf("pads %s to the shape %s, not to %s", from, indexing.Text(shape), to)
	}
	return checkElementRegion(op)
}

func padded(shape []int, low, high []Mixed) []int {
	shape = slices.Clone(shape)
	for axis, size := range shape {
		if shape[axis] += low[axis].Static + high[axis].Static; size == ir.Dynamic || low[axis].Value != nil || high[axis].Value != nil {
			shape[axis] = ir.Dynamic
		}
	}
	return shape
}

func runPad(c *interp.Call) {
	source, low, high := c.Tensor(0), padLow.Resolve(c.Op, c.Int), padHigh.Resolve(c.Op, c.Int)
	if slices.ContainsFunc(slices.Concat(low, high), func(n int) bool { return n < 0 }) {
		c.Failf("cannot pad by a negative amount: low is %s, and high is %s", indexing.Text(low), indexing.Text(high))
	}
	inner := source.Shape()
	shape := indexing.Fitting(c, padded(inner, Statics(low...), Statics(high...)))
	result := generate(c, shape, func(index []int) bool {
		for axis, at := range index {
			if at < low[axis] || at >= low[axis]+inner[axis] {
				return true
			}
		}
		return false
	})
	c.Out[0] = indexing.Scatter(result, block(low, inner).Positions(shape), source)
}

// block is the window of neighbouring elements.
func block(offsets, sizes []int) Window {
	return Window{Offsets: offsets, Sizes: sizes, Strides: slices.Repeat([]int{1}, len(sizes))}
}

func parsePad(p *syntax.Parser, s *ir.State) {
	if s.Operands = []*ir.Value{p.Operand()}; p.Accept("nofold") {
		s.Attrs = s.Attrs.With("nofold", ir.UnitAttr{})
	}
	p.Expect("low")
	low := padLow.Append(s, indexing.Parse(p, "[", "]"))
	p.Expect("high")
	indexing.SetSegments(s, 1, low, padHigh.Append(s, indexing.Parse(p, "[", "]")))
	p.Region(s)
	p.AttrDict(s)
	indexing.ParseConversion(p, s, "to")
}

func printPad(p *syntax.Printer, op *ir.Op) {
	if p.Print(" ", op.Operand(0)); op.Attr("nofold") != nil {
		p.Text(" nofold")
	}
	indexing.Print(p, " low[", padLow.Of(op), "]")
	indexing.Print(p, " high[", padHigh.Of(op), "] ")
	p.Region(op.Body(), syntax.WithLabel)
	p.AttrDict(op, "nofold", padLow.Attr, padHigh.Attr)
	indexing.PrintConversion(p, op, "to")
}

// Concat joins tensors along the axis in its attribute "dim".
var Concat = ir.Define("tensor.concat", ir.Spec{
	Doc:    "Joins tensors along one dimension.",
	Sig:    "(inputs...: tensor) -> (result: tensor)",
	Attrs:  "dim: i64",
	Traits: ir.Pure | ir.ReadsOnly,
	Verify: checkConcat,
},
	syntax.Format("dim($dim) $inputs attr-dict : functional-type"),
	interp.Means(runConcat),
	interp.Example("tensor.concat dim(1) "+matrix+", $(dense<0> : tensor<2x1xi8>) : (tensor<2x3xi8>, tensor<2x1xi8>) -> tensor<2x4xi8>",
		"[[1, 2, 3, 0], [4, 5, 6, 0]]"),
)

// joined gives the shape of count parts put together along an axis, if they agree on the others.
func joined(axis, count int, part func(i int) []int) (shape []int, ok bool) {
	shape = slices.Clone(part(0))
	for i := 1; i < count; i++ {
		for k, size := range part(i) {
			switch {
			case k == axis && (size == ir.Dynamic || shape[k] == ir.Dynamic):
				shape[k] = ir.Dynamic
			case k == axis:
				shape[k] += size
			case shape[k] == ir.Dynamic:
				shape[k] = size
			case size != ir.Dynamic && size != shape[k]:
				return nil, false
			}
		}
	}
	return shape, true
}

func checkConcat(op *ir.Op) error {
	to, axis := op.Result().Type, int(op.IntAttr("dim"))
	if op.NumOperands() == 0 || axis < 0 || axis >= to.Rank() {
		return fmt.Errorf("needs operands, and a dimension of %s to join them along", to)
	}
	for _, part := range op.Operands() {
		if part.Type.Elem() != to.Elem() || part.Type.Rank() != to.Rank() {
			return fmt.Errorf("cannot make %s a part of %s", part.Type, to)
		}
	}
	shape, ok := joined(axis, op.NumOperands(), func(i int) []int { return op.Operand(i).Type.Shape() })
	if !ok || !indexing.Compatible(shape, to.Shape()) {
		return fmt.Errorf("has operands that do not add up to %s along dimension %d", to, axis)
	}
	return nil
}

func runConcat(c *interp.Call) {
	axis := int(c.Op.IntAttr("dim"))
	shape, ok := joined(axis, len(c.In), func(i int) []int { return c.Tensor(i).Shape() })
	if !ok {
		c.Failf("has operands that differ in a dimension other than %d", axis)
	}
	result, offsets := num.New(c.Tensor(0).Kind(), indexing.Fitting(c, shape)), make([]int, len(shape))
	for i := range c.In {
		part := c.Tensor(i)
		result = indexing.Scatter(result, block(offsets, part.Shape()).Positions(shape), part)
		offsets[axis] += part.Shape()[axis]
	}
	c.Out[0] = result
}
