package approx

import (
	"slices"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/linalg"
	mathops "fhelab/compiler/dialect/math"
	"fhelab/compiler/dialect/mathext"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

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

// dropShift removes the largest element from a softmax that is written out: exp(x - m) is only summed
// and divided by its sum, and m is the same throughout each sum.
func dropShift(exp *ir.Op) {
	shifted := exp.Operand(0).DefinedBy(arith.SubF)
	if _, stated := statedDomain(exp); shifted == nil || stated || !exp.Result().Type.IsStatic() {
		return
	}
	largest, shifts := origins(shifted.Operand(1))
	if s, ok := viewOf(largest); !ok || !isExtreme(s.Block().Last().Operand(largest.Index()).Op()) {
		return
	}
	var sum *ir.Op
	var divisors []*ir.Value
	for use := range exp.Result().Uses() {
		switch {
		case use.Index == 0 && use.Op.Def == arith.DivF:
			divisors = append(divisors, use.Op.Operand(1))
		case use.Index == 0 && sum == nil && isPlainSum(use.Op):
			sum = use.Op
		default:
			return
		}
	}
	if sum == nil {
		return
	}
	s, _ := linalg.View(sum)
	groups, shiftOf := positions(s, 1), map[int]int{}
	for element, group := range groups {
		if other, seen := shiftOf[group]; seen && other != shifts[element] {
			return
		}
		shiftOf[group] = shifts[element]
	}
	for _, divisor := range divisors {
		from, elements := origins(divisor)
		if from != sum.Result() || !slices.Equal(elements, groups) {
			return
		}
	}
	if onlyDivides(sum.Result(), exp.Result()) {
		exp.SetOperand(0, shifted.Operand(0))
	}
}

// onlyDivides reports whether v, and each copy of it, is only read as the divisor of a dividend.
func onlyDivides(v, dividend *ir.Value) bool {
	for use := range v.Uses() {
		copies := use.Index == 0 && len(use.Op.Results) == 1 && isCopy(use.Op) && onlyDivides(use.Op.Result(), dividend)
		if !copies && (use.Op.Def != arith.DivF || use.Op.Operand(0) != dividend) {
			return false
		}
	}
	return true
}

func viewOf(v *ir.Value) (linalg.Structured, bool) {
	if v.Op() == nil {
		return linalg.Structured{}, false
	}
	s, ok := linalg.View(v.Op())
	return s, ok && !slices.Contains(s.Ranges, ir.Dynamic)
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

func isCopy(op *ir.Op) bool {
	if tensor.IsReshape(op) {
		return true
	}
	s, ok := viewOf(op.Result())
	if !ok || op.NumOperands() != 2 || !ir.Equal(s.Maps[1], ir.IdentityMap(len(s.Ranges))) {
		return false
	}
	body := s.Block()
	return body.Last().Operand(0) == body.Args[0]
}

// origins follows v back through reshapes and broadcasts, and gives the element of that value that each of v's is.
func origins(v *ir.Value) (*ir.Value, []int) {
	elements := num.Positions([]int{v.Type.Len()}, []int{1}, 0)
	for ; v.Op() != nil && isCopy(v.Op()); v = v.Op().Operand(0) {
		if s, ok := viewOf(v); ok {
			table := positions(s, 0)
			for i, element := range elements {
				elements[i] = table[element]
			}
		}
	}
	return v, elements
}

// positions gives an operand's row-major position at each point of a structured op.
func positions(s linalg.Structured, operand int) []int {
	list, point := make([]int, num.CheckedCount(s.Ranges)), make([]int64, len(s.Ranges))
	for i, index := range num.Indices(s.Ranges) {
		for loop, at := range index {
			point[loop] = int64(at)
		}
		at, _ := s.Maps[operand].Eval(point)
		for axis := range at {
			list[i] = list[i]*s.Op.Operand(operand).Type.Shape()[axis] + int(at[axis])
		}
	}
	return list
}
