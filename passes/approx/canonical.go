package approx

import (
	"slices"

	"fhelab/compiler/analysis/ranges"
	"fhelab/compiler/analysis/secretness"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/linalg"
	mathops "fhelab/compiler/dialect/math"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/compiler/rewrite"
	"fhelab/passes/general"
)

var _ = pass.Define(pass.Info{
	Name: "activation-canonicalizations",
	Doc: `Rewrites functions of several real secrets as sums and products of functions of one, which can be approximated.
max(x, y) becomes y + max(x - y, 0), x / y becomes x * (1 / y), x^y becomes exp(y * log(x)), a comparison that of a difference with zero,
and a selection by it a product. Elementwise linalg ops become ops on tensors, so that an activation spread
over several is one function. Max pooling, a running maximum and other such reductions become trees. A softmax, also one that is
written out, does without subtracting its largest element where sample runs allow, and is masked after its exponential.`,
	Example: `func.func @f(%x: f32 {secret.secret}, %y: f32 {secret.secret}) -> f32 {
  %larger = arith.maximumf %x, %y : f32
  return %larger : f32
}`,
}, ranges.Assumption{}, canonicalize)

func canonicalize(c *pass.Context, m *ir.Module, o ranges.Assumption) error {
	if err := o.Record(m); err != nil || !hasRoughOps(m) {
		return err
	}
	// Each call gets polynomials for its own ranges, and one on public values gets none.
	if err := general.InlineCalls(c, m, func(_, _ *ir.Op) bool { return true }); err != nil {
		return err
	}
	// Each step makes ops that the next must know to be secret.
	secrets := func() (ops []*ir.Op, facts secretness.Facts) {
		rewrite.EraseDead(m.Top)
		facts = secretness.Analyze(m)
		for op := range m.Top.Walk() {
			if facts.Any(op.Results) && op.Result().Type.IsStatic() && slices.ContainsFunc(op.Operands(), isReal) {
				ops = append(ops, op)
			}
		}
		return ops, facts
	}
	apply := func(steps ...func(*ir.Op)) {
		for _, step := range steps {
			ops, _ := secrets()
			for _, op := range ops {
				if c.Poll(); op.Block() != nil {
					step(op)
				}
			}
		}
	}
	apply(expandSoftmax, lift)
	ops, facts := secrets()
	for _, op := range ops {
		compareWithInfinity(op, facts)
		simplify(op)
	}
	ops, _ = secrets()
	if err := dropShifts(c, m, ops); err != nil {
		return err
	}
	ops, facts = secrets()
	for _, op := range ops {
		maskAfterExp(op, facts)
		simplify(op)
	}
	apply(gatherCandidates, dropLimitless, expand)
	rewrite.EraseDead(m.Top)
	// A rewrite can call for another: a selection's of its comparison, and that of the difference.
	for changed := true; changed; {
		c.Poll()
		changed = false
		v := findVariables(m)
		for op := range m.Top.Walk() {
			if !op.Def.Has(ir.Elementwise) || len(op.Results) != 1 || !v.secret.Of(op.Result()) || !op.Used() {
				continue
			}
			rule := v.separate
			if v.root[op.Result()] != nil {
				rule = v.beforeCopying
			}
			if by := rule(op); by != nil {
				op.Replace(by)
				changed = true
			}
		}
	}
	rewrite.EraseDead(m.Top)
	return nil
}

// simplify drops what exporters leave around a function: a sum with zero, a selection by a constant, and
// the absolute value under a square.
func simplify(op *ir.Op) {
	if op.Block() == nil {
		return
	}
	switch second := func() any { return scalarOf(op.Operand(1)) }; {
	case (op.Def == arith.AddF || op.Def == arith.SubF) && second() == 0.0 && len(op.Attrs) == 0:
		op.Replace(op.Operand(0))
	case op.Def == arith.Select && scalarOf(op.Operand(0)) == int64(0):
		op.Replace(op.Operand(2))
	case (op.Name() == "math.powf" || op.Name() == "math.fpowi") && (second() == 2.0 || second() == int64(2)):
		if size := op.Operand(0).Op(); size != nil && size.Name() == "math.absf" {
			op.SetOperand(0, size.Operand(0))
		}
	}
}

// beforeCopying moves a function in front of the broadcasts and reshapes that part it from another,
// so that the two get one polynomial. It gives nil for any other op.
func (v *variables) beforeCopying(op *ir.Op) *ir.Value {
	operands := varying(op)
	if len(operands) != 1 || isPolynomial(op) || hasHints(op) || !isReal(op.Result()) {
		return nil
	}
	var copies []*ir.Op
	source := operands[0]
	for ; isCopy(source.Op()); source = source.Op().Operand(0) {
		copies = append(copies, source.Op())
	}
	if copies == nil || !v.rough[source] || !source.Type.IsShaped() || !source.Type.IsStatic() {
		return nil
	}
	b, inputs := ir.Before(op), op.Operands()
	for i, input := range inputs {
		if inputs[i] = source; input != operands[0] {
			inputs[i] = arith.Const(b, source.Type.WithElem(input.Type.Elem()), scalarOf(input))
		}
	}
	out := b.Op(op.Def, inputs, []*ir.Type{source.Type.WithElem(op.Result().Type.Elem())}, op.Attrs...).Result()
	for _, like := range slices.Backward(copies) {
		out = copiedLike(b, out, like)
	}
	return out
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
	case op.Name() == "math.copysign":
		magnitude := b.Value(mathops.AbsF, t, op.Operand(0))
		return arith.Mul(b, magnitude, keep(b.Value(op.Def, t, arith.Number(b, t, 1), op.Operand(1)), false))
	case op.Def == arith.DivF && v.secret.Of(op.Operand(1)):
		return arith.Mul(b, op.Operand(0), keep(b.Value(arith.DivF, t, arith.Number(b, t, 1), op.Operand(1)), false))
	case op.Name() == "math.powf" && (v.secret.Of(op.Operand(1)) || op.Operand(1).Op() == nil):
		return b.Value(mathops.Exp, t, arith.Mul(b, op.Operand(1), b.Value(mathops.Log, t, op.Operand(0))))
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
	if !v.rough[condition] || !t.IsStatic() {
		return nil
	}
	if x, slope := leaky(op); x != nil {
		active := keep(b.Value(arith.MaximumF, t, x, arith.Number(b, t, 0)), false)
		return arith.Add(b, active, arith.Mul(b, slope, arith.Sub(b, x, active)))
	}
	weight := b.Value(arith.UIToFP, condition.Type.WithElem(t.Elem()), condition)
	if weight.Type != t {
		weight = b.Value(tensor.Splat, t, weight)
	}
	return arith.Add(b, no, arith.Mul(b, weight, arith.Sub(b, yes, no)))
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

func isReal(v *ir.Value) bool { return v.Type.Elem().IsFloat() }

// hasRoughOps reports whether anything, secret or not, computes on reals what is no polynomial.
func hasRoughOps(m *ir.Module) bool {
	for op := range m.Top.Walk() {
		if !slices.ContainsFunc(op.Operands(), isReal) {
			continue
		}
		if s, ok := linalg.View(op); ok && isRough(s.Block()) || isSoftmax(op) || op.Def.Has(ir.Elementwise) && !isPolynomial(op) {
			return true
		}
	}
	return false
}
