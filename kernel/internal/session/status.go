package session

import (
	"sync"
	"time"

	"fhelab/compiler/diag"
	"fhelab/kernel/internal/cell"
	"fhelab/kernel/internal/render"
)

// status shows a cell's notices, each once, and its progress after the first second.
type status struct {
	sink    cell.Sink
	started time.Time
	timer   *time.Timer

	mutex         sync.Mutex
	doing         string
	noticed       map[string]bool
	shown, closed bool
}

func newStatus(sink cell.Sink) *status {
	s := &status{sink: sink, started: time.Now(), noticed: map[string]bool{}}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.timer = time.AfterFunc(time.Second, s.tick)
	return s
}

func (s *status) tick() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.closed {
		return
	}
	if s.doing != "" {
		s.sink.Progress(s.doing + " (" + time.Since(s.started).Round(time.Second).String() + ")")
		s.shown = true
	}
	s.timer.Reset(time.Second / 2)
}

func (s *status) listener() diag.Listener {
	return diag.Listener{
		Progress: func(text string) {
			s.mutex.Lock()
			defer s.mutex.Unlock()
			s.doing = text
		},
		Notice: func(text string) {
			s.mutex.Lock()
			defer s.mutex.Unlock()
			if !s.noticed[text] && !s.closed {
				s.noticed[text] = true
				s.sink.Show(new(render.Doc).Line(render.Warn, "note: %s", text).Output())
			}
		},
	}
}

func (s *status) close() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.timer.Stop()
	if s.closed = true; s.shown {
		s.sink.Progress("")
	}
}
