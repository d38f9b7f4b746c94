// Package tosa is the Tensor Operator Set Architecture, in which TensorFlow Lite models arrive.
//
// An op keeps the spelling that it was read in: before TOSA 1.0, zero points, shapes and scales were
// attributes, and since then they are operands. Node reads either.
package tosa

import (
	"fmt"
	"strings"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/syntax"
)

// spec defines an op with one result.
type spec struct {
	doc, attrs string
	// tensors names the operands of every spelling, and parameters those that follow since TOSA 1.0.
	tensors, parameters string
	// check tests element types and then shapes, and gives the result's shape.
	check func(n Node) []int
	// mean fills in the result of an op that has passed check.
	mean          func(n Node, out *num.Tensor)
	example, want string
}

var (
	checks     = ir.NewSlot[func(Node) []int]()
	parameters = ir.NewSlot[[]string]()
)

func define(name string, s spec) *ir.Def {
	operands := strings.Join(strings.Fields(s.tensors), ": tensor, ") + ": tensor"
	var names []string
	if s.parameters != "" {
		names = strings.Fields(s.parameters)
		operands += ", parameters...: tensor|!tosa.shape"
		s.doc += "\nIts parameters are " + strings.Join(names, ", ") + "; before TOSA 1.0 they were spelt otherwise, and both are read."
	}
	return ir.Define("tosa."+name, ir.Spec{
		Doc: s.doc, Sig: "(" + operands + ") -> (output: tensor)", Attrs: s.attrs, Traits: ir.Pure, Verify: verify,
	}, form(), checks.Set(s.check), parameters.Set(names), worked(name, s.example, s.want), interp.Means(func(c *interp.Call) {
		n := Node{Op: c.Op, ctx: c.Machine.Context}
		for i := range c.In {
			n.Shapes, n.Values = append(n.Shapes, c.Tensor(i).Shape()), append(n.Values, c.Tensor(i))
		}
		out := num.New(n.Out().Kind(), n.ResultShape())
		s.mean(n, out)
		n.fit(out)
		c.Return(out)
	}))
}

// fit wraps or rounds what a meaning computed in 64 bits to the result's type.
func (n Node) fit(out *num.Tensor) {
	elem := n.Out()
	for i, ints := 0, out.Ints(); i < len(ints); i++ {
		ints[i] = num.Wrap(ints[i], elem.Width())
	}
	for i, floats := 0, out.Floats(); i < len(floats); i++ {
		floats[i] = elem.Format().Round(floats[i])
	}
}

// worked writes out an example from "OPERAND; OPERAND {attributes} -> 2xi8", in which an operand is
// "[1, 2] : 2xi8", or "[1, 2] : shape".
func worked(name, short, want string) ir.Part {
	return interp.LazyExample(func() (string, string) { return writeExample(name, short, want) })
}

func writeExample(name, short, want string) (string, string) {
	short, result, _ := strings.Cut(short, " -> ")
	short, attrs, _ := strings.Cut(short, " {")
	var above string
	var operands, types []string
	for i, operand := range strings.Split(short, "; ") {
		elements, t, _ := strings.Cut(operand, " : ")
		if rank := strings.Count(elements, ",") + 1; t == "shape" {
			operand, t = fmt.Sprintf("%%s%d", i), fmt.Sprintf("!tosa.shape<%d>", rank)
			above += fmt.Sprintf("%s = tosa.const_shape {values = dense<%s> : tensor<%dxindex>} : () -> %s\n", operand, elements, rank, t)
		} else {
			t = "tensor<" + t + ">"
			operand = fmt.Sprintf("$(dense<%s> : %s)", elements, t)
		}
		operands, types = append(operands, operand), append(types, t)
	}
	if attrs != "" {
		attrs = " {" + attrs
	}
	return fmt.Sprintf("%stosa.%s %s%s : (%s) -> tensor<%s>",
		above, name, strings.Join(operands, ", "), attrs, strings.Join(types, ", "), result), want
}

func form() ir.Part {
	return ir.Parts(syntax.Custom(parseOp, printOp), syntax.Settle(settleEnums))
}

// The constants. They are not folded, so that a cleaned-up model is still TOSA.
var (
	Const = ir.Define("tosa.const", ir.Spec{
		Doc: "A constant tensor.", Sig: "() -> (output: tensor)", Attrs: "values?: any, value?: any", Traits: ir.Pure | ir.NoFold,
		Verify: func(op *ir.Op) error {
			t, dense := op.Result().Type.Stored(), Payload(op)
			if dense == nil || dense.Type.Stored().Elem().Width() != t.Elem().Width() || !t.Elem().IsNumber() ||
				dense.Type.Stored().Elem().IsFloat() != t.Elem().IsFloat() || !fits(dense.Type.Shape(), t) {
				return fmt.Errorf("needs dense 'values' of type %s", t)
			}
			return nil
		},
	}, form(), interp.Means(meanConstant), interp.Example("tosa.const values(dense<[1, -2]> : tensor<2xi8>) : () -> tensor<2xi8>", "[1, -2]"))

	ConstShape = ir.Define("tosa.const_shape", ir.Spec{
		Doc: "A constant list of sizes or offsets.", Sig: "() -> (output: scalar !tosa.shape)", Attrs: "values?: any, value?: any", Traits: ir.Pure | ir.NoFold,
		Verify: func(op *ir.Op) error {
			if t, dense := op.Result().Type.Stored(), Payload(op); dense == nil || dense.Type != t {
				return fmt.Errorf("needs dense 'values' of type %s", t)
			}
			return nil
		},
	}, form(), interp.Means(meanConstant))
)

func meanConstant(c *interp.Call) { c.Return(Payload(c.Op).Tensor) }

// Payload gives the attribute that holds the elements of a Const or ConstShape.
func Payload(op *ir.Op) *ir.DenseAttr {
	dense, ok := op.Attr("values").(*ir.DenseAttr)
	if !ok {
		dense, _ = op.Attr("value").(*ir.DenseAttr)
	}
	return dense
}

// Known gives the tensor of a TOSA or arith constant, and otherwise nil.
func Known(v *ir.Value) *num.Tensor {
	if op := v.Op(); op != nil && (op.Def == Const || op.Def == ConstShape) {
		return Payload(op).Tensor
	}
	tensor, _ := v.Constant().(*num.Tensor)
	return tensor
}
