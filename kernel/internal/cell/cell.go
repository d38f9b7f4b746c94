// Package cell is the contract between whatever sends cells (the Jupyter protocol, the notebook
// runner) and the session that executes them.
package cell

import "context"

// Request is one cell to execute.
type Request struct {
	Code  string
	ID    string // the client's cellId; empty where it sends none
	Count int    // the execution count, which names the cell in error positions
}

// Sink receives a cell's outputs as they are made. Calls may come from any goroutine.
type Sink interface {
	// Stream adds text to "stdout" or "stderr".
	Stream(name, text string)
	Show(Output)
	// Progress replaces the cell's status line. Empty text removes it; it is never stored.
	Progress(text string)
}

// Completion offers replacements for the bytes code[Start:End].
type Completion struct {
	Matches    []string
	Start, End int
}

// Record is what a report needs to say how its results were made.
type Record struct {
	Seeds      []string
	Parameters []string          // encryption parameters that a run used, one line each
	Settings   map[string]string // the values of %set and -p
	Files      map[string]string // SHA-256 of each file read, by the name that the cell gave
}

// Executor runs cells one at a time. Cursors count bytes.
type Executor interface {
	// Execute returns ctx's error when it is interrupted. The first line of any other error is its
	// summary. After an error the state is as before the cell.
	Execute(ctx context.Context, request Request, sink Sink) error
	Complete(code string, cursor int) Completion
	Inspect(code string, cursor int) (help Output, found bool)
	// IsComplete reports whether a console should run the code or wait for another line.
	IsComplete(code string) bool
	Record() Record
	Close() error
}
