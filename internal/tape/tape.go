// Package tape records an encrypted computation as a straight line of operations,
// and works out the exact scale of every ciphertext on it. It does no cryptography.
package tape

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"fhelab/compiler/dialect/lwe"
	"fhelab/internal/rlwekit"
)

// Op is the kind of an entry.
type Op = lwe.Kind

// The kinds that a tape holds.
const (
	Encrypt     = lwe.Encrypt
	Trivial     = lwe.Trivial
	Add         = lwe.Add
	Sub         = lwe.Sub
	Negate      = lwe.Negate
	AddPlain    = lwe.AddPlain
	SubPlain    = lwe.SubPlain
	MulPlain    = lwe.MulPlain
	Mul         = lwe.Mul
	Relinearize = lwe.Relinearize
	Rotate      = lwe.Rotate
	Rescale     = lwe.Rescale
	Drop        = lwe.Drop
	Bootstrap   = lwe.Bootstrap
)

// Value is a ciphertext: the index of the entry that gives it.
type Value int32

// None stands for an absent operand.
const None Value = -1

// Entry is one operation and the ciphertext that it gives.
type Entry struct {
	Op       Op
	A, B     Value
	Plain    *Plaintext
	Step     int // of Rotate, from 0 to Slots-1
	Level    int
	Degree   int
	LogScale float64 // nominal; CKKS
	Rigid    bool    // of MulPlain: a whole scalar that must keep its nominal scale
	Origin   any     // the caller's name for the operation
}

// Operands returns the ciphertexts that the entry reads.
func (e *Entry) Operands() []Value {
	switch {
	case e.A == None:
		return nil
	case e.B == None:
		return []Value{e.A}
	}
	return []Value{e.A, e.B}
}

// Plaintext is a public vector, or a secret one before encryption. It must not change.
type Plaintext struct {
	rlwekit.Vector
	Constant bool // all slots are equal, so it multiplies as a scalar

	once   sync.Once
	digest [sha256.Size]byte
}

// NewPlaintext wraps a vector.
func NewPlaintext(v rlwekit.Vector) *Plaintext {
	return &Plaintext{Vector: v, Constant: v.Len() > 0 && lwe.Vector(v).IsConstant()}
}

// Digest identifies the content.
func (p *Plaintext) Digest() [sha256.Size]byte {
	p.once.Do(func() {
		raw := make([]byte, 0, 8*p.Len())
		for _, x := range p.Ints {
			raw = binary.LittleEndian.AppendUint64(raw, uint64(x))
		}
		for _, x := range p.Reals {
			raw = binary.LittleEndian.AppendUint64(raw, math.Float64bits(x))
		}
		p.digest = sha256.Sum256(raw)
	})
	return p.digest
}

// Error is a fault of one operation.
type Error struct {
	Origin any
	Err    error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Tape is a computation under one parameter set. After the first fault, Err is
// set and the recording methods return None.
type Tape struct {
	Params  rlwekit.Params
	Entries []Entry
	Origin  any // given to the entries recorded next
	Err     error
}

// At places an error at the operation that gave v, unless it has a place.
func (t *Tape) At(v Value, err error) error {
	if _, placed := errors.AsType[*Error](err); placed {
		return err
	}
	return &Error{t.Entries[v].Origin, err}
}

// Errorf returns an error at the operation that gave v.
func (t *Tape) Errorf(v Value, format string, args ...any) error {
	return t.At(v, fmt.Errorf(format, args...))
}

func (t *Tape) fail(format string, args ...any) Value {
	if t.Err == nil {
		t.Err = &Error{t.Origin, fmt.Errorf(format, args...)}
	}
	return None
}

func (t *Tape) push(e Entry) Value {
	if t.Err != nil {
		return None
	}
	if e.Plain != nil {
		// Whether it fits at its scale is known only later; an empty scale checks the rest.
		if err := t.Params.CheckFits(e.Plain.Vector, e.Level, rlwekit.Scale{}); err != nil {
			return t.fail("%w", err)
		}
	}
	if t.Params.Scheme != rlwekit.CKKS {
		e.LogScale = 0
	}
	e.Origin = t.Origin
	t.Entries = append(t.Entries, e)
	return Value(len(t.Entries) - 1)
}

// after returns an entry that reads a and has its level, degree and scale.
func (t *Tape) after(op Op, a Value) Entry {
	if a == None {
		t.fail("an operand is not a ciphertext")
		return Entry{}
	}
	from := &t.Entries[a]
	return Entry{Op: op, A: a, B: None, Level: from.Level, Degree: from.Degree, LogScale: from.LogScale}
}

// Encrypt records a secret input.
func (t *Tape) Encrypt(p *Plaintext, level int, logScale float64) Value {
	return t.push(Entry{Op: Encrypt, A: None, B: None, Plain: p, Level: level, Degree: 1, LogScale: logScale})
}

// Trivial records a public vector used as a ciphertext.
func (t *Tape) Trivial(p *Plaintext, level int, logScale float64) Value {
	return t.push(Entry{Op: Trivial, A: None, B: None, Plain: p, Level: level, Degree: 1, LogScale: logScale})
}

// Binary records Add, Sub or Mul, at the lower of the operands' levels.
func (t *Tape) Binary(op Op, a, b Value) Value {
	e, other := t.after(op, a), t.after(op, b)
	if t.Err != nil {
		return None
	}
	e.Level = min(e.Level, other.Level)
	e.A = t.align(a, e.Level)
	if e.B = e.A; b != a {
		e.B = t.align(b, e.Level)
	}
	switch {
	case op == Mul && e.Degree+other.Degree > 2:
		return t.fail("an operand of this product is itself a product: relinearize it first")
	case op == Mul:
		e.Degree, e.LogScale = 2, e.LogScale+other.LogScale
	case math.Abs(e.LogScale-other.LogScale) > 1e-9:
		return t.fail("the operands have scales 2^%g and 2^%g, and a sum needs one: rescale or adjust one of them", e.LogScale, other.LogScale)
	default:
		e.Degree = max(e.Degree, other.Degree)
	}
	return t.push(e)
}

// align gives this use of v a Drop of its own, if it needs one or follows one, so
// that the drop can lead to whichever exact scale this use needs.
func (t *Tape) align(v Value, level int) Value {
	for t.Entries[v].Op == Drop {
		v = t.Entries[v].A
	}
	if t.Entries[v].Level == level {
		return v
	}
	e := t.after(Drop, v)
	e.Level = level
	return t.push(e)
}

// Negate records -a.
func (t *Tape) Negate(a Value) Value { return t.push(t.after(Negate, a)) }

// preciseBits is the least scale at which a CKKS scalar can absorb a small ratio.
const preciseBits = 16

// Plain records AddPlain, SubPlain or MulPlain. An added plaintext takes its
// partner's scale. Under CKKS, logScale is the nominal scale of a multiplier; under
// BGV, a constant one keeps the scale 1, and so its little noise, if logScale is 0.
func (t *Tape) Plain(op Op, a Value, p *Plaintext, logScale float64) Value {
	e := t.after(op, a)
	e.Plain = p
	if op != MulPlain {
		return t.push(e)
	}
	e.LogScale += logScale
	const maxBits = 900 // so that no step of encoding overflows a float64
	limit := math.Exp2(maxBits - logScale)
	if e.LogScale > maxBits || slices.ContainsFunc(p.Reals, func(x float64) bool { return math.Abs(x) > limit && !math.IsInf(x, 0) }) {
		return t.fail("the multiplier times its scale, or the scale of the product, is beyond 2^%d", maxBits)
	}
	if e.Rigid = p.Constant && logScale == 0; p.Constant && len(p.Reals) > 0 {
		scaled := p.Reals[0] * math.Exp2(logScale)
		e.Rigid = logScale < preciseBits && scaled == math.Round(scaled)
	}
	return t.push(e)
}

// Relinearize records the return of a product to two polynomials.
func (t *Tape) Relinearize(a Value) Value {
	e := t.after(Relinearize, a)
	if e.Degree == 2 {
		t.needSpecialPrime()
	}
	e.Degree = 1
	return t.push(e)
}

// Rotate records a left rotation by any step.
func (t *Tape) Rotate(a Value, step int) Value {
	e := t.after(Rotate, a)
	if e.Step = step & (t.Params.Slots - 1); e.Step == 0 {
		return t.push(e)
	}
	if e.Degree != 1 {
		return t.fail("a product cannot be rotated: relinearize it first")
	}
	t.needSpecialPrime()
	return t.push(e)
}

func (t *Tape) needSpecialPrime() {
	if len(t.Params.P) == 0 {
		t.fail("this switches keys, which needs a special prime: add one to P in the scheme parameters")
	}
}

// Rescale records the division by the last prime: a modulus switch under BGV and BFV.
func (t *Tape) Rescale(a Value) Value {
	e := t.after(Rescale, a)
	if e.Level == 0 {
		return t.fail("the ciphertext is at level 0 and has no prime left to divide by")
	}
	e.LogScale -= nominalBits(t.Params.Q[e.Level])
	e.Level--
	return t.push(e)
}

func nominalBits(q uint64) float64 { return math.Round(math.Log2(float64(q))) }

// Drop records the move to a lower level.
func (t *Tape) Drop(a Value, level int) Value {
	e := t.after(Drop, a)
	if level < 0 || level > e.Level {
		return t.fail("a ciphertext at level %d cannot drop to level %d", e.Level, level)
	}
	e.Level = level
	return t.push(e)
}

// Bootstrap records the refreshing of a CKKS ciphertext to the top level.
func (t *Tape) Bootstrap(a Value) Value {
	e := t.after(Bootstrap, a)
	switch {
	case t.Params.Scheme != rlwekit.CKKS:
		return t.fail("only CKKS ciphertexts can be bootstrapped")
	case e.Degree != 1:
		return t.fail("a product cannot be bootstrapped: relinearize it first")
	case e.LogScale != float64(t.Params.LogScale):
		return t.fail("bootstrapping takes the default scale 2^%d, not 2^%g: rescale first", t.Params.LogScale, e.LogScale)
	}
	e.Level = t.Params.MaxLevel()
	return t.push(e)
}
