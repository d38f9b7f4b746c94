package poulpy

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"fhelab/compiler/diag"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// slots are one period of a vector that is repeated round the ring. They never change.
type slots []complex128

func (s slots) at(i int) complex128 { return s[i&(len(s)-1)] }

// slotsOf reads a number, a tensor or a buffer.
func slotsOf(value interp.Value) slots {
	switch v := value.(type) {
	case *interp.Buffer:
		return slotsOf(v.Contents())
	case *num.Tensor:
		s := make(slots, v.Len())
		if v.Kind() == num.Ints {
			for i, x := range v.Ints() {
				s[i] = complex(float64(x), 0)
			}
			return s
		}
		for i, x := range v.Floats() {
			s[i] = complex(x, 0)
		}
		return s
	}
	return slotsOf(num.Splat(nil, value))
}

// layout is how the bits of a plaintext or ciphertext are spent.
type layout struct{ logDelta, logBudget, base2k int }

func (l layout) k() int { return l.logDelta + l.logBudget }

// ring is the value of a module.
type ring struct {
	logN    int
	backend Backend
}

type secretKey struct{ ring ring }

// switchingKey is the value of a tensor key, and of a map of automorphism keys.
type switchingKey struct {
	secret        *secretKey
	base2k, width int
}

type plaintext struct {
	slots slots
	layout
	ring ring
}

// Cleartext implements interp.Opaque, with the real parts.
func (p *plaintext) Cleartext() interp.Value {
	reals := make([]float64, len(p.slots))
	for i, x := range p.slots {
		reals[i] = real(x)
	}
	return num.FromFloats([]int{len(reals)}, reals)
}

type ciphertext struct {
	plaintext
	key   *secretKey // nil if it hides nothing
	depth int
	// faults is nil, or says for each slot why it may not hold what the source program computes. A fault
	// counts only if it reaches a result, since packed programs leave junk in slots that nothing reads.
	faults []*diag.Error
}

func (a *ciphertext) fault(slot int) *diag.Error {
	if a.faults == nil {
		return nil
	}
	return a.faults[slot&(len(a.faults)-1)]
}

func bufferOf(value any) *interp.Buffer { return interp.NewBuffer(num.Splat(nil, value)) }

// leastProducts is how many products of limbs a limb's width must allow for.
const leastProducts = 16

func (r ring) encode(at *ir.Op, values slots, l layout) *plaintext {
	switch widest := r.backend.MaxBase2k(r.logN, leastProducts); {
	case !isPowerOfTwo(len(values)) || 2*len(values) > 1<<r.logN:
		panic(at.Errorf("encodes %d values, and needs a power of two up to %d", len(values), 1<<r.logN/2))
	case l.base2k > widest:
		panic(at.Errorf("has base2k = %d, and %s is exact in this ring only up to %d", l.base2k, r.backend, widest))
	case l.k() > MaxPlaintextBits:
		panic(at.Errorf("has logDelta + logBudget = %d, and a plaintext holds at most %d bits", l.k(), MaxPlaintextBits))
	}
	if len(values) == 1 && imag(values[0]) == 0 {
		values = slots{complex(math.Ldexp(math.Round(math.Ldexp(real(values[0]), l.logDelta)), -l.logDelta), 0)}
	}
	p := &plaintext{values, l, r}
	p.checkRange(at)
	return p
}

func (p *plaintext) encrypted(key *secretKey, k int) *ciphertext {
	a := &ciphertext{plaintext: *p, key: key}
	a.logBudget = k - a.logDelta
	return a
}

// decrypted keeps the whole limbs that the library can decode, with at least half of them for the precision.
func (a *ciphertext) decrypted(at *ir.Op) *plaintext {
	p, most := a.plaintext, MaxPlaintextBits/a.base2k*a.base2k
	p.logDelta = min(p.logDelta, max(most-p.logBudget, most/2))
	p.logBudget = min(p.logBudget, most-p.logDelta)
	p.checkRange(at)
	return &p
}

// beyond gives a slot that the budget cannot hold, or -1.
func (p *plaintext) beyond() (slot int, limit float64) {
	limit = math.Ldexp(1, min(p.logBudget-1, 1000))
	return slices.IndexFunc(p.slots, func(x complex128) bool {
		return !(math.Abs(real(x))+math.Abs(imag(x)) < limit) && !(cmplx.Abs(x) < limit)
	}), limit
}

func (p *plaintext) checkRange(at *ir.Op) {
	if i, limit := p.beyond(); i >= 0 {
		panic(at.Errorf("reaches %.4g, and its budget of %d bits holds only values below %.4g", cmplx.Abs(p.slots[i]), p.logBudget, limit).
			WithHint("compile again with arguments of this size (--args, %%args), or give the arguments domain_lower and domain_upper; " +
				"in poulpy IR written by hand, raise logBudget or ctk").Because(diag.OutOfRange))
	}
}

// combine applies f to each slot of a and its counterpart, in the longer period of the two.
func (a *ciphertext) combine(other slots, f func(x, y complex128) complex128) *ciphertext {
	out := *a
	out.slots = make(slots, max(len(a.slots), len(other)))
	for i := range out.slots {
		out.slots[i] = f(a.slots.at(i), other.at(i))
	}
	return &out
}

// join is combine for two ciphertexts.
func (a *ciphertext) join(b *ciphertext, f func(x, y complex128) complex128) *ciphertext {
	out := a.combine(b.slots, f)
	out.key, out.depth = cmp.Or(a.key, b.key), max(a.depth, b.depth)
	out.logDelta, out.logBudget = min(a.logDelta, b.logDelta), min(a.logBudget, b.logBudget)
	if b.faults != nil {
		out.setFaults(func(i int) *diag.Error { return cmp.Or(a.fault(i), b.fault(i)) })
	}
	return out
}

// times multiplies by public slots. A zero masks a fault.
func (a *ciphertext) times(factors slots) *ciphertext {
	out := a.combine(factors, multiply)
	if a.faults != nil {
		out.setFaults(func(i int) *diag.Error {
			if factors.at(i) == 0 {
				return nil
			}
			return a.fault(i)
		})
	}
	return out
}

func (a *ciphertext) setFaults(of func(slot int) *diag.Error) {
	faults := make([]*diag.Error, len(a.slots))
	for i := range faults {
		faults[i] = of(i)
	}
	a.faults = faults
}

func (a *ciphertext) turned(shift int) *ciphertext {
	out := *a
	out.slots, out.faults = turn(a.slots, shift), turn(a.faults, shift)
	return &out
}

func turn[T any](period []T, shift int) []T {
	if period == nil {
		return nil
	}
	shift = num.Mod(shift, len(period))
	return slices.Concat(period[shift:], period[:shift])
}

func multiply(x, y complex128) complex128 { return x * y }

func adding(sign float64) func(x, y complex128) complex128 {
	return func(x, y complex128) complex128 { return x + complex(sign, 0)*y }
}
