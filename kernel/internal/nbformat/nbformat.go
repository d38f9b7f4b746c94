// Package nbformat gives a cell's results the shapes that Jupyter messages and notebook files share.
package nbformat

import (
	"context"
	"errors"
	"strings"

	"fhelab/kernel/internal/cell"
)

// Language is the language_info of the kernel and of its notebooks. No editor knows MLIR; Go's
// colours suit it, and Go cells too.
type Language struct {
	Name           string `json:"name"`
	Version        string `json:"version"`
	MIMEType       string `json:"mimetype"`
	FileExtension  string `json:"file_extension"`
	CodeMirrorMode string `json:"codemirror_mode"`
	PygmentsLexer  string `json:"pygments_lexer"`
}

// MLIR describes the language of cells.
var MLIR = Language{Name: "mlir", MIMEType: "text/x-go", FileExtension: ".mlir", CodeMirrorMode: "go", PygmentsLexer: "text"}

// Metadata is what fhelab keeps beside a displayed output.
type Metadata struct {
	Fhelab struct {
		// Varies holds the spans of text/plain, in code points, that differ from run to run.
		Varies [][2]int `json:"varies"`
	} `json:"fhelab,omitzero"`
}

// Display gives an output's forms by MIME type, with the marks of cell.Varies moved to the metadata.
func Display(output cell.Output) (data map[string]string, metadata Metadata) {
	data = map[string]string{}
	data["text/plain"], metadata.Fhelab.Varies = cell.Unmark(output.Text)
	if output.HTML != "" {
		data["text/html"], _ = cell.Unmark(output.HTML)
	}
	return data, metadata
}

// Failure is an error output, and the body of an error reply.
type Failure struct {
	Name      string   `json:"ename"`
	Value     string   `json:"evalue"`
	Traceback []string `json:"traceback"`
}

// FailureOf describes the error of a cell. Front ends show the traceback alone, so it holds all.
func FailureOf(err error) Failure {
	if errors.Is(err, context.Canceled) {
		const text = "interrupted; the state is as before this cell"
		return Failure{Name: "KeyboardInterrupt", Value: text, Traceback: []string{text}}
	}
	text, _ := cell.Unmark(err.Error())
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	return Failure{Name: "Error", Value: lines[0], Traceback: lines}
}
