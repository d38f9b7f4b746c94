package lower

import (
	"fmt"
	"go/ast"
	"go/types"
	"reflect"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"fhelab/kernel/internal/gocell/internal/boxed"
)

// hold evaluates the parts of a call that is made later. Where it is nil, they stay in the call.
type hold func(operand) operand

func (h hold) apply(x operand) operand {
	if h == nil || x.isNil() {
		return x
	}
	return h(x)
}

func (l *lowering) call(e *ast.CallExpr, keep hold) string {
	if l.info.Types[e.Fun].IsType() {
		return l.valueAs(e.Args[0], l.typeOf(e))
	}
	if keep == nil && len(e.Args) == 1 && is[*types.Tuple](l.typeOf(e.Args[0])) {
		return l.inline(l.typeOf(e), func() { l.returnCall(l.call(e, l.temporary), l.typeOf(e)) })
	}
	callee := typeutil.Callee(l.info, e)
	if builtin, ok := callee.(*types.Builtin); ok {
		return l.builtin(builtin.Name(), e, l.operands(e.Args, keep))
	}
	var opening string
	if selector, ok := ast.Unparen(e.Fun).(*ast.SelectorExpr); ok && l.info.Selections[selector] != nil && l.info.Selections[selector].Kind() == types.MethodVal {
		opening = l.method(l.value(selector.X), callee.(*types.Func), keep)
	} else if f, ok := callee.(*types.Func); ok && f.Signature().Recv() == nil {
		opening = l.object(nameOf(e.Fun)) + "("
	} else {
		opening = keep.apply(l.value(e.Fun)).text + "("
	}
	signature := l.typeOf(e.Fun).Underlying().(*types.Signature)
	return opening + l.argumentList(l.fit(e, signature, l.ifNative(callee), l.operands(e.Args, keep)), signature.Variadic())
}

// nameOf gives the name of a declared function, without its package and type arguments.
func nameOf(e ast.Expr) *ast.Ident {
	switch e := ast.Unparen(e).(type) {
	case *ast.SelectorExpr:
		return e.Sel
	case *ast.IndexExpr:
		return nameOf(e.X)
	case *ast.IndexListExpr:
		return nameOf(e.X)
	}
	return ast.Unparen(e).(*ast.Ident)
}

func (l *lowering) operands(list []ast.Expr, keep hold) (all []operand) {
	if len(list) == 1 && is[*types.Tuple](l.typeOf(list[0])) {
		return l.several(list[0])
	}
	for _, e := range list {
		if l.info.Types[e].IsType() {
			all = append(all, operand{l.typ(l.typeOf(e)), l.typeOf(e)})
		} else {
			all = append(all, keep.apply(l.value(e)))
		}
	}
	return all
}

// ifNative gives nil for all but a compiled function or method.
func (l *lowering) ifNative(callee types.Object) *types.Func {
	f, ok := callee.(*types.Func)
	if !ok || f.Pkg() == nil || l.functions[f.Origin()] != nil || f.Signature().Recv() != nil && types.IsInterface(f.Signature().Recv().Type()) {
		return nil
	}
	return f
}

// fit converts arguments to the types of the parameters, and gathers those of a variadic one in a slice.
func (l *lowering) fit(e *ast.CallExpr, signature *types.Signature, native *types.Func, args []operand) (fitted []operand) {
	pass := func(x operand, t types.Type) string {
		if native != nil && types.Identical(t, anyType) {
			return l.toNative(x, native)
		}
		return l.convert(x, t)
	}
	for i := range signature.Params().Len() {
		t := signature.Params().At(i).Type()
		if !signature.Variadic() || i < signature.Params().Len()-1 || e.Ellipsis.IsValid() {
			fitted = append(fitted, operand{pass(args[i], t), t})
			continue
		}
		var rest []string
		for _, arg := range args[i:] {
			rest = append(rest, pass(arg, elemOf(t)))
		}
		if rest == nil {
			return append(fitted, operand{l.zero(t), t})
		}
		fitted = append(fitted, operand{l.typ(t) + "{" + strings.Join(rest, ", ") + "}", t})
	}
	return fitted
}

// argumentList closes the opening of a call.
func (l *lowering) argumentList(args []operand, variadic bool) string {
	texts := make([]string, len(args))
	for i, arg := range args {
		texts[i] = arg.text
	}
	if variadic {
		texts[len(texts)-1] += "..."
	}
	return strings.Join(texts, ", ") + ")"
}

// method gives the opening of a call of a method, up to its first argument.
func (l *lowering) method(x operand, wanted *types.Func, keep hold) string {
	found, path, _ := types.LookupFieldOrMethod(x.typ, true, wanted.Pkg(), wanted.Name())
	method := found.(*types.Func)
	for path = path[:len(path)-1]; len(path) > 0 && l.Types.Mirror.Origin(deref(x.typ)) == nil; path = path[1:] {
		x = l.descend(x, path[:1], "")
	}
	if types.IsInterface(x.typ) {
		signature := types.NewSignatureType(nil, nil, nil, method.Signature().Params(), method.Signature().Results(), method.Signature().Variadic())
		return l.fromAny(fmt.Sprintf("%s(%s, %q)", l.native("method", boxed.Method), keep.apply(x).text, method.Name()), signature) + "("
	}
	base := deref(x.typ)
	switch byPointer := is[*types.Pointer](method.Signature().Recv().Type()); {
	case byPointer && !is[*types.Pointer](x.typ):
		x = operand{"(&" + x.text + ")", types.NewPointer(x.typ)}
	case !byPointer:
		x = l.indexable(x)
	}
	if x = keep.apply(x); l.Types.Mirror.Origin(base) != nil {
		return l.nativeMethod(x.typ, method.Name()) + "(" + x.text + ", "
	}
	return l.instance(method, l.concreteList(base.(*types.Named).TypeArgs())) + "(" + x.text + ", "
}

// nativeMethod names the function that takes the receiver first.
func (l *lowering) nativeMethod(receiver types.Type, name string) string {
	origin := l.Types.Mirror.Origin(deref(receiver))
	if is[*types.Pointer](receiver) {
		origin = reflect.PointerTo(origin)
	}
	method, _ := origin.MethodByName(name)
	return l.nativeFor("method "+name, receiver, method.Func)
}

// forward gives a function literal that hands its arguments to a call.
func (l *lowering) forward(signature *types.Signature, call func(args []operand) string) string {
	var names []string
	var args []operand
	for parameter := range signature.Params().Variables() {
		names = append(names, l.fresh("a"))
		args = append(args, operand{names[len(names)-1], parameter.Type()})
	}
	return fmt.Sprintf("func%s { %s }", l.heading(signature, names), l.capture(func() { l.returnCall(call(args), signature.Results()) }))
}

// inline makes an expression of statements that return a value, or a tuple of them.
func (l *lowering) inline(t types.Type, statements func()) string {
	return fmt.Sprintf("func%s { %s }()", l.heading(types.NewSignatureType(nil, nil, nil, nil, asTuple(t), false), nil), l.capture(statements))
}

func asTuple(t types.Type) *types.Tuple {
	if tuple, ok := t.(*types.Tuple); ok {
		return tuple
	}
	return types.NewTuple(types.NewParam(0, nil, "", t))
}

func (l *lowering) returnCall(call string, results types.Type) {
	if all := l.results(call, asTuple(results)); all != nil {
		l.emit("return %s", strings.TrimSuffix(l.argumentList(all, false), ")"))
	}
}

// results makes a call, and gives the variables that hold what it returned.
func (l *lowering) results(call string, tuple *types.Tuple) (all []operand) {
	var names []string
	for result := range tuple.Variables() {
		all = append(all, l.variable(result.Type()))
		names = append(names, all[len(all)-1].text)
	}
	if all == nil {
		l.emit("%s", call)
	} else {
		l.emit("%s = %s", strings.Join(names, ", "), call)
	}
	return all
}

// several evaluates a call with any number of results, or an expression in its "comma ok" form.
func (l *lowering) several(e ast.Expr) []operand {
	tuple := asTuple(l.typeOf(e))
	switch e := ast.Unparen(e).(type) {
	case *ast.TypeAssertExpr:
		x, t := l.temporary(l.value(e.X)), tuple.At(0).Type()
		value, ok := l.variable(t), l.temporary(operand{l.holds(x.text, t), boolType})
		l.emit("if %s { %s = (%s) }", ok.text, value.text, l.fromAny(x.text, t))
		return []operand{value, ok}
	case *ast.UnaryExpr:
		return l.results(l.mark(e.Pos())+"<-"+l.temporary(l.value(e.X)).text, commaOK(tuple))
	case *ast.IndexExpr:
		return l.results(l.mark(e.Pos())+l.expression(e, nil), commaOK(tuple))
	case *ast.CallExpr:
		if len(e.Args) == 1 && is[*types.Tuple](l.typeOf(e.Args[0])) {
			return l.results(l.call(e, l.temporary), tuple)
		}
	}
	return l.results(l.value(e).text, tuple)
}

func commaOK(t *types.Tuple) *types.Tuple {
	return types.NewTuple(t.At(0), types.NewParam(0, nil, "", boolType))
}
