package repl

import (
	"fmt"
	"go/ast"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ast/astutil"
)

// Go computes all the values of a return or a := before it stores any; yaegi stores each as it comes.

// returnTogether passes the values of a function with several named results through variables of their own.
func returnTogether(signature *ast.FuncType, body *ast.BlockStmt) {
	if body == nil || signature.Results.NumFields() < 2 {
		return
	}
	var types []ast.Expr
	for _, field := range signature.Results.List {
		types = append(types, slices.Repeat([]ast.Expr{field.Type}, len(field.Names))...)
	}
	astutil.Apply(body, func(at *astutil.Cursor) bool {
		node, ok := at.Node().(*ast.ReturnStmt)
		if !ok || len(types) == 0 || len(node.Results) != len(types) {
			_, inner := at.Node().(*ast.FuncLit)
			return !inner
		}
		var before []ast.Stmt
		for i, result := range node.Results {
			if name, ok := result.(*ast.Ident); ok && name.Name == "nil" {
				continue
			}
			name := fmt.Sprint("_result", i)
			before = append(before, variable(&ast.ValueSpec{Names: []*ast.Ident{ident(name, result.Pos())}, Type: types[i], Values: []ast.Expr{result}}))
			node.Results[i] = ident(name, result.Pos())
		}
		at.Replace(&ast.BlockStmt{Lbrace: node.Pos(), List: append(before, node)})
		return false
	}, nil)
}

// defineTogether computes the values of a := beforehand, if one reads a name that stands earlier on the left.
func defineTogether(at *astutil.Cursor, s *ast.AssignStmt) {
	if s.Tok != token.DEFINE || at.Index() < 0 || len(s.Lhs) != len(s.Rhs) || !readsEarlierName(s) {
		return
	}
	for i, value := range s.Rhs {
		if name, ok := value.(*ast.Ident); literal(value) == nil && (!ok || name.Name != "nil") {
			name := fmt.Sprint("_value", s.Pos(), "_", i)
			at.InsertBefore(assignment(ident(name, value.Pos()), token.DEFINE, value))
			s.Rhs[i] = ident(name, value.Pos())
		}
	}
}

func readsEarlierName(s *ast.AssignStmt) bool {
	earlier := map[string]bool{}
	for i, value := range s.Rhs {
		for node := range ast.Preorder(value) {
			if name, ok := node.(*ast.Ident); ok && earlier[name.Name] {
				return true
			}
		}
		if name, ok := s.Lhs[i].(*ast.Ident); ok {
			earlier[name.Name] = true
		}
	}
	return false
}
