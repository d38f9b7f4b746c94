package approx

import (
	"slices"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/linalg"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

func viewOf(v *ir.Value) (linalg.Structured, bool) {
	if v.Op() == nil {
		return linalg.Structured{}, false
	}
	s, ok := linalg.View(v.Op())
	return s, ok && !slices.Contains(s.Ranges, ir.Dynamic)
}

// isCopy reports whether op only rearranges or repeats the elements of its first operand.
func isCopy(op *ir.Op) bool {
	if op == nil || len(op.Results) != 1 {
		return false
	} else if tensor.IsReshape(op) {
		return true
	}
	s, ok := viewOf(op.Result())
	if !ok || op.NumOperands() != 2 || !ir.Equal(s.Maps[1], ir.IdentityMap(len(s.Ranges))) {
		return false
	}
	body := s.Block()
	return body.Last().Operand(0) == body.Args[0]
}

// copied rearranges or repeats the elements of v by two indexing maps.
func copied(b *ir.Builder, v *ir.Value, to *ir.Type, from, into *ir.AffineMap) *ir.Value {
	return linalg.NewGeneric(b, []*ir.Value{v}, []*ir.Value{arith.Number(b, to, 0)}, []*ir.AffineMap{from, into},
		func(_ *ir.Builder, elements []*ir.Value) []*ir.Value { return elements[:1] }).Result()
}

// copiedLike does to v what a copy does to its own operand, which has v's shape.
func copiedLike(b *ir.Builder, v *ir.Value, like *ir.Op) *ir.Value {
	t := like.Result().Type
	if s, ok := viewOf(like.Result()); ok {
		return copied(b, v, t.WithElem(v.Type.Elem()), s.Maps[0], s.Maps[1])
	}
	return tensor.NewReshape(b, v, t.Shape()...)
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
