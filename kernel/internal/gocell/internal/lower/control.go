package lower

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"fhelab/kernel/internal/gocell/internal/boxed"
)

// label is a place to go to, in the function itself or in the body of a range over a function.
type label struct {
	name  string
	yield *yield
}

// target is where break, continue and fallthrough lead from inside a statement.
type target struct {
	named types.Object
	to    map[token.Token]*label
}

func (l *lowering) newLabel() *label { return &label{l.fresh("L"), l.yield} }

func (l *lowering) place(at *label) { l.emit("%s: {}", at.name) }

func (l *lowering) jump(to *label) {
	if to.yield == l.yield {
		l.emit("goto %s", to.name)
		return
	}
	l.yield.exits = append(l.yield.exits, to)
	l.emit("%s = %d; return false", l.yield.chosen, len(l.yield.exits))
}

func (l *lowering) jumpIf(condition string, to *label) {
	l.emit("if (%s) { %s }", condition, l.capture(func() { l.jump(to) }))
}

// inside lowers statements from which branches lead to the given labels.
func (l *lowering) inside(named types.Object, to map[token.Token]*label, list []ast.Stmt) {
	l.targets = append(l.targets, target{named, to})
	l.block(func() { l.statements(list) })
	l.targets = l.targets[:len(l.targets)-1]
}

func (l *lowering) control(s ast.Stmt, named types.Object) {
	switch s := s.(type) {
	case *ast.LabeledStmt:
		object := l.info.Defs[s.Label]
		if l.labels[object] == nil {
			l.labels[object] = l.newLabel()
		}
		switch l.place(l.labels[object]); s.Stmt.(type) {
		case *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
			l.control(s.Stmt, object)
		default:
			l.statement(s.Stmt)
		}
	case *ast.BranchStmt:
		l.branch(s)
	case *ast.IfStmt:
		l.statement(s.Init)
		l.emit("if (%s) { %s } else { %s }", l.value(s.Cond).text, l.capture(func() { l.statements(s.Body.List) }), l.capture(func() { l.statement(s.Else) }))
	case *ast.ForStmt:
		l.threePart(s, named)
	case *ast.RangeStmt:
		l.ranged(s, named)
	case *ast.SwitchStmt:
		l.valueSwitch(s, named)
	case *ast.TypeSwitchStmt:
		l.typeSwitch(s, named)
	case *ast.SelectStmt:
		l.selects(s, named)
	default:
		panic(fmt.Sprintf("%T", s))
	}
}

func (l *lowering) branch(s *ast.BranchStmt) {
	if s.Tok == token.GOTO {
		l.jump(l.labels[l.info.Uses[s.Label]])
		return
	}
	for _, t := range slices.Backward(l.targets) {
		if t.to[s.Tok] != nil && (s.Label == nil || t.named == l.info.Uses[s.Label]) {
			l.jump(t.to[s.Tok])
			return
		}
	}
}

// clause is one way through a switch or a select.
type clause struct {
	tests func(to *label) // nil for the default
	enter func()          // may be nil
	body  []ast.Stmt
}

func (l *lowering) choose(named types.Object, clauses []clause) {
	starts := make([]*label, len(clauses)+1)
	for i := range starts {
		starts[i] = l.newLabel()
	}
	end := starts[len(clauses)]
	otherwise := end
	for i, c := range clauses {
		if c.tests == nil {
			otherwise = starts[i]
		} else {
			c.tests(starts[i])
		}
	}
	l.jump(otherwise)
	for i, c := range clauses {
		if l.place(starts[i]); c.enter != nil {
			c.enter()
		}
		l.inside(named, map[token.Token]*label{token.BREAK: end, token.FALLTHROUGH: starts[i+1]}, c.body)
		l.jump(end)
	}
	l.place(end)
}

// cases makes the clauses of a switch.
func (l *lowering) cases(body *ast.BlockStmt, matches func(ast.Expr) string) (clauses []clause) {
	for _, s := range body.List {
		written := s.(*ast.CaseClause)
		c := clause{body: written.Body}
		if written.List != nil {
			c.tests = func(to *label) {
				for _, e := range written.List {
					l.jumpIf(matches(e), to)
				}
			}
		}
		clauses = append(clauses, c)
	}
	return clauses
}

func (l *lowering) valueSwitch(s *ast.SwitchStmt, named types.Object) {
	l.statement(s.Init)
	matches := func(e ast.Expr) string {
		return l.equal(operand{l.constant(constant.MakeBool(true), boolType), boolType}, l.value(e))
	}
	if s.Tag != nil {
		tag := l.temporary(l.value(s.Tag))
		matches = func(e ast.Expr) string { return l.equal(tag, l.value(e)) }
	}
	l.choose(named, l.cases(s.Body, matches))
}

func (l *lowering) typeSwitch(s *ast.TypeSwitchStmt, named types.Object) {
	l.statement(s.Init)
	var guard ast.Expr
	if definition, ok := s.Assign.(*ast.AssignStmt); ok {
		guard = definition.Rhs[0]
	} else {
		guard = s.Assign.(*ast.ExprStmt).X
	}
	x := l.temporary(l.value(ast.Unparen(guard).(*ast.TypeAssertExpr).X))
	clauses := l.cases(s.Body, func(e ast.Expr) string {
		if l.info.Types[e].IsNil() {
			return l.equal(x, l.value(e))
		}
		return l.holds(x.text, l.typeOf(e))
	})
	for i, written := range s.Body.List {
		if object := l.info.Implicits[written]; object != nil {
			clauses[i].enter = func() {
				v := l.declare(object)
				l.store(v, operand{l.fromAny(x.text, v.typ), v.typ})
			}
		}
	}
	l.choose(named, clauses)
}

func (l *lowering) selects(s *ast.SelectStmt, named types.Object) {
	var parts []operand // for each case its channel, whether it sends, and what
	var clauses []clause
	var outcome []operand
	for _, written := range s.Body.List {
		comm, c, index := written.(*ast.CommClause).Comm, clause{body: written.(*ast.CommClause).Body}, len(parts)/3
		if comm != nil {
			c.tests = func(to *label) { l.jumpIf(fmt.Sprintf("%s == %d", outcome[0].text, index), to) }
		}
		var receive ast.Expr
		switch comm := comm.(type) {
		case *ast.SendStmt:
			channel := l.value(comm.Chan)
			sent := operand{l.valueAs(comm.Value, elemOf(channel.typ)), elemOf(channel.typ)}
			parts = append(parts, channel, operand{"true", boolType}, sent)
		case *ast.ExprStmt:
			receive = comm.X
		case *ast.AssignStmt:
			receive = comm.Rhs[0]
			c.enter = func() {
				t := elemOf(l.typeOf(ast.Unparen(receive).(*ast.UnaryExpr).X))
				l.assignTo(comm.Lhs, operand{l.fromAny(outcome[1].text, t), t}, outcome[2])
			}
		}
		if receive != nil {
			parts = append(parts, l.value(ast.Unparen(receive).(*ast.UnaryExpr).X), operand{"false", boolType}, operand{"false", boolType})
		}
		clauses = append(clauses, c)
	}
	results := types.NewTuple(types.NewParam(0, nil, "", intType), types.NewParam(0, nil, "", anyType), types.NewParam(0, nil, "", boolType))
	outcome = l.results(fmt.Sprintf("%s(%s, %t)", l.native("select", l.runSelect), l.anySlice(parts), len(clauses) > len(parts)/3), results)
	l.choose(named, clauses)
}

func (p *Program) runSelect(parts []any, hasDefault bool) (chosen int, received any, ok bool) {
	var cases []reflect.SelectCase
	for part := range slices.Chunk(parts, 3) {
		c := reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(boxed.Raw(part[0]))}
		if part[1].(bool) {
			sent := reflect.New(c.Chan.Type().Elem())
			boxed.Store(sent.Interface(), part[2])
			c.Dir, c.Send = reflect.SelectSend, sent.Elem()
		}
		cases = append(cases, c)
	}
	last := reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(p.Wake)}
	if hasDefault {
		last = reflect.SelectCase{Dir: reflect.SelectDefault}
	}
	chosen, value, ok := reflect.Select(append(cases, last))
	if ok {
		received = value.Interface()
	}
	return chosen, received, ok
}

// assignTo stores as many of the values as there are expressions that are not nil.
func (l *lowering) assignTo(left []ast.Expr, values ...operand) {
	var keep hold
	if len(left) > 1 {
		keep = l.temporary
	}
	var places, used []operand
	for i, e := range left {
		if e != nil {
			if place := l.destination(e, keep); place.text != "" {
				places, used = append(places, place), append(used, values[i])
			}
		}
	}
	l.storeAll(places, used)
}
