package repl

// This file is all that touches yaegi's private state. It is written for v0.16.3.

import (
	"go/token"
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/traefik/yaegi/interp"
)

// field gives a settable view of a private field, following pointers along the path.
func field(v reflect.Value, path ...string) reflect.Value {
	for _, name := range path {
		f := v.Elem().FieldByName(name)
		v = reflect.NewAt(f.Type(), unsafe.Pointer(f.UnsafeAddr())).Elem()
	}
	return v
}

func (r *REPL) private(path ...string) reflect.Value { return field(reflect.ValueOf(r.yaegi), path...) }

// runID is the counter that stops every frame made under another value.
func (r *REPL) runID() *uint64 { return r.private("id").Addr().Interface().(*uint64) }

// resume lets the frames that an interrupt stopped, and so the closures over them, run again.
func (r *REPL) resume() {
	atomic.StoreUint64(r.runID(), 0)
	atomic.StoreUint64(r.private("frame", "id").Addr().Interface().(*uint64), 0)
}

func (r *REPL) makeChannelsInterruptible() {
	r.private("done").Set(reflect.ValueOf(r.wake))
	r.private("cancelChan").SetBool(true)
}

// step has the layout of yaegi's bltn: it executes one node in a frame and returns the next.
type step func(frame unsafe.Pointer) step

// track makes each operation of a program note its position before it runs. Steps capture their
// successors, so all are dropped and made again.
func (r *REPL) track(program *interp.Program) {
	root := field(reflect.ValueOf(program), "root")
	var visit func(node reflect.Value)
	visit = func(node reflect.Value) {
		exec := (*step)(field(node, "exec").Addr().UnsafePointer())
		generator := (*func(unsafe.Pointer))(field(node, "gen").Addr().UnsafePointer())
		*exec = nil
		if generate, pos := *generator, token.Pos(field(node, "pos").Int()); generate != nil && !field(node, "action").IsZero() && r.inCell(pos) {
			*generator = func(n unsafe.Pointer) {
				generate(n)
				if run := *exec; run != nil {
					*exec = func(frame unsafe.Pointer) step {
						r.position.Store(int64(pos))
						return run(frame)
					}
				}
			}
		}
		for _, child := range field(node, "child").Seq2() {
			visit(child)
		}
	}
	visit(root)
}
