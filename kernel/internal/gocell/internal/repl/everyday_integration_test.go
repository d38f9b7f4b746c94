//go:build integration

package repl

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestTheSamplesPrintWhatCompiledGoDoes(t *testing.T) {
	r, err := New(nil, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	folder, all := t.TempDir(), samples(t)
	files, calls := map[string]string{"go.mod": "module samples\ngo 1.26\n", "main.go": "package main\nimport \"fmt\"\n"}, ""
	for i, s := range all {
		source := s.asFile(t, "Run")
		for name, importPath := range r.imports {
			if regexp.MustCompile(`[^\w.]` + name + `\.[A-Z]`).MatchString(source) {
				source = fmt.Sprintf("import %q\n%s", importPath, source)
			}
		}
		files[fmt.Sprintf("s%d/s.go", i)] = "package sample\n" + source
		files["main.go"] += fmt.Sprintf("import s%d \"samples/s%[1]d\"\n", i)
		calls += fmt.Sprintf("s%d.Run(); fmt.Print(`@@`)\n", i)
	}
	files["main.go"] += "func main() {\n" + calls + "}"
	for name, text := range files {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	out, err := exec.CommandContext(t.Context(), "go", "-C", folder, "run", ".").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for i, got := range strings.Split(strings.ReplaceAll(string(out), "sample.", "main."), "@@")[:len(all)] {
		if trimmed(got) != all[i].prints {
			t.Errorf("%s prints\n%s\nnot\n%s", all[i].name, got, all[i].prints)
		}
	}
}
