package gocell

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
)

// process is one life of the worker.
type process struct {
	command *exec.Cmd
	link    *link
	ended   chan struct{} // closed when it has exited and all its output is read
	crash   string        // what the Go runtime printed; set before ended closes
}

func start(out *output, handler func(string) Handler) (*process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat("/proc/self/exe"); err == nil {
		self = "/proc/self/exe" // still this build after an upgrade has replaced the file
	}
	var ours, theirs [5]*os.File
	const stdin, stdout, crash, messages, stderr = 0, 1, 2, 3, 4
	closeAll := func(files *[5]*os.File) {
		for _, f := range files {
			_ = f.Close()
		}
	}
	defer closeAll(&theirs)
	for i := range ours {
		if ours[i], theirs[i], err = os.Pipe(); err != nil {
			closeAll(&ours)
			return nil, err
		}
	}
	ours[stdin], theirs[stdin] = theirs[stdin], ours[stdin]
	command := exec.Command(self)
	command.Stdin, command.Stdout, command.Stderr = theirs[stdin], theirs[stdout], theirs[crash]
	descriptors, err := isolate(command, theirs[messages], theirs[stderr])
	if err == nil {
		command.Env = append(os.Environ(), workerVariable+"="+descriptors)
		err = command.Start()
	}
	if err != nil {
		closeAll(&ours)
		return nil, err
	}
	p := &process{command: command, link: newLink(ours[stdin], handler), ended: make(chan struct{})}
	fences := [2]chan struct{}{make(chan struct{}, 16), make(chan struct{}, 16)}
	p.link.afterReceive = func() { _, _ = <-fences[0], <-fences[1] }
	var readers sync.WaitGroup
	readers.Go(func() { out.pump(0, ours[stdout], fences[0]) })
	readers.Go(func() { out.pump(1, ours[stderr], fences[1]) })
	readers.Go(func() {
		text, _ := io.ReadAll(io.LimitReader(ours[crash], 1<<16))
		_, _ = io.Copy(io.Discard, ours[crash])
		p.crash = string(text)
	})
	go func() {
		p.link.receive(ours[messages])
		p.kill()
		for _, unread := range fences {
			for range unread {
			}
		}
		readers.Wait()
		_ = command.Wait()
		closeAll(&ours)
		close(p.ended)
	}()
	return p, nil
}

func (p *process) kill() { _ = p.command.Process.Kill() }

// cause says why the process ended.
func (p *process) cause() string {
	switch {
	case strings.Contains(p.crash, "stack overflow"):
		return "the stack overflowed, probably from endless recursion"
	case strings.Contains(p.crash, "out of memory"), strings.Contains(p.crash, "cannot allocate memory"),
		strings.Contains(p.crash, "address space collisions"): // as the runtime words it under the race detector
		return "it asked for more memory than there is"
	}
	for line := range strings.Lines(p.crash) {
		if text, ok := strings.CutPrefix(strings.TrimSpace(line), "panic: "); ok {
			text, _, _ = strings.Cut(text, " [recovered")
			return "a goroutine panicked: " + text
		} else if text, ok := strings.CutPrefix(strings.TrimSpace(line), "fatal error: "); ok {
			return text
		}
	}
	if !p.command.ProcessState.Exited() {
		return p.command.ProcessState.String() + ", perhaps for lack of memory"
	}
	return p.command.ProcessState.String()
}
