package wire

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"fhelab/kernel/internal/cell"
	"fhelab/kernel/internal/nbformat"
)

const (
	// A cell can fail before the cells that "Run All" sent after it have arrived. Its reply is held
	// until the client has been quiet for abortQuiet, and at most for abortLimit.
	abortQuiet = 25 * time.Millisecond
	abortLimit = 500 * time.Millisecond
)

// waitingRequest was already on its way when a cell failed.
type waitingRequest struct {
	*request
	aborted bool
}

type executeRequest struct {
	Code         string            `json:"code"`
	Silent       bool              `json:"silent"`
	StoreHistory bool              `json:"store_history"`
	StopOnError  bool              `json:"stop_on_error"`
	Expressions  map[string]string `json:"user_expressions"`
}

func (s *server) execute(ctx context.Context, r *request) (object, error) {
	content := executeRequest{StoreHistory: true, StopOnError: true}
	err := r.read(&content)
	if err == nil {
		err = s.runCell(ctx, r, content)
	}
	if err == nil {
		expressions := object{}
		for name := range content.Expressions {
			expressions[name] = errorReply(nbformat.FailureOf(errors.New("fhelab has no user expressions")))
		}
		return object{"execution_count": s.count, "payload": []object{}, "user_expressions": expressions}, nil
	}
	failure := nbformat.FailureOf(err)
	if !content.Silent {
		if content.StopOnError {
			s.abortQueued(r.session)
		}
		s.publish(r, "error", failure)
	}
	reply := errorReply(failure)
	reply["execution_count"] = s.count
	return reply, nil
}

func (s *server) runCell(ctx context.Context, r *request, content executeRequest) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.mu.Lock()
	s.cancelCell = cancel
	s.mu.Unlock()

	if !content.Silent {
		if content.StoreHistory {
			s.count++
			s.history.add(s.count, content.Code)
		}
		s.publish(r, "execute_input", object{"code": content.Code, "execution_count": s.count})
	}
	if strings.TrimSpace(content.Code) == "" {
		return nil
	}
	out := newOutputs(ctx, func(kind string, content any) int { return s.publish(r, kind, content) })
	defer out.close()
	if content.Silent {
		out.close()
	}
	err := catch(func() error {
		return s.executor.Execute(ctx, cell.Request{Code: content.Code, ID: r.cellID(), Count: s.count}, out)
	})
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

func (r *request) cellID() string {
	var metadata struct {
		ID string `json:"cellId"`
	}
	if json.Unmarshal(r.metadata, &metadata) != nil {
		return ""
	}
	return metadata.ID
}

// abortQueued marks the cells that a client sent before it could know of its failure. Other clients'
// cells do not depend on it, and run.
func (s *server) abortQueued(session string) {
	quiet, limit := time.NewTimer(abortQuiet), time.After(abortLimit)
	for collecting := true; collecting; {
		select {
		case r := <-s.shell:
			s.waiting = append(s.waiting, waitingRequest{request: r})
			if r.session == session {
				quiet.Reset(abortQuiet)
			}
		case <-quiet.C:
			collecting = false
		case <-limit:
			collecting = false
		}
	}
	for range len(s.shell) {
		s.waiting = append(s.waiting, waitingRequest{request: <-s.shell})
	}
	for i, w := range s.waiting {
		if w.kind == "execute_request" && w.session == session {
			s.waiting[i].aborted = true
		}
	}
}

func (s *server) abort(context.Context, *request) (object, error) {
	return object{"status": "aborted", "execution_count": s.count}, nil
}
