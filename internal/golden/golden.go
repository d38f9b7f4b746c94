// Package golden runs the compiler's file-based tests, and helps the others.
//
// A golden test is a txtar file:
//
//	Any words on what it shows.
//	opt: --canonicalize --cse
//	run: [[1, 2], 3] => [[4, 5]]       (checked before and after the passes)
//	tolerance: 1e-3
//	-- in.mlir --
//	-- out.mlir --   or   -- error --  (neither: only the run lines are checked)
//
// go test -update rewrites out.mlir and error, and never a run line.
package golden

import (
	"flag"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"fhelab/compiler/diag"
	"fhelab/compiler/pass"
	"fhelab/compiler/syntax"
)

// Update is the -update flag.
var Update = flag.Bool("update", false, "rewrite expected outputs")

// Run runs each file that matches a pattern, such as "testdata/*.txtar".
func Run(t *testing.T, pattern string) {
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no file matches %s", pattern)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) { runFile(t, path) })
	}
}

type header struct {
	flags     []string
	runs      [][2]string
	tolerance float64
}

func readHeader(t *testing.T, comment string) (h header) {
	for line := range strings.Lines(comment) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		switch key {
		case "opt":
			for flag := range strings.SplitSeq(" "+value, " --") {
				if flag != "" {
					h.flags = append(h.flags, "--"+strings.ReplaceAll(flag, `"`, ""))
				}
			}
		case "run":
			args, want, _ := strings.Cut(value, " => ")
			h.runs = append(h.runs, [2]string{args, want})
		case "tolerance":
			var err error
			if h.tolerance, err = strconv.ParseFloat(value, 64); err != nil {
				t.Fatal(err)
			}
		}
	}
	return h
}

func runFile(t *testing.T, path string) {
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	h := readHeader(t, string(archive.Comment))
	before, err := syntax.Parse(t.Context(), diag.NewSource("in.mlir", string(archive.Files[0].Data)))
	after := before
	if err == nil {
		RoundTrip(t, before)
		after, err = pass.Run(t.Context(), before, pass.Inputs{}, h.flags...)
	}
	last := &archive.Files[len(archive.Files)-1]
	var got string
	switch {
	case (err != nil) != (last.Name == "error"):
		t.Fatalf("the file's last part is %s, and the error is: %v", last.Name, err)
	case err != nil:
		got = err.Error() + "\n"
	default:
		got = syntax.Print(after)
		for _, run := range h.runs {
			Expect(t, before, run[0], run[1], h.tolerance)
			Expect(t, RoundTrip(t, after), run[0], run[1], h.tolerance)
		}
		RoundTrip(t, after)
	}
	switch {
	case len(archive.Files) == 1 && len(h.runs) == 0:
		t.Fatal("the file expects nothing")
	case len(archive.Files) == 1 || got == string(last.Data):
	case *Update:
		last.Data = []byte(got)
		if err := os.WriteFile(path, txtar.Format(archive), 0o666); err != nil {
			t.Fatal(err)
		}
	default:
		t.Errorf("got:\n%s\nwant:\n%s\n(go test -update rewrites it)", got, last.Data)
	}
}
