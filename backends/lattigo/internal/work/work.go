// Package work spreads calls into Lattigo, which cannot be interrupted, over all
// cores, and stops waiting for them as soon as a context is done.
package work

import (
	"context"
	"fmt"
	"runtime"
	"sync/atomic"
)

// Each calls job(0) to job(n-1) on all cores and returns the first error, with a
// panic as an error. It reports to progress, which may be nil, from the calling
// goroutine. After an error or a cancellation no job starts, but those under way
// may outlive the call.
func Each(ctx context.Context, n int, job func(i int) error, progress func(done, total int)) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	finished := make(chan error, n)
	var next atomic.Int64
	for range min(n, runtime.GOMAXPROCS(0)) {
		go func() {
			for ctx.Err() == nil {
				i := int(next.Add(1)) - 1
				if i >= n {
					return
				}
				finished <- Guard(func() error { return job(i) })
			}
		}()
	}
	for done := 1; done <= n; done++ {
		select {
		case err := <-finished:
			if err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
		if progress != nil {
			progress(done, n)
		}
	}
	return nil
}

// Guard calls f and turns a panic into an error, since nothing above a worker
// goroutine could recover it.
func Guard(f func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("internal error in the lattigo engine: %v", r)
		}
	}()
	return f()
}
