package general

import (
	"slices"

	"fhelab/compiler/dialect/affine"
	"fhelab/compiler/dialect/linalg"
	"fhelab/compiler/dialect/memref"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/compiler/rewrite"
)

var _ = pass.Define(pass.Info{
	Name:    "tensor-linalg-to-affine-loops",
	Aliases: []string{"convert-linalg-to-affine-loops"},
	Doc: `Turns each linalg op into a nest of affine loops over single elements.
The loops carry tensors as iter_args, and load from and store to memrefs.`,
	Example: `func.func @f(%m: tensor<2x3xi16>, %x: tensor<3xi16>, %bias: tensor<2xi16>) -> tensor<2xi16> {
  %y = linalg.matvec ins(%m, %x : tensor<2x3xi16>, tensor<3xi16>) outs(%bias : tensor<2xi16>) -> tensor<2xi16>
  return %y : tensor<2xi16>
}`,
}, pass.NoOptions{}, linalgToLoops)

func linalgToLoops(c *pass.Context, m *ir.Module, _ pass.NoOptions) error {
	for op := range m.Top.Walk() {
		if op.Name() != "linalg.softmax" {
			continue
		}
		if t := op.Operand(0).Type; !t.IsTensor() || !t.IsStatic() {
			return errDynamicShape(op)
		}
		op.Replace(linalg.ExpandSoftmax(ir.Before(op), op.Operand(0), int(op.IntAttr("dimension"))))
	}
	for _, op := range slices.Backward(slices.Collect(m.Top.Walk())) { // an op in the body of another goes first
		c.Poll()
		s, structured := linalg.View(op)
		if !structured {
			continue
		}
		if slices.Contains(s.Ranges, ir.Dynamic) {
			return errDynamicShape(op)
		}
		tensors := slices.DeleteFunc(slices.Clone(s.Outputs), func(v *ir.Value) bool { return !v.Type.IsTensor() })
		op.Replace(Nest(ir.Before(op), s.Ranges, tensors, func(b *ir.Builder, indices, carried []*ir.Value) (next []*ir.Value) {
			operands := slices.Concat(s.Inputs, s.Outputs)
			places := make([][]*ir.Value, len(operands))
			elements := make([]*ir.Value, len(operands))
			for i, v := range operands {
				if i >= len(s.Inputs) && v.Type.IsTensor() {
					operands[i], carried = carried[0], carried[1:]
				}
				places[i] = affine.NewApply(b, s.Maps[i], indices)
				elements[i] = readElement(b, operands[i], places[i])
			}
			for k, v := range s.Body(b, slices.Clone(elements), func(dim int) *ir.Value { return indices[dim] }) {
				if i := len(s.Inputs) + k; operands[i].Type.IsTensor() {
					next = append(next, tensor.NewInsert(b, v, operands[i], places[i]...))
				} else {
					b.Op(memref.Store, append([]*ir.Value{v, operands[i]}, places[i]...), nil)
				}
			}
			return next
		})...)
	}
	rewrite.EraseDead(m.Top)
	return nil
}

func readElement(b *ir.Builder, v *ir.Value, indices []*ir.Value) *ir.Value {
	switch {
	case v.Type.IsTensor():
		return tensor.NewExtract(b, v, indices...)
	case v.Type.IsMemRef():
		return b.Value(memref.Load, v.Type.Elem(), append([]*ir.Value{v}, indices...)...)
	}
	return v
}
