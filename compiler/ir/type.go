package ir

import (
	"math/big"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"fhelab/compiler/num"
)

// Dynamic is the size of a dimension written "?".
const Dynamic = -1

type typeKind uint8

const (
	integerKind typeKind = iota
	indexKind
	floatKind
	noneKind
	tensorKind
	memrefKind
	vectorKind
	functionKind
	dialectKind
)

// Type is interned: two types are equal when their pointers are. A type is also an attribute.
type Type struct {
	kind     typeKind
	width    int
	prefix   string // of an integer: "i", "si" or "ui"
	format   num.Format
	shape    []int
	unranked bool
	elem     *Type
	extra    []Attr // a tensor's encoding; a memref's layout and memory space
	inputs   []*Type
	results  []*Type
	body     *DialectAttr
	text     string
	stored   *atomic.Pointer[Type] // worked out when first asked
}

var interned sync.Map

func intern(t *Type) *Type {
	w := Writer{Bytes: make([]byte, 0, 64)}
	t.write(&w)
	if known, ok := interned.Load(string(w.Bytes)); ok {
		return known.(*Type)
	}
	t.text, t.stored = string(w.Bytes), new(atomic.Pointer[Type])
	known, _ := interned.LoadOrStore(t.text, t)
	return known.(*Type)
}

// The common scalar types.
var (
	I1    = Integer("i", 1)
	I8    = Integer("i", 8)
	I16   = Integer("i", 16)
	I32   = Integer("i", 32)
	I64   = Integer("i", 64)
	Index = intern(&Type{kind: indexKind, width: 64})
	F16   = floatType(num.F16)
	BF16  = floatType(num.BF16)
	F32   = floatType(num.F32)
	F64   = floatType(num.F64)
	None  = intern(&Type{kind: noneKind})
)

func floatType(f num.Format) *Type {
	return intern(&Type{kind: floatKind, format: f, width: f.Width()})
}

// IntType is the signless integer type of a width.
func IntType(width int) *Type { return Integer("i", width) }

// Integer is an integer type whose prefix is "i", "si" or "ui".
func Integer(prefix string, width int) *Type {
	return intern(&Type{kind: integerKind, prefix: prefix, width: width})
}

// TensorType is a ranked tensor, with an optional encoding.
func TensorType(shape []int, elem *Type, encoding ...Attr) *Type {
	return intern(&Type{kind: tensorKind, shape: slices.Clone(shape), elem: elem, extra: encoding})
}

// MemRefType is a ranked buffer, with an optional layout and memory space.
func MemRefType(shape []int, elem *Type, extra ...Attr) *Type {
	return intern(&Type{kind: memrefKind, shape: slices.Clone(shape), elem: elem, extra: extra})
}

// VectorType is a vector, which FHE programs use only in attributes.
func VectorType(shape []int, elem *Type) *Type {
	return intern(&Type{kind: vectorKind, shape: slices.Clone(shape), elem: elem})
}

// FunctionType is the type of a function.
func FunctionType(inputs, results []*Type) *Type {
	return intern(&Type{kind: functionKind, inputs: slices.Clone(inputs), results: slices.Clone(results)})
}

// TypeFrom is the dialect type with the name and parameters of body.
func TypeFrom(body *DialectAttr) *Type { return intern(&Type{kind: dialectKind, body: body}) }

// IsInt reports whether t is an integer or index.
func (t *Type) IsInt() bool { return t.kind == integerKind || t.kind == indexKind }

// IsUnsigned reports whether t is written uiN. Its values are stored like those of iN.
func (t *Type) IsUnsigned() bool { return t.prefix == "ui" }

// IsFloat reports whether t is a floating-point type.
func (t *Type) IsFloat() bool { return t.kind == floatKind }

// IsNumber reports whether t is an integer, index or float.
func (t *Type) IsNumber() bool { return t.IsInt() || t.IsFloat() }

// IsTensor reports whether t is a tensor.
func (t *Type) IsTensor() bool { return t.kind == tensorKind }

// IsMemRef reports whether t is a memref.
func (t *Type) IsMemRef() bool { return t.kind == memrefKind }

// IsShaped reports whether t is a tensor, memref or vector.
func (t *Type) IsShaped() bool { return t.elem != nil }

// IsFunction reports whether t is a function type.
func (t *Type) IsFunction() bool { return t.kind == functionKind }

// Is reports whether t is the dialect type of that name, such as "secret.secret".
func (t *Type) Is(name string) bool { return t.body != nil && t.body.Name == name }

// Body holds a dialect type's name and parameters; it is nil for other types.
func (t *Type) Body() *DialectAttr { return t.body }

// Width is a number's size in bits; index has 64.
func (t *Type) Width() int { return t.width }

// Format is a float's format.
func (t *Type) Format() num.Format { return t.format }

// Shape must not be changed. It is nil for a scalar.
func (t *Type) Shape() []int { return t.shape }

// Rank is the number of dimensions.
func (t *Type) Rank() int { return len(t.shape) }

// IsRanked is false for tensor<*x...> and memref<*x...>.
func (t *Type) IsRanked() bool { return !t.unranked }

// IsStatic reports whether every size is known.
func (t *Type) IsStatic() bool { return !t.unranked && !slices.Contains(t.shape, Dynamic) }

// Len is the number of elements of a static type; a scalar has one.
func (t *Type) Len() int { return num.Count(t.shape) }

// Elem is the element type of a shaped type, and any other type itself.
func (t *Type) Elem() *Type {
	if t.elem == nil {
		return t
	}
	return t.elem
}

// Extra is a tensor's encoding, or a memref's layout and memory space.
func (t *Type) Extra() []Attr { return t.extra }

// WithElem keeps the shape, if there is one, and changes the element type.
func (t *Type) WithElem(elem *Type) *Type {
	switch t.elem {
	case nil:
		return elem
	case elem:
		return t
	}
	return intern(&Type{kind: t.kind, shape: t.shape, unranked: t.unranked, elem: elem, extra: t.extra})
}

// WithShape gives a shaped type another shape.
func (t *Type) WithShape(shape []int) *Type {
	return intern(&Type{kind: t.kind, shape: slices.Clone(shape), elem: t.elem})
}

// Unranked is a shaped type with its rank forgotten.
func (t *Type) Unranked() *Type {
	return intern(&Type{kind: t.kind, unranked: true, elem: t.elem, extra: t.extra})
}

// Inputs are a function type's argument types.
func (t *Type) Inputs() []*Type { return t.inputs }

// Results are a function type's result types.
func (t *Type) Results() []*Type { return t.results }

// Stored is the builtin type whose values stand for t's in the interpreter: i16 for
// !secret.secret<i16>. It is t itself where there is none.
func (t *Type) Stored() *Type {
	if t.Elem().body == nil {
		return t
	}
	if t.stored.Load() == nil {
		t.stored.Store(t.findStored())
	}
	return t.stored.Load()
}

func (t *Type) findStored() *Type {
	body := t.Elem().body
	if def := attrDefs["!"+body.Name]; def != nil && def.Stored != nil {
		if stored := def.Stored(body).Stored(); !t.IsShaped() || !stored.IsShaped() {
			return t.WithElem(stored)
		}
	}
	return t
}

// Kind says how a num.Tensor stores t's elements.
func (t *Type) Kind() num.Kind { return num.KindOf(t.Stored().Elem().Zero()) }

// Zero is the value of a number type, or of a static tensor of numbers, that is all zero.
// Other scalars have nil.
func (t *Type) Zero() any {
	switch t := t.Stored(); {
	case t.IsShaped():
		return num.Splat(t.shape, t.elem.Zero())
	case t.IsFloat():
		return 0.0
	case t.IsInt() && t.width > 64:
		return new(big.Int)
	case t.IsInt():
		return int64(0)
	}
	return nil
}

func (t *Type) String() string { return t.text }

// WriteText implements Attr.
func (t *Type) WriteText(w *Writer) {
	if t.kind <= noneKind || w.Alias == nil && t.text != "" {
		w.Text(t.text)
	} else {
		t.write(w)
	}
}

func (t *Type) write(w *Writer) {
	switch t.kind {
	case integerKind:
		w.Text(t.prefix + strconv.Itoa(t.width))
	case indexKind:
		w.Text("index")
	case floatKind:
		w.Text(t.format.String())
	case noneKind:
		w.Text("none")
	case functionKind:
		w.FunctionType(t.inputs, t.results)
	case dialectKind:
		t.body.write(w, "!")
	default:
		t.writeShaped(w)
	}
}

func (t *Type) writeShaped(w *Writer) {
	w.Text([...]string{"tensor<", "memref<", "vector<"}[t.kind-tensorKind])
	if t.unranked {
		w.Text("*x")
	}
	for _, size := range t.shape {
		if size == Dynamic {
			w.Text("?")
		} else {
			w.Int(int64(size))
		}
		w.Text("x")
	}
	w.Attr(t.elem)
	for _, attr := range t.extra {
		w.Text(", ")
		w.Bare(attr)
	}
	w.Text(">")
}
