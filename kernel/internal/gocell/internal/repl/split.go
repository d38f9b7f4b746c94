package repl

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"slices"
)

// A chunk is one top-level declaration or statement. Each is checked with the names of those before it.
type chunk struct {
	text     string // begins with a line directive, so that positions are the cell's own
	first    token.Token
	isDecl   bool     // an import, func, type or const; a var runs as a statement
	generic  bool     // a type with parameters, which must have its methods beside it
	declares []string // a method as "Type.name"
	mentions map[string]bool
	free     map[string]bool // the mentions that are neither members nor its own
}

type lexeme struct {
	offset int
	token  token.Token
	text   string
}

func scan(code string) (*token.File, []lexeme) {
	file := token.NewFileSet().AddFile("", -1, len(code))
	var s scanner.Scanner
	s.Init(file, []byte(code), nil, 0) // the parser reports the errors
	var lexemes []lexeme
	for {
		pos, tok, text := s.Scan()
		if tok == token.EOF {
			return file, lexemes
		}
		lexemes = append(lexemes, lexeme{file.Offset(pos), tok, text})
	}
}

func nesting(t token.Token) int {
	switch t {
	case token.LPAREN, token.LBRACE, token.LBRACK:
		return 1
	case token.RPAREN, token.RBRACE, token.RBRACK:
		return -1
	}
	return 0
}

// IsComplete reports whether code could end here.
func IsComplete(code string) bool {
	_, lexemes := scan(code)
	depth := 0
	for _, l := range lexemes {
		depth += nesting(l.token)
		if l.token == token.STRING && l.text[0] == '`' && (len(l.text) == 1 || l.text[len(l.text)-1] != '`') {
			return false
		}
	}
	return len(lexemes) == 0 || depth <= 0 && lexemes[len(lexemes)-1].token == token.SEMICOLON
}

func split(fileName, code string) ([]*chunk, error) {
	file, lexemes := scan(code)
	var chunks []*chunk
	start, depth, inHeader := 0, 0, false
	for i, l := range lexemes {
		depth += nesting(l.token)
		if depth == 0 && (l.token == token.FOR || l.token == token.IF || l.token == token.SWITCH) {
			inHeader = true
		}
		end := len(code)
		if l.token == token.SEMICOLON && depth <= 0 && (!inHeader || l.text == "\n" || closesBody(code[lexemes[start].offset:l.offset])) {
			end = l.offset
		} else if i < len(lexemes)-1 {
			continue
		}
		if first := lexemes[start]; first.token != token.SEMICOLON && first.token != token.PACKAGE {
			at := file.PositionFor(file.Pos(first.offset), false)
			c := &chunk{first: first.token, mentions: map[string]bool{}, free: map[string]bool{},
				text: fmt.Sprintf("/*line %s:%d:%d*/%s", fileName, at.Line, at.Column, code[first.offset:end])}
			for _, word := range lexemes[start : i+1] {
				if word.token == token.IDENT {
					c.mentions[word.text] = true
				}
			}
			if err := c.classify(); err != nil {
				return nil, err
			}
			chunks = append(chunks, c)
		}
		start, inHeader = i+1, false
	}
	return chunks, nil
}

// closesBody tells the semicolon after a for, if or switch from those in its header.
func closesBody(text string) bool {
	_, err := parseStatements(token.NewFileSet(), text)
	return err == nil
}

func parseDecls(files *token.FileSet, text string) (*ast.File, error) {
	return parser.ParseFile(files, "_.go", "package main;"+text, 0)
}

func parseStatements(files *token.FileSet, text string) (*ast.File, error) {
	return parseDecls(files, "func _() {"+text+"\n}")
}

func (c *chunk) classify() error {
	files := token.NewFileSet()
	c.isDecl = slices.Contains([]token.Token{token.IMPORT, token.FUNC, token.TYPE, token.CONST}, c.first)
	file, err := parseStatements(files, c.text)
	if c.isDecl = c.isDecl && (c.first != token.FUNC || err != nil); c.isDecl { // a literal may start a statement
		file, err = parseDecls(files, c.text)
	}
	if err != nil {
		return err
	}
	for _, name := range file.Unresolved { //nolint:staticcheck // go/types cannot help before the order is known
		c.free[name.Name] = true
	}
	switch decl := file.Decls[0].(type) {
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			if spec, ok := spec.(*ast.TypeSpec); ok {
				c.declares, c.generic = append(c.declares, spec.Name.Name), c.generic || spec.TypeParams != nil
			}
		}
		c.addNames(definedBy(&ast.DeclStmt{Decl: decl}))
	case *ast.FuncDecl:
		if c.isDecl {
			c.declares = []string{funcName(decl)}
		} else {
			c.addNames(definedBy(decl.Body.List[0]))
		}
	}
	return nil
}

func (c *chunk) addNames(names []*ast.Ident) {
	for _, name := range names {
		c.declares = append(c.declares, name.Name)
	}
}

// definedBy gives the variables or constants that a statement declares.
func definedBy(s ast.Stmt) (names []*ast.Ident) {
	switch s := s.(type) {
	case *ast.AssignStmt:
		for _, left := range s.Lhs {
			if name, ok := left.(*ast.Ident); ok && s.Tok == token.DEFINE {
				names = append(names, name)
			}
		}
	case *ast.DeclStmt:
		for _, spec := range s.Decl.(*ast.GenDecl).Specs {
			if spec, ok := spec.(*ast.ValueSpec); ok {
				names = append(names, spec.Names...)
			}
		}
	}
	return slices.DeleteFunc(names, func(name *ast.Ident) bool { return name.Name == "_" })
}

func funcName(decl *ast.FuncDecl) string {
	if decl.Recv != nil && len(decl.Recv.List) > 0 {
		for node := range ast.Preorder(decl.Recv.List[0].Type) {
			if receiver, ok := node.(*ast.Ident); ok {
				return receiver.Name + "." + decl.Name.Name
			}
		}
	}
	return decl.Name.Name
}
