package model

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"

	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/internal/arrays"
)

// Array is cleartext numbers in row-major order: weights, inputs and results.
type Array struct {
	Shape []int
	Data  []float64
	// Columns is the header of a CSV file, and Labels the texts that a column's numbers stand for.
	Columns []string
	Labels  map[int][]string
}

// NewArray copies a number, or slices of numbers or arrays nested to any depth. An *Array is returned as it is.
func NewArray(data any) *Array {
	switch data := data.(type) {
	case *Array:
		if data == nil || num.Count(data.Shape) != len(data.Data) {
			failf("this array is nil, or its Shape does not match its Data")
		}
		return data
	case Array:
		return NewArray(&data)
	case *num.Tensor:
		a := &Array{Shape: slices.Clone(data.Shape()), Data: slices.Clone(data.Floats())}
		for _, v := range data.Ints() {
			a.Data = append(a.Data, exactly(v))
		}
		return NewArray(a)
	}
	a := &Array{}
	v := concrete(reflect.ValueOf(data))
	for ; isList(v); v = concrete(v.Index(0)) {
		if a.Shape = append(a.Shape, v.Len()); v.Len() == 0 {
			break
		}
	}
	if isArray(v) {
		a.Shape = append(a.Shape, NewArray(v.Interface()).Shape...)
	}
	a.fill(reflect.ValueOf(data), 0)
	return a
}

func concrete(v reflect.Value) reflect.Value {
	if v.Kind() == reflect.Interface {
		return v.Elem()
	}
	return v
}

func isList(v reflect.Value) bool { return v.Kind() == reflect.Slice || v.Kind() == reflect.Array }

func isArray(v reflect.Value) bool { return v.IsValid() && v.Type() == reflect.TypeFor[*Array]() }

func exactly(v int64) float64 {
	if v > 1<<53 || v < -1<<53 {
		failf("%d is too large for an Array, which holds integers up to 2^53", v)
	}
	return float64(v)
}

func (a *Array) fill(v reflect.Value, axis int) {
	switch v = concrete(v); {
	case isArray(v):
		part := NewArray(v.Interface())
		if !slices.Equal(part.Shape, a.Shape[axis:]) {
			failf("an array of shape %v stands beside one of shape %v", part.Shape, a.Shape[axis:])
		}
		a.Data = append(a.Data, part.Data...)
	case axis < len(a.Shape):
		if !isList(v) || v.Len() != a.Shape[axis] {
			failf("the slices are ragged: along axis %d the first has %d elements, and another has not", axis, a.Shape[axis])
		}
		for i := range v.Len() {
			a.fill(v.Index(i), axis+1)
		}
	case v.CanFloat():
		a.Data = append(a.Data, v.Float())
	case v.CanInt():
		a.Data = append(a.Data, exactly(v.Int()))
	case v.CanUint():
		a.Data = append(a.Data, exactly(int64(min(v.Uint(), math.MaxInt64))))
	case v.Kind() == reflect.Bool:
		a.Data = append(a.Data, map[bool]float64{true: 1}[v.Bool()])
	case !v.IsValid():
		failf("expected numbers, slices of them or an Array, but found nil")
	default:
		failf("expected numbers, slices of them or an Array, but found %s", v.Type())
	}
}

func checkShape(shape []int) int {
	if slices.ContainsFunc(shape, func(size int) bool { return size < 1 }) {
		failf("the shape %v has a size below 1", shape)
	}
	return num.CheckedCount(shape)
}

// Zeros makes an array of zeros.
func Zeros(shape ...int) *Array {
	return &Array{Shape: slices.Clone(shape), Data: make([]float64, checkShape(shape))}
}

// Random makes an array of seeded values, uniform in [-scale, scale].
func Random(seed int, scale float64, shape ...int) *Array {
	a, random := Zeros(shape...), rand.New(rand.NewPCG(uint64(seed), 0))
	for i := range a.Data {
		a.Data[i] = scale * (2*random.Float64() - 1)
	}
	return a
}

func (a *Array) tensor() *num.Tensor { return num.FromFloats(NewArray(a).Shape, a.Data) }

func (a *Array) as(t *ir.Type) interp.Value { return arrays.As(NewArray(a).Shape, a.Data, t) }

// At reads one element.
func (a *Array) At(index ...int) float64 {
	if len(index) == 0 && len(a.Data) != 1 {
		failf("the shape %v needs an index", a.Shape)
	}
	position := 0
	for axis, at := range index {
		if len(index) != len(a.Shape) || at < 0 || at >= a.Shape[axis] {
			failf("the index %v is outside the shape %v", index, a.Shape)
		}
		position = position*a.Shape[axis] + at
	}
	return a.Data[position]
}

// Slice copies the elements from one place up to another along an axis.
func (a *Array) Slice(axis, from, to int) *Array {
	shape := sliceShape(a.Shape, axis, from, to)
	strides := num.Strides(a.Shape)
	return NewArray(a.tensor().Gather(shape, num.Positions(shape, strides, from*strides[axis])))
}

func checkAxis(shape []int, axis int) {
	if axis < 0 || axis >= len(shape) {
		failf("the shape %v has no axis %d", shape, axis)
	}
}

func sliceShape(shape []int, axis, from, to int) []int {
	if checkAxis(shape, axis); from < 0 || to <= from || to > shape[axis] {
		failf("%d:%d is no part of axis %d of the shape %v", from, to, axis, shape)
	}
	return slices.Concat(shape[:axis], []int{to - from}, shape[axis+1:])
}

// Row copies one entry along the first axis.
func (a *Array) Row(i int) *Array { return a.Slice(0, i, i+1).Reshape(a.Shape[1:]...) }

// Reshape gives the same data another shape; one size may be -1.
func (a *Array) Reshape(shape ...int) *Array {
	return &Array{Shape: reshaped(a.Shape, shape), Data: a.Data}
}

func reshaped(from, to []int) []int {
	to = slices.Clone(to)
	if open := slices.Index(to, -1); open >= 0 {
		to[open] = 1
		to[open] = max(num.Count(from)/checkShape(to), 1)
	}
	if checkShape(to) != num.Count(from) {
		failf("the shape %v cannot become %v", from, to)
	}
	return to
}

// Transpose puts the axes in the order given, or by default in reverse.
func (a *Array) Transpose(order ...int) *Array {
	order = permutation(a.Shape, order)
	shape := permuted(a.Shape, order)
	return NewArray(a.tensor().Gather(shape, num.Positions(shape, permuted(num.Strides(a.Shape), order), 0)))
}

func axes(rank int) []int {
	all := make([]int, rank)
	for i := range all {
		all[i] = i
	}
	return all
}

func permutation(shape, order []int) []int {
	if len(order) == 0 {
		order = axes(len(shape))
		slices.Reverse(order)
	}
	if !slices.Equal(slices.Sorted(slices.Values(order)), axes(len(shape))) {
		failf("%v is no order of the axes of the shape %v", order, shape)
	}
	return order
}

func permuted(values, order []int) (out []int) {
	for _, axis := range order {
		out = append(out, values[axis])
	}
	return out
}

// Shuffle copies the array with its rows in a seeded random order.
func (a *Array) Shuffle(seed int) *Array {
	checkAxis(a.Shape, 0)
	out := &Array{Shape: a.Shape, Columns: a.Columns, Labels: a.Labels}
	for _, row := range rand.New(rand.NewPCG(uint64(seed), 0)).Perm(a.Shape[0]) {
		out.Data = append(out.Data, a.Row(row).Data...)
	}
	return out
}

// Argmax gives the row-major position of the first largest element. As in NumPy, a NaN counts as that.
func (a *Array) Argmax() int {
	if len(a.Data) == 0 {
		failf("an array of shape %v has no elements, so none is the largest", a.Shape)
	}
	if at := slices.IndexFunc(a.Data, math.IsNaN); at >= 0 {
		return at
	}
	return slices.Index(a.Data, slices.Max(a.Data))
}

func (a *Array) String() string {
	const shown = 24
	if len(a.Data) > shown || num.Count(a.Shape) != len(a.Data) {
		return fmt.Sprintf("array of shape %v: %.4g ...", a.Shape, a.Data[:min(6, len(a.Data))])
	}
	if !slices.ContainsFunc(a.Data, func(v float64) bool { return v != math.Trunc(v) || math.Abs(v) > 1<<53 }) {
		return eval.FormatValue(a.as(typeOf(a.Shape, ir.I64)), ir.I64)
	}
	return eval.FormatValue(a.tensor(), ir.F32)
}
