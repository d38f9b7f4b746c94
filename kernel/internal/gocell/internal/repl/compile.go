package repl

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A unit is a compiled statement of a cell, with the way back to the names before it.
type unit struct {
	function string
	undo     func()
}

// compiler turns a whole cell into units before any runs, so that a cell with an error does nothing.
type compiler struct {
	*REPL
	units   []unit
	pending map[string]bool // what the cell has yet to declare
	journal []func()        // undoes changes to methods
}

func (c *compiler) save() (undo func()) {
	objects, imports, declarations, entries := maps.Clone(c.objects), maps.Clone(c.imports), maps.Clone(c.declarations), len(c.journal)
	return func() {
		c.objects, c.imports, c.declarations = objects, imports, declarations
		for ; len(c.journal) > entries; c.journal = c.journal[:len(c.journal)-1] {
			c.journal[len(c.journal)-1]()
		}
	}
}

func (r *REPL) compile(chunks []*chunk) (_ []unit, err error) {
	c := &compiler{REPL: r, pending: map[string]bool{}}
	undo := c.save()
	for _, piece := range chunks {
		for _, name := range piece.declares {
			c.pending[name] = piece.isDecl
		}
	}
	groups := order(chunks)
	for _, name := range []string{"init", "main"} {
		if c.pending[name] && !slices.ContainsFunc(chunks, func(p *chunk) bool { return !p.isDecl && p.mentions[name] }) {
			groups = append(groups, []*chunk{{text: strings.Replace(name, "init", initName, 1) + "()"}})
		}
	}
	for _, group := range groups {
		switch first := group[0]; {
		case first.first == token.IMPORT:
			err = c.bindImports(first)
		case first.isDecl:
			err = c.declare(group)
		default:
			err = c.statement(first, first == chunks[len(chunks)-1])
		}
		if err != nil {
			break
		}
	}
	if err == nil {
		err = c.placed(c.program.BindMethods(), token.NoPos)
	}
	if err != nil {
		undo()
		return nil, err
	}
	return c.units, nil
}

// initName lets a func init be called.
const initName = "_init"

func (c *compiler) bindImports(piece *chunk) error {
	file, err := parseDecls(c.program.Files, piece.text)
	if err != nil {
		return err
	}
	for _, spec := range file.Imports {
		importPath, _ := strconv.Unquote(spec.Path.Value)
		imported, err := c.Import(importPath)
		if err != nil {
			return c.errorAt(spec.Path.Pos(), err.Error())
		}
		name := imported.Name()
		if spec.Name != nil {
			name = spec.Name.Name
		}
		if c.imports[name] = importPath; name == "." {
			for _, member := range imported.Scope().Names() {
				c.objects[member] = imported.Scope().Lookup(member)
			}
		}
		delete(c.objects, name)
	}
	return nil
}

func (c *compiler) declare(group []*chunk) error {
	var replaced []string
	for _, piece := range group {
		for _, name := range piece.declares {
			delete(c.pending, name)
			if c.declarations[name] != nil || c.objects[name] != nil {
				replaced = append(replaced, name)
			}
		}
	}
	// Functions of earlier cells that the new ones call, and that call them in turn, must be declared with them.
	undo := c.save()
	if stale, _ := c.staleAfter(replaced, group); stale != nil && c.addDeclarations(slices.Concat(group, stale)) == nil {
		return nil
	}
	undo()
	if err := c.addDeclarations(group); err != nil {
		return err
	}
	c.refresh(replaced, group)
	return nil
}

func (c *compiler) addDeclarations(group []*chunk) error {
	if others, functions := splitForLate(group); others != nil {
		if err := c.addDeclarations(others); err != nil {
			return err
		}
		group = functions
	}
	var text strings.Builder
	var declared []string
	for _, piece := range group {
		text.WriteString(piece.text + "\n")
		for _, name := range piece.declares {
			declared, c.declarations[name] = append(declared, name), piece
		}
	}
	file, err := parseDecls(c.program.Files, text.String())
	if err != nil {
		return err
	}
	for _, decl := range file.Decls {
		if f, ok := decl.(*ast.FuncDecl); ok && funcName(f) == "init" {
			f.Name.Name = initName
		}
	}
	late, err := c.attachLate(file, declared)
	if err != nil {
		return err
	}
	pkg, info, err := c.check(file, declared, nil)
	if err != nil {
		return err
	}
	for _, name := range pkg.Scope().Names() {
		if object := pkg.Scope().Lookup(name); slices.Contains(declared, name) || name == initName {
			c.objects[name] = object
		}
	}
	undo, err := c.program.Declare(file.Decls, info, late)
	c.journal = append(c.journal, undo)
	return c.placed(err, file.Decls[0].Pos())
}

// staleAfter finds the functions and methods of earlier cells that use a replaced name, or one of themselves.
func (c *compiler) staleAfter(replaced []string, fresh []*chunk) (stale []*chunk, names []string) {
	for i := 0; i < len(replaced); i++ {
		used := replaced[i][strings.Index(replaced[i], ".")+1:]
		for _, name := range slices.Sorted(maps.Keys(c.declarations)) {
			piece := c.declarations[name]
			redeclared := slices.ContainsFunc(fresh, func(p *chunk) bool { return slices.Contains(p.declares, name) })
			if piece.first == token.FUNC && piece.mentions[used] && name != "init" && name != "main" && !c.pending[name] && !redeclared && !slices.Contains(stale, piece) {
				stale, names, replaced = append(stale, piece), append(names, name), append(slices.Clip(replaced), name)
			}
		}
	}
	return stale, names
}

// refresh compiles again the functions that use a replaced name, which would else keep the old one.
func (c *compiler) refresh(replaced []string, fresh []*chunk) {
	stale, names := c.staleAfter(replaced, fresh)
	if stale == nil {
		return
	}
	undo := c.save()
	if err := c.addDeclarations(stale); err != nil {
		undo()
		summary, _, _ := strings.Cut(err.Error(), "\n")
		fmt.Fprintf(c.stderr, "warning: the earlier %s stays in use by %s, since the new one does not fit: %s\n",
			replaced[0], strings.Join(names, ", "), summary)
	}
}

func (c *compiler) statement(piece *chunk, last bool) error {
	file, err := parseStatements(c.program.Files, piece.text)
	if err != nil {
		return err
	}
	s := file.Decls[0].(*ast.FuncDecl).Body.List[0]
	var bare ast.Expr
	var show func(...any)
	switch s := s.(type) {
	case *ast.DeferStmt, *ast.ReturnStmt:
		return c.errorAt(s.Pos(), "defer and return need a function around them")
	case *ast.ExprStmt:
		if bare = s.X; last && !isSilent(s.X) {
			show = c.show
		}
	}
	_, info, err := c.check(file, nil, bare)
	if err != nil {
		return err
	}
	// A variable that keeps its type also keeps its storage, which earlier functions and closures refer to.
	undo, keeps := c.save(), map[types.Object]types.Object{}
	var replaced []string
	for _, name := range piece.declares {
		object, old := info.Scopes[file.Decls[0].(*ast.FuncDecl).Type].Lookup(name), c.objects[name]
		if keeps[object] = nil; isVariable(old) && old.Pkg().Path() == "main" && types.Identical(old.Type(), object.Type()) {
			keeps[object] = old
		} else if old != nil {
			replaced = append(replaced, name)
		}
		c.objects[name] = object
		delete(c.declarations, name)
	}
	function, err := c.program.Statement(s, info, keeps, show)
	if err == nil {
		c.units = append(c.units, unit{function, undo})
		c.refresh(replaced, nil)
	}
	return c.placed(err, s.Pos())
}

func isVariable(object types.Object) bool {
	_, ok := object.(*types.Var)
	return ok
}

// isSilent reports whether a call is made for its effect alone.
func isSilent(e ast.Expr) bool {
	c, ok := e.(*ast.CallExpr)
	if !ok {
		return false
	}
	name := types.ExprString(c.Fun)
	return strings.HasPrefix(name, "fmt.Print") || strings.HasPrefix(name, "fmt.Fprint") || strings.HasPrefix(name, "os.Std") || name == "copy"
}
