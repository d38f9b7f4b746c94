package wire

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"net"
)

// The framing of ZMTP, https://rfc.zeromq.org/spec/23/.
const (
	greetingSize = 64
	flagMore     = 1
	flagLong     = 2
	flagCommand  = 4
)

const (
	maxHandshake = 4 << 10
	maxMessage   = 256 << 20
	// frameCost makes a message of endless empty frames reach the limit too.
	frameCost = 256
)

var errTooLarge = errors.New("message too large")

// guard is the connection that zmq4 sees. zmq4 allocates whatever length a frame claims, and a failed
// allocation ends the process, so each length is checked on its way in.
type guard struct {
	net.Conn
	in      *bufio.Reader
	out     io.Writer
	limit   uint64 // of one message
	used    uint64 // by the frames of this message so far
	checked uint64 // bytes that may be read before the next frame header
}

func newGuard(conn net.Conn) *guard {
	return &guard{Conn: conn, in: bufio.NewReader(conn), out: conn, limit: maxHandshake, checked: greetingSize}
}

func (g *guard) Write(p []byte) (int, error) { return g.out.Write(p) }

func (g *guard) Read(p []byte) (int, error) {
	if g.checked == 0 {
		if err := g.checkFrame(); err != nil {
			return 0, err
		}
	}
	n, err := g.in.Read(p[:min(uint64(len(p)), g.checked)])
	g.checked -= uint64(n)
	return n, err
}

func (g *guard) checkFrame() error {
	head, err := g.in.Peek(2)
	if err != nil {
		return err
	}
	size := uint64(head[1])
	if head[0]&flagLong != 0 {
		if head, err = g.in.Peek(9); err != nil {
			return err
		}
		size = binary.BigEndian.Uint64(head[1:])
	}
	if size > g.limit || g.used+size+frameCost > g.limit {
		return errTooLarge
	}
	g.used += size + frameCost
	if head[0]&flagMore == 0 {
		g.used = 0
	}
	g.checked = uint64(len(head)) + size
	return nil
}

// commandIsNext waits for a frame and reports whether it is a ZMTP command.
func (g *guard) commandIsNext() (bool, error) {
	head, err := g.in.Peek(1)
	return err == nil && head[0]&flagCommand != 0, err
}
