// Package gate reads the ops of comb, cggi and tfhe_rust as what they all come down to: a weighted sum,
// and perhaps a bootstrap of it. The interpreter, the verifier, the lowerings and the emitter share this view.
package gate

import (
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/internal/circuit"
)

// Bits is the width of the integer that stands for a wire, padding bit included.
const Bits = 5

// A View is Offset plus the weighted operands, each read as unsigned. With tables, the results are their
// entries at that position; without, the one result is the sum.
type View struct {
	// Weights has an entry for each operand, which is zero for keys and tables.
	Weights []int
	Offset  int
	circuit.Lookup
}

// A Viewer gives the view of one element of an op's results, or reports that the op has none.
type Viewer func(op *ir.Op, element int) (View, bool)

var viewers = ir.NewSlot[Viewer]()

// Viewed gives a view to an op that has a meaning of its own.
func Viewed(v Viewer) ir.Part { return viewers.Set(v) }

// Is gives an op a view, which is also its meaning.
func Is(v Viewer) ir.Part {
	return ir.Parts(Viewed(v), interp.Means(run), interp.Costs(func(op *ir.Op) interp.Stats {
		view, _ := v(op, 0)
		return interp.Stats{Bootstraps: max(Count(op.Result().Type), 0) * view.bootstraps()}
	}))
}

func (v View) bootstraps() int {
	if v.Tables == nil {
		return 0
	}
	each := max(1, circuit.Room/len(v.Tables[0]))
	return (len(v.Tables) + each - 1) / each
}

// Width is the number of bits of the integer that stands for t's elements, or 0.
func Width(t *ir.Type) int {
	if stored := t.Stored().Elem(); stored.IsInt() {
		return stored.Width()
	}
	return 0
}

// Encrypted reports whether t's elements are CGGI ciphertexts.
func Encrypted(t *ir.Type) bool {
	body := t.Elem().Body()
	switch {
	case body == nil || Width(t) == 0:
		return false
	case body.Name == "lwe.lwe_ciphertext":
		return body.Get("modulus_chain") == nil
	}
	return len(body.Name) > len(rust) && body.Name[:len(rust)] == rust
}

const rust = "tfhe_rust."

// Of gives the view of an op whose values fit in a wire.
func Of(op *ir.Op, element int) (View, bool) {
	if len(op.Results) == 0 || Width(op.Result().Type) == 0 || Width(op.Result().Type) > Bits {
		return View{}, false
	}
	if v := viewers.Of(op.Def); v != nil {
		return v(op, element)
	}
	switch op.Name() {
	case "lwe.encode", "lwe.trivial_encrypt":
		return View{Weights: []int{1}}, true
	case "lwe.add":
		return View{Weights: []int{1, 1}}, true
	case "lwe.sub":
		return View{Weights: []int{1, -1}}, true
	case "lwe.mul_scalar":
		k, constant := op.Operand(1).Constant().(int64)
		return View{Weights: []int{int(num.Unsigned(k, Width(op.Result().Type))), 0}}, constant
	}
	return View{}, false
}

// Fixed is the viewer of a sum with the same weights in every op.
func Fixed(offset int, weights ...int) Viewer {
	return func(*ir.Op, int) (View, bool) { return View{Weights: weights, Offset: offset}, true }
}

// TruthTable reads bit i of truth at position i, with the first of the inputs as the highest binary digit.
func TruthTable(inputs int, truth int64) View {
	v := View{Weights: make([]int, inputs), Lookup: BitTables(1<<inputs, truth)}
	for i := range v.Weights {
		v.Weights[i] = 1 << (inputs - 1 - i)
	}
	return v
}

// BitTables makes tables of the low bits of integers.
func BitTables(size int, truths ...int64) (l circuit.Lookup) {
	for _, truth := range truths {
		table := make([]uint8, size)
		for i := range table {
			table[i] = uint8(truth >> i & 1)
		}
		l.Tables = append(l.Tables, table)
	}
	return l
}

// Truth reads an integer attribute as the bits of a table.
func Truth(a ir.Attr) int64 {
	number, _ := a.(ir.NumberAttr)
	if number.Value == nil || !number.Type.IsInt() {
		return 0
	}
	return int64(num.BigUnsigned(num.BigUnsigned(number.Value, number.Type.Width()), 64).Uint64())
}

func run(c *interp.Call) {
	for result := range c.Out {
		element := 0
		c.Map(result, func(in []interp.Value) interp.Value {
			v, ok := viewers.Of(c.Op.Def)(c.Op, element)
			if !ok {
				c.Failf("has no table for element %d", element)
			}
			element++
			return v.evaluate(c, in, result)
		})
	}
	v, _ := viewers.Of(c.Op.Def)(c.Op, 0)
	count := 1
	if t, ok := c.Out[0].(*num.Tensor); ok {
		count = t.Len()
	}
	c.Machine.Stats.Bootstraps += count * v.bootstraps()
}

func (v View) evaluate(c *interp.Call, in []interp.Value, result int) interp.Value {
	total, width := v.Offset, Width(c.Op.Results[result].Type)
	for i, weight := range v.Weights {
		if x, small := in[i].(int64); small {
			total += weight * int(num.Unsigned(x, Width(c.Op.Operand(i).Type)))
		} else if weight != 0 {
			c.Failf("needs ciphertexts that each hold one integer of at most 64 bits")
		}
	}
	value := circuit.Reduce(total)
	if v.Tables != nil {
		if int(value) >= v.Domain() {
			c.Failf("reads a table of %d entries at position %d", v.Domain(), value)
		}
		value = v.At(result, value)
	}
	if width < Bits && value>>width != 0 || width > 64 {
		c.Failf("gives %d, which its type %s cannot hold", value, c.Op.Results[result].Type.Elem())
	}
	return num.Wrap(int64(value), width)
}
