//go:build unix

package gocell

import (
	"os"
	"os/exec"
	"syscall"
)

// isolate hands the child two more pipes, and keeps from it the interrupt that Jupyter sends to the
// kernel's process group.
func isolate(command *exec.Cmd, first, second *os.File) (descriptors string, err error) {
	command.ExtraFiles = []*os.File{first, second}
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return "3 4", nil
}
