// Package repl runs cells of Go in this process: Go's own checker reads them, and yaegi runs their lowered form.
package repl

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/traefik/yaegi/interp"

	"fhelab/kernel/internal/gocell/internal/boxed"
	"fhelab/kernel/internal/gocell/internal/lower"
	"fhelab/kernel/internal/gocell/internal/mirror"
)

// REPL keeps the names that cells declare. It runs one cell at a time.
type REPL struct {
	yaegi        *interp.Interpreter
	program      *lower.Program
	stderr       io.Writer
	libraries    map[string]*library // by import path
	imports      map[string]string   // import paths by name
	main         *types.Package
	objects      map[string]types.Object
	declarations map[string]*chunk
	sources      sync.Map // file name in positions -> source
	cells        int
	position     atomic.Int64
	// wake frees one goroutine from a channel operation or a sleep. It is never closed, since closures
	// keep the channel of the cell that made them.
	wake  chan struct{}
	shown []any
}

// New makes an interpreter that has the standard packages and the given ones.
func New(stdout, stderr io.Writer, packages []Package) (*REPL, error) {
	r := &REPL{stderr: stderr, wake: make(chan struct{}), libraries: map[string]*library{}, imports: map[string]string{},
		main: types.NewPackage("main", "main"), objects: map[string]types.Object{}, declarations: map[string]*chunk{}}
	r.program = &lower.Program{Files: token.NewFileSet(), Types: &boxed.Types{Mirror: mirror.New()}, Load: r.load, Wake: r.wake, TakesBoxes: r.takesBoxes}
	r.yaegi = interp.New(interp.Options{Stderr: withoutTraces{stderr}})
	r.makeChannelsInterruptible()
	r.addLibraries(stdout, packages)
	if err := r.yaegi.Use(interp.Exports{supportKey: {}}); err != nil {
		return nil, err
	}
	r.yaegi.ImportUsed()
	return r, nil
}

const supportKey = lower.Support + "/" + lower.Support

// load gives the interpreter declarations, which run nothing.
func (r *REPL) load(source string, natives map[string]reflect.Value) (err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("%v", failure)
		}
	}()
	if err := r.yaegi.Use(interp.Exports{supportKey: natives}); err != nil {
		return err
	}
	file, err := parser.ParseFile(r.yaegi.FileSet(), "generated", "package main"+source, parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	program, err := r.yaegi.CompileAST(file)
	if err != nil {
		return err
	}
	r.track(program)
	_, err = r.yaegi.Execute(program)
	return err
}

func (r *REPL) show(values ...any) { r.shown = values }

// withoutTraces drops the line that yaegi prints for each frame that a panic leaves: its position is wrong.
type withoutTraces struct{ io.Writer }

func (w withoutTraces) Write(p []byte) (int, error) {
	if bytes.HasSuffix(p, []byte("(...)\n")) && bytes.Contains(p, []byte("panic: ")) {
		return len(p), nil
	}
	return w.Writer.Write(p)
}

// Run executes a cell and returns the values of its last expression. A cell that does not compile
// changes nothing; one that fails later keeps what it did up to the failing statement.
func (r *REPL) Run(ctx context.Context, name, code string) ([]any, error) {
	r.cells++
	file := fmt.Sprintf("cell%d.go", r.cells)
	r.sources.Store(file, source{name, strings.Split(strings.ReplaceAll(code, "\r\n", "\n"), "\n")})
	chunks, err := split(file, code)
	if err != nil {
		return nil, r.syntaxError(err)
	}
	units, err := r.compile(chunks)
	if err != nil {
		return nil, err
	}
	r.shown = nil
	for _, u := range units {
		err := r.Guard(ctx, func() error {
			_, err := r.yaegi.Eval(u.function + "()")
			if failure, ok := errors.AsType[interp.Panic](err); ok {
				panic(failure.Value)
			} else if err != nil {
				return &siteError{r.Site(), err.Error()}
			}
			return nil
		})
		if err != nil {
			u.undo()
			return nil, err
		}
	}
	values := r.shown
	if n := len(values); n > 0 {
		if failure := boxed.AsError(values[n-1]); failure != nil {
			return nil, &siteError{r.Site(), failure.Error()}
		} else if values[n-1] == nil {
			values = values[:n-1]
		}
	}
	return values, nil
}

// Guard runs f, which may call interpreted code. It places a panic in its cell, and stops the code
// when ctx ends. It waits for native calls, however long they take.
func (r *REPL) Guard(ctx context.Context, f func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() {
		err := errors.New("the cell's goroutine exited")
		defer func() {
			if failure := recover(); failure != nil {
				err = &siteError{r.Site(), describePanic(failure)}
			}
			done <- err
		}()
		err = f()
	}()
	select {
	case err := <-done:
		if ctx.Err() == nil {
			return err
		}
		done <- err
	case <-ctx.Done():
	}
	r.stop(done)
	return ctx.Err()
}

// stop ends all interpreted goroutines. It goes on for a moment after the main one has returned, so that
// the others notice.
func (r *REPL) stop(done <-chan error) {
	defer r.resume()
	tick := time.NewTicker(5 * time.Millisecond)
	defer tick.Stop()
	var settled <-chan time.Time
	for id := r.runID(); ; {
		atomic.AddUint64(id, 1) // again and again, since code that is just starting adopts the current value
		select {
		case r.wake <- struct{}{}:
		case <-tick.C:
		case <-done:
			settled = time.After(50 * time.Millisecond)
		case <-settled:
			return
		}
	}
}

func describePanic(failure any) string {
	if own, ok := failure.(boxed.Panic); ok {
		return "panic: " + own.Error()
	}
	return boxed.Fault(failure).Error()
}
