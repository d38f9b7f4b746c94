package polynomial

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"

	"fhelab/compiler/boundary"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/dialect/modarith"
	"fhelab/compiler/dialect/rns"
	"fhelab/compiler/dialect/secret"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/compiler/rewrite"
	"fhelab/internal/polyhost"
	"fhelab/internal/rlweparams"
	"fhelab/internal/tape"
)

const loweringDoc = ` to arithmetic on polynomials.
A ciphertext becomes a tensor of RNS polynomials. Keys and encoded plaintexts become arguments, and what
is computed from public values alone is left to the host. Calls and loops on ciphertexts are written
out, so their bounds, conditions and rotation amounts must not depend on an argument.`

func defineLowering(name, what, example string, schemes ...lwe.Scheme) {
	pass.Define(pass.Info{Name: name, Doc: "Lowers " + what + loweringDoc, Example: example}, pass.NoOptions{},
		func(c *pass.Context, m *ir.Module, _ pass.NoOptions) error { return lower(c, m, schemes) })
}

func defineRenaming(dialect, example string) {
	pass.Define(pass.Info{
		Name: dialect + "-to-lwe",
		Doc: "Turns the sums, differences, products and negations of " + dialect + " into those of the lwe dialect, which the schemes share. " +
			"Relinearizations, rotations and changes of level stay; lwe-to-polynomial lowers them too.",
		Example: example,
	}, pass.NoOptions{}, func(_ *pass.Context, m *ir.Module, _ pass.NoOptions) error {
		for op := range m.Top.Walk() {
			if shared := sharedOps[lwe.KindOf(op)]; shared != nil && op.Def.Dialect() == dialect {
				op.Replace(ir.Before(op).Op(shared, op.Operands(), ir.TypesOf(op.Results), op.Attrs...).Results...)
			}
		}
		return nil
	})
}

var sharedOps = map[lwe.Kind]*ir.Def{lwe.Add: lwe.RAdd, lwe.Sub: lwe.RSub, lwe.Mul: lwe.RMul, lwe.Negate: lwe.RNegate,
	lwe.AddPlain: lwe.RAddPlain, lwe.SubPlain: lwe.RSubPlain, lwe.MulPlain: lwe.RMulPlain}

func example(op, message, encoding, kind string) string {
	return fmt.Sprintf(`#ring = #polynomial.ring<coefficientType = !rns.rns<!mod_arith.int<35184372121601 : i64>>, polynomialModulus = <1 + x**4096>>
#message = #polynomial.ring<coefficientType = %s, polynomialModulus = <1 + x**4096>>
!ct = !lwe.lwe_ciphertext<plaintext_space = <ring = #message, encoding = #lwe.%s>, ciphertext_space = <ring = #ring, encryption_type = %s>, key = <>>
func.func @f(%%a: !ct, %%b: !ct) -> !ct {
  %%sum = %s %%a, %%b : (!ct, !ct) -> !ct
  return %%sum : !ct
}`, message, encoding, kind, op)
}

func init() {
	integers := func(op string) string {
		return example(op, "!mod_arith.int<65537 : i64>", "full_crt_packing_encoding<scaling_factor = 0>", "lsb")
	}
	reals := example("ckks.add", "f64", "inverse_canonical_encoding<scaling_factor = 30>", "mix")
	defineLowering("bgv-to-polynomial", "BGV and BFV", integers("bgv.add"), lwe.BGV, lwe.BFV)
	defineLowering("ckks-to-polynomial", "CKKS", reals, lwe.CKKS)
	defineLowering("lwe-to-polynomial", "BGV, BFV and CKKS, in the lwe dialect or their own,", integers("lwe.radd"), lwe.BGV, lwe.BFV, lwe.CKKS)
	defineRenaming("bgv", integers("bgv.add"))
	defineRenaming("ckks", reals)
}

func lower(c *pass.Context, m *ir.Module, schemes []lwe.Scheme) error {
	entries, helpers := chooseFunctions(c, m)
	if len(entries) == 0 {
		return checkNothingSecret(m, schemes[0])
	}
	params := lwe.ParamsOf(entries[0])
	if params == nil {
		return entries[0].Errorf("has ciphertexts without primes").WithHint("give their ring an !rns.rns coefficient type")
	}
	if !slices.Contains(schemes, params.Scheme) {
		return entries[0].Errorf("computes under %s", params.Scheme).WithHint("run --lwe-to-polynomial, which takes any scheme")
	}
	if !coprime(slices.Concat(params.Q, params.P)) {
		return entries[0].Errorf("has parameters whose moduli share a factor").WithHint("use distinct primes in Q and P")
	}
	addSpecialPrime(c, m, params)
	traces := make([]*trace, len(entries))
	for i, f := range entries {
		var err error
		if traces[i], err = record(c, m, f); err != nil {
			return err
		}
	}
	params.Write(m.Top) // the types that told them are about to go
	before := polyhost.NewProgram(m)
	for i, f := range entries {
		if err := rebuild(c, f, traces[i], before); err != nil {
			return err
		}
	}
	for _, f := range helpers {
		f.Erase()
	}
	return nil
}

// addSpecialPrime chooses the prime that key switching needs for a module whose parameters stand only in its
// types, which have no place for one.
func addSpecialPrime(c *pass.Context, m *ir.Module, p *lwe.Params) {
	if m.Top.Attr("bgv.schemeParam") != nil || m.Top.Attr("ckks.schemeParam") != nil || len(p.P) > 0 ||
		!holds(m.Top, lwe.Relinearize) && !holds(m.Top, lwe.Rotate) {
		return
	}
	size := min(bits.Len64(slices.Max(p.Q))+1, rlweparams.MaxPrimeBits)
	if prime, ok := rlweparams.NewPrimes(p.LogN, append(slices.Clone(p.Q), p.T)...).Below(size); ok {
		p.P = []uint64{prime}
		p.Write(m.Top)
		diag.Noticef(c, "the types name no special prime for switching keys, so %d is taken; the keys have %.0f bits, and this ring is secure up to %d",
			prime, math.Ceil(rlweparams.LogProduct(p.Q, p.P)), rlweparams.MaxLogQP(p.LogN))
	}
}

func coprime(moduli []uint64) bool { return modarith.Coprime(rns.TypeOf(moduli...)) }

// chooseFunctions gives the functions to lower, and their helpers, which then live on only in the host's program.
func chooseFunctions(c *pass.Context, m *ir.Module) (entries, helpers []*ir.Op) {
	called, kept := map[*ir.Op]bool{}, map[*ir.Op]bool{}
	var reach func(f *ir.Op, marks map[*ir.Op]bool)
	reach = func(f *ir.Op, marks map[*ir.Op]bool) {
		for op := range f.Walk() {
			if op.Def == fn.Call && !marks[fn.Callee(op)] {
				marks[fn.Callee(op)] = true
				reach(fn.Callee(op), marks)
			}
		}
	}
	for _, f := range fn.All(m) {
		if reach(f, called); !boundary.IsHelper(f) && holds(f, lwe.Decrypt) && holds(f, lwe.Decode) {
			diag.Noticef(c, "@%s decrypts and decodes, which is the host's work, so it stays as it is", fn.Name(f))
			kept[f] = true
			reach(f, kept)
		}
	}
	for _, f := range fn.All(m) {
		switch {
		case kept[f]:
		case called[f] && !fn.IsPublic(f), boundary.IsHelper(f):
			helpers = append(helpers, f)
		case touchesScheme(f):
			entries = append(entries, f)
		default:
			reach(f, kept)
		}
	}
	return entries, slices.DeleteFunc(helpers, func(f *ir.Op) bool { return kept[f] })
}

func holds(f *ir.Op, kind lwe.Kind) bool {
	for op := range f.Walk() {
		if lwe.KindOf(op) == kind {
			return true
		}
	}
	return false
}

// checkNothingSecret refuses a module that has not reached a scheme yet.
func checkNothingSecret(m *ir.Module, scheme lwe.Scheme) error {
	for _, f := range fn.All(m) {
		for i, arg := range f.Body().Args {
			if secret.Is(arg.Type) || fn.ArgAttrs(f, i).Get(secret.Mark) != nil {
				return pass.TooEarly(f, "has secrets that are not ciphertexts yet", "mlir-to-"+strings.ToLower(scheme.String()))
			}
		}
	}
	return nil
}

// rebuild gives a function the body that its trace calls for.
func rebuild(c *pass.Context, f *ir.Op, t *trace, before *polyhost.Program) error {
	scales, err := t.Scales()
	if err != nil {
		return tape.Place(err)
	}
	old, needed := f.Body(), t.needed()
	fresh := fn.New(ir.Before(f), fn.Name(f), nil, nil)
	e := &emitter{
		builder: builder{ir.AtEnd(fresh.Body()), t.Params.N(), map[int]*ir.Value{}, map[*ir.Value][]*ir.Value{}, map[scalarKey]*ir.Value{}},
		trace:   t, scales: scales, values: make([]*ir.Value, len(t.Entries)),
		inputs: map[polyhost.Port]*ir.Value{}, sameSource: map[any]int{}, keyLevels: map[int]int{}, digits: map[*ir.Value][]*ir.Value{},
	}
	for v, entry := range t.Entries {
		if needed[v] && (entry.Op == tape.Relinearize || entry.Op == tape.Rotate && entry.Step != 0) {
			e.keyLevels[entry.Step] = max(e.keyLevels[entry.Step], entry.Level)
		}
	}
	for v, entry := range t.Entries {
		if c.Poll(); needed[v] {
			e.From(cmp.Or(entry.Origin.(tape.Origin).Op, f))
			e.values[v] = e.entry(tape.Value(v))
		}
	}
	e.From(old.Last())
	var results []*ir.Value
	var resultPorts []polyhost.Port
	for _, r := range t.results {
		value, port := e.values[r.value], polyhost.Port{Role: polyhost.Ciphertext, Source: r.index, Level: t.Entries[r.value].Level, Scale: scales[r.value].Scale}
		if r.decrypted {
			value, port.Role = e.decrypt(value), polyhost.Message
		}
		results, resultPorts = append(results, value), append(resultPorts, port)
	}
	e.Op(fn.Return, results, nil)

	if err := polyhost.Push(f, before, e.ports, resultPorts); err != nil {
		return err
	}
	fresh.Attrs = f.Attrs.With("arg_attrs", nil).With("res_attrs", nil)
	f.Erase()
	fn.Retype(fresh)
	fresh.SetAttr("arg_attrs", kindAttrs(e.ports))
	rewrite.EraseDead(fresh)
	return nil
}

func kindAttrs(ports []polyhost.Port) ir.Attr {
	list, marked := make(ir.ArrayAttr, len(ports)), false
	for i, p := range ports {
		var kind ir.Attr
		switch p.Role {
		case polyhost.Message, polyhost.Multiplier:
			kind = ir.StringAttr("plaintext")
		case polyhost.RelinearizationKey, polyhost.RotationKey, polyhost.SecretKey:
			kind = ir.StringAttr("key")
		}
		list[i], marked = ir.Dict(ir.Named(polyhost.KindAttr, kind)), marked || kind != nil
	}
	if !marked {
		return nil
	}
	return list
}
