// Package boolean compiles integer programs for CGGI: to circuits in comb, then to cggi, then to tfhe_rust.
package boolean

import (
	"slices"

	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/comb"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/secret"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/internal/circuit"
	"fhelab/internal/gate"
	"fhelab/passes/boolean/internal/synth"
	"fhelab/passes/boolean/internal/word"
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
	if err := checkWrapped(m); err != nil {
		return err
	}
	k := newConstants(c, m)
	splitIndexing(c, m, k)
	called := map[*ir.Op]bool{}
	for op := range m.Top.Walk() {
		if op.Def == fn.Call {
			called[fn.Callee(op)] = true
		}
	}
	machine := interp.New(c, m)
	machine.Fuel = maxSteps
	for _, generic := range genericsOf(m) {
		if isCircuit(generic) || onlyIndexes(generic, k) {
			continue
		}
		b := &booleanizer{generic: generic, constants: k, outside: map[*ir.Value]interp.Value{}}
		if err := b.run(c, machine, !o.CleanResults && !called[fn.Around(generic)]); err != nil {
			return err
		}
	}
	dropSpentConstants(m, k)
	return nil
})

// checkWrapped fails unless the module's secrets have secret types.
func checkWrapped(m *ir.Module) error {
	found := false
	for _, f := range fn.All(m) {
		for i, arg := range f.Body().Args {
			if found = found || secret.Is(arg.Type); fn.ArgAttrs(f, i).Get(secret.Mark) != nil && !secret.Is(arg.Type) && !gate.Encrypted(arg.Type) {
				return pass.TooEarly(f, "has secret arguments that are not wrapped in secret types yet", "wrap-generic")
			}
			found = found || gate.Encrypted(arg.Type)
		}
	}
	if !found && len(genericsOf(m)) == 0 {
		return diag.Errorf(m.Top.Pos, "nothing in this module is secret").WithHint("mark arguments {secret.secret}, or run --secretize to mark them all")
	}
	return nil
}

func isCircuit(generic *ir.Op) bool {
	for op := range generic.Body().Ops() {
		if op.Def == comb.Lincomb || op.Def == comb.Lookup {
			return true
		}
	}
	return false
}

func onlyIndexes(generic *ir.Op, k *constants) bool {
	for op := range generic.Body().Ops() {
		if op != generic.Body().Last() && !k.indexes(op) {
			return false
		}
	}
	return generic.Body().First() != generic.Body().Last()
}

// dropSpentConstants erases the weights, and what was computed from them, that only the circuits used.
func dropSpentConstants(m *ir.Module, k *constants) {
	for _, op := range slices.Backward(slices.Collect(m.Top.Walk())) {
		if len(op.Results) > 0 && !op.Used() && op.IsPure() && op.Def.Dialect() != "secret" && slices.ContainsFunc(op.Results, k.seen) {
			op.Erase()
		}
	}
}

func (k *constants) seen(v *ir.Value) bool {
	_, ok := k.values[v]
	return ok || v.Op().Def.Has(ir.ConstantLike)
}

// A booleanizer replaces one generic.
type booleanizer struct {
	tracer
	generic   *ir.Op
	constants *constants
	outside   map[*ir.Value]interp.Value
	// sources are the secret operands and the public values that the graph's inputs come from, in order.
	sources []*ir.Value
}

func (b *booleanizer) input(v *ir.Value) interp.Value {
	t := v.Type.Stored()
	width := widthOf(b.generic, t)
	if t.IsMemRef() {
		panic(b.generic.Errorf("uses a memref from outside, which a circuit cannot").WithHint("pass tensors instead"))
	}
	b.sources = append(b.sources, v)
	return assemble(t, func(int) interp.Value { return b.Input(width) })
}

// public gives a value from outside the generic. Of one that was widened, only the narrow bits are inputs.
func (b *booleanizer) public(v *ir.Value) interp.Value {
	if value := b.constants.of(v); value != nil {
		return value
	}
	if b.outside[v] != nil {
		return b.outside[v]
	}
	if op := v.Op(); op != nil && (op.Def == arith.ExtSI || op.Def == arith.ExtUI) && b.constants.of(op.Operand(0)) == nil {
		narrow, width := b.public(op.Operand(0)), widthOf(op, v.Type)
		b.outside[v] = assemble(v.Type, func(i int) interp.Value {
			return b.Resize(elementAt(narrow, i).(word.Word), width, op.Def == arith.ExtSI)
		})
	} else {
		b.outside[v] = b.input(v)
	}
	return b.outside[v]
}

func (b *booleanizer) run(c *pass.Context, machine *interp.Machine, mayBeNoisy bool) error {
	generic := b.generic
	in := make([]interp.Value, generic.NumOperands())
	for i, v := range generic.Operands() {
		if in[i] = int64(0); generic.Body().Args[i].Used() {
			in[i] = b.input(v)
		}
	}
	for op := range generic.Walk() {
		for _, v := range op.Operands() {
			if op != generic && !generic.Encloses(v) {
				machine.Bind(v, b.public(v))
			}
		}
	}
	b.note(generic)
	machine.Override = func(op *ir.Op) interp.Meaning {
		if op == generic {
			return nil
		}
		return b.meaning(op)
	}
	// Both sides of a branch are run, so neither may update a tensor in place; an observer turns that off.
	if machine.Observe = nil; updatesInBranch(generic) {
		machine.Observe = func(*interp.Call) {}
	}
	out, err := machine.Eval(generic, in)
	if err != nil {
		return err
	}
	var results []synth.Result
	for i, result := range generic.Results {
		if result.Type.Stored().IsMemRef() {
			return generic.Errorf("gives a memref, which a circuit cannot").WithHint("give a tensor instead")
		}
		noisy := mayBeNoisy && !slices.ContainsFunc(slices.Collect(result.Uses()), func(u *ir.Use) bool { return u.Op.Def != fn.Return })
		width := widthOf(generic, result.Type)
		for _, element := range elementsOf(out[i]) {
			results = append(results, synth.Result{Word: b.word(element, width), Noisy: noisy})
		}
	}
	b.note(generic)
	diag.Progressf(c, "booleanizing %d integer ops", len(b.Nodes))
	built, err := synth.Synthesize(c, &b.Graph, results)
	if err != nil {
		return diag.At(generic.Pos, err)
	}
	b.replace(c, built)
	return nil
}

func castTo(b *ir.Builder, v *ir.Value, t *ir.Type) *ir.Value {
	if v.Type == t {
		return v
	}
	if cast := v.DefinedBy(secret.Cast); cast != nil && cast.Operand(0).Type == t {
		return cast.Operand(0)
	}
	return b.Value(secret.Cast, t, v)
}

// replace puts a generic that holds the circuit in the old one's place.
func (b *booleanizer) replace(c *pass.Context, built *circuit.Circuit) {
	outer := newReader(ir.Before(b.generic))
	var operands []*ir.Value
	for _, v := range b.sources {
		if secret.Is(v.Type) {
			operands = append(operands, castTo(outer.Builder, v, secret.TypeOf(bitsType(secret.Unwrap(v.Type), ir.I1))))
		}
	}
	made := secret.NewGeneric(outer.Builder, operands, func(inside *ir.Builder, args []*ir.Value) []*ir.Value {
		w := circuitWriter{Circuit: built, reader: newReader(inside), values: make([]*ir.Value, built.Wires())}
		for _, v := range b.sources {
			from, source := outer.publicBit, v
			if secret.Is(v.Type) {
				from, source, args = w.element, args[0], args[1:]
			}
			for i := range gate.Count(v.Type.Stored()) * gate.Width(v.Type) {
				w.inputs = append(w.inputs, func() *ir.Value { return from(source, i) })
			}
		}
		bits := w.write(c, b.origins)
		inside.From(b.generic)
		var results []*ir.Value
		for _, result := range b.generic.Results {
			t := bitsType(secret.Unwrap(result.Type), ir.I1)
			results, bits = append(results, collect(inside, t, bits[:gate.Count(t)])), bits[gate.Count(t):]
		}
		return results
	})
	results := make([]*ir.Value, len(made.Results))
	for i, result := range made.Results {
		results[i] = castTo(outer.Builder, result, b.generic.Results[i].Type)
	}
	old := b.generic.Operands()
	b.generic.Replace(results...)
	for _, v := range old {
		if cast := v.DefinedBy(secret.Cast); cast != nil && cast.Block() != nil && !cast.Used() {
			cast.Erase()
		}
	}
}

// A circuitWriter writes a circuit as comb ops.
type circuitWriter struct {
	*circuit.Circuit
	*reader
	inputs []func() *ir.Value // inputs are read when first needed
	values []*ir.Value
}

func (w *circuitWriter) value(wire circuit.Wire) *ir.Value {
	if w.values[wire] == nil {
		w.values[wire] = w.inputs[wire]()
	}
	return w.values[wire]
}

func (w *circuitWriter) write(c *pass.Context, origins []*ir.Op) (outputs []*ir.Value) {
	digit, isBit := ir.IntType(gate.Bits), map[circuit.Wire]bool{}
	for _, wire := range w.Outputs {
		isBit[wire] = true
	}
	typeOf := func(bit bool) *ir.Type {
		if bit {
			return ir.I1
		}
		return digit
	}
	for _, g := range w.Gates[len(w.inputs):] {
		c.Poll()
		w.From(origins[g.Origin])
		if g.Kind == circuit.Sum {
			terms, weights := make([]*ir.Value, len(g.Terms)), make([]int, len(g.Terms))
			for i, term := range g.Terms {
				terms[i], weights[i] = w.value(term.Wire), term.Weight
			}
			w.values[g.Out] = gate.BuildSum(w.Builder, comb.Lincomb, typeOf(isBit[g.Out]), terms, weights, g.Offset)
			continue
		}
		var types []*ir.Type
		for _, table := range g.Tables {
			types = append(types, typeOf(slices.Max(table) <= 1 && !g.Negacyclic))
		}
		copy(w.values[g.Out:], gate.BuildLookup(w.Builder, comb.Lookup, types, []*ir.Value{w.value(g.In)}, g.Lookup))
	}
	for _, wire := range w.Outputs {
		outputs = append(outputs, w.value(wire))
	}
	return outputs
}
