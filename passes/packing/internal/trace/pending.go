package trace

import (
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/loops"
)

// pending is the common part of the secret values that are not computed until something other than
// their own continuation reads them: a chain, a series and a horner.
type pending struct {
	op      *ir.Op
	elem    *ir.Type
	repeats int
	// taken says that a longer one has its parts.
	taken bool
	value interp.Value
}

type lazy interface{ state() *pending }

func (p *pending) state() *pending { return p }

func (t *tracer) waiting(op *ir.Op, elem *ir.Type) pending {
	return pending{op: op, elem: elem, repeats: t.repeats}
}

// mayGoOn reports whether the op that reads the value as v may take over its parts.
func (p *pending) mayGoOn(v *ir.Value) bool { return !p.taken && p.value == nil && v.OnlyUse() != nil }

// hold leaves op's result pending if it is only read by an op of some kind, or by the next trip.
func (t *tracer) hold(op *ir.Op, v lazy, kind func(*ir.Op) bool) interp.Value {
	use := op.Result().OnlyUse()
	if use == nil || use.Op.Block() != op.Block() || isMarked(op) {
		return t.force(v)
	}
	if _, inLoop := loops.Of(use.Op.Parent()); kind(use.Op) || use.Op.Def.Has(ir.Terminator) && (inLoop || use.Op.Def.Dialect() == "linalg") {
		return v
	}
	return t.force(v)
}

// force computes a pending value, and gives any other as it is.
func (t *tracer) force(v interp.Value) interp.Value {
	l, ok := v.(lazy)
	if !ok {
		return v
	}
	p := l.state()
	if p.value != nil {
		return p.value
	}
	op, repeats := t.op, t.repeats
	t.op, t.repeats = p.op, p.repeats
	switch v := v.(type) {
	case *chain:
		p.value = t.balance(v)
	case *series:
		p.value = t.total(v)
	case *horner:
		p.value = t.estrin(v)
	}
	t.op, t.repeats = op, repeats
	return p.value
}
