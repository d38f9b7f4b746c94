package tensor

import (
	"slices"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/internal/flow"
	"fhelab/compiler/dialect/internal/indexing"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

type (
	// Mixed is an index that is the operand Value, or the number Static if that is nil.
	Mixed = indexing.Mixed
	// Slice picks, along each axis, Sizes elements that start at Offsets and lie Strides apart.
	Slice = indexing.Slice
	// Window is a Slice whose numbers are known; its Positions are the elements that it picks.
	Window = indexing.Window
)

// Statics makes a list of numbers.
func Statics(numbers ...int) []Mixed { return indexing.Statics(numbers...) }

// Block is the slice of neighbouring elements at offsets.
func Block(offsets []Mixed, sizes ...int) Slice {
	return Slice{Offsets: offsets, Sizes: Statics(sizes...), Strides: Statics(slices.Repeat([]int{1}, len(sizes))...)}
}

// SliceOf gives the slice of an ExtractSlice or InsertSlice.
func SliceOf(op *ir.Op) Slice { return indexing.SliceOf(op) }

// Padding gives the amounts that a Pad adds before and after each dimension.
func Padding(pad *ir.Op) (low, high []Mixed) { return padLow.Of(pad), padHigh.Of(pad) }

// PadValue gives the one value that a Pad adds everywhere, or nil. It is defined outside the op, or
// is a constant inside it.
func PadValue(pad *ir.Op) *ir.Value {
	if v := pad.Body().Last().Operand(0); v.Constant() != nil || !pad.Encloses(v) {
		return v
	}
	return nil
}

// Position gives the row-major position that indices name in a static type, if they are constants within bounds.
func Position(t *ir.Type, indices []*ir.Value) (position int, ok bool) {
	for axis, size := range t.Shape() {
		at, known := arith.IntOf(indices[axis])
		if !known || at < 0 || at >= int64(size) {
			return 0, false
		}
		position = position*size + int(at)
	}
	return position, t.Len() <= num.MaxElements
}

// Indices inserts an index constant for each number.
func Indices(b *ir.Builder, numbers ...int) []*ir.Value {
	values := make([]*ir.Value, len(numbers))
	for i, n := range numbers {
		values[i] = arith.Index(b, n)
	}
	return values
}

// NewExtract inserts an Extract.
func NewExtract(b *ir.Builder, source *ir.Value, indices ...*ir.Value) *ir.Value {
	return b.Value(Extract, source.Type.Elem(), append([]*ir.Value{source}, indices...)...)
}

// NewInsert inserts an Insert.
func NewInsert(b *ir.Builder, scalar, dest *ir.Value, indices ...*ir.Value) *ir.Value {
	return b.Value(Insert, dest.Type, append([]*ir.Value{scalar, dest}, indices...)...)
}

// NewExtractSlice inserts an ExtractSlice. Shape is its sizes, perhaps without some that are 1.
func NewExtractSlice(b *ir.Builder, source *ir.Value, slice Slice, shape []int) *ir.Value {
	s := ir.State{Def: ExtractSlice, Operands: []*ir.Value{source}, Results: []*ir.Type{source.Type.WithShape(shape)}}
	slice.Append(&s)
	return b.Create(s).Result()
}

// NewInsertSlice inserts an InsertSlice.
func NewInsertSlice(b *ir.Builder, source, dest *ir.Value, slice Slice) *ir.Value {
	s := ir.State{Def: InsertSlice, Operands: []*ir.Value{source, dest}, Results: []*ir.Type{dest.Type}}
	slice.Append(&s)
	return b.Create(s).Result()
}

// NewPad inserts a Pad that adds one value.
func NewPad(b *ir.Builder, source *ir.Value, low, high []int, value *ir.Value) *ir.Value {
	t := source.Type.WithShape(padded(source.Type.Shape(), Statics(low...), Statics(high...)))
	s := ir.State{Def: Pad, Operands: []*ir.Value{source}, Results: []*ir.Type{t}, Regions: []*ir.Block{b.Module().NewBlock(flow.Indices(t.Rank())...)}}
	indexing.SetSegments(&s, 1, padLow.Append(&s, Statics(low...)), padHigh.Append(&s, Statics(high...)))
	pad := b.Create(s)
	b.In(pad.Body()).Op(Yield, []*ir.Value{value}, nil)
	return pad.Result()
}

// NewConcat inserts a Concat of parts that agree in all other dimensions.
func NewConcat(b *ir.Builder, axis int, parts ...*ir.Value) *ir.Value {
	shape, _ := joined(axis, len(parts), func(i int) []int { return parts[i].Type.Shape() })
	return b.Op(Concat, parts, []*ir.Type{parts[0].Type.WithShape(shape)}, ir.Named("dim", ir.Int(axis))).Result()
}

// NewReshape gives a static tensor another shape: by nothing, by one collapse or expansion, or by both.
func NewReshape(b *ir.Builder, source *ir.Value, shape ...int) *ir.Value {
	from, t := source.Type.Shape(), source.Type.WithShape(shape)
	if slices.Equal(from, shape) {
		return source
	}
	if groups, ok := grouping(from, shape); ok {
		return b.Op(CollapseShape, []*ir.Value{source}, []*ir.Type{t}, indexing.GroupsAttr(groups)).Result()
	}
	groups, ok := grouping(shape, from)
	if !ok {
		source = NewReshape(b, source, t.Len())
		groups, _ = grouping(shape, source.Type.Shape())
	}
	return b.Op(ExpandShape, []*ir.Value{source}, []*ir.Type{t}, indexing.GroupsAttr(groups),
		ir.Named(indexing.OutputShape.Attr, ir.IntArray(ir.I64, shape))).Result()
}

// grouping finds the groups of a collapse from one shape to another of as many elements.
func grouping(wide, narrow []int) (groups [][]int, ok bool) {
	axis := 0
	for i, size := range narrow {
		var group []int
		product := 1
		for ; axis < len(wide) && (group == nil || product < size || i == len(narrow)-1); axis++ {
			group, product = append(group, axis), product*wide[axis]
		}
		if group == nil || product != size {
			return nil, false
		}
		groups = append(groups, group)
	}
	return groups, true
}
