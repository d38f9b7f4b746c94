package wire

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"
)

func greeting() []byte {
	g := make([]byte, greetingSize)
	g[0], g[9], g[10] = 0xff, 0x7f, 3
	copy(g[12:], "NULL")
	return g
}

func frame(flags byte, body string) []byte {
	return append(longHeader(flags, uint64(len(body))), body...)
}

func longHeader(flags byte, size uint64) []byte {
	return binary.BigEndian.AppendUint64([]byte{flags | flagLong}, size)
}

func opening(socketType string) []byte {
	return append(greeting(), frame(flagCommand, "\x05READY\x0bSocket-Type\x00\x00\x00"+string(rune(len(socketType)))+socketType)...)
}

func malformedStreams(socketType string) map[string][]byte {
	return map[string][]byte{
		"not ZMTP":             bytes.Repeat([]byte("GET / HTTP/1.1\r\n"), 8),
		"huge handshake":       append(greeting(), longHeader(flagCommand, 1<<40)...),
		"truncated READY":      append(greeting(), frame(flagCommand, "\x05READY\x0bSocket-Type")...),
		"unknown socket type":  opening("NOPE"),
		"huge frame":           append(opening(socketType), longHeader(0, 1<<40)...),
		"overflowing frame":    append(opening(socketType), longHeader(0, 1<<64-1)...),
		"empty command":        append(opening(socketType), frame(flagCommand, "")...),
		"command in a message": slices.Concat(opening(socketType), frame(flagMore, "a"), frame(flagCommand, "\x04PING")),
	}
}

func TestMalformedStreamsEndOnlyTheirConnection(t *testing.T) {
	c := startKernel(t).connect()
	for port, socketType := range map[int]string{c.ShellPort: "DEALER", c.ControlPort: "DEALER", c.StdinPort: "DEALER", c.IOPubPort: "SUB", c.HeartbeatPort: "REQ"} {
		for name, stream := range malformedStreams(socketType) {
			conn := c.dial(port)
			_, err := conn.Write(stream)
			c.must(err)
			if _, err := io.ReadAll(conn); errors.Is(err, os.ErrDeadlineExceeded) {
				t.Errorf("%s: the connection stayed open", name)
			}
		}
	}
	reply, _ := c.run("show alive")
	same(t, reply["status"], `"ok"`)
}

func TestForgedAndReplayedRequestsDoNotRun(t *testing.T) {
	k := startKernel(t)
	c, other := k.connect(), k.connect()
	genuine := c.codec.encode(nil, "execute_request", nil, object{"code": "show once"})
	c.sendFrames(c.shell, genuine)
	c.reply(c.shell, idOf(genuine[2]))

	changed := func(at int, to []byte) [][]byte {
		frames := c.codec.encode(nil, "execute_request", nil, object{"code": "show never"})
		frames[at] = to
		return frames
	}
	stranger, err := newCodec("another key", "")
	k.must(err)
	for _, frames := range [][][]byte{
		genuine,
		append([][]byte{[]byte("route")}, genuine...),
		slices.Replace(slices.Clone(genuine), 1, 2, bytes.ToUpper(genuine[1])),
		stranger.encode(nil, "execute_request", nil, object{"code": "show never"}),
		stranger.encode(nil, "shutdown_request", nil, object{}),
		changed(0, []byte("no delimiter")),
		changed(1, nil),
		changed(5, []byte(`{"code":"show forged"}`)),
		genuine[:4],
		{{}},
	} {
		other.sendFrames(other.shell, frames)
		other.sendFrames(other.control, frames)
	}
	other.reply(other.control, other.send(other.control, "kernel_info_request", object{}))
	reply, _ := other.run("show second")
	same(t, reply["execution_count"], `2`)
}

func TestReplayMemoryIsBounded(t *testing.T) {
	c, _ := newCodec(testKey, "")
	signature := func(i int) (s [16]byte) {
		binary.BigEndian.PutUint64(s[:], uint64(i))
		return s
	}
	const n = 2*replayWindow + 1
	for i := range n {
		c.firstSight(signature(i))
	}
	if c.firstSight(signature(n-replayWindow)) || len(c.recent)+len(c.older) > 2*replayWindow {
		t.Errorf("holding %d and %d signatures", len(c.recent), len(c.older))
	}
}

func TestSilentAndStalledClientsDisturbNoOther(t *testing.T) {
	k := startKernel(t)
	for _, port := range []int{k.ShellPort, k.ControlPort, k.IOPubPort, k.StdinPort, k.HeartbeatPort} {
		k.dial(port)
	}
	stalled := k.connect()
	for range 50 { // more replies than a socket buffers
		stalled.send(stalled.shell, "inspect_request", object{"code": string(bytes.Repeat([]byte("x"), 20000)), "cursor_pos": 0})
	}
	c := k.connect()
	for range 12 { // one at a time, so that this client is never behind, however slowly it reads
		reply, outputs := c.run("megabytes 1")
		same(t, []any{reply["status"], len(outputs)}, `["ok",1]`)
	}
	for {
		if _, err := stalled.iopub.RecvMsg(); err != nil {
			if errors.Is(err, os.ErrDeadlineExceeded) {
				t.Error("the stalled subscriber was kept")
			}
			return
		}
	}
}

func TestAllClientsSeeOutputAndOnlyOneTheReply(t *testing.T) {
	k := startKernel(t)
	c, other := k.connect(), k.connect()
	k.open(k.ShellPort, zmq4.Dealer, c.codec.session) // claims the identity, and has no key
	id := c.start("show shared")
	same(t, kinds(other.until(id, "idle")), `["display_data"]`)
	same(t, c.reply(c.shell, id)["status"], `"ok"`)
	reply, _ := other.run("show mine")
	same(t, reply["execution_count"], `2`)
}

func TestReplyFollowsAReconnectedClient(t *testing.T) {
	c := startKernel(t).connect()
	id := c.start("wait")
	c.until(id, "execute_input")
	// A malformed command makes the kernel hang up, so that the test knows when it has.
	_, err := c.shell.Write(frame(flagCommand, ""))
	c.must(err)
	if _, err := c.shell.RecvMsg(); err == nil {
		t.Fatal("the connection stayed open")
	}
	c.shell = c.open(c.ShellPort, zmq4.Dealer, c.codec.session)
	c.must(c.shell.SendCmd(zmq4.CmdPing, nil))
	_, err = c.shell.RecvCmd()
	c.must(err)
	c.proceed <- struct{}{}
	same(t, c.reply(c.shell, id)["status"], `"ok"`)
}

// recording is a connection that reads given bytes and discards what is written.
type recording struct {
	net.Conn
	in io.Reader
}

func (r recording) Read(p []byte) (int, error) { return r.in.Read(p) }
func (recording) Write(p []byte) (int, error)  { return len(p), nil }
func (recording) SetDeadline(time.Time) error  { return nil }
func (recording) Close() error                 { return nil }

// FuzzDecode takes bytes through the handshake, the framing and the message decoder.
func FuzzDecode(f *testing.F) {
	for _, stream := range malformedStreams("DEALER") {
		f.Add(stream)
	}
	valid := opening("DEALER")
	for _, part := range []string{delimiter, "", `{"msg_type":"complete_request"}`, "{}", "{}"} {
		valid = append(valid, frame(flagMore, part)...)
	}
	f.Add(append(valid, frame(0, `{"code":"é","cursor_pos":1}`)...))
	f.Fuzz(func(t *testing.T, stream []byte) {
		p, err := handshake(recording{in: bytes.NewReader(stream)}, zmq4.Router)
		if err != nil {
			return
		}
		p.guard.limit = 1 << 16
		keyed, _ := newCodec(testKey, "")
		open, _ := newCodec("", "")
		for {
			frames, err := p.receive()
			if err != nil {
				return
			}
			if _, err := keyed.decode(frames); err == nil {
				t.Fatalf("accepted without the key: %s", hex.Dump(stream))
			}
			r, err := open.decode(frames)
			if err != nil {
				continue
			}
			if code, cursor, _ := r.codeAtCursor(); cursor < 0 || cursor > len(code) {
				t.Fatalf("cursor %d in %q", cursor, code)
			}
			if _, err := open.decode(open.encode(r.route, "reply", r.header, object{"id": r.cellID()})); err != nil {
				t.Fatalf("the reply does not decode: %v", err)
			}
		}
	})
}
