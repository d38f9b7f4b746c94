package linalg

import (
	"slices"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// factor is a value of the body that follows from one input, and so is computed once for each element of that.
type factor struct {
	operand int
	values  *num.Tensor
}

var conversions = []*ir.Def{arith.ExtSI, arith.ExtUI, arith.TruncI, arith.ExtF, arith.TruncF, arith.SIToFP, arith.UIToFP}

// factorOf follows v back to an input, through conversions and the subtraction of a zero point.
func (l *lanes) factorOf(v *ir.Value) (factor, bool) {
	if i := slices.Index(l.body.Args[:len(l.Inputs)], v); i >= 0 {
		return factor{i, l.operands[i]}, true
	}
	op := v.Op()
	if op == nil || op.Block() != l.body || op.Def != arith.SubI && !slices.Contains(conversions, op.Def) {
		return factor{}, false
	}
	f, ok := l.factorOf(op.Operand(0))
	if !ok {
		return f, false
	}
	in := map[*ir.Value]interp.Value{op.Operand(0): f.values}
	if op.Def == arith.SubI {
		zero, ok := l.factorOf(op.Operand(1))
		if !ok || zero.values.Len() != 1 {
			return f, false
		}
		in[op.Operand(1)] = num.Splat(f.values.Shape(), zero.values.At(0))
	}
	f.values = l.evaluate(op, func(v *ir.Value) interp.Value { return in[v] })[0].(*num.Tensor)
	return f, true
}

// factors finds x and y in a body that is output + x * y, or output + x.
func (l *lanes) factors() (x, y factor, ok bool) {
	output, sum := l.body.Args[len(l.Inputs)], l.body.Last().Operand(0).Op()
	if len(l.Outputs) != 1 || len(l.along) == 0 || sum == nil || sum.Def != arith.AddF && sum.Def != arith.AddI {
		return x, y, false
	}
	side := slices.Index(sum.Operands(), output)
	if side < 0 {
		return x, y, false
	}
	term := sum.Operand(1 - side)
	if product := term.Op(); product != nil && (product.Def == arith.MulF || product.Def == arith.MulI) {
		if x, ok = l.factorOf(product.Operand(0)); ok {
			y, ok = l.factorOf(product.Operand(1))
		}
		return x, y, ok
	}
	if x, ok = l.factorOf(term); !ok {
		return x, y, false
	}
	one := ir.IntAttr(1, ir.I64).Value
	if output.Type.IsFloat() {
		one = 1.0
	}
	return x, factor{x.operand, num.Splat(x.values.Shape(), one)}, true
}

// contract runs a sum of products, such as a matmul, convolution or sum pooling, in machine arithmetic.
func (l *lanes) contract() bool {
	last := len(l.operands) - 1
	t := l.body.Args[last].Type
	if t != ir.F32 && t != ir.F64 && (!t.IsInt() || t.Width() > 64) {
		return false
	}
	x, y, ok := l.factors()
	if !ok {
		return false
	}
	out := l.operands[last].Clone()
	switch t {
	case ir.F64:
		sumProducts(l, x.operand, y.operand, x.values.Floats(), y.values.Floats(), out.Floats())
	case ir.F32:
		sums := narrow(out.Floats())
		sumProducts(l, x.operand, y.operand, narrow(x.values.Floats()), narrow(y.values.Floats()), sums)
		for i, sum := range sums {
			out.Floats()[i] = float64(sum)
		}
	default:
		sumProducts(l, x.operand, y.operand, x.values.Ints(), y.values.Ints(), out.Ints())
		for i, sum := range out.Ints() {
			out.Ints()[i] = num.Wrap(sum, t.Width())
		}
	}
	l.operands[last] = out
	return true
}

func narrow(values []float64) []float32 {
	narrowed := make([]float32, len(values))
	for i, v := range values {
		narrowed[i] = float32(v)
	}
	return narrowed
}

func sumProducts[T int64 | float32 | float64](l *lanes, xOperand, yOperand int, x, y, sums []T) {
	xLanes, yLanes := l.positions(xOperand, l.across, l.accesses[xOperand].offset), l.positions(yOperand, l.across, l.accesses[yOperand].offset)
	xSteps, ySteps := l.positions(xOperand, l.along, 0), l.positions(yOperand, l.along, 0)
	ySteps = ySteps[:len(xSteps)]
	for lane, sum := range sums {
		l.c.Spend(1 + len(xSteps)/lanesPerOp)
		xAt, yAt := xLanes[lane], yLanes[lane]
		for k, step := range xSteps {
			sum += T(x[xAt+step] * y[yAt+ySteps[k]]) // the conversion rounds, and so forbids a fused multiply-add
		}
		sums[lane] = sum
	}
}
