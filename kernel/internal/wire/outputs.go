package wire

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"fhelab/kernel/internal/cell"
	"fhelab/kernel/internal/nbformat"
)

const (
	batchDelay = 50 * time.Millisecond
	batchBytes = 64 << 10
)

// allowance paces a flow: a burst at once, then a steady rate. The Jupyter server drops output beyond
// 3,000 messages, or 3 MB of streams, in any three seconds of one cell.
type allowance struct {
	burst, perSecond float64
	used             float64
	at               time.Time
}

// spend gives the time to wait before spending more.
func (a *allowance) spend(amount int, now time.Time) time.Duration {
	a.used = max(0, a.used-now.Sub(a.at).Seconds()*a.perSecond) + float64(amount)
	a.at = now
	return time.Duration(max(0, a.used-a.burst) / a.perSecond * float64(time.Second))
}

// outputs is the cell.Sink of one execution.
type outputs struct {
	ctx     context.Context
	publish func(kind string, content any) (size int)

	mu              sync.Mutex
	messages, bytes allowance
	timer           *time.Timer // set while a flush is due
	closed          bool
	anyShown        bool

	stream  string
	pending []byte

	status      string // the line asked for
	statusShown string
	statusID    string // its display_id, while it is the last output
}

func newOutputs(ctx context.Context, publish func(string, any) int) *outputs {
	return &outputs{
		ctx: ctx, publish: publish,
		messages: allowance{burst: 1000, perSecond: 550},
		bytes:    allowance{burst: 1e6, perSecond: 550e3},
	}
}

func (o *outputs) Stream(name, text string) {
	text, _ = cell.Unmark(text)
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return
	}
	if name != o.stream {
		o.flushStream(true)
		o.stream = name
	}
	o.pending = append(o.pending, text...)
	if len(o.pending) >= batchBytes {
		o.flushStream(false)
	}
	o.flushSoon()
}

func (o *outputs) Show(output cell.Output) {
	data, metadata := nbformat.Display(output)
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return
	}
	o.flushStream(true)
	o.add("display_data", object{"data": data, "metadata": metadata, "transient": object{}})
	if o.status != "" {
		o.flushSoon()
	}
}

func (o *outputs) Progress(text string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.closed {
		o.status, _ = cell.Unmark(text)
		o.flushSoon()
	}
}

// close sends what is pending and drops whatever comes later.
func (o *outputs) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.flushStream(true)
	o.removeStatus()
	o.closed = true
}

func (o *outputs) flushSoon() {
	if o.timer != nil {
		return
	}
	o.timer = time.AfterFunc(batchDelay, func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.timer = nil
		if !o.closed {
			o.flush()
		}
	})
}

// flush shows the status line only once the streams pause: each batch would push it out again.
func (o *outputs) flush() {
	if cell.WholeCharacters(o.pending) == 0 {
		o.flushStatus()
		return
	}
	o.flushStream(false)
	o.flushSoon()
}

// flushStream keeps back a character that is cut short, unless this is the end of the stream.
func (o *outputs) flushStream(end bool) {
	for len(o.pending) > 0 {
		n := min(len(o.pending), batchBytes)
		if !end || n < len(o.pending) {
			n = cell.WholeCharacters(o.pending[:n])
		}
		if n == 0 {
			return
		}
		size := o.add("stream", object{"name": o.stream, "text": string(o.pending[:n])})
		o.pending = o.pending[n:]
		o.wait(o.bytes.spend(size, time.Now()))
	}
}

// add sends an output that stays.
func (o *outputs) add(kind string, content object) int {
	o.removeStatus()
	o.anyShown = true
	return o.send(kind, content)
}

func (o *outputs) flushStatus() {
	switch {
	case o.status == o.statusShown:
	case o.statusID == "":
		o.statusID = rand.Text()
		o.sendStatus("display_data", o.status)
	default:
		o.sendStatus("update_display_data", o.status)
	}
}

// removeStatus takes the status line out of the notebook. The protocol can only clear a whole cell, so
// below other outputs the line becomes an output with no data, which shows as nothing.
func (o *outputs) removeStatus() {
	switch {
	case o.statusID == "":
	case !o.anyShown:
		o.send("clear_output", object{"wait": false})
	case o.statusShown != "":
		o.sendStatus("update_display_data", "")
	}
	o.statusID, o.statusShown = "", ""
}

func (o *outputs) sendStatus(kind, text string) {
	data := object{}
	if text != "" {
		data["text/plain"] = text
	}
	o.statusShown = text
	o.send(kind, object{"data": data, "metadata": object{}, "transient": object{"display_id": o.statusID}})
}

func (o *outputs) send(kind string, content object) int {
	o.wait(o.messages.spend(1, time.Now()))
	return o.publish(kind, content)
}

func (o *outputs) wait(d time.Duration) {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-o.ctx.Done():
		}
	}
}
