// Package tensorext is the tensor_ext dialect: what can be done to the slots of a packed ciphertext,
// and the layouts that say which element of a value sits in which slot.
package tensorext

import (
	"errors"
	"fmt"
	"math/big"
	"slices"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/rewrite"
	"fhelab/compiler/syntax"
)

// Rotate turns the last dimension left.
var Rotate = ir.Define("tensor_ext.rotate", ir.Spec{
	Doc:    "Shifts elements cyclically toward index 0 along the last axis. A negative shift goes the other way.",
	Sig:    "(tensor: T tensor, shift: int scalar) -> (output: T)",
	Traits: ir.Pure,
	Verify: func(op *ir.Op) error {
		if t := op.Result().Type; t.IsRanked() && t.Rank() == 0 {
			return errors.New("needs a tensor with at least one dimension")
		}
		return nil
	},
},
	syntax.Format("$tensor, $shift attr-dict : type($tensor), type($shift)"),
	interp.Means(func(c *interp.Call) {
		t := c.Tensor(0)
		c.Return(t.RotateLeft(reduceShift(c.In[1], rowLength(t.Shape()))))
	}),
	interp.Example("tensor_ext.rotate $(dense<[1, 2, 3]> : tensor<3xi16>), $(1 : index) : tensor<3xi16>, index", "[2, 3, 1]"),
	interp.Example("tensor_ext.rotate $(dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi16>), $(-1 : i32) : tensor<2x3xi16>, i32",
		"[[3, 1, 2], [6, 4, 5]]"),
)

func init() { Rotate.Add(rewrite.Simplify("merge-rotations", mergeRotations)) }

func rowLength(shape []int) int {
	if len(shape) == 0 {
		return 1
	}
	return shape[len(shape)-1]
}

func reduceShift(shift any, length int) int {
	if length <= 0 {
		return 0
	}
	if wide, ok := shift.(*big.Int); ok {
		return int(new(big.Int).Mod(wide, big.NewInt(int64(length))).Int64())
	}
	return int(num.Mod(shift.(int64), int64(length)))
}

// RotateBy inserts a rotation by a constant, unless that is a whole number of turns.
func RotateBy(b *ir.Builder, v *ir.Value, shift int) *ir.Value {
	if length := rowLength(v.Type.Shape()); v.Type.IsStatic() {
		if shift = reduceShift(int64(shift), length); shift == 0 {
			return v
		}
	}
	return b.Value(Rotate, v.Type, v, arith.Index(b, shift))
}

// ShiftOf gives a rotation's shift, from 0 up to the length of a row, if both are known.
func ShiftOf(rotate *ir.Op) (int, bool) {
	shift, t := rotate.Operand(1).Constant(), rotate.Result().Type
	if shift == nil || !t.IsStatic() {
		return 0, false
	}
	return reduceShift(shift, rowLength(t.Shape())), true
}

// mergeRotations leaves alone a rotation of one that has other uses: the chain needs fewer keys.
func mergeRotations(r *rewrite.Rewriter, op *ir.Op) bool {
	shift, known := ShiftOf(op)
	if !known {
		return false
	}
	if shift == 0 {
		return r.Replace(op, op.Operand(0))
	}
	inner := op.Operand(0).DefinedBy(op.Def)
	if inner == nil || len(op.Attrs) > 0 {
		return false
	}
	first, known := ShiftOf(inner)
	undone := (first+shift)%rowLength(op.Result().Type.Shape()) == 0
	return known && (undone || inner.Result().OnlyUse() != nil) && r.Replace(op, RotateBy(r.Builder, inner.Operand(0), first+shift))
}

// RotateAndReduce sums weighted rotations.
var RotateAndReduce = ir.Define("tensor_ext.rotate_and_reduce", ir.Spec{
	Doc: `Sums, for i below steps, the tensor rotated by i times period and multiplied by row i of the plaintexts.
Without plaintexts nothing is multiplied. reduceOp names another arith op to combine the terms with.`,
	Sig:    "(tensor: T tensor number, plaintexts?: tensor number) -> (output: T)",
	Attrs:  "period: index, steps: index, reduceOp?: string",
	Traits: ir.Pure,
	Verify: verifyRotateAndReduce,
},
	syntax.Format("$tensor(?, $plaintexts?) prop-dict attr-dict : functional-type"),
	interp.Means(rotateAndReduce),
	interp.Example(`tensor_ext.rotate_and_reduce $(dense<[1, 2, 3, 4]> : tensor<4xi16>), $(dense<[[1, 1, 1, 1], [10, 20, 30, 40]]> : tensor<2x4xi16>)
  <period = 2, steps = 2> : (tensor<4xi16>, tensor<2x4xi16>) -> tensor<4xi16>`, "[31, 82, 33, 84]"),
	interp.Example(`tensor_ext.rotate_and_reduce $(dense<[1, 2, 3, 4]> : tensor<4xi16>)
  <period = 1, steps = 2, reduceOp = "arith.muli"> : (tensor<4xi16>) -> tensor<4xi16>`, "[2, 6, 12, 4]"),
)

// Reducer gives the op with which a rotate_and_reduce combines its terms.
func Reducer(op *ir.Op) *ir.Def {
	switch {
	case op.Attr("reduceOp") != nil:
		return ir.Lookup(op.StringAttr("reduceOp"))
	case op.Result().Type.Elem().IsFloat():
		return arith.AddF
	}
	return arith.AddI
}

func verifyRotateAndReduce(op *ir.Op) error {
	t, steps := op.Result().Type, op.IntAttr("steps")
	if !t.IsStatic() || steps < 1 || steps > int64(rowLength(t.Shape())) {
		return fmt.Errorf("needs a tensor of known size, and from 1 to as many steps as a row has elements, not %d", steps)
	}
	reducers := []*ir.Def{arith.AddI, arith.MulI, arith.AndI, arith.OrI, arith.XOrI, arith.MaxSI, arith.MinSI, arith.MaxUI, arith.MinUI}
	if t.Elem().IsFloat() {
		reducers = []*ir.Def{arith.AddF, arith.MulF, arith.MaximumF, arith.MinimumF}
	}
	if !slices.Contains(reducers, Reducer(op)) {
		return fmt.Errorf("cannot reduce %s with '%s'", t.Elem(), op.StringAttr("reduceOp"))
	}
	if op.NumOperands() == 1 {
		return nil
	}
	p := op.Operand(1).Type
	if !p.IsStatic() || p.Elem() != t.Elem() || p.Rank() == 0 || int64(p.Shape()[0]) != steps ||
		p.Rank() > 1 && num.Count(p.Shape()[1:]) != t.Len() {
		return fmt.Errorf("needs %d plaintexts, each a number or a row like %s, not %s", steps, t, p)
	}
	return nil
}

func rotateAndReduce(c *interp.Call) {
	// The arith meanings read only the result type of the call's op, which is the same here.
	apply := func(def *ir.Def, x, y *num.Tensor) *num.Tensor {
		call := interp.Call{Machine: c.Machine, Op: c.Op, In: []interp.Value{x, y}, Out: make([]interp.Value, 1)}
		interp.MeaningOf(def)(&call)
		return call.Out[0].(*num.Tensor)
	}
	in, multiply := c.Tensor(0), arith.MulI
	if in.Kind() == num.Floats {
		multiply = arith.MulF
	}
	period := reduceShift(c.Op.IntAttr("period"), rowLength(in.Shape()))
	var total *num.Tensor
	for i := range int(c.Op.IntAttr("steps")) {
		if err := c.Machine.Context.Err(); err != nil {
			panic(err)
		}
		term := in.RotateLeft(i * period)
		if len(c.In) > 1 && len(c.Tensor(1).Shape()) == 1 {
			term = apply(multiply, term, num.Splat(in.Shape(), c.Tensor(1).At(i)))
		} else if len(c.In) > 1 {
			term = apply(multiply, term, c.Tensor(1).Gather(in.Shape(), num.Positions([]int{in.Len()}, []int{1}, i*in.Len())))
		}
		if total != nil {
			term = apply(Reducer(c.Op), total, term)
		}
		total = term
	}
	c.Return(total)
}
