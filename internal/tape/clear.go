package tape

import (
	"math/bits"
	"slices"

	"fhelab/internal/rlwekit"
)

// Twins returns the cleartext twins of some entries. It shows visit every entry's
// on the way, and stops at its first error.
func (t *Tape) Twins(wanted []Value, visit func(v Value, twin rlwekit.Vector) error) ([]rlwekit.Vector, error) {
	lastUse := make([]int, len(t.Entries))
	for i := range t.Entries {
		for _, operand := range t.Entries[i].Operands() {
			lastUse[operand] = i
		}
	}
	for _, v := range wanted {
		lastUse[v] = len(t.Entries)
	}
	twins := make([]rlwekit.Vector, len(t.Entries))
	for i := range t.Entries {
		var operands [2]rlwekit.Vector
		for k, operand := range t.Entries[i].Operands() {
			operands[k] = twins[operand]
		}
		twins[i] = t.Clear(Value(i), operands[0], operands[1])
		if err := visit(Value(i), twins[i]); err != nil {
			return nil, err
		}
		for _, operand := range t.Entries[i].Operands() {
			if lastUse[operand] == i {
				twins[operand] = rlwekit.Vector{}
			}
		}
	}
	out := make([]rlwekit.Vector, len(wanted))
	for i, v := range wanted {
		out[i] = twins[v]
	}
	return out, nil
}

// Clear returns what entry v holds, given what its operands hold: its cleartext
// twin. Integers are taken modulo the plaintext modulus and centred on zero.
func (t *Tape) Clear(v Value, a, b rlwekit.Vector) rlwekit.Vector {
	e := &t.Entries[v]
	if e.Plain != nil {
		b = e.Plain.Vector
	}
	if t.Params.Scheme == rlwekit.CKKS {
		return rlwekit.Vector{Reals: apply(e, a.Reals, b.Reals, func(x, y float64) float64 { return x * y })}
	}
	modulus := t.Params.T
	centre := func(xs []int64) []int64 {
		out := make([]int64, len(xs))
		for i, x := range xs {
			out[i] = rlwekit.Centre(rlwekit.Residue(x, modulus), modulus)
		}
		return out
	}
	if e.Plain != nil {
		b.Ints = centre(b.Ints)
	}
	return rlwekit.Vector{Ints: centre(apply(e, a.Ints, b.Ints, func(x, y int64) int64 {
		high, low := bits.Mul64(rlwekit.Residue(x, modulus), rlwekit.Residue(y, modulus))
		return int64(bits.Rem64(high, low, modulus))
	}))}
}

func apply[T int64 | float64](e *Entry, a, b []T, mul func(x, y T) T) []T {
	var slot func(i int) T
	switch e.Op {
	case Encrypt, Trivial:
		return b
	case Rotate:
		return slices.Concat(a[e.Step:], a[:e.Step])
	case Add, AddPlain:
		slot = func(i int) T { return a[i] + b[i] }
	case Sub, SubPlain:
		slot = func(i int) T { return a[i] - b[i] }
	case Mul, MulPlain:
		slot = func(i int) T { return mul(a[i], b[i]) }
	case Negate:
		slot = func(i int) T { return -a[i] }
	default:
		return a
	}
	out := make([]T, len(a))
	for i := range out {
		out[i] = slot(i)
	}
	return out
}
