//go:build unix

package wire

import (
	"context"
	"errors"
	"os"
	"strconv"
	"syscall"
	"time"
)

// WhileParentLives gives a context that ends when the process that started this one does, or the
// Jupyter launcher behind it.
func WhileParentLives(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	parent := os.Getppid()
	launcher, _ := strconv.Atoi(os.Getenv("JPY_PARENT_PID"))
	go func() {
		defer cancel()
		for os.Getppid() == parent && (launcher <= 0 || !errors.Is(syscall.Kill(launcher, 0), syscall.ESRCH)) {
			select {
			case <-ctx.Done():
				return
			case <-time.After(250 * time.Millisecond):
			}
		}
	}()
	return ctx, cancel
}
