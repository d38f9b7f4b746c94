// Package gocell runs Go cells in a worker process, so that nothing a cell does can end the kernel.
// The kernel holds a Runner; native packages in the worker hold a Worker. Each can call the other.
package gocell

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"fhelab/kernel/internal/cell"
	"fhelab/kernel/internal/gocell/internal/repl"
)

const stateLost = "Go's variables, functions and types are gone; modules and histories are kept."

// grace is how long interrupted code may take to stop before the worker is ended.
func grace() time.Duration {
	if chosen, err := time.ParseDuration(os.Getenv("FHELAB_GO_GRACE")); err == nil {
		return chosen
	}
	return 700 * time.Millisecond
}

// Runner owns the worker, which starts on first use and again after a crash. The zero value is ready.
// It runs one cell at a time, though a handler may use Call while its cell waits.
type Runner struct {
	// Handlers serve Worker.Call, only while Run or Call is in progress. Set them before the first cell.
	Handlers map[string]Handler

	mu      sync.Mutex
	worker  *process
	active  int
	serving sync.WaitGroup
	output  output
}

// Run executes a cell. Errors begin name:line:column, so code should keep a blank line in place of %%go.
// After an interrupt it returns ctx's error.
func (r *Runner) Run(ctx context.Context, name, code string, sink cell.Sink) error {
	dir, _ := os.Getwd() // without one, the worker stays where it is
	return r.Call(ctx, runMethod, cellRequest{Name: name, Code: code, Dir: dir}, nil, sink)
}

// Call runs a handler that was given to Worker.Handle. What it prints goes to sink.
func (r *Runner) Call(ctx context.Context, method string, request, reply any, sink cell.Sink) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	p, notice, err := r.begin()
	if err != nil {
		return fmt.Errorf("cannot start the Go worker: %w", err)
	}
	defer r.end()
	detach := r.output.attach(sink)
	if notice != "" {
		r.output.add(1, notice)
	}
	returned := make(chan struct{})
	defer context.AfterFunc(ctx, func() {
		select {
		case <-returned:
		case <-time.After(grace()):
			p.kill()
		}
	})()
	err = p.link.call(ctx, method, request, reply)
	close(returned)
	if errors.Is(err, errLinkClosed) {
		<-p.ended
		r.forget(p)
		err = fmt.Errorf("the Go worker ended: %s\n%s", p.cause(), stateLost)
		if ctx.Err() != nil && sink != nil {
			defer sink.Stream("stderr", "The code did not stop when interrupted, so the Go worker was ended.\n"+stateLost+"\n")
		}
	}
	detach(ctx.Done())
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// begin gives a live worker, and a notice if the last one died between cells.
func (r *Runner) begin() (p *process, notice string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.worker != nil {
		select {
		case <-r.worker.link.closed:
			<-r.worker.ended
			notice = fmt.Sprintf("The Go worker ended after the last Go cell: %s\n%s\n", r.worker.cause(), stateLost)
			r.worker = nil
		default:
		}
	}
	if r.worker == nil {
		if r.worker, err = start(&r.output, r.handler); err != nil {
			return nil, "", err
		}
	}
	r.active++
	return r.worker, notice, nil
}

// end waits, in the outermost call, until no handler touches the session any more.
func (r *Runner) end() {
	r.mu.Lock()
	r.active--
	outermost := r.active == 0
	r.mu.Unlock()
	if outermost {
		r.serving.Wait()
	}
}

func (r *Runner) forget(p *process) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.worker == p {
		r.worker = nil
	}
}

func (r *Runner) handler(method string) Handler {
	handle := r.Handlers[method]
	if method == showMethod {
		handle = r.show
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if handle == nil || r.active == 0 {
		return nil
	}
	r.serving.Add(1)
	return func(ctx context.Context, decode func(any) error) (any, error) {
		defer r.serving.Done()
		r.output.flush(ctx.Done()) // what the handler shows comes after what was printed
		return handle(ctx, decode)
	}
}

func (r *Runner) show(_ context.Context, decode func(any) error) (any, error) {
	var shown shownOutput
	if err := decode(&shown); err != nil {
		return nil, err
	}
	r.output.show(cell.Output{Text: shown.Text, HTML: shown.HTML})
	return nil, nil
}

// assist leaves reply alone on failure. It runs no code of the user, so it needs no interrupt.
func (r *Runner) assist(method, code string, cursor int, reply any) {
	p, notice, err := r.begin()
	if err != nil {
		return
	}
	defer r.end()
	r.output.add(1, notice)
	_ = p.link.call(context.Background(), method, cellRequest{Code: code, Cursor: max(0, min(cursor, len(code)))}, reply)
}

// Complete offers the user's names, packages and their members.
func (r *Runner) Complete(code string, cursor int) cell.Completion {
	var completion cell.Completion
	r.assist(completeMethod, code, cursor, &completion)
	if completion.Matches == nil {
		return cell.Completion{Start: cursor, End: cursor}
	}
	return completion
}

// Inspect describes the name at the cursor.
func (r *Runner) Inspect(code string, cursor int) (help cell.Output, found bool) {
	r.assist(inspectMethod, code, cursor, &help.Text)
	return help, help.Text != ""
}

// IsComplete reports whether a console should run the code or wait for another line.
func IsComplete(code string) bool { return repl.IsComplete(code) }

// Close ends the worker. A later cell starts a fresh one.
func (r *Runner) Close() error {
	r.mu.Lock()
	p := r.worker
	r.worker = nil
	r.mu.Unlock()
	if p != nil {
		p.kill()
		<-p.ended
	}
	return nil
}
