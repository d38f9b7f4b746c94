// Command fhelab is a Jupyter kernel and a compiler for fully homomorphic encryption.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	_ "fhelab/backends/all"
	"fhelab/cmd/fhelab/internal/heap"
	_ "fhelab/cmd/fhelab/internal/stack"
	"fhelab/compiler/diag"
	"fhelab/compiler/pass"
	"fhelab/internal/version"
	"fhelab/kernel"
	_ "fhelab/passes"
)

type command struct {
	name, usage, summary string
	// ownsSignals is for a command that must outlive an interrupt.
	ownsSignals bool
	// brief is for a command that mostly ends in milliseconds, and catches interrupts only when it must.
	brief bool
	run   func(ctx context.Context, call *call) error
}

var commands = map[string]command{}

func define(c command) command {
	commands[c.name] = c
	return c
}

var _ = define(command{name: "version", summary: "Print the version.", run: func(_ context.Context, c *call) error {
	_, err := fmt.Fprintln(c.stdout, "fhelab", version.String())
	return err
}})

func main() {
	if len(os.Args) < 2 || !slices.Contains([]string{"opt", "eval", "translate"}, os.Args[1]) {
		heap.Restore()
	}
	kernel.ServeIfWorker()
	os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// The exit statuses.
const (
	done = iota
	inputAtFault
	commandLineAtFault
	interrupted = 130
)

func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	switch {
	case len(args) == 0:
		overview(stderr)
		return commandLineAtFault
	case args[0] == "help" && len(args) > 1:
		args = []string{args[1], "--help"}
	case args[0] == "help" || args[0] == "--help" || args[0] == "-h":
		overview(stdout)
		return done
	case args[0] == "--version":
		args = []string{"version"}
	}
	c := &call{args: args[1:], stdin: stdin, stdout: stdout, stderr: stderr}
	status := report(stderr, dispatch(args[0], c))
	for _, notice := range c.notices {
		fmt.Fprintln(stderr, "note:", notice)
	}
	return status
}

// report prints an error, and gives the exit status.
func report(stderr io.Writer, err error) int {
	var misuse *pass.UsageError
	var placed *diag.Error
	switch {
	case err == nil || errors.Is(err, flag.ErrHelp):
		return done
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(stderr, "interrupted")
		return interrupted
	case errors.As(err, &misuse):
		fmt.Fprintln(stderr, err)
		return commandLineAtFault
	case errors.As(err, &placed):
		fmt.Fprintln(stderr, err)
	default:
		fmt.Fprintln(stderr, "error:", err)
	}
	return inputAtFault
}

func dispatch(name string, c *call) error {
	var known bool
	if c.command, known = commands[name]; !known {
		return &pass.UsageError{Message: "unknown command '" + name + "'",
			Hint: diag.Suggest(name, slices.Sorted(maps.Keys(commands)), "'fhelab help' lists the commands")}
	}
	c.flags = flag.NewFlagSet(name, flag.ContinueOnError)
	listening := diag.Listen(context.Background(), c.listener())
	if c.ownsSignals {
		return c.run(listening, c)
	}
	ctx, stop := newInterruptible(listening)
	defer stop()
	if c.catchInterrupts = ctx.catch; !c.brief {
		ctx.catch()
	}
	return c.run(ctx, c)
}

func overview(w io.Writer) {
	fmt.Fprintln(w, "fhelab is a Jupyter kernel and a compiler for fully homomorphic encryption.\n\nusage: fhelab COMMAND [ARGUMENTS]")
	for _, name := range slices.Sorted(maps.Keys(commands)) {
		fmt.Fprintf(w, "  %-10s %s\n", name, commands[name].summary)
	}
	fmt.Fprintln(w, "\n'fhelab COMMAND --help' says more.")
}
