package packing

import (
	"slices"

	"fhelab/compiler/analysis/secretness"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/secret"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/compiler/rewrite"
	"fhelab/passes/packing/internal/layout"
	"fhelab/passes/packing/internal/trace"
)

var _ = pass.Define(pass.Info{
	Name: "heco-simd-vectorizer",
	Doc: `Turns scalar code over tensors into sums, products and rotations of whole vectors.
It takes stencils, dot products and distances, in loops or unrolled, in time linear in their unrolled size.
The function keeps its type. Its secret arguments are vectorized, or all but indices if none is marked.
The pipelines do the same within convert-to-ciphertext-semantics, where they also choose the layouts.`,
	Example: `func.func @sum(%x: tensor<4xi16>) -> i16 {
  %zero = arith.constant 0 : i16
  %sum = affine.for %i = 0 to 4 iter_args(%acc = %zero) -> (i16) {
    %element = tensor.extract %x[%i] : tensor<4xi16>
    %next = arith.addi %acc, %element : i16
    affine.yield %next : i16
  }
  return %sum : i16
}`,
}, pass.NoOptions{}, vectorize)

func vectorize(c *pass.Context, m *ir.Module, _ pass.NoOptions) error {
	facts := secretness.Analyze(m)
	for _, f := range fn.All(m) {
		marks := secretArgs(f)
		if !slices.Contains(marks, true) {
			for i, arg := range f.Body().Args {
				marks[i] = arg.Type.Elem() != ir.Index && arg.Type.Elem() != ir.I1
			}
		}
		if !readsElements(f) {
			continue
		}
		g, err := trace.Function(c, f, trace.Options{Secret: marks, Facts: facts})
		if c.Poll(); err != nil {
			diag.Noticef(c, "@%s is left as it is: %s", fn.Name(f), diag.At(f.Pos, err).Message)
			continue
		}
		b := &body{f: f, g: g, plan: layout.Choose(c, g, layout.Options{InOrder: true})}
		if err := b.vectorize(); err != nil {
			return err
		}
	}
	rewrite.EraseDead(m.Top)
	return nil
}

func readsElements(f *ir.Op) bool {
	t := fn.Type(f)
	if slices.ContainsFunc(slices.Concat(t.Inputs(), t.Results()), func(t *ir.Type) bool { return t.Stored().IsMemRef() }) {
		return false
	}
	for op := range f.Walk() {
		if op.Def == tensor.Extract {
			return true
		}
	}
	return false
}

// vectorize packs the arguments and unpacks the results within the body.
func (b *body) vectorize() error {
	block, g := b.f.Body(), b.g
	types, args := ir.TypesOf(block.Last().Operands()), slices.Clone(block.Args)
	wrapped := slices.ContainsFunc(slices.Concat(ir.TypesOf(args), types), secret.Is)
	for i, arg := range args {
		if secret.Is(arg.Type) {
			args[i] = g.Entry.AddArg(arg.Type.Stored())
		}
	}
	results := b.plan.Emit(len(args), func(arg int, packed []*layout.Ciphertext) {
		for _, c := range packed {
			g.From = b.f
			c.Value = g.Gather(args[arg], c.Type, c.Elements)
		}
	})
	g.From = block.Last()
	var returned []*ir.Value
	for i, packed := range results {
		v := g.Results[i].Public
		for _, c := range packed {
			picks := slices.Repeat([]int{-1}, types[i].Stored().Len())
			for slot, element := range slices.Backward(c.Elements) {
				if element >= 0 {
					picks[element] = slot
				}
			}
			v = g.Add(v, g.Gather(c.Value, types[i].Stored(), picks))
		}
		returned = append(returned, v)
	}
	if wrapped {
		returned = b.wrapInGeneric(returned, types)
	}
	b.install(returned)
	return nil
}

// wrapInGeneric moves the new ops into a secret.generic on the function's secret arguments. Results
// whose type is public are computed again outside it.
func (b *body) wrapInGeneric(returned []*ir.Value, types []*ir.Type) []*ir.Value {
	inner, outer := b.g.Entry, b.f.Body().Module().NewBlock()
	operands := slices.DeleteFunc(slices.Clone(b.f.Body().Args), func(v *ir.Value) bool { return !secret.Is(v.Type) })
	at, public := ir.AtEnd(outer).From(b.f), ir.Mapping{}
	if slices.ContainsFunc(types, func(t *ir.Type) bool { return !secret.Is(t) }) {
		for op := range inner.Ops() {
			if !slices.ContainsFunc(op.Operands(), func(v *ir.Value) bool { return v.Block() == inner && public[v] == nil }) {
				at.Clone(op, public)
			}
		}
	}
	ir.AtEnd(inner).From(b.f).Op(secret.Yield, returned, nil)
	generic := secret.NewGeneric(at, operands, func(in *ir.Builder, args []*ir.Value) []*ir.Value { return in.Splice(inner, args) })
	inner.Last().Erase()
	for i, t := range types {
		if returned[i] = public.Of(returned[i]); secret.Is(t) {
			returned[i] = generic.Results[i]
		}
	}
	b.g.Entry = outer
	return returned
}
