package model

import (
	"slices"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/linalg"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// Tensor is a value of a model; without a shape it is a scalar. Where a method takes any, that is a
// Tensor or anything that NewArray takes.
type Tensor struct {
	model *Model
	value *ir.Value
	// domain is what Within has said.
	domain ir.DictAttr
	// layer is set where Quantize knows how the tensor was made.
	layer *layer
}

// use gives the value, if it can be used where the model is being built.
func (x Tensor) use() *ir.Value {
	if x.model == nil {
		failf("this Tensor is empty; tensors come from a model's Secret, Public and Const")
	}
	for block := x.model.block; block != x.value.Block(); block = block.Parent().Block() {
		if block == x.model.function.Body() {
			failf("a tensor from inside a loop is used outside it; carry it out as a result")
		}
	}
	return x.value
}

// Shape gives the sizes.
func (x Tensor) Shape() []int { return slices.Clone(x.use().Type.Shape()) }

func (x Tensor) elem() *ir.Type { return x.use().Type.Elem() }

func (x Tensor) String() string {
	if x.value == nil {
		return "an empty Tensor"
	}
	return x.value.Type.String()
}

// Within states the tensor's range, for the parameters if it is an argument, and for the approximation
// of the activation that is applied to it.
func (x Tensor) Within(lower, upper float64) Tensor {
	if !(lower < upper) {
		failf("the range [%v, %v] is empty", lower, upper)
	}
	x.domain = ir.Dict(ir.Named("domain_lower", ir.FloatAttr(lower, ir.F64)), ir.Named("domain_upper", ir.FloatAttr(upper, ir.F64)))
	if v := x.use(); v.Op() == nil && v.Block() == x.model.function.Body() {
		x.model.builder() // which refuses a finished model
		for _, bound := range x.domain {
			x.model.argAttrs[v.Index()] = x.model.argAttrs[v.Index()].With(bound.Name, bound.Value)
		}
	}
	return x
}

// operand makes a tensor with x's element type of anything.
func (x Tensor) operand(other any) Tensor {
	y, isTensor := other.(Tensor)
	if !isTensor {
		return x.model.constant(x.elem(), NewArray(other))
	}
	if x.model.values([]Tensor{y}); y.elem() != x.elem() {
		failf("%s and %s have different element types; convert one with To", x, y)
	}
	return y
}

func (x Tensor) zeros(shape []int) *ir.Value {
	return arith.Number(x.model.builder(), ir.TensorType(shape, x.elem()), 0)
}

func commonShape(a, b []int) []int {
	shape := slices.Repeat([]int{1}, max(len(a), len(b)))
	for _, sizes := range [][]int{a, b} {
		for i, size := range sizes {
			at := &shape[len(shape)-len(sizes)+i]
			if size != 1 && *at != 1 && size != *at {
				failf("the shapes %v and %v do not broadcast", a, b)
			}
			*at = max(*at, size)
		}
	}
	return shape
}

// Broadcast repeats the tensor to a shape, by NumPy's rule.
func (x Tensor) Broadcast(shape ...int) Tensor {
	from := x.Shape()
	if checkShape(shape); !slices.Equal(commonShape(from, shape), shape) {
		failf("the shape %v does not broadcast to %v", from, shape)
	}
	if slices.Equal(from, shape) {
		return x
	}
	b, t := x.model.builder(), ir.TensorType(shape, x.elem())
	if uniform := arith.ScalarOf(x.value); uniform != nil {
		return x.model.wrap(arith.Const(b, t, uniform))
	}
	if num.Count(from) == 1 {
		return x.model.wrap(b.Value(tensor.Splat, t, x.Reshape().value))
	}
	var kept, along []int
	for i, size := range from {
		if size != 1 {
			kept, along = append(kept, size), append(along, len(shape)-len(from)+i)
		}
	}
	return x.Reshape(kept...).spread(shape, along)
}

// spread copies x into a shape; along gives the new place of each of its axes.
func (x Tensor) spread(shape, along []int) Tensor {
	maps := []*ir.AffineMap{linalg.AxesMap(len(shape), along...), ir.IdentityMap(len(shape))}
	out := x.zeros(shape)
	return x.model.wrap(linalg.NewGeneric(x.model.builder(), []*ir.Value{x.value}, []*ir.Value{out}, maps,
		func(_ *ir.Builder, elements []*ir.Value) []*ir.Value { return elements[:1] }).Result())
}

// Reshape gives the elements another shape; one size may be -1.
func (x Tensor) Reshape(shape ...int) Tensor {
	shape = reshaped(x.Shape(), shape)
	b, v := x.model.builder(), x.value
	switch {
	case slices.Equal(shape, x.Shape()):
		return x
	case len(shape) == 0:
		v = tensor.NewExtract(b, v, tensor.Indices(b, make([]int, v.Type.Rank())...)...)
	case !v.Type.IsShaped():
		v = b.Value(tensor.Splat, ir.TensorType(shape, v.Type), v)
	default:
		v = tensor.NewReshape(b, v, shape...)
	}
	return x.then(x.model.wrap(v), layer{kind: reshapeLayer})
}

// Flatten gives a vector; a batch of images, with four axes, keeps its first.
func (x Tensor) Flatten() Tensor {
	if shape := x.Shape(); len(shape) == 4 {
		return x.Reshape(shape[0], -1)
	}
	return x.Reshape(-1)
}

// Transpose puts the axes in the order given, or by default in reverse.
func (x Tensor) Transpose(order ...int) Tensor {
	if order = permutation(x.Shape(), order); len(order) < 2 {
		return x
	}
	along := make([]int, len(order))
	for place, axis := range order {
		along[axis] = place
	}
	return x.spread(permuted(x.Shape(), order), along)
}

// Slice keeps the elements from one place up to another along an axis.
func (x Tensor) Slice(axis, from, to int) Tensor {
	shape := sliceShape(x.Shape(), axis, from, to)
	offsets := make([]int, len(shape))
	offsets[axis] = from
	return x.model.wrap(tensor.NewExtractSlice(x.model.builder(), x.value, tensor.Block(tensor.Statics(offsets...), shape...), shape))
}

// Row gives one entry along the first axis. I is an int, or the trip's number in a loop.
func (x Tensor) Row(i any) Tensor {
	shape, b := x.Shape(), x.model.builder()
	if checkAxis(shape, 0); !isTensor(i) {
		sliceShape(shape, 0, int(NewArray(i).At()), int(NewArray(i).At())+1)
	}
	at := x.index(i)
	if len(shape) == 1 {
		return x.model.wrap(tensor.NewExtract(b, x.value, at))
	}
	offsets := tensor.Statics(make([]int, len(shape))...)
	offsets[0] = tensor.Mixed{Value: at}
	return x.model.wrap(tensor.NewExtractSlice(b, x.value, tensor.Block(offsets, append([]int{1}, shape[1:]...)...), shape[1:]))
}

func isTensor(v any) bool {
	_, ok := v.(Tensor)
	return ok
}

// index makes a scalar index of an int or a scalar integer tensor.
func (x Tensor) index(i any) *ir.Value {
	t, ok := i.(Tensor)
	if !ok {
		t = x.model.constant(ir.Index, NewArray(i))
	}
	if v := x.model.values([]Tensor{t})[0]; !v.Type.IsInt() {
		failf("a place or shift must be one integer, not %s", t)
	}
	return t.To("index").value
}

// Rotate turns the last axis left by a number of places, which may be negative or a loop's trip number.
func (x Tensor) Rotate(by any) Tensor {
	checkAxis(x.Shape(), 0)
	shift := x.index(by)
	return x.model.wrap(x.model.builder().Value(ir.Lookup("tensor_ext.rotate"), x.value.Type, x.value, shift))
}

// Concat joins tensors along an axis.
// Each of the others may also be a []Tensor.
func (x Tensor) Concat(axis int, others ...any) Tensor {
	shape, parts := x.Shape(), []*ir.Value{x.value}
	checkAxis(shape, axis)
	var each []any
	for _, other := range others {
		if several, ok := other.([]Tensor); ok {
			for _, y := range several {
				each = append(each, y)
			}
		} else {
			each = append(each, other)
		}
	}
	for _, other := range each {
		y := x.operand(other)
		if sizes := y.Shape(); len(sizes) != len(shape) || !slices.Equal(sliceShape(sizes, axis, 0, 1), sliceShape(shape, axis, 0, 1)) {
			failf("the shapes %v and %v cannot be joined along axis %d", shape, sizes, axis)
		}
		parts = append(parts, y.value)
	}
	return x.model.wrap(tensor.NewConcat(x.model.builder(), axis, parts...))
}

// Loop is Model.For that carries this one tensor.
func (x Tensor) Loop(trips int, body func(i, carried Tensor) Tensor) Tensor {
	x.use()
	return x.model.For(trips, []Tensor{x}, func(i Tensor, carried []Tensor) []Tensor { return []Tensor{body(i, carried[0])} })[0]
}
