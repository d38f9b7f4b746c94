package tape

import (
	"errors"
	"fmt"

	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/ir"
	"fhelab/internal/rlwekit"
)

// Origin is the Entry.Origin of a Recorder's entries.
type Origin struct {
	Op *ir.Op    // nil for the encryption of an argument
	Of *ir.Value // may be nil
}

// Recorder writes the steps of the interpreter to a tape. With a Decrypt method
// added, it is an lwe.Engine.
type Recorder struct {
	Tape
	// Results lists the entries that belong to a value of the module, leaving out
	// the level drops that the tape adds of its own.
	Results    []Value
	plaintexts map[*lwe.Plaintext]*Plaintext
}

// NewRecorder returns a recorder for the parameters in force at a function, once
// it has checked that real ciphertexts can have them.
func NewRecorder(function *ir.Op) (*Recorder, error) {
	found := lwe.ParamsOf(function)
	if found == nil {
		return nil, diag.Errorf(function.Pos, "the module is not lowered to BGV, BFV or CKKS").
			WithHint("run --mlir-to-bgv, --mlir-to-bfv or --mlir-to-ckks first").Because(diag.Unrunnable)
	}
	r := RecorderFor(found)
	if err := r.Params.Check(); err != nil {
		return nil, diag.At(function.Pos, err).Because(diag.Unrunnable)
	}
	return r, nil
}

// RecorderFor returns a recorder for any parameters, even ones that cannot encrypt.
func RecorderFor(p *lwe.Params) *Recorder {
	return &Recorder{Tape: Tape{Params: rlwekit.Params(*p)}, plaintexts: map[*lwe.Plaintext]*Plaintext{}}
}

// ValueOf returns the entry of a ciphertext that a Recorder has seen.
func ValueOf(c *lwe.Ciphertext) Value {
	if v, ok := c.Handle.(Value); ok {
		return v
	}
	return None
}

// Apply records a step, and returns its Value.
func (r *Recorder) Apply(s *lwe.Step) (any, error) {
	r.Origin = Origin{s.Op, s.Of}
	var v Value
	switch s.Kind {
	case lwe.Encrypt:
		v = r.Encrypt(r.plaintext(s.Plain), s.Out.Level, float64(s.Out.LogScale))
	case lwe.Trivial:
		v = r.Trivial(r.plaintext(s.Plain), s.Out.Level, float64(s.Out.LogScale))
	case lwe.Add, lwe.Sub, lwe.Mul:
		v = r.Binary(s.Kind, ValueOf(s.A), ValueOf(s.B))
	case lwe.AddPlain, lwe.SubPlain, lwe.MulPlain:
		v = r.Plain(s.Kind, ValueOf(s.A), r.plaintext(s.Plain), float64(s.Plain.Factor))
	case lwe.Negate:
		v = r.Negate(ValueOf(s.A))
	case lwe.Relinearize:
		v = r.Relinearize(ValueOf(s.A))
	case lwe.Rotate:
		v = r.Rotate(ValueOf(s.A), s.Shift)
	case lwe.Rescale:
		v = r.Rescale(ValueOf(s.A))
	case lwe.Drop:
		v = r.Drop(ValueOf(s.A), s.Out.Level)
	case lwe.Bootstrap:
		v = r.Bootstrap(ValueOf(s.A))
	default:
		return nil, fmt.Errorf("a step of kind %d cannot be recorded", s.Kind)
	}
	if s.Of != nil {
		r.Results = append(r.Results, v)
	}
	return v, Place(r.Err)
}

func (r *Recorder) plaintext(p *lwe.Plaintext) *Plaintext {
	if r.plaintexts[p] == nil {
		r.plaintexts[p] = NewPlaintext(rlwekit.Vector(p.Vector))
	}
	return r.plaintexts[p]
}

// Place turns an Error of a recorded tape into a diagnostic at its op, and leaves any other as it is.
func Place(err error) error {
	fault, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	switch origin, _ := fault.Origin.(Origin); {
	case origin.Op != nil:
		return origin.Op.Errorf("cannot be run encrypted: %v", fault.Err)
	case origin.Of != nil:
		return diag.Errorf(origin.Of.Pos(), "this argument cannot be encrypted: %v", fault.Err)
	}
	return err
}
