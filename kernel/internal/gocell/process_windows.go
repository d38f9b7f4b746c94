package gocell

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// isolate hands the child two more pipes, and keeps the console's Ctrl-C from it.
func isolate(command *exec.Cmd, first, second *os.File) (descriptors string, err error) {
	handles := []syscall.Handle{syscall.Handle(first.Fd()), syscall.Handle(second.Fd())}
	for _, handle := range handles {
		if err := syscall.SetHandleInformation(handle, syscall.HANDLE_FLAG_INHERIT, syscall.HANDLE_FLAG_INHERIT); err != nil {
			return "", err
		}
	}
	command.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP, AdditionalInheritedHandles: handles}
	return fmt.Sprintf("%d %d", handles[0], handles[1]), nil
}
