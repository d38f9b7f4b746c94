package general

import (
	"slices"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/pass"
	"fhelab/compiler/rewrite"
)

var _ = pass.Define(pass.Info{
	Name: "fold-constant-tensors",
	Doc: `Replaces tensor ops on constants by constants.
A chain of inserts takes time in proportion to its length, whatever the size of the tensor.`,
	Example: `func.func @f() -> tensor<3xi16> {
  %zeros = arith.constant dense<0> : tensor<3xi16>
  %seven = arith.constant 7 : i16
  %one = arith.constant 1 : index
  %t = tensor.insert %seven into %zeros[%one] : tensor<3xi16>
  return %t : tensor<3xi16>
}`,
}, pass.NoOptions{}, foldConstantTensors)

func foldConstantTensors(c *pass.Context, m *ir.Module, _ pass.NoOptions) error {
	machine := interp.New(c, m)
	owned := map[*ir.Value]bool{} // constants made here, whose elements nothing else shares
	for op := range m.Top.Walk() {
		if c.Poll(); op.Def.Dialect() != "tensor" || op.NumOperands() == 0 {
			continue
		}
		var in []interp.Value
		for _, v := range op.Operands() {
			if v.DefinedBy(tensor.Empty) != nil && canBeConstant(v.Type) {
				in = append(in, v.Type.Zero())
			} else {
				in = append(in, v.Constant())
			}
		}
		if op.Def == tensor.Insert && owned[op.Operand(1)] && op.Operand(1).OnlyUse() != nil && in[0] != nil {
			if position, known := tensor.Position(op.Result().Type, op.Operands()[2:]); known {
				in[1].(*num.Tensor).Set(position, in[0])
				op.Replace(op.Operand(1))
				continue
			}
		}
		if out := evaluate(machine, op, in); out != nil {
			folded := arith.Const(ir.Before(op), op.Result().Type, out[0])
			if owned[folded] = op.Def == tensor.Insert; op.Def != tensor.Insert && op.Def != tensor.Extract {
				for _, v := range op.Operands() {
					delete(owned, v)
				}
			}
			op.Replace(folded)
		}
	}
	rewrite.EraseDead(m.Top)
	return nil
}

var _ = pass.Define(pass.Info{
	Name: "forward-insert-to-extract",
	Doc: `Replaces a tensor.extract by the value that was last inserted at its place.
It looks past any number of inserts at other constant places, in linear time.`,
	Example: `func.func @f(%t: tensor<2xi16>, %x: i16, %y: i16) -> i16 {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %u = tensor.insert %x into %t[%zero] : tensor<2xi16>
  %v = tensor.insert %y into %u[%one] : tensor<2xi16>
  %first = tensor.extract %v[%zero] : tensor<2xi16>
  return %first : i16
}`,
}, pass.NoOptions{}, func(c *pass.Context, m *ir.Module, _ pass.NoOptions) error {
	var bases []*ir.Value
	seen := map[*ir.Value]bool{}
	for op := range m.Top.Walk() {
		if op.Def != tensor.Extract && op.Def != tensor.Insert {
			continue
		}
		base, _ := accessOf(op)
		if _, known := placeOf(base.DefinedBy(tensor.Insert)); !known && !seen[base] {
			seen[base], bases = true, append(bases, base)
		}
	}
	for _, base := range bases {
		forward(c, base, base, map[int]*ir.Op{})
	}
	rewrite.EraseDead(m.Top)
	return nil
})

func accessOf(op *ir.Op) (whole *ir.Value, indices []*ir.Value) {
	if op.Def == tensor.Insert {
		return op.Operand(1), op.Operands()[2:]
	}
	return op.Operand(0), op.Operands()[1:]
}

// placeOf gives the constant place of an extract or insert, which may be nil.
func placeOf(op *ir.Op) (int, bool) {
	if op == nil {
		return 0, false
	}
	whole, indices := accessOf(op)
	return tensor.Position(whole.Type, indices)
}

// forward walks the tree of inserts that grows from base. Latest has those on the way to v, by place.
func forward(c *pass.Context, base, v *ir.Value, latest map[int]*ir.Op) {
	c.Poll()
	for _, use := range slices.Collect(v.Uses()) {
		op := use.Op
		if op.Def != tensor.Extract && op.Def != tensor.Insert {
			continue
		}
		place, known := placeOf(op)
		source := v.Op()
		switch {
		case op.Def == tensor.Insert:
			if earlier := latest[place]; known {
				latest[place] = op
				forward(c, base, op.Result(), latest)
				latest[place] = earlier
			}
		case source != nil && source.Def == tensor.Insert && slices.Equal(source.Operands()[2:], op.Operands()[1:]):
			op.Result().ReplaceUses(source.Operand(0))
		case !known:
		case latest[place] != nil:
			op.Result().ReplaceUses(latest[place].Operand(0))
		case base.DefinedBy(tensor.FromElements) != nil:
			op.Result().ReplaceUses(base.Op().Operand(place))
		default:
			use.Set(base)
		}
	}
}
