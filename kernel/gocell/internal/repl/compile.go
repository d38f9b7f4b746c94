package repl

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/traefik/yaegi/interp"
)

// A unit is a compiled piece of a cell, with the way back to the names before it.
type unit struct {
	program *interp.Program
	undo    func()
}

// compiler turns a whole cell into units before any runs, so that a cell with an error does nothing.
type compiler struct {
	*REPL
	units   []unit
	undo    func()          // to the state before the current group
	pending map[string]bool // what the cell has yet to declare
}

func (r *REPL) save() func() {
	globals, universe, declarations := r.globals().save(), r.universe().save(), maps.Clone(r.declarations)
	return func() {
		globals()
		universe()
		r.declarations = maps.Clone(declarations)
	}
}

func (r *REPL) compile(chunks []*chunk) ([]unit, error) {
	c := &compiler{REPL: r, pending: map[string]bool{}}
	for _, piece := range chunks {
		for _, name := range piece.declares {
			c.pending[name] = true
		}
	}
	hasMain := c.pending["main"] && !slices.ContainsFunc(chunks, func(p *chunk) bool { return !p.isDecl && p.mentions["main"] })
	for _, group := range order(chunks) {
		c.undo = r.save()
		var err error
		switch first := group[0]; {
		case first.first == token.IMPORT:
			err = c.imports(first)
		case first.isDecl:
			err = c.declare(group)
		default:
			err = c.statement(first, first == chunks[len(chunks)-1])
		}
		if err != nil {
			return nil, err
		}
	}
	if hasMain {
		if err := c.statement(&chunk{text: "main()"}, false); err != nil {
			return nil, err
		}
	}
	return c.units, nil
}

func (c *compiler) add(node ast.Node) (err error) {
	_, statements := node.(*ast.BlockStmt)
	at := node.Pos()
	if file, ok := node.(*ast.File); ok {
		at = file.Decls[0].Pos()
	}
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("this code %s (%v)", unsupported, failure)
		}
		if err != nil {
			err = c.explain(err, node, at)
		}
	}()
	for n := range ast.Preorder(node) { // yaegi would run a func main after every later cell
		if name, ok := n.(*ast.Ident); ok && name.Name == "main" && name.Pos() >= at {
			name.Name = "_main"
		}
	}
	if err := c.rewrite(node); err != nil {
		return err
	}
	program, err := c.compileAST(node)
	if err != nil {
		return err
	}
	c.track(program, statements)
	c.units = append(c.units, unit{program, c.undo})
	return nil
}

// imports binds packages for all later cells, where yaegi would bind them for one file, once.
func (c *compiler) imports(piece *chunk) error {
	file, err := parseDecls(c.yaegi.FileSet(), piece.text)
	if err != nil {
		return err
	}
	for _, spec := range file.Imports {
		importPath, _ := strconv.Unquote(spec.Path.Value)
		name, known := c.packageNames[importPath]
		if !known {
			return c.errorAt(spec.Path.Pos(), fmt.Sprintf("package %q %s; there are %s", importPath, unsupported,
				strings.Join(slices.Sorted(maps.Keys(c.packageNames))[1:], ", ")))
		}
		if spec.Name != nil {
			name = spec.Name.Name
		}
		if err := c.bindPackage(name, importPath); err != nil {
			return c.errorAt(spec.Pos(), err.Error())
		}
	}
	return nil
}

func (r *REPL) bindPackage(name, importPath string) error {
	if _, err := r.yaegi.Eval(fmt.Sprintf("import %s %q", name, importPath)); err != nil {
		return err
	}
	key := path.Join(name, interp.DefaultSourceName)
	r.universe().set(name, r.globals().get(key))
	r.globals().remove(key)
	r.globals().remove(name)
	return nil
}

func (c *compiler) declare(group []*chunk) error {
	var replaced []string
	for _, piece := range group {
		for _, name := range piece.declares {
			delete(c.pending, name)
			if c.declarations[name] != nil || c.globals().has(name) {
				replaced = append(replaced, name)
			}
		}
	}
	if err := c.addDeclarations(group); err != nil {
		return err
	}
	c.refresh(replaced, group)
	return nil
}

func (c *compiler) addDeclarations(group []*chunk) error {
	c.forgetInstances()
	var text strings.Builder
	for _, piece := range group {
		text.WriteString(piece.text + "\n")
		for _, name := range piece.declares {
			if receiver, method, ok := strings.Cut(name, "."); ok {
				c.globals().removeMethod(receiver, method)
			} else {
				c.globals().remove(name)
			}
			c.declarations[name] = piece
		}
	}
	file, err := parseDecls(c.yaegi.FileSet(), text.String())
	if err != nil {
		return err
	}
	return c.add(file)
}

// refresh compiles again the functions that use a replaced name, which would else keep the old one.
func (c *compiler) refresh(replaced []string, fresh []*chunk) {
	var stale []*chunk
	var names []string
	for i := 0; i < len(replaced); i++ {
		used := replaced[i][strings.Index(replaced[i], ".")+1:]
		for _, name := range slices.Sorted(maps.Keys(c.declarations)) {
			piece := c.declarations[name]
			if piece.first == token.FUNC && piece.mentions[used] && name != "init" && name != "main" && !c.pending[name] &&
				!slices.Contains(fresh, piece) && !slices.Contains(stale, piece) {
				stale, names, replaced = append(stale, piece), append(names, name), append(replaced, name)
			}
		}
	}
	if stale == nil {
		return
	}
	undo := c.save()
	for _, piece := range fresh { // these may call the stale ones in turn
		if piece.first == token.FUNC && piece.declares[0] != "init" {
			stale = append(stale, piece)
		}
	}
	if err := c.addDeclarations(stale); err != nil {
		undo()
		summary, _, _ := strings.Cut(err.Error(), "\n")
		fmt.Fprintf(c.stderr, "warning: the earlier %s stays in use by %s, since the new one does not fit: %s\n",
			replaced[0], strings.Join(names, ", "), summary)
	}
}

func (c *compiler) statement(piece *chunk, last bool) error {
	body, err := parseStatements(c.yaegi.FileSet(), piece.text)
	if err != nil {
		return err
	}
	switch s := body.List[0].(type) {
	case *ast.ExprStmt:
		if last && !isSilent(s.X) {
			if c.add(block(&ast.ExprStmt{X: call(native("Show", s.Pos()), s.X)})) == nil {
				return nil
			}
			c.undo()
			return c.statement(piece, false) // it has no value, or its error reads better without the wrapping
		}
		return c.add(block(s))
	case *ast.AssignStmt:
		if s.Tok != token.DEFINE {
			return c.add(block(s))
		}
		var names []*ast.Ident
		for _, left := range s.Lhs {
			name, ok := left.(*ast.Ident)
			if !ok {
				return c.errorAt(left.Pos(), "only names can stand left of :=")
			}
			names = append(names, name)
		}
		return c.define(s, names)
	case *ast.DeclStmt:
		for _, spec := range s.Decl.(*ast.GenDecl).Specs {
			if err := c.define(variable(spec), spec.(*ast.ValueSpec).Names); err != nil {
				return err
			}
		}
		return nil
	case *ast.DeferStmt, *ast.ReturnStmt:
		return c.errorAt(s.Pos(), "defer and return need a function around them")
	default:
		return c.add(inFunction(s))
	}
}

// isSilent reports whether a call is made for its effect alone.
func isSilent(e ast.Expr) bool {
	c, ok := e.(*ast.CallExpr)
	if !ok {
		return false
	}
	name := types.ExprString(c.Fun)
	return strings.HasPrefix(name, "fmt.Print") || strings.HasPrefix(name, "fmt.Fprint") || strings.HasPrefix(name, "os.Std") ||
		slices.Contains([]string{"clear", "close", "copy", "delete", "panic", "print", "println"}, name)
}

// inFunction makes the variables of a statement its own, rather than globals shared by all closures.
func inFunction(s ast.Stmt) *ast.BlockStmt {
	function := &ast.FuncLit{Type: &ast.FuncType{Func: s.Pos(), Params: &ast.FieldList{}}, Body: block(s)}
	return block(&ast.ExprStmt{X: call(function)})
}
