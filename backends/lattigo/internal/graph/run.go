package graph

import (
	"container/heap"
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"fhelab/backends/lattigo/internal/limb"
	"fhelab/backends/lattigo/internal/work"
)

// Pool keeps limbs of one size from run to run. One run uses it at a time.
type Pool struct {
	free []limb.Limb
	made int
}

func (p *Pool) get(n int) limb.Limb {
	if len(p.free) == 0 {
		// Limbs read side by side must not all fall into the same cache sets.
		const batch, lineWords = 8, 8
		stride := n + 9*lineWords
		slab := make([]uint64, (batch+1)*stride)[p.made*9*lineWords%min(n, 512):]
		for i := range batch {
			p.free = append(p.free, slab[i*stride:][:n:n])
		}
		p.made += batch
	}
	l := p.free[len(p.free)-1]
	p.free = p.free[:len(p.free)-1]
	return l
}

// Options says how to run a graph.
type Options struct {
	Pool     *Pool
	Workers  int                   // 0 for one on each core
	Spent    []time.Duration       // if not nil, gains each task's time at its Tag
	Progress func(done, total int) // if not nil, called now and then from the calling goroutine
	// Lead, if not 0, is how many tasks a worker may run ahead of the first that is not done. That
	// bounds the limbs which wait for a chain of slow readers.
	Lead int
}

// Run runs a sealed graph once.
func (g *Graph) Run(ctx context.Context, o Options) error {
	r := &run{Graph: g, Options: o, ctx: ctx,
		limbs: make([]limb.Limb, len(g.producer)), uses: slices.Clone(g.uses), waits: make([]int32, len(g.tasks))}
	r.wake.L = &r.mu
	for ref, l := range g.given {
		r.limbs[ref] = l
	}
	for i, t := range g.tasks {
		if r.waits[i] = t.waits; t.waits == 0 {
			r.ready = append(r.ready, t.id) // in rising order, so a heap
		}
	}
	if o.Workers == 0 {
		// The tasks of a small ring are too short to keep more workers off the one lock.
		o.Workers = min(runtime.GOMAXPROCS(0), max(g.n/256, 4))
	}
	for range o.Workers - 1 {
		go r.work(nil)
	}
	r.work(o.Progress)
	return r.err
}

// run is the state of one Run, under mu.
type run struct {
	*Graph
	Options
	ctx context.Context

	mu      sync.Mutex
	wake    sync.Cond
	changes atomic.Int64 // counts the events that an idle worker waits for
	limbs   []limb.Limb
	uses    []int32
	waits   []int32
	ready   idHeap
	running int
	done    int
	oldest  int // the first task that is not done
	err     error
}

// finished stands in waits for a task that is done.
const finished = -1

// mayStart reports whether a ready task is within the lead, or the only way forward.
func (r *run) mayStart(id int32) bool {
	return r.Lead == 0 || r.running == 0 || int(id) <= r.oldest+r.Lead
}

// over reports that no task is running or will.
func (r *run) over() bool { return r.running == 0 && (r.err != nil || r.done == len(r.tasks)) }

func (r *run) work(progress func(done, total int)) {
	call, reported := &Call{Context: r.ctx}, time.Now()
	r.lock()
	defer r.mu.Unlock()
	for next := r.take(); next != nil; {
		r.begin(next, call)
		done := r.done
		r.mu.Unlock()

		start := time.Now()
		if progress != nil && start.Sub(reported) > 100*time.Millisecond {
			reported = start
			progress(done, len(r.tasks))
		}
		err := r.ctx.Err()
		if err == nil {
			err = work.Guard(func() error { return next.run(call) })
		}
		spent := time.Since(start)

		r.lock()
		if r.Spent != nil {
			r.Spent[next.Tag] += spent
		}
		if next = r.finish(next, call, err); next == nil {
			next = r.take()
		}
	}
}

// lock spins a little, since mu is held for far less time than a sleep takes.
func (r *run) lock() {
	for range 2000 {
		if r.mu.TryLock() {
			return
		}
	}
	r.mu.Lock()
}

// patience is how long an idle worker polls before it sleeps. Most waits are for
// one task of some microseconds, much less than waking a thread takes.
const patience = 300 * time.Microsecond

// take waits for a ready task, and returns nil once the run is over.
func (r *run) take() *Task {
	for !r.over() {
		if r.err == nil && len(r.ready) > 0 && r.mayStart(r.ready[0]) {
			return r.tasks[heap.Pop(&r.ready).(int32)]
		}
		seen := r.changes.Load()
		r.mu.Unlock()
		for start := time.Now(); r.changes.Load() == seen && time.Since(start) < patience; {
		}
		r.lock()
		if r.changes.Load() == seen {
			r.wake.Wait()
		}
	}
	return nil
}

func (r *run) begin(t *Task, call *Call) {
	r.running++
	call.In, call.Out, call.Scratch = call.In[:0], call.Out[:0], r.Pool.get(r.n)
	for _, ref := range t.in {
		call.In = append(call.In, r.limbs[ref])
	}
	for _, ref := range t.out {
		r.limbs[ref] = r.Pool.get(r.n)
		call.Out = append(call.Out, r.limbs[ref])
	}
}

// finish frees what a task no longer needs and readies its readers. It returns one
// of them for the same worker, whose cache holds the task's outputs.
func (r *run) finish(t *Task, call *Call, err error) (next *Task) {
	r.running--
	r.done++
	for r.waits[t.id] = finished; r.oldest < len(r.waits) && r.waits[r.oldest] == finished; {
		r.oldest++
	}
	if r.err == nil {
		r.err = err
	}
	for _, ref := range t.in {
		if r.uses[ref]--; r.uses[ref] == 0 { // a given limb starts at zero
			r.Pool.free = append(r.Pool.free, r.limbs[ref])
		}
	}
	for _, ref := range t.out {
		if r.uses[ref] == 0 {
			r.Pool.free = append(r.Pool.free, r.limbs[ref])
		}
	}
	r.Pool.free = append(r.Pool.free, call.Scratch)
	for _, id := range t.readers {
		if r.waits[id]--; r.waits[id] > 0 || r.err != nil {
			continue
		}
		if next == nil && r.Lead == 0 {
			next = r.tasks[id]
		} else {
			heap.Push(&r.ready, id)
		}
	}
	if len(r.ready) > 0 || r.over() {
		r.changes.Add(1)
		r.wake.Broadcast()
	}
	return next
}

type idHeap []int32

func (h idHeap) Len() int           { return len(h) }
func (h idHeap) Less(i, j int) bool { return h[i] < h[j] }
func (h idHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *idHeap) Push(x any)        { *h = append(*h, x.(int32)) }
func (h *idHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
