package repl

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"fhelab/kernel/internal/gocell/internal/lower"
)

// Go wants a type's methods declared with it. One that comes later is added to the type by hand, and its
// body is checked as that of a function.

// attachLate does so for the methods of file whose receivers it does not declare.
func (c *compiler) attachLate(file *ast.File, declared []string) (map[*ast.FuncDecl]*types.Func, error) {
	late := map[*ast.FuncDecl]*types.Func{}
	for _, decl := range file.Decls {
		decl, ok := decl.(*ast.FuncDecl)
		if !ok || decl.Recv.NumFields() != 1 {
			continue
		}
		receiver, name, _ := strings.Cut(funcName(decl), ".")
		object, isType := c.objects[receiver].(*types.TypeName)
		if !isType || slices.Contains(declared, receiver) {
			continue
		}
		named, ok := types.Unalias(object.Type()).(*types.Named)
		if !ok || named.Obj().Pkg() != c.main || types.IsInterface(named) {
			return nil, c.errorAt(decl.Recv.List[0].Type.Pos(), "the type "+receiver+" cannot be given methods")
		}
		if named.TypeParams().Len() > 0 {
			return nil, c.errorAt(decl.Pos(), "a method apart from its generic type "+lower.Unsupported+"; declare it next to the type")
		}
		asFunction(decl)
		heading := &ast.FuncDecl{Name: decl.Name, Type: decl.Type, Body: &ast.BlockStmt{List: []ast.Stmt{&ast.ForStmt{Body: &ast.BlockStmt{}}}}}
		_, info, err := c.check(&ast.File{Name: file.Name, Decls: []ast.Decl{heading}}, nil, nil)
		if err != nil {
			return nil, err
		}
		whole := info.Defs[decl.Name].(*types.Func).Signature()
		parameters := slices.Collect(whole.Params().Variables())
		signature := types.NewSignatureType(parameters[0], nil, nil, types.NewTuple(parameters[1:]...), whole.Results(), whole.Variadic())
		late[decl] = c.setMethod(named, types.NewFunc(decl.Pos(), object.Pkg(), name, signature))
	}
	return late, nil
}

func asFunction(decl *ast.FuncDecl) {
	decl.Type.Params.List = slices.Concat(decl.Recv.List, decl.Type.Params.List)
	for _, field := range decl.Type.Params.List {
		if field.Names == nil {
			field.Names = []*ast.Ident{ast.NewIdent("_")}
		}
	}
	decl.Recv, decl.Name = nil, &ast.Ident{Name: "_", NamePos: decl.Name.Pos()}
}

// setMethod overwrites a method in place, since a type can neither lose nor replace one. Under a blank name it is gone.
func (c *compiler) setMethod(named *types.Named, method *types.Func) *types.Func {
	old := *types.NewFunc(method.Pos(), method.Pkg(), "_", method.Signature())
	named.AddMethod(method)
	for place := range named.Methods() {
		if place != method && place.Name() == method.Name() {
			old, *place, method = *place, *method, place
		}
	}
	c.journal = append(c.journal, func() { *method = old })
	return method
}

// splitForLate puts the types and constants of a group first if a late method uses one, and otherwise gives nil.
func splitForLate(group []*chunk) (others, functions []*chunk) {
	var names []string
	for _, piece := range group {
		if piece.first == token.FUNC {
			functions = append(functions, piece)
		} else {
			others, names = append(others, piece), append(names, piece.declares...)
		}
	}
	for _, piece := range functions {
		if receiver, _, isMethod := strings.Cut(piece.declares[0], "."); isMethod && !slices.Contains(names, receiver) && slices.ContainsFunc(names, piece.uses) {
			return others, functions
		}
	}
	return nil, nil
}
