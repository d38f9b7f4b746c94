package stream

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"fhelab/backends"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/dialect/polynomial"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
)

var _ = backends.DefineTarget(backends.Target{
	Name:     "stream",
	Doc:      "a flat list of polynomial instructions, for an accelerator",
	Language: "text",
	Emit:     emit,
})

func emit(ctx context.Context, m *ir.Module) (string, error) {
	entry, err := eval.FindEntry(m, "")
	if err != nil {
		return "", err
	}
	p, err := compile(ctx, m, entry.Func)
	if err != nil {
		return "", err
	}
	w := &writer{program: p}
	w.linef("# @%s", fn.Name(entry.Func))
	if lwe.ModuleAttr(entry.Func, lwe.InsecureAttr) != nil {
		w.linef("# INSECURE: these parameters are below 128-bit security")
	}
	w.summary()
	w.linef("\nstream 1\ndegree %d\nbuffers %d", p.degree, p.buffers)
	for i, primes := range p.bases {
		w.linef("basis B%d %s", i, numbers(primes))
	}
	w.linef("")
	valueNames := syntax.NameValues(m)
	for _, in := range p.inputs {
		w.linef("input %s %s %s  # %s", w.name(in.operand), typeOf(in.operand), in.kind, valueNames.Of(in.of))
	}
	w.linef("")
	machine := interp.New(ctx, m)
	for _, in := range p.instructions {
		if err := w.instruction(machine, in); err != nil {
			return "", err
		}
	}
	w.linef("")
	for _, out := range p.outputs {
		w.linef("output %s %s", w.name(out), typeOf(out))
	}
	return w.String(), nil
}

type writer struct {
	strings.Builder
	*program
}

func (w *writer) linef(format string, args ...any) { fmt.Fprintf(w, format+"\n", args...) }

func numbers(list []uint64) string { return strings.Trim(fmt.Sprint(list), "[]") }

func (w *writer) name(o operand) string {
	if o.place < len(w.inputs) {
		return "i" + strconv.Itoa(o.place)
	}
	return "p" + strconv.Itoa(o.place-len(w.inputs))
}

func typeOf(o operand) string {
	if o.eval {
		return fmt.Sprintf("B%d eval", o.basis)
	}
	return fmt.Sprintf("B%d coeff", o.basis)
}

func (w *writer) instruction(m *interp.Machine, in instruction) error {
	words := []string{w.name(in.out), typeOf(in.out), "=", names[in.kind]}
	for _, read := range in.in {
		words = append(words, w.name(read))
	}
	switch in.kind {
	case scale:
		words = append(words, numbers(in.factors))
	case slice, automorphism:
		words = append(words, strconv.FormatInt(in.number, 10))
	case constant:
		rows, err := constantRows(m, in.from)
		if err != nil {
			return err
		}
		for _, row := range rows {
			words = append(words, numbers(row))
		}
	}
	w.linef("%s", strings.Join(words, " "))
	return m.Context.Err()
}

// constantRows gives a constant's coefficients by prime, whatever its form, or nil for zero.
func constantRows(m *interp.Machine, op *ir.Op) (rows [][]uint64, err error) {
	if polynomial.IsZero(op.Result()) {
		return nil, nil
	}
	out, err := m.Eval(op, nil)
	if err != nil {
		return nil, err
	}
	err = m.Guard(op.Pos, func() { rows = polynomial.Rows(m, op.Result().Type, out[0]) })
	return rows, err
}

// transforms counts the NTTs and their inverses, one for each prime.
func (p *program) transforms() (count int) {
	for _, in := range p.instructions {
		if in.kind == ntt || in.kind == intt {
			count += len(p.bases[in.out.basis])
		}
	}
	return count
}

func (w *writer) summary() {
	var counts [kinds]int
	for _, in := range w.instructions {
		counts[in.kind]++
	}
	var byKind []string
	for kind, count := range counts {
		if count > 0 {
			byKind = append(byKind, fmt.Sprintf("%s %d", names[kind], count))
		}
	}
	bytes := map[string]int{}
	for _, in := range w.inputs {
		bytes[in.kind] += 8 * w.degree * len(w.bases[in.basis])
	}
	w.linef("# instructions: %d (%s)", len(w.instructions), strings.Join(byKind, ", "))
	w.linef("# NTTs, inverses included, one for each prime: %d", w.transforms())
	w.linef("# peak live polynomials: %d, besides %d inputs", w.buffers, len(w.inputs))
	w.linef("# bytes of keys: %d", bytes["key"])
	w.linef("# bytes of plaintexts: %d", bytes["plaintext"])
}
