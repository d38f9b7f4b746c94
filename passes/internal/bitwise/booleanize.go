// Package bitwise does what all booleanizers share: it finds the integer graph of each secret.generic, and puts
// a circuit on bits in the generic's place.
package bitwise

import (
	"slices"
	"sync"

	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/comb"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/secret"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/internal/gate"
	"fhelab/internal/word"
	"fhelab/internal/word/trace"
)

// A Synthesizer makes the circuit of one generic, from its graph and the elements of its results.
type Synthesizer func(generic *ir.Op, t *trace.Tracer, results []word.Word) (Writer, error)

// A Writer inserts a circuit, and gives the bits of the results as i1 values. Input counts through the bits
// of the graph's inputs. In both, each word has its lowest bit first.
type Writer func(b *ir.Builder, input func(bit int) *ir.Value) []*ir.Value

// Booleanize replaces each generic that is not a circuit yet, and does more than access elements at public positions.
func Booleanize(c *pass.Context, m *ir.Module, synthesize Synthesizer) error {
	if err := CheckWrapped(m); err != nil {
		return err
	}
	k, machine := newConstants(c, m), interp.New(c, m)
	splitIndexing(c, m, k)
	for _, generic := range Generics(m) {
		if isCircuit(generic) || onlyIndexes(generic, k) {
			continue
		}
		b := &booleanizer{generic: yieldingBuffers(generic), constants: k, outside: map[*ir.Value]interp.Value{}}
		results, err := b.trace(machine)
		if err != nil {
			return err
		}
		diag.Progressf(c, "booleanizing %d integer ops", len(b.Nodes))
		write, err := synthesize(b.generic, &b.Tracer, results)
		if err != nil {
			return diag.At(generic.Pos, err)
		}
		b.replace(write)
	}
	dropSpentConstants(m, k)
	return nil
}

// CheckWrapped fails unless the module's secrets have secret types.
func CheckWrapped(m *ir.Module) error {
	found := false
	for _, f := range fn.All(m) {
		for i, arg := range f.Body().Args {
			if found = found || secret.Is(arg.Type); fn.ArgAttrs(f, i).Get(secret.Mark) != nil && !secret.Is(arg.Type) && !gate.Encrypted(arg.Type) {
				return pass.TooEarly(f, "has secret arguments that are not wrapped in secret types yet", "wrap-generic")
			}
			found = found || gate.Encrypted(arg.Type)
		}
	}
	if !found && len(Generics(m)) == 0 {
		return diag.Errorf(m.Top.Pos, "nothing in this module is secret").WithHint("mark arguments {secret.secret}, or run --secretize to mark them all")
	}
	return nil
}

// isCircuit reports whether a generic holds gates, and nothing else that computes.
func isCircuit(generic *ir.Op) (gates bool) {
	for op := range generic.Body().Ops() {
		switch {
		case op.Def == comb.Lincomb || op.Def == comb.Lookup:
			return true
		case slices.Contains([]*ir.Def{comb.TruthTable, comb.And, comb.Or, comb.Xor, comb.Nand, comb.Nor, comb.Xnor, comb.Inv}, op.Def) &&
			op.Result().Type == ir.I1:
			gates = true
		case op.Def != arith.Constant && op.Def != secret.Yield && (op.Def.Dialect() != "tensor" || gate.Width(op.Result().Type) != 1):
			return false
		}
	}
	return gates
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

// yieldingBuffers makes a generic give back each memref argument that it takes and that its function returns,
// since the circuit writes only to its own copy.
func yieldingBuffers(generic *ir.Op) *ir.Op {
	exit := generic.Block().Last()
	var returned []int
	for i, v := range generic.Operands() {
		if exit.Def == fn.Return && v.Type.Stored().IsMemRef() && slices.Contains(exit.Operands(), v) {
			returned = append(returned, i)
		}
	}
	if returned == nil {
		return generic
	}
	made := secret.NewGeneric(ir.Before(generic), generic.Operands(), func(b *ir.Builder, args []*ir.Value) []*ir.Value {
		body, mapping := generic.Body(), ir.Mapping{}
		mapping.Bind(body.Args, args)
		for op := body.First(); op != body.Last(); op = op.Next() {
			b.Clone(op, mapping)
		}
		results := mapping.All(body.Last().Operands())
		for _, i := range returned {
			results = append(results, args[i])
		}
		return results
	})
	for k, i := range returned {
		for j, v := range exit.Operands() {
			if v == made.Operand(i) {
				exit.SetOperand(j, made.Results[len(generic.Results)+k])
			}
		}
	}
	generic.Replace(made.Results[:len(generic.Results)]...)
	return made
}

// A booleanizer replaces one generic.
type booleanizer struct {
	trace.Tracer
	generic   *ir.Op
	constants *constants
	outside   map[*ir.Value]interp.Value
	// sources are the secret operands and the public values that the graph's inputs come from, in order.
	sources []*ir.Value
}

// checkOwn fails if a memref is also used outside the generic, since the circuit only has a copy of it.
func (b *booleanizer) checkOwn(v *ir.Value) {
	if !v.Type.Stored().IsMemRef() {
		return
	}
	given := v.Op() == b.generic
	shared := !given && v.Op() != nil || b.generic.Parent().Def != fn.Func
	for use := range v.Uses() {
		shared = shared || given && use.Op.Def != fn.Return || !given && use.Op.AncestorIn(b.generic.Block()) != b.generic
	}
	if shared {
		panic(b.generic.Errorf("shares a memref with other ops, which a circuit cannot").
			WithHint("use tensors, or keep all uses of the memref in one generic by leaving out keep-loops"))
	}
}

func (b *booleanizer) input(v *ir.Value) interp.Value {
	b.checkOwn(v)
	b.sources = append(b.sources, v)
	return b.Inputs(b.firstReader(v), v.Type)
}

// firstReader is the op to blame if v cannot be an input.
func (b *booleanizer) firstReader(v *ir.Value) *ir.Op {
	if t := v.Type.Stored().Elem(); t.IsInt() {
		return b.generic
	}
	if i := slices.Index(b.generic.Operands(), v); i >= 0 {
		v = b.generic.Body().Args[i]
	}
	for op := range b.generic.Walk() {
		if slices.Contains(op.Operands(), v) {
			return op
		}
	}
	return b.generic
}

// public gives a value from outside the generic. Of one that was widened, only the narrow bits are inputs.
func (b *booleanizer) public(v *ir.Value) interp.Value {
	if value := b.constants.of(v); value != nil {
		return value
	}
	if b.outside[v] != nil {
		return b.outside[v]
	}
	if op := v.Op(); op != nil && (op.Def == arith.ExtSI || op.Def == arith.ExtUI) && gate.Width(v.Type) <= 64 && b.constants.of(op.Operand(0)) == nil {
		narrow, width := b.public(op.Operand(0)), trace.Width(op, v.Type)
		b.outside[v] = trace.Assemble(v.Type, func(i int) interp.Value {
			return b.Resize(trace.ElementAt(narrow, i).(word.Word), width, op.Def == arith.ExtSI)
		})
	} else {
		b.outside[v] = b.input(v)
	}
	return b.outside[v]
}

func (b *booleanizer) trace(machine *interp.Machine) (results []word.Word, err error) {
	generic := b.generic
	in := make([]interp.Value, generic.NumOperands())
	for i, v := range generic.Operands() {
		if in[i] = int64(0); generic.Body().Args[i].Used() {
			in[i] = b.input(v)
		}
	}
	for v := range generic.Captures() {
		machine.Bind(v, b.public(v))
	}
	b.Attach(machine, generic)
	out, err := machine.Eval(generic, in)
	if err != nil {
		return nil, err
	}
	for i := range out {
		b.checkOwn(generic.Results[i])
		results = append(results, b.Words(generic, out[i], generic.Results[i].Type)...)
	}
	return results, b.CheckUnwritten(generic)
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
func (b *booleanizer) replace(write Writer) {
	outer := NewReader(ir.Before(b.generic))
	var operands []*ir.Value
	for _, v := range b.sources {
		if secret.Is(v.Type) {
			operands = append(operands, castTo(outer.Builder, v, secret.TypeOf(Type(secret.Unwrap(v.Type), ir.I1))))
		}
	}
	made := secret.NewGeneric(outer.Builder, operands, func(inside *ir.Builder, args []*ir.Value) []*ir.Value {
		inner := NewReader(inside)
		var inputs []func() *ir.Value
		for _, v := range b.sources {
			from, source := outer.PublicBit, v
			if secret.Is(v.Type) {
				from, source, args = inner.Element, args[0], args[1:]
			}
			for i := range gate.Count(v.Type.Stored()) * gate.Width(v.Type) {
				inputs = append(inputs, sync.OnceValue(func() *ir.Value { return from(source, i) }))
			}
		}
		bits := write(inside, func(bit int) *ir.Value { return inputs[bit]() })
		inside.From(b.generic)
		var results []*ir.Value
		for _, result := range b.generic.Results {
			t := Type(secret.Unwrap(result.Type), ir.I1)
			results, bits = append(results, Collect(inside, t, bits[:gate.Count(t)])), bits[gate.Count(t):]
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
