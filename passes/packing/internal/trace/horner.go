package trace

import (
	"math/bits"
	"slices"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/passes/packing/internal/graph"
)

// horner is ((a*x + c)*x + c)*x... with public coefficients. It waits for more steps, so that it can
// be computed at a depth logarithmic in their number.
type horner struct {
	pending
	// start has the first product's two factors. Once a second product has told which is x, that is last.
	start [2]vector
	// coefs has what was added after each product, or nil.
	coefs []interp.Value
}

// step continues Horner's rule by a product, or gives nil if the operands are no such thing.
func (t *tracer) step(op *ir.Op, in [2]interp.Value) interp.Value {
	for i, v := range in {
		h, ok := v.(*horner)
		if !ok || !h.mayGoOn(op.Operand(i)) || !isSecret(in[1-i]) {
			continue
		}
		x, start := t.vectorOf(in[1-i]), h.start
		if len(h.coefs) == 1 && slices.Equal(start[0].forms, x.forms) {
			start[0], start[1] = start[1], start[0]
		}
		if h.value == nil && slices.Equal(start[1].forms, x.forms) {
			h.taken = true
			return t.hold(op, &horner{t.waiting(op, h.elem), start, append(h.coefs, nil)}, isSum)
		}
	}
	return nil
}

// shift continues Horner's rule by adding a public value to a product, or gives nil.
func (t *tracer) shift(op *ir.Op, ring graph.Ring, in [2]interp.Value, sign float64) interp.Value {
	for i, v := range in {
		if _, waits := v.(lazy); !waits || isSecret(in[1-i]) || i == 1 && sign < 0 {
			continue
		}
		var h *horner
		switch v := v.(type) {
		case *chain:
			if v.mayGoOn(op.Operand(i)) && len(v.factors) == 2 {
				h = &horner{v.pending, [2]vector(v.factors), []interp.Value{nil}}
				v.taken = true
			}
		case *horner:
			if v.mayGoOn(op.Operand(i)) && v.coefs[len(v.coefs)-1] == nil {
				h = &horner{v.pending, v.start, slices.Clone(v.coefs)}
				v.taken = true
			}
		}
		if h != nil {
			h.coefs[len(h.coefs)-1] = t.add(ring, 0.0, in[1-i], sign)
			return t.hold(op, h, isProduct)
		}
	}
	return nil
}

// estrin computes a polynomial as its lower half plus a power of x times its upper half.
func (t *tracer) estrin(h *horner) interp.Value {
	coefs := append([]interp.Value{h.start[0].value()}, h.coefs...)
	slices.Reverse(coefs)
	powers := []interp.Value{h.start[1].value()}
	times := func(x, y interp.Value) interp.Value {
		product := t.mul(h.elem, x, y)
		t.role++
		return product
	}
	var sum func(coefs []interp.Value) interp.Value
	sum = func(coefs []interp.Value) interp.Value {
		if len(coefs) == 1 {
			if coefs[0] == nil {
				return 0.0
			}
			return coefs[0]
		}
		level := bits.Len(uint(len(coefs)-1)) - 1
		for len(powers) <= level {
			powers = append(powers, times(powers[len(powers)-1], powers[len(powers)-1]))
		}
		return t.add(graph.RingOf(h.elem), times(sum(coefs[1<<level:]), powers[level]), sum(coefs[:1<<level]), 1)
	}
	defer func(role int) { t.role = role }(t.role)
	return sum(coefs)
}
