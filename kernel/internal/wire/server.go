// Package wire speaks the Jupyter messaging protocol for a cell executor. It knows no compiler.
package wire

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-zeromq/zmq4"

	"fhelab/kernel/internal/cell"
)

// A shutdown waits this long for the running cell to stop, and again for clients to read.
var shutdownGrace = time.Second

const maxComplaints = 20

// Options configure Serve.
type Options struct {
	// Interrupts stop the running cell, as an interrupt_request does.
	Interrupts <-chan os.Signal
	// Log is told of refused messages. It may be nil.
	Log io.Writer
}

type server struct {
	executor cell.Executor
	codec    *codec
	log      io.Writer
	iopub    *socket
	stop     context.CancelFunc
	shell    chan *request
	control  chan *request

	complaints atomic.Int64

	mu         sync.Mutex
	cancelCell context.CancelFunc

	// These belong to the shell's goroutine.
	count   int
	history history
	waiting []waitingRequest
}

// Serve runs a kernel until a client shuts it down or ctx ends. The caller closes the executor.
func Serve(ctx context.Context, connection Connection, executor cell.Executor, options Options) error {
	codec, err := newCodec(connection.Key, connection.SignatureScheme)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &server{
		executor: executor, codec: codec, log: options.Log, stop: stop,
		shell: make(chan *request, 1024), control: make(chan *request),
	}
	s.iopub = &socket{kind: zmq4.XPub, receive: s.subscribe}
	for _, channel := range []struct {
		name   string
		port   int
		socket *socket
	}{
		{"iopub", connection.IOPubPort, s.iopub},
		{"shell", connection.ShellPort, &socket{kind: zmq4.Router, receive: s.enqueue(ctx, s.shell)}},
		{"control", connection.ControlPort, &socket{kind: zmq4.Router, receive: s.enqueue(ctx, s.control)}},
		// No cell asks for input, so nothing is due here.
		{"stdin", connection.StdinPort, &socket{kind: zmq4.Router, receive: func(*peer, [][]byte) {}}},
		{"heartbeat", connection.HeartbeatPort, &socket{kind: zmq4.Rep, receive: func(p *peer, frames [][]byte) { p.send(frames) }}},
	} {
		if channel.socket.listener, err = connection.listen(channel.port); err != nil {
			return fmt.Errorf("cannot open the %s channel: %w", channel.name, err)
		}
		defer func() { channel.socket.close(time.Now().Add(shutdownGrace)) }()
		go channel.socket.accept()
	}

	shellDone := make(chan struct{})
	go func() {
		defer close(shellDone)
		s.serveShell(ctx)
	}()
	s.serveControl(ctx, options.Interrupts)
	select {
	case <-shellDone:
	case <-time.After(shutdownGrace):
	}
	return nil
}

func (s *server) enqueue(ctx context.Context, queue chan<- *request) func(*peer, [][]byte) {
	return func(from *peer, frames [][]byte) {
		r, err := s.codec.decode(frames)
		if err != nil {
			s.complain(err)
			return
		}
		r.from = from
		select {
		case queue <- r:
		case <-ctx.Done():
		}
	}
}

// complain falls silent after a while: a full log pipe would otherwise stop the kernel.
func (s *server) complain(err error) {
	if s.log == nil || s.complaints.Add(1) > maxComplaints {
		return
	}
	fmt.Fprintf(s.log, "fhelab kernel: ignored a request: %v\n", err)
}

// subscribe welcomes a subscriber, who then knows that it will miss nothing.
func (s *server) subscribe(p *peer, frames [][]byte) {
	const subscription = 1
	if len(frames) != 1 || len(frames[0]) == 0 || frames[0][0] != subscription {
		return
	}
	topic := frames[0][1:]
	p.subscribe(s.codec.encode([][]byte{topic}, "iopub_welcome", nil, object{"subscription": string(topic)}))
}

func (s *server) serveControl(ctx context.Context, interrupts <-chan os.Signal) {
	for {
		select {
		case r := <-s.control:
			s.handle(ctx, r, controlHandlers[r.kind])
		case <-interrupts:
			s.interruptCell()
		case <-ctx.Done():
			return
		}
	}
}

func (s *server) serveShell(ctx context.Context) {
	for ctx.Err() == nil {
		if len(s.waiting) > 0 {
			next := s.waiting[0]
			s.waiting[0], s.waiting = waitingRequest{}, s.waiting[1:]
			if next.aborted {
				s.handle(ctx, next.request, (*server).abort)
			} else {
				s.handle(ctx, next.request, shellHandlers[next.kind])
			}
			continue
		}
		select {
		case r := <-s.shell:
			s.handle(ctx, r, shellHandlers[r.kind])
		case <-ctx.Done():
		}
	}
}

func (s *server) interruptCell() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cancelCell != nil {
		s.cancelCell()
	}
}

// publish sends a message to all subscribers and gives its size.
func (s *server) publish(parent *request, kind string, content any) int {
	frames := s.codec.encode([][]byte{[]byte(kind)}, kind, parent.header, content)
	s.iopub.publish(frames)
	return sizeOf(frames)
}
