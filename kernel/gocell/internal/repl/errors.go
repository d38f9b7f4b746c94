package repl

import (
	"errors"
	"fmt"
	"go/ast"
	"go/scanner"
	"go/token"
	"regexp"
	"strconv"
	"strings"
)

const unsupported = "is not available in Go cells"

// Site is a place in a cell. Line and Column count from 1, Column in bytes.
type Site struct {
	Name         string
	Line, Column int
	Text         string // the whole line
}

type siteError struct {
	Site
	message string
}

func (e *siteError) Error() string {
	if e.Line == 0 {
		return "error: " + e.message
	}
	indent := strings.Map(func(r rune) rune {
		if r == '\t' {
			return r
		}
		return ' '
	}, e.Text[:e.Column-1])
	return fmt.Sprintf("%s:%d:%d: error: %s\n%s\n%s^", e.Name, e.Line, e.Column, e.message, e.Text, indent)
}

type source struct {
	name  string
	lines []string
}

func (r *REPL) site(at token.Position) Site {
	found, ok := r.sources.Load(at.Filename)
	if !ok {
		return Site{}
	}
	cell := found.(source)
	if at.Line > len(cell.lines) { // the brace that closes the wrapping
		at.Line, at.Column = len(cell.lines), len(cell.lines[len(cell.lines)-1])+1
	}
	text := cell.lines[at.Line-1]
	return Site{cell.name, at.Line, max(1, min(at.Column, len(text)+1)), text}
}

// Site gives the operation that is executing: seen from native code, the call that reached it. While
// several goroutines interpret, it may be another one's.
func (r *REPL) Site() Site {
	return r.site(r.yaegi.FileSet().Position(token.Pos(r.position.Load())))
}

func (r *REPL) errorAt(pos token.Pos, message string) error {
	return &siteError{r.site(r.yaegi.FileSet().Position(pos)), message}
}

func (r *REPL) syntaxError(err error) error {
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		return &siteError{r.site(list[0].Pos), list[0].Msg}
	}
	return err
}

// explain places and rewords an error from compiling root.
func (r *REPL) explain(err error, root ast.Node, fallback token.Pos) error {
	if _, placed := errors.AsType[*siteError](err); placed {
		return err
	}
	files := r.yaegi.FileSet()
	e := &siteError{r.site(files.Position(fallback)), err.Error()}
	position := regexp.MustCompile(`^(?:(\S+):)?(\d+):(\d+): `)
	for m := position.FindStringSubmatch(e.message); m != nil; m = position.FindStringSubmatch(e.message) {
		line, _ := strconv.Atoi(m[2])
		column, _ := strconv.Atoi(m[3])
		if site := r.site(token.Position{Filename: m[1], Line: line, Column: column}); site.Line > 0 {
			e.Site = site
		}
		e.message = e.message[len(m[0]):]
	}
	e.message = regexp.MustCompile(`\b_\d+_`).ReplaceAllString(e.message, "")
	if strings.Contains(e.message, "definition loop") {
		if name := r.firstUndefined(root); name != nil {
			return r.errorAt(name.Pos(), "undefined: "+name.Name)
		}
	}
	for node := range ast.Preorder(root) {
		if node == nil || files.Position(node.Pos()).Line != e.Line && !strings.Contains(e.message, unsupported) {
			continue
		}
		switch node := node.(type) {
		case *ast.RangeStmt:
			if strings.Contains(e.message, "nil type") || strings.Contains(e.message, "nil pointer") {
				return r.errorAt(node.X.Pos(), "range over a function, or over an integer that is not an int, "+unsupported+"; write a three-part for loop")
			}
		case *ast.SelectorExpr:
			if x, ok := node.X.(*ast.Ident); ok && (x.Name == "slices" || x.Name == "maps" || x.Name == "iter") && !r.globals().has(x.Name) {
				return r.errorAt(node.Pos(), fmt.Sprintf("this use of %s.%s %s (%s); give type arguments, or use package sort or a loop",
					x.Name, node.Sel.Name, unsupported, e.message))
			}
		}
	}
	return e
}

// firstUndefined finds the name behind a "definition loop", yaegi's word for an unknown name in a declaration.
func (r *REPL) firstUndefined(root ast.Node) (found *ast.Ident) {
	var visit func(ast.Node) bool
	visit = func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncLit, *ast.FuncDecl, *ast.StructType:
			return false
		case *ast.SelectorExpr:
			ast.Inspect(node.X, visit)
			return false
		case *ast.KeyValueExpr:
			ast.Inspect(node.Value, visit)
			return false
		case *ast.Ident:
			if found == nil && node.Name[0] != '_' && !isDefined(r.globals().get(node.Name)) && !r.universe().has(node.Name) {
				found = node
			}
		}
		return true
	}
	ast.Inspect(root, visit)
	return found
}
