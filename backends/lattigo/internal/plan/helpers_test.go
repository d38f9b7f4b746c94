package plan

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"fhelab/internal/rlwekit"
	"fhelab/internal/rlweparams"
	"fhelab/internal/tape"
)

// toy returns insecure parameters with primes of the given widths.
func toy(scheme rlwekit.Scheme, logN, slots int, q, p []int) rlwekit.Params {
	params := rlwekit.Params{Scheme: scheme, LogN: logN, Slots: slots, Insecure: true, LogScale: q[len(q)-1]}
	if scheme != rlwekit.CKKS {
		params.T = 65537
	}
	primes := rlweparams.NewPrimes(logN)
	for _, width := range q {
		prime, _ := primes.Near(width)
		params.Q = append(params.Q, prime)
	}
	for _, width := range p {
		prime, _ := primes.Below(width)
		params.P = append(params.P, prime)
	}
	return params
}

func reals(xs ...float64) *tape.Plaintext { return tape.NewPlaintext(rlwekit.Vector{Reals: xs}) }
func ints(xs ...int64) *tape.Plaintext    { return tape.NewPlaintext(rlwekit.Vector{Ints: xs}) }

func randomVector(r *rand.Rand, p rlwekit.Params) *tape.Plaintext {
	var v rlwekit.Vector
	for range p.Slots {
		if p.Scheme == rlwekit.CKKS {
			v.Reals = append(v.Reals, 2*r.Float64()-1)
		} else {
			v.Ints = append(v.Ints, r.Int64N(int64(p.T))-int64(p.T/2))
		}
	}
	return tape.NewPlaintext(v)
}

func must[T any](x T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return x
	}
}

func newSession(t testing.TB, p rlwekit.Params) *Session {
	return must(NewSession(t.Context(), p, false))(t)
}

// ready returns a program that can be evaluated.
func ready(t testing.TB, s *Session, tp *tape.Tape, measure bool, outputs ...tape.Value) *Program {
	t.Helper()
	p := must(s.Compile(t.Context(), tp, outputs, measure))(t)
	must(p.Prepare(t.Context(), nil))(t)
	if err := p.Encrypt(t.Context()); err != nil {
		t.Fatal(err)
	}
	return p
}

func results(t testing.TB, p *Program) []rlwekit.Vector {
	t.Helper()
	must(p.Evaluate(t.Context(), 0, nil))(t)
	return must(p.Decrypt(t.Context()))(t)
}

func twins(tp *tape.Tape, outputs ...tape.Value) (wanted []rlwekit.Vector) {
	all := make([]rlwekit.Vector, len(tp.Entries))
	for i, e := range tp.Entries {
		all[i] = tp.Clear(tape.Value(i), all[max(e.A, 0)], all[max(e.B, 0)])
	}
	for _, v := range outputs {
		wanted = append(wanted, all[v])
	}
	return wanted
}

// adjust records a product with 1.
func adjust(tp *tape.Tape, v tape.Value, bits float64) tape.Value {
	if tp.Params.Scheme == rlwekit.CKKS {
		return tp.Plain(tape.MulPlain, v, reals(slices.Repeat([]float64{1}, tp.Params.Slots)...), bits)
	}
	return tp.Plain(tape.MulPlain, v, ints(slices.Repeat([]int64{1}, tp.Params.Slots)...), bits)
}

func expect(t testing.TB, got, want rlwekit.Vector, tolerance float64) {
	t.Helper()
	near := func(x, y float64) bool { return math.Abs(x-y) <= tolerance }
	if !slices.Equal(got.Ints, want.Ints) || !slices.EqualFunc(got.Reals, want.Reals, near) {
		t.Fatalf("decrypted %.300v\nwant %.300v", fmt.Sprint(got), fmt.Sprint(want))
	}
}

// check runs a tape under a fresh key and compares one output with a known answer.
func check(t *testing.T, tp *tape.Tape, v tape.Value, want *tape.Plaintext, tolerance float64) {
	t.Helper()
	expect(t, results(t, ready(t, newSession(t, tp.Params), tp, false, v))[0], want.Vector, tolerance)
}

// matvec records a product by baby-step giant-step diagonals, with the rescale last.
func matvec(tp *tape.Tape, x tape.Value, babies int, diagonals []*tape.Plaintext) tape.Value {
	rotated := make([]tape.Value, babies)
	for b := range rotated {
		rotated[b] = tp.Rotate(x, b)
	}
	add := func(sum, v tape.Value) tape.Value {
		if sum == tape.None {
			return v
		}
		return tp.Binary(tape.Add, sum, v)
	}
	total := tape.None
	for g := 0; g < len(diagonals); g += babies {
		inner := tape.None
		for b, v := range rotated {
			inner = add(inner, tp.Plain(tape.MulPlain, v, diagonals[g+b], float64(tp.Params.LogScale)))
		}
		total = add(total, tp.Rotate(inner, g))
	}
	return tp.Rescale(total)
}
