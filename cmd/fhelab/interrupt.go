package main

import (
	"context"
	"os"
	"os/signal"
	"sync"
	"syscall"
)

// interruptible is a context that an interrupt ends, once catch has been called. Until then an interrupt
// ends the process: catching takes two more threads, which are a thirtieth of a small compile.
type interruptible struct {
	context.Context
	catch func()
}

func newInterruptible(parent context.Context) (_ interruptible, stop func()) {
	ctx, cancel := context.WithCancel(parent)
	return interruptible{ctx, sync.OnceFunc(func() {
		caught, release := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		context.AfterFunc(caught, func() {
			release() // a second interrupt ends the process at once
			cancel()
		})
	})}, cancel
}

// Done is asked for by code that has something to end with the context, such as an outside program.
func (i interruptible) Done() <-chan struct{} {
	i.catch()
	return i.Context.Done()
}
