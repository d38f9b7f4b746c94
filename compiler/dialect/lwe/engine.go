package lwe

import (
	"slices"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// Kind is what an op of the dialects lwe, bgv and ckks does, or what a Step does.
type Kind uint8

// The kinds. No Step is an Encode, a Decode, a Decrypt or a SwapRows.
const (
	Other Kind = iota
	Encrypt
	Trivial // a plaintext as a ciphertext with no mask
	Add
	Sub
	Negate
	AddPlain
	SubPlain
	MulPlain
	Mul
	Relinearize
	Rotate
	Rescale // the division by the last prime: a modulus switch under BGV and BFV
	Drop    // to a lower level, at the same nominal scale
	Bootstrap
	Encode
	Decode
	Decrypt
	SwapRows
)

var kinds = ir.NewSlot[Kind]()

// KindOf gives an op's kind.
func KindOf(op *ir.Op) Kind { return kinds.Of(op.Def) }

// Vector is the content of Params.Slots slots: Ints under BGV and BFV, Reals under CKKS. It never changes.
type Vector struct {
	Ints  []int64
	Reals []float64
}

// Cleartext implements interp.Opaque.
func (v Vector) Cleartext() interp.Value {
	if v.Reals != nil {
		return num.FromFloats([]int{len(v.Reals)}, v.Reals)
	}
	return num.FromInts([]int{len(v.Ints)}, v.Ints)
}

// IsConstant reports whether all slots are equal.
func (v Vector) IsConstant() bool { return allEqual(v.Ints) && allEqual(v.Reals) }

func allEqual[T comparable](xs []T) bool {
	return !slices.ContainsFunc(xs, func(x T) bool { return x != xs[0] })
}

// Plaintext is the interpreter's value of a plaintext. Its integers are not yet reduced.
type Plaintext struct {
	Vector
	// Factor matters in a product. At 0, a constant integer multiplies as it is. Otherwise it is log2
	// of the nominal scale under CKKS; under BGV the engine may give the plaintext any scale.
	Factor int

	width int // of the integer type that it was made from
}

// Ciphertext is the interpreter's value of a ciphertext: the slots that it must decrypt to, with
// integers centred on zero, and whatever the engine keeps of it.
type Ciphertext struct {
	Vector
	State
	Handle any

	depth  int
	width  int      // of the source program's integer type
	own    []int64  // what the source program computes in that type; nil where faults is
	faults []*fault // by slot; nil while there is none
}

// Step is one operation on ciphertexts, which the simulator has checked and worked out.
type Step struct {
	Kind Kind
	// Op is nil for the encryption of an argument.
	Op *ir.Op
	// Of is the value that Out is, or is an element of, or is made on the way to. It may be nil.
	Of *ir.Value
	// Sums and products have A and B at one level, and sums have them at one nominal scale.
	A, B  *Ciphertext
	Plain *Plaintext
	// Shift is that of a left rotation, from 1 to Slots-1.
	Shift int
	Out   *Ciphertext

	partial bool // Out is not yet the value that the source program computes
}

// Engine follows the simulator with real ciphertexts, or with estimates of their noise.
type Engine interface {
	// Apply gives the handle of s.Out. It must not keep s.
	Apply(s *Step) (handle any, err error)
	// Decrypt is called once with all of a function's results, and for each lwe.rlwe_decrypt.
	Decrypt(ciphertexts []*Ciphertext) ([]Vector, error)
}

// Run is the state of one evaluation. To run on an engine, set the fields of interp.State[Run]
// before the arguments are lowered.
type Run struct {
	// Params, if nil, is read from the module.
	Params *Params
	// Engine may be nil.
	Engine Engine
	// Lenient lets values leave their range, for a run that only measures them.
	Lenient bool

	machine *interp.Machine
	shifts  map[int]bool
	faults  int
}

// RunOf gives a machine's run, with the parameters in force at an op.
func RunOf(m *interp.Machine, at *ir.Op) *Run {
	r := interp.State[Run](m)
	if r.machine = m; r.Params == nil {
		if r.Params = ParamsOf(at); r.Params == nil {
			panic(unrunnable(at, "cannot be run: neither a schemeParam attribute nor a ciphertext type gives a ring and its primes"))
		}
	}
	if r.Params.Scheme != CKKS && r.Params.T < 2 {
		panic(unrunnable(at, "cannot be run: no plaintext modulus is given"))
	}
	return r
}
