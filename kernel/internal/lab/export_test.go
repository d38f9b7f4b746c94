package lab

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fhelab/internal/golden"
)

func commentsOf(t *testing.T, path string) map[string]string {
	fileSet := token.NewFileSet()
	var files []*ast.File
	names, _ := filepath.Glob(filepath.Join("../../..", strings.TrimPrefix(path, "fhelab/"), "*.go"))
	for _, name := range names {
		file, err := parser.ParseFile(fileSet, name, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	pkg, err := doc.NewFromFiles(fileSet, files, path)
	if err != nil {
		t.Fatal(err)
	}
	comments := map[string]string{"": pkg.Doc}
	add := func(prefix string, functions []*doc.Func) {
		for _, f := range functions {
			comments[prefix+f.Name] = strings.TrimSpace(f.Doc)
		}
	}
	add("", pkg.Funcs)
	for _, typ := range pkg.Types {
		comments[typ.Name] = strings.TrimSpace(typ.Doc)
		add("", typ.Funcs)
		add(typ.Name+".", typ.Methods)
	}
	delete(comments, "Packages") // of no use to a cell
	return comments
}

func TestCellsGetEveryNameWithItsComment(t *testing.T) {
	all := map[string]map[string]string{}
	for path, members := range exported() {
		all[path] = commentsOf(t, path)
		for name := range all[path] {
			if name != "" && !strings.Contains(name, ".") && members[name] == nil {
				t.Errorf("cells lack %s of %s", name, path)
			}
		}
	}
	current, _ := json.MarshalIndent(all, "", " ")
	if *golden.Update {
		if err := os.WriteFile("docs.json", current, 0o666); err != nil {
			t.Fatal(err)
		}
	} else if !bytes.Equal(current, docs) {
		t.Error("docs.json is stale; run this test with -update")
	}
}
