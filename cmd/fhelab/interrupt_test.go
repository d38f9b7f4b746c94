//go:build unix

package main

import (
	"context"
	"os"
	"syscall"
	"testing"

	"fhelab/compiler/diag"
)

func TestWhoeverWaitsForAnInterruptGetsIt(t *testing.T) {
	ctx, stop := newInterruptible(t.Context())
	defer stop()
	inner, cancel := context.WithCancel(diag.Listen(ctx, diag.Listener{}))
	defer cancel()
	if err := syscall.Kill(os.Getpid(), syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	<-inner.Done()
	if ctx.Err() == nil {
		t.Error("the context goes on")
	}
}
