package trace

import (
	"math"
	"slices"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/passes/packing/internal/graph"
)

// bit gives an i1 as 0 or 1 of another type.
func (t *tracer) bit(v interp.Value, to *ir.Type) interp.Value {
	switch {
	case to == t.carrier:
		return v
	case !isSecret(v):
		widen, public := arith.ExtUI, t.materialize(v, typeOf(v, ir.I1))
		if to.IsFloat() {
			widen = arith.UIToFP
		}
		return t.wrap(t.g.Op(widen, public.Type.WithElem(to), public, nil))
	case to.IsFloat() && t.carrier.IsFloat() && to.Width() > t.carrier.Width():
		return t.convert(arith.ExtF, v, to, signed)
	case to.IsInt() && t.carrier.IsInt() && to.Width() > t.carrier.Width() && to != ir.Index:
		return t.convert(arith.ExtSI, v, to, signed)
	}
	return t.convert(nil, v, to, signed)
}

func (t *tracer) cast(op *ir.Op, v interp.Value) interp.Value {
	from, to, def := op.Operand(0).Type.Elem(), op.Result().Type.Elem(), op.Def
	if from == ir.I1 {
		if v = t.bit(v, to); def == arith.ExtSI || def == arith.SIToFP || def == arith.IndexCast {
			return t.mul(to, v, -1.0)
		}
		return v
	}
	keeps := signed
	switch {
	case to.IsInt() && to.Width() < from.Width():
		keeps = neither
	case (def == arith.ExtUI || def == arith.UIToFP) && from.Width() < 64:
		keeps = unsigned
	case def == arith.UIToFP:
		keeps = neither
	}
	if def == arith.SIToFP || def == arith.UIToFP {
		def = nil
	}
	return t.convert(def, v, to, keeps)
}

// reading says which value of its operand a cast keeps.
type reading uint8

const (
	neither reading = iota
	signed
	unsigned
)

// twinKey names an argument as the client packs it in another type.
type twinKey struct {
	arg      int
	elem     *ir.Type
	unsigned bool
}

// convert changes the type of a secret by an op, or by none if only the client can. If the cast keeps
// the value, the client packs an argument in the new type.
func (t *tracer) convert(def *ir.Def, value interp.Value, to *ir.Type, keeps reading) interp.Value {
	v := t.vectorOf(value)
	out := v.like()
	computed := slices.ContainsFunc(v.forms, func(f *graph.Form) bool {
		if f.Len() != 1 {
			return f.Len() > 1
		}
		term := f.Terms[0]
		if term.Atom == 0 {
			return term.Symbol != 0 || keeps == unsigned && term.Coef < 0
		}
		input := t.g.Atoms[term.Atom].Node
		signExtended := t.twins[twinKey{input.Arg, input.Elem, false}] == input
		return term.Symbol != 0 || term.Coef != 1 || input.Kind != graph.Input || keeps == unsigned && signExtended
	})
	if keeps != neither && !computed {
		for i, f := range v.forms {
			if out.forms[i] = f; f.Secret() {
				atom := t.g.Atoms[f.Terms[0].Atom]
				out.forms[i] = t.g.Single(graph.Term{Atom: t.twin(atom.Node, to, keeps == unsigned).Atoms[atom.Index], Coef: 1})
			}
		}
		return out.value()
	}
	if def == nil && keeps == signed && t.cannotWrap(v.forms, t.op.Operand(0).Type.Elem()) {
		for i, f := range v.forms {
			terms := slices.Clone(f.All())
			for k, term := range terms {
				if atom := t.g.Atoms[term.Atom]; atom.Node != nil {
					terms[k].Atom = t.twin(atom.Node, to, false).Atoms[atom.Index]
				}
			}
			out.forms[i] = t.g.NewForm(terms)
		}
		return out.value()
	} else if def == nil {
		panic(refusal(t.op))
	}
	s := t.summarize(v.forms)
	n := t.join(nodeKey{kind: graph.Cast, stage: s.stage + 1, elem: to}, v, s.depth)
	n.Cast, n.Left = def, t.side(n, n.Left, s)
	t.addRows(n.Left, v.forms)
	for i, atom := range t.g.Grow(n, len(v.forms)) {
		out.forms[i] = t.g.Single(graph.Term{Atom: atom, Coef: 1})
	}
	return out.value()
}

// cannotWrap reports whether forms are sums of widened arguments that fit their integer type whatever
// those are, as a pixel less its zero point does. They are then the same sums of reals.
func (t *tracer) cannotWrap(forms []*graph.Form, of *ir.Type) bool {
	return of.IsInt() && !slices.ContainsFunc(forms, func(f *graph.Form) bool {
		bound := 0.0
		for _, term := range f.All() {
			size, input := 1.0, t.g.Atoms[term.Atom].Node
			if term.Symbol != 0 || input != nil && input.Kind != graph.Input {
				return true
			} else if input != nil {
				size = math.Ldexp(1, input.From.Body().Args[input.Arg].Type.Stored().Elem().Width())
			}
			bound += size * math.Abs(term.Coef)
		}
		return bound >= math.Ldexp(1, of.Width()-1)
	})
}

func (t *tracer) twin(input *graph.Node, elem *ir.Type, unsigned bool) *graph.Node {
	key := twinKey{input.Arg, elem, unsigned || input.Unsigned}
	if t.twins[key] == nil {
		t.twins[key] = &graph.Node{Kind: graph.Input, Arg: input.Arg, Unsigned: key.unsigned, Elem: elem, Shape: input.Shape, From: input.From}
		t.g.Grow(t.twins[key], input.Len())
	}
	return t.twins[key]
}
