package wire

import (
	"context"
	"encoding/hex"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"

	"fhelab/kernel/internal/cell"
)

func TestKernelInfoOverTCP(t *testing.T) {
	connection := Connection{Transport: "tcp", IP: "127.0.0.1", Key: testKey, SignatureScheme: "hmac-sha512"}
	var reserved []net.Listener
	for _, port := range []*int{&connection.ShellPort, &connection.ControlPort, &connection.IOPubPort, &connection.StdinPort, &connection.HeartbeatPort} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		*port, reserved = listener.Addr().(*net.TCPAddr).Port, append(reserved, listener)
	}
	for _, listener := range reserved {
		listener.Close()
	}
	c := serve(t, connection).connect()
	for _, channel := range []*zmq4.Conn{c.shell, c.control} {
		id := c.send(channel, "kernel_info_request", object{})
		c.until(id, "idle")
		reply := c.reply(channel, id)
		same(t, []any{reply["status"], reply["implementation"], reply["supported_features"]}, `["ok","fhelab",[]]`)
	}
}

func TestOutputsKeepTheirOrder(t *testing.T) {
	c := startKernel(t).connect()
	reply, outputs := c.run("stdout a\nstderr b\nshow é " + cell.Varies("3 ms") + "\nstdout c")
	same(t, reply, `{"execution_count":1,"payload":[],"status":"ok","user_expressions":{}}`)
	same(t, kinds(outputs), `["stream","stream","display_data","stream"]`)
	same(t, outputs[1].content, `{"name":"stderr","text":"b"}`)
	same(t, outputs[2].content, `{"data":{"text/html":"<b>é 3 ms</b>","text/plain":"é 3 ms"},"metadata":{"fhelab":{"varies":[[2,6]]}},"transient":{}}`)
}

func TestCellIDAndCount(t *testing.T) {
	c := startKernel(t).connect()
	c.run("")
	reply, outputs := c.ask("execute_request", object{"code": "show a\nfail b", "silent": true})
	same(t, []any{reply["status"], reply["execution_count"], len(outputs)}, `["error",1,0]`)

	frames := c.codec.encode(nil, "execute_request", nil, object{"code": "whoami"})
	frames[4] = []byte(`{"cellId":"abc"}`)
	frames[1] = hex.AppendEncode(nil, c.codec.sign(frames[2:]))
	c.sendFrames(c.shell, frames)
	same(t, c.until(idOf(frames[2]), "idle")[0].content["text"], `"abc 2"`)
}

func TestErrorsAreReplies(t *testing.T) {
	c := startKernel(t).connect()
	reply, outputs := c.run("fail no such op")
	same(t, reply, `{"ename":"Error","evalue":"no such op","execution_count":1,"status":"error","traceback":["no such op","  detail"]}`)
	same(t, kinds(outputs), `["error"]`)
	reply, _ = c.run("panic boom")
	same(t, reply["evalue"], `"internal error in fhelab: boom"`)
	for _, kind := range []string{"execute_request", "complete_request", "history_request", "shutdown_request", "debug_request"} {
		reply, _ = c.ask(kind, []int{1})
		same(t, reply["status"], `"error"`)
	}
	reply, _ = c.run("show fine")
	same(t, reply["status"], `"ok"`)
}

func TestStopOnErrorAbortsOnlyThatClientsCells(t *testing.T) {
	for stop, want := range map[bool]string{true: `"aborted"`, false: `"ok"`} {
		k := startKernel(t)
		c, other := k.connect(), k.connect()
		failing := c.send(c.shell, "execute_request", object{"code": "wait\nfail x", "stop_on_error": stop})
		c.until(failing, "execute_input")
		queued, info, foreign := c.start("show a"), c.send(c.shell, "kernel_info_request", object{}), other.start("show b")
		// The PONG shows that the kernel has read all that came before the PING.
		c.must(c.shell.SendCmd(zmq4.CmdPing, []byte{0, 0}))
		pong, err := c.shell.RecvCmd()
		c.must(err)
		same(t, pong.Name, `"PONG"`)
		k.proceed <- struct{}{}
		same(t, c.reply(c.shell, failing)["status"], `"error"`)
		same(t, c.reply(c.shell, queued)["status"], want)
		same(t, c.reply(c.shell, info)["status"], `"ok"`)
		same(t, other.reply(other.shell, foreign)["status"], `"ok"`)
		reply, _ := c.run("show later")
		same(t, reply["status"], `"ok"`)
	}
}

func TestCursorsCountCodePoints(t *testing.T) {
	c := startKernel(t).connect()
	reply, _ := c.ask("complete_request", object{"code": "😀é añb", "cursor_pos": 5})
	same(t, reply, `{"cursor_end":5,"cursor_start":3,"matches":["añ!"],"metadata":{},"status":"ok"}`)
	reply, _ = c.ask("inspect_request", object{"code": "😀éx", "cursor_pos": 2})
	same(t, reply["data"], `{"text/plain":"x"}`)
	reply, _ = c.ask("inspect_request", object{"code": "x", "cursor_pos": 99})
	same(t, reply, `{"data":{},"found":false,"metadata":{},"status":"ok"}`)
	reply, _ = c.ask("is_complete_request", object{"code": "func {"})
	same(t, reply, `{"indent":"","status":"incomplete"}`)
}

func TestHistory(t *testing.T) {
	c := startKernel(t).connect()
	for _, code := range []string{"a1", "b", "a1", "a2"} {
		c.run(code)
	}
	c.ask("execute_request", object{"code": "unstored", "store_history": false})
	for want, query := range map[string]object{
		`[[1,4,["a2",null]]]`:     {"hist_access_type": "tail", "n": 1, "output": true},
		`[[1,2,"b"],[1,3,"a1"]]`:  {"hist_access_type": "range", "start": 2, "stop": 4},
		`[[1,3,"a1"],[1,4,"a2"]]`: {"hist_access_type": "search", "pattern": "a?", "unique": true},
		`[]`:                      {"hist_access_type": "range", "session": -1},
	} {
		reply, _ := c.ask("history_request", query)
		same(t, reply["history"], want)
	}
}

func TestCommsAreRefused(t *testing.T) {
	c := startKernel(t).connect()
	outputs := c.until(c.send(c.shell, "comm_open", object{"comm_id": "w", "target_name": "jupyter.widget"}), "idle")
	same(t, kinds(outputs), `["comm_close"]`)
	reply, _ := c.ask("comm_info_request", object{})
	same(t, reply, `{"comms":{},"status":"ok"}`)
}

func TestInterrupt(t *testing.T) {
	c := startKernel(t).connect()
	heartbeat := c.open(c.HeartbeatPort, zmq4.Req, "")
	for _, interrupt := range []func(){
		func() { c.reply(c.control, c.send(c.control, "interrupt_request", object{})) },
		func() { c.interrupts <- os.Interrupt },
	} {
		id := c.start("wait")
		c.until(id, "execute_input")
		c.sendFrames(heartbeat, [][]byte{{}, []byte("ping")})
		echo, err := heartbeat.RecvMsg()
		c.must(err)
		same(t, string(echo.Bytes()), `"ping"`)
		interrupt()
		same(t, c.reply(c.shell, id)["ename"], `"KeyboardInterrupt"`)
		reply, _ := c.run("show next")
		same(t, reply["status"], `"ok"`)
	}
}

func TestShutdownStopsTheCellAndFlushes(t *testing.T) {
	c := startKernel(t).connect()
	running := c.start("wait")
	c.until(running, "execute_input")
	id := c.send(c.control, "shutdown_request", object{"restart": true})
	<-c.done
	same(t, c.reply(c.control, id), `{"restart":true,"status":"ok"}`)
	same(t, c.reply(c.shell, running)["status"], `"error"`)
	c.until(id, "idle")
	reply, _ := serve(t, c.Connection).connect().run("show restarted")
	same(t, reply["execution_count"], `1`)
}

func TestProgressIsNotLeftBehind(t *testing.T) {
	c := startKernel(t).connect()
	id := c.start("progress keys\nwait\nshow done\nprogress again\nwait")
	same(t, c.until(id, "display_data")[0].content["data"], `{"text/plain":"keys"}`)
	c.proceed <- struct{}{}
	same(t, kinds(c.until(id, "display_data")), `["clear_output","display_data"]`)
	status := c.until(id, "display_data")[0].content
	c.proceed <- struct{}{}
	rest := c.until(id, "idle")
	last := rest[len(rest)-1]
	same(t, []any{last.kind, last.content["data"]}, `["update_display_data",{}]`)
	same(t, last.content["transient"], string(marshal(status["transient"])))
}

func TestStreamsAreBatched(t *testing.T) {
	const lines = 20000
	start := time.Now()
	_, outputs := startKernel(t).connect().run("lines " + strconv.Itoa(lines))
	allowed := 10 + int(time.Since(start)/batchDelay)
	var got, want strings.Builder
	for _, output := range outputs {
		got.WriteString(output.content["text"].(string))
	}
	for i := range lines {
		want.WriteString(strconv.Itoa(i) + "\n")
	}
	if got.String() != want.String() || len(outputs) > allowed {
		t.Errorf("%d bytes of %d in %d messages", got.Len(), want.Len(), len(outputs))
	}
}

func TestBatchesSplitNoCharacter(t *testing.T) {
	var got strings.Builder
	out := newOutputs(context.Background(), func(_ string, content any) int {
		got.WriteString(strings.ToValidUTF8(content.(object)["text"].(string), "?"))
		return 0
	})
	want := strings.Repeat("€", batchBytes)
	out.Stream("stdout", want[:batchBytes+1])
	out.Stream("stdout", want[batchBytes+1:])
	out.close()
	if got.String() != want {
		t.Error("the text changed")
	}
}

func TestPaceStaysUnderTheServersLimits(t *testing.T) {
	out := newOutputs(context.Background(), nil)
	for _, flow := range []struct {
		allowance
		step, limit int
	}{{out.messages, 1, 3000}, {out.bytes, 2 * batchBytes, 3e6}} {
		sent, start := 0, time.Now()
		for now := start; now.Sub(start) < 3*time.Second; sent += flow.step {
			now = now.Add(flow.spend(flow.step, now))
		}
		if sent >= flow.limit || sent < flow.limit/2 {
			t.Errorf("%d in three seconds, against a limit of %d", sent, flow.limit)
		}
	}
}

func TestBadConnectionFiles(t *testing.T) {
	const ports = `"shell_port":1,"control_port":2,"iopub_port":3,"stdin_port":4,"hb_port":5`
	for text, want := range map[string]string{
		`[`:                                 "not a Jupyter connection file",
		`{}`:                                "must give shell_port",
		`{"transport":"udp",` + ports + `}`: `unknown transport "udp"`,
		`{"transport":"udp","signature_scheme":"rot13",` + ports + `}`: `unknown signature scheme "rot13"`,
	} {
		path := filepath.Join(t.TempDir(), "kernel.json")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		connection, err := ReadConnection(path)
		if err == nil {
			err = Serve(t.Context(), connection, script{}, Options{})
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
