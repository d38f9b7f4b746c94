package boolean

import (
	"slices"

	"fhelab/compiler/analysis/bootstraps"
	"fhelab/compiler/boundary"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/tfherust"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/internal/circuit"
	"fhelab/internal/gate"
	"fhelab/passes/internal/bitwise"
)

var _ = pass.Define(pass.Info{
	Name: "cggi-verify-bootstraps",
	Doc: `Proves that every bootstrap reads its table in range, at a noise level of at most 15.
That is what tfhe-rs needs for a failure rate of 2^-128, and no encrypted test can show it. Encrypted arguments are
taken as fresh encryptions of bits. The error names the first op that cannot be proven; %noise shows the figures.`,
	Example:      adderExample,
	ExampleAfter: []string{"--wrap-generic", "--booleanize", "--comb-to-cggi"},
	OnlyChecks:   true,
}, pass.NoOptions{}, func(c *pass.Context, m *ir.Module, _ pass.NoOptions) error {
	if err := checkEncrypted(m); err != nil {
		return err
	}
	_, err := bootstraps.Prove(c, m)
	return err
})

func checkEncrypted(m *ir.Module) error {
	if generics := bitwise.Generics(m); len(generics) > 0 {
		return pass.TooEarly(generics[0], "is not in the cggi dialect yet", "mlir-to-cggi")
	}
	if !bootstraps.Applies(m) {
		return pass.TooEarly(m.Top, "holds no CGGI ciphertexts", "mlir-to-cggi")
	}
	return nil
}

var _ = pass.Define(pass.Info{
	Name: "cggi-to-tfhe-rust",
	Doc: `Turns cggi ops into sums and bootstraps of the shortint API of tfhe-rs.
Each function on ciphertexts gets the server key as its first argument. The ops on whole integers, such as cggi.mul,
are refused: compile the integer program with --mlir-to-cggi instead.`,
	Example:      adderExample,
	ExampleAfter: []string{"--wrap-generic", "--booleanize", "--comb-to-cggi"},
}, pass.NoOptions{}, func(c *pass.Context, m *ir.Module, _ pass.NoOptions) error {
	if err := checkEncrypted(m); err != nil {
		return err
	}
	keys := map[*ir.Op]*ir.Value{}
	functions := fn.All(m)
	for _, f := range functions {
		if slices.Contains(fn.Type(f).Inputs(), tfherust.ServerKey) {
			continue
		}
		if err := boundary.Push(f, tfherust.KeyCodec); err != nil {
			return err
		}
		keys[f] = addKey(f)
	}
	for _, f := range functions {
		if keys[f] != nil {
			lowerToRust(c, f, keys)
			fn.Retype(f)
		}
	}
	return nil
})

func addKey(f *ir.Op) *ir.Value {
	body, old := f.Body(), slices.Clone(f.Body().Args)
	key := body.AddArg(tfherust.ServerKey)
	key.Name = "key"
	for _, arg := range old {
		moved := body.AddArg(arg.Type)
		moved.Name = arg.Name
		arg.ReplaceUses(moved)
	}
	body.RemoveArgs(func(i int) bool { return i < len(old) })
	return key
}

func isLWE(v *ir.Value) bool {
	return v.Type.Elem().Is("lwe.lwe_ciphertext") || v.Type.Elem().Is("lwe.lwe_plaintext")
}

func lowerToRust(c *pass.Context, f *ir.Op, keys map[*ir.Op]*ir.Value) {
	retype := func(op *ir.Op, values []*ir.Value) {
		for _, v := range values {
			if !isLWE(v) {
				continue
			}
			if width := gate.Width(v.Type); width == 0 || width > gate.Bits {
				panic(op.Errorf("has ciphertexts of more than %d values, which the shortint API lacks", circuit.Room).
					WithHint("write the program with arith on secrets, and run --mlir-to-cggi"))
			}
			v.Type = v.Type.WithElem(tfherust.Shortint)
		}
	}
	for _, op := range slices.Collect(f.Walk()) {
		c.Poll()
		for _, region := range op.Regions {
			retype(op, region.Args)
		}
		if op.Def == fn.Call && keys[fn.Callee(op)] != nil {
			op.SetOperands(slices.Insert(op.Operands(), 0, keys[f]))
		}
		if dialect := op.Def.Dialect(); dialect == "cggi" || dialect == "lwe" {
			results := lowerGate(op, keys[f])
			retype(op, op.Results)
			op.Replace(results...)
		} else {
			retype(op, op.Results)
		}
	}
}

func lowerGate(op *ir.Op, key *ir.Value) []*ir.Value {
	if _, ok := gate.Of(op, 0); !ok || !isLWE(op.Result()) {
		panic(op.Errorf("is not made of sums and bootstraps of at most %d values", circuit.Room).
			WithHint("write the program with arith on secrets, and run --mlir-to-cggi"))
	}
	r, elements := bitwise.NewReader(ir.Before(op)), make([][]*ir.Value, len(op.Results))
	for element := range gate.Count(op.Result().Type) {
		view, ok := gate.Of(op, element)
		if !ok {
			panic(op.Errorf("has no table for element %d", element))
		}
		operands, weights := []*ir.Value{key}, []int{}
		for i, weight := range view.Weights {
			if weight != 0 {
				operands, weights = append(operands, r.Element(op.Operand(i), element)), append(weights, weight)
			}
		}
		sum := operands[len(operands)-1]
		if !slices.Equal(weights, []int{1}) || view.Offset != 0 || sum.Type != tfherust.Shortint {
			sum = gate.BuildSum(r.Builder, tfherust.Lincomb, tfherust.Shortint, operands, weights, view.Offset)
		}
		made := []*ir.Value{sum}
		if view.Tables != nil {
			made = nil
			for tables := range slices.Chunk(view.Tables, circuit.Room/len(view.Tables[0])) {
				made = append(made, gate.BuildLookup(r.Builder, tfherust.Lookup, slices.Repeat([]*ir.Type{tfherust.Shortint}, len(tables)),
					[]*ir.Value{key, sum}, circuit.Lookup{Tables: tables, Negacyclic: view.Negacyclic})...)
			}
		}
		for i, v := range made {
			elements[i] = append(elements[i], v)
		}
	}
	results := make([]*ir.Value, len(elements))
	for i, result := range op.Results {
		results[i] = bitwise.Collect(r.Builder, result.Type.WithElem(tfherust.Shortint), elements[i])
	}
	return results
}
