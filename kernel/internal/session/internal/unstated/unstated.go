// Package unstated works out the errors of an approximation pass that is known only by its dumps.
package unstated

import (
	"context"
	"fmt"
	"iter"
	"math"
	"slices"

	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/pass"
	"fhelab/kernel/internal/session/internal/lineage"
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
	// A function that is gone, and was not met, has been merged with the arithmetic around it.
	kept := lineage.ByID(after)
	for op := range before.Top.Walk() {
		if isFunction(op) && op.Used() && !a.seen[op] && kept[op.ID] == nil {
			a.found = append(a.found, pass.Approximation{Op: op.ID})
		}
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
		a.measure([]*ir.Op{old}, variables(old), now)
		return
	}
	if old.Def != now.Def || now.Attr("fhelab.polynomial") != nil { // fhelab fits a function together with the arithmetic after it
		for ops, argument := range expressions(old) {
			if slices.ContainsFunc(ops, isFunction) {
				a.measure(ops, []*ir.Value{argument}, now)
				return
			}
		}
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

// expressions yields, shortest first, each list of elementwise ops that computes an op's result from
// just one value, with that value.
func expressions(last *ir.Op) iter.Seq2[[]*ir.Op, *ir.Value] {
	return func(yield func([]*ir.Op, *ir.Value) bool) {
		var ops []*ir.Op
		for open := slices.Clone(last.Results); len(ops) < longest; {
			op := latest(open)
			if op == nil || op.Block() != last.Block() || !op.Def.Has(ir.Elementwise) || len(op.Results) != 1 || !op.Result().Type.Elem().IsFloat() {
				return
			}
			ops = slices.Concat([]*ir.Op{op}, ops)
			open = slices.DeleteFunc(open, func(v *ir.Value) bool { return v == op.Result() })
			for _, v := range variables(op) {
				if !slices.Contains(open, v) {
					open = append(open, v)
				}
			}
			if len(open) == 1 && !yield(ops, open[0]) {
				return
			}
		}
	}
}

// measure takes for the replacement of some exact ops the expression that ends in by and has the least error.
func (a *aligner) measure(exact []*ir.Op, arguments []*ir.Value, by *ir.Op) {
	old := exact[len(exact)-1]
	claim := pass.Approximation{Op: old.ID}
	var argument *ir.Value
	for ops, from := range expressions(by) {
		if len(arguments) != 1 || by.Result().Type != old.Result().Type {
			break
		}
		if tried, ok := a.claim(exact, arguments[0], ops, from); ok && (argument == nil || tried.Within < claim.Within) {
			claim, argument = tried, from
		}
		if ops[0].Attr(lwe.DomainAttr) != nil || len(ops) == 1 && by.Name() == "polynomial.eval" {
			break
		}
	}
	if len(exact) > 1 { // the domain is not that of the last op's operand
		claim.Lower, claim.Upper = 0, 0
	}
	for _, op := range exact {
		a.seen[op] = true
	}
	if a.found = append(a.found, claim); argument != nil {
		a.queue = append(a.queue, [2]*ir.Op{arguments[0].Op(), argument.Op()})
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

func (a *aligner) claim(olds []*ir.Op, oldArgument *ir.Value, ops []*ir.Op, argument *ir.Value) (pass.Approximation, bool) {
	old, by := olds[len(olds)-1], ops[len(ops)-1]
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
	exact := func(at []float64) []float64 { return evaluate(a.exact, olds, oldArgument, at) }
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
