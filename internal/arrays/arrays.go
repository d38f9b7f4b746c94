// Package arrays turns the builder's arrays, which hold every number as a float, into values of IR types.
package arrays

import (
	"fmt"
	"slices"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// As panics with an error, as the builder does, for what the type cannot hold.
func As(shape []int, data []float64, t *ir.Type) interp.Value {
	if !slices.Equal(shape, t.Shape()) {
		panic(fmt.Errorf("an array of shape %v is no %s", shape, t))
	}
	elem, out := t.Elem(), num.New(t.Kind(), t.Shape())
	for i, v := range data {
		if floats := out.Floats(); floats != nil {
			floats[i] = elem.Format().Round(v)
		} else if out.Ints()[i] = num.Wrap(int64(v), elem.Width()); float64(out.Ints()[i]) != v {
			panic(fmt.Errorf("%v is no value of type %s", v, elem))
		}
	}
	if !t.IsShaped() {
		return out.At(0)
	}
	return out
}

// Arguments converts a function's n arguments, which get gives one by one.
func Arguments(types []*ir.Type, n int, get func(i int) (shape []int, data []float64)) []interp.Value {
	if n != len(types) {
		panic(fmt.Errorf("the function takes %d arguments, not %d", len(types), n))
	}
	values := make([]interp.Value, n)
	for i, t := range types {
		shape, data := get(i)
		values[i] = As(shape, data, t)
	}
	return values
}
