// Package poulpy lowers the dialect ckks to calls of the Poulpy library.
//
// Poulpy counts bits where CKKS over primes counts levels, so the lowering forgets levels and scales. It
// measures the program, removes its upkeep, finds its matrix products, chooses the bits, and assigns buffers.
package poulpy

import (
	"slices"
	"strings"

	"fhelab/compiler/analysis/noise"
	"fhelab/compiler/boundary"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/dialect/poulpy"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/loops"
	"fhelab/compiler/pass"
	"fhelab/compiler/rewrite"
	"fhelab/passes/internal/bare"
)

type options struct {
	Precision int    `name:"precision" help:"the results' error is to stay below 2^-precision of their size (0: what was asked of the CKKS parameters, or else 17, and up to 22 for large results)"`
	Backend   string `name:"backend" help:"how polynomials are multiplied" choices:"fft64|ntt4x30"`
	LogN      int    `name:"log-n" help:"log2 of the ring's size (0: the fastest that is secure)"`
	Insecure  bool   `name:"insecure" help:"let log-n fall short of 128-bit security"`
}

// Lower is ckks-to-poulpy.
var Lower = pass.Define(pass.Info{
	Name: "ckks-to-poulpy",
	Doc: `Lowers the dialect ckks to the dialect poulpy, and chooses Poulpy's parameters.
Rescales, relinearizations and bootstraps go: a product does the first two itself, and the ciphertexts get the bits
for the whole depth. Each plaintext gets a precision of its own, so an integer costs none. Products with constant
matrices become linear transforms, values become buffers that are used again once they are dead, and loops stay.`,
	Example:      bare.Example("f32"),
	ExampleAfter: []string{"--wrap-generic", "--secret-insert-mgmt-ckks", "--generate-param-ckks", "--secret-to-ckks"},
}, options{Backend: string(poulpy.FFT64)}, lower)

type lowering struct {
	*pass.Context
	options
	module    *ir.Module
	functions []*ir.Op
	slots     int
	measures
	plains    map[*ir.Value]*plain
	constants map[*ir.Value]interp.Value
	params    poulpy.Params
}

func isCiphertext(v *ir.Value) bool { return lwe.IsCiphertext(v.Type) }

func isEncoded(v *ir.Value) bool { return isCiphertext(v) || lwe.IsPlaintext(v.Type) }

func touchesScheme(op *ir.Op) bool {
	return slices.ContainsFunc(op.Results, isEncoded) || slices.ContainsFunc(op.Operands(), isEncoded)
}

func lower(c *pass.Context, m *ir.Module, o options) error {
	l := &lowering{Context: c, options: o, module: m, plains: map[*ir.Value]*plain{}, constants: map[*ir.Value]interp.Value{}}
	if err := l.findFunctions(); err != nil || len(l.functions) == 0 {
		return err
	}
	if err := l.measure(); err != nil {
		return err
	}
	for _, f := range l.functions {
		l.dropUpkeep(f)
		l.findTransforms(f.Body())
		rewrite.EraseDead(f)
	}
	if err := l.chooseParams(); err != nil {
		return err
	}
	for _, f := range l.functions {
		if err := replaceStage(f); err != nil {
			return err
		}
		l.bufferize(f)
		rewrite.EraseDead(f)
	}
	for op := range m.Top.Walk() {
		for _, attr := range op.Attrs {
			if op.Def.Has(ir.SymbolTable) && (strings.HasPrefix(attr.Name, "scheme.") || attr.Name == "ckks.schemeParam" || attr.Name == noise.ReasonsAttr) {
				op.SetAttr(attr.Name, nil)
			}
		}
	}
	l.params.Write(m)
	return nil
}

// findFunctions lists those on ciphertexts, once it has checked that they can be lowered.
func (l *lowering) findFunctions() error {
	for _, f := range fn.All(l.module) {
		if !slices.ContainsFunc(f.Body().Args, isEncoded) && !slices.ContainsFunc(slices.Collect(f.Walk()), touchesScheme) {
			continue
		}
		p := lwe.ParamsOf(f)
		if p == nil || p.Scheme != lwe.CKKS {
			scheme := "CGGI"
			if p != nil {
				scheme = p.Scheme.String()
			}
			return f.Errorf("is a %s program, and Poulpy takes only CKKS; BGV and BFV run on lattigo and stream, and CGGI on tfhe-rs", scheme).
				WithHint("run it with --on lattigo, or compile a program on floats with --mlir-to-ckks")
		}
		for op := range f.Walk() {
			if err := check(op); err != nil {
				return err
			}
		}
		l.functions, l.slots = append(l.functions, f), max(l.slots, p.Slots)
	}
	if len(l.functions) > 0 || l.module.Top.Attr(poulpy.ParamsAttr) != nil {
		return nil
	}
	for op := range l.module.Top.Walk() {
		if op.Def.Dialect() == "poulpy" {
			return nil
		}
	}
	return pass.TooEarly(l.module.Top, "holds no CKKS ciphertexts", "mlir-to-ckks")
}

func check(op *ir.Op) error {
	if op.Def == fn.Func && slices.ContainsFunc(op.Body().Args, func(v *ir.Value) bool { return v.Type.Elem().Body() != nil && !isCiphertext(v) }) {
		return op.Errorf("takes a key or a plaintext, which cannot be lowered to Poulpy").WithHint("pass ciphertexts and numbers, and encode in the function")
	}
	if op.Def.Dialect() == "preprocessing" && touchesScheme(op) {
		return op.Errorf("keeps a plaintext in one of HEIR's tables, which cannot be lowered to Poulpy").
			WithHint("compile the source program here with --mlir-to-ckks, or run this one with --on lattigo")
	}
	if !touchesScheme(op) {
		return nil
	}
	values := append(op.Operands(), op.Results...)
	if slices.ContainsFunc(values, func(v *ir.Value) bool { return isEncoded(v) && v.Type.IsShaped() }) {
		return op.Errorf("has a tensor of ciphertexts, which cannot be lowered to Poulpy").WithHint("compile the source program with --mlir-to-ckks, which keeps them apart")
	}
	_, isLoop := loops.Of(op)
	switch kind := lwe.KindOf(op); {
	case op.Def == fn.Call:
		return pass.TooEarly(op, "passes ciphertexts to a function", "inline")
	case kind == lwe.Other && (isLoop || op.Def == arith.Select || op.Name() == "scf.if" || op.Name() == "affine.if" || op.Def.Has(ir.Terminator)):
		if !slices.ContainsFunc(values, func(v *ir.Value) bool { return lwe.IsPlaintext(v.Type) }) {
			return nil
		}
	case kind != lwe.Other && kind != lwe.Encrypt && kind != lwe.Decrypt && kind != lwe.Decode:
		return nil
	}
	return op.Errorf("cannot be lowered to Poulpy").WithHint("run the program with --on lattigo")
}

// replaceStage puts this dialect's encryption in the place of that of the dialect lwe.
func replaceStage(f *ir.Op) error {
	if err := boundary.Push(f, poulpy.Codec); err != nil {
		return err
	}
	stages, err := boundary.Stages(f)
	at := len(stages) - 2
	if err != nil || at < 0 || stages[at].Codec != lwe.Codec {
		return f.Errorf("does not say how its arguments are encrypted").WithHint("compile the source program again with --mlir-to-ckks")
	}
	list := f.Attr(boundary.Attr).(ir.ArrayAttr)
	f.SetAttr(boundary.Attr, append(slices.Clone(list[:at]), list[at+1].(ir.DictAttr).With("from", stages[at].From)))
	return nil
}
