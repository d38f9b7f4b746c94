package wire

import (
	"bufio"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/security/null"
)

var handshakeTimeout = 5 * time.Second

const (
	// A peer is dropped once maxBacklog bytes wait for it and it has taken no message for stallTimeout.
	maxBacklog   = 8 << 20
	stallTimeout = 2 * time.Second
)

// peer is one connection of one client. It has its own queue and writer, so that a client that stops
// reading holds up no other.
type peer struct {
	socket   *socket
	guard    *guard
	zmtp     *zmq4.Conn
	identity string

	subscribing sync.Mutex
	subscribed  bool

	writing sync.Mutex // held while buffer is in use
	buffer  *bufio.Writer

	mu       sync.Mutex
	changed  *sync.Cond
	queue    [][][]byte
	backlog  int       // bytes in queue
	busy     time.Time // when the write in progress began; zero if there is none
	draining bool
	closed   bool
	done     chan struct{} // closed when the writer has left
}

// handshake recovers because zmq4 panics on some malformed greetings.
func handshake(conn net.Conn, kind zmq4.SocketType) (p *peer, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("malformed handshake: %v", cause)
		}
	}()
	if err := conn.SetDeadline(time.Now().Add(handshakeTimeout)); err != nil {
		return nil, err
	}
	p = &peer{guard: newGuard(conn), buffer: bufio.NewWriter(conn), done: make(chan struct{})}
	p.changed = sync.NewCond(&p.mu)
	if p.zmtp, err = zmq4.Open(p.guard, null.Security(), kind, nil, true, nil); err != nil {
		return nil, err
	}
	p.identity = p.zmtp.Peer.Meta["Identity"]
	p.guard.limit, p.guard.out = maxMessage, p.buffer
	return p, conn.SetDeadline(time.Time{})
}

// receive gives the frames of the next message.
func (p *peer) receive() ([][]byte, error) {
	for {
		command, err := p.guard.commandIsNext()
		if err != nil {
			return nil, err
		}
		if !command {
			message, err := p.zmtp.RecvMsg()
			return message.Frames, err
		}
		// zmq4 answers a PING from inside RecvMsg.
		if err := p.write(true, func() error { _, err := p.zmtp.RecvMsg(); return err }); err != nil {
			return nil, err
		}
	}
}

func (p *peer) write(flush bool, fill func() error) error {
	p.writing.Lock()
	defer p.writing.Unlock()
	if err := fill(); err != nil || !flush {
		return err
	}
	return p.buffer.Flush()
}

// send queues a message, and reports false if the peer is gone. It waits only for a peer that is far
// behind and still reading.
func (p *peer) send(frames [][]byte) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.backlog > maxBacklog && !p.closed {
		patience := stallTimeout
		if !p.busy.IsZero() {
			patience -= time.Since(p.busy)
		}
		if patience <= 0 {
			p.closeLocked()
			break
		}
		alarm := time.AfterFunc(patience, func() { p.update(func() {}) })
		p.changed.Wait()
		alarm.Stop()
	}
	if p.closed {
		return false
	}
	p.queue = append(p.queue, frames)
	p.backlog += sizeOf(frames)
	p.changed.Broadcast()
	return true
}

// subscribe sends the welcome so that nothing published comes before it, and nothing after it is missed.
func (p *peer) subscribe(welcome [][]byte) {
	p.subscribing.Lock()
	defer p.subscribing.Unlock()
	p.subscribed = p.send(welcome)
}

func (p *peer) isSubscribed() bool {
	p.subscribing.Lock()
	defer p.subscribing.Unlock()
	return p.subscribed
}

func (p *peer) writeLoop() {
	defer close(p.done)
	defer p.close()
	for {
		frames, last, ok := p.take()
		if !ok || p.write(last, func() error { return p.zmtp.SendMsg(zmq4.NewMsgFrom(frames...)) }) != nil {
			return
		}
	}
}

func (p *peer) take() (frames [][]byte, last, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.busy = time.Time{}
	for len(p.queue) == 0 && !p.closed && !p.draining {
		p.changed.Wait()
	}
	if len(p.queue) == 0 {
		return nil, false, false
	}
	frames, p.queue[0], p.queue = p.queue[0], nil, p.queue[1:]
	p.backlog -= sizeOf(frames)
	p.busy = time.Now()
	p.changed.Broadcast()
	return frames, len(p.queue) == 0, true
}

// drain closes the connection once its queue is written.
func (p *peer) drain() { p.update(func() { p.draining = true }) }

func (p *peer) close() { p.update(p.closeLocked) }

func (p *peer) closeLocked() {
	p.closed, p.queue = true, nil
	p.guard.Close()
	p.changed.Broadcast()
}

func (p *peer) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	p.changed.Broadcast()
}

func sizeOf(frames [][]byte) (size int) {
	for _, frame := range frames {
		size += len(frame) + 32
	}
	return size
}
