package trace

import (
	"slices"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/passes/packing/internal/graph"
)

// series is a sum of tensors with known factors that waits for more of them, so that a loop which
// accumulates makes each form once and not once in every trip.
type series struct {
	pending
	parts []addend
}

// addend is a tensor times a number, and times those of a known tensor if there are any.
type addend struct {
	of      *num.Tensor
	by      float64
	factors []float64
}

func isSum(op *ir.Op) bool {
	return op.Def == arith.AddI || op.Def == arith.AddF || op.Def == arith.SubI || op.Def == arith.SubF
}

// scale multiplies a secret tensor by a known value, or gives nil for other operands.
func (t *tracer) scale(op *ir.Op, elem *ir.Type, x, y interp.Value) interp.Value {
	if isTraced(y) {
		x, y = y, x
	}
	of, shaped := t.force(x).(*num.Tensor)
	if !shaped || isTraced(y) {
		return nil
	}
	part := addend{of: of, by: 1}
	if known, ok := y.(*num.Tensor); ok && known.IsSplat() {
		part.by = numbersOf(known.At(0))[0]
	} else if ok {
		known.SetScratch(false)
		part.factors = numbersOf(known)
	} else {
		part.by = numbersOf(y)[0]
	}
	of.SetScratch(false)
	return t.hold(op, &series{t.waiting(op, elem), []addend{part}}, isSum)
}

// accumulate gives x + sign*y.
func (t *tracer) accumulate(op *ir.Op, elem *ir.Type, x, y interp.Value, sign float64) interp.Value {
	in, ring := [2]interp.Value{x, y}, graph.RingOf(elem)
	if longer := t.shift(op, ring, in, sign); longer != nil {
		return longer
	}
	for i, v := range in {
		if s, ok := v.(*series); !ok || !s.mayGoOn(op.Operand(i)) || i == 1 && sign < 0 && len(s.parts) > 1 {
			in[i] = t.force(v)
			if _, shaped := in[i].(*num.Tensor); !shaped {
				return t.add(ring, x, y, sign)
			}
		}
	}
	sum := &series{pending: t.waiting(op, elem)}
	for i, v := range in {
		by := []float64{1, sign}[i]
		if of, ok := v.(*num.Tensor); ok {
			of.SetScratch(false)
			sum.parts = append(sum.parts, addend{of: of, by: by})
			continue
		}
		s := v.(*series)
		switch s.taken = true; {
		case by < 0:
			sum.parts = append(sum.parts, addend{s.parts[0].of, ring.Mul(s.parts[0].by, by), s.parts[0].factors})
		case len(s.parts) > len(sum.parts):
			sum.parts = append(s.parts, sum.parts...)
		default:
			sum.parts = append(sum.parts, s.parts...)
		}
	}
	return t.hold(op, sum, isSum)
}

// total makes the forms of a series.
func (t *tracer) total(s *series) interp.Value {
	parts, first, ring := s.parts, s.parts[0], graph.RingOf(s.elem)
	out := vector{make([]*graph.Form, first.of.Len()), first.of.Shape(), true}
	if first.by == 1 && first.factors == nil { // an accumulator grows in place
		out, parts = t.vectorOf(first.of), parts[1:]
	}
	rows, long := make([][]graph.Term, len(out.forms)), false
	room := make([]graph.Term, len(rows)*(len(parts)+1))
	for i := range rows {
		rows[i], room = room[:0:len(parts)+1], room[len(parts)+1:]
	}
	// A few parts at a time keep both what is read and what is written in the cache.
	for few := range slices.Chunk(parts, 16) {
		t.poll()
		var objects [16][]any
		for k, part := range few {
			objects[k] = holding(part.of, num.Objects).Objects()
		}
		for i, row := range rows {
			for k := range few {
				by := few[k].by
				if factors := few[k].factors; factors != nil && by == 1 {
					by = factors[i]
				} else if factors != nil {
					by = ring.Mul(by, factors[i])
				}
				f, isForm := objects[k][i].(*graph.Form)
				if !isForm {
					f = t.formOf(objects[k][i])
				}
				if by != 0 {
					row, long = graph.AppendScaled(row, ring, f, graph.Term{Coef: by}), long || f.Len() > longForm
				}
			}
			rows[i] = row
		}
	}
	for i, row := range rows {
		if len(row) == 0 {
			continue
		}
		tail := t.g.NewForm(row)
		if long {
			t.g.Merge(ring, tail)
		}
		out.forms[i] = t.g.Sum(ring, out.forms[i], tail)
	}
	return out.value()
}
