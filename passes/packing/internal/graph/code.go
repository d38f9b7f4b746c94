package graph

import (
	"maps"
	"slices"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// Code builds the new body of a function. Each op goes to the end of the innermost block that defines
// one of its operands, so what a kept loop does not change is computed before it. Like ops are made once.
type Code struct {
	Entry *ir.Block
	// From is the source op that new ops are made from.
	From *ir.Op

	nesting map[*ir.Block]int
	made    map[opKey]*ir.Value
	symbols []Symbol
}

type opKey struct {
	def    *ir.Def
	t      *ir.Type
	x, y   *ir.Value
	scalar any
}

func newCode(m *ir.Module) *Code {
	return &Code{Entry: m.NewBlock(), nesting: map[*ir.Block]int{}, made: map[opKey]*ir.Value{}, symbols: []Symbol{{}}}
}

// Nest makes a block for the body of a loop that will stand in another.
func (c *Code) Nest(outer *ir.Block, args ...*ir.Type) *ir.Block {
	body := outer.Module().NewBlock(args...)
	c.nesting[body] = c.nesting[outer] + 1
	return body
}

// Discard erases the ops that have not found their way into the function, so that they use nothing.
func (c *Code) Discard() {
	for _, block := range append(slices.Collect(maps.Keys(c.nesting)), c.Entry) {
		for block.Parent() == nil && !block.Empty() {
			block.Last().Erase()
		}
	}
}

// At gives a builder for an op with these operands.
func (c *Code) At(operands ...*ir.Value) *ir.Builder {
	block := c.Entry
	for _, v := range operands {
		if v != nil && c.nesting[v.Block()] > c.nesting[block] {
			block = v.Block()
		}
	}
	return ir.AtEnd(block).From(c.From)
}

// Op gives the result of an op with one or two operands; y may be nil.
func (c *Code) Op(def *ir.Def, t *ir.Type, x, y *ir.Value) *ir.Value {
	key := opKey{def: def, t: t, x: x, y: y}
	if c.made[key] == nil && y == nil {
		c.made[key] = c.At(x).Value(def, t, x)
	} else if c.made[key] == nil {
		c.made[key] = c.At(x, y).Value(def, t, x, y)
	}
	return c.made[key]
}

func (c *Code) either(integer, float *ir.Def, x, y *ir.Value) *ir.Value {
	if x.Type.Elem().IsFloat() {
		return c.Op(float, x.Type, x, y)
	}
	return c.Op(integer, x.Type, x, y)
}

// Add gives a sum, in which nil is zero.
func (c *Code) Add(x, y *ir.Value) *ir.Value {
	switch {
	case x == nil:
		return y
	case y == nil:
		return x
	case negated(y) != nil:
		return c.either(arith.SubI, arith.SubF, x, negated(y))
	case negated(x) != nil:
		return c.either(arith.SubI, arith.SubF, y, negated(x))
	}
	return c.either(arith.AddI, arith.AddF, x, y)
}

// negated gives the value of which v is the negation, or nil.
func negated(v *ir.Value) *ir.Value {
	if op := v.Op(); op != nil && len(op.Attrs) == 0 && (op.Def == arith.NegF || op.Def == arith.MulI && arith.Is(op.Operand(1), -1)) {
		return op.Operand(0)
	}
	return nil
}

// Mul gives a product.
func (c *Code) Mul(x, y *ir.Value) *ir.Value { return c.either(arith.MulI, arith.MulF, x, y) }

// Scale multiplies by a number.
func (c *Code) Scale(x *ir.Value, by float64) *ir.Value {
	switch {
	case by == 1:
		return x
	case by == -1 && x.Type.Elem().IsFloat():
		return c.Op(arith.NegF, x.Type, x, nil)
	}
	return c.Mul(x, c.Number(x.Type, by))
}

// Number gives a scalar or splat constant.
func (c *Code) Number(t *ir.Type, v float64) *ir.Value {
	key := opKey{t: t, scalar: v}
	if c.made[key] == nil {
		c.made[key] = arith.Number(c.At(), t, v)
	}
	return c.made[key]
}

// Numbers gives a constant tensor, and keeps the slice.
func (c *Code) Numbers(t *ir.Type, values []float64) *ir.Value {
	tensor := num.FromFloats(t.Shape(), values)
	if tensor.Uniform() {
		return c.Number(t, values[0])
	}
	if t.Elem().IsFloat() {
		format := t.Elem().Format()
		for i, v := range values {
			if v != 0 {
				values[i] = format.Round(v)
			}
		}
		return arith.Const(c.At(), t, tensor)
	}
	ints := make([]int64, len(values))
	for i, v := range values {
		ints[i] = num.Wrap(int64(v), t.Elem().Width())
	}
	return arith.Const(c.At(), t, num.FromInts(t.Shape(), ints))
}
