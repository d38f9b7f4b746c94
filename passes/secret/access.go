package secret

import (
	"slices"

	"fhelab/compiler/analysis/secretness"
	"fhelab/compiler/dialect/affine"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/memref"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/passes/general"
)

var _ = pass.Define(pass.Info{
	Name: "convert-secret-extract-to-static-extract",
	Doc: `Turns a read at a secret index into a loop that reads every place and selects the right one.
It takes tensor.extract, tensor.extract_slice and loads. An index out of bounds reads zero.`,
	Example: `func.func @f(%table: tensor<4xi16>, %i: index {secret.secret}) -> i16 {
  %x = tensor.extract %table[%i] : tensor<4xi16>
  return %x : i16
}`,
}, pass.NoOptions{}, func(c *pass.Context, m *ir.Module, _ pass.NoOptions) error { return scanAccesses(c, m, false) })

var _ = pass.Define(pass.Info{
	Name: "convert-secret-insert-to-static-insert",
	Doc: `Turns a write at a secret index into a loop that writes every place, all but one with what it held.
It takes tensor.insert, tensor.insert_slice and stores. An index out of bounds changes nothing.`,
	Example: `func.func @f(%t: tensor<4xi16>, %i: index {secret.secret}, %x: i16) -> tensor<4xi16> {
  %u = tensor.insert %x into %t[%i] : tensor<4xi16>
  return %u : tensor<4xi16>
}`,
}, pass.NoOptions{}, func(c *pass.Context, m *ir.Module, _ pass.NoOptions) error { return scanAccesses(c, m, true) })

// access is an op that reads or writes a part of a tensor or buffer. A write's operands start with
// the part; then come the whole and the indices.
type access struct {
	*ir.Op
	writes bool
}

func accessOf(op *ir.Op) (access, bool) {
	switch op.Def {
	case tensor.Extract, tensor.ExtractSlice, memref.Load, affine.Load:
		return access{op, false}, true
	case tensor.Insert, tensor.InsertSlice, memref.Store, affine.Store:
		return access{op, true}, true
	}
	return access{}, false
}

func (a access) firstIndex() int {
	if a.writes {
		return 2
	}
	return 1
}

func (a access) whole() *ir.Value { return a.Operand(a.firstIndex() - 1) }

func (a access) indices() []*ir.Value { return a.Operands()[a.firstIndex():] }

// withoutMap replaces an affine load or store by the memref op.
func (a access) withoutMap() access {
	def := map[*ir.Def]*ir.Def{affine.Load: memref.Load, affine.Store: memref.Store}[a.Def]
	if def == nil {
		return a
	}
	b := ir.Before(a.Op)
	made := b.Op(def, append(a.Operands()[:a.firstIndex()], affine.Indices(b, a.Op)...), ir.TypesOf(a.Results))
	a.Replace(made.Results...)
	return access{made, a.writes}
}

// limits gives, for each index operand, how many values it may take.
func (a access) limits() (limits []int, err error) {
	shape := a.whole().Type.Shape()
	known := a.whole().Type.IsStatic()
	if a.Def != tensor.ExtractSlice && a.Def != tensor.InsertSlice {
		limits = shape
	} else {
		slice := tensor.SliceOf(a.Op)
		for axis, offset := range slice.Offsets {
			size, stride := slice.Sizes[axis], slice.Strides[axis]
			if known = known && size.Value == nil && stride.Value == nil && stride.Static > 0; known && offset.Value != nil {
				limits = append(limits, shape[axis]-max(size.Static-1, 0)*stride.Static)
			}
		}
	}
	if !known || slices.ContainsFunc(limits, func(n int) bool { return n < 1 }) {
		return nil, a.Errorf("depends on a secret, so its sizes and strides must be known and not zero").WithHint("make them constants in the op and its types")
	}
	return limits, nil
}

// read inserts a read of the part of whole that the access would take at other indices.
func (a access) read(b *ir.Builder, whole *ir.Value, indices []*ir.Value) *ir.Value {
	switch a.Def {
	case tensor.Extract, tensor.Insert:
		return tensor.NewExtract(b, whole, indices...)
	case memref.Load, memref.Store:
		return b.Value(memref.Load, whole.Type.Elem(), append([]*ir.Value{whole}, indices...)...)
	}
	slice := tensor.SliceOf(a.Op)
	for axis, offset := range slice.Offsets {
		if offset.Value != nil {
			slice.Offsets[axis].Value, indices = indices[0], indices[1:]
		}
	}
	part := a.Operand(0).Type
	if !a.writes {
		part = a.Result().Type
	}
	return tensor.NewExtractSlice(b, whole, slice, part.Shape())
}

func scanAccesses(c *pass.Context, m *ir.Module, writes bool) error {
	facts := secretness.Analyze(m)
	var hidden []access
	for op := range m.Top.Walk() {
		if a, ok := accessOf(op); ok && a.writes == writes && facts.Any(a.indices()) {
			hidden = append(hidden, a.withoutMap())
		}
	}
	if len(hidden) > 0 {
		facts = secretness.Analyze(m)
	}
	for _, a := range slices.Backward(hidden) { // so that no index is a value made here
		if c.Poll(); !a.whole().Type.Elem().IsNumber() {
			return a.Errorf("has a secret index into a tensor of %s", a.whole().Type.Elem()).WithHint("run this pass on the source program")
		}
		if err := a.scan(facts); err != nil {
			return err
		}
	}
	return nil
}

func (a access) scan(facts secretness.Facts) error {
	limits, err := a.limits()
	if err != nil {
		return err
	}
	var axes, sizes []int
	for axis, index := range a.indices() {
		if facts.Of(index) {
			axes, sizes = append(axes, axis), append(sizes, limits[axis])
		}
	}
	b := ir.Before(a.Op)
	var inits []*ir.Value
	if !a.writes {
		inits = append(inits, arith.Number(b, a.Result().Type, 0))
	} else if len(a.Results) > 0 {
		inits = append(inits, a.whole())
	}
	a.Replace(general.Nest(b, sizes, inits, func(b *ir.Builder, places, carried []*ir.Value) []*ir.Value {
		indices, whole := a.indices(), a.whole()
		var hit *ir.Value
		for k, axis := range axes {
			hit, indices[axis] = and(b, hit, arith.Compare(b, "eq", indices[axis], places[k])), places[k]
		}
		if !a.writes {
			return []*ir.Value{choose(b, hit, a.read(b, whole, indices), carried[0])}
		}
		if len(carried) > 0 {
			whole = carried[0]
		}
		part := choose(b, hit, a.Operand(0), a.read(b, whole, indices))
		return b.Op(a.Def, append([]*ir.Value{part, whole}, indices...), ir.TypesOf(a.Results), a.Attrs...).Results
	})...)
	return nil
}

// and takes nil for true.
func and(b *ir.Builder, x, y *ir.Value) *ir.Value {
	if x == nil {
		return y
	}
	return b.Value(arith.AndI, ir.I1, x, y)
}

func choose(b *ir.Builder, condition, ifTrue, ifFalse *ir.Value) *ir.Value {
	if ifTrue == ifFalse {
		return ifTrue
	}
	return b.Value(arith.Select, ifTrue.Type, condition, ifTrue, ifFalse)
}
