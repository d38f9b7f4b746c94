package repl

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"slices"
)

// A chunk is one top-level declaration or statement; yaegi takes only one of the two kinds at a time.
type chunk struct {
	text     string // begins with a line directive, so that positions are the cell's own
	first    token.Token
	isDecl   bool     // an import, func, type or const; a var runs as a statement
	declares []string // a method as "Type.name"
	mentions map[string]bool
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
			c := &chunk{first: first.token, mentions: map[string]bool{},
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
	return parser.ParseFile(files, "_.go", "package main;"+text, parser.SkipObjectResolution)
}

func parseStatements(files *token.FileSet, text string) (*ast.BlockStmt, error) {
	file, err := parseDecls(files, "func _() {"+text+"\n}")
	if err != nil {
		return nil, err
	}
	return file.Decls[0].(*ast.FuncDecl).Body, nil
}

func (c *chunk) classify() error {
	files := token.NewFileSet()
	if !slices.Contains([]token.Token{token.IMPORT, token.FUNC, token.TYPE, token.CONST, token.VAR}, c.first) {
		_, err := parseStatements(files, c.text)
		return err
	}
	file, err := parseDecls(files, c.text)
	if err != nil {
		if _, asLiteral := parseStatements(files, c.text); asLiteral == nil {
			return nil
		}
		return err
	}
	c.isDecl = c.first != token.VAR
	switch decl := file.Decls[0].(type) {
	case *ast.FuncDecl:
		c.declares = []string{funcName(decl)}
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				c.declares = append(c.declares, spec.Name.Name)
			case *ast.ValueSpec:
				for _, name := range spec.Names {
					c.declares = append(c.declares, name.Name)
				}
			}
		}
	}
	return nil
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

// order joins adjacent declarations, which may refer to each other, and moves a declaration ahead of
// the first chunk that mentions it.
func order(chunks []*chunk) (ordered [][]*chunk) {
	var groups [][]*chunk
	joins := func(c *chunk) bool { return c.isDecl && c.first != token.IMPORT }
	declaredIn := map[string]int{}
	for i, c := range chunks {
		if i == 0 || !joins(c) || !joins(chunks[i-1]) {
			groups = append(groups, nil)
		}
		last := len(groups) - 1
		groups[last] = append(groups[last], c)
		for _, name := range c.declares {
			if _, seen := declaredIn[name]; !seen {
				declaredIn[name] = last
			}
		}
	}
	placed := make([]bool, len(groups))
	var place func(int)
	place = func(i int) {
		if placed[i] {
			return
		}
		placed[i] = true
		var needs []int
		for _, c := range groups[i] {
			for name := range c.mentions {
				// A variable stays where it is unless it has no value to compute.
				if j, ok := declaredIn[name]; ok && (groups[j][0].isDecl || c.isDecl && groups[j][0].isPlainVar()) {
					needs = append(needs, j)
				}
			}
		}
		slices.Sort(needs)
		for _, j := range needs {
			place(j)
		}
		ordered = append(ordered, groups[i])
	}
	for i := range groups {
		place(i)
	}
	return ordered
}

// isPlainVar reports whether a var declaration reads no other name, so that its place does not matter.
func (c *chunk) isPlainVar() bool {
	for name := range c.mentions {
		if !slices.Contains(c.declares, name) && !slices.Contains(basicNames, name) {
			return false
		}
	}
	return true
}

var basicNames = []string{"bool", "byte", "false", "float32", "float64", "int", "int8", "int16", "int32", "int64",
	"make", "rune", "string", "true", "uint", "uint8", "uint16", "uint32", "uint64"}
