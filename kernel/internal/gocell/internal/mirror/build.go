package mirror

import (
	"errors"
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"unsafe"
)

// ErrRecursive is what Compiled panics with for a type such as `type F func() F`.
var ErrRecursive = errors.New("a type that contains itself other than through a struct")

// Compiled gives the type that holds a checked type's values: one without names or methods, in which every
// field is exported and every interface of a cell's own is any.
func (m *Mirror) Compiled(t types.Type) reflect.Type {
	m.mu.Lock()
	defer m.mu.Unlock()
	b := builder{Mirror: m}
	built := b.build(t, nil)
	for ; len(b.patches) > 0; b.patches = b.patches[1:] {
		b.patches[0]()
	}
	return built
}

// FieldName gives the name that a field has in the compiled type.
func FieldName(t *types.Struct, i int) string {
	if t.Field(i).Exported() {
		return t.Field(i).Name()
	}
	return fmt.Sprint("X_", i)
}

type builder struct {
	*Mirror
	patches []func()
}

var basics = map[types.BasicKind]any{
	types.Bool: false, types.String: "", types.Int: 0, types.Int8: int8(0), types.Int16: int16(0), types.Int32: int32(0), types.Int64: int64(0),
	types.Uint: uint(0), types.Uint8: uint8(0), types.Uint16: uint16(0), types.Uint32: uint32(0), types.Uint64: uint64(0), types.Uintptr: uintptr(0),
	types.Float32: float32(0), types.Float64: 0.0, types.Complex64: complex64(0), types.Complex128: 0i, types.UnsafePointer: unsafe.Pointer(nil),
}

// build is given the named types that it is inside of, since the last struct.
func (b *builder) build(t types.Type, inside []types.Type) reflect.Type {
	if origin := b.origins[types.Unalias(t)]; origin != nil {
		return origin
	}
	if slices.ContainsFunc(inside, func(outer types.Type) bool { return types.Identical(outer, t) }) {
		panic(ErrRecursive)
	}
	inside = append(slices.Clip(inside), t)
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return reflect.TypeOf(basics[t.Kind()])
	case *types.Pointer:
		return reflect.PointerTo(b.build(t.Elem(), inside))
	case *types.Slice:
		return reflect.SliceOf(b.build(t.Elem(), inside))
	case *types.Array:
		return reflect.ArrayOf(int(t.Len()), b.build(t.Elem(), inside))
	case *types.Map:
		return reflect.MapOf(b.build(t.Key(), inside), b.build(t.Elem(), inside))
	case *types.Chan:
		return reflect.ChanOf([...]reflect.ChanDir{types.SendRecv: reflect.BothDir, types.SendOnly: reflect.SendDir, types.RecvOnly: reflect.RecvDir}[t.Dir()], b.build(t.Elem(), inside))
	case *types.Signature:
		var lists [2][]reflect.Type
		for i, tuple := range []*types.Tuple{t.Params(), t.Results()} {
			for v := range tuple.Variables() {
				lists[i] = append(lists[i], b.build(v.Type(), inside))
			}
		}
		return reflect.FuncOf(lists[0], lists[1], t.Variadic())
	case *types.Struct:
		return b.structOf(t)
	}
	return reflect.TypeFor[any]()
}

// structOf cannot ask reflect for a field that leads back to the struct. Such a field starts with another
// type of the same layout, and is then overwritten.
func (b *builder) structOf(t *types.Struct) reflect.Type {
	if known, ok := b.structs.At(t).(reflect.Type); ok {
		return known
	}
	var fields []reflect.StructField
	var later []int
	for i, f := range slices.Collect(t.Fields()) {
		field := reflect.StructField{Name: FieldName(t, i), Tag: reflect.StructTag(t.Tag(i))}
		if !f.Exported() {
			field.Tag = `json:"-"`
		}
		if b.reaches(f.Type(), t, map[types.Type]bool{}) {
			b.unique++ // reflect shares equal types, and this one is about to change
			field.Type, later = b.standIn(f.Type()), append(later, i)
			field.Tag += reflect.StructTag(fmt.Sprintf(` cell:"%d"`, b.unique))
		} else {
			field.Type = b.build(f.Type(), nil)
		}
		fields = append(fields, field)
	}
	built := reflect.StructOf(fields)
	b.structs.Set(t, built)
	for _, i := range later {
		b.patches = append(b.patches, func() { setFieldType(built, i, b.build(t.Field(i).Type(), nil)) })
	}
	return built
}

func (b *builder) reaches(from types.Type, to *types.Struct, seen map[types.Type]bool) bool {
	if seen[from] || b.origins[types.Unalias(from)] != nil {
		return false
	}
	seen[from] = true
	return types.Identical(from.Underlying(), to) || slices.ContainsFunc(Parts(from), func(part types.Type) bool { return b.reaches(part, to, seen) })
}

func (b *builder) standIn(t types.Type) reflect.Type {
	switch t := t.Underlying().(type) {
	case *types.Pointer, *types.Chan:
		return reflect.TypeFor[*byte]()
	case *types.Map, *types.Signature:
		return reflect.TypeFor[func()]()
	case *types.Slice:
		return reflect.TypeFor[[]byte]()
	case *types.Array:
		return reflect.ArrayOf(int(t.Len()), b.standIn(t.Elem()))
	}
	return b.build(t, nil)
}

// Parts gives the types that a type is directly made of. The methods of an interface do not count.
func Parts(t types.Type) (parts []types.Type) {
	var variables []*types.Var
	switch t := t.Underlying().(type) {
	case *types.Map:
		return []types.Type{t.Key(), t.Elem()}
	case interface{ Elem() types.Type }:
		return []types.Type{t.Elem()}
	case *types.Struct:
		variables = slices.Collect(t.Fields())
	case *types.Signature:
		variables = slices.Concat(slices.Collect(t.Params().Variables()), slices.Collect(t.Results().Variables()))
	}
	for _, v := range variables {
		parts = append(parts, v.Type())
	}
	return parts
}

// setFieldType reaches a struct's fields through reflect's own view of its types, so that it assumes no offsets.
func setFieldType(of reflect.Type, i int, to reflect.Type) {
	type field struct {
		_, typ unsafe.Pointer // the first is its name
		_      uintptr        // its offset
	}
	header := reflect.TypeOf(of).Elem().Size() // of what all types have; a struct's package and fields follow
	fields := *(*[]field)(unsafe.Add(reflect.ValueOf(of).UnsafePointer(), header+unsafe.Sizeof(uintptr(0))))
	if len(fields) != of.NumField() || fields[i].typ != reflect.ValueOf(of.Field(i).Type).UnsafePointer() {
		panic("this version of Go lays struct types out in another way")
	}
	fields[i].typ = reflect.ValueOf(to).UnsafePointer()
}
