package boxed

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
)

// Panic is what a cell's own call of panic panics with.
type Panic struct{ Value any }

func (p Panic) Error() string { return fmt.Sprint(p.Value) }

// Fault words a panic that is not the cell's own as compiled Go would. Native code reports misuse by panicking with an error.
func Fault(failure any) error {
	text := fmt.Sprint(failure)
	if err, ok := failure.(*reflect.ValueError); ok && err.Kind == reflect.Invalid || strings.HasSuffix(text, "call of nil function") {
		return errors.New("runtime error: nil pointer dereference")
	} else if err, ok := failure.(error); ok {
		return err
	}
	if _, cause, ok := strings.Cut(text, ": "); ok && strings.HasPrefix(text, "reflect") {
		return errors.New("runtime error: " + cause)
	}
	return errors.New("panic: " + text)
}

// Deferred is the calls that one run of a function has deferred. Yaegi's own defer deadlocks on a closure.
type Deferred struct {
	calls   []func()
	failure any
}

var (
	panics    atomic.Int64 // how many are running deferred calls; with none, nobody need know a goroutine
	unwinding sync.Map     // goroutine -> the innermost *Deferred whose calls it runs
)

// Add defers a call.
func (d *Deferred) Add(call func()) { d.calls = append(d.calls, call) }

// Run runs a function's body, and then what it has deferred.
func (d *Deferred) Run(body func()) {
	for d.attempt(body); len(d.calls) > 0; {
		last := d.calls[len(d.calls)-1]
		d.calls = d.calls[:len(d.calls)-1]
		d.attempt(func() { d.unwind(last) })
	}
	if d.failure != nil {
		panic(d.failure)
	}
}

func (d *Deferred) attempt(call func()) {
	defer func() {
		if failure := recover(); failure != nil {
			d.failure = failure
		}
	}()
	call()
}

func (d *Deferred) unwind(call func()) {
	if d.failure != nil || panics.Load() > 0 {
		panics.Add(1)
		defer panics.Add(-1)
		self := goroutine()
		if outer, nested := unwinding.Swap(self, d); nested {
			defer unwinding.Store(self, outer)
		} else {
			defer unwinding.Delete(self)
		}
	}
	call()
}

// Recover is the built-in recover.
func Recover() any {
	if panics.Load() == 0 {
		return nil
	}
	found, _ := unwinding.Load(goroutine())
	d, _ := found.(*Deferred)
	if d == nil || d.failure == nil {
		return nil
	}
	failure := d.failure
	d.failure = nil
	if own, ok := failure.(Panic); ok {
		return own.Value
	}
	return Fault(failure)
}

// goroutine tells the running one from all others.
func goroutine() string {
	var heading [40]byte
	name, _, _ := strings.Cut(string(heading[:runtime.Stack(heading[:], false)]), "[")
	return name
}
