// Package layers_test holds the rule that imports run upward only.
package layers_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// mayImport lists, for each part, the others that its source may import. The first match counts.
var mayImport = []struct {
	part   string
	others []string
}{
	{"kernel/internal/wire", []string{"kernel/internal/cell", "kernel/internal/nbformat", "internal"}},
	{"kernel/internal/session", []string{"kernel/internal/cell", "kernel/internal/bridge", "kernel/internal/lab", "kernel/internal/render", "kernel/internal/gocell", "compiler", "passes", "backends", "internal", "install"}},
	{"kernel", []string{"compiler", "passes", "backends", "internal", "install", "notebooks"}},
	{"compiler", []string{"internal"}},
	{"passes", []string{"compiler", "internal"}},
	{"backends", []string{"compiler", "internal"}},
	{"install", []string{"internal", "notebooks"}},
	{"internal", []string{"compiler"}},
}

func TestImportsRunUpward(t *testing.T) {
	checked := 0
	err := filepath.WalkDir("../..", func(path string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(filepath.ToSlash(path), "../../")
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, rule := range mayImport {
			if !strings.HasPrefix(name, rule.part+"/") {
				continue
			}
			for _, spec := range file.Imports {
				imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "fhelab/")
				within := func(part string) bool { return strings.HasPrefix(imported+"/", part+"/") }
				if checked++; ours && !within(rule.part) && !slices.ContainsFunc(rule.others, within) {
					t.Errorf("%s imports %s", name, imported)
				}
			}
			break
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d imports: %v", checked, err)
	}
}
