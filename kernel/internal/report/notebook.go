package report

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"fhelab/compiler/diag"
	"fhelab/internal/textfile"
	"fhelab/kernel/internal/nbformat"
)

// fields is a JSON object as it was read, so that what fhelab does not know is written back unchanged.
type fields map[string]json.RawMessage

// get leaves into alone where the field is missing or null.
func (f fields) get(name string, into any) error {
	if raw, ok := f[name]; ok && string(raw) != "null" && json.Unmarshal(raw, into) != nil {
		return fmt.Errorf("its %q is not as the notebook format has it", name)
	}
	return nil
}

func (f fields) set(name string, value any) { f[name] = marshal(value, "") }

func marshal(value any, indent string) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		panic(err) // only this package's types and JSON that was read come here
	}
	return out.Bytes()
}

// multiline is text that a notebook stores as one string or as a list of lines.
type multiline string

func (m *multiline) UnmarshalJSON(data []byte) error {
	var lines []string
	if json.Unmarshal(data, &lines) != nil {
		return json.Unmarshal(data, (*string)(m))
	}
	*m = multiline(strings.Join(lines, ""))
	return nil
}

func (m multiline) MarshalJSON() ([]byte, error) {
	return marshal(slices.AppendSeq([]string{}, strings.Lines(string(m))), ""), nil
}

type notebook struct {
	fields   fields
	metadata fields
	kernel   string // the name of the kernel it was saved with
	minor    int    // of the format's version
	cells    []*notebookCell
}

type notebookCell struct {
	fields      fields
	number      int // from 1, among all cells
	kind, id    string
	source      string
	tags        []string
	attachments map[string]fields
	stored      []output

	count   int // the execution count; 0 until it has run
	outputs []output
}

func (c *notebookCell) tagged(tag string) bool { return slices.Contains(c.tags, tag) }

// runs honours the tag that nbclient does.
func (c *notebookCell) runs() bool {
	return c.kind == "code" && strings.TrimSpace(c.source) != "" && !c.tagged("skip-execution")
}

// parseNotebook reads a notebook; name is for errors.
func parseNotebook(name string, data []byte) (*notebook, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	at := func(offset int) diag.Pos {
		return diag.Pos{Source: diag.NewSource(name, text), Offset: min(max(0, offset), len(text))}
	}
	for offset, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[offset:], "\uFFFD") {
			return nil, diag.Errorf(at(offset), "this is not UTF-8 text").WithHint("save the notebook as UTF-8")
		}
	}
	n := &notebook{metadata: fields{}}
	err = json.Unmarshal([]byte(text), &n.fields)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		hint := "a notebook is the JSON file that Jupyter saves as .ipynb"
		if strings.Contains(text, "\n<<<<<<< ") {
			hint = "the file holds a merge conflict; resolve it first"
		}
		return nil, diag.Errorf(at(int(syntax.Offset)-1), "not a notebook: %v", err).WithHint("%s", hint)
	}
	if err != nil {
		err = errors.New("it is not a JSON object")
	} else {
		err = n.interpret()
	}
	if err != nil {
		return nil, diag.Errorf(at(0), "cannot read this notebook: %v", err)
	}
	return n, nil
}

func (n *notebook) interpret() error {
	major := 4
	var cells []fields
	var kernelspec struct{ Name string }
	if err := errors.Join(n.fields.get("nbformat", &major), n.fields.get("nbformat_minor", &n.minor),
		n.fields.get("cells", &cells), n.fields.get("metadata", &n.metadata), n.metadata.get("kernelspec", &kernelspec)); err != nil {
		return err
	}
	if major != 4 {
		return fmt.Errorf("it has format %d, and fhelab reads format 4; convert it with `jupyter nbconvert --to notebook`", major)
	}
	if cells == nil {
		return errors.New(`it has no "cells"`)
	}
	n.kernel = kernelspec.Name
	for i, f := range cells {
		c := &notebookCell{fields: f, number: i + 1}
		if err := c.interpret(); err != nil {
			return fmt.Errorf("cell %d: %w", c.number, err)
		}
		n.cells = append(n.cells, c)
	}
	return nil
}

func (c *notebookCell) interpret() error {
	var source multiline
	var metadata fields
	var outputs []fields
	if err := errors.Join(c.fields.get("cell_type", &c.kind), c.fields.get("id", &c.id), c.fields.get("source", &source),
		c.fields.get("metadata", &metadata), metadata.get("tags", &c.tags),
		c.fields.get("attachments", &c.attachments), c.fields.get("outputs", &outputs)); err != nil {
		return err
	}
	if !slices.Contains([]string{"code", "markdown", "raw"}, c.kind) {
		return fmt.Errorf(`its "cell_type" is %q, not code, markdown or raw`, c.kind)
	}
	for _, f := range outputs {
		o, err := readOutput(f)
		if err != nil {
			return fmt.Errorf("an output: %w", err)
		}
		c.stored = append(c.stored, o)
	}
	var err error
	c.source, err = textfile.Decode([]byte(source))
	return err
}

// encode writes the notebook with this run's outputs, laid out as Jupyter does, so that diffs stay
// small. What a notebook written by hand lacks is filled in.
func (n *notebook) encode() []byte {
	const firstWithIDs = 5
	fill := func(f fields, name string, value any) {
		if raw, ok := f[name]; !ok || string(raw) == "null" {
			f.set(name, value)
		}
	}
	cells := []fields{}
	for _, c := range n.cells {
		fill(c.fields, "metadata", fields{})
		fill(c.fields, "source", multiline(""))
		if n.minor >= firstWithIDs {
			fill(c.fields, "id", strings.ToLower(rand.Text()[:8]))
		}
		if c.kind == "code" {
			c.storeResults()
		}
		cells = append(cells, c.fields)
	}
	fill(n.metadata, "kernelspec", map[string]string{"name": kernelName, "display_name": kernelName, "language": nbformat.MLIR.Name})
	fill(n.metadata, "language_info", nbformat.MLIR)
	fill(n.fields, "nbformat", 4)
	if slices.ContainsFunc(n.cells, func(c *notebookCell) bool { return c.id == "" }) || len(n.cells) == 0 {
		fill(n.fields, "nbformat_minor", firstWithIDs-1)
	}
	fill(n.fields, "nbformat_minor", firstWithIDs)
	n.fields.set("metadata", n.metadata)
	n.fields.set("cells", cells)
	return marshal(n.fields, " ")
}

func (c *notebookCell) storeResults() {
	if c.tagged("skip-execution") && c.fields["outputs"] != nil {
		return
	}
	outputs := []any{}
	for _, o := range c.outputs {
		outputs = append(outputs, o.stored())
	}
	c.fields.set("outputs", outputs)
	c.fields.set("execution_count", nil)
	if c.count > 0 {
		c.fields.set("execution_count", c.count)
	}
}
