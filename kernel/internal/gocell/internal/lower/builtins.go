package lower

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"os"
	"reflect"
	"strings"

	"fhelab/kernel/internal/gocell/internal/boxed"
)

func (l *lowering) builtin(name string, e *ast.CallExpr, args []operand) string {
	t := l.typeOf(e)
	switch name {
	case "append":
		return l.appendTo(operand{l.convert(args[0], t), t}, args[1:], e.Ellipsis.IsValid())
	case "min", "max":
		text := args[0].text
		for _, arg := range args[1:] {
			text = fmt.Sprintf("%s(%s, %s)", l.extremum(name, t), text, arg.text)
		}
		return text
	case "new":
		if l.info.Types[e.Args[0]].IsType() {
			break
		}
		return l.inline(t, func() { l.emit("return &%s", l.temporary(args[0]).text) })
	case "make":
		for i := 1; i < len(args); i++ {
			args[i].text = l.convert(args[i], intType)
		}
	case "len", "cap":
		if array, ok := deref(args[0].typ).Underlying().(*types.Array); ok { // a nil pointer to one has its length too
			return l.inline(intType, func() { l.temporary(args[0]); l.emit("return %d", array.Len()) })
		}
	case "delete":
		args[1].text = l.convert(args[1], keyOf(args[0].typ))
	case "clear":
		name = l.native(name, func(v any) { reflect.ValueOf(v).Clear() })
	case "panic":
		name, args[0].text = l.native(name, func(v any) { panic(boxed.Panic{Value: v}) }), l.convert(args[0], anyType)
	case "recover":
		return l.native(name, boxed.Recover) + "()"
	case "print", "println":
		format := strings.Repeat("%v", len(args))
		if name == "println" {
			format = strings.TrimSpace(strings.Repeat("%v ", len(args))) + "\n"
		}
		name = l.native("print "+format, func(values ...any) { fmt.Fprintf(os.Stderr, format, values...) })
		return name + "(" + l.anySlice(args) + "...)"
	}
	return name + "(" + l.argumentList(args, false)
}

func (l *lowering) anySlice(values []operand) string {
	var texts []string
	for _, x := range values {
		texts = append(texts, l.convert(x, anyType))
	}
	return "[]" + anyText + "{" + strings.Join(texts, ", ") + "}"
}

func (l *lowering) show(e ast.Expr, show func(...any)) {
	if c := l.info.Types[e].Value; c != nil && has(l.info.TypeOf(e), types.IsUntyped) && c.Kind() == constant.Int { // it may fit no int
		l.emit("%s(%q)", l.native("show", show), c.ExactString())
		return
	}
	l.emit("%s%s(%s...)", l.mark(e.Pos()), l.native("show", show), l.anySlice(l.operands([]ast.Expr{e}, nil)))
}

// appendTo spreads a slice unless there is one plain value: yaegi guesses from the type whether to spread.
func (l *lowering) appendTo(slice operand, values []operand, spread bool) string {
	elem := elemOf(slice.typ)
	list := types.NewSlice(elem)
	if spread {
		return fmt.Sprintf("append(%s, %s...)", slice.text, l.convert(values[0], list))
	}
	var texts []string
	for _, x := range values {
		texts = append(texts, l.convert(x, elem))
	}
	if len(texts) == 1 && is[*types.Basic](elem) {
		return fmt.Sprintf("append(%s, %s)", slice.text, texts[0])
	}
	return fmt.Sprintf("append(%s, %s{%s}...)", slice.text, l.typ(list), strings.Join(texts, ", "))
}

// extremum names min or max of two. The comparison of b with itself passes a NaN on, as Go does.
func (l *lowering) extremum(which string, t types.Type) string {
	return l.once(which, t, which, func(name string) {
		l.declaration("func %s(a, b %s) %[2]s { if b %s a || b != b { return b }; return a }", name, l.typ(t), map[string]string{"min": "<", "max": ">"}[which])
	})
}
