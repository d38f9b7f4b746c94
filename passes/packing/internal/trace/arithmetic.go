package trace

import (
	"slices"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/loops"
	"fhelab/compiler/num"
	"fhelab/passes/packing/internal/graph"
)

// arithmetic gives how an op's result is computed when an operand is secret, or nil if it cannot be.
func (t *tracer) arithmetic(op *ir.Op) func(c *interp.Call) interp.Value {
	if len(op.Results) != 1 || !op.Result().Type.Elem().IsNumber() || op.Result().Type.Elem().Width() > 64 {
		return nil
	}
	compute := t.operation(op, t.held(op.Result().Type))
	if compute == nil {
		return nil
	}
	var often []int
	for i := range op.NumOperands() {
		if readOften(op, op.Operand(i)) {
			often = append(often, i)
		}
	}
	return func(c *interp.Call) interp.Value {
		for _, i := range often {
			c.In[i] = t.shorten(c.In[i])
		}
		return compute(c.In)
	}
}

// readOften reports whether op is in a loop that may read the same elements of v in many trips.
func readOften(op *ir.Op, v *ir.Value) bool {
	for around := op.Parent(); around != nil; around = around.Parent() {
		if _, ok := loops.Of(around); ok {
			fetched := v.Op() != nil && slices.Contains([]string{"tensor.extract", "memref.load", "affine.load"}, v.Op().Name())
			return !around.Encloses(v) || fetched && isProduct(op)
		}
	}
	return false
}

func isProduct(op *ir.Op) bool { return op.Def == arith.MulI || op.Def == arith.MulF }

type operation func(in []interp.Value) interp.Value

func (t *tracer) operation(op *ir.Op, elem *ir.Type) operation {
	ring := graph.RingOf(elem)
	if op.Result().Type.Elem() == ir.I1 && op.Def != arith.Select {
		return t.logic(op, elem)
	}
	switch op.Name() {
	case "arith.addi", "arith.addf":
		return func(in []interp.Value) interp.Value { return t.accumulate(op, elem, in[0], in[1], 1) }
	case "arith.subi", "arith.subf":
		return func(in []interp.Value) interp.Value { return t.accumulate(op, elem, in[0], in[1], -1) }
	case "arith.negf":
		return func(in []interp.Value) interp.Value { return t.mul(elem, in[0], -1.0) }
	case "arith.muli", "arith.mulf":
		return func(in []interp.Value) interp.Value { return t.extend(op, elem, in[0], in[1]) }
	case "math.fma":
		return func(in []interp.Value) interp.Value { return t.add(ring, t.mul(elem, in[0], in[1]), in[2], 1) }
	case "arith.select":
		return func(in []interp.Value) interp.Value { return t.choose(elem, in[0], in[1], in[2]) }
	case "arith.divf":
		return func(in []interp.Value) interp.Value { return t.mul(elem, in[0], t.reciprocal(elem, in[1])) }
	case "arith.shli":
		return func(in []interp.Value) interp.Value {
			return t.mul(elem, in[0], t.mapped(in[1], func(by float64) float64 { return ring.Int(1 << uint64(by)) }))
		}
	case "math.fpowi", "math.ipowi", "math.powf":
		return func(in []interp.Value) interp.Value { return t.power(elem, in[0], in[1]) }
	case "arith.extsi", "arith.extui", "arith.trunci", "arith.extf", "arith.truncf", "arith.sitofp", "arith.uitofp", "arith.index_cast":
		return func(in []interp.Value) interp.Value { return t.cast(op, in[0]) }
	}
	return nil
}

// logic computes on i1 as 0 and 1.
func (t *tracer) logic(op *ir.Op, elem *ir.Type) operation {
	ring, name := graph.RingOf(elem), op.Name()
	if op.Def == arith.CmpI && op.Operand(0).Type.Elem() == ir.I1 {
		name = arith.Predicate(op)
	}
	sumLess := func(in []interp.Value, products float64) interp.Value {
		return t.add(ring, t.add(ring, in[0], in[1], 1), t.mul(elem, in[0], in[1]), -products)
	}
	switch name {
	case "arith.andi", "arith.muli":
		return func(in []interp.Value) interp.Value { return t.extend(op, elem, in[0], in[1]) }
	case "arith.ori":
		return func(in []interp.Value) interp.Value { return sumLess(in, 1) }
	case "arith.xori", "arith.addi", "arith.subi", "ne":
		return func(in []interp.Value) interp.Value { return sumLess(in, 2) }
	case "eq":
		return func(in []interp.Value) interp.Value { return t.add(ring, 1.0, sumLess(in, 2), -1) }
	}
	return nil
}

// add gives x + by*y.
func (t *tracer) add(ring graph.Ring, x, y interp.Value, by float64) interp.Value {
	if a, ok := x.(*graph.Form); ok {
		if b, ok := y.(*graph.Form); ok {
			return t.g.Sum(ring, a, t.g.Times(ring, b, by))
		}
	}
	v := t.alike(x, y)
	for i, a := range v[0].forms {
		v[0].forms[i] = t.g.Sum(ring, a, t.g.Times(ring, v[1].forms[i], by))
	}
	return v[0].value()
}

// mapped applies f to a known value; the op being run is refused if the value is not.
func (t *tracer) mapped(v interp.Value, f func(float64) float64) interp.Value {
	numbers := slices.Clone(numbersOf(v))
	if numbers == nil {
		panic(refusal(t.op))
	}
	for i, number := range numbers {
		numbers[i] = f(number)
	}
	if tensor, ok := v.(*num.Tensor); ok {
		return num.FromFloats(tensor.Shape(), numbers)
	}
	return numbers[0]
}

func (t *tracer) reciprocal(elem *ir.Type, v interp.Value) interp.Value {
	if isTraced(v) && !isSecret(v) {
		divisor := t.materialize(v, typeOf(v, elem))
		return t.wrap(t.g.Op(arith.DivF, divisor.Type, t.g.Number(divisor.Type, 1), divisor))
	}
	return t.mapped(v, func(divisor float64) float64 {
		if divisor == 0 {
			panic(t.op.Errorf("divides a secret by zero"))
		}
		return 1 / divisor
	})
}

func typeOf(v interp.Value, elem *ir.Type) *ir.Type {
	if tensor, ok := v.(*num.Tensor); ok {
		return ir.TensorType(tensor.Shape(), elem)
	}
	return elem
}

// power raises a secret to a natural number, by squaring.
func (t *tracer) power(elem *ir.Type, base, exponent interp.Value) interp.Value {
	numbers := numbersOf(exponent)
	if len(numbers) == 0 || slices.Min(numbers) != slices.Max(numbers) || numbers[0] < 0 || !graph.Whole(numbers[0]) {
		panic(refusal(t.op))
	}
	result := t.add(graph.RingOf(elem), t.mul(elem, base, 0.0), 1.0, 1)
	for left := uint64(numbers[0]); left > 0; left >>= 1 {
		if left&1 == 1 {
			result = t.mul(elem, result, base)
		}
		if left > 1 {
			base = t.mul(elem, base, base)
		}
	}
	return result
}

// choose selects by a condition that is 0 or 1.
func (t *tracer) choose(elem *ir.Type, condition, yes, no interp.Value) interp.Value {
	if !isTraced(condition) {
		v := t.alike(condition, yes, no)
		for i, f := range v[0].forms {
			if f == nil {
				v[1].forms[i] = v[2].forms[i]
			}
		}
		return v[1].value()
	}
	ring := graph.RingOf(elem)
	return t.add(ring, no, t.mul(elem, t.bit(condition, elem), t.add(ring, yes, no, -1)), 1)
}
