package general

import (
	"slices"

	"fhelab/compiler/dialect/affine"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
)

type elementwiseOptions struct {
	Ops      []string `name:"convert-ops" help:"the ops to convert; if neither list is given, all are"`
	Dialects []string `name:"convert-dialects" help:"the dialects whose ops to convert"`
}

var _ = pass.Define(pass.Info{
	Name: "convert-elementwise-to-affine",
	Doc: `Turns each elementwise op on tensors into loops that apply it to one element at a time.
The elements may be numbers, polynomials or ciphertexts. An operand that is no tensor goes with every element.`,
	Example: `func.func @f(%x: tensor<2x3xi16>, %y: tensor<2x3xi16>) -> tensor<2x3xi16> {
  %z = arith.addi %x, %y : tensor<2x3xi16>
  return %z : tensor<2x3xi16>
}`,
}, elementwiseOptions{}, func(c *pass.Context, m *ir.Module, o elementwiseOptions) error {
	for op := range m.Top.Walk() {
		chosen := len(o.Ops)+len(o.Dialects) == 0 || slices.Contains(o.Ops, op.Name()) || slices.Contains(o.Dialects, op.Def.Dialect())
		if c.Poll(); !chosen || !op.Def.Has(ir.Elementwise) || len(op.Results) == 0 || !op.Result().Type.IsTensor() {
			continue
		}
		if !op.Result().Type.IsStatic() {
			return errDynamicShape(op)
		}
		loopOverElements(op)
	}
	return nil
})

func errDynamicShape(op *ir.Op) error {
	return op.Errorf("has a shape that is not known, so it cannot become affine loops").WithHint("give every dimension a size")
}

func loopOverElements(op *ir.Op) {
	b := ir.Before(op)
	var empties []*ir.Value
	var elements []*ir.Type
	for _, result := range op.Results {
		empties, elements = append(empties, b.Value(tensor.Empty, result.Type)), append(elements, result.Type.Elem())
	}
	op.Replace(Nest(b, op.Result().Type.Shape(), empties, func(b *ir.Builder, indices, carried []*ir.Value) (filled []*ir.Value) {
		operands := op.Operands()
		for i, v := range operands {
			if v.Type.IsTensor() {
				operands[i] = tensor.NewExtract(b, v, indices...)
			}
		}
		for i, v := range b.Op(op.Def, operands, elements, op.Attrs...).Results {
			filled = append(filled, tensor.NewInsert(b, v, carried[i], indices...))
		}
		return filled
	})...)
}

// Nest inserts an affine.for from 0 up to each size, one inside another, and gives what they carry out.
func Nest(b *ir.Builder, sizes []int, inits []*ir.Value, body func(b *ir.Builder, indices, carried []*ir.Value) []*ir.Value) []*ir.Value {
	if len(sizes) == 0 {
		return body(b, nil, inits)
	}
	return affine.NewFor(b, 0, sizes[0], 1, inits, func(b *ir.Builder, i *ir.Value, carried []*ir.Value) []*ir.Value {
		return Nest(b, sizes[1:], carried, func(b *ir.Builder, inner, carried []*ir.Value) []*ir.Value {
			return body(b, append([]*ir.Value{i}, inner...), carried)
		})
	}).Results
}
