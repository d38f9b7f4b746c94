// Package mirror describes the compiled code of this process to Go's type checker.
package mirror

import (
	"go/constant"
	"go/token"
	"go/types"
	"path"
	"reflect"
	"strings"
	"sync"

	"golang.org/x/tools/go/types/typeutil"
)

// Mirror maps reflect's types to the checker's, and back. It is safe for concurrent use.
type Mirror struct {
	mu       sync.Mutex
	types    map[reflect.Type]types.Type
	origins  map[types.Type]reflect.Type
	values   map[types.Object]reflect.Value
	packages map[string]*types.Package
	structs  typeutil.Map // to those that Compiled has built
	unique   int
}

// New knows the predeclared types.
func New() *Mirror {
	m := &Mirror{types: map[reflect.Type]types.Type{}, origins: map[types.Type]reflect.Type{},
		values: map[types.Object]reflect.Value{}, packages: map[string]*types.Package{}}
	native, checked := reflect.TypeFor[error](), types.Universe.Lookup("error").Type()
	m.types[native], m.origins[checked] = checked, native
	return m
}

// Package describes a table in the form of `yaegi extract`: a type is a nil pointer to it, and a variable is addressable.
func (m *Mirror) Package(importPath, name string, symbols map[string]reflect.Value) *types.Package {
	m.mu.Lock()
	defer m.mu.Unlock()
	pkg := m.pkg(importPath)
	pkg.SetName(name)
	for name, value := range symbols {
		if token.IsExported(name) {
			object := m.object(pkg, name, value)
			m.values[object] = value
			pkg.Scope().Insert(object)
		}
	}
	pkg.MarkComplete()
	return pkg
}

func (m *Mirror) object(pkg *types.Package, name string, value reflect.Value) types.Object {
	if c, ok := value.Interface().(constant.Value); ok {
		kinds := map[constant.Kind]types.BasicKind{constant.Int: types.UntypedInt, constant.Float: types.UntypedFloat, constant.String: types.UntypedString}
		return types.NewConst(0, pkg, name, types.Typ[kinds[c.Kind()]], c)
	}
	t := m.of(value.Type())
	switch {
	case value.CanAddr():
	case value.Kind() == reflect.Pointer && value.IsNil():
		return types.NewTypeName(0, pkg, name, m.of(value.Type().Elem()))
	case value.Kind() == reflect.Func:
		return types.NewFunc(0, pkg, name, t.Underlying().(*types.Signature))
	case value.CanInt():
		return types.NewConst(0, pkg, name, t, constant.MakeInt64(value.Int()))
	case value.CanUint():
		return types.NewConst(0, pkg, name, t, constant.MakeUint64(value.Uint()))
	}
	return types.NewVar(0, pkg, name, t)
}

// Value gives the function or variable behind a member of a package, or the zero Value.
func (m *Mirror) Value(object types.Object) reflect.Value {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.values[object]
}

// Origin gives the compiled type behind a named one, or nil for any other.
func (m *Mirror) Origin(t types.Type) reflect.Type {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.origins[types.Unalias(t)]
}

// Type describes a compiled type.
func (m *Mirror) Type(t reflect.Type) types.Type {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.of(t)
}

func (m *Mirror) pkg(importPath string) *types.Package {
	if m.packages[importPath] == nil && importPath != "" {
		m.packages[importPath] = types.NewPackage(importPath, path.Base(importPath))
	}
	return m.packages[importPath]
}

func (m *Mirror) of(t reflect.Type) types.Type {
	if known := m.types[t]; known != nil {
		return known
	}
	if t.PkgPath() == "" || t.PkgPath() == "iter" { // an iterator is any function of its shape
		m.types[t] = m.underlying(t)
		return m.types[t]
	}
	pkg := m.pkg(t.PkgPath())
	named := types.NewNamed(types.NewTypeName(0, pkg, t.Name(), nil), nil, nil)
	m.types[t], m.origins[named] = named, t
	named.SetUnderlying(m.underlying(t))
	for method := range reflect.PointerTo(t).Methods() {
		var receiver types.Type = named
		if _, onValue := t.MethodByName(method.Name); !onValue {
			receiver = types.NewPointer(named)
		}
		named.AddMethod(types.NewFunc(0, pkg, method.Name, m.signature(types.NewParam(0, pkg, "", receiver), method.Type)))
	}
	return named
}

func (m *Mirror) underlying(t reflect.Type) types.Type {
	switch t.Kind() {
	case reflect.Pointer:
		return types.NewPointer(m.of(t.Elem()))
	case reflect.Slice:
		return types.NewSlice(m.of(t.Elem()))
	case reflect.Array:
		return types.NewArray(m.of(t.Elem()), int64(t.Len()))
	case reflect.Map:
		return types.NewMap(m.of(t.Key()), m.of(t.Elem()))
	case reflect.Chan:
		return types.NewChan(map[reflect.ChanDir]types.ChanDir{reflect.SendDir: types.SendOnly, reflect.RecvDir: types.RecvOnly}[t.ChanDir()], m.of(t.Elem()))
	case reflect.Func:
		return m.signature(nil, t)
	case reflect.Struct:
		var fields []*types.Var
		for f := range t.Fields() {
			fields = append(fields, types.NewField(0, m.pkg(f.PkgPath), f.Name, m.of(f.Type), f.Anonymous))
		}
		return types.NewStruct(fields, nil)
	case reflect.Interface:
		var methods []*types.Func
		for method := range t.Methods() {
			methods = append(methods, types.NewFunc(0, m.pkg(method.PkgPath), method.Name, m.signature(nil, method.Type)))
		}
		if methods == nil {
			return types.Universe.Lookup("any").Type().Underlying()
		}
		return types.NewInterfaceType(methods, nil).Complete()
	case reflect.UnsafePointer:
		return types.Typ[types.UnsafePointer]
	}
	return types.Universe.Lookup(strings.ToLower(t.Kind().String())).Type()
}

// signature takes the first parameter of t for the receiver, if there is one.
func (m *Mirror) signature(receiver *types.Var, t reflect.Type) *types.Signature {
	var in, out []*types.Var
	for parameter := range t.Ins() {
		in = append(in, types.NewParam(0, nil, "", m.of(parameter)))
	}
	for result := range t.Outs() {
		out = append(out, types.NewParam(0, nil, "", m.of(result)))
	}
	if receiver != nil {
		in = in[1:]
	}
	return types.NewSignatureType(receiver, nil, nil, types.NewTuple(in...), types.NewTuple(out...), t.IsVariadic())
}
