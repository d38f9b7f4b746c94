package lower

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"strconv"
	"strings"

	"fhelab/kernel/internal/gocell/internal/mirror"
)

func (l *lowering) value(e ast.Expr) operand {
	known, t := l.info.Types[e], l.typeOf(e)
	switch {
	case known.IsNil():
		return operand{"nil", types.Typ[types.UntypedNil]}
	case known.Value != nil:
		return operand{l.constant(known.Value, t), t}
	}
	if paren, ok := e.(*ast.ParenExpr); ok {
		return l.value(paren.X)
	}
	return operand{l.mark(startOf(l.Files, e)) + l.expression(e, t), t}
}

// startOf gives the place of an expression. In a chain of calls over several lines, each has its own.
func startOf(files *token.FileSet, e ast.Expr) token.Pos {
	if call, ok := e.(*ast.CallExpr); ok {
		if method, ok := call.Fun.(*ast.SelectorExpr); ok && files.Position(method.Sel.Pos()).Line != files.Position(e.Pos()).Line {
			return method.Sel.Pos()
		}
	}
	return e.Pos()
}

func (l *lowering) valueAs(e ast.Expr, t types.Type) string { return l.convert(l.value(e), t) }

func (l *lowering) constant(c constant.Value, t types.Type) string {
	float := func(c constant.Value) string {
		v, _ := constant.Float64Val(constant.ToFloat(c))
		return strconv.FormatFloat(v, 'e', -1, 64)
	}
	text := c.ExactString()
	switch {
	case has(t, types.IsBoolean): // beside a constant, yaegi's && reads the wrong variable
		if text = l.zero(t); constant.BoolVal(c) {
			text = "(!" + text + ")"
		}
		return text
	case has(t, types.IsInteger):
		text = constant.ToInt(c).ExactString()
	case has(t, types.IsFloat):
		text = float(c)
	case has(t, types.IsComplex):
		re, _ := constant.Float64Val(constant.Real(c))
		im, _ := constant.Float64Val(constant.Imag(c))
		text = l.native(complex(re, im), func() complex128 { return complex(re, im) }) + "()"
	}
	return fmt.Sprintf("%s(%s)", l.typ(t), text)
}

func (l *lowering) expression(e ast.Expr, t types.Type) string {
	switch e := e.(type) {
	case *ast.Ident:
		return l.objectValue(e, t)
	case *ast.FuncLit:
		return l.closure(operand{"func" + l.function(l.info.TypeOf(e).(*types.Signature), e.Body), t})
	case *ast.CompositeLit:
		if is[*types.Pointer](t) { // its type was left out, in a literal that holds pointers
			return "(&" + l.literal(e, deref(t)) + ")"
		}
		return l.literal(e, t)
	case *ast.SelectorExpr:
		return l.selector(e, t)
	case *ast.IndexListExpr:
		return l.objectValue(nameOf(e), t)
	case *ast.IndexExpr:
		if is[*types.Signature](l.typeOf(e.X)) {
			return l.objectValue(nameOf(e), t)
		}
		x := l.indexable(l.value(e.X))
		return fmt.Sprintf("%s[%s]", x.text, l.valueAs(e.Index, keyOf(x.typ)))
	case *ast.SliceExpr:
		var bounds []string
		for _, bound := range []ast.Expr{e.Low, e.High, e.Max} {
			if bounds = append(bounds, ""); bound != nil {
				bounds[len(bounds)-1] = l.valueAs(bound, intType)
			}
		}
		return fmt.Sprintf("%s[%s]", l.indexable(l.value(e.X)).text, strings.Join(bounds[:map[bool]int{false: 2, true: 3}[e.Slice3]], ":"))
	case *ast.StarExpr:
		return "(*" + l.value(e.X).text + ")"
	case *ast.TypeAssertExpr:
		return l.assert(l.value(e.X), t)
	case *ast.CallExpr:
		return l.call(e, nil)
	case *ast.UnaryExpr:
		if literal, ok := ast.Unparen(e.X).(*ast.CompositeLit); ok && e.Op == token.AND {
			return "(&" + l.literal(literal, deref(t)) + ")"
		}
		return "(" + e.Op.String() + " " + l.value(e.X).text + ")"
	case *ast.BinaryExpr:
		return l.binary(l.value(e.X), e.Op, l.value(e.Y))
	}
	panic(fmt.Sprintf("%T", e))
}

// closure makes a literal in a frame of its own. Whenever one returns, yaegi writes to the frame that made it,
// which races with that frame's making the next.
func (l *lowering) closure(literal operand) string {
	return l.inline(literal.typ, func() { l.emit("return %s", l.temporary(literal).text) })
}

func keyOf(t types.Type) types.Type {
	if m, ok := t.Underlying().(*types.Map); ok {
		return m.Key()
	}
	return intType
}

func (l *lowering) indexable(x operand) operand {
	if is[*types.Pointer](x.typ) {
		return operand{"(*" + x.text + ")", deref(x.typ)}
	}
	return x
}

func (l *lowering) binary(a operand, op token.Token, b operand) string {
	switch {
	case (op == token.SHL || op == token.SHR) && !has(b.typ, types.IsInteger): // a constant such as 1.0
		b.text = "int(" + b.text + ")"
	case op == token.LAND || op == token.LOR: // yaegi takes a first step that does nothing, such as naming a type, for the branch
		a.text = fmt.Sprintf("(%s == %s)", l.constant(constant.MakeBool(true), a.typ), a.text)
	case op == token.EQL:
		return l.equal(a, b)
	case op == token.NEQ && has(a.typ, types.IsOrdered) && has(b.typ, types.IsOrdered):
	case op == token.NEQ:
		return "(!" + l.equal(a, b) + ")"
	}
	return fmt.Sprintf("(%s %s %s)", a.text, op, b.text)
}

// objectValue makes a value of a declared function, which yaegi does only in a bare assignment.
func (l *lowering) objectValue(name *ast.Ident, t types.Type) string {
	text := l.object(name)
	if f, ok := l.info.Uses[name].(*types.Func); !ok || l.functions[f.Origin()] == nil {
		return text
	}
	return l.once(text, t, "value", func(name string) {
		l.declaration("func %s() %s { var f %[2]s; f = %s; return f }", name, l.typ(t), text)
	}) + "()"
}

func (l *lowering) object(name *ast.Ident) string {
	object := l.info.ObjectOf(name)
	if native := l.Types.Mirror.Value(object); native.IsValid() {
		return l.native(object, native)
	}
	if f, ok := object.(*types.Func); ok {
		return l.instance(f, l.concreteList(l.info.Instances[name].TypeArgs))
	}
	return l.name(object)
}

func (l *lowering) literal(e *ast.CompositeLit, t types.Type) string {
	var items []string
	for i, item := range e.Elts {
		var key ast.Expr
		if pair, ok := item.(*ast.KeyValueExpr); ok {
			key, item = pair.Key, pair.Value
		}
		if shape, ok := t.Underlying().(*types.Struct); ok {
			if key != nil {
				for i = 0; shape.Field(i).Name() != key.(*ast.Ident).Name; {
					i++
				}
			}
			items = append(items, mirror.FieldName(shape, i)+": "+l.element(item, shape.Field(i).Type()))
		} else if is[*types.Map](t) {
			items = append(items, "("+l.element(key, keyOf(t))+"): "+l.element(item, elemOf(t)))
		} else if key != nil {
			items = append(items, constant.ToInt(l.info.Types[key].Value).ExactString()+": "+l.element(item, elemOf(t)))
		} else {
			items = append(items, l.element(item, elemOf(t)))
		}
	}
	return l.typ(t) + "{" + strings.Join(items, ", ") + "}"
}

// element states its type where yaegi's guess at it would take a * for part of a type.
func (l *lowering) element(e ast.Expr, t types.Type) string {
	text := l.valueAs(e, t)
	if strings.Contains(text, "(*") && !types.IsInterface(t) {
		return fmt.Sprintf("(%s)(%s)", l.typ(t), text)
	}
	return text
}

func (l *lowering) selector(e *ast.SelectorExpr, t types.Type) string {
	selection := l.info.Selections[e]
	switch {
	case selection == nil:
		return l.objectValue(e.Sel, t)
	case selection.Kind() == types.FieldVal:
		x := l.value(e.X)
		return l.descend(x, selection.Index(), e.Sel.Name).text
	}
	signature, method := t.Underlying().(*types.Signature), selection.Obj().(*types.Func)
	if selection.Kind() == types.MethodExpr {
		return l.forward(signature, func(args []operand) string {
			return l.method(args[0], method, nil) + l.argumentList(args[1:], signature.Variadic())
		})
	}
	return l.inline(t, func() { // a method value keeps the receiver as it is now
		callee := l.method(l.value(e.X), method, l.temporary)
		l.emit("return %s", l.forward(signature, func(args []operand) string { return callee + l.argumentList(args, signature.Variadic()) }))
	})
}

// descend follows a path of fields, to one of the given name. In a native struct the name alone finds it.
func (l *lowering) descend(x operand, path []int, name string) operand {
	for _, i := range path {
		if l.Types.Mirror.Origin(deref(x.typ)) != nil {
			return operand{x.text + "." + name, nil}
		}
		shape := deref(x.typ).Underlying().(*types.Struct)
		x = operand{x.text + "." + mirror.FieldName(shape, i), types.Unalias(shape.Field(i).Type())}
	}
	return x
}
