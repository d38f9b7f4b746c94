package lower

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"unicode/utf8"
)

func (l *lowering) one(t types.Type) operand { return operand{l.constant(constant.MakeInt64(1), t), t} }

// loop runs enter, which may leave by the label that it gets, then the body, then post.
func (l *lowering) loop(named types.Object, body *ast.BlockStmt, enter func(end *label), post func()) {
	top, next, end := l.newLabel(), l.newLabel(), l.newLabel()
	l.place(top)
	enter(end)
	l.inside(named, map[token.Token]*label{token.BREAK: end, token.CONTINUE: next}, body.List)
	l.place(next)
	post()
	l.jump(top)
	l.place(end)
}

func (l *lowering) threePart(s *ast.ForStmt, named types.Object) {
	l.statement(s.Init)
	test := func(end *label) {
		if s.Cond != nil {
			l.jumpIf("!"+l.value(s.Cond).text, end)
		}
	}
	kept := l.keptVariables(s)
	if kept == nil {
		l.loop(named, s.Body, test, func() { l.statement(s.Post) })
		return
	}
	// Each trip has variables of its own, which start as those of the last trip ended.
	var last []operand
	for _, object := range kept {
		last = append(last, l.temporary(operand{"&" + l.name(object), types.NewPointer(l.concrete(object.Type()))}))
		delete(l.names, object)
	}
	started := l.variable(boolType)
	l.loop(named, s.Body, func(end *label) {
		for i, object := range kept {
			v := l.declare(object)
			l.emit("%s = (*%s); %[2]s = (&%[1]s)", v.text, last[i].text)
		}
		l.emit("if %s { %s }; %[1]s = true", started.text, l.capture(func() { l.statement(s.Post) }))
		test(end)
	}, func() {})
}

// keptVariables gives the variables of a loop if a closure or a pointer might outlive a trip.
func (l *lowering) keptVariables(s *ast.ForStmt) (objects []types.Object) {
	definition, ok := s.Init.(*ast.AssignStmt)
	if !ok || definition.Tok != token.DEFINE {
		return nil
	}
	mayKeep := false
	for _, name := range definition.Lhs {
		if object := l.info.Defs[name.(*ast.Ident)]; object != nil && object.Name() != "_" {
			_, basic := l.concrete(object.Type()).(*types.Basic)
			objects, mayKeep = append(objects, object), mayKeep || !basic
		}
	}
	for node := range ast.Preorder(s) {
		_, closure := node.(*ast.FuncLit)
		if unary, ok := node.(*ast.UnaryExpr); mayKeep || closure || ok && unary.Op == token.AND {
			return objects
		}
	}
	return nil
}

func (l *lowering) ranged(s *ast.RangeStmt, named types.Object) {
	t, names := deref(l.typeOf(s.X)), []ast.Expr{s.Key}
	if s.Value != nil {
		names = append(names, s.Value)
	}
	x := l.temporary(l.value(s.X))
	switch shape := t.Underlying().(type) {
	case *types.Signature:
		l.rangeFunction(s, named, x, names)
	case *types.Chan:
		l.loop(named, s.Body, func(end *label) {
			got := l.results("<-"+x.text, commaOK(asTuple(shape.Elem())))
			l.jumpIf("!"+got[1].text, end)
			l.assignTo(names, got[0])
		}, func() {})
	case *types.Map:
		key, value, next, end := operand{l.fresh("k"), shape.Key()}, operand{l.fresh("v"), shape.Elem()}, l.newLabel(), l.newLabel()
		l.emit("for %s, %s := range %s { %s }", key.text, value.text, x.text, l.capture(func() {
			l.assignTo(names, key, value)
			l.inside(named, map[token.Token]*label{token.BREAK: end, token.CONTINUE: next}, s.Body.List)
			l.place(next)
		}))
		l.place(end)
	default:
		l.counted(s, named, x, names)
	}
}

// counted ranges over an integer, a string, a slice or an array.
func (l *lowering) counted(s *ast.RangeStmt, named types.Object, x operand, names []ast.Expr) {
	limit := x
	if array, ok := deref(x.typ).Underlying().(*types.Array); ok {
		limit = operand{fmt.Sprint(array.Len()), intType}
	} else if !has(x.typ, types.IsInteger) {
		limit = l.temporary(operand{"len(" + x.text + ")", intType})
	}
	i, stride := l.variable(limit.typ), l.one(limit.typ)
	l.loop(named, s.Body, func(end *label) {
		l.jumpIf(i.text+" >= "+limit.text, end)
		switch {
		case has(x.typ, types.IsString):
			decoded := types.NewTuple(types.NewParam(0, nil, "", types.Typ[types.Rune]), types.NewParam(0, nil, "", intType))
			got := l.results(fmt.Sprintf("%s(string(%s[%s:]))", l.native("decode", utf8.DecodeRuneInString), x.text, i.text), decoded)
			stride = got[1]
			l.assignTo(names, i, got[0])
		case s.Value != nil:
			l.assignTo(names, i, operand{l.indexable(x).text + "[" + i.text + "]", elemOf(deref(x.typ))})
		default:
			l.assignTo(names, i)
		}
	}, func() { l.emit("%s += %s", i.text, stride.text) })
}

// yield is the body of a range over a function. A jump out of it notes where to, and returns false.
type yield struct {
	chosen string
	exits  []*label
}

func (l *lowering) rangeFunction(s *ast.RangeStmt, named types.Object, x operand, names []ast.Expr) {
	signature := x.typ.Underlying().(*types.Signature).Params().At(0).Type().Underlying().(*types.Signature)
	var parameters []string
	var values []operand
	for parameter := range signature.Params().Variables() {
		parameters = append(parameters, l.fresh("a"))
		values = append(values, operand{parameters[len(values)], parameter.Type()})
	}
	outer, end, inner := l.yield, l.newLabel(), &yield{chosen: l.variable(intType).text}
	l.yield = inner
	body := l.capture(func() {
		next := l.newLabel()
		l.assignTo(names, values...)
		l.inside(named, map[token.Token]*label{token.BREAK: end, token.CONTINUE: next}, s.Body.List)
		l.place(next)
	})
	l.yield = outer
	l.emit("%s(func%s { %s return true })", x.text, l.heading(signature, parameters), body)
	for i, exit := range inner.exits {
		l.jumpIf(fmt.Sprintf("%s == %d", inner.chosen, i+1), exit)
	}
	l.place(end)
}
