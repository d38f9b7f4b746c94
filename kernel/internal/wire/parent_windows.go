package wire

import (
	"context"
	"os"
	"strconv"
	"syscall"
)

// WhileParentLives gives a context that ends when the Jupyter launcher does.
func WhileParentLives(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	// On Windows the variable holds an inherited handle, not a process ID.
	if handle, err := strconv.ParseUint(os.Getenv("JPY_PARENT_PID"), 10, 64); err == nil {
		go func() {
			if _, err := syscall.WaitForSingleObject(syscall.Handle(handle), syscall.INFINITE); err == nil {
				cancel()
			}
		}()
	}
	return ctx, cancel
}
