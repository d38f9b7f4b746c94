// Package session keeps a notebook's modules and their histories, and runs its commands. It knows no
// Jupyter message.
package session

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"fhelab/backends"
	_ "fhelab/backends/all"
	"fhelab/compiler/diag"
	"fhelab/internal/textfile"
	"fhelab/kernel/internal/cell"
	"fhelab/kernel/internal/gocell"
	"fhelab/kernel/internal/session/internal/script"
	_ "fhelab/passes"
)

// Options configures a session.
type Options struct {
	// Settings override the notebook's %set.
	Settings map[string]string
}

// Session implements cell.Executor.
type Session struct {
	options Options
	state   state
	reruns  reruns
	store   store
	cache   backends.Cache
	record  cell.Record
	golang  goCells
}

// New makes a session with no module.
func New(options Options) *Session {
	s := &Session{options: options, record: cell.Record{Files: map[string]string{}},
		state: state{histories: map[string]history{}, settings: map[string]string{}}}
	s.golang.runner.Handlers = s.golang.handlers()
	return s
}

// Execute runs a cell. If it fails, the state is as before.
func (s *Session) Execute(ctx context.Context, request cell.Request, sink cell.Sink) (err error) {
	before := s.state.clone()
	status := newStatus(sink)
	defer func() {
		if panicked := recover(); panicked != nil {
			err = diag.Recovered(panicked, diag.Pos{}, "the kernel")
		}
		if status.close(); ctx.Err() != nil {
			err = ctx.Err()
		}
		if err != nil {
			s.state = before
		}
	}()
	commands, err := s.parse(request)
	if err != nil {
		return err
	}
	run := s.reruns.begin(request, commands, &s.state)
	for _, line := range commands {
		c := &call{Session: s, Command: line, ctx: diag.Listen(ctx, status.listener()), sink: sink, run: run}
		s.golang.caller = c
		if err := c.execute(); err != nil {
			if s.state.current != run.start.current || !maps.EqualFunc(s.state.histories, run.start.histories, samePlace) {
				return fmt.Errorf("%w\nnote: what this cell did to modules and histories before it failed is undone", err)
			}
			return err
		}
	}
	if ctx.Err() == nil {
		s.reruns.finish(run, before, &s.state)
	}
	return nil
}

func (s *Session) parse(request cell.Request) ([]script.Command, error) {
	text, err := textfile.Decode([]byte(request.Code))
	if err != nil {
		return nil, err
	}
	return parseCommands(diag.NewSource(fmt.Sprintf("cell[%d]", request.Count), text))
}

func parseCommands(source *diag.Source) ([]script.Command, error) {
	commands, err := script.Parse(source)
	for _, c := range commands {
		if lookupCommand(c.Name) == nil {
			return nil, unknownCommand(c)
		}
	}
	return commands, err
}

// IsComplete reports whether a cell's brackets are closed.
func (s *Session) IsComplete(code string) bool {
	if body, isGo := goBody(code); isGo {
		return gocell.IsComplete(body)
	}
	depth := 0
	for line := range strings.Lines(code) {
		line, _, _ = strings.Cut(line, "//")
		for i, part := range strings.Split(line, `"`) {
			if i%2 == 0 {
				depth += strings.Count(part, "{") + strings.Count(part, "(") + strings.Count(part, "[")
				depth -= strings.Count(part, "}") + strings.Count(part, ")") + strings.Count(part, "]")
			}
		}
	}
	code = strings.TrimSpace(code)
	awaitsBody := strings.HasPrefix(code, "%%") && !strings.Contains(code, "\n")
	return depth <= 0 && !awaitsBody && !strings.HasSuffix(code, `\`)
}

// Record says how the results so far were made.
func (s *Session) Record() cell.Record {
	record := s.record
	record.Settings = s.settings()
	return record
}

// Close ends the Go worker.
func (s *Session) Close() error { return s.golang.runner.Close() }
