// Package boxed is what lowered code calls as it runs. The interpreter's values know neither the names
// nor the methods of the types that cells declare, so in an interface they travel in a box that does.
package boxed

import (
	"fmt"
	"go/types"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/tools/go/types/typeutil"

	"fhelab/kernel/internal/gocell/internal/mirror"
)

// Types holds one Type for each type of the checker's.
type Types struct {
	Mirror *mirror.Mirror

	mu  sync.Mutex
	all typeutil.Map
}

// Type is a type as running code sees it.
type Type struct {
	checked types.Type
	owner   *Types
	methods atomic.Pointer[map[string]func(receiver any) any]
}

// Of gives the same Type for identical types.
func (ts *Types) Of(t types.Type) *Type {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if ts.all.At(t) == nil {
		ts.all.Set(t, &Type{checked: t, owner: ts})
	}
	return ts.all.At(t).(*Type)
}

// Value is a box. Two are equal when their types and contents are.
type Value struct {
	typ *Type
	raw any
}

// Box puts a value of the type into an interface.
func (t *Type) Box(raw any) any { return Value{t, raw} }

// Bind sets, by the name of each method, the function that gives its value for a receiver.
func (t *Type) Bind(methods map[string]func(receiver any) any) { t.methods.Store(&methods) }

// Raw takes a value out of its box, if it has one.
func Raw(v any) any {
	if box, ok := v.(Value); ok {
		return box.raw
	}
	return v
}

func (ts *Types) dynamic(v any) types.Type {
	if box, ok := v.(Value); ok {
		return box.typ.checked
	} else if v == nil {
		return types.Typ[types.UntypedNil]
	}
	return ts.Mirror.Type(reflect.TypeOf(v))
}

// Holds reports whether v.(t) would succeed.
func (t *Type) Holds(v any) bool {
	if wanted, ok := t.checked.Underlying().(*types.Interface); ok {
		return v != nil && types.Implements(t.owner.dynamic(v), wanted)
	}
	return types.Identical(t.owner.dynamic(v), t.checked)
}

// Assert gives v, and panics unless the type holds it.
func (t *Type) Assert(v any) any {
	if !t.Holds(v) {
		panic(fmt.Errorf("interface conversion: the value is %s, not %s", strings.TrimPrefix(nameOf(t.owner.dynamic(v)), "untyped "), nameOf(t.checked)))
	}
	return v
}

func nameOf(t types.Type) string { return types.TypeString(t, (*types.Package).Name) }

// Store sets what a pointer points to. Only an interface keeps the box.
func Store(pointer, v any) {
	place := reflect.ValueOf(pointer).Elem()
	if place.Kind() != reflect.Interface {
		v = Raw(v)
	}
	if v == nil {
		place.SetZero()
	} else {
		place.Set(reflect.ValueOf(v))
	}
}

// Method gives the value of a method of what is in an interface.
func Method(v any, name string) any {
	if box, ok := v.(Value); ok {
		return box.method(name)
	}
	return reflect.ValueOf(v).MethodByName(name).Interface()
}

// method gives nil if there is none.
func (v Value) method(name string) any {
	if methods := v.typ.methods.Load(); methods != nil && (*methods)[name] != nil {
		return (*methods)[name](v.raw)
	}
	return nil
}
