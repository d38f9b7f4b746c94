package trace

import (
	"slices"

	"fhelab/compiler/interp"
	"fhelab/compiler/num"
	"fhelab/internal/word"
)

// maxTableBits is the most bits that floats may depend on. A table of so many takes about 1,000 bootstraps.
const maxTableBits = 12

// A formula is a float that depends on words. It is no part of the circuit: an integer that is made
// of it becomes a table of those words.
type formula struct {
	in []interp.Value
	of func(in []interp.Value) interp.Value
}

func newFormula(in []interp.Value, of func(in []interp.Value) interp.Value) interp.Value {
	if !slices.ContainsFunc(in, unknown) {
		return of(in)
	}
	return &formula{in, of}
}

func pickFloat(position interp.Value, choices []interp.Value) interp.Value {
	if at, known := position.(int64); known {
		return choices[min(uint64(at), uint64(len(choices)-1))]
	}
	if !slices.ContainsFunc(choices, func(v interp.Value) bool { return v != choices[0] || v == 0.0 }) { // 0 equals -0
		return choices[0]
	}
	return &formula{append(slices.Clip(choices), position), func(in []interp.Value) interp.Value {
		return pickFloat(in[len(choices)], in[:len(choices)])
	}}
}

// floats is the meaning of an elementwise op that takes or gives floats.
func (t *Tracer) floats(c *interp.Call) {
	scalar := &interp.Call{Machine: c.Machine, Op: c.Op, Out: make([]interp.Value, len(c.Out))}
	for k, result := range c.Op.Results {
		of := func(in []interp.Value) interp.Value {
			scalar.In = in
			interp.MeaningOf(scalar.Op.Def)(scalar)
			return scalar.Out[k]
		}
		c.Out[k] = assemble(c.Op, result.Type, func(i int) interp.Value {
			in := make([]interp.Value, len(c.In))
			for j, operand := range c.In {
				in[j] = ElementAt(operand, i)
			}
			v := newFormula(in, of)
			if f, open := v.(*formula); open && !result.Type.Elem().IsFloat() {
				return t.tabulate(c, f, Width(c.Op, result.Type))
			}
			return v
		})
	}
}

// tabulate makes a word of a formula that gives integers.
func (t *Tracer) tabulate(c *interp.Call, root *formula, width int) interp.Value {
	var words []word.Word
	var steps []*formula
	values := map[interp.Value]interp.Value{} // of the words and steps, in one row of the table
	var visit func(v interp.Value)
	visit = func(v interp.Value) {
		if _, seen := values[v]; seen || !unknown(v) {
			return
		}
		if values[v] = nil; isWord(v) {
			words = append(words, v.(word.Word))
			return
		}
		for _, in := range v.(*formula).in {
			visit(in)
		}
		steps = append(steps, v.(*formula))
	}
	visit(root)
	var in []interp.Value
	table, bits := t.Tabulate(words, maxTableBits, func(row []int64) int64 {
		c.Spend(len(steps))
		for i, w := range words {
			values[w] = num.Wrap(row[i], w.Width)
		}
		for _, step := range steps {
			in = in[:0]
			for _, v := range step.in {
				if unknown(v) {
					v = values[v]
				}
				in = append(in, v)
			}
			values[step] = step.of(in)
		}
		return values[root].(int64)
	})
	if bits > maxTableBits {
		panic(c.Op.Errorf("takes floats that depend on %d bits of the arguments; CGGI reads floats from a table, of at most %d", bits, maxTableBits).
			WithHint("use --mlir-to-ckks, or quantize the program"))
	}
	return t.value(t.Resize(table, width, true))
}
