package boolean

import (
	"slices"

	"fhelab/compiler/boundary"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/cggi"
	"fhelab/compiler/dialect/comb"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/dialect/secret"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/internal/gate"
	"fhelab/internal/word/trace"
	"fhelab/passes/internal/bitwise"
)

var _ = pass.Define(pass.Info{
	Name:    "comb-to-cggi",
	Aliases: []string{"secret-to-cggi"},
	Doc: `Turns the comb ops on secrets into cggi ops, and removes what is left of secret.
A secret integer of n bits becomes a tensor of n ciphertexts, lowest bit first, and a tensor of them gets a last
dimension of n. A secret i1 is one ciphertext. Loops stay loops.`,
	Example:      adderExample,
	ExampleAfter: []string{"--wrap-generic", "--booleanize"},
}, pass.NoOptions{}, func(c *pass.Context, m *ir.Module, _ pass.NoOptions) error {
	if err := bitwise.CheckWrapped(m); err != nil {
		return err
	}
	for op := range m.Top.Walk() {
		if op.Def != fn.Func {
			continue
		}
		if t := fn.Type(op); slices.ContainsFunc(slices.Concat(t.Inputs(), t.Results()), secret.Is) {
			if op.Body().Empty() {
				return op.Errorf("takes or gives secrets and has no body, so it cannot become a circuit")
			}
			if err := boundary.Push(op, cggi.BitsCodec); err != nil {
				return err
			}
		}
	}
	e := &encrypter{c, map[*ir.Value]*ir.Value{}, bitwise.Constants(c, m)}
	for _, f := range fn.All(m) {
		e.block(f.Body())
		fn.Retype(f)
	}
	return nil
})

// An encrypter rewrites in place. Secret types become ciphertexts' as their values are reached.
type encrypter struct {
	*pass.Context
	trivial  map[*ir.Value]*ir.Value // of public bits, within one generic
	constant func(*ir.Value) interp.Value
}

func encryptedType(op *ir.Op, t *ir.Type) *ir.Type {
	t = secret.Unwrap(t)
	trace.Width(op, t)
	return bitwise.Type(t, cggi.Ciphertext())
}

func retypeSecrets(op *ir.Op, values []*ir.Value) {
	for _, v := range values {
		if secret.Is(v.Type) {
			v.Type = encryptedType(op, v.Type)
		}
	}
}

func (e *encrypter) block(block *ir.Block) {
	retypeSecrets(block.Parent(), block.Args)
	for _, op := range slices.Collect(block.Ops()) {
		e.Poll()
		switch {
		case op.Def == secret.Generic:
			e.generic(op)
		case op.Def == secret.Conceal:
			clear(e.trivial)
			op.Replace(e.encrypt(bitwise.NewReader(ir.Before(op)), op, op.Operand(0)))
		case op.Def == secret.Cast:
			op.Replace(reshape(ir.Before(op), op.Operand(0), encryptedType(op, op.Result().Type)))
		case op.Def == secret.Separator:
			op.Erase()
		case op.Def.Dialect() == "secret":
			panic(op.Errorf("cannot be done by a server, which has no secret key").WithHint("return the secret instead"))
		default:
			for _, region := range op.Regions {
				e.block(region)
			}
			retypeSecrets(op, op.Results)
		}
	}
}

func reshape(b *ir.Builder, v *ir.Value, t *ir.Type) *ir.Value {
	switch {
	case v.Type == t:
		return v
	case v.Type.IsShaped() && t.IsShaped():
		return tensor.NewReshape(b, v, t.Shape()...)
	}
	return bitwise.Collect(b, t, []*ir.Value{bitwise.NewReader(b).Element(v, 0)})
}

// encrypt gives the bits of a value as ciphertexts; those of a public one are trivial.
func (e *encrypter) encrypt(r *bitwise.Reader, op *ir.Op, v *ir.Value) *ir.Value {
	if gate.Encrypted(v.Type) {
		return v
	}
	t := encryptedType(op, v.Type)
	if v.DefinedBy(tensor.Empty) != nil {
		return r.Value(tensor.Empty, t)
	}
	// A tensor that loops fill with biases would otherwise take three ops for each bit.
	if v.Type.IsTensor() && v.Constant() == nil && e.constant(v) != nil {
		v = arith.Const(r.Builder, v.Type, e.constant(v))
	}
	bits := make([]*ir.Value, gate.Count(t))
	for i := range bits {
		e.Poll()
		bit := r.PublicBit(v, i)
		if e.trivial[bit] == nil {
			plain := r.Op(lwe.EncodeDigit, []*ir.Value{bit}, []*ir.Type{cggi.Plaintext()},
				ir.Named("plaintext_bits", ir.IntAttr(gate.Bits, ir.Index)))
			e.trivial[bit] = r.Value(lwe.TrivialEncrypt, cggi.Ciphertext(), plain.Result())
		}
		bits[i] = e.trivial[bit]
	}
	return bitwise.Collect(r.Builder, t, bits)
}

// generic writes the ciphertext counterpart of each op in front of the generic, and erases it.
func (e *encrypter) generic(generic *ir.Op) {
	clear(e.trivial)
	body, r, mapping := generic.Body(), bitwise.NewReader(ir.Before(generic)), ir.Mapping{}
	mapping.Bind(body.Args, generic.Operands())
	for op := range body.Ops() {
		e.Poll()
		if r.From(op); op == body.Last() {
			break
		}
		hidden := slices.ContainsFunc(bitwise.Captures(op), func(v *ir.Value) bool { return gate.Encrypted(mapping.Of(v).Type) })
		if hidden || op.Def.Dialect() == "comb" {
			mapping.Bind(op.Results, e.lower(r, op, mapping.All(op.Operands())))
		} else {
			r.Clone(op, mapping)
		}
	}
	results := mapping.All(body.Last().Operands())
	for i, v := range results {
		if results[i] = e.encrypt(r, generic, v); results[i].Type != encryptedType(generic, generic.Results[i].Type) {
			panic(generic.Errorf("gives a digit of a circuit where bits belong").WithHint("split it into bits with comb.lookup"))
		}
		generic.Results[i].Type = results[i].Type
	}
	generic.Replace(results...)
}

var twoInputGates = map[*ir.Def][2]*ir.Def{
	comb.And: {cggi.And, cggi.And}, comb.Or: {cggi.Or, cggi.Or}, comb.Xor: {cggi.Xor, cggi.Xor},
	comb.Nand: {cggi.And, cggi.Nand}, comb.Nor: {cggi.Or, cggi.Nor}, comb.Xnor: {cggi.Xor, cggi.Xnor},
	arith.AndI: {cggi.And, cggi.And}, arith.OrI: {cggi.Or, cggi.Or}, arith.XOrI: {cggi.Xor, cggi.Xor},
}

func notACircuit(op *ir.Op) error {
	return pass.TooEarly(op, "computes on secrets and is not a gate on bits", "booleanize")
}

func (e *encrypter) lower(r *bitwise.Reader, op *ir.Op, in []*ir.Value) []*ir.Value {
	ct := cggi.Ciphertext()
	if op.Def == comb.Lincomb || op.Def == comb.Lookup {
		if slices.ContainsFunc(in, func(v *ir.Value) bool { return v.Type.IsShaped() }) {
			panic(op.Errorf("takes a whole secret integer where a bit or digit belongs").WithHint("split it with secret.cast"))
		}
		def := cggi.Lincomb
		if op.Def == comb.Lookup {
			if def = cggi.Lookup; !gate.Encrypted(in[0].Type) {
				in[0] = gate.BuildSum(r.Builder, cggi.Lincomb, ct, in[:1], []int{1}, 0)
			}
		}
		return r.Create(ir.State{Def: def, Operands: in, Results: slices.Repeat([]*ir.Type{ct}, len(op.Results)), Attrs: op.Attrs}).Results
	}
	if op.Def.Dialect() == "tensor" {
		return []*ir.Value{e.move(r, op, in)}
	}
	if len(op.Results) != 1 || slices.ContainsFunc(slices.Concat(op.Operands(), op.Results), func(v *ir.Value) bool { return v.Type != ir.I1 }) {
		panic(notACircuit(op))
	}
	for i, v := range in {
		in[i] = e.encrypt(r, op, v)
	}
	pair, isGate := twoInputGates[op.Def]
	switch {
	case op.Def == comb.TruthTable:
		return []*ir.Value{e.table(r, op, in, 0)}
	case op.Def == comb.Mux || op.Def == arith.Select:
		return []*ir.Value{lut(r, in, 0b11001010)}
	case op.Def == comb.Inv, isGate && len(in) == 1 && pair[0] != pair[1]:
		return []*ir.Value{r.Value(cggi.Not, ct, in[0])}
	case !isGate:
		panic(notACircuit(op))
	}
	for i := 1; i < len(in); i++ {
		in[0] = r.Value(pair[i/(len(in)-1)], ct, in[0], in[i])
	}
	return in[:1]
}

func lut(r *bitwise.Reader, in []*ir.Value, truth int64) *ir.Value {
	def := []*ir.Def{cggi.ProgrammableBootstrap, cggi.Lut2, cggi.Lut3, cggi.Lut4}[len(in)-1]
	return r.Op(def, in, []*ir.Type{cggi.Ciphertext()}, ir.Named("lookup_table", ir.IntAttr(truth, ir.Integer("ui", 1<<len(in))))).Result()
}

// table reads the part of a truth table that starts at an offset. One of over four inputs is read by halves.
func (e *encrypter) table(r *bitwise.Reader, op *ir.Op, in []*ir.Value, offset int) *ir.Value {
	switch whole := comb.Truth(op); {
	case len(in) == 0:
		return e.encrypt(r, op, r.Number(ir.I1, int64(whole.Bit(0))))
	case len(in) <= 4:
		var truth int64
		for i := range 1 << len(in) {
			truth |= int64(whole.Bit(offset+i)) << i
		}
		return lut(r, in, truth)
	}
	return lut(r, []*ir.Value{in[0], e.table(r, op, in[1:], offset+1<<(len(in)-1)), e.table(r, op, in[1:], offset)}, 0b11001010)
}

// move lowers an op that only moves elements; each takes its bits along.
func (e *encrypter) move(r *bitwise.Reader, op *ir.Op, in []*ir.Value) *ir.Value {
	data := map[*ir.Def]int{tensor.Insert: 2, tensor.InsertSlice: 2, tensor.FromElements: len(in), tensor.Concat: len(in)}[op.Def]
	data = max(data, 1)
	if len(op.Regions) > 0 || op.Def == tensor.Dim || op.Def == tensor.Rank || op.Def == tensor.Empty ||
		slices.ContainsFunc(in[data:], func(v *ir.Value) bool { return gate.Encrypted(v.Type) }) {
		panic(notACircuit(op))
	}
	for i := range data {
		if in[i] = e.encrypt(r, op, in[i]); in[i].Type != encryptedType(op, op.Operand(i).Type) {
			panic(op.Errorf("stores a digit of a circuit where bits belong").WithHint("split it into bits with comb.lookup"))
		}
	}
	t, width := encryptedType(op, op.Result().Type), gate.Width(op.Result().Type)
	switch {
	case tensor.IsReshape(op):
		return reshape(r.Builder, in[0], t)
	case width == 1 || op.Def == tensor.Concat:
		return r.Create(ir.State{Def: op.Def, Operands: in, Results: []*ir.Type{t}, Attrs: op.Attrs}).Result()
	case op.Def == tensor.Extract || op.Def == tensor.ExtractSlice:
		return tensor.NewExtractSlice(r.Builder, in[0], bitSlice(op, in, data, width), t.Shape())
	case op.Def == tensor.Insert || op.Def == tensor.InsertSlice:
		return tensor.NewInsertSlice(r.Builder, in[0], in[1], bitSlice(op, in, data, width))
	case op.Def != tensor.FromElements && op.Def != tensor.Splat:
		panic(notACircuit(op))
	}
	bits := make([]*ir.Value, t.Len())
	for i := range bits {
		bits[i] = r.Element(in[i/width%data], i%width)
	}
	return bitwise.Collect(r.Builder, t, bits)
}

// bitSlice is the element or slice that op names, with all bits of each element.
func bitSlice(op *ir.Op, in []*ir.Value, data, width int) (s tensor.Slice) {
	if op.Def == tensor.Extract || op.Def == tensor.Insert {
		for _, index := range in[data:] {
			s.Offsets = append(s.Offsets, tensor.Mixed{Value: index})
		}
		s = tensor.Block(s.Offsets, slices.Repeat([]int{1}, len(s.Offsets))...)
	} else {
		s = tensor.SliceOf(op)
		mapping := ir.Mapping{}
		mapping.Bind(op.Operands(), in)
		for _, list := range [][]tensor.Mixed{s.Offsets, s.Sizes, s.Strides} {
			for i := range list {
				list[i].Value = mapping.Of(list[i].Value)
			}
		}
	}
	return tensor.Slice{
		Offsets: slices.Concat(s.Offsets, tensor.Statics(0)),
		Sizes:   slices.Concat(s.Sizes, tensor.Statics(width)),
		Strides: slices.Concat(s.Strides, tensor.Statics(1)),
	}
}
