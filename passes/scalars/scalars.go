// Package scalars replaces small tensors by their elements.
//
// Each converted op gives way to scalar ops and a tensor.from_elements of their results. Later ops
// look through that, so it survives only where something needs the tensor whole.
package scalars

import (
	"fmt"
	"slices"
	"strings"

	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/pass"
	"fhelab/compiler/rewrite"
	"fhelab/compiler/syntax"
)

type options struct {
	MaxSize int `name:"max-size" help:"the most elements of a tensor that is split"`
}

var _ = pass.Define(pass.Info{
	Name: "convert-tensor-to-scalars",
	Doc: `Replaces each small tensor, of any element type and rank, by one value for each element.
That covers arguments, results, calls, loops and branches, constants, the ops that move elements, and
elementwise ops. A notice lists what stays whole: tensors above max-size, those of dynamic shape, and
those read at an index that is not constant.`,
	Example: `func.func @f(%x: tensor<2xi16>, %y: i16) -> tensor<2xi16> {
  %one = arith.constant 1 : index
  %put = tensor.insert %y into %x[%one] : tensor<2xi16>
  %sum = arith.addi %put, %x : tensor<2xi16>
  return %sum : tensor<2xi16>
}`,
}, options{MaxSize: 8}, run)

type converter struct {
	*pass.Context
	options
	machine   *interp.Machine
	extracted map[*ir.Value][]*ir.Value
	// whole says why an op was left on tensors.
	whole map[*ir.Op]string
}

func run(ctx *pass.Context, m *ir.Module, o options) error {
	if o.MaxSize < 0 {
		return fmt.Errorf("max-size is %d, and cannot be negative", o.MaxSize)
	}
	c := &converter{ctx, o, interp.New(ctx, m), map[*ir.Value][]*ir.Value{}, map[*ir.Op]string{}}
	for _, f := range fn.All(m) {
		if err := c.function(f); err != nil {
			return err
		}
	}
	rewrite.EraseDead(m.Top)
	c.report(m)
	return nil
}

func (c *converter) splits(t *ir.Type) bool {
	return t.IsTensor() && t.IsStatic() && t.Len() > 0 && t.Len() <= c.MaxSize
}

func (c *converter) splitsAny(values []*ir.Value) bool {
	return slices.ContainsFunc(values, func(v *ir.Value) bool { return c.splits(v.Type) })
}

// elements gives the elements of a tensor that splits, in row-major order.
func (c *converter) elements(v *ir.Value) []*ir.Value {
	if op := v.DefinedBy(tensor.FromElements); op != nil {
		return op.Operands()
	}
	if c.extracted[v] == nil {
		b := ir.AtStart(v.Block())
		if v.Op() != nil {
			b = ir.After(v.Op())
		}
		for _, index := range num.Indices(v.Type.Shape()) {
			c.extracted[v] = append(c.extracted[v], tensor.NewExtract(b, v, tensor.Indices(b, index...)...))
		}
	}
	return c.extracted[v]
}

func (c *converter) block(block *ir.Block) {
	for _, op := range slices.Collect(block.Ops()) {
		c.Poll()
		c.op(op)
	}
}

func (c *converter) op(op *ir.Op) {
	if op.Def.Has(ir.Isolated) {
		return
	}
	if passesValuesOn(op) {
		c.flow(op)
		return
	}
	for _, region := range op.Regions {
		c.block(region)
	}
	if c.foldIndex(op) || op.Def == tensor.FromElements || !c.splitsAny(op.Results) && !c.splitsAny(op.Operands()) {
		return
	}
	if results := c.expand(ir.Before(op), op); results != nil {
		op.Replace(results...)
	}
}

// foldIndex computes integers from constants, such as the indices of an unrolled loop.
func (c *converter) foldIndex(op *ir.Op) bool {
	if len(op.Results) != 1 || !op.Result().Type.IsInt() || op.NumOperands() == 0 || len(op.Regions) > 0 || !op.IsPure() || op.Def.Has(ir.NoFold) {
		return false
	}
	var in []interp.Value
	for _, v := range op.Operands() {
		if v.Constant() != nil {
			in = append(in, v.Constant())
		} else if (op.Def == tensor.Dim || op.Def == tensor.Rank) && v.Type.IsTensor() && v.Type.IsStatic() {
			in = append(in, num.Splat(v.Type.Shape(), int64(0)))
		} else {
			return false
		}
	}
	out, err := c.machine.Eval(op, in)
	if err == nil {
		op.Replace(arith.Const(ir.Before(op), op.Result().Type, out[0]))
	}
	return err == nil
}

// report lists the tensors that are left.
func (c *converter) report(m *ir.Module) {
	const most = 8
	var names syntax.Names
	var lines []string
	left := 0
	note := func(v *ir.Value) {
		why := c.whyWhole(v)
		if why == "" {
			return
		}
		if left++; left == 1 {
			names = syntax.NameValues(m)
		}
		if left <= most {
			lines = append(lines, fmt.Sprintf("%s in @%s: %s", names.Of(v), fn.Name(fn.Around(v.Block().Parent())), why))
		}
	}
	for _, f := range fn.All(m) {
		for op := range f.Walk() {
			for _, v := range op.Results {
				note(v)
			}
			for _, region := range op.Regions {
				for _, v := range region.Args {
					note(v)
				}
			}
		}
	}
	if left > most {
		lines = append(lines, fmt.Sprintf("and %d more", left-most))
	}
	if left > 0 {
		diag.Noticef(c, "these tensors stay whole:\n  %s", strings.Join(lines, "\n  "))
	}
}

func (c *converter) whyWhole(v *ir.Value) string {
	switch t := v.Type; {
	case !t.IsTensor():
		return ""
	case !t.IsStatic():
		return "its shape is dynamic"
	case t.Len() == 0:
		return "it has no elements"
	case !c.splits(t):
		return fmt.Sprintf("it has %d elements, and max-size is %d", t.Len(), c.MaxSize)
	}
	maker := v.Op()
	if maker == nil {
		maker = v.Block().Parent()
	}
	for use := range v.Uses() {
		if c.whole[use.Op] != "" || maker.Def == tensor.FromElements {
			maker = use.Op
			break
		}
	}
	if why := c.whole[maker]; why != "" {
		return fmt.Sprintf("'%s' %s", maker.Name(), why)
	}
	return fmt.Sprintf("'%s' has no scalar form", maker.Name())
}
