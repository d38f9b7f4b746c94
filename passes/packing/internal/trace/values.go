package trace

import (
	"math/big"
	"slices"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/passes/packing/internal/graph"
)

// A traced value is a *graph.Form, a pending value, or a tensor or buffer of objects, each of which is a form,
// a number or nil.
func isTraced(v interp.Value) bool {
	switch v := v.(type) {
	case *graph.Form, lazy:
		return true
	case *interp.Buffer:
		return isTraced(v.Storage)
	case *num.Tensor:
		if v.Kind() != num.Objects || v.Len() == 0 {
			return v.Kind() == num.Objects
		}
		_, wide := v.At(0).(*big.Int)
		return !wide
	}
	return false
}

func isSecret(v interp.Value) bool {
	switch v := v.(type) {
	case lazy:
		return true
	case *graph.Form:
		return v.Secret()
	case *interp.Buffer:
		return isSecret(v.Storage)
	case *num.Tensor:
		return v.Kind() == num.Objects && slices.ContainsFunc(v.Objects(), isSecret)
	}
	return false
}

func contents(v interp.Value) interp.Value {
	if buffer, ok := v.(*interp.Buffer); ok {
		return buffer.Contents()
	}
	return v
}

func shapeOf(values []interp.Value) (shape []int, shaped bool) {
	for _, v := range values {
		if t, ok := v.(*num.Tensor); ok {
			return t.Shape(), true
		}
	}
	return nil, false
}

// vector is the elements of a scalar or tensor, as forms.
type vector struct {
	forms  []*graph.Form
	shape  []int
	shaped bool
}

// like is an empty vector of v's shape.
func (v vector) like() vector { return vector{make([]*graph.Form, len(v.forms)), v.shape, v.shaped} }

func (v vector) value() interp.Value {
	if !v.shaped {
		return v.forms[0]
	}
	out := num.New(num.Objects, v.shape)
	objects := out.Objects()
	for i, f := range v.forms {
		objects[i] = f
	}
	return out
}

func (t *tracer) vectorOf(v interp.Value) vector {
	v = t.force(v)
	tensor, shaped := v.(*num.Tensor)
	if !shaped {
		return vector{forms: []*graph.Form{t.formOf(v)}}
	}
	out := vector{make([]*graph.Form, tensor.Len()), tensor.Shape(), true}
	if tensor.Kind() == num.Objects {
		for i, element := range tensor.Objects() {
			out.forms[i] = t.formOf(element)
		}
		return out
	}
	for i, number := range numbersOf(tensor) {
		if i > 0 && tensor.IsSplat() {
			out.forms[i] = out.forms[0]
		} else {
			out.forms[i] = t.constant(number)
		}
	}
	return out
}

// alike gives values as vectors of one shape.
func (t *tracer) alike(values ...interp.Value) []vector {
	vectors := make([]vector, len(values))
	for i, v := range values {
		values[i] = t.force(v)
	}
	shape, shaped := shapeOf(values)
	for i, v := range values {
		if vectors[i] = t.vectorOf(v); shaped && !vectors[i].shaped {
			count := num.Count(shape)
			vectors[i] = vector{slices.Repeat(t.relieve(vectors[i], count, count).forms, count), shape, true}
		}
	}
	return vectors
}

func (t *tracer) formOf(element interp.Value) *graph.Form {
	switch v := element.(type) {
	case *graph.Form:
		return v
	case float64:
		return t.constant(v)
	case int64:
		return t.constant(graph.Ring(64).Int(v))
	case lazy:
		return t.formOf(t.force(v))
	case nil:
		return nil
	}
	panic(t.op.Errorf("combines a secret with an integer of over 64 bits").WithHint("--mlir-to-cggi takes integers of any width"))
}

func (t *tracer) constant(v float64) *graph.Form {
	if v == 0 {
		return nil
	}
	return t.g.Single(graph.Term{Coef: v})
}

// numbersOf gives the elements of a known scalar or tensor, and nil for any other value.
func numbersOf(v interp.Value) []float64 {
	switch v := v.(type) {
	case float64:
		return []float64{v}
	case int64:
		return []float64{graph.Ring(64).Int(v)}
	case *num.Tensor:
		if v.Kind() != num.Ints {
			return v.Floats()
		}
		numbers := make([]float64, v.Len())
		for i, number := range v.Ints() {
			numbers[i] = graph.Ring(64).Int(number)
		}
		return numbers
	}
	return nil
}

// elementsOf completes a node that holds a whole value of a type, and gives that value.
func (t *tracer) elementsOf(n *graph.Node, of *ir.Type) interp.Value {
	n.Elem, n.Shape, n.From, n.Within = t.held(of), of.Shape(), t.op, t.within
	v := vector{make([]*graph.Form, of.Len()), of.Shape(), of.IsShaped()}
	for i, atom := range t.g.Grow(n, of.Len()) {
		v.forms[i] = t.g.Single(graph.Term{Atom: atom, Coef: 1})
	}
	return v.value()
}

// wrap gives the traced value of a public value of the new function.
func (t *tracer) wrap(public *ir.Value) interp.Value {
	held, of := public, public.Type
	if of.Elem() == ir.I1 {
		widen := arith.ExtUI
		if t.carrier.IsFloat() {
			widen = arith.UIToFP
		}
		held = t.g.Op(widen, of.WithElem(t.carrier), public, nil)
	}
	v := vector{make([]*graph.Form, of.Len()), of.Shape(), of.IsShaped()}
	first := t.g.Symbols(held)
	for i := range v.forms {
		v.forms[i] = t.g.Single(graph.Term{Symbol: first + int32(i), Coef: 1})
	}
	value := v.value()
	t.wholes[value] = public
	return value
}

// materialize gives a value of the new function for one that is not secret.
func (t *tracer) materialize(v interp.Value, as *ir.Type) *ir.Value {
	if !isTraced(v) {
		if tensor, ok := v.(*num.Tensor); ok {
			as = ir.TensorType(tensor.Shape(), as.Elem(), as.Extra()...)
			v = tensor.Reshape(tensor.Shape())
		}
		return arith.Const(t.g.At(), as, v)
	}
	if whole := t.wholes[v]; whole != nil && whole.Type == as {
		return whole
	}
	forms := t.vectorOf(v).forms
	var entries []graph.Entry
	for i := range as.Len() {
		for _, term := range forms[i%len(forms)].All() {
			entries = append(entries, graph.Entry{At: int32(i), Symbol: term.Symbol, Coef: term.Coef})
		}
	}
	held := t.g.Public(as.WithElem(t.held(as)), entries)
	if as.Elem() != ir.I1 {
		return held
	}
	differs := "ne"
	if t.carrier.IsFloat() {
		differs = "one"
	}
	zero := t.g.Number(held.Type, 0)
	return arith.Compare(t.g.At(held), differs, held, zero)
}

// settled gives an element that was read from a tensor as a number, if it is one.
func (t *tracer) settled(element interp.Value, of *ir.Type) interp.Value {
	f, isForm := element.(*graph.Form)
	if !isForm && element != nil || f.Len() > 0 && f.Terms[0].Atom != 0 {
		return element
	}
	number, known := f.Number(graph.RingOf(t.held(of)))
	switch {
	case !known:
		return element
	case of.IsFloat():
		return number
	}
	return int64(number)
}
