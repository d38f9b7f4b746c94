package lower

import (
	"fmt"
	"go/ast"
	"go/types"
	"iter"
	"reflect"
	"slices"
	"strings"

	"fhelab/kernel/internal/gocell/internal/mirror"
)

const anyText = "interface{}"

var (
	anyType   = types.Universe.Lookup("any").Type()
	boolType  = types.Typ[types.Bool]
	intType   = types.Typ[types.Int]
	thunkType = types.NewSignatureType(nil, nil, nil, nil, nil, false)
)

func (l *lowering) typeOf(e ast.Expr) types.Type { return l.concrete(l.info.TypeOf(e)) }

// concrete puts the type arguments of the function at hand in place of its parameters.
func (l *lowering) concrete(t types.Type) types.Type {
	if t = types.Default(types.Unalias(t)); len(l.arguments) == 0 {
		return t
	}
	switch t := t.(type) {
	case *types.TypeParam:
		if l.arguments[t] != nil {
			return l.arguments[t]
		}
	case *types.Pointer:
		return types.NewPointer(l.concrete(t.Elem()))
	case *types.Slice:
		return types.NewSlice(l.concrete(t.Elem()))
	case *types.Array:
		return types.NewArray(l.concrete(t.Elem()), t.Len())
	case *types.Map:
		return types.NewMap(l.concrete(t.Key()), l.concrete(t.Elem()))
	case *types.Chan:
		return types.NewChan(t.Dir(), l.concrete(t.Elem()))
	case *types.Tuple:
		return l.concreteTuple(t)
	case *types.Signature:
		return types.NewSignatureType(nil, nil, nil, l.concreteTuple(t.Params()), l.concreteTuple(t.Results()), t.Variadic())
	case *types.Struct:
		var fields []*types.Var
		var tags []string
		for i, f := range slices.Collect(t.Fields()) {
			fields, tags = append(fields, types.NewField(0, f.Pkg(), f.Name(), l.concrete(f.Type()), f.Embedded())), append(tags, t.Tag(i))
		}
		return types.NewStruct(fields, tags)
	case *types.Interface:
		var methods []*types.Func
		for m := range t.Methods() {
			methods = append(methods, types.NewFunc(0, m.Pkg(), m.Name(), l.concrete(m.Type()).(*types.Signature)))
		}
		return types.NewInterfaceType(methods, nil).Complete()
	case *types.Named:
		if t.TypeArgs().Len() > 0 {
			instance, _ := types.Instantiate(nil, t.Origin(), l.concreteList(t.TypeArgs()), false) // it fails only if asked to validate
			return instance
		}
	}
	return t
}

func (l *lowering) concreteTuple(t *types.Tuple) *types.Tuple {
	var all []*types.Var
	for v := range t.Variables() {
		all = append(all, types.NewParam(0, nil, "", l.concrete(v.Type())))
	}
	return types.NewTuple(all...)
}

func (l *lowering) concreteList(list *types.TypeList) (all []types.Type) {
	for t := range list.Types() {
		all = append(all, l.concrete(t))
	}
	return all
}

// typ spells out the type that stands for t.
func (l *lowering) typ(t types.Type) string {
	if _, isStruct := types.Unalias(t).(*types.Struct); isStruct || l.Types.Mirror.Origin(t) != nil {
		return l.nativeFor("type", t, reflect.Zero(reflect.PointerTo(l.Types.Mirror.Compiled(t))))
	}
	switch t := types.Default(types.Unalias(t)).(type) {
	case *types.Basic:
		return types.Typ[t.Kind()].Name()
	case *types.Pointer:
		return "*" + l.typ(t.Elem())
	case *types.Slice:
		return "[]" + l.typ(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), l.typ(t.Elem()))
	case *types.Map:
		return fmt.Sprintf("map[%s]%s", l.typ(t.Key()), l.typ(t.Elem()))
	case *types.Chan:
		return [...]string{types.SendRecv: "chan ", types.SendOnly: "chan<- ", types.RecvOnly: "<-chan "}[t.Dir()] + l.typ(t.Elem())
	case *types.Signature:
		return "func" + l.heading(t, make([]string, t.Params().Len()))
	case *types.Interface:
		return anyText
	case *types.Named:
		l.Types.Mirror.Compiled(t) // which refuses one that could not be spelled out
		return l.typ(t.Underlying())
	}
	panic(fmt.Sprintf("the type %s", t))
}

// heading spells out the parameters, under the names given, and the results.
func (l *lowering) heading(t *types.Signature, names []string) string {
	var in, out []string
	for i, name := range names {
		text := l.typ(t.Params().At(i).Type())
		if t.Variadic() && i == len(names)-1 {
			text = "..." + strings.TrimPrefix(text, "[]")
		}
		in = append(in, name+" "+text)
	}
	for result := range t.Results().Variables() {
		out = append(out, l.typ(result.Type()))
	}
	return fmt.Sprintf("(%s) (%s)", strings.Join(in, ", "), strings.Join(out, ", "))
}

func is[T types.Type](t types.Type) bool {
	_, ok := t.Underlying().(T)
	return ok
}

func has(t types.Type, info types.BasicInfo) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&info != 0
}

func elemOf(t types.Type) types.Type { return t.Underlying().(interface{ Elem() types.Type }).Elem() }

func deref(t types.Type) types.Type {
	if is[*types.Pointer](t) {
		return types.Unalias(elemOf(t))
	}
	return t
}

// within yields a type and those that it is made of, as far as native ones.
func (l *lowering) within(root types.Type) iter.Seq[types.Type] {
	return func(yield func(types.Type) bool) {
		for all, next := []types.Type{root}, 0; next < len(all) && yield(all[next]); next++ {
			for _, part := range mirror.Parts(all[next]) {
				known := slices.ContainsFunc(all, func(t types.Type) bool { return types.Identical(t, part) })
				if !known && l.Types.Mirror.Origin(all[next]) == nil {
					all = append(all, types.Unalias(part))
				}
			}
		}
	}
}
