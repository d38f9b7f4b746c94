package gate

import (
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// Count is the number of elements of a scalar or static type.
func Count(t *ir.Type) int {
	if t.IsShaped() {
		return t.Len()
	}
	return 1
}

// Flat lists the elements of an integer, or of a tensor or buffer of them.
func Flat(v interp.Value) []int64 {
	switch v := v.(type) {
	case *num.Tensor:
		return v.Ints()
	case *interp.Buffer:
		return v.Contents().Ints()
	}
	return []int64{v.(int64)}
}

// Shaped is the value of type t with these elements.
func Shaped(elements []int64, t *ir.Type) interp.Value {
	if t.IsShaped() {
		return num.FromInts(t.Shape(), elements)
	}
	return elements[0]
}
