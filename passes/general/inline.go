// Package general holds the passes on calls, loops and tensors that know nothing of encryption.
package general

import (
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/ir"
	"fhelab/compiler/loops"
	"fhelab/compiler/pass"
)

var _ = pass.Define(pass.Info{
	Name: "inline",
	Doc: `Replaces calls by the bodies of their functions, and erases the private functions that are then unused.
Recursive functions, and calls and functions marked no_inline, are left.`,
	Example: `func.func private @square(%x: i16) -> i16 {
  %y = arith.muli %x, %x : i16
  return %y : i16
}
func.func @f(%x: i16) -> i16 {
  %y = func.call @square(%x) : (i16) -> i16
  return %y : i16
}`,
}, pass.NoOptions{}, func(c *pass.Context, m *ir.Module, _ pass.NoOptions) error { return Inline(c, m) })

// Inline is the pass inline.
func Inline(c *pass.Context, m *ir.Module) error {
	err := InlineCalls(c, m, func(call, callee *ir.Op) bool {
		return call.Attr("no_inline") == nil && callee.Attr("no_inline") == nil
	})
	if err == nil {
		eraseDeadSymbols(m.Top)
	}
	return err
}

// InlineCalls inlines the calls that which picks, but for those of recursive and declared functions.
func InlineCalls(c *pass.Context, m *ir.Module, which func(call, callee *ir.Op) bool) error {
	in := &inliner{which: which, size: map[*ir.Op]int{}, recursive: map[*ir.Op]bool{}, place: map[*ir.Op]int{}}
	for _, f := range fn.All(m) {
		in.measure(f)
		if in.size[f] > loops.MaxUnrolledOps {
			return f.Errorf("would have over %d ops with its calls inlined, which is too large for memory", loops.MaxUnrolledOps).
				WithHint("turn repeated calls into a loop, or mark a function no_inline")
		}
	}
	for _, call := range in.calls {
		c.Poll()
		if callee := fn.Callee(call); !in.recursive[callee] {
			call.Replace(ir.Before(call).Inline(callee.Body(), call.Operands(), ir.Mapping{})...)
		}
	}
	return nil
}

type inliner struct {
	which     func(call, callee *ir.Op) bool
	size      map[*ir.Op]int // of a function once its calls are inlined
	recursive map[*ir.Op]bool
	calls     []*ir.Op // those within a callee before those of it
	path      []*ir.Op
	place     map[*ir.Op]int // on the path, counted from 1
}

func (in *inliner) measure(f *ir.Op) {
	if at := in.place[f]; at > 0 {
		for _, member := range in.path[at-1:] {
			in.recursive[member] = true
		}
		return
	}
	if in.size[f] > 0 {
		return
	}
	in.path = append(in.path, f)
	in.place[f] = len(in.path)
	size := 0
	for op := range f.Walk() {
		if size++; op.Def != fn.Call {
			continue
		}
		if callee := fn.Callee(op); !callee.Body().Empty() && in.which(op, callee) {
			if in.measure(callee); !in.recursive[callee] {
				size = min(size+in.size[callee], loops.MaxUnrolledOps+1)
				in.calls = append(in.calls, op)
			}
		}
	}
	in.size[f], in.place[f], in.path = size, 0, in.path[:len(in.path)-1]
}
