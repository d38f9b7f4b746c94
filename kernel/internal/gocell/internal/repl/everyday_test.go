package repl

import (
	"regexp"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

type sample struct{ name, code, prints string }

func samples(t *testing.T) (all []sample) {
	archive, err := txtar.ParseFile("testdata/everyday.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range archive.Files {
		code, prints, _ := strings.Cut(string(file.Data), "// prints:\n")
		all = append(all, sample{file.Name, code, trimmed(regexp.MustCompile(`(?m)^// ?`).ReplaceAllString(prints, ""))})
	}
	return all
}

func trimmed(text string) string {
	return strings.TrimSpace(regexp.MustCompile(`(?m) +$`).ReplaceAllString(text, ""))
}

// asFile puts the statements into a function, and what must outlast one before it.
func (s sample) asFile(t *testing.T, function string) string {
	chunks, err := split("sample.go", s.code)
	if err != nil {
		t.Fatal(err)
	}
	var outside, inside string
	for _, c := range chunks {
		_, text, _ := strings.Cut(c.text, "*/")
		if c.isDecl || strings.HasPrefix(text, "var Err") || strings.HasPrefix(text, "var n =") {
			outside += text + "\n"
		} else {
			inside += text + "\n"
		}
	}
	return outside + "func " + function + "() {\n" + inside + "}\n"
}

func TestEverydayGo(t *testing.T) {
	for _, s := range samples(t) {
		for _, code := range []string{s.code, s.asFile(t, "main")} {
			var out strings.Builder
			r, err := New(&out, &out, nil)
			if err == nil {
				_, err = r.Run(t.Context(), "c", code)
			}
			if err != nil || trimmed(out.String()) != s.prints {
				t.Errorf("%s: %v\ngot\n%s\nwant\n%s", s.name, err, &out, s.prints)
			}
		}
	}
}
