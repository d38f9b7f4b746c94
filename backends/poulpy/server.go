package poulpy

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"time"

	"fhelab/backends/cargo"
	"fhelab/compiler/diag"
	"fhelab/compiler/interp"
	"fhelab/internal/process"
)

// An answer is what rust/main.rs prints.
type answer struct {
	Results        [][]float64
	Keygen, Encode float64
	Nanoseconds    []time.Duration
}

// A server is a running binary. It keeps its keys and encoded constants from one query to the next, and
// ends when nothing refers to it any more, or with this process.
type server struct {
	repeat     int
	command    *exec.Cmd
	kill       context.CancelFunc
	input      io.Writer
	output     *bufio.Reader
	complaints *bytes.Buffer
}

func startServer(ctx context.Context, files map[string][]byte, repeat int) (*server, error) {
	binary, err := cargo.Build(ctx, project(files))
	if err != nil {
		return nil, err
	}
	defer binary.Remove()
	for _, warning := range binary.Warnings {
		diag.Noticef(ctx, "rustc: %s", warning)
	}
	life, kill := context.WithCancel(context.WithoutCancel(ctx))
	command := process.Command(life, binary.Path, strconv.Itoa(repeat))
	s := &server{repeat: repeat, command: command, kill: kill, complaints: new(bytes.Buffer)}
	command.Stderr = s.complaints
	if err := s.start(); err != nil {
		kill()
		return nil, err
	}
	runtime.AddCleanup(s, func(command *exec.Cmd) {
		kill()
		_ = command.Wait()
	}, command)
	return s, nil
}

func (s *server) start() (err error) {
	if s.input, err = s.command.StdinPipe(); err != nil {
		return err
	}
	output, err := s.command.StdoutPipe()
	if err != nil {
		return err
	}
	s.output = bufio.NewReader(output)
	return s.command.Start()
}

// ask runs one query. After an error the server has ended.
func (s *server) ask(ctx context.Context, args []interp.Value) (a answer, err error) {
	defer context.AfterFunc(ctx, s.kill)()
	var input []byte
	for _, arg := range args {
		for _, x := range flat(arg) {
			input = append(strconv.AppendFloat(input, x, 'g', -1, 64), ' ')
		}
		input = append(input, '\n')
	}
	_, _ = s.input.Write(input) // a server that has ended shows in the reading
	line, err := s.output.ReadBytes('\n')
	if err != nil {
		return a, fmt.Errorf("the emitted Rust failed (%w): %s", s.command.Wait(), strings.TrimSpace(s.complaints.String()))
	}
	if err := json.Unmarshal(line, &a); err != nil {
		s.kill()
		return a, fmt.Errorf("the emitted Rust gave a result that is not a finite number: %w", err)
	}
	return a, nil
}
