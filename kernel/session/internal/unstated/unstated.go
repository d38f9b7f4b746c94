// Package unstated works out the errors of an approximation pass that is known only by its dumps.
package unstated

import (
	"context"
	"fmt"
	"math"
	"slices"

	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/pass"
)

// Approximations finds each function of one argument that has been replaced, by walking back from
// the results of both modules in step, and measures the replacement on its domain.
func Approximations(ctx context.Context, before, after *ir.Module) []pass.Approximation {
	a := aligner{exact: interp.New(ctx, before), near: interp.New(ctx, after), seen: map[*ir.Op]bool{}}
	for _, old := range fn.All(before) {
		if now := ir.LookupSymbol(after.Top, fn.Name(old)); now != nil {
			a.queue = append(a.queue, [2]*ir.Op{old, now})
		}
	}
	for ; len(a.queue) > 0 && ctx.Err() == nil; a.queue = a.queue[1:] {
		a.align(a.queue[0][0], a.queue[0][1])
	}
	return a.found
}

type aligner struct {
	exact, near *interp.Machine
	seen        map[*ir.Op]bool
	queue       [][2]*ir.Op
	found       []pass.Approximation
}

func (a *aligner) align(old, now *ir.Op) {
	if old == nil || now == nil || a.seen[old] {
		return
	}
	a.seen[old] = true
	if old.Def != now.Def && isFunction(old) {
		a.measure(old, now)
		return
	}
	if old.Def != now.Def || old.NumOperands() != now.NumOperands() || len(old.Regions) != len(now.Regions) {
		return // the check holds this to be exact
	}
	for i, operand := range old.Operands() {
		a.queue = append(a.queue, [2]*ir.Op{operand.Op(), now.Operand(i).Op()})
	}
	for i, region := range old.Regions {
		a.queue = append(a.queue, [2]*ir.Op{region.Last(), now.Regions[i].Last()})
	}
}

// isFunction reports whether an op maps floats to floats in a way that a scheme cannot.
func isFunction(op *ir.Op) bool {
	others := []string{"arith.divf", "arith.maximumf", "arith.minimumf", "arith.maxnumf", "arith.minnumf"}
	return len(op.Results) == 1 && op.Result().Type.Elem().IsFloat() &&
		(op.Def.Dialect() == "math" || op.Def.Dialect() == "math_ext" || slices.Contains(others, op.Name()))
}

func variables(op *ir.Op) []*ir.Value {
	return slices.Compact(slices.DeleteFunc(op.Operands(), func(v *ir.Value) bool { return v.Constant() != nil }))
}

const (
	points = 4097
	// longest bounds the ops of one replacement.
	longest = 200
)

// measure takes for the replacement's argument the value that gives the least error, among those on
// which alone its result depends.
func (a *aligner) measure(old, by *ir.Op) {
	claim := pass.Approximation{Op: old.ID}
	defer func() { a.found = append(a.found, claim) }()
	if len(variables(old)) != 1 || len(by.Results) != 1 || by.Result().Type != old.Result().Type {
		return
	}
	var argument *ir.Value
	var ops []*ir.Op
	for open := []*ir.Value{by.Result()}; len(open) > 0 && len(ops) < longest; {
		op := latest(open)
		if op == nil || op.Block() != by.Block() || !op.Def.Has(ir.Elementwise) || len(op.Results) != 1 {
			break
		}
		ops = slices.Insert(ops, 0, op)
		open = slices.DeleteFunc(open, func(v *ir.Value) bool { return v == op.Result() })
		for _, v := range variables(op) {
			if !slices.Contains(open, v) {
				open = append(open, v)
			}
		}
		if len(open) != 1 {
			continue
		}
		if tried, ok := a.claim(old, ops, open[0]); ok && (argument == nil || tried.Within < claim.Within) {
			claim, argument = tried, open[0]
		}
		if argument != nil && len(ops) == 1 && by.Name() == "polynomial.eval" {
			break
		}
	}
	if argument != nil {
		a.queue = append(a.queue, [2]*ir.Op{variables(old)[0].Op(), argument.Op()})
	}
}

// latest gives the last of the ops that define some values, or nil if there is none.
func latest(values []*ir.Value) (last *ir.Op) {
	for _, v := range values {
		if op := v.Op(); op != nil && (last == nil || op.Block() == last.Block() && last.Before(op) || op.Block() != last.Block() && last.AncestorIn(op.Block()) == nil) {
			last = op
		}
	}
	return last
}

func (a *aligner) claim(old *ir.Op, ops []*ir.Op, argument *ir.Value) (pass.Approximation, bool) {
	by := ops[len(ops)-1]
	lower, upper, stated := pass.Domain(by)
	if !stated || len(ops) > 1 {
		if lower, upper, stated = pass.Domain(old); !stated {
			lower, upper = -1, 1 // as HEIR assumes
		}
	}
	if own, ok := ops[0].Attr(lwe.DomainAttr).(ir.DictAttr); ok { // fhelab marks the first op of a replacement
		lower, _ = ir.AsFloat(own.Get("lower"))
		upper, _ = ir.AsFloat(own.Get("upper"))
	}
	exact := func(at []float64) []float64 { return evaluate(a.exact, []*ir.Op{old}, variables(old)[0], at) }
	grid := spread(lower, upper, points, func(i int) float64 { return float64(i) / (points - 1) })
	want := exact(grid)
	worst := distance(evaluate(a.near, ops, argument, grid), want)
	claim := pass.Approximation{Op: old.ID, By: by.ID, Within: worst, Lower: lower, Upper: upper,
		Basis: fmt.Sprintf("measured on [%.4g, %.4g]", lower, upper)}
	// A polynomial that is far worse than the interpolant of its degree is wrong, not merely coarse.
	polynomial, _ := by.Attr("polynomial").(*ir.DialectAttr)
	if terms, _ := polynomial.Get("coefficients").(ir.ArrayAttr); len(terms) > 0 && len(ops) == 1 {
		const allowance, rounding = 4, 1e-5
		nodes := spread(lower, upper, len(terms), func(i int) float64 { return (1 - math.Cos(nodeAngle(i, len(terms)))) / 2 })
		fair := allowance*distance(interpolate(nodes, exact(nodes), grid), want) + rounding*distance(make([]float64, points), want)
		if fair < worst {
			claim.Within, claim.Basis = fair, fmt.Sprintf("%d times that of interpolation at degree %d", allowance, len(terms)-1)
		}
	}
	return claim, !math.IsInf(worst, 0)
}

func spread(lower, upper float64, n int, share func(i int) float64) []float64 {
	at := make([]float64, n)
	for i := range at {
		at[i] = lower + share(i)*(upper-lower)
	}
	return at
}

func nodeAngle(i, n int) float64 { return math.Pi * (float64(i) + 0.5) / float64(n) }

// interpolate is the barycentric formula for Chebyshev nodes.
func interpolate(nodes, values, at []float64) []float64 {
	if values == nil {
		return nil
	}
	out := make([]float64, len(at))
	for k, x := range at {
		var above, below float64
		for i, node := range nodes {
			gap := x - node
			if gap == 0 {
				gap = 1e-100
			}
			weight := float64(1-i%2*2) * math.Sin(nodeAngle(i, len(nodes))) / gap
			above, below = above+weight*values[i], below+weight
		}
		out[k] = above / below
	}
	return out
}

// distance is the largest difference, or infinity if there is no telling.
func distance(got, want []float64) (worst float64) {
	if got == nil || want == nil {
		return math.Inf(1)
	}
	for i := range got {
		worst = max(worst, math.Abs(got[i]-want[i]))
	}
	if math.IsNaN(worst) {
		return math.Inf(1)
	}
	return worst
}

// evaluate runs elementwise ops of one argument at many points. It gives nil if it cannot.
func evaluate(m *interp.Machine, ops []*ir.Op, argument *ir.Value, at []float64) []float64 {
	shape := []int{len(at)}
	values := map[*ir.Value]interp.Value{argument: num.FromFloats(shape, at)}
	for _, op := range ops {
		var in []interp.Value
		for _, v := range op.Operands() {
			constant := v.Constant()
			if tensor, ok := constant.(*num.Tensor); ok {
				if !tensor.Uniform() {
					return nil
				}
				constant = tensor.At(0)
			}
			if constant != nil {
				values[v] = num.Splat(shape, constant)
			}
			in = append(in, values[v])
		}
		out, err := m.Eval(op, in)
		if err != nil {
			return nil
		}
		values[op.Result()] = out[0]
	}
	return values[ops[len(ops)-1].Result()].(*num.Tensor).Floats()
}
