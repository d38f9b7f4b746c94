package session

import (
	"strings"
	"unicode"

	"fhelab/compiler/pass"
	"fhelab/kernel/internal/gocell"
	"fhelab/kernel/internal/lab"
)

// goCells is the session's side of the Go worker.
type goCells struct {
	runner gocell.Runner
	// passes are those that cells have defined.
	passes []*pass.Pass
	// caller is the cell's command that is running.
	caller *call
}

var _ = define(command{name: "%%go", group: "go", summary: "Runs the cell as Go. Variables, functions and types last from cell to cell.",
	run: func(c *call) error {
		if err := c.parse(0, 0); err != nil {
			return err
		}
		body := c.body()
		return c.golang.runner.Run(c.ctx, body.Name, body.Text, c.sink)
	}})

// ServeIfWorker must be the first call in main. In the process that runs Go cells it never returns.
func ServeIfWorker() { gocell.ServeIfWorker(lab.Packages) }

// goBody gives the text under a leading %%go.
func goBody(code string) (string, bool) {
	header, body, found := strings.Cut(strings.TrimLeftFunc(code, unicode.IsSpace), "\n")
	return body, found && strings.TrimSpace(header) == "%%go"
}
