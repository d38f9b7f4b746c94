package repl

import (
	"fmt"
	"go/ast"
	"slices"
	"strings"

	"github.com/traefik/yaegi/interp"
)

// compileAST cures `range n` for an int that came from native code, on which yaegi panics without a place.
// Every range that may be one is passed through the prelude's _count, and those that the compiler refuses
// as no int are put back.
func (r *REPL) compileAST(root ast.Node) (*interp.Program, error) {
	var loops []*ast.RangeStmt
	for node := range ast.Preorder(root) {
		if loop, ok := node.(*ast.RangeStmt); ok && loop.Value == nil {
			loops = append(loops, loop)
		}
	}
	if loops == nil {
		return r.yaegi.CompileAST(root)
	}
	undo := r.save()
	program, err := r.tryCompile(root)
	if err == nil || !strings.Contains(err.Error(), "nil type") {
		return program, err
	}
	for _, loop := range loops {
		loop.X = call(ident("_count", loop.Range), loop.X)
	}
	for {
		undo()
		if program, err = r.tryCompile(root); err == nil {
			return program, nil
		}
		refused := slices.IndexFunc(loops, func(loop *ast.RangeStmt) bool {
			at := r.yaegi.FileSet().Position(loop.X.(*ast.CallExpr).Args[0].Pos())
			return strings.Contains(err.Error(), at.String()+": cannot ")
		})
		if refused < 0 {
			return nil, err
		}
		loops[refused].X = loops[refused].X.(*ast.CallExpr).Args[0]
		loops = slices.Delete(loops, refused, refused+1)
	}
}

func (r *REPL) tryCompile(root ast.Node) (program *interp.Program, err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("this code %s (%v)", unsupported, failure)
		}
	}()
	return r.yaegi.CompileAST(root)
}
