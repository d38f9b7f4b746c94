package lwe

import (
	"math"
	"math/bits"
	"slices"

	"fhelab/compiler/diag"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

func unrunnable(op *ir.Op, format string, args ...any) *diag.Error {
	return op.Errorf(format, args...).Because(diag.Unrunnable)
}

// Encode makes a plaintext of a number or a tensor of type t, repeated to fill the slots.
func (r *Run) Encode(at *ir.Op, value interp.Value, t *ir.Type, factor int) *Plaintext {
	tensor, ok := value.(*num.Tensor)
	if !ok {
		tensor = num.Splat([]int{1}, value)
	}
	p, n := &Plaintext{Factor: factor}, r.Params.Slots
	switch isReal := r.Params.Scheme == CKKS; {
	case tensor.Len() > n || tensor.Len() == 0:
		panic(unrunnable(at, "encodes %d values, and a plaintext holds 1 to %d", tensor.Len(), n))
	case tensor.Kind() == num.Ints && !isReal:
		p.Ints, p.width = tile(tensor.Ints(), n, tensor.Scratch()), t.Elem().Width()
	case tensor.Kind() == num.Floats && isReal:
		p.Reals = tile(tensor.Floats(), n, tensor.Scratch())
	case tensor.Kind() == num.Ints:
		p.Reals = make([]float64, n)
		for i, x := range tile(tensor.Ints(), n, false) {
			p.Reals[i] = float64(x)
		}
	default:
		panic(unrunnable(at, "cannot encode %s under %s", t.Elem(), r.Params.Scheme))
	}
	return p
}

func tile[T any](values []T, n int, mayChange bool) []T {
	if len(values) == n && !mayChange {
		return values
	}
	return slices.Repeat(values, (n+len(values)-1)/len(values))[:n]
}

// IsScalar reports whether a product with p is one with an integer, which costs no level.
func (p *Plaintext) IsScalar() bool {
	return p.Factor == 0 && p.IsConstant() && (p.Reals == nil || p.Reals[0] == math.Round(p.Reals[0]))
}

// Do checks, simulates and counts a step, hands it to the engine, and gives its result. The
// operands decide the result's state, but for the level and scale of an encryption and the level of
// a drop, which want gives. It fails by panicking with an error.
func (r *Run) Do(s Step, want State) *Ciphertext {
	if s.Kind == Rotate {
		if s.Shift = num.Mod(s.Shift, r.Params.Slots); s.Shift == 0 {
			return s.A
		}
	}
	s.Out = &Ciphertext{}
	if s.A != nil {
		*s.Out = *s.A
	}
	r.advance(&s, want)
	switch s.Kind {
	case Relinearize, Rescale, Drop, Bootstrap:
	case Rotate:
		s.Out.rotate(s.Shift)
	default:
		if r.Params.Scheme == CKKS {
			s.Out.Reals, s.Out.faults = reals(&s), inheritedFaults(&s)
		} else {
			r.integers(&s)
		}
	}
	if r.Params.Scheme == CKKS && !r.Lenient {
		r.checkRange(&s)
	}
	r.count(&s)
	if r.Engine != nil {
		var err error
		if s.Out.Handle, err = r.Engine.Apply(&s); err != nil {
			panic(diag.At(s.pos(), err))
		}
	}
	return s.Out
}

func (s *Step) pos() (pos diag.Pos) {
	if s.Op != nil {
		return s.Op.Pos
	} else if s.Of != nil {
		return s.Of.Pos()
	}
	return pos
}

func (s *Step) errorf(format string, args ...any) *diag.Error {
	if s.Op != nil {
		return s.Op.Errorf(format, args...)
	}
	return diag.Errorf(s.pos(), "an argument "+format, args...)
}

// advance works out the result's state, and refuses what a real scheme cannot do.
func (r *Run) advance(s *Step, want State) {
	p, out := r.Params, &s.Out.State
	if s.B != nil && s.A.Level != s.B.Level {
		panic(s.errorf("has operands at levels %d and %d", s.A.Level, s.B.Level).WithHint("bring the higher one down with level_reduce"))
	}
	if (s.Kind == Rotate || s.Kind == Bootstrap || s.Kind == Mul) && (s.A.Size > 2 || s.B != nil && s.B.Size > 2) {
		panic(s.errorf("has an operand that is still a product of three polynomials").WithHint("relinearize it first"))
	}
	switch s.Kind {
	case Encrypt, Trivial:
		if *out = (State{want.Level, max(want.Size, 2), want.LogScale}); out.LogScale == 0 {
			out.LogScale = p.LogScale
		}
	case Add, Sub:
		if out.Size = max(s.A.Size, s.B.Size); s.A.LogScale != s.B.LogScale {
			panic(s.errorf("has operands of scales 2^%d and 2^%d", s.A.LogScale, s.B.LogScale).WithHint("rescale one, or multiply the other by 1 at the missing scale"))
		}
	case Mul:
		out.Size, out.LogScale = 3, s.A.LogScale+s.B.LogScale
	case MulPlain:
		if p.Scheme == CKKS && !s.Plain.IsScalar() {
			if s.Plain.Factor == 0 {
				s.Plain = &Plaintext{Vector: s.Plain.Vector, Factor: p.LogScale}
			}
			out.LogScale += s.Plain.Factor
		}
	case Relinearize:
		out.Size = 2
	case Rescale:
		if out.Level--; out.Level < 0 {
			panic(s.errorf("has an operand at level 0, with no prime left to divide by"))
		}
		if p.Scheme == CKKS {
			if out.LogScale -= p.PrimeBits(s.A.Level); out.LogScale <= 0 && p.LogScale > 0 {
				panic(s.errorf("divides a scale of 2^%d by a prime of %d bits, which leaves nothing of the value", s.A.LogScale, p.PrimeBits(s.A.Level)))
			}
		}
	case Drop:
		if out.Level = want.Level; out.Level < 0 || out.Level > s.A.Level {
			panic(s.errorf("cannot go from level %d to level %d", s.A.Level, out.Level))
		}
	case Bootstrap:
		if out.Level = len(p.Q) - 1; p.Scheme != CKKS || s.A.LogScale != p.LogScale {
			panic(s.errorf("needs a CKKS ciphertext at the default scale").WithHint("rescale it first"))
		}
	}
	if out.Level >= len(p.Q) {
		panic(s.errorf("is at level %d, and Q has only %d primes", out.Level, len(p.Q)))
	}
}

func (r *Run) count(s *Step) {
	stats := &r.machine.Stats
	if s.B != nil {
		s.Out.depth = max(s.A.depth, s.B.depth)
	}
	switch s.Kind {
	case Mul:
		stats.Multiplications++
		s.Out.depth++
	case MulPlain:
		// A product with 1 only adjusts the scale, beside a deeper value.
		isOne := s.Plain.IsConstant() && (s.Plain.Reals != nil && s.Plain.Reals[0] == 1 || s.Plain.Ints != nil && s.Plain.Ints[0] == 1)
		if stats.PlainMultiplications++; !isOne && !s.Plain.IsScalar() {
			s.Out.depth++
		}
	case Relinearize:
		stats.Relinearizations++
	case Bootstrap:
		stats.Bootstraps++
	case Rotate:
		if r.shifts == nil {
			r.shifts = map[int]bool{}
		}
		r.shifts[s.Shift] = true
		stats.Rotations++
		stats.GaloisKeys = len(r.shifts)
	}
	stats.Depth = max(stats.Depth, s.Out.depth)
}

func (c *Ciphertext) rotate(shift int) {
	c.Ints, c.Reals, c.own, c.faults = rotated(c.Ints, shift), rotated(c.Reals, shift), rotated(c.own, shift), rotated(c.faults, shift)
}

func rotated[T any](slots []T, shift int) []T {
	if slots == nil {
		return nil
	}
	return slices.Concat(slots[shift:], slots[:shift])
}

// second gives the slots of the second operand, or of the only one.
func (s *Step) second() Vector {
	if s.Plain != nil {
		return s.Plain.Vector
	} else if s.B != nil {
		return s.B.Vector
	}
	return s.A.Vector
}

func reals(s *Step) []float64 {
	if s.A == nil {
		return s.Plain.Reals
	}
	return slotwise(s.Kind, s.A.Reals, s.second().Reals)
}

func slotwise[T int64 | float64](kind Kind, a, b []T) []T {
	out := slices.Clone(a)
	b = b[:len(out)]
	switch kind {
	case Add, AddPlain:
		for i := range out {
			out[i] += b[i]
		}
	case Sub, SubPlain:
		for i := range out {
			out[i] -= b[i]
		}
	case Mul, MulPlain:
		for i := range out {
			out[i] *= b[i]
		}
	case Negate:
		for i := range out {
			out[i] = -out[i]
		}
	}
	return out
}

// integers computes modulo the plaintext modulus and, once the two part ways, also in the source
// program's own type.
func (r *Run) integers(s *Step) {
	out, t, b := s.Out, r.Params.T, s.second().Ints
	a, ownA, ownB := b, b, b
	if s.A != nil {
		a, ownA = s.A.Ints, s.A.source()
	}
	if s.B != nil {
		out.width, ownB = max(out.width, s.B.width), s.B.source()
	} else if s.Plain != nil {
		out.width = max(out.width, s.Plain.width)
	}
	unsigned := s.widths()
	out.faults, out.Ints = inheritedFaults(s), slotwise(s.Kind, a, b)
	own := slotwise(s.Kind, ownA, ownB)
	var found [3]*fault
	for i, x := range out.Ints {
		exact := float64(x)
		if !small(a[i]) || !small(b[i]) {
			exact, x = slotwise(s.Kind, []float64{float64(a[i])}, []float64{float64(b[i])})[0], modular(s.Kind, a[i], b[i], t)
		}
		out.Ints[i] = Centre(x, t)
		if unsigned > 0 {
			own[i] = int64(num.Unsigned(own[i], unsigned))
		}
		own[i] = num.Wrap(own[i], out.width)
		if out.Ints[i] == own[i] && exact == float64(own[i]) || out.faults != nil && out.faults[i] != nil || r.Lenient || s.partial {
			continue
		}
		why := leavesModulus
		if unsigned > 0 {
			why = negative
		} else if exact != float64(own[i]) {
			why = wraps
		}
		if found[why] == nil {
			found[why] = r.integerFault(s, why, exact)
		}
		out.taint(i, found[why])
	}
	if out.own = nil; out.faults != nil {
		out.own = own
	}
}

func small(x int64) bool { return x == int64(int32(x)) }

func (c *Ciphertext) source() []int64 {
	if c.own != nil {
		return c.own
	}
	return c.Ints
}

// Centre gives the residue of x modulo t that is nearest to zero.
func Centre(x int64, t uint64) int64 {
	half := int64(t / 2)
	if -half <= x && x <= half {
		return x
	}
	if x = num.Mod(x, int64(t)); x > half {
		x -= int64(t)
	}
	return x
}

func modular(kind Kind, a, b int64, t uint64) int64 {
	if kind != Mul && kind != MulPlain {
		return slotwise(kind, []int64{Centre(a, t)}, []int64{Centre(b, t)})[0]
	}
	high, low := bits.Mul64(uint64(num.Mod(a, int64(t))), uint64(num.Mod(b, int64(t))))
	return int64(bits.Rem64(high, low, t))
}
