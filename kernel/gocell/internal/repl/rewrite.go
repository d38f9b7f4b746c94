package repl

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"github.com/traefik/yaegi/interp"
	"golang.org/x/tools/go/ast/astutil"
)

// prelude backs min, max and range. The comparison of b with itself passes a NaN on, as Go does.
const prelude = `
type _ordered interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64 | ~string
}
func _min[T _ordered](a, b T) T { if b < a || b != b { return b }; return a }
func _max[T _ordered](a, b T) T { if b > a || b != b { return b }; return a }
func _count(n int) int { return n }
`

// rewrite replaces what yaegi lacks or gets wrong, and refuses what it would silently misread.
func (r *REPL) rewrite(root ast.Node) (err error) {
	own := boundNames(root)
	builtin := func(name string) bool { return !own[name] && !r.globals().has(name) }
	astutil.Apply(root, nil, func(at *astutil.Cursor) bool {
		switch node := at.Node().(type) {
		case *ast.CallExpr:
			name, ok := node.Fun.(*ast.Ident)
			switch {
			case !ok || !builtin(name.Name) || len(node.Args) == 0:
			case (name.Name == "min" || name.Name == "max") && node.Ellipsis.IsValid():
				err = r.errorAt(node.Ellipsis, name.Name+" takes single values, not a slice")
			case name.Name == "min" || name.Name == "max":
				at.Replace(r.extremum(name, node.Args))
			case name.Name == "clear":
				node.Fun = native("Clear", name.Pos())
			case name.Name == "new" && r.isValue(node.Args[0]):
				err = r.errorAt(node.Pos(), "new of a value "+unsupported+"; declare a variable and take its address")
			}
		case *ast.SelectorExpr:
			if method := r.methodExpression(node); method.IsValid() {
				name := strings.ReplaceAll("M_"+types.ExprString(node), ".", "_")
				err = r.yaegi.Use(interp.Exports{supportPackage + "/" + supportPackage: {name: method}})
				at.Replace(native(name, node.Pos()))
			}
		case *ast.FuncDecl:
			returnTogether(node.Type, node.Body)
		case *ast.FuncLit:
			returnTogether(node.Type, node.Body)
		case *ast.AssignStmt:
			defineTogether(at, node)
			// yaegi stores a bare call, receive or literal at once, and drops the other values.
			for i, value := range node.Rhs {
				switch value.(type) {
				case *ast.CallExpr, *ast.UnaryExpr, *ast.CompositeLit:
					if len(node.Rhs) > 1 {
						node.Rhs[i] = &ast.ParenExpr{Lparen: value.Pos(), X: value, Rparen: value.End()}
					}
				}
			}
		case *ast.ReturnStmt:
			var before []ast.Stmt
			for i, result := range node.Results {
				if receive, ok := ast.Unparen(result).(*ast.UnaryExpr); ok && receive.Op == token.ARROW {
					name := fmt.Sprint("_received", i)
					before = append(before, assignment(ident(name, result.Pos()), token.DEFINE, result))
					node.Results[i] = ident(name, result.Pos())
				}
			}
			if before != nil {
				at.Replace(&ast.BlockStmt{Lbrace: node.Pos(), List: append(before, node)})
			}
		case *ast.ValueSpec: // yaegi computes 1<<63 as an int whatever the declared type
			if name, ok := node.Type.(*ast.Ident); ok && (name.Name == "uint64" || name.Name == "uint") {
				for i, value := range node.Values {
					if c := literal(value); c != nil && c.Kind() == constant.Int && constant.Sign(c) >= 0 {
						node.Values[i] = &ast.BasicLit{ValuePos: value.Pos(), Kind: token.INT, Value: c.ExactString()}
					}
				}
			}
		}
		return err == nil
	})
	return err
}

// methodExpression gives the function that package.Type.Method stands for, or the zero Value.
func (r *REPL) methodExpression(e *ast.SelectorExpr) reflect.Value {
	receiver, ok := e.X.(*ast.SelectorExpr)
	if !ok {
		return reflect.Value{}
	}
	name := types.ExprString(receiver.X)
	symbol := r.universe().get(name)
	if !symbol.IsValid() || r.globals().has(name) {
		return reflect.Value{}
	}
	member := r.packages[r.describe(name, symbol).pkg].Symbols[receiver.Sel.Name]
	if !isNativeType(member) {
		return reflect.Value{}
	}
	method, _ := member.Type().Elem().MethodByName(e.Sel.Name)
	return method.Func
}

func isNativeType(member reflect.Value) bool {
	return member.Kind() == reflect.Pointer && !member.CanAddr() && member.IsNil()
}

// boundNames lists the names that the code binds anywhere, without regard to scope.
func boundNames(root ast.Node) map[string]bool {
	names := map[string]bool{}
	for node := range ast.Preorder(root) {
		switch node := node.(type) {
		case *ast.FuncDecl:
			names[funcName(node)] = true
		case *ast.AssignStmt:
			for i, left := range node.Lhs {
				if name, ok := left.(*ast.Ident); ok && i < len(node.Rhs) {
					if _, isFunc := node.Rhs[i].(*ast.FuncLit); isFunc {
						names[name.Name] = true
					}
				}
			}
		case *ast.Field:
			if _, isFunc := node.Type.(*ast.FuncType); isFunc {
				for _, name := range node.Names {
					names[name.Name] = true
				}
			}
		}
	}
	return names
}

func (r *REPL) isValue(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.BasicLit, *ast.BinaryExpr, *ast.UnaryExpr, *ast.CallExpr, *ast.CompositeLit:
		return true
	case *ast.Ident:
		symbol := r.globals().get(e.Name)
		return e.Name == "true" || e.Name == "false" || symbol.IsValid() && kindOf(symbol) != "type"
	}
	return false
}

// literal gives the value of an expression made of literals alone, or nil.
func literal(e ast.Expr) constant.Value {
	for node := range ast.Preorder(e) {
		if _, ok := node.(*ast.Ident); ok {
			return nil
		}
	}
	result, err := types.Eval(token.NewFileSet(), nil, token.NoPos, types.ExprString(e))
	if err != nil {
		return nil
	}
	return result.Value
}

// extremum folds min or max into calls of the prelude. Yaegi infers the type from the first argument,
// so constants go last, and among them fractions first.
func (r *REPL) extremum(name *ast.Ident, args []ast.Expr) ast.Expr {
	rank := func(e ast.Expr) int {
		if c := literal(e); c != nil && c.Kind() == constant.Float {
			return 2
		} else if c != nil {
			return 3
		}
		if id, ok := e.(*ast.Ident); ok && r.globals().has(id.Name) && kindOf(r.globals().get(id.Name)) == "const" {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(args, func(a, b ast.Expr) int { return rank(a) - rank(b) })
	result := args[0]
	if rank(result) >= 2 { // all are literals
		beats := map[string]token.Token{"min": token.LSS, "max": token.GTR}[name.Name]
		for _, arg := range args[1:] {
			if constant.Compare(literal(arg), beats, literal(result)) {
				result = arg
			}
		}
		if rank(args[0]) == 2 && rank(result) == 3 {
			return call(ident("float64", name.Pos()), result)
		}
		return result
	}
	for _, arg := range args[1:] {
		result = call(ident("_"+name.Name, name.Pos()), result, arg)
	}
	return result
}

func ident(name string, pos token.Pos) *ast.Ident { return &ast.Ident{Name: name, NamePos: pos} }

func native(name string, pos token.Pos) ast.Expr {
	return &ast.SelectorExpr{X: ident(supportPackage, pos), Sel: ident(name, pos)}
}

func call(function ast.Expr, args ...ast.Expr) *ast.CallExpr {
	return &ast.CallExpr{Fun: function, Lparen: function.Pos(), Args: args}
}

func assignment(left ast.Expr, op token.Token, right ast.Expr) ast.Stmt {
	return &ast.AssignStmt{Lhs: []ast.Expr{left}, Tok: op, TokPos: left.Pos(), Rhs: []ast.Expr{right}}
}

func block(statement ast.Stmt) *ast.BlockStmt {
	return &ast.BlockStmt{Lbrace: statement.Pos(), List: []ast.Stmt{statement}}
}
