package tape

import (
	"math/bits"
	"slices"

	"fhelab/internal/rlwekit"
)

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
