package lower

import (
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"fhelab/kernel/internal/gocell/internal/boxed"
)

// operand is a lowered expression, with the type that it had.
type operand struct {
	text string
	typ  types.Type
}

func (x operand) isNil() bool { return x.typ == types.Typ[types.UntypedNil] }

func (l *lowering) zero(t types.Type) string {
	return l.once("zero", t, "zero", func(name string) { l.declaration("var %s %s", name, l.typ(t)) })
}

// convert makes explicit what an assignment to the type would do.
func (l *lowering) convert(x operand, to types.Type) string {
	switch {
	case x.isNil():
		return l.zero(to)
	case !types.IsInterface(to) && l.typ(x.typ) != l.typ(to):
		return fmt.Sprintf("(%s)(%s)", l.typ(to), x.text)
	case !types.IsInterface(to) || types.IsInterface(x.typ) && l.typ(x.typ) == l.typ(to):
		return x.text
	case l.typ(to) == anyText:
		return l.toAny(x)
	case l.needsBox(x.typ) && !reflect.TypeFor[boxed.Value]().Implements(l.Types.Mirror.Origin(to)):
		l.refuse("using a type of your own as %s %s", types.TypeString(to, (*types.Package).Name), Unsupported)
	}
	return l.fromAny(l.toAny(x), to)
}

// needsBox reports whether the interpreter's value says less than the type does.
func (l *lowering) needsBox(t types.Type) bool {
	for part := range l.within(t) {
		_, named := part.(*types.Named)
		shape, isInterface := part.(*types.Interface)
		if l.Types.Mirror.Origin(part) == nil && (named || is[*types.Struct](part) || isInterface && !shape.Empty()) {
			return !types.IsInterface(t)
		}
	}
	return false
}

func (l *lowering) toAny(x operand) string {
	if x.isNil() {
		return l.zero(anyType)
	}
	if !l.needsBox(x.typ) {
		return l.rawAny(x.text)
	}
	for part := range l.within(x.typ) {
		if !slices.ContainsFunc(l.boxed, func(t types.Type) bool { return types.Identical(t, part) }) && l.needsBox(part) {
			l.boxed = append(l.boxed, part)
			l.undo = append(l.undo, func() { l.boxed = l.boxed[:len(l.boxed)-1] })
		}
	}
	return fmt.Sprintf("%s(%s)", l.nativeFor("box", x.typ, l.Types.Of(x.typ).Box), x.text)
}

func (l *lowering) rawAny(text string) string {
	return fmt.Sprintf("%s(%s)", l.native("any", func(v any) any { return v }), text)
}

// fromAny takes a value that is known to be of a type out of an interface.
func (l *lowering) fromAny(text string, t types.Type) string {
	return l.once("from", t, "from", func(name string) {
		l.declaration("func %s(v %s) %s { var x %[3]s; %s(&x, v); return x }", name, anyText, l.typ(t), l.native("store", boxed.Store))
	}) + "(" + text + ")"
}

func (l *lowering) holds(text string, t types.Type) string {
	return fmt.Sprintf("%s(%s)", l.nativeFor("holds", t, l.Types.Of(t).Holds), text)
}

func (l *lowering) assert(x operand, t types.Type) string {
	return l.fromAny(fmt.Sprintf("%s(%s)", l.nativeFor("assert", t, l.Types.Of(t).Assert), x.text), t)
}

func (l *lowering) equal(a, b operand) string {
	if a.isNil() {
		a, b = b, a
	}
	switch {
	case is[*types.Chan](a.typ) && is[*types.Chan](b.typ): // their directions may differ
		return fmt.Sprintf("%s(%s, %s)", l.native("same", func(a, b any) bool { return reflect.ValueOf(a).Pointer() == reflect.ValueOf(b).Pointer() }), a.text, b.text)
	case types.IsInterface(a.typ) || types.IsInterface(b.typ) || is[*types.Struct](a.typ) || is[*types.Array](a.typ):
		return fmt.Sprintf("%s(%s, %s)", l.native("equal", func(a, b any) bool { return a == b }), l.convert(a, anyType), l.toAnyAs(b, a.typ))
	case b.isNil():
		return fmt.Sprintf("(%s == nil)", a.text)
	}
	return fmt.Sprintf("(%s == %s)", a.text, b.text)
}

// toAnyAs gives a struct or array the type of the one that it is compared with, which may have a name where it has none.
func (l *lowering) toAnyAs(x operand, other types.Type) string {
	if !types.IsInterface(x.typ) && !types.IsInterface(other) {
		x = operand{l.convert(x, other), other}
	}
	return l.convert(x, anyType)
}

// toNative passes a value to compiled code that takes any.
func (l *lowering) toNative(x operand, callee *types.Func) string {
	if x.isNil() || l.TakesBoxes(callee) {
		return l.convert(x, anyType)
	}
	for part := range l.within(x.typ) {
		if callee.Pkg().Path() == "encoding/json" && l.Types.Mirror.Origin(deref(part)) == nil && steersJSON(part) {
			l.refuse("JSON of a type with embedded fields or its own marshalling %s", Unsupported)
		}
	}
	return fmt.Sprintf("%s(%s)", l.native("raw", boxed.Raw), x.text)
}

func steersJSON(t types.Type) bool {
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if strings.Contains(method.Obj().Name(), "arshal") {
			return true
		}
	}
	shape, ok := t.Underlying().(*types.Struct)
	return ok && slices.ContainsFunc(slices.Collect(shape.Fields()), (*types.Var).Embedded)
}

// BindMethods tells the boxes of their types' methods as they are now. Call it before running new statements.
func (p *Program) BindMethods() error {
	for i := 0; i < len(p.boxed); i++ { // a method may put more types into boxes
		t, names := p.boxed[i], map[string]string{}
		err := p.lower(func(l *lowering) {
			for selection := range types.NewMethodSet(t).Methods() {
				if method := selection.Obj().(*types.Func); method.Name() != "_" {
					names[method.Name()] = l.binder(t, method)
				}
			}
		})
		if err != nil {
			p.boxed = p.boxed[:p.bound] // the cell fails, and the next must not
			return err
		}
		methods := map[string]func(any) any{}
		for method, name := range names {
			methods[method] = *p.binders[name]
		}
		p.Types.Of(t).Bind(methods)
	}
	p.bound = len(p.boxed)
	return nil
}

// binder names the function that takes a receiver and gives the value of one of its methods.
func (l *lowering) binder(t types.Type, method *types.Func) string {
	type version struct {
		name string
		*function
	}
	return l.once(version{method.Name(), l.functions[method.Origin()]}, t, "bind", func(name string) {
		value := l.forward(method.Signature(), func(args []operand) string {
			return l.method(operand{l.fromAny("v", t), t}, method, nil) + l.argumentList(args, method.Signature().Variadic())
		})
		place := new(func(any) any)
		l.binders[name] = place
		l.declaration("func %s(v %s) %[2]s { return %s }", name, anyText, l.rawAny(value))
		l.declaration("func init() { %s(%s) }", l.native(name, func(bind func(any) any) { *place = bind }), name)
	})
}
