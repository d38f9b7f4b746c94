package boxed

import (
	"cmp"
	"fmt"
	"go/types"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Format prints as package fmt would a compiled value of the type.
func (v Value) Format(state fmt.State, verb rune) {
	p := printer{State: state, types: v.typ.owner, verb: verb, asSource: verb == 'v' && state.Flag('#')}
	p.value(reflect.ValueOf(v.raw), v.typ.checked, 0, true)
}

type printer struct {
	fmt.State
	types    *Types
	verb     rune
	asSource bool
}

func (p printer) plain(v any) { fmt.Fprintf(p, fmt.FormatString(p, p.verb), v) }

// value calls no method unless the way to the value is by exported fields alone.
func (p printer) value(v reflect.Value, t types.Type, depth int, exported bool) {
	if v.Kind() == reflect.Interface && !v.IsNil() {
		t, v = p.types.dynamic(v.Interface()), reflect.ValueOf(Raw(v.Interface()))
	}
	if exported && !p.asSource && strings.ContainsRune("vsxXq", p.verb) && p.byMethod(v, t) {
		return
	}
	if p.types.Mirror.Origin(t) != nil {
		p.plain(v.Interface())
		return
	}
	if kind := v.Kind(); p.asSource && (kind == reflect.Slice || kind == reflect.Map) && v.IsNil() {
		fmt.Fprint(p, nameOf(t), "(nil)")
		return
	}
	switch shape := t.Underlying().(type) {
	case *types.Pointer:
		switch kind := v.Elem().Kind(); {
		case v.IsNil():
			p.plain(nil)
		case depth == 0 && slices.Contains([]reflect.Kind{reflect.Struct, reflect.Slice, reflect.Array, reflect.Map}, kind):
			fmt.Fprint(p, "&")
			p.value(v.Elem(), shape.Elem(), 1, exported)
		default:
			p.plain(v.UnsafePointer())
		}
	case *types.Struct:
		p.list(t, "{", "}", v.NumField(), func(i int) {
			f := shape.Field(i)
			if p.asSource || p.verb == 'v' && p.Flag('+') {
				fmt.Fprint(p, f.Name(), ":")
			}
			p.value(v.Field(i), f.Type(), depth+1, exported && f.Exported())
		})
	case *types.Map:
		keys := slices.SortedFunc(v.Seq(), compare)
		p.list(t, "map[", "]", len(keys), func(i int) {
			p.value(keys[i], shape.Key(), depth+1, exported)
			fmt.Fprint(p, ":")
			p.value(v.MapIndex(keys[i]), shape.Elem(), depth+1, exported)
		})
	case *types.Slice, *types.Array:
		if elem := shape.(interface{ Elem() types.Type }).Elem(); types.Identical(elem, types.Typ[types.Byte]) {
			p.plain(v.Interface())
		} else {
			p.list(t, "[", "]", v.Len(), func(i int) { p.value(v.Index(i), elem, depth+1, exported) })
		}
	default:
		p.plain(v.Interface())
	}
}

func (p printer) byMethod(v reflect.Value, t types.Type) bool {
	for _, name := range []string{"Error", "String"} {
		text, ok := Value{p.types.Of(t), v.Interface()}.method(name).(func() string)
		if ok && (v.Kind() != reflect.Pointer || !v.IsNil()) {
			p.plain(text())
			return true
		}
	}
	if pointer, ok := t.(*types.Pointer); ok && p.types.Mirror.Origin(pointer.Elem()) != nil {
		p.plain(v.Interface())
		return true
	}
	return false
}

func (p printer) list(t types.Type, opening, closing string, n int, item func(int)) {
	between := " "
	if p.asSource {
		opening, between, closing = nameOf(t)+"{", ", ", "}"
	}
	fmt.Fprint(p, opening)
	for i := range n {
		if i > 0 {
			fmt.Fprint(p, between)
		}
		item(i)
	}
	fmt.Fprint(p, closing)
}

// compare orders the keys of a map.
func compare(a, b reflect.Value) (order int) {
	switch {
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	case a.CanFloat():
		return cmp.Compare(a.Float(), b.Float())
	case a.Kind() == reflect.Struct:
		for i := 0; order == 0 && i < a.NumField(); i++ {
			order = compare(a.Field(i), b.Field(i))
		}
		return order
	case a.Kind() == reflect.Array:
		for i := 0; order == 0 && i < a.Len(); i++ {
			order = compare(a.Index(i), b.Index(i))
		}
		return order
	}
	return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b))
}

var verbs = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%(?:[-+# \d.*]|\[\d+\])*.`) })

// Verbs prepares a format for %T and %p, which fmt answers without asking the value.
func Verbs(format string, args []any) (string, []any) {
	if !strings.ContainsAny(format, "Tp") {
		return format, args
	}
	next, given := 0, args
	format = verbs().ReplaceAllStringFunc(format, func(directive string) string {
		verb := directive[len(directive)-1]
		next += strings.Count(directive, "*")
		if _, index, ok := strings.Cut(directive, "["); ok {
			next, _ = strconv.Atoi(index[:strings.IndexByte(index+"]", ']')])
			next--
		}
		if verb == '%' || next < 0 || next >= len(given) {
			return directive
		}
		box, isBox := given[next].(Value)
		if next++; isBox && (verb == 'T' || verb == 'p') {
			args = slices.Clone(args)
			args[next-1] = described{box}
			return directive[:len(directive)-1] + map[byte]string{'T': "Y", 'p': "P"}[verb]
		}
		return directive
	})
	return format, args
}

// described is a box that takes the verbs %Y and %P for %T and %p.
type described struct{ Value }

func (d described) Format(state fmt.State, verb rune) {
	switch verb {
	case 'Y':
		fmt.Fprintf(state, fmt.FormatString(state, 's'), nameOf(d.typ.checked))
	case 'P':
		fmt.Fprintf(state, fmt.FormatString(state, 'p'), d.raw)
	default:
		d.Value.Format(state, verb)
	}
}

// Unspaced prepares the operands of Print, which puts no space beside a string of any type.
func Unspaced(args []any) []any {
	args = slices.Clone(args)
	for i, arg := range args {
		if box, ok := arg.(Value); ok && reflect.TypeOf(box.raw).Kind() == reflect.String {
			args[i] = fmt.Sprint(box)
		}
	}
	return args
}
