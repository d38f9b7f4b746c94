package repl

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"

	"fhelab/compiler/diag"
)

func newInfo() *types.Info {
	return &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		Implicits: map[ast.Node]types.Object{}, Selections: map[*ast.SelectorExpr]*types.Selection{}, Instances: map[*ast.Ident]types.Instance{},
		Scopes: map[ast.Node]*types.Scope{}}
}

// scopeFor leaves in package main just those earlier names which some code mentions and does not declare.
// It is emptied in place: a scope cannot lose a name, and another package could not use unexported fields.
func (r *REPL) scopeFor(code ast.Node, declared []string) (*types.Package, error) {
	pkg := r.main
	*pkg.Scope() = *types.NewScope(types.Universe, token.NoPos, token.NoPos, "main")
	for node := range ast.Preorder(code) {
		name, ok := node.(*ast.Ident)
		if !ok || slices.Contains(declared, name.Name) {
			continue
		}
		if object := r.objects[name.Name]; object != nil {
			pkg.Scope().Insert(object)
		} else if importPath := r.imports[name.Name]; importPath != "" {
			imported, err := r.Import(importPath)
			if err != nil {
				return nil, err
			}
			pkg.Scope().Insert(types.NewPkgName(token.NoPos, pkg, name.Name, imported))
		}
	}
	return pkg, nil
}

// check lets variables go unused, and the value of the expression bare, if it is not nil.
func (r *REPL) check(file *ast.File, declared []string, bare ast.Expr) (*types.Package, *types.Info, error) {
	pkg, err := r.scopeFor(file, declared)
	if err != nil {
		return nil, nil, err
	}
	config := &types.Config{Error: func(found error) {
		e := found.(types.Error)
		unused := strings.Contains(e.Msg, "and not used") || bare != nil && e.Pos == bare.Pos() && strings.HasSuffix(e.Msg, "is not used")
		if err == nil && !unused && !strings.HasPrefix(e.Msg, "\t") {
			err = r.errorAt(e.Pos, e.Msg+r.advice(e.Msg, file))
		}
	}}
	info := newInfo()
	_ = types.NewChecker(config, r.program.Files, pkg, info).Files([]*ast.File{file}) // config.Error has heard it
	return pkg, info, err
}

// advice names what may have been meant by an unknown name or member.
func (r *REPL) advice(message string, file *ast.File) string {
	if twice := regexp.MustCompile(`type (\S+)\) as (\S+) value`).FindStringSubmatch(message); twice != nil && twice[1] == twice[2] {
		return "; a type declared again is a new one, so make the older value again too"
	}
	if name, _, ok := strings.Cut(message, "."); ok && strings.Contains(message, " undefined (") && r.objects[name] != nil && r.imports[name] != "" {
		return fmt.Sprintf("; your %s hides the package, and import %q brings that back", name, r.imports[name])
	}
	found := regexp.MustCompile(`^undefined: ([\w.]+)$|^([\w.]+) undefined \(type [^,]*\)$`).FindStringSubmatch(message)
	if found == nil {
		return ""
	}
	names := strings.Split(found[1]+found[2], ".")
	candidates := slices.Sorted(maps.Keys(r.entries(names[:len(names)-1])))
	for node := range ast.Preorder(file) {
		if name, ok := node.(*ast.Ident); ok && len(names) == 1 && name.Name != names[0] && name.Name != "_" {
			candidates = append(candidates, name.Name)
		}
	}
	candidates = slices.DeleteFunc(candidates, func(name string) bool { return !strings.EqualFold(name[:1], names[len(names)-1][:1]) })
	if hint := diag.Suggest(names[len(names)-1], candidates, ""); hint != "" && len(names[len(names)-1]) > 2 {
		return "; " + hint
	}
	return ""
}
