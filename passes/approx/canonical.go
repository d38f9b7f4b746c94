package approx

import (
	"slices"
	"strings"

	"fhelab/compiler/analysis/secretness"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/linalg"
	mathops "fhelab/compiler/dialect/math"
	"fhelab/compiler/dialect/mathext"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/pass"
	"fhelab/compiler/rewrite"
)

var _ = pass.Define(pass.Info{
	Name: "activation-canonicalizations",
	Doc: `Rewrites functions of several real secrets as sums and products of functions of one, which can be approximated.
max(x, y) becomes y + max(x - y, 0), x / y becomes x * (1 / y), a comparison that of a difference with zero,
and a selection by it a product. Max pooling and other such reductions become trees, and softmax is expanded.`,
	Example: `func.func @f(%x: f32 {secret.secret}, %y: f32 {secret.secret}) -> f32 {
  %larger = arith.maximumf %x, %y : f32
  return %larger : f32
}`,
}, pass.NoOptions{}, canonicalize)

func canonicalize(c *pass.Context, m *ir.Module, _ pass.NoOptions) error {
	real := func(v *ir.Value) bool { return v.Type.Elem().IsFloat() }
	suspect := false
	for op := range m.Top.Walk() {
		named := op.Def.Dialect() == "linalg" && len(op.Regions) == 0
		suspect = suspect || slices.ContainsFunc(op.Operands(), real) && (named || op.Def.Dialect() == "math_ext" || op.Def.Has(ir.Elementwise) && !isPolynomial(op))
	}
	if !suspect {
		return nil
	}
	facts := secretness.Analyze(m)
	for op := range m.Top.Walk() {
		if c.Poll(); len(op.Results) == 1 && facts.Of(op.Result()) && real(op.Result()) && op.Result().Type.IsStatic() {
			expand(op)
		}
	}
	// A rewrite can call for another: a selection's of its comparison, and that of the difference.
	for changed := true; changed; {
		c.Poll()
		changed = false
		v := findVariables(m)
		for op := range m.Top.Walk() {
			if op.Def.Has(ir.Elementwise) && len(op.Results) == 1 && v.secret.Of(op.Result()) && v.root[op.Result()] == nil && op.Used() {
				if by := v.separate(op); by != nil {
					op.Replace(by)
					changed = true
				}
			}
		}
	}
	rewrite.EraseDead(m.Top)
	return nil
}

func isExtreme(op *ir.Op) bool {
	return op != nil && slices.Contains([]*ir.Def{arith.MaximumF, arith.MinimumF, arith.MaxNumF, arith.MinNumF}, op.Def)
}

// separate rewrites an op of several variables, or gives nil.
func (v *variables) separate(op *ir.Op) *ir.Value {
	b, t := ir.Before(op), op.Result().Type
	keep := func(made *ir.Value, difference bool) *ir.Value { // the attributes that steer the approximation
		domain, stated := statedDomain(op)
		if around := op.Parent(); !stated && around.Def.Dialect() == "linalg" {
			domain, stated = statedDomain(around)
		}
		if width := domain.Upper - domain.Lower; difference {
			domain.Lower, domain.Upper = -width, width
		}
		if made.Op().SetAttr("degree", op.Attr("degree")); stated {
			made.Op().SetAttr("domain_lower", ir.FloatAttr(domain.Lower, ir.F64))
			made.Op().SetAttr("domain_upper", ir.FloatAttr(domain.Upper, ir.F64))
		}
		return made
	}
	extreme := func(def *ir.Def, x, y *ir.Value) *ir.Value {
		return arith.Add(b, y, keep(b.Value(def, t, arith.Sub(b, x, y), arith.Number(b, t, 0)), true))
	}
	switch {
	case isExtreme(op):
		return extreme(op.Def, op.Operand(0), op.Operand(1))
	case op.Name() == "math.clampf":
		return b.Value(arith.MinimumF, t, b.Value(arith.MaximumF, t, op.Operand(0), op.Operand(1)), op.Operand(2))
	case op.Def == arith.DivF && v.secret.Of(op.Operand(1)):
		return arith.Mul(b, op.Operand(0), keep(b.Value(arith.DivF, t, arith.Number(b, t, 1), op.Operand(1)), false))
	case op.Def == arith.CmpF:
		if selectsAnOperand(op) {
			return nil
		}
		gap := arith.Sub(b, op.Operand(0), op.Operand(1))
		return keep(arith.Compare(b, arith.Predicate(op), gap, arith.Number(b, gap.Type, 0)), true)
	case op.Def != arith.Select || !t.Elem().IsFloat():
		return nil
	}
	condition, yes, no := op.Operand(0), op.Operand(1), op.Operand(2)
	if def := extremeOf(op); def != nil {
		return extreme(def, yes, no)
	}
	if !v.rough[condition] || condition.Type != t.WithElem(ir.I1) {
		return nil
	}
	if x, slope := leaky(op); x != nil {
		active := keep(b.Value(arith.MaximumF, t, x, arith.Number(b, t, 0)), false)
		return arith.Add(b, active, arith.Mul(b, slope, arith.Sub(b, x, active)))
	}
	return arith.Add(b, no, arith.Mul(b, b.Value(arith.UIToFP, t, condition), arith.Sub(b, yes, no)))
}

// order is 1 for a comparison that asks whether its first operand is the greater, -1 for the lesser, and else 0.
func order(compare *ir.Op) int {
	if compare == nil {
		return 0
	}
	return map[string]int{"gt": 1, "ge": 1, "lt": -1, "le": -1}[arith.Predicate(compare)[1:]]
}

// extremeOf gives the maximum or minimum that a selection amounts to, or nil.
func extremeOf(selection *ir.Op) *ir.Def {
	compare := selection.Operand(0).DefinedBy(arith.CmpF)
	sign, picked := order(compare), selection.Operands()[1:]
	if sign != 0 && !slices.Equal(compare.Operands(), picked) {
		if slices.Reverse(picked); !slices.Equal(compare.Operands(), picked) {
			return nil
		}
		sign = -sign
	}
	return map[int]*ir.Def{1: arith.MaximumF, -1: arith.MinimumF}[sign]
}

func selectsAnOperand(compare *ir.Op) bool {
	for use := range compare.Result().Uses() {
		if use.Op.Def == arith.Select && use.Index == 0 && extremeOf(use.Op) != nil {
			return true
		}
	}
	return false
}

// leaky matches x > 0 ? x : slope*x.
func leaky(selection *ir.Op) (x, slope *ir.Value) {
	compare, scaled := selection.Operand(0).DefinedBy(arith.CmpF), selection.Operand(2).DefinedBy(arith.MulF)
	if x = selection.Operand(1); order(compare) != 1 || scaled == nil || compare.Operand(0) != x || scalarOf(compare.Operand(1)) != 0.0 {
		return nil, nil
	}
	if at := slices.Index(scaled.Operands(), x); at >= 0 {
		return x, scaled.Operand(1 - at)
	}
	return nil, nil
}

// expand brings the ops that a structured op hides, and that are no polynomials, into the open.
func expand(op *ir.Op) {
	b := ir.Before(op)
	if strings.HasSuffix(op.Name(), ".softmax") {
		op.Replace(softmax(b, op))
		return
	}
	s, ok := linalg.View(op)
	if !ok || slices.Contains(s.Ranges, ir.Dynamic) {
		return
	}
	body, rough := s.Block(), false
	for inner := range body.Ops() {
		rough = rough || inner.Def.Has(ir.Elementwise) && !isPolynomial(inner)
	}
	if last := body.Last().Operand(0).Op(); isExtreme(last) && slices.Contains(s.Reduction, true) && len(body.Args) == op.NumOperands() {
		if at := slices.Index(last.Operands(), body.Args[len(s.Inputs)]); at >= 0 {
			if input := slices.Index(body.Args[:len(s.Inputs)], last.Operand(1-at)); input >= 0 && !slices.Contains(s.Ranges, 0) {
				if tree := tournament(b, s, input, last.Def); tree != nil {
					op.Replace(tree)
					return
				}
			}
		}
	}
	if rough && len(op.Regions) == 0 {
		generic := linalg.NewGeneric(b, s.Inputs, s.Outputs, s.Maps, func(b *ir.Builder, elements []*ir.Value) []*ir.Value { return s.Body(b, elements, nil) })
		copyHints(op, generic)
		op.Replace(generic.Result())
	} else if rough {
		mergeTwinInputs(s)
	}
}

func copyHints(from, to *ir.Op) {
	for _, name := range []string{"domain_lower", "domain_upper", "degree"} {
		to.SetAttr(name, from.Attr(name))
	}
}

// mergeTwinInputs makes a body read one argument where two are the same element.
func mergeTwinInputs(s linalg.Structured) {
	for i, input := range s.Inputs {
		for j := range i {
			if s.Inputs[j] == input && ir.Equal(s.Maps[i], s.Maps[j]) {
				s.Op.Body().Args[i].ReplaceUses(s.Op.Body().Args[j])
			}
		}
	}
}

func copied(b *ir.Builder, v *ir.Value, to *ir.Type, from, into *ir.AffineMap) *ir.Value {
	return linalg.NewGeneric(b, []*ir.Value{v}, []*ir.Value{arith.Number(b, to, 0)}, []*ir.AffineMap{from, into},
		func(_ *ir.Builder, elements []*ir.Value) []*ir.Value { return elements[:1] }).Result()
}

// tournament reduces by maxima or minima of one half of the candidates with the other, so that each
// round is one approximation. It gives nil unless the output lists the other loops in order.
func tournament(b *ir.Builder, s linalg.Structured, input int, def *ir.Def) *ir.Value {
	var reduced, kept, shape []int
	for loop, reduces := range s.Reduction {
		if reduces {
			reduced, shape = append(reduced, loop), append(shape, s.Ranges[loop])
		} else {
			kept = append(kept, loop)
		}
	}
	start, loops := s.Outputs[0], len(s.Ranges)
	if !ir.Equal(s.Maps[len(s.Inputs)], linalg.AxesMap(loops, kept...)) {
		return nil
	}
	count, lanes := num.Count(shape), start.Type.Len()
	all := copied(b, s.Inputs[input], start.Type.WithShape(append(shape, start.Type.Shape()...)), s.Maps[input], linalg.AxesMap(loops, append(reduced, kept...)...))
	all = tensor.NewReshape(b, all, count, lanes)
	round := func(x, y *ir.Value) *ir.Value {
		winners := b.Value(def, x.Type, x, y)
		copyHints(s.Op, winners.Op())
		return winners
	}
	for ; count > 1; count = (count + 1) / 2 {
		half := (count + 1) / 2
		part := func(first int) *ir.Value {
			return tensor.NewExtractSlice(b, all, tensor.Block(tensor.Statics(first, 0), half, lanes), []int{half, lanes})
		}
		all = round(part(0), part(count-half))
	}
	all = tensor.NewReshape(b, all, start.Type.Shape()...)
	floor, _ := scalarOf(start).(float64)
	if def == arith.MinimumF || def == arith.MinNumF {
		floor = -floor
	}
	if floor <= -65504 { // the lowest number of some float type, which stands for minus infinity
		return all
	}
	return round(all, start)
}

// softmax does not subtract the largest element, as it would in the clear: that costs far more
// levels than an exponential on a wider domain.
func softmax(b *ir.Builder, op *ir.Op) *ir.Value {
	x, t := op.Operand(0), op.Operand(0).Type
	axis := mathext.SoftmaxAxis(op)
	var others []int
	for loop := range t.Rank() {
		if loop != axis {
			others = append(others, loop)
		}
	}
	all, rest, rows := ir.IdentityMap(t.Rank()), linalg.AxesMap(t.Rank(), others...), t.WithShape(slices.Delete(slices.Clone(t.Shape()), axis, axis+1))
	powers := b.Value(mathops.Exp, t, x)
	copyHints(op, powers.Op())
	sums := linalg.NewGeneric(b, []*ir.Value{powers}, []*ir.Value{arith.Number(b, rows, 0)}, []*ir.AffineMap{all, rest},
		func(b *ir.Builder, elements []*ir.Value) []*ir.Value {
			return []*ir.Value{arith.Add(b, elements[1], elements[0])}
		}).Result()
	return arith.Mul(b, powers, copied(b, b.Value(arith.DivF, rows, arith.Number(b, rows, 1), sums), t, rest, all))
}
