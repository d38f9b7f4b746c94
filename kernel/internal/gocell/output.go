package gocell

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"fhelab/kernel/internal/cell"
)

// fence goes into both of the worker's streams ahead of each message, so that the kernel can wait for
// what was printed before it. It is not valid UTF-8.
const fence = "\xff\x00\xfe\x01"

// Jupyter drops output above 1000 messages or 1 MB a second.
const (
	batchInterval = 50 * time.Millisecond
	batchBytes    = 32 << 10
	outputLimit   = 4 << 20 // for one cell: an endless loop must not fill the notebook
)

var streamNames = [2]string{"stdout", "stderr"}

// output batches what the worker prints. What it prints between cells goes under the next.
type output struct {
	mu      sync.Mutex
	sink    cell.Sink
	pending [2][]byte
	total   int
	dropped int
}

// pump copies a stream and signals each fence, until the stream ends.
func (o *output) pump(stream int, r io.Reader, fences chan<- struct{}) {
	defer close(fences)
	buffer := make([]byte, 64<<10)
	for held := ""; ; {
		n, err := r.Read(buffer)
		parts := strings.Split(held+string(buffer[:n]), fence)
		for _, part := range parts[:len(parts)-1] {
			o.add(stream, part)
			fences <- struct{}{}
		}
		rest, keep := parts[len(parts)-1], len(fence)-1
		for !strings.HasSuffix(rest, fence[:keep]) {
			keep--
		}
		o.add(stream, rest[:len(rest)-keep])
		held = rest[len(rest)-keep:]
		if err != nil {
			return
		}
	}
}

func (o *output) add(stream int, text string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	kept := min(len(text), outputLimit-o.total)
	o.pending[stream] = append(o.pending[stream], text[:kept]...)
	o.total += kept
	o.dropped += len(text) - kept
}

// sendBatch sends up to batchBytes of whole characters, and reports whether more are ready.
func (o *output) sendBatch() (more bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.sink == nil {
		return false
	}
	room := batchBytes
	for stream, text := range o.pending {
		n := min(len(text), room)
		more = more || n < len(text)
		if n = cell.WholeCharacters(text[:n]); n > 0 {
			o.sink.Stream(streamNames[stream], strings.ToValidUTF8(string(text[:n]), "\ufffd"))
			o.pending[stream], room = text[n:], room-n
		}
	}
	return more
}

// flush sends all that is pending, at the allowed rate, or gives up when stop closes.
func (o *output) flush(stop <-chan struct{}) {
	for o.sendBatch() {
		select {
		case <-time.After(batchInterval):
		case <-stop:
			return
		}
	}
}

// attach streams to sink until detach. A call nested in a cell leaves the cell's sink in place.
func (o *output) attach(sink cell.Sink) (detach func(stop <-chan struct{})) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if sink == nil || o.sink != nil {
		return func(<-chan struct{}) {}
	}
	o.sink = sink
	done := make(chan struct{})
	go func() {
		for {
			select {
			case <-time.After(batchInterval):
				o.sendBatch()
			case <-done:
				return
			}
		}
	}()
	return func(stop <-chan struct{}) {
		close(done)
		o.flush(stop)
		o.mu.Lock()
		defer o.mu.Unlock()
		if lost := o.dropped + len(o.pending[0]) + len(o.pending[1]); lost >= utf8.UTFMax {
			sink.Stream("stderr", fmt.Sprintf("\n%d more bytes of output are not shown; write long output to a file\n", lost))
		}
		o.sink, o.pending, o.total, o.dropped = nil, [2][]byte{}, 0, 0
	}
}

func (o *output) show(shown cell.Output) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.sink != nil {
		o.sink.Show(shown)
	}
}
