package ir

import (
	"math"
	"math/big"
	"slices"
	"strings"

	"fhelab/compiler/num"
)

// Attr is an immutable compile-time value. Compare attributes with Equal.
type Attr interface {
	WriteText(w *Writer)
}

// NumberAttr is an integer, boolean or float with its type. Value is in the form of package num.
type NumberAttr struct {
	Value any
	Type  *Type
}

// IntAttr makes an integer attribute, wrapping v to the type.
func IntAttr(v int64, t *Type) NumberAttr {
	if t.width > 64 {
		return NumberAttr{big.NewInt(v), t}
	}
	return NumberAttr{num.Wrap(v, t.width), t}
}

// Int is an i64 attribute.
func Int[T int | int64 | uint64](v T) NumberAttr { return NumberAttr{int64(v), I64} }

// FloatAttr makes a float attribute, rounding v to the type.
func FloatAttr(v float64, t *Type) NumberAttr { return NumberAttr{t.format.Round(v), t} }

// Bool is true or false.
func Bool(v bool) NumberAttr {
	if v {
		return IntAttr(1, I1)
	}
	return IntAttr(0, I1)
}

// StringAttr is a quoted string.
type StringAttr string

// SymbolAttr is a reference such as @main.
type SymbolAttr string

// Keyword is text printed as it is: a bare word among a dialect attribute's parameters, or a builtin
// attribute, such as loc(...), that the compiler only carries along.
type Keyword string

// UnitAttr means something by being present.
type UnitAttr struct{}

// ArrayAttr is a list in square brackets.
type ArrayAttr []Attr

// IntsAttr is array<i64: 1, 2>.
type IntsAttr struct {
	Elem   *Type
	Values []int64
}

// FloatsAttr is array<f64: 1.0, 2.0>.
type FloatsAttr struct {
	Elem   *Type
	Values []float64
}

// IntArray makes an IntsAttr.
func IntArray[T int | int64 | uint64](elem *Type, values []T) IntsAttr {
	array := IntsAttr{elem, make([]int64, len(values))}
	for i, v := range values {
		array.Values[i] = int64(v)
	}
	return array
}

// DenseAttr is a constant tensor, shared by every step and by the interpreter.
type DenseAttr struct {
	Type   *Type
	Tensor *num.Tensor
	// Resource is the name in dense_resource<...>, or empty.
	Resource string
	// Elided says that the file lacked the resource, so that Tensor holds seeded random values.
	Elided bool
}

// Constant makes the attribute for a scalar or tensor value.
func Constant(value any, t *Type) Attr {
	if tensor, ok := value.(*num.Tensor); ok {
		return &DenseAttr{Type: t, Tensor: tensor}
	}
	return NumberAttr{value, t}
}

// NamedAttr is an entry of a dictionary, or a parameter, whose name may then be empty.
type NamedAttr struct {
	Name  string
	Value Attr
}

// Named makes a NamedAttr.
func Named(name string, value Attr) NamedAttr { return NamedAttr{name, value} }

// DictAttr is a dictionary, sorted by name. Build it with Dict or With.
type DictAttr []NamedAttr

// Dict makes a dictionary of the entries whose value is not nil.
func Dict(entries ...NamedAttr) DictAttr {
	var d DictAttr
	for _, entry := range entries {
		d = d.With(entry.Name, entry.Value)
	}
	return d
}

// Get gives an entry's value, or nil.
func (d DictAttr) Get(name string) Attr {
	for _, entry := range d {
		if entry.Name == name {
			return entry.Value
		}
	}
	return nil
}

// With gives a copy that has the entry, or lacks it if value is nil.
func (d DictAttr) With(name string, value Attr) DictAttr {
	i, found := slices.BinarySearchFunc(d, name, func(e NamedAttr, name string) int { return strings.Compare(e.Name, name) })
	rest := d[i:]
	if found {
		rest = rest[1:]
	}
	switch {
	case value != nil:
		return slices.Concat(d[:i], DictAttr{{name, value}}, rest)
	case found:
		return slices.Concat(d[:i], rest)
	}
	return d
}

// AsInt reads an integer attribute that fits 64 bits.
func AsInt(a Attr) (int64, bool) {
	number, _ := a.(NumberAttr)
	if wide, ok := number.Value.(*big.Int); ok {
		return wide.Int64(), wide.IsInt64()
	}
	v, ok := number.Value.(int64)
	if ok && number.Type.IsUnsigned() {
		v = int64(num.Unsigned(v, number.Type.width))
	}
	return v, ok
}

// AsFloat reads a float or integer attribute.
func AsFloat(a Attr) (float64, bool) {
	if v, ok := AsInt(a); ok {
		return float64(v), true
	}
	number, _ := a.(NumberAttr)
	v, ok := number.Value.(float64)
	return v, ok
}

// AsString reads a string, symbol or keyword.
func AsString(a Attr) (string, bool) {
	switch a := a.(type) {
	case StringAttr:
		return string(a), true
	case SymbolAttr:
		return string(a), true
	case Keyword:
		return string(a), true
	}
	return "", false
}

// AsInts reads a list of integers in any spelling: array<...>, [...] or dense<...>.
func AsInts(a Attr) ([]int, bool) {
	var values []int64
	switch a := a.(type) {
	case IntsAttr:
		values = a.Values
	case *DenseAttr:
		if a.Tensor.Kind() != num.Ints || a.Tensor.Len() > num.MaxElements {
			return nil, false
		}
		values = a.Tensor.Ints()
	case ArrayAttr:
		for _, element := range a {
			v, ok := AsInt(element)
			if !ok {
				return nil, false
			}
			values = append(values, v)
		}
	default:
		return nil, false
	}
	ints := make([]int, len(values))
	for i, v := range values {
		ints[i] = int(v)
	}
	return ints, true
}

// Equal reports whether two attributes, either of which may be nil, are the same.
func Equal(a, b Attr) bool {
	switch a := a.(type) {
	case nil, *Type, StringAttr, SymbolAttr, Keyword, UnitAttr:
		return a == b
	case NumberAttr:
		b, ok := b.(NumberAttr)
		return ok && a.Type == b.Type && num.Same(a.Value, b.Value)
	case *DenseAttr:
		b, ok := b.(*DenseAttr)
		return ok && a.Type == b.Type && num.Same(a.Tensor, b.Tensor)
	case ArrayAttr:
		b, ok := b.(ArrayAttr)
		return ok && slices.EqualFunc(a, b, Equal)
	case IntsAttr:
		b, ok := b.(IntsAttr)
		return ok && a.Elem == b.Elem && slices.Equal(a.Values, b.Values)
	case DictAttr:
		b, ok := b.(DictAttr)
		return ok && equalEntries(a, b)
	case *DialectAttr:
		b, ok := b.(*DialectAttr)
		return ok && (a == b || a.Name == b.Name && a.Type == b.Type && equalEntries(a.Params, b.Params))
	}
	return b != nil && Text(a) == Text(b)
}

func equalEntries(a, b []NamedAttr) bool {
	return slices.EqualFunc(a, b, func(x, y NamedAttr) bool { return x.Name == y.Name && Equal(x.Value, y.Value) })
}

// Hash is the same for attributes that are Equal.
func Hash(a Attr) uint64 {
	var hash uint64
	mix := func(v uint64) { hash = (hash ^ hash>>31 ^ v) * 0x9E3779B97F4A7C15 }
	switch a := a.(type) {
	case NumberAttr:
		v, _ := AsFloat(a)
		mix(math.Float64bits(v))
	case *DenseAttr:
		mix(a.Tensor.Hash())
	case StringAttr:
		for i := range len(a) {
			mix(uint64(a[i]))
		}
	case IntsAttr:
		for _, v := range a.Values {
			mix(uint64(v))
		}
	case ArrayAttr:
		for _, element := range a {
			mix(Hash(element))
		}
	case DictAttr:
		for _, entry := range a {
			mix(Hash(entry.Value))
		}
	case *DialectAttr:
		mix(Hash(DictAttr(a.Params)))
	case *AffineMap:
		mix(Hash(StringAttr(Text(a))))
	}
	return hash
}
