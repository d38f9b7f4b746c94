package tosa

import (
	"slices"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/linalg"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// scalars builds the body of a linalg.generic.
type scalars struct{ *ir.Builder }

// A body makes one element from an element of each operand.
type body func(e scalars, x []*ir.Value) *ir.Value

// op inserts an op whose result has the type of its last operand.
func (e scalars) op(def *ir.Def, operands ...*ir.Value) *ir.Value {
	return e.Value(def, operands[len(operands)-1].Type, operands...)
}

// like is a constant of v's type.
func (e scalars) like(v *ir.Value, number int64) *ir.Value {
	return arith.Number(e.Builder, v.Type, number)
}

func (e scalars) with(def *ir.Def, v *ir.Value, number int64) *ir.Value {
	return e.op(def, v, e.like(v, number))
}

func (e scalars) plus(v *ir.Value, number int64) *ir.Value {
	if number == 0 {
		return v
	}
	return e.with(arith.AddI, v, number)
}

func (e scalars) is(v *ir.Value, predicate string, other *ir.Value) *ir.Value {
	return arith.Compare(e.Builder, predicate, v, other)
}

func (e scalars) within(v *ir.Value, low, high int64) *ir.Value {
	return e.with(arith.MinSI, e.with(arith.MaxSI, v, low), high)
}

// to converts between signed integers, or between floats.
func (e scalars) to(t *ir.Type, v *ir.Value) *ir.Value {
	wider, narrower := arith.ExtSI, arith.TruncI
	if t.IsFloat() {
		wider, narrower = arith.ExtF, arith.TruncF
	}
	switch {
	case t == v.Type:
		return v
	case t == ir.Index || v.Type == ir.Index:
		return e.Value(arith.IndexCast, t, v)
	case t.Width() > v.Type.Width():
		return e.Value(wider, t, v)
	case t.Width() == v.Type.Width(): // f16 and bf16
		v = e.Value(wider, ir.F32, v)
	}
	return e.Value(narrower, t, v)
}

func (e scalars) extend(t *ir.Type, v *ir.Value, unsigned bool) *ir.Value {
	if unsigned && t.Width() > v.Type.Width() {
		return e.Value(arith.ExtUI, t, v)
	}
	return e.to(t, v)
}

func (e scalars) index(loop int) *ir.Value {
	return e.Op(linalg.Index, nil, []*ir.Type{ir.Index}, ir.Named("dim", ir.Int(loop))).Result()
}

// limits gives the least and the greatest integer of a width.
func limits(width int, unsigned bool) (low, high int64) {
	if unsigned {
		return 0, 1<<width - 1
	}
	return -1 << (width - 1), 1<<(width-1) - 1
}

func (s site) empty(t *ir.Type) *ir.Value { return s.b.Value(tensor.Empty, t) }

// nest inserts a generic with one output, whose element comes last in the body's operands.
func (s site) nest(inputs []*ir.Value, output *ir.Value, maps []*ir.AffineMap, f body) *ir.Value {
	return linalg.NewGeneric(s.b, inputs, []*ir.Value{output}, maps, func(b *ir.Builder, x []*ir.Value) []*ir.Value {
		return []*ir.Value{f(scalars{b}, x)}
	}).Result()
}

// each computes a tensor of type t element by element, broadcasting the inputs. A constant whose
// elements are all the same becomes a scalar in the body, where later passes can see it.
func (s site) each(t *ir.Type, f body, inputs ...*ir.Value) *ir.Value {
	var operands []*ir.Value
	var maps []*ir.AffineMap
	for _, v := range inputs {
		if arith.ScalarOf(v) == nil {
			operands, maps = append(operands, v), append(maps, broadcastMap(v.Type.Shape(), t.Shape()))
		}
	}
	return s.nest(operands, s.empty(t), append(maps, ir.IdentityMap(t.Rank())), func(e scalars, x []*ir.Value) *ir.Value {
		elements := make([]*ir.Value, len(inputs))
		for i, v := range inputs {
			if scalar := arith.ScalarOf(v); scalar != nil {
				elements[i] = s.keepIfUsed(arith.Const(e.Builder, v.Type.Elem(), scalar))
			} else {
				elements[i], x = x[0], x[1:]
			}
		}
		return f(e, elements)
	})
}

func broadcastMap(from, to []int) *ir.AffineMap {
	m := &ir.AffineMap{Dims: len(to)}
	for k, size := range from {
		if loop := len(to) - len(from) + k; size == to[loop] {
			m.Results = append(m.Results, ir.DimExpr(loop))
		} else {
			m.Results = append(m.Results, ir.ConstExpr(0))
		}
	}
	return m
}

func (s site) constant(elem *ir.Type, values *num.Tensor) *ir.Value {
	return s.keepIfUsed(arith.Const(s.b, ir.TensorType(values.Shape(), elem), values))
}

func resized(shape []int, axis, size int) []int {
	shape = slices.Clone(shape)
	shape[axis] = size
	return shape
}

// slice takes count elements along an axis, stride apart.
func (s site) slice(v *ir.Value, axis, start, count, stride int) *ir.Value {
	shape := v.Type.Shape()
	if count == shape[axis] {
		return v
	}
	part := tensor.Block(tensor.Statics(resized(make([]int, len(shape)), axis, start)...), resized(shape, axis, count)...)
	part.Strides[axis] = tensor.Mixed{Static: stride}
	return tensor.NewExtractSlice(s.b, v, part, resized(shape, axis, count))
}

// pick takes the elements at some indices of an axis.
func (s site) pick(v *ir.Value, axis int, indices []int64) *ir.Value {
	stride := int64(1)
	if len(indices) > 1 {
		stride = indices[1] - indices[0]
	}
	regular := stride > 0
	for i, index := range indices {
		regular = regular && index == indices[0]+int64(i)*stride
	}
	if regular {
		return s.slice(v, axis, int(indices[0]), len(indices), int(stride))
	}
	t := v.Type.WithShape(resized(v.Type.Shape(), axis, len(indices)))
	table := arith.Const(s.b, ir.TensorType([]int{len(indices)}, ir.Index), num.FromInts([]int{len(indices)}, indices))
	return s.lookUp(v, t, axis, table, linalg.AxesMap(t.Rank(), axis))
}

// lookUp reads v at the result's own index, except along one axis, where a table gives the index.
func (s site) lookUp(v *ir.Value, t *ir.Type, axis int, table *ir.Value, tableMap *ir.AffineMap) *ir.Value {
	return s.nest([]*ir.Value{table}, s.empty(t), []*ir.AffineMap{tableMap, ir.IdentityMap(t.Rank())}, func(e scalars, x []*ir.Value) *ir.Value {
		at := make([]*ir.Value, t.Rank())
		for k := range at {
			if k == axis {
				at[k] = e.to(ir.Index, x[0])
			} else {
				at[k] = e.index(k)
			}
		}
		return tensor.NewExtract(e.Builder, v, at...)
	})
}

// pad adds elements around the axes from first on; amounts holds two for each.
func (s site) pad(v *ir.Value, first int, amounts []int, value any) *ir.Value {
	if !slices.ContainsFunc(amounts, func(amount int) bool { return amount > 0 }) {
		return v
	}
	low, high := make([]int, v.Type.Rank()), make([]int, v.Type.Rank())
	for k := range len(amounts) / 2 {
		low[first+k], high[first+k] = amounts[2*k], amounts[2*k+1]
	}
	return tensor.NewPad(s.b, v, low, high, arith.Const(s.b, v.Type.Elem(), value))
}

// affine is the sum of an offset and of loops with their factors, given in pairs.
func affine(offset int, loopsAndFactors ...int) *ir.AffineExpr {
	sum := ir.ConstExpr(0)
	for pair := range slices.Chunk(loopsAndFactors, 2) {
		sum = ir.BinaryExpr(ir.AffineAdd, sum, ir.BinaryExpr(ir.AffineMul, ir.DimExpr(pair[0]), ir.ConstExpr(int64(pair[1]))))
	}
	return ir.BinaryExpr(ir.AffineAdd, sum, ir.ConstExpr(int64(offset)))
}

// span lists count numbers from first on.
func span(first, count int) []int {
	numbers := make([]int, count)
	for i := range numbers {
		numbers[i] = first + i
	}
	return numbers
}
