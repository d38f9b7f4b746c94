// Package repl runs cells of Go on yaegi, in this process, and cures its faults as a REPL.
package repl

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/traefik/yaegi/interp"

	"fhelab/kernel/gocell/internal/symbols"
)

const supportPackage = "_cell"

// Package is native code that cells use without an import.
type Package struct {
	Path string // the import path, which ends in the package's name
	// Symbols is in the form of `yaegi extract`: a type is a nil pointer to it, a variable is addressable.
	Symbols map[string]reflect.Value
	Docs    map[string]string // by "Name" or "Type.Method"; "" for the package
}

// REPL keeps the names that cells declare. It runs one cell at a time.
type REPL struct {
	yaegi        *interp.Interpreter
	stderr       io.Writer
	packageNames map[string]string  // by import path
	packages     map[string]Package // by import path
	declarations map[string]*chunk
	sources      sync.Map // file name in positions -> source
	cells        int
	temporaries  int
	position     atomic.Int64
	// wake frees one goroutine from a channel operation or a sleep. It is never closed, since closures
	// keep the channel of the cell that made them.
	wake  chan struct{}
	shown []any
}

// New makes an interpreter that has the standard packages and the given ones.
func New(stdout, stderr io.Writer, packages []Package) (*REPL, error) {
	r := &REPL{stderr: stderr, wake: make(chan struct{}), declarations: map[string]*chunk{}, packages: map[string]Package{},
		packageNames: map[string]string{"cmp": "cmp", "maps": "maps", "slices": "slices"}}
	r.yaegi = interp.New(interp.Options{Stdout: stdout, Stderr: withoutTraces{stderr}, Unrestricted: true})
	r.makeChannelsInterruptible()
	exports := symbols.Standard()
	exports["time/time"]["Sleep"] = reflect.ValueOf(r.sleep)
	show := reflect.ValueOf(func(values ...any) { r.shown = values })
	wrapped := exports["."]["MapTypes"].Interface().(map[reflect.Value][]reflect.Type)
	wrapped[show] = wrapped[exports["fmt/fmt"]["Sprint"]]
	exports[supportPackage+"/"+supportPackage] = map[string]reflect.Value{
		"Show":  show,
		"Clear": reflect.ValueOf(func(v any) { reflect.ValueOf(v).Clear() }),
	}
	for key, table := range exports {
		if key != "." {
			r.packageNames[path.Dir(key)] = path.Base(key)
			r.packages[path.Dir(key)] = Package{Path: path.Dir(key), Symbols: table}
		}
	}
	paths := slices.Sorted(maps.Keys(r.packageNames))
	slices.Reverse(paths) // of two with one name the last wins: rand is math/rand
	for _, p := range packages {
		exports[p.Path+"/"+path.Base(p.Path)] = p.Symbols
		r.packageNames[p.Path], r.packages[p.Path] = path.Base(p.Path), p
		paths = append(paths, p.Path)
	}
	if err := r.yaegi.Use(exports); err != nil {
		return nil, err
	}
	if _, err := r.yaegi.Eval(prelude); err != nil {
		return nil, err
	}
	for _, importPath := range paths {
		if err := r.bindPackage(r.packageNames[importPath], importPath); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// withoutTraces drops the line that yaegi prints for each frame that a panic leaves: its position is wrong.
type withoutTraces struct{ io.Writer }

func (w withoutTraces) Write(p []byte) (int, error) {
	if bytes.HasSuffix(p, []byte("(...)\n")) && bytes.Contains(p, []byte("panic: ")) {
		return len(p), nil
	}
	return w.Writer.Write(p)
}

func (r *REPL) sleep(d time.Duration) {
	select {
	case <-time.After(d):
	case <-r.wake:
	}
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
	undo := r.save()
	units, err := r.compile(chunks)
	if err != nil {
		undo()
		return nil, err
	}
	r.shown = nil
	for _, u := range units {
		err := r.Guard(ctx, func() error {
			_, err := r.yaegi.Execute(u.program)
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
		if failure, ok := values[n-1].(error); ok {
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

// describePanic words a panic as compiled Go would. Native code reports misuse by panicking with an error.
func describePanic(failure any) string {
	if value, ok := failure.(reflect.Value); ok {
		return fmt.Sprint("panic: ", value)
	}
	if err, ok := failure.(*reflect.ValueError); ok && err.Kind == reflect.Invalid {
		return "runtime error: nil pointer dereference"
	}
	if err, ok := failure.(error); ok {
		return err.Error()
	}
	return "panic: " + strings.TrimPrefix(fmt.Sprint(failure), "reflect: ")
}
