package lower

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"fhelab/kernel/internal/gocell/internal/boxed"
)

// frame is the function that is being lowered.
type frame struct {
	info      *types.Info
	arguments map[*types.TypeParam]types.Type
	globals   map[types.Object]types.Object // defined here, and declared outside
	out       *strings.Builder

	signature *types.Signature
	// exit, if not nil, is where a return goes once it has set the variables of the results.
	exit     *label
	returned []operand
	deferred string

	labels  map[types.Object]*label
	targets []target
	yield   *yield
}

func (l *lowering) emit(format string, args ...any) { fmt.Fprintf(l.out, format+"; ", args...) }

func (l *lowering) capture(statements func()) string {
	outer := l.out
	l.out = new(strings.Builder)
	defer func() { l.out = outer }()
	statements()
	return l.out.String()
}

func (l *lowering) variable(t types.Type) operand {
	name := l.fresh("t")
	l.emit("var %s %s", name, l.typ(t))
	return operand{name, t}
}

func (l *lowering) temporary(x operand) operand {
	if x.isNil() {
		return x
	}
	held := l.variable(x.typ)
	l.store(held, x)
	return held
}

// store has parentheses, without which yaegi computes the value in its destination, or puts it in that one's place.
func (l *lowering) store(place, x operand) { l.emit("%s = (%s)", place.text, l.convert(x, place.typ)) }

// function gives the heading and the body. A receiver becomes the first parameter.
func (l *lowering) function(declared *types.Signature, body *ast.BlockStmt) string {
	parameters := slices.Collect(declared.Params().Variables())
	if declared.Recv() != nil {
		parameters = slices.Insert(parameters, 0, declared.Recv())
	}
	var names []string
	for _, parameter := range parameters {
		names = append(names, l.name(parameter))
	}
	whole := types.NewSignatureType(nil, nil, nil, l.concreteTuple(types.NewTuple(parameters...)), l.concreteTuple(declared.Results()), declared.Variadic())
	return fmt.Sprintf("%s { %s }", l.heading(whole, names), l.body(declared, body, func() { l.statements(body.List) }))
}

// body keeps results in variables of its own where they have names or may outlast a return: yaegi's are the caller's.
func (l *lowering) body(declared *types.Signature, code ast.Node, statements func()) string {
	outer := l.frame
	defer func() { l.frame = outer }()
	l.frame = &frame{info: outer.info, arguments: outer.arguments, globals: outer.globals, signature: declared, labels: map[types.Object]*label{}}
	defers, indirect := false, declared.Results().Len() > 0 && declared.Results().At(0).Name() != ""
	ast.Inspect(code, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.DeferStmt:
			defers, indirect = true, true
		case *ast.RangeStmt:
			indirect = indirect || is[*types.Signature](l.typeOf(node.X))
		}
		_, inner := node.(*ast.FuncLit)
		return !inner
	})
	if !indirect {
		return l.capture(statements)
	}
	return l.capture(func() {
		for result := range declared.Results().Variables() {
			l.returned = append(l.returned, l.declare(result))
		}
		if l.exit = l.newLabel(); defers {
			t := l.Types.Mirror.Type(reflect.TypeFor[boxed.Deferred]())
			l.deferred = "&" + l.variable(t).text
		}
		text := l.capture(func() { l.block(statements); l.place(l.exit) })
		if defers {
			text = fmt.Sprintf("%s(%s, func() { %s }); ", l.native("run", (*boxed.Deferred).Run), l.deferred, text)
		}
		l.emit("%sreturn %s", text, strings.TrimSuffix(l.argumentList(l.returned, false), ")"))
	})
}

func (l *lowering) block(statements func()) { l.emit("{ %s }", l.capture(statements)) }

func (l *lowering) statements(list []ast.Stmt) {
	for _, s := range list {
		for labeled, ok := s.(*ast.LabeledStmt); ok; labeled, ok = labeled.Stmt.(*ast.LabeledStmt) {
			l.labels[l.info.Defs[labeled.Label]] = l.newLabel()
		}
	}
	for _, s := range list {
		l.statement(s)
	}
}

func (l *lowering) statement(s ast.Stmt) {
	if s != nil {
		l.out.WriteString(l.mark(s.Pos()))
	}
	switch s := s.(type) {
	case nil, *ast.EmptyStmt:
	case *ast.BlockStmt:
		l.block(func() { l.statements(s.List) })
	case *ast.ExprStmt:
		if _, isCall := ast.Unparen(s.X).(*ast.CallExpr); isCall && is[*types.Tuple](l.typeOf(s.X)) {
			l.emit("%s", l.value(s.X).text)
		} else {
			l.temporary(l.value(s.X))
		}
	case *ast.DeclStmt:
		l.declarations(s.Decl.(*ast.GenDecl))
	case *ast.AssignStmt:
		if s.Tok == token.ASSIGN || s.Tok == token.DEFINE {
			l.assign(s.Lhs, s.Rhs)
		} else {
			l.update(s.Lhs[0], s.Tok-token.ADD_ASSIGN+token.ADD, func(types.Type) operand { return l.value(s.Rhs[0]) })
		}
	case *ast.IncDecStmt:
		l.update(s.X, map[token.Token]token.Token{token.INC: token.ADD, token.DEC: token.SUB}[s.Tok], l.one)
	case *ast.SendStmt:
		channel := l.temporary(l.value(s.Chan))
		l.emit("%s <- %s", channel.text, l.temporary(operand{l.valueAs(s.Value, elemOf(channel.typ)), elemOf(channel.typ)}).text)
	case *ast.GoStmt:
		l.emit("go %s()", l.temporary(operand{l.closure(operand{"func() { " + l.later(s.Call) + " }", thunkType}), thunkType}).text)
	case *ast.DeferStmt:
		l.emit("%s(%s, func() { %s })", l.native("defer", (*boxed.Deferred).Add), l.deferred, l.later(s.Call))
	case *ast.ReturnStmt:
		l.returns(s.Results)
	default:
		l.control(s, nil)
	}
}

// later evaluates the parts of a call, and gives the statement that makes it.
func (l *lowering) later(e *ast.CallExpr) string {
	call := l.call(e, l.temporary)
	return l.capture(func() { l.results(l.mark(e.Pos())+call, asTuple(l.typeOf(e))) })
}

func (l *lowering) declarations(decl *ast.GenDecl) {
	for _, spec := range decl.Specs {
		if _, isType := spec.(*ast.TypeSpec); isType && len(l.arguments) > 0 {
			l.refuse("a type inside a generic function %s; declare it outside", Unsupported)
		}
		if spec, ok := spec.(*ast.ValueSpec); ok && decl.Tok == token.VAR {
			var names []ast.Expr
			for _, name := range spec.Names {
				if names = append(names, name); spec.Values == nil && name.Name != "_" {
					l.store(l.declare(l.info.Defs[name]), operand{typ: types.Typ[types.UntypedNil]})
				}
			}
			if spec.Values != nil {
				l.assign(names, spec.Values)
			}
		}
	}
}

// declare gives a variable new storage each time that it is reached.
func (l *lowering) declare(object types.Object) operand {
	v := operand{l.name(object), l.concrete(object.Type())}
	if _, global := l.globals[object]; !global {
		l.emit("var %s %s", v.text, l.typ(v.typ))
	}
	return v
}

// destination gives what an assignment stores into, with no text for a blank.
func (l *lowering) destination(e ast.Expr, keep hold) operand {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if e.Name == "_" {
			return operand{}
		} else if object := l.info.Defs[e]; object != nil {
			return l.declare(object)
		}
		return l.value(e)
	case *ast.IndexExpr:
		if is[*types.Map](l.typeOf(e.X)) {
			m := keep.apply(l.value(e.X))
			key := keep.apply(operand{l.valueAs(e.Index, keyOf(m.typ)), keyOf(m.typ)})
			return operand{fmt.Sprintf("%s%s[%s]", l.mark(e.Pos()), m.text, key.text), elemOf(m.typ)}
		}
	case *ast.StarExpr:
		return operand{l.mark(e.Pos()) + "*" + keep.apply(l.value(e.X)).text, l.typeOf(e)}
	}
	x := l.value(e)
	if keep != nil {
		x.text = "*" + keep(operand{"&" + x.text, types.NewPointer(x.typ)}).text
	}
	return x
}

func (l *lowering) assign(left, right []ast.Expr) {
	var keep hold
	if len(left) > 1 {
		keep = l.temporary
	}
	places := make([]operand, len(left))
	for i, e := range left {
		places[i] = l.destination(e, keep)
	}
	l.storeAll(places, l.operands(right, keep))
}

func (l *lowering) storeAll(places, values []operand) {
	for i, place := range places {
		if place.text == "" {
			l.temporary(values[i])
		} else {
			l.store(place, values[i])
		}
	}
}

func (l *lowering) update(e ast.Expr, op token.Token, right func(types.Type) operand) {
	if index, ok := ast.Unparen(e).(*ast.IndexExpr); ok && is[*types.Map](l.typeOf(index.X)) {
		place := l.destination(e, l.temporary)
		x := l.temporary(right(place.typ))
		l.store(place, operand{l.binary(place, op, x), place.typ})
		return
	}
	place := l.destination(e, nil)
	l.emit("%s %s= (%s)", place.text, op, right(place.typ).text)
}

func (l *lowering) returns(results []ast.Expr) {
	var keep hold
	if len(results) > 1 {
		keep = l.temporary
	}
	values := l.operands(results, keep)
	if l.exit != nil {
		l.storeAll(l.returned[:len(values)], values)
		l.jump(l.exit)
		return
	}
	var texts []string
	for i, x := range values {
		t := l.concrete(l.signature.Results().At(i).Type())
		if is[*types.Signature](t) { // yaegi cannot return a literal in parentheses
			x = l.temporary(x)
		}
		texts = append(texts, "("+l.convert(x, t)+")")
	}
	l.emit("return %s", strings.Join(texts, ", "))
}
