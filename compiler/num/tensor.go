package num

import (
	"math"
	"math/bits"
	"slices"
)

// Kind says how a tensor stores its elements.
type Kind uint8

// The kinds. Objects are wide integers, ciphertexts and whatever else a dialect computes on.
const (
	Ints Kind = iota
	Floats
	Objects
)

// KindOf gives the kind of tensor that holds a scalar.
func KindOf(scalar any) Kind {
	switch scalar.(type) {
	case int64:
		return Ints
	case float64:
		return Floats
	}
	return Objects
}

// Tensor is a row-major array. Only its maker may write to it; once shared it never changes.
type Tensor struct {
	shape   []int
	kind    Kind
	splat   bool // one stored element stands for all
	scratch bool
	ints    []int64
	floats  []float64
	objects []any
}

// FromInts wraps a slice without copying it.
func FromInts(shape []int, data []int64) *Tensor {
	return &Tensor{shape: shape, kind: Ints, ints: data}
}

// FromFloats wraps a slice without copying it.
func FromFloats(shape []int, data []float64) *Tensor {
	return &Tensor{shape: shape, kind: Floats, floats: data}
}

// New makes a tensor of zeros, or of nil objects, to be filled by Set.
func New(kind Kind, shape []int) *Tensor {
	t := &Tensor{shape: shape, kind: kind}
	switch count := CheckedCount(shape); kind {
	case Ints:
		t.ints = make([]int64, count)
	case Floats:
		t.floats = make([]float64, count)
	default:
		t.objects = make([]any, count)
	}
	return t
}

// FromScalars copies elements of one kind into a tensor.
func FromScalars(kind Kind, shape []int, elements []any) *Tensor {
	t := New(kind, shape)
	for i, element := range elements {
		t.Set(i, element)
	}
	return t
}

// Splat makes a tensor whose elements all equal value, in constant space.
func Splat(shape []int, value any) *Tensor {
	t := New(KindOf(value), nil)
	t.Set(0, value)
	t.shape, t.splat = shape, true
	return t
}

// Shape must not be changed.
func (t *Tensor) Shape() []int { return t.shape }

// Len is the number of elements.
func (t *Tensor) Len() int { return Count(t.shape) }

// Kind says which of Ints, Floats and At reads the elements.
func (t *Tensor) Kind() Kind { return t.kind }

// IsSplat reports whether one stored element stands for all. See Uniform for a test of the values.
func (t *Tensor) IsSplat() bool { return t.splat }

// Uniform reports whether there are elements and all are the same.
func (t *Tensor) Uniform() bool {
	switch {
	case t.Len() == 0:
		return false
	case t.kind == Ints:
		return !slices.ContainsFunc(t.ints, func(v int64) bool { return v != t.ints[0] })
	case t.kind == Floats:
		return !slices.ContainsFunc(t.floats, func(v float64) bool { return !sameBits(v, t.floats[0]) })
	}
	return !slices.ContainsFunc(t.objects, func(v any) bool { return !Same(v, t.objects[0]) })
}

// At reads the element at a row-major position.
func (t *Tensor) At(i int) any {
	if t.splat {
		i = 0
	}
	switch t.kind {
	case Ints:
		return t.ints[i]
	case Floats:
		return t.floats[i]
	}
	return t.objects[i]
}

// Set writes an element of a tensor from New or Clone.
func (t *Tensor) Set(i int, value any) {
	switch t.kind {
	case Ints:
		t.ints[i] = value.(int64)
	case Floats:
		t.floats[i] = value.(float64)
	default:
		t.objects[i] = value
	}
}

// Ints gives all elements of an integer tensor. The slice is the tensor's own, unless it is a splat.
func (t *Tensor) Ints() []int64 { return expand(t, t.ints) }

// Floats gives all elements of a float tensor, as Ints does.
func (t *Tensor) Floats() []float64 { return expand(t, t.floats) }

// Objects gives all elements of an object tensor, as Ints does.
func (t *Tensor) Objects() []any { return expand(t, t.objects) }

func expand[T any](t *Tensor, stored []T) []T {
	if !t.splat || stored == nil {
		return stored
	}
	return slices.Repeat(stored, CheckedCount(t.shape))
}

// Clone makes a copy that may be written.
func (t *Tensor) Clone() *Tensor {
	if t.splat {
		return &Tensor{shape: t.shape, kind: t.kind, ints: t.Ints(), floats: t.Floats(), objects: t.Objects()}
	}
	return &Tensor{shape: t.shape, kind: t.kind,
		ints: slices.Clone(t.ints), floats: slices.Clone(t.floats), objects: slices.Clone(t.objects)}
}

// Reshape gives the same elements another shape, without copying.
func (t *Tensor) Reshape(shape []int) *Tensor {
	view := *t
	view.shape, view.scratch = shape, false
	return &view
}

// Gather makes a tensor whose element i is t's at positions[i]; a negative position gives zero.
func (t *Tensor) Gather(shape []int, positions []int) *Tensor {
	if t.splat && !slices.ContainsFunc(positions, func(p int) bool { return p < 0 }) {
		return t.Reshape(shape)
	}
	return &Tensor{shape: shape, kind: t.kind, ints: gather(t.ints, t.splat, positions),
		floats: gather(t.floats, t.splat, positions), objects: gather(t.objects, t.splat, positions)}
}

func gather[T any](stored []T, splat bool, positions []int) []T {
	if stored == nil {
		return nil
	}
	out := make([]T, len(positions))
	for i, position := range positions {
		if splat {
			position = min(position, 0)
		}
		if position >= 0 {
			out[i] = stored[position]
		}
	}
	return out
}

// Run is Gather for the consecutive positions from offset on.
func (t *Tensor) Run(shape []int, offset int) *Tensor {
	if t.splat {
		return t.Reshape(shape)
	}
	end := offset + Count(shape)
	return &Tensor{shape: shape, kind: t.kind, ints: run(t.ints, offset, end), floats: run(t.floats, offset, end), objects: run(t.objects, offset, end)}
}

func run[T any](stored []T, start, end int) []T {
	if stored == nil {
		return nil
	}
	return slices.Clone(stored[start:end])
}

// Scatter writes element i of source to positions[i] of a tensor from New or Clone.
func (t *Tensor) Scatter(positions []int, source *Tensor) {
	scatter(t.ints, positions, source.Ints())
	scatter(t.floats, positions, source.Floats())
	scatter(t.objects, positions, source.Objects())
}

func scatter[T any](to []T, positions []int, from []T) {
	for i, element := range from {
		to[positions[i]] = element
	}
}

// RotateLeft turns the last dimension toward index 0.
func (t *Tensor) RotateLeft(shift int) *Tensor {
	if t.splat || len(t.shape) == 0 || t.Len() == 0 {
		return t.Reshape(t.shape)
	}
	row := t.shape[len(t.shape)-1]
	shift = Mod(shift, row)
	return &Tensor{shape: t.shape, kind: t.kind,
		ints: rotate(t.ints, row, shift), floats: rotate(t.floats, row, shift), objects: rotate(t.objects, row, shift)}
}

func rotate[T any](stored []T, row, shift int) []T {
	out := slices.Grow([]T(nil), len(stored))
	for part := range slices.Chunk(stored, row) {
		out = append(append(out, part[shift:]...), part[:shift]...)
	}
	return out
}

// Scratch reports whether the interpreter knows of no other holder, so that it may write in place.
func (t *Tensor) Scratch() bool { return t.scratch }

// SetScratch is for the interpreter alone.
func (t *Tensor) SetScratch(scratch bool) { t.scratch = scratch }

// Hash is equal for tensors that are the Same. It reads every element, since masks differ in few.
func (t *Tensor) Hash() uint64 {
	if t.Len() == 0 {
		return 0
	}
	return uint64(t.Len()) + hashOf(t.ints, func(v int64) uint64 { return uint64(v) }) + hashOf(t.floats, math.Float64bits)
}

// hashOf gives nothing for elements that equal the first, so that a splat hashes as its written-out form.
func hashOf[T any](stored []T, bitsOf func(T) uint64) uint64 {
	const odd = 0x9E3779B97F4A7C15
	if len(stored) == 0 {
		return 0
	}
	first := bitsOf(stored[0])
	hash := (first ^ first>>32) * odd
	for i, v := range stored {
		high, low := bits.Mul64(bitsOf(v)^first, uint64(2*i+1)*odd)
		hash += high ^ low
	}
	return hash
}

func (t *Tensor) same(u *Tensor) bool {
	switch {
	case t == u:
		return true
	case t.kind != u.kind || !slices.Equal(t.shape, u.shape):
		return false
	case t.splat || u.splat:
		return t.Len() == 0 || Same(t.At(0), u.At(0)) && t.Uniform() && u.Uniform()
	}
	return slices.Equal(t.ints, u.ints) && slices.EqualFunc(t.floats, u.floats, sameBits) &&
		slices.EqualFunc(t.objects, u.objects, Same)
}

func sameBits(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }
