package stream_test

import (
	"fmt"
	"strings"

	"fhelab/backends"
	_ "fhelab/backends/stream"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/internal/golden"
	"fhelab/internal/rlweparams"
	_ "fhelab/passes"
)

var sixPasses = []string{"--lwe-to-polynomial", "--convert-elementwise-to-affine", "--convert-polynomial-mul-to-ntt",
	"--canonicalize", "--full-loop-unroll", "--convert-tensor-to-scalars"}

const (
	slots    = 4
	logScale = 40
)

// toyParams has a ring far too small to be secure.
func toyParams(scheme lwe.Scheme, levels, special int) *lwe.Params {
	p := &lwe.Params{Scheme: scheme, LogN: 6, Slots: slots, Insecure: true}
	primes := rlweparams.NewPrimes(p.LogN)
	take := func(q uint64, _ bool) uint64 { return q }
	if p.Q = []uint64{take(primes.Below(58))}; scheme == lwe.CKKS {
		p.LogScale = logScale
	} else {
		p.T = 65537
	}
	for range levels {
		p.Q = append(p.Q, take(primes.Near(logScale)))
	}
	for range special {
		p.P = append(p.P, take(primes.Below(60)))
	}
	return p
}

// writer writes a function of ciphertexts %a and %b and a public vector %w.
type writer struct {
	*lwe.Params
	body   strings.Builder
	values int
}

type ciphertext struct {
	name string
	lwe.State
}

func (w *writer) argument(name string) ciphertext {
	return ciphertext{name, lwe.State{Level: len(w.Q) - 1, Size: 2, LogScale: w.LogScale}}
}

func (w *writer) vectorType() string {
	if w.Scheme == lwe.CKKS {
		return "tensor<4xf64>"
	}
	return "tensor<4xi64>"
}

func (w *writer) line(format string, args ...any) string {
	w.values++
	fmt.Fprintf(&w.body, "%%%d = %s\n", w.values, fmt.Sprintf(format, args...))
	return fmt.Sprintf("%%%d", w.values)
}

// op writes an op in generic form. Its operands are ciphertexts, and pairs of a name and a type.
func (w *writer) op(name, attrs string, result lwe.State, operands ...any) ciphertext {
	var names, types []string
	for _, operand := range operands {
		switch v := operand.(type) {
		case ciphertext:
			names, types = append(names, v.name), append(types, w.Ciphertext(v.State).String())
		case [2]string:
			names, types = append(names, v[0]), append(types, v[1])
		}
	}
	if w.Scheme == lwe.CKKS {
		name = strings.NewReplacer("bgv.rotate_cols", "ckks.rotate", "bgv.modulus_switch", "ckks.rescale", "bgv.", "ckks.").Replace(name)
	}
	return ciphertext{w.line("%q(%s) {%s} : (%s) -> %s", name, strings.Join(names, ", "), attrs, strings.Join(types, ", "), w.Ciphertext(result)), result}
}

func (w *writer) encode(vector string, factor int) [2]string {
	t := w.Plaintext(factor)
	space := t.Body().Nested("plaintext_space")
	return [2]string{w.line("lwe.rlwe_encode %s <encoding = %s, ring = %s> : %s -> %s",
		vector, ir.Text(space.Get("encoding")), ir.Text(space.Get("ring")), w.vectorType(), t), t.String()}
}

func (w *writer) mul(a, b ciphertext) ciphertext {
	return w.op("bgv.mul", "", lwe.State{Level: a.Level, Size: 3, LogScale: a.LogScale + b.LogScale}, a, b)
}

func (w *writer) relinearize(a ciphertext) ciphertext {
	return w.op("bgv.relinearize", "from_basis = array<i32: 0, 1, 2>, to_basis = array<i32: 0, 1>", lwe.State{Level: a.Level, Size: 2, LogScale: a.LogScale}, a)
}

func (w *writer) rotate(a ciphertext, shift int) ciphertext {
	return w.op("bgv.rotate_cols", fmt.Sprintf("static_shift = %d : index", shift), a.State, a)
}

func (w *writer) rescale(a ciphertext) ciphertext {
	return w.op("bgv.modulus_switch", "to_ring = "+ir.Text(w.Ring(a.Level-1)), lwe.State{Level: a.Level - 1, Size: a.Size, LogScale: a.LogScale - w.LogScale}, a)
}

func (w *writer) module(t golden.T, results ...ciphertext) *ir.Module {
	var names, types []string
	for _, c := range results {
		names, types = append(names, c.name), append(types, w.Ciphertext(c.State).String())
	}
	m := golden.Parse(t, fmt.Sprintf("func.func @f(%%a: %s, %%w: %s, %%b: %[1]s) -> (%[3]s) {\n%sreturn %s : %[3]s\n}",
		w.Ciphertext(w.argument("").State), w.vectorType(), strings.Join(types, ", "), &w.body, strings.Join(names, ", "))).Clone()
	w.Write(m.Top)
	return m
}

func evaluate(t golden.T, engine string, m *ir.Module, args []interp.Value) (*eval.Report, error) {
	t.Helper()
	e, err := backends.FindEngine(engine)
	if err != nil {
		t.Fatalf("%v", err)
	}
	entry, err := eval.FindEntry(m, "")
	if err != nil {
		t.Fatalf("%v", err)
	}
	return e.Evaluate(t.Context(), backends.Request{Module: m, Entry: entry, Args: args})
}

func emit(t golden.T, m *ir.Module) (string, error) {
	target, err := backends.FindTarget("stream")
	if err != nil {
		return "", err
	}
	return target.Emit(t.Context(), m)
}
