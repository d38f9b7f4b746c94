package gocell

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"sync"

	"fhelab/compiler/diag"
)

// A Handler serves a call from the other process. decode fills in the request; request and reply
// travel by encoding/gob, and either may be nil.
type Handler func(ctx context.Context, decode func(request any) error) (reply any, err error)

type messageKind int

const (
	callMessage messageKind = iota
	replyMessage
	cancelMessage
)

type message struct {
	Kind   messageKind
	ID     int
	Method string
	Body   []byte
	Err    string
}

var errLinkClosed = errors.New("the link between the kernel and the Go worker is closed")

// A link carries calls in both directions. Each is served in its own goroutine, so calls may nest.
type link struct {
	handler       func(method string) Handler
	beforeSend    func() // optional
	afterReceive  func() // optional
	closed        chan struct{}
	sendMu        sync.Mutex
	encoder       *gob.Encoder
	mu            sync.Mutex
	lastID        int
	waiting       map[int]chan message
	cancellations map[int]context.CancelFunc
}

func newLink(w io.Writer, handler func(string) Handler) *link {
	return &link{handler: handler, encoder: gob.NewEncoder(w), closed: make(chan struct{}),
		waiting: map[int]chan message{}, cancellations: map[int]context.CancelFunc{}}
}

// send ignores failure: a broken pipe shows as the end of receive.
func (l *link) send(m message) {
	l.sendMu.Lock()
	defer l.sendMu.Unlock()
	if l.beforeSend != nil {
		l.beforeSend()
	}
	_ = l.encoder.Encode(m)
}

// receive dispatches messages until the other process is gone.
func (l *link) receive(r io.Reader) {
	defer close(l.closed)
	all, cancelAll := context.WithCancel(context.Background())
	defer cancelAll()
	for decoder := gob.NewDecoder(r); ; {
		var m message
		if decoder.Decode(&m) != nil {
			return
		}
		if l.afterReceive != nil {
			l.afterReceive()
		}
		l.mu.Lock()
		switch m.Kind {
		case callMessage:
			ctx, cancel := context.WithCancel(all)
			l.cancellations[m.ID] = cancel
			go func() {
				defer cancel()
				l.serve(ctx, m)
			}()
		case cancelMessage:
			if cancel := l.cancellations[m.ID]; cancel != nil {
				cancel()
			}
		case replyMessage:
			l.waiting[m.ID] <- m
			delete(l.waiting, m.ID)
		}
		l.mu.Unlock()
	}
}

func (l *link) serve(ctx context.Context, call message) {
	body, err := l.answer(ctx, call)
	reply := message{Kind: replyMessage, ID: call.ID, Body: body}
	if err != nil {
		reply.Err = err.Error()
	}
	l.mu.Lock()
	delete(l.cancellations, call.ID)
	l.mu.Unlock()
	l.send(reply)
}

func (l *link) answer(ctx context.Context, call message) (body []byte, err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = diag.Recovered(failure, diag.Pos{}, call.Method)
		}
	}()
	handle := l.handler(call.Method)
	if handle == nil {
		return nil, fmt.Errorf("%s is not available now", call.Method)
	}
	reply, err := handle(ctx, func(request any) error { return decode(call.Body, request) })
	if err != nil {
		return nil, err
	}
	return encode(reply)
}

// call passes the end of ctx on to the other side, and still waits for its answer.
func (l *link) call(ctx context.Context, method string, request, reply any) error {
	body, err := encode(request)
	if err != nil {
		return err
	}
	answer := make(chan message, 1)
	l.mu.Lock()
	l.lastID++
	id := l.lastID
	l.waiting[id] = answer
	l.mu.Unlock()
	l.send(message{Kind: callMessage, ID: id, Method: method, Body: body})
	defer context.AfterFunc(ctx, func() { l.send(message{Kind: cancelMessage, ID: id}) })()
	select {
	case m := <-answer:
		if m.Err != "" {
			return errors.New(m.Err)
		}
		return decode(m.Body, reply)
	case <-l.closed:
		return errLinkClosed
	}
}

func encode(value any) ([]byte, error) {
	if value == nil {
		return nil, nil
	}
	var body bytes.Buffer
	err := gob.NewEncoder(&body).Encode(value)
	return body.Bytes(), err
}

func decode(body []byte, into any) error {
	if into == nil || len(body) == 0 {
		return nil
	}
	return gob.NewDecoder(bytes.NewReader(body)).Decode(into)
}
