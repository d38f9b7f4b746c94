package repl

// This file is all that touches yaegi's private state. It is written for v0.16.3.

import (
	"go/token"
	"reflect"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/traefik/yaegi/interp"
)

// field gives a settable view of a private field, following pointers along the path.
func field(v reflect.Value, path ...string) reflect.Value {
	for _, name := range path {
		f := v.Elem().FieldByName(name)
		v = reflect.NewAt(f.Type(), unsafe.Pointer(f.UnsafeAddr())).Elem()
	}
	return v
}

func (r *REPL) private(path ...string) reflect.Value { return field(reflect.ValueOf(r.yaegi), path...) }

// scope is a map from names to yaegi's symbols.
type scope struct{ symbols reflect.Value }

func (r *REPL) universe() scope { return scope{r.private("universe", "sym")} }

func (r *REPL) globals() scope {
	return scope{field(r.private("scopes").MapIndex(reflect.ValueOf("main")), "sym")}
}

func (s scope) get(name string) reflect.Value { return s.symbols.MapIndex(reflect.ValueOf(name)) }
func (s scope) has(name string) bool          { return s.get(name).IsValid() }
func (s scope) remove(name string)            { s.set(name, reflect.Value{}) }

func (s scope) set(name string, symbol reflect.Value) {
	s.symbols.SetMapIndex(reflect.ValueOf(name), symbol)
}

func (s scope) names() (names []string) {
	for _, key := range s.symbols.MapKeys() {
		names = append(names, key.String())
	}
	return names
}

// kindOf is "var", "func", "type", "const", "pkg" and so on.
func kindOf(symbol reflect.Value) string {
	return strings.TrimSuffix(field(symbol, "kind").Interface().(interface{ String() string }).String(), "Sym")
}

// isDefined sees through the incomplete type that yaegi enters for an unknown name.
func isDefined(symbol reflect.Value) bool {
	return symbol.IsValid() && !field(symbol, "typ").IsNil() && !field(symbol, "typ", "incomplete").Bool()
}

func typeName(symbol reflect.Value) string {
	if field(symbol, "typ").IsNil() {
		return ""
	}
	return field(symbol, "typ", "str").String()
}

// sameType is cautious: a type of the user's may have been declared again under its old name.
func sameType(a, b reflect.Value) bool {
	return field(a, "typ").Pointer() == field(b, "typ").Pointer() ||
		typeName(a) == typeName(b) && typeName(a) != "" && !strings.Contains(typeName(a), "main.")
}

// valueOf gives a variable's or constant's value, or the zero Value.
func (r *REPL) valueOf(symbol reflect.Value) reflect.Value {
	data, index := r.private("frame", "data"), int(field(symbol, "index").Int())
	if kindOf(symbol) == "var" && index >= 0 && index < data.Len() {
		return data.Index(index).Interface().(reflect.Value)
	}
	return field(symbol, "rval").Interface().(reflect.Value)
}

// settle makes a new variable reachable from any call depth, and keeps its first value from being
// taken for a constant.
func settle(symbol reflect.Value) {
	if symbol.IsValid() && kindOf(symbol) == "var" {
		field(symbol, "global").SetBool(true)
		field(symbol, "rval").SetZero()
	}
}

// nameType makes name stand for the type that a variable has in a compiled program, if it has one.
func (r *REPL) nameType(name string, program *interp.Program, variable string) bool {
	for nodes := []reflect.Value{field(reflect.ValueOf(program), "root")}; len(nodes) > 0; nodes = nodes[1:] {
		if typ := field(nodes[0], "typ"); field(nodes[0], "ident").String() == variable && !typ.IsNil() {
			pattern := r.universe().get("int")
			symbol := reflect.New(pattern.Type().Elem())
			field(symbol, "kind").Set(field(pattern, "kind"))
			field(symbol, "typ").Set(typ)
			r.globals().set(name, symbol)
			return true
		}
		for _, child := range field(nodes[0], "child").Seq2() {
			nodes = append(nodes, child)
		}
	}
	return false
}

// methodsOf gives the method list of a type's symbol, or the zero Value.
func methodsOf(symbol reflect.Value) reflect.Value {
	if !symbol.IsValid() || kindOf(symbol) != "type" || field(symbol, "typ").IsNil() {
		return reflect.Value{}
	}
	return field(symbol, "typ", "method")
}

func (s scope) removeMethod(receiver, name string) {
	methods := methodsOf(s.get(receiver))
	if !methods.IsValid() {
		return
	}
	kept := reflect.Zero(methods.Type())
	for _, method := range methods.Seq2() {
		if field(method, "ident").String() != name {
			kept = reflect.Append(kept, method)
		}
	}
	methods.Set(kept)
}

// save returns a function that puts the names and methods back as they are now.
func (s scope) save() (restore func()) {
	symbols, methods := map[string]reflect.Value{}, map[string]any{}
	for name, symbol := range s.symbols.Seq2() {
		symbols[name.String()] = symbol
		if list := methodsOf(symbol); list.IsValid() {
			methods[name.String()] = list.Interface()
		}
	}
	return func() {
		s.symbols.Clear()
		for name, symbol := range symbols {
			s.set(name, symbol)
		}
		for name, list := range methods {
			methodsOf(symbols[name]).Set(reflect.ValueOf(list))
		}
	}
}

// forgetInstances empties the cache of generic instances, which goes by name and would outlive a redeclaration.
func (r *REPL) forgetInstances() { r.private("generic").Clear() }

// runID is the counter that stops every frame made under another value.
func (r *REPL) runID() *uint64 { return r.private("id").Addr().Interface().(*uint64) }

// resume lets the frames that an interrupt stopped, and so the closures over them, run again.
func (r *REPL) resume() {
	atomic.StoreUint64(r.runID(), 0)
	atomic.StoreUint64(r.private("frame", "id").Addr().Interface().(*uint64), 0)
}

func (r *REPL) makeChannelsInterruptible() {
	r.private("done").Set(reflect.ValueOf(r.wake))
	r.private("cancelChan").SetBool(true)
}

// step has the layout of yaegi's bltn: it executes one node in a frame and returns the next.
type step func(frame unsafe.Pointer) step

//go:linkname setExec github.com/traefik/yaegi/interp.setExec
func setExec(node unsafe.Pointer)

// track makes each operation of a program note its position before it runs. Steps capture their
// successors, so all are dropped and made again.
func (r *REPL) track(program *interp.Program, statements bool) {
	root := field(reflect.ValueOf(program), "root")
	var visit func(node reflect.Value)
	visit = func(node reflect.Value) {
		exec := (*step)(field(node, "exec").Addr().UnsafePointer())
		generator := (*func(unsafe.Pointer))(field(node, "gen").Addr().UnsafePointer())
		*exec = nil
		if generate, pos := *generator, token.Pos(field(node, "pos").Int()); generate != nil && pos.IsValid() && !field(node, "action").IsZero() {
			*generator = func(n unsafe.Pointer) {
				generate(n)
				if run := *exec; run != nil {
					*exec = func(frame unsafe.Pointer) step {
						r.position.Store(int64(pos))
						return run(frame)
					}
				}
			}
		}
		for _, child := range field(node, "child").Seq2() {
			visit(child)
		}
	}
	visit(root)
	if statements {
		setExec(field(root, "start").UnsafePointer())
	}
}
