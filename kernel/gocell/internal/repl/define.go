package repl

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
)

// inferredType stands for the type of the variable that is being declared.
const inferredType = "_inferred"

// define declares variables under temporary names, so that the right side still sees the old ones.
// One that keeps its type also keeps its storage, which earlier functions and closures refer to.
func (c *compiler) define(s ast.Stmt, idents []*ast.Ident) error {
	var names, replaced []string
	for _, id := range idents {
		names = append(names, id.Name)
		if id.Name != "_" {
			c.temporaries++
			id.Name = fmt.Sprintf("_%d_%s", c.temporaries, id.Name)
		}
	}
	if err := c.addDefinition(s, idents); err != nil {
		return err
	}
	globals := c.globals()
	for i, id := range idents {
		name := names[i]
		if name == "_" {
			continue
		}
		old, symbol := globals.get(name), globals.get(id.Name)
		if !symbol.IsValid() {
			return c.explain(errors.New("this declaration "+unsupported), s, id.Pos())
		}
		settle(symbol)
		if old.IsValid() && kindOf(old) == "var" && sameType(old, symbol) {
			if err := c.add(block(assignment(ident(name, id.Pos()), token.ASSIGN, ident(id.Name, id.Pos())))); err != nil {
				return err
			}
		} else {
			globals.set(name, symbol)
			if old.IsValid() {
				replaced = append(replaced, name)
			}
		}
		globals.remove(id.Name)
		delete(c.declarations, name)
	}
	c.refresh(replaced, nil)
	return nil
}

// addDefinition compiles a := or a var. Outside a function yaegi guesses types by rules that know neither
// native slices nor `v, ok := m[k]`. So the statement is compiled once inside a function, for its types alone,
// and then becomes a declaration of those types and an assignment.
func (c *compiler) addDefinition(s ast.Stmt, names []*ast.Ident) error {
	values := untypedValues(s)
	if values == nil {
		return c.add(block(s))
	}
	for _, value := range values {
		if name, ok := value.(*ast.Ident); ok && name.Name == "nil" {
			return c.errorAt(name.Pos(), "nil has no type; declare the variable with var and a type")
		}
	}
	var left []ast.Expr
	for _, name := range names {
		left = append(left, name)
	}
	statement := &ast.AssignStmt{Lhs: left, Tok: token.DEFINE, TokPos: s.Pos(), Rhs: values}
	if err := c.add(inFunction(statement)); err != nil {
		return err
	}
	last := len(c.units) - 1
	trial := c.units[last].program
	c.units = c.units[:last]
	for _, name := range names {
		if name.Name == "_" {
			continue
		}
		if !c.nameType(inferredType, trial, name.Name) {
			return c.errorAt(name.Pos(), "the right side gives this variable no value")
		}
		spec := &ast.ValueSpec{Names: []*ast.Ident{name}, Type: ident(inferredType, name.Pos())}
		if err := c.add(block(variable(spec))); err != nil {
			return err
		}
		settle(c.globals().get(name.Name))
	}
	statement.Tok = token.ASSIGN
	return c.add(inFunction(statement))
}

// untypedValues gives the right side of a definition, or nil if it spells out its type.
func untypedValues(s ast.Stmt) (values []ast.Expr) {
	if short, ok := s.(*ast.AssignStmt); ok {
		values = short.Rhs
	} else if spec := s.(*ast.DeclStmt).Decl.(*ast.GenDecl).Specs[0].(*ast.ValueSpec); spec.Type == nil {
		values = spec.Values
	}
	if len(values) == 1 {
		switch values[0].(type) {
		case *ast.BasicLit, *ast.FuncLit, *ast.CompositeLit:
			return nil
		}
	}
	return values
}

func variable(spec ast.Spec) ast.Stmt {
	return &ast.DeclStmt{Decl: &ast.GenDecl{Tok: token.VAR, TokPos: spec.Pos(), Specs: []ast.Spec{spec}}}
}
