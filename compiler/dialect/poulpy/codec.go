package poulpy

import (
	"cmp"
	"math"
	"slices"

	"fhelab/compiler/boundary"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// Codec is the boundary stage that supplies the module, scratch, keys and constants under the module's
// Params, encrypts arguments and decrypts results.
const Codec = "poulpy"

func init() {
	boundary.DefineCodec(Codec, boundary.Codec{Lower: encryptArguments, Lift: decryptResults, Recognize: recognize})
}

// functionOf finds the function that a stage belongs to, with the stages before it.
func functionOf(m *interp.Machine, s boundary.Stage) (*ir.Op, []boundary.Stage) {
	for _, f := range fn.All(m.Module) {
		if stages, _ := boundary.Stages(f); len(stages) > 0 && fn.Type(f) == s.To && stages[len(stages)-1].From == s.From {
			return f, stages[:len(stages)-1]
		}
	}
	return m.Module.Top, nil
}

func encryptArguments(m *interp.Machine, s boundary.Stage, args []interp.Value) (lowered []interp.Value) {
	f, _ := functionOf(m, s)
	backend := FFT64
	for _, t := range s.To.Inputs() {
		backend = cmp.Or(BackendOf(t), backend)
	}
	p, err := ParamsOf(m.Module, backend)
	if err != nil {
		panic(err)
	}
	r := ring{p.LogN, backend}
	secret := &secretKey{r}
	interp.State[run](m).expose(p.LogN, p.LogQP())
	for _, t := range s.To.Inputs() {
		var value interp.Value
		switch {
		case BackendOf(t) != "":
			value = r
		case t == SecretKey:
			value = secret
		case IsContext(t):
			value = &switchingKey{secret, p.Base2k, p.Dnum * p.KDigit}
		case len(args) == 0:
			panic(f.Errorf("has more arguments than its %s says", boundary.Attr))
		default:
			value, args = args[0], args[1:]
		}
		if IsEncoded(t) {
			encoded := r.encode(f, slotsOf(value), layout{p.LogDelta, p.InputBits, p.Base2k})
			if value = bufferOf(encoded); IsCiphertext(t) {
				value = bufferOf(encoded.encrypted(secret, p.K))
			}
		}
		lowered = append(lowered, value)
	}
	return lowered
}

func decryptResults(m *interp.Machine, s boundary.Stage, results []interp.Value) []interp.Value {
	f, earlier := functionOf(m, s)
	if len(s.From.Results()) != len(results) {
		panic(f.Errorf("has other results than its %s says", boundary.Attr))
	}
	held := make([]*ciphertext, len(results))
	var faults []*diag.Error
	for i, t := range s.To.Results() {
		if !IsEncoded(t) {
			continue
		}
		switch v := results[i].(*num.Tensor).At(0).(type) {
		case *ciphertext:
			held[i] = v
			v.decrypted(f.Body().Last())
		case *plaintext:
			held[i] = &ciphertext{plaintext: *v}
		default:
			panic(Unwritten(f.Body().Last()))
		}
		for _, fault := range held[i].faults {
			if fault != nil && !slices.Contains(faults, fault) {
				faults = append(faults, fault)
			}
		}
	}
	assemble := func(slot func(a *ciphertext, i int) float64) []interp.Value {
		lifted := slices.Clone(results)
		for i, a := range held {
			if a != nil {
				lifted[i] = Numbers(s.From.Results()[i], len(a.slots), func(k int) float64 { return slot(a, k) })
			}
		}
		return lifted
	}
	// A result reads a faulty slot if a flag in that slot comes out of the earlier stages.
	flagged := func(fault *diag.Error) []interp.Value {
		lifted, _ := boundary.Lift(m, f, earlier, assemble(func(a *ciphertext, i int) float64 {
			if fault != nil && a.fault(i) == fault {
				return 1
			}
			return 0
		}))
		return lifted
	}
	for _, fault := range faults {
		if !slices.EqualFunc(flagged(fault), flagged(nil), num.Same) {
			panic(fault)
		}
	}
	return assemble(func(a *ciphertext, i int) float64 { return real(a.slots.at(i)) })
}

// Numbers makes a value of a type of numbers, rounding each to it. A vector of unknown length gets the given one.
func Numbers(t *ir.Type, length int, at func(i int) float64) interp.Value {
	t, shape := t.Stored(), []int{length}
	if !t.IsShaped() || t.IsStatic() {
		shape = t.Shape()
	}
	out := num.New(t.Kind(), shape)
	for i := range out.Len() {
		if elem := t.Elem(); elem.IsFloat() {
			out.Set(i, elem.Format().Round(at(i)))
		} else {
			out.Set(i, num.Wrap(int64(math.Round(at(i))), elem.Width()))
		}
	}
	if !t.IsShaped() {
		return out.At(0)
	}
	return out
}

// recognize takes each ciphertext and plaintext of a function written by hand as a vector of any length.
func recognize(_ *ir.Op, to *ir.Type) (boundary.Stage, bool) {
	if slices.ContainsFunc(to.Results(), IsContext) {
		return boundary.Stage{}, false
	}
	source := func(types []*ir.Type) (out []*ir.Type) {
		for _, t := range types {
			if IsEncoded(t) && t == Buffer(t.Elem()) {
				t = ir.TensorType([]int{ir.Dynamic}, ir.F64)
			}
			if !IsContext(t) {
				out = append(out, t)
			}
		}
		return out
	}
	from := ir.FunctionType(source(to.Inputs()), source(to.Results()))
	return boundary.Stage{From: from}, from != to
}
