// Package polynomial lowers the RLWE schemes to polynomial arithmetic, and places its transforms.
package polynomial

import (
	"slices"

	"fhelab/compiler/boundary"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/affine"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/fn"
	poly "fhelab/compiler/dialect/polynomial"
	"fhelab/compiler/dialect/scf"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/loops"
	"fhelab/compiler/num"
	"fhelab/compiler/pass"
	"fhelab/compiler/rewrite"
)

type formOptions struct {
	KeepSignatures bool `name:"keep-signatures" help:"leave the forms of arguments and results as they are, and transform inside the function"`
}

var _ = pass.Define(pass.Info{
	Name: "convert-polynomial-mul-to-ntt",
	Doc: `Multiplies polynomials in evaluation form, and keeps them there.
Whatever a product reaches through sums, slices, tensors, loops, branches and calls takes that form too,
arguments and results included. An ntt or intt is left only beside an op that needs coefficients.
Products in a ring without a transform stay as they are.`,
	Example: `!Z = !mod_arith.int<17 : i32>
!P = !polynomial.polynomial<ring = <coefficientType = !Z, polynomialModulus = <1 + x**4>>>
func.func @f(%a: !P, %b: !P) -> tensor<4x!Z> {
  %product = polynomial.mul %a, %b : !P
  %sum = polynomial.add %product, %a : !P
  %t = polynomial.to_tensor %sum : !P -> tensor<4x!Z>
  return %t : tensor<4x!Z>
}`,
}, formOptions{}, placeTransforms)

// forms groups the values that are best held in one form.
//
// An op is flexible if it works in either form. Its polynomial results and region arguments join
// the group of their sources, and a group moves to evaluation form if it holds a product. The values
// that other ops make are fixed: they belong to a group too, but reach it through a transform.
type forms struct {
	formOptions
	parent       []int // by value ID
	moves        []bool
	flexible     map[*ir.Op]bool
	transformers map[*ir.Type]bool
}

func (f *forms) find(v *ir.Value) int {
	id := v.ID
	for f.parent[id] != id {
		f.parent[id] = f.parent[f.parent[id]]
		id = f.parent[id]
	}
	return id
}

// candidate reports whether v is held by coefficients, and need not be.
func (f *forms) candidate(v *ir.Value) bool {
	can, known := f.transformers[v.Type]
	if !known {
		ring := poly.RingOf(v.Type)
		can = ring != nil && !poly.IsEval(v.Type) && !v.Type.IsMemRef() && poly.HasTransform(ring)
		f.transformers[v.Type] = can
	}
	return can
}

func (f *forms) fixed(v *ir.Value) bool {
	if v.Op() != nil {
		return !f.flexible[v.Op()]
	}
	return !f.flexible[v.Block().Parent()]
}

func (f *forms) join(values ...*ir.Value) {
	values = slices.DeleteFunc(values, func(v *ir.Value) bool { return !f.candidate(v) })
	for _, v := range values {
		f.parent[f.find(v)] = f.find(values[0])
	}
}

// joinAcross joins the lists place by place.
func (f *forms) joinAcross(lists ...[]*ir.Value) {
	for _, list := range lists[1:] {
		for i, v := range list {
			f.join(lists[0][i], v)
		}
	}
}

func returned(block *ir.Block) []*ir.Value { return block.Last().Operands() }

// classify says whether op is flexible, and joins the values that must then agree.
func (f *forms) classify(op *ir.Op) bool {
	values := slices.Concat(op.Operands(), op.Results)
	switch op.Def {
	case fn.Func:
		return !f.KeepSignatures && !op.Body().Empty()
	case fn.Call:
		callee := fn.Callee(op).Body()
		if f.KeepSignatures || callee.Empty() {
			return false
		}
		f.joinAcross(op.Operands(), callee.Args)
		f.joinAcross(op.Results, returned(callee))
	case affine.For, scf.For:
		loop, _ := loops.Of(op)
		f.joinAcross(op.Results, loop.Inits(), loop.Carried(), returned(op.Body()))
	case affine.If, scf.If, scf.ExecuteRegion:
		for _, region := range op.Regions {
			if !region.Empty() {
				f.joinAcross(op.Results, returned(region))
			}
		}
	case scf.While:
		f.joinAcross(op.Operands(), op.Regions[0].Args, returned(op.Regions[1]))
		f.joinAcross(op.Results, op.Regions[1].Args, returned(op.Regions[0])[1:])
	case poly.Add, poly.Sub, poly.MulScalar, poly.Automorphism, poly.ExtractSlice, poly.Concat, arith.Select,
		tensor.Extract, tensor.Insert, tensor.FromElements, tensor.Splat, tensor.ExtractSlice, tensor.InsertSlice,
		tensor.Concat, tensor.CollapseShape, tensor.ExpandShape, tensor.Reshape, tensor.Cast:
		values = slices.DeleteFunc(values, func(v *ir.Value) bool { return poly.RingOf(v.Type) == nil })
		if slices.ContainsFunc(values, func(v *ir.Value) bool { return !f.candidate(v) }) {
			return false
		}
		// On coefficients alone it is no dearer to transform the result than the operands.
		if !slices.ContainsFunc(op.Operands(), func(v *ir.Value) bool { return f.candidate(v) && !f.fixed(v) }) {
			return false
		}
		f.join(values...)
	case poly.Mul:
		f.join(values...)
	case poly.Constant:
		return poly.IsZero(op.Result())
	case tensor.Empty:
	default:
		return op.Def.Has(ir.Terminator) && f.flexible[op.Parent()]
	}
	return true
}

func placeTransforms(c *pass.Context, m *ir.Module, o formOptions) error {
	f := &forms{o, make([]int, m.NumValues()), make([]bool, m.NumValues()), map[*ir.Op]bool{}, map[*ir.Type]bool{}}
	for id := range f.parent {
		f.parent[id] = id
	}
	ops := slices.Collect(m.Top.Walk())
	for _, op := range ops {
		c.Poll()
		f.flexible[op] = f.classify(op)
	}
	stuck := 0
	for _, op := range ops {
		if op.Def == poly.Mul && f.candidate(op.Result()) {
			f.moves[f.find(op.Result())] = true
		} else if op.Def == poly.Mul && !poly.IsEval(op.Result().Type) {
			stuck++
		}
	}
	if stuck > 0 {
		diag.Noticef(c, "products left on coefficients: %d; a transform needs a modulus x**N + 1 or x**N - 1, and primes that have its roots", stuck)
	}
	if err := f.apply(m, ops); err != nil {
		return err
	}
	rewrite.EraseDead(m.Top)
	return nil
}

func (f *forms) apply(m *ir.Module, ops []*ir.Op) error {
	// Decide everything before any type changes.
	var retyped []*ir.Value
	var crossings []*ir.Use
	inMovingGroup := func(v *ir.Value) bool { return f.candidate(v) && f.moves[f.find(v)] }
	for _, op := range ops {
		values := slices.Clone(op.Results)
		for _, region := range op.Regions {
			values = append(values, region.Args...)
		}
		for _, v := range values {
			if !inMovingGroup(v) {
				continue
			}
			if !f.fixed(v) {
				retyped = append(retyped, v)
			}
			for use := range v.Uses() {
				if f.flexible[use.Op] == f.fixed(v) {
					crossings = append(crossings, use)
				}
			}
		}
	}
	for _, function := range fn.All(m) {
		if f.flexible[function] && slices.ContainsFunc(slices.Concat(function.Body().Args, returned(function.Body())), inMovingGroup) {
			if err := boundary.Push(function, formsCodec); err != nil {
				return err
			}
		}
	}
	for _, v := range retyped {
		if v.Type = poly.InForm(v.Type, true); v.DefinedBy(poly.Constant) != nil {
			v.Op().SetAttr("value", poly.Zero(ir.Before(v.Op()), v.Type).Op().Attr("value"))
		}
	}
	converted := map[*ir.Value]*ir.Value{}
	for _, use := range crossings {
		v := use.Value()
		if converted[v] == nil {
			converted[v] = otherForm(v)
		}
		use.Set(converted[v])
	}
	for _, function := range fn.All(m) {
		fn.Retype(function)
	}
	return nil
}

func otherForm(v *ir.Value) *ir.Value {
	switch op := v.Op(); {
	case op == nil:
		return poly.Convert(ir.AtStart(v.Block()), v)
	case op.Def == poly.INTT && op.Attr("root") == nil:
		return op.Operand(0)
	default:
		return poly.Convert(ir.After(op), v)
	}
}

var formsCodec = boundary.DefineCodec("ntt", boundary.Codec{
	Lower: func(m *interp.Machine, s boundary.Stage, args []interp.Value) []interp.Value {
		return changeForms(m, args, s.From.Inputs(), s.To.Inputs())
	},
	Lift: func(m *interp.Machine, s boundary.Stage, results []interp.Value) []interp.Value {
		return changeForms(m, results, s.To.Results(), s.From.Results())
	},
})

func changeForms(m *interp.Machine, values []interp.Value, from, to []*ir.Type) []interp.Value {
	values = slices.Clone(values)
	for i, value := range values {
		if from[i] == to[i] {
			continue
		}
		tensor, isTensor := value.(*num.Tensor)
		if !isTensor {
			values[i] = poly.Transform(m, from[i], value)
			continue
		}
		out := num.New(num.Objects, tensor.Shape())
		for k := range out.Len() {
			out.Set(k, poly.Transform(m, from[i], tensor.At(k)))
		}
		values[i] = out
	}
	return values
}
