package wire

import (
	"errors"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/go-zeromq/zmq4"
)

// socket is one of the five channels. zmq4's own sockets shake hands inside their accept loop and
// share one writer among all peers, so that one silent client stops the rest; this one does neither.
type socket struct {
	kind     zmq4.SocketType
	listener net.Listener
	receive  func(from *peer, frames [][]byte)

	mu     sync.Mutex
	peers  []*peer // oldest first; replaced, never changed in place
	closed bool
}

func (s *socket) accept() {
	for {
		conn, err := s.listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(50 * time.Millisecond) // file descriptors have run out, and some may come free
		default:
			go s.serve(conn)
		}
	}
}

func (s *socket) serve(conn net.Conn) {
	defer conn.Close()
	p, err := handshake(conn, s.kind)
	if err != nil || !s.add(p) {
		return
	}
	defer s.remove(p)
	go p.writeLoop()
	for {
		frames, err := p.receive()
		if err != nil {
			return
		}
		s.receive(p, frames)
	}
}

func (s *socket) add(p *peer) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	p.socket = s
	s.peers = append(slices.Clip(s.peers), p)
	return !s.closed
}

func (s *socket) remove(p *peer) {
	p.close()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.peers = slices.DeleteFunc(slices.Clone(s.peers), func(other *peer) bool { return other == p })
}

func (s *socket) connected() []*peer {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.peers
}

// reply answers on the connection that asked or, if the client has since reconnected, on its newest.
func (s *socket) reply(to *peer, frames [][]byte) {
	if to.send(frames) || to.identity == "" {
		return
	}
	for _, p := range slices.Backward(s.connected()) {
		if p.identity == to.identity && p.send(frames) {
			return
		}
	}
}

// publish leaves the matching of topics to the subscribers, who do it anyway.
func (s *socket) publish(frames [][]byte) {
	for _, p := range s.connected() {
		if p.isSubscribed() {
			p.send(frames)
		}
	}
}

// close gives the peers until the deadline to take what is queued for them.
func (s *socket) close(deadline time.Time) {
	s.listener.Close()
	s.mu.Lock()
	s.closed = true
	peers := s.peers
	s.mu.Unlock()
	for _, p := range peers {
		p.drain()
	}
	for _, p := range peers {
		select {
		case <-p.done:
		case <-time.After(time.Until(deadline)):
			p.close()
		}
	}
}
