// Package process starts outside programs so that an interrupt leaves none of their children running.
package process

import (
	"context"
	"os/exec"
	"time"
)

// Command is exec.CommandContext, but the end of ctx also ends all that the program has started.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.WaitDelay = time.Second / 2 // for a child that has kept a pipe open
	endWithChildren(cmd)
	return cmd
}
