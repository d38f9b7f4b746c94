package interp

import (
	"slices"

	"fhelab/compiler/num"
)

// elementShape gives the shape that the tensor operands share, and whether they are all splats.
func (c *Call) elementShape() (shape []int, tensors, splats bool) {
	splats = true
	for _, in := range c.In {
		if t, ok := in.(*num.Tensor); ok {
			if tensors && !slices.Equal(shape, t.Shape()) {
				c.Failf("has operands of shapes %v and %v", shape, t.Shape())
			}
			shape, tensors, splats = t.Shape(), true, splats && t.IsSplat()
		}
	}
	return shape, tensors, splats
}

// Map sets one result to f of the operands' elements. A scalar operand goes with every element.
func (c *Call) Map(result int, f func(elements []Value) Value) {
	shape, tensors, splats := c.elementShape()
	if !tensors {
		c.Out[result] = f(c.In)
		return
	}
	elements := slices.Clone(c.In)
	at := func(position int) Value {
		for i, in := range c.In {
			if t, ok := in.(*num.Tensor); ok {
				elements[i] = t.At(position)
			}
		}
		return f(elements)
	}
	kind := c.Op.Results[result].Type.Kind()
	if splats && kind != num.Objects && num.Count(shape) > 0 {
		c.Out[result] = num.Splat(shape, at(0))
		return
	}
	out := num.New(kind, shape)
	for position := range out.Len() {
		out.Set(position, at(position))
	}
	c.Out[result] = out
}

// Map2 is Map, without boxing, for one or two operands that are stored alike. With one, b is a.
func Map2[In, Out int64 | float64](c *Call, f func(a, b In) Out) {
	last := len(c.In) - 1
	if a, scalar := c.In[0].(In); scalar {
		c.Out[0] = f(a, c.In[last].(In))
		return
	}
	shape, _, splats := c.elementShape()
	if splats && num.Count(shape) > 0 {
		c.Out[0] = num.Splat(shape, f(c.Tensor(0).At(0).(In), c.Tensor(last).At(0).(In)))
		return
	}
	result := num.New(num.KindOf(Out(0)), shape)
	a, b, out := elementsOf[In](c.Tensor(0)), elementsOf[In](c.Tensor(last)), elementsOf[Out](result)
	for i := range out {
		out[i] = f(a[i], b[i])
	}
	c.Out[0] = result
}

func elementsOf[T int64 | float64](t *num.Tensor) []T {
	if t.Kind() == num.Ints {
		return any(t.Ints()).([]T)
	}
	return any(t.Floats()).([]T)
}

// Float2 is the meaning of an elementwise float op; the result is rounded to its type.
func Float2(f func(a, b float64) float64) Meaning {
	return func(c *Call) {
		format := c.Op.Result().Type.Elem().Format()
		Map2(c, func(a, b float64) float64 { return format.Round(f(a, b)) })
	}
}

// Float1 is Float2 for one operand.
func Float1(f func(a float64) float64) Meaning {
	return Float2(func(a, _ float64) float64 { return f(a) })
}
