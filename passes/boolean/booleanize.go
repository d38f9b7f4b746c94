// Package boolean compiles integer programs for CGGI: to circuits in comb, then to cggi, then to tfhe_rust.
package boolean

import (
	"slices"

	"fhelab/compiler/dialect/comb"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/internal/circuit"
	"fhelab/internal/gate"
	"fhelab/internal/word"
	"fhelab/internal/word/trace"
	"fhelab/passes/boolean/internal/synth"
	"fhelab/passes/internal/bitwise"
)

const adderExample = `func.func @add(%a: i4 {secret.secret}, %b: i4 {secret.secret}) -> i4 {
  %sum = arith.addi %a, %b : i4
  return %sum : i4
}`

type booleanizeOptions struct {
	CleanResults bool `name:"clean-results" help:"give results as little noise as a fresh encryption, so that they can be arguments again"`
}

var _ = pass.Define(pass.Info{
	Name: "booleanize",
	Doc: `Turns the integer ops in each secret.generic into a circuit of few bootstraps.
It narrows every value to its proven range, multiplies by constants with shared shifts and adds, sums in
carry-save form with the free additions of ciphertexts, and makes a table of any part that depends on at most
ten secret bits where that is cheaper. Loops with constant bounds, calls, secret conditions and secret indices
inside the generic become part of the circuit. The result is comb.lincomb and comb.lookup on bits, between secret.cast ops.`,
	Example:      adderExample,
	ExampleAfter: []string{"--wrap-generic"},
}, booleanizeOptions{}, func(c *pass.Context, m *ir.Module, o booleanizeOptions) error {
	called := map[*ir.Op]bool{}
	for op := range m.Top.Walk() {
		if op.Def == fn.Call {
			called[fn.Callee(op)] = true
		}
	}
	return bitwise.Booleanize(c, m, func(generic *ir.Op, t *trace.Tracer, words []word.Word) (bitwise.Writer, error) {
		var results []synth.Result
		for _, result := range generic.Results {
			noisy := !o.CleanResults && !called[fn.Around(generic)] &&
				!slices.ContainsFunc(slices.Collect(result.Uses()), func(u *ir.Use) bool { return u.Op.Def != fn.Return })
			for bits := gate.Count(result.Type.Stored()) * gate.Width(result.Type); bits > 0; bits -= results[len(results)-1].Width {
				results = append(results, synth.Result{Word: words[len(results)], Noisy: noisy})
			}
		}
		built, err := synth.Synthesize(c, &t.Graph, results)
		return func(b *ir.Builder, input func(bit int) *ir.Value) []*ir.Value {
			return writeCircuit(c, b, built, t.Origins, input)
		}, err
	})
})

var _ = pass.Define(pass.Info{
	Name: "secret-split-indexing",
	Doc: `Gives accesses at public positions generics of their own, apart from the arithmetic.
An element that a loop counter picks is then moved for free, where a circuit would have to select it.
Public ops move out of the generics. The pass booleanize does all this first.`,
	Example: `func.func @f(%x: tensor<4xi8> {secret.secret}, %i: index) -> i8 {
  %e = tensor.extract %x[%i] : tensor<4xi8>
  %y = arith.addi %e, %e : i8
  return %y : i8
}`,
	ExampleAfter: []string{"--wrap-generic"},
}, pass.NoOptions{}, func(c *pass.Context, m *ir.Module, _ pass.NoOptions) error {
	bitwise.SplitIndexing(c, m)
	return nil
})

// writeCircuit writes a circuit, whose first gates are its inputs, as comb ops.
func writeCircuit(c *pass.Context, b *ir.Builder, built *circuit.Circuit, origins []*ir.Op, input func(bit int) *ir.Value) (outputs []*ir.Value) {
	values, isOutput := make([]*ir.Value, built.Wires()), map[circuit.Wire]bool{}
	for _, w := range built.Outputs {
		isOutput[w] = true
	}
	value := func(w circuit.Wire) *ir.Value {
		if values[w] == nil {
			values[w] = input(int(w))
		}
		return values[w]
	}
	types := map[bool]*ir.Type{true: ir.I1, false: ir.IntType(gate.Bits)}
	for _, g := range built.Gates {
		c.Poll()
		switch g.Kind {
		case circuit.Input:
		case circuit.Sum:
			b.From(origins[g.Origin])
			terms, weights := make([]*ir.Value, len(g.Terms)), make([]int, len(g.Terms))
			for i, term := range g.Terms {
				terms[i], weights[i] = value(term.Wire), term.Weight
			}
			values[g.Out] = gate.BuildSum(b, comb.Lincomb, types[isOutput[g.Out]], terms, weights, g.Offset)
		case circuit.Bootstrap:
			b.From(origins[g.Origin])
			var results []*ir.Type
			for _, table := range g.Tables {
				results = append(results, types[slices.Max(table) <= 1 && !g.Negacyclic])
			}
			copy(values[g.Out:], gate.BuildLookup(b, comb.Lookup, results, []*ir.Value{value(g.In)}, g.Lookup))
		}
	}
	for _, w := range built.Outputs {
		outputs = append(outputs, value(w))
	}
	return outputs
}
