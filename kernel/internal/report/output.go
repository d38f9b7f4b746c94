package report

import (
	"errors"
	"strings"

	"fhelab/kernel/internal/cell"
	"fhelab/kernel/internal/nbformat"
)

// The kinds of output, beside the names of the two streams.
const (
	kindDisplay = "display"
	kindError   = "error"
)

// output is one thing under a cell, read from a file or just made.
type output struct {
	kind    string
	text    string
	varies  [][2]int
	html    string
	failure nbformat.Failure
	steps   []cell.Step
}

func readOutput(f fields) (output, error) {
	var o output
	var text multiline
	err := f.get("output_type", &o.kind)
	switch o.kind {
	case "stream":
		err = errors.Join(f.get("name", &o.kind), f.get("text", &text))
	case kindError:
		var lines []string
		err = f.get("traceback", &lines)
		text = multiline(strings.Join(lines, "\n"))
	case "display_data", "execute_result":
		var data fields
		var metadata nbformat.Metadata
		err = errors.Join(f.get("data", &data), data.get("text/plain", &text), f.get("metadata", &metadata))
		o.kind, o.varies = kindDisplay, metadata.Fhelab.Varies
	}
	o.text = string(text)
	return o, err
}

func displayOutput(shown cell.Output) output {
	data, metadata := nbformat.Display(shown)
	return output{kind: kindDisplay, text: data["text/plain"], html: data["text/html"], varies: metadata.Fhelab.Varies}
}

func errorOutput(err error) output {
	failure := nbformat.FailureOf(err)
	_, varies := cell.Unmark(err.Error())
	return output{kind: kindError, text: strings.Join(failure.Traceback, "\n"), varies: varies, failure: failure}
}

// stored gives the output as a notebook file holds it.
func (o output) stored() map[string]any {
	switch o.kind {
	case kindError:
		return map[string]any{"output_type": kindError, "ename": o.failure.Name, "evalue": o.failure.Value, "traceback": o.failure.Traceback}
	case kindDisplay:
		data := map[string]multiline{"text/plain": multiline(o.text)}
		if o.html != "" {
			data["text/html"] = multiline(o.html)
		}
		var metadata nbformat.Metadata
		metadata.Fhelab.Varies = o.varies
		return map[string]any{"output_type": "display_data", "data": data, "metadata": metadata}
	}
	return map[string]any{"output_type": "stream", "name": o.kind, "text": multiline(o.text)}
}
