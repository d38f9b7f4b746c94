package gocell

import (
	"context"
	"fmt"
	"log"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"

	"fhelab/internal/abridge"
	"fhelab/kernel/internal/cell"
	"fhelab/kernel/internal/gocell/internal/repl"
)

// workerVariable holds the descriptors of the worker's two extra pipes: its messages and its os.Stderr.
// The real standard error is left to the Go runtime, so that it holds nothing but the text of a crash.
const workerVariable = "FHELAB_GO_WORKER"

const (
	runMethod      = "gocell.run"
	completeMethod = "gocell.complete"
	inspectMethod  = "gocell.inspect"
	showMethod     = "gocell.show"
)

type (
	// Package is native code that cells use without an import. Its functions report misuse by
	// panicking with an error, which the user sees at the line of the call.
	Package = repl.Package
	// Site is a place in a cell.
	Site = repl.Site
)

type cellRequest struct {
	Name, Code, Dir string
	Cursor          int
}

type shownOutput struct{ Text, HTML string }

// Worker is what native packages see of the process that they run in.
type Worker struct {
	repl     *repl.REPL
	link     *link
	mu       sync.Mutex
	ctx      context.Context
	handlers map[string]Handler
}

// ServeIfWorker must be the first call in main, and in the TestMain of tests that run Go cells. In a
// worker process it never returns. packages may be nil.
func ServeIfWorker(packages func(*Worker) []Package) {
	descriptors := os.Getenv(workerVariable)
	if descriptors == "" {
		return
	}
	if err := serve(descriptors, packages); err != nil {
		println("fatal error:", err.Error()) // os.Stderr is the cell's by now
		os.Exit(1)
	}
	os.Exit(0)
}

func serve(descriptors string, packages func(*Worker) []Package) (err error) {
	var messages, stderr uintptr
	if _, err := fmt.Sscan(descriptors, &messages, &stderr); err != nil {
		return fmt.Errorf("%s: %w", workerVariable, err)
	}
	_ = os.Unsetenv(workerVariable)
	debug.SetMaxStack(64 << 20)
	// When memory runs out, Linux should end this process rather than the kernel.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	fromKernel, stdout, errout := os.Stdin, os.Stdout, os.NewFile(stderr, "stderr")
	defer runtime.KeepAlive(os.Stderr) // or the collector would close it
	os.Stderr = errout
	log.SetOutput(errout)
	if os.Stdin, err = os.Open(os.DevNull); err != nil {
		return err
	}
	w := &Worker{ctx: context.Background()}
	w.handlers = map[string]Handler{runMethod: w.run, completeMethod: w.complete, inspectMethod: w.inspect}
	w.link = newLink(os.NewFile(messages, "messages"), func(method string) Handler {
		w.mu.Lock()
		defer w.mu.Unlock()
		return w.handlers[method]
	})
	w.link.beforeSend = func() {
		_, _ = stdout.WriteString(fence)
		_, _ = errout.WriteString(fence)
	}
	var native []Package
	if packages != nil {
		native = packages(w)
	}
	if w.repl, err = repl.New(stdout, errout, native); err != nil {
		return err
	}
	w.link.receive(fromKernel)
	return nil
}

// Site gives the call in a cell that reached the running native code.
func (w *Worker) Site() Site { return w.repl.Site() }

// Context ends when the running cell or call is interrupted.
func (w *Worker) Context() context.Context {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.ctx
}

// enter makes ctx the current context, until leave.
func (w *Worker) enter(ctx context.Context) (leave func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	outer := w.ctx
	w.ctx = ctx
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.ctx = outer
	}
}

// Call runs one of the Runner's handlers in the kernel.
func (w *Worker) Call(method string, request, reply any) error {
	return w.link.call(w.Context(), method, request, reply)
}

// Show puts an output under the cell, after all that has been printed.
func (w *Worker) Show(text, html string) error {
	return w.Call(showMethod, shownOutput{text, html}, nil)
}

// Handle serves Runner.Call. The handler may call functions that cells defined; it is interrupted and
// its panics are placed like a cell's.
func (w *Worker) Handle(method string, handle Handler) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.handlers[method] = func(ctx context.Context, decode func(any) error) (reply any, err error) {
		defer w.enter(ctx)()
		err = w.repl.Guard(ctx, func() (err error) {
			reply, err = handle(ctx, decode)
			return err
		})
		return reply, err
	}
}

func (w *Worker) run(ctx context.Context, decode func(any) error) (any, error) {
	var request cellRequest
	if err := decode(&request); err != nil {
		return nil, err
	}
	defer w.enter(ctx)()
	if request.Dir != "" {
		if err := os.Chdir(request.Dir); err != nil {
			return nil, err
		}
	}
	values, err := w.repl.Run(ctx, request.Name, request.Code)
	if err != nil || len(values) == 0 {
		return nil, err
	}
	return nil, w.repl.Guard(ctx, func() error { // a String method may be interpreted
		var html string
		if rich, ok := values[0].(interface{ HTML() string }); ok && len(values) == 1 {
			html = rich.HTML()
		}
		whole := strings.TrimSuffix(fmt.Sprintln(values...), "\n")
		text := abridge.To(whole, 20_000)
		if text != whole {
			text += " (print the value to see all)"
		}
		return w.Show(text, html)
	})
}

func (w *Worker) complete(_ context.Context, decode func(any) error) (any, error) {
	var request cellRequest
	if err := decode(&request); err != nil {
		return nil, err
	}
	matches, start := w.repl.Complete(request.Code, request.Cursor)
	return cell.Completion{Matches: matches, Start: start, End: request.Cursor}, nil
}

func (w *Worker) inspect(_ context.Context, decode func(any) error) (any, error) {
	var request cellRequest
	if err := decode(&request); err != nil {
		return nil, err
	}
	return w.repl.Inspect(request.Code, request.Cursor), nil
}
