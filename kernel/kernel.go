// Package kernel joins a session to whatever sends it cells: Jupyter, or a notebook file.
package kernel

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"fhelab/kernel/internal/report"
	"fhelab/kernel/internal/session"
	"fhelab/kernel/internal/wire"
	"fhelab/notebooks"
)

// Serve is the Jupyter kernel. It returns when a client shuts it down, its parent dies or it is told to
// terminate. SIGINT only stops the running cell, so ctx must not end on that signal.
func Serve(ctx context.Context, connectionFile string) error {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM)
	defer stop()
	ctx, release := wire.WhileParentLives(ctx)
	defer release()

	connection, err := wire.ReadConnection(connectionFile)
	if err != nil {
		return err
	}
	s := session.New(session.Options{})
	err = wire.Serve(ctx, connection, withPapermill{s}, wire.Options{Interrupts: interrupts, Log: os.Stderr})
	return errors.Join(err, s.Close())
}

// RunOptions say which notebook to run and what to make of it.
type RunOptions = report.Options

// Run runs a notebook in a new session. An example notebook that is not on disk comes from the binary.
func Run(ctx context.Context, options RunOptions) error {
	if name, ok := notebooks.StandIn(options.Notebook); ok {
		folder, err := os.MkdirTemp("", "fhelab-examples-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(folder)
		if err := notebooks.WriteTo(folder); err != nil {
			return err
		}
		fmt.Fprintf(options.Stderr, "There is no file %s here; running the built-in example of that name, in a temporary folder.\n", options.Notebook)
		options.Notebook = filepath.Join(folder, name)
	}
	s := session.New(session.Options{Settings: options.Settings})
	err := report.Run(ctx, withPapermill{s}, options)
	return errors.Join(err, s.Close())
}

// ServeIfWorker must be the first call in main. In the process that runs Go cells it never returns.
func ServeIfWorker() { session.ServeIfWorker() }
