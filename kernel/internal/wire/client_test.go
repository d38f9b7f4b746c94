package wire

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/security/null"

	"fhelab/kernel/internal/cell"
)

const (
	testKey  = "a key for tests"
	patience = 5 * time.Minute // only a hang takes this long
)

func TestMain(m *testing.M) {
	handshakeTimeout, shutdownGrace = 2*patience, 2*patience // so that no outcome depends on the machine's speed
	os.Exit(m.Run())
}

// script is an executor whose cells are lines of "verb argument".
type script struct{ proceed chan struct{} }

func (s script) Execute(ctx context.Context, request cell.Request, sink cell.Sink) error {
	for line := range strings.SplitSeq(request.Code, "\n") {
		verb, argument, _ := strings.Cut(line, " ")
		n, _ := strconv.Atoi(argument)
		switch verb {
		case "stdout", "stderr":
			sink.Stream(verb, argument)
		case "show":
			sink.Show(cell.Output{Text: argument, HTML: "<b>" + argument + "</b>"})
		case "progress":
			sink.Progress(argument)
		case "whoami":
			sink.Stream("stdout", fmt.Sprint(request.ID, " ", request.Count))
		case "lines":
			for i := range n {
				sink.Stream("stdout", strconv.Itoa(i)+"\n")
			}
		case "megabytes":
			for range n {
				sink.Show(cell.Output{Text: strings.Repeat("x", 1<<20)})
			}
		case "wait":
			select {
			case <-s.proceed:
			case <-ctx.Done():
				return ctx.Err()
			}
		case "fail":
			return errors.New(argument + "\n  detail")
		case "panic":
			panic(argument)
		}
	}
	return nil
}

func (script) Complete(code string, cursor int) cell.Completion {
	start := strings.LastIndex(code[:cursor], " ") + 1
	return cell.Completion{Matches: []string{code[start:cursor] + "!"}, Start: start, End: cursor}
}

func (script) Inspect(code string, cursor int) (cell.Output, bool) {
	return cell.Output{Text: code[cursor:]}, cursor < len(code)
}

func (script) IsComplete(code string) bool { return !strings.HasSuffix(code, "{") }
func (script) Record() cell.Record         { return cell.Record{} }
func (script) Close() error                { return nil }

type testKernel struct {
	Connection
	t          *testing.T
	proceed    chan struct{}
	interrupts chan os.Signal
	done       chan struct{}
}

// startKernel serves on socket files of the test's own.
func startKernel(t *testing.T) *testKernel {
	dir, err := os.MkdirTemp("", "wire") // t.TempDir can be too long for a socket
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return serve(t, Connection{
		Transport: "ipc", IP: filepath.Join(dir, "k"), Key: testKey,
		ShellPort: 1, ControlPort: 2, IOPubPort: 3, StdinPort: 4, HeartbeatPort: 5,
	})
}

func serve(t *testing.T, connection Connection) *testKernel {
	k := &testKernel{connection, t, make(chan struct{}), make(chan os.Signal), make(chan struct{})}
	go func() {
		defer close(k.done)
		if err := Serve(t.Context(), connection, script{k.proceed}, Options{Interrupts: k.interrupts}); err != nil {
			t.Error(err)
		}
	}()
	t.Cleanup(func() { <-k.done })
	k.interrupts <- os.Interrupt // taken once all five channels listen; harmless with no cell running
	return k
}

func (k *testKernel) dial(port int) net.Conn {
	k.t.Helper()
	conn, err := net.Dial(k.address(port))
	k.must(err)
	k.t.Cleanup(func() { conn.Close() })
	k.must(conn.SetDeadline(time.Now().Add(patience)))
	return conn
}

func (k *testKernel) open(port int, kind zmq4.SocketType, identity string) *zmq4.Conn {
	k.t.Helper()
	conn, err := zmq4.Open(k.dial(port), null.Security(), kind, zmq4.SocketIdentity(identity), false, nil)
	k.must(err)
	return conn
}

func (k *testKernel) must(err error) {
	k.t.Helper()
	if err != nil {
		k.t.Fatal(err)
	}
}

type client struct {
	*testKernel
	codec                 *codec
	shell, control, iopub *zmq4.Conn
}

type received struct {
	kind, parent string
	content      object
}

func (k *testKernel) connect() *client {
	k.t.Helper()
	codec, err := newCodec(k.Key, k.SignatureScheme)
	k.must(err)
	c := &client{k, codec, k.open(k.ShellPort, zmq4.Dealer, codec.session), k.open(k.ControlPort, zmq4.Dealer, ""), k.open(k.IOPubPort, zmq4.Sub, "")}
	k.must(c.iopub.SendMsg(zmq4.NewMsg([]byte{1})))
	if first := c.receive(c.iopub); first.kind != "iopub_welcome" {
		k.t.Fatalf("a subscriber first got %v", first)
	}
	return c
}

func idOf(rawHeader []byte) string {
	var h header
	if json.Unmarshal(rawHeader, &h) != nil {
		return ""
	}
	return h.ID
}

func (c *client) sendFrames(conn *zmq4.Conn, frames [][]byte) {
	c.t.Helper()
	c.must(conn.SendMsg(zmq4.NewMsgFrom(frames...)))
}

func (c *client) send(conn *zmq4.Conn, kind string, content any) (id string) {
	c.t.Helper()
	frames := c.codec.encode(nil, kind, nil, content)
	c.sendFrames(conn, frames)
	return idOf(frames[2])
}

func (c *client) start(code string) (id string) {
	c.t.Helper()
	return c.send(c.shell, "execute_request", object{"code": code})
}

func (c *client) receive(conn *zmq4.Conn) received {
	c.t.Helper()
	message, err := conn.RecvMsg()
	c.must(err)
	r, err := c.codec.decode(message.Frames)
	c.must(err)
	got := received{kind: r.kind, parent: idOf(message.Frames[len(r.route)+3])}
	c.must(r.read(&got.content))
	return got
}

// reply gives the next message of a channel, which must answer id.
func (c *client) reply(conn *zmq4.Conn, id string) object {
	c.t.Helper()
	got := c.receive(conn)
	if got.parent != id {
		c.t.Fatalf("waiting for the reply to %s, got %v", id, got)
	}
	return got.content
}

// until gives what is published for id, status and input aside, up to a message of the given kind or
// execution state.
func (c *client) until(id, last string) (outputs []received) {
	c.t.Helper()
	for {
		got := c.receive(c.iopub)
		if got.parent != id {
			continue
		}
		if got.kind != "status" && got.kind != "execute_input" {
			outputs = append(outputs, got)
		}
		if got.kind == last || got.content["execution_state"] == last {
			return outputs
		}
	}
}

func (c *client) ask(kind string, content any) (reply object, outputs []received) {
	c.t.Helper()
	id := c.send(c.shell, kind, content)
	outputs = c.until(id, "idle")
	return c.reply(c.shell, id), outputs
}

func (c *client) run(code string) (reply object, outputs []received) {
	c.t.Helper()
	return c.ask("execute_request", object{"code": code})
}

// same compares a value with its expected JSON, keys sorted.
func same(t *testing.T, got any, want string) {
	t.Helper()
	if text := string(marshal(got)); text != want {
		t.Errorf("got  %s\nwant %s", text, want)
	}
}

func kinds(outputs []received) (names []string) {
	for _, output := range outputs {
		names = append(names, output.kind)
	}
	return names
}
