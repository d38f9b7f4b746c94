package approx

import (
	"slices"

	"fhelab/compiler/analysis/ranges"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/linalg"
	mathops "fhelab/compiler/dialect/math"
	"fhelab/compiler/dialect/mathext"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/pass"
)

// expandSoftmax writes a softmax out. Hints speak of its exponential, whose argument then stays as it is.
func expandSoftmax(op *ir.Op) {
	if !isSoftmax(op) {
		return
	}
	b := ir.Before(op)
	result := linalg.ExpandSoftmax(b, op.Operand(0), mathext.SoftmaxAxis(op))
	if powers := result.Op().Operand(0).Op(); hasHints(op) {
		copyHints(op, powers.Body().Last().Operand(0).Op())
		powers.SetOperand(1, arith.Number(ir.Before(powers), powers.Operand(1).Type, 0))
	}
	op.Replace(result)
}

const (
	// widestSpread is how far the largest elements of rows may lie apart, without their sums of
	// exponentials getting too far apart for a reciprocal or a logarithm of modest degree.
	widestSpread = 6
	// leastShiftDegree is enough for the maximum of elements in a narrow range, since its error cancels.
	leastShiftDegree = 15
)

// dropShifts finds the maxima that cancel out, as that of a softmax does. Each costs far more levels
// than an exponential on a wider domain, so it stays, roughly, only where the samples show a need.
func dropShifts(c *pass.Context, m *ir.Module, reductions []*ir.Op) error {
	wanted := map[*ir.Value]bool{}
	reductions = slices.DeleteFunc(reductions, func(op *ir.Op) bool { return !cancels(op) })
	for _, op := range reductions {
		wanted[op.Result()], wanted[op.Operand(0)] = true, true
	}
	if len(reductions) == 0 {
		return nil
	}
	seen, err := ranges.Analyze(c, m, c.Inputs, func(v *ir.Value) bool { return wanted[v] })
	if err != nil {
		return err
	}
	for _, op := range reductions {
		largest, _ := seen.Of(op.Result())
		elements, _ := seen.Of(op.Operand(0))
		if largest.Upper-largest.Lower <= widestSpread || elements.Lower <= masking {
			op.Result().ReplaceUses(arith.Number(ir.Before(op), op.Result().Type, 0))
		} else if op.Attr("degree") == nil {
			degree := leastShiftDegree
			for degree < smoothDegree && float64(degree) < 1.5*(elements.Upper-elements.Lower) { // which keeps the error near a quarter
				degree = 2*degree + 1
			}
			op.SetAttr("degree", ir.Int(degree))
		}
	}
	return nil
}

// shift says how a tensor depends on a maximum m: element i is some other number plus
// times*m[of[i]], or if it is a factor, times the exponential of that. The zero shift is no dependence.
type shift struct {
	factor bool
	times  int
	of     []int
}

// cancels reports whether op is a reduction to the largest elements, on which no result depends.
func cancels(op *ir.Op) bool {
	s, ok := viewOf(op.Result())
	if !ok || !slices.Contains(s.Reduction, true) || !isExtreme(s.Block().Last().Operand(0).Op()) {
		return false
	}
	shifts, open := map[*ir.Value]shift{}, 0
	depends := func(v *ir.Value, on shift) {
		if on.times != 0 {
			shifts[v], open = on, open+len(slices.Collect(v.Uses()))
		}
	}
	depends(op.Result(), shift{times: 1, of: num.Positions([]int{op.Result().Type.Len()}, []int{1}, 0)})
	for user := op.Next(); user != nil && open > 0; user = user.Next() {
		var in []shift
		before := open
		for _, v := range user.Operands() {
			if in = append(in, shifts[v]); shifts[v].times != 0 {
				open--
			}
		}
		if open < before {
			out, ok := carry(user, in)
			if !ok {
				return false
			}
			depends(user.Result(), out)
		}
	}
	return open == 0
}

// carry gives the shift of op's result from those of its operands, if it has one.
func carry(op *ir.Op, in []shift) (shift, bool) {
	if _, stated := statedDomain(op); stated || len(op.Results) != 1 {
		return shift{}, false
	}
	a := in[0]
	switch op.Def {
	case arith.AddF, arith.SubF, arith.MulF, arith.DivF:
		b, factor := in[1], op.Def == arith.MulF || op.Def == arith.DivF
		if op.Def == arith.SubF || op.Def == arith.DivF {
			b.times = -b.times
		}
		if a.times == 0 {
			return b, b.factor == factor
		}
		return shift{factor, a.times + b.times, a.of}, a.factor == factor && (b.times == 0 || b.factor == factor && slices.Equal(a.of, b.of))
	case mathops.Exp, mathops.Log:
		return shift{!a.factor, a.times, a.of}, a.factor == (op.Def == mathops.Log)
	}
	if !isCopy(op) && (!a.factor || !isPlainSum(op)) || len(in) > 1 && in[1].times != 0 {
		return shift{}, false
	}
	s, structured := viewOf(op.Result())
	if !structured {
		return a, true
	}
	of, from := slices.Repeat([]int{-1}, op.Result().Type.Len()), positions(s, 0)
	for point, to := range positions(s, 1) {
		if of[to] >= 0 && of[to] != a.of[from[point]] {
			return shift{}, false
		}
		of[to] = a.of[from[point]]
	}
	return shift{a.factor, a.times, of}, true
}

// isPlainSum reports whether op adds up its one input, in order, from zero.
func isPlainSum(op *ir.Op) bool {
	if len(op.Results) != 1 || op.NumOperands() != 2 {
		return false
	}
	s, ok := viewOf(op.Result())
	if !ok || !ir.Equal(s.Maps[0], ir.IdentityMap(len(s.Ranges))) || scalarOf(s.Outputs[0]) != 0.0 {
		return false
	}
	body := s.Block()
	add := body.Last().Operand(0).DefinedBy(arith.AddF)
	return add != nil && len(body.Args) == 2 && slices.Contains(add.Operands(), body.Args[0]) && slices.Contains(add.Operands(), body.Args[1])
}
