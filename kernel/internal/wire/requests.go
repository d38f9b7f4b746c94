package wire

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime/debug"
	"strings"
	"unicode/utf8"

	"fhelab/internal/version"
	"fhelab/kernel/internal/nbformat"
)

// handler gives the content of a request's reply. The status is "ok" unless it says otherwise.
type handler func(s *server, ctx context.Context, r *request) (object, error)

var shellHandlers = map[string]handler{
	"kernel_info_request": (*server).kernelInfo,
	"execute_request":     (*server).execute,
	"complete_request":    (*server).complete,
	"inspect_request":     (*server).inspect,
	"is_complete_request": (*server).isComplete,
	"history_request":     (*server).recall,
	"comm_info_request":   (*server).commInfo,
	"comm_open":           (*server).refuseComm,
	"shutdown_request":    (*server).shutdown,
}

var controlHandlers = map[string]handler{
	"kernel_info_request": (*server).kernelInfo,
	"interrupt_request":   (*server).interrupt,
	"shutdown_request":    (*server).shutdown,
}

// handle answers every request, also one that it does not know, so that no client waits for ever.
func (s *server) handle(ctx context.Context, r *request, h handler) {
	s.publish(r, "status", object{"execution_state": "busy"})
	defer s.publish(r, "status", object{"execution_state": "idle"})
	var reply object
	err := catch(func() (err error) {
		if h == nil {
			return fmt.Errorf("fhelab does not answer %s on this channel", r.kind)
		}
		reply, err = h(s, ctx, r)
		return err
	})
	name, wantsReply := strings.CutSuffix(r.kind, "_request")
	if !wantsReply {
		return
	}
	if err != nil {
		reply = errorReply(nbformat.FailureOf(err))
	} else if reply["status"] == nil {
		reply["status"] = "ok"
	}
	r.from.socket.reply(r.from, s.codec.encode(r.route, name+"_reply", r.header, reply))
}

func errorReply(failure nbformat.Failure) object {
	return object{"status": "error", "ename": failure.Name, "evalue": failure.Value, "traceback": failure.Traceback}
}

// catch turns a panic into an error: a fault in one cell must not cost the user the session.
func catch(run func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error in fhelab: %v\n%s", cause, debug.Stack())
		}
	}()
	return run()
}

func (r *request) read(content any) error {
	if err := json.Unmarshal(r.content, content); err != nil {
		return fmt.Errorf("malformed %s: %w", r.kind, err)
	}
	return nil
}

func (s *server) kernelInfo(context.Context, *request) (object, error) {
	return object{
		"protocol_version":       protocolVersion,
		"implementation":         "fhelab",
		"implementation_version": version.String(),
		"language_info":          nbformat.MLIR,
		"banner":                 "fhelab " + version.String() + ": a compiler for homomorphic encryption. %help lists the commands.",
		"help_links":             []object{},
		"debugger":               false,
		"supported_features":     []string{}, // null breaks JupyterLab
	}, nil
}

// codeAtCursor reads the code of a request and its cursor, which the protocol counts in code points.
func (r *request) codeAtCursor() (code string, offset int, err error) {
	var content struct {
		Code   string `json:"code"`
		Cursor *int   `json:"cursor_pos"`
	}
	if err := r.read(&content); err != nil || content.Cursor == nil {
		return content.Code, len(content.Code), err
	}
	left := *content.Cursor
	for offset := range content.Code {
		if left <= 0 {
			return content.Code, offset, nil
		}
		left--
	}
	return content.Code, len(content.Code), nil
}

func (s *server) complete(_ context.Context, r *request) (object, error) {
	code, cursor, err := r.codeAtCursor()
	if err != nil {
		return nil, err
	}
	completion := s.executor.Complete(code, cursor)
	if len(completion.Matches) == 0 {
		completion.Matches, completion.Start, completion.End = []string{}, cursor, cursor
	}
	return object{
		"matches":      completion.Matches,
		"cursor_start": utf8.RuneCountInString(code[:completion.Start]),
		"cursor_end":   utf8.RuneCountInString(code[:completion.End]),
		"metadata":     object{},
	}, nil
}

func (s *server) inspect(_ context.Context, r *request) (object, error) {
	code, cursor, err := r.codeAtCursor()
	if err != nil {
		return nil, err
	}
	help, found := s.executor.Inspect(code, cursor)
	data := map[string]string{}
	if found {
		data, _ = nbformat.Display(help)
	}
	return object{"found": found, "data": data, "metadata": object{}}, nil
}

func (s *server) isComplete(_ context.Context, r *request) (object, error) {
	code, _, err := r.codeAtCursor()
	if err != nil {
		return nil, err
	}
	if s.executor.IsComplete(code) {
		return object{"status": "complete"}, nil
	}
	return object{"status": "incomplete", "indent": ""}, nil
}

func (s *server) commInfo(context.Context, *request) (object, error) {
	return object{"comms": object{}}, nil
}

// refuseComm closes a comm at once, as the protocol asks for a target that the kernel lacks.
func (s *server) refuseComm(_ context.Context, r *request) (object, error) {
	var content struct {
		ID string `json:"comm_id"`
	}
	if err := r.read(&content); err != nil {
		return nil, err
	}
	s.publish(r, "comm_close", object{"comm_id": content.ID, "data": object{}})
	return nil, nil
}

func (s *server) interrupt(context.Context, *request) (object, error) {
	s.interruptCell()
	return object{}, nil
}

// shutdown leaves a restart to the launcher, which starts a new process.
func (s *server) shutdown(_ context.Context, r *request) (object, error) {
	var content struct {
		Restart bool `json:"restart"`
	}
	if err := r.read(&content); err != nil {
		return nil, err
	}
	s.publish(r, "shutdown_reply", object{"status": "ok", "restart": content.Restart})
	s.stop()
	return object{"restart": content.Restart}, nil
}
