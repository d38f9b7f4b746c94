package report

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"fhelab/kernel/internal/cell"
)

// script is an executor whose cells are lines of "verb argument".
type script struct {
	cell.Executor
	took, answer string
	cancel       context.CancelFunc
}

func (s script) Execute(_ context.Context, request cell.Request, sink cell.Sink) error {
	for line := range strings.SplitSeq(request.Code, "\n") {
		switch verb, argument, _ := strings.Cut(line, " "); verb {
		case "print":
			sink.Stream("stdout", argument+"\n")
		case "timed":
			sink.Stream("stdout", s.answer+" in "+cell.Varies(s.took)+".\n")
		case "table":
			rule := "+" + strings.Repeat("─", len(s.took)+8) + "+"
			sink.Progress("working")
			sink.Show(cell.Output{Text: fmt.Sprintf("%s\n| %*s | é |\n| %s | %s |", rule, len(s.took), "time", cell.Varies(s.took), s.answer), HTML: "<table></table>"})
		case "read":
			data, err := os.ReadFile(argument)
			if err != nil {
				return err
			}
			sink.Show(cell.Output{Text: string(data)})
		case "history":
			sink.Show(cell.Output{Text: "history", Steps: func() []cell.Step {
				return []cell.Step{{Title: argument, Lines: []cell.Line{{Text: argument, Op: 1}}}, {Number: 3, Title: "cse", Lines: []cell.Line{{Text: argument, Op: 2, From: []int{1}}}}}
			}})
		case "fail":
			return errors.New(argument)
		case "interrupt":
			s.cancel()
			return context.Canceled
		}
	}
	return nil
}

func (s script) Record() cell.Record {
	return cell.Record{Seeds: []string{"seed 7"}, Parameters: []string{"log N 12"}, Files: map[string]string{s.answer: "abc123"}}
}

// notebookOf makes a code cell of each source, or a Markdown cell where it starts with "md:".
func notebookOf(sources ...string) []byte {
	var cells []any
	for _, source := range sources {
		kind := "code"
		if text, ok := strings.CutPrefix(source, "md:"); ok {
			kind, source = "markdown", text
		}
		cells = append(cells, map[string]any{"cell_type": kind, "source": source})
	}
	return marshal(map[string]any{"cells": cells}, " ")
}

func write(t *testing.T, path string, data []byte) string {
	t.Helper()
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func save(t *testing.T, data []byte) string {
	return write(t, filepath.Join(t.TempDir(), "n.ipynb"), data)
}

func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func run(s script, options Options) (printed string, err error) {
	var out bytes.Buffer
	options.Stdout, options.Stderr = &out, &out
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	s.cancel = cancel
	err = Run(ctx, s, options)
	return out.String(), err
}

func mustRun(t *testing.T, s script, options Options) string {
	t.Helper()
	printed, err := run(s, options)
	if err != nil {
		t.Fatal(err)
	}
	return printed
}

func contains(t *testing.T, got any, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("no %q in:\n%v", want, got)
		}
	}
}

func TestRunsInTheNotebooksFolder(t *testing.T) {
	path := save(t, notebookOf("md:# Title", "read data.txt\nprint after", " "))
	write(t, filepath.Join(filepath.Dir(path), "data.txt"), []byte("beside it"))
	t.Chdir(t.TempDir())
	printed := mustRun(t, script{}, Options{Notebook: path, Output: "out.ipynb", Settings: map[string]string{"N": "1"}})
	contains(t, printed, "[1] read data.txt\n    print after\n\nbeside it\n\nafter\n", "no cell holds ${N}")
	contains(t, read(t, "out.ipynb"), `"beside it"`, `"name": "fhelab"`)
}

// The sample was saved by Jupyter's own library, with the outputs that the script gives.
func TestANotebookIsWrittenBackByteForByte(t *testing.T) {
	original := read(t, "testdata/saved.ipynb")
	original = strings.ReplaceAll(original, "\r\n", "\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(original)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"plain": original, "BOM": "\uFEFF" + original, "UTF-16": utf16, "CRLF": strings.ReplaceAll(original, "\n", "\r\n"),
	} {
		path := save(t, []byte(text))
		mustRun(t, script{}, Options{Notebook: path, Output: path, Check: true})
		if got := read(t, path); got != original {
			t.Errorf("%s became:\n%s", name, got)
		}
	}
}

func TestSourceWithWindowsLineEnds(t *testing.T) {
	printed := mustRun(t, script{}, Options{Notebook: save(t, notebookOf("print a\r\nprint b\r\n"))})
	contains(t, printed, "\na\nb\n")
}

func TestAFailureStopsTheRunAndSparesTheNotebook(t *testing.T) {
	source := notebookOf("print one", "fail cell:1:1: error: bad", "print never")
	path := save(t, source)
	out, page := path+".out", path+".html"
	printed, err := run(script{}, Options{Notebook: path, Output: out, HTML: page})
	if err == nil || !strings.HasPrefix(err.Error(), "cell:1:1: error: bad\n") || strings.Contains(printed, "never") {
		t.Fatalf("printed %q, error %v", printed, err)
	}
	contains(t, err, "cell [2]")
	contains(t, read(t, out), `"evalue": "cell:1:1: error: bad"`, `"execution_count": null`)
	contains(t, read(t, page), "This run failed", "not run")

	for want, options := range map[string]Options{
		"is left as it was":  {Output: path},
		"would replace":      {HTML: path},
		"there is no folder": {Output: filepath.Join(path, "x", "y")},
		"it is a folder":     {HTML: filepath.Dir(path)},
	} {
		options.Notebook = path
		_, err := run(script{}, options)
		contains(t, err, want)
	}
	if read(t, path) != string(source) {
		t.Error("the notebook changed")
	}
}

func TestAnInterruptWritesNothing(t *testing.T) {
	path := save(t, notebookOf("interrupt"))
	_, err := run(script{}, Options{Notebook: path, Output: path + ".out", HTML: path + ".html"})
	if entries, _ := os.ReadDir(filepath.Dir(path)); !errors.Is(err, context.Canceled) || len(entries) != 1 {
		t.Errorf("error %v, files %v", err, entries)
	}
}

func TestCheckPassesOverWhatVariesAndNothingElse(t *testing.T) {
	for _, source := range []string{"table", "timed"} {
		path := save(t, notebookOf(source, "print fixed  text"))
		_, err := run(script{}, Options{Notebook: path, Check: true})
		contains(t, err, "none is stored", "2 of 2 cells differ")

		mustRun(t, script{took: "9.5 ms", answer: "42"}, Options{Notebook: path, Output: path})
		stored := read(t, path)
		for _, text := range []string{stored, strings.ReplaceAll(stored, `"varies"`, `"stripped"`)} {
			write(t, path, []byte(text))
			mustRun(t, script{took: "1034.25 ms", answer: "42"}, Options{Notebook: path, Check: true})
			for _, answer := range []string{"43", "-42", "4 2", "420", ""} {
				_, err := run(script{took: "9.5 ms", answer: answer}, Options{Notebook: path, Check: true})
				contains(t, err, "cell [1]", "stored: ", "1 of 2 cells differ")
			}
		}
		write(t, path, []byte(strings.Replace(stored, `"fixed  text`, `"fixed text`, 1)))
		_, err = run(script{took: "9.5 ms", answer: "42"}, Options{Notebook: path, Check: true})
		contains(t, err, "cell [2]", "stored: fixed text\n  now:    fixed  text")
	}
}

func TestWhatRanOutOfTimeMatchesAnyVerdict(t *testing.T) {
	shown := func(text string) []output { return []output{displayOutput(cell.Output{Text: text})} }
	late, passed, failed := shown(cell.Varies("not checked")), shown("checked"), shown("step 1 is wrong\n  input: 3")
	slowRow, row := shown("pass\n--a  "+cell.Varies("too slow")+"  tidies"), shown("pass\n--a  no change  tidies")
	for _, pair := range [][2][]output{{late, passed}, {late, failed}, {slowRow, row}} {
		if text := difference(pair[0], pair[1]) + difference(pair[1], pair[0]); text != "" {
			t.Error(text)
		}
	}
	if difference(passed, failed) == "" || difference(slowRow, shown("pass\n--b  no change  tidies")) == "" {
		t.Error("a real difference is passed over")
	}
}

func TestDifferencesOfShape(t *testing.T) {
	shown := func(text string) output { return output{kind: kindDisplay, text: text} }
	stream := func(text string) output { return output{kind: "stdout", text: text} }
	fresh := []output{shown("a"), stream("xy\n")}
	for want, stored := range map[string][]output{
		"":                             {stream("x"), shown(""), shown("a"), stream("y\n")},
		"there is an output that":      {shown("a")},
		"a stored output is missing":   append(slices.Clone(fresh), output{kind: "stderr", text: "z"}),
		"output 1 was error":           {{kind: kindError, text: "a"}, stream("xy\n")},
		"output 2 differs at line 2\n": {shown("a"), stream("xy\nz\n")},
	} {
		if got := difference(stored, fresh); !strings.HasPrefix(got, want) || (got == "") != (want == "") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestBadNotebooks(t *testing.T) {
	for text, want := range map[string]string{
		"":                           "n.ipynb:1:1: error: not a notebook",
		"{\n \"cells\": [,]}":        "n.ipynb:2:12: error: not a notebook",
		"{\n<<<<<<< HEAD\n":          "merge conflict",
		"{\"a\":\n\"caf\xe9\"}":      "n.ipynb:2:5: error: this is not UTF-8",
		"[1]":                        "not a JSON object",
		"null":                       `no "cells"`,
		`{"nbformat":3}`:             "it has format 3",
		`{"cells":[null]}`:           `cell 1: its "cell_type" is ""`,
		`{"cells":[{"source":[1]}]}`: `cell 1: its "source"`,
	} {
		_, err := parseNotebook("n.ipynb", []byte(text))
		contains(t, err, want)
	}
}

func pageOf(t *testing.T, s script, path string) string {
	t.Helper()
	mustRun(t, s, Options{Notebook: path, HTML: path + ".html"})
	return read(t, path+".html")
}

func TestPageHoldsEverything(t *testing.T) {
	path := save(t, notebookOf("md:# A `%title`\n## Part one\n## Part one\n$$\n\\frac12\n$$ $a*b*\\odd$ for $5 or $6 <sub>2</sub>\n\n![dot](dot%201.svg) ![far](https://example.com/a.png)", "table", "history %0 = op"))
	write(t, filepath.Join(filepath.Dir(path), "dot 1.svg"), []byte("<svg/>"))
	contains(t, pageOf(t, script{answer: "w.csv"}, path),
		"<title>A %title</title>", `href="#Part-one-2"`, `<h2 id="Part-one-2">`,
		`<math display="block"><mrow><mfrac><mn>1</mn><mn>2</mn></mfrac></mrow></math> <code class="formula">a*b*\odd</code> for $5 or $6 <sub>2</sub>`,
		`src="data:image/svg+xml;base64,PHN2Zy8+"`, `<a href="https://example.com/a.png">`, "<table></table>",
		`{"texts":["%0 = op"],"steps":[{"number":0,"title":"%0 = op","lines":[[0,1]]},{"number":3,"title":"cse","lines":[[0,2,1]]}]}`,
		"seed 7", "log N 12", "abc123  w.csv", "  n.ipynb", " cores")
	contains(t, pageOf(t, script{}, save(t, []byte(read(t, "testdata/saved.ipynb")))), `<img src="data:image/png;base64,iVBORw0KGgo=" alt="a plot">`)
}

func TestTextStaysText(t *testing.T) {
	const markup = `</script></pre></section><script>evil()</script><b onclick="evil()"><img src=x onerror=evil()>`
	page := pageOf(t, script{answer: markup}, save(t, notebookOf(
		"md:# "+markup, "md:"+markup, "md:[a](javascript:evil()) ![\"><evil>](\"><evil>)", "md:</div><details>", "print "+markup, "history "+markup)))
	for _, bad := range []string{"<script>evil", "<b onclick", "<img", "javascript:", "<evil"} {
		if at := strings.Index(page, bad); at >= 0 {
			t.Errorf("the page holds %s", page[at-40:at+40])
		}
	}
	for _, tag := range []string{"script", "section", "div", "details", "pre"} {
		if opened, closed := strings.Count(page, "<"+tag), strings.Count(page, "</"+tag); opened != closed {
			t.Errorf("%d <%s> and %d closed", opened, tag, closed)
		}
	}
}

// FuzzNotebook holds that whatever is read can be compared, shown, written and read again.
func FuzzNotebook(f *testing.F) {
	f.Add([]byte(read(f, "testdata/saved.ipynb")))
	f.Add(notebookOf("md:# $a$ <b>\n\n<div>![a](attachment:a)", "code"))
	f.Add([]byte(`{"cells":[{"cell_type":"code","outputs":[{"output_type":"display_data","data":{"text/plain":"ab"},"metadata":{"fhelab":{"varies":[[1,9],[-1,0]]}}}]}]}`))
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte) {
		n, err := parseNotebook("n.ipynb", data)
		if err != nil {
			return
		}
		for _, c := range n.cells {
			if text := difference(c.stored, c.stored); text != "" {
				t.Fatalf("outputs differ from themselves: %s", text)
			}
		}
		if _, err := renderPage(n, filepath.Join(folder, "n.ipynb"), nil, nil); err != nil {
			t.Fatal(err)
		}
		written := n.encode()
		again, err := parseNotebook("n.ipynb", written)
		if err != nil || !json.Valid(written) {
			t.Fatalf("%v in %s", err, written)
		}
		if !slices.EqualFunc(n.cells, again.cells, func(a, b *notebookCell) bool { return a.source == b.source && a.kind == b.kind }) {
			t.Fatalf("the cells changed: %s", written)
		}
	})
}
