// Package polyhost is the host's side of a function on polynomials: the boundary stage that supplies
// its ciphertexts, plaintexts and keys, and reads its results.
//
// The stage keeps the function as it was before it was lowered. Run on the slot simulator, that gives
// the plaintexts and the public results, and notices values that leave their range. No encrypted
// result is taken from it.
package polyhost

import (
	"errors"
	"fmt"
	"slices"

	"fhelab/compiler/boundary"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/internal/polyring"
	"fhelab/internal/rlwekit"
)

// Codec names the stage.
const Codec = "polynomial"

// KindAttr marks an argument as a "key" or a "plaintext".
const KindAttr = "fhelab.input"

func init() { boundary.DefineCodec(Codec, boundary.Codec{Lower: lower, Lift: lift}) }

// Role says what an argument or a result holds.
type Role string

// The roles. A ciphertext or a switching key is a tensor of polynomials, and any other is one.
const (
	Ciphertext Role = "ciphertext"
	// Zero is a fresh encryption of zero: the randomness of an encryption.
	Zero Role = "zero"
	// Message is a plaintext as a ciphertext holds it, and Multiplier one to multiply by.
	Message    Role = "message"
	Multiplier Role = "multiplier"
	// A switching key's basis is P and then Q.
	RelinearizationKey Role = "relinearization_key"
	RotationKey        Role = "rotation_key"
	SecretKey          Role = "secret_key"
)

// Port describes one argument or result.
type Port struct {
	Role Role
	// Source counts through the ciphertexts among the arguments, and on through the steps that have a
	// plaintext. For a rotation key it is the shift.
	Source int
	// Digit is the part of a switching key.
	Digit int
	Level int
	Scale rlwekit.Scale
}

func (p Port) attr() ir.Attr {
	var scale, digit ir.Attr
	if p.Scale.Residue != 0 {
		scale = ir.Int(p.Scale.Residue)
	} else if p.Scale.Real != 0 {
		scale = ir.FloatAttr(p.Scale.Real, ir.F64)
	}
	if p.Digit != 0 {
		digit = ir.Int(p.Digit)
	}
	return ir.Dict(ir.Named(string(p.Role), ir.Int(p.Source)), ir.Named("digit", digit), ir.Named("level", ir.Int(p.Level)), ir.Named("scale", scale))
}

func portsOf(list ir.Attr) (ports []Port) {
	entries, _ := list.(ir.ArrayAttr)
	for _, entry := range entries {
		var p Port
		fields, _ := entry.(ir.DictAttr)
		for _, field := range fields {
			n, _ := ir.AsInt(field.Value)
			switch field.Name {
			case "digit":
				p.Digit = int(n)
			case "level":
				p.Level = int(n)
			case "scale":
				p.Scale.Residue = uint64(n)
				p.Scale.Real, _ = ir.AsFloat(field.Value)
			default:
				p.Role, p.Source = Role(field.Name), int(n)
			}
		}
		ports = append(ports, p)
	}
	return ports
}

// Push records the stage on a function. Before is a frozen copy of its module, with the function not yet lowered.
func Push(f *ir.Op, before *Program, args, results []Port) error {
	list := func(ports []Port) ir.Attr {
		attrs := ir.ArrayAttr{}
		for _, p := range ports {
			attrs = append(attrs, p.attr())
		}
		return attrs
	}
	return boundary.Push(f, Codec, ir.Named("host", before.attr()), ir.Named("function", ir.StringAttr(fn.Name(f))),
		ir.Named("args", list(args)), ir.Named("results", list(results)))
}

// Run is the state of one evaluation, in interp.State.
type Run struct {
	// Client, if set before the arguments are lowered, encrypts for real.
	Client *Client

	function  *ir.Op
	simulated []interp.Value
	sources   []lwe.Vector
}

// Apply implements lwe.Engine.
func (r *Run) Apply(s *lwe.Step) (any, error) {
	if s.Plain != nil {
		r.sources = append(r.sources, s.Plain.Vector)
	}
	return nil, nil
}

// Decrypt implements lwe.Engine.
func (r *Run) Decrypt(ciphertexts []*lwe.Ciphertext) (vectors []lwe.Vector, _ error) {
	for _, c := range ciphertexts {
		vectors = append(vectors, c.Vector)
	}
	return vectors, nil
}

// Elements lists a scalar, or a tensor's elements.
func Elements(value interp.Value) []any {
	if tensor, ok := value.(*num.Tensor); ok {
		return tensor.Objects()
	}
	return []any{value}
}

var errDamaged = errors.New("the function's " + boundary.Attr + " does not fit it; compile the source program again")

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func lower(m *interp.Machine, s boundary.Stage, args []interp.Value) (lowered []interp.Value) {
	r, ports := interp.State[Run](m), portsOf(s.Params.Get("args"))
	module, f, err := load(m.Context, s)
	if check(err); len(ports) != len(s.To.Inputs()) || fn.Type(f) != s.From {
		panic(errDamaged)
	}
	r.function, r.sources = f, nil
	for i, t := range s.From.Inputs() {
		if lwe.IsCiphertext(t) {
			for _, c := range Elements(args[i]) {
				r.sources = append(r.sources, c.(*lwe.Ciphertext).Vector)
			}
		}
	}
	simulator := interp.New(m.Context, module)
	run := lwe.RunOf(simulator, f)
	run.Engine = r
	r.simulated, err = simulator.Invoke(f, args)
	check(err)
	m.Stats = simulator.Stats

	if r.Client == nil {
		if r.Client, err = exposedClient(rlwekit.Params(*run.Params)); err != nil {
			panic(f.Errorf("cannot be run as polynomials: %v", err).Because(diag.Unrunnable))
		}
	}
	for i, p := range ports {
		check(m.Context.Err())
		polynomials, err := r.supply(p)
		if check(err); !s.To.Inputs()[i].IsTensor() {
			lowered = append(lowered, polynomials[0])
			continue
		}
		tensor := num.New(num.Objects, s.To.Inputs()[i].Shape()) // a third polynomial starts as zero
		for k, polynomial := range polynomials {
			tensor.Set(k, polynomial)
		}
		lowered = append(lowered, tensor)
	}
	return lowered
}

func (r *Run) supply(p Port) ([]polyring.Poly, error) {
	c := r.Client
	if p.Level < 0 || p.Level > c.kit.Params.MaxLevel() {
		return nil, errDamaged
	}
	switch p.Role {
	case RelinearizationKey, RotationKey:
		if digits := c.switchingKey(p); p.Digit >= 0 && p.Digit < len(digits) {
			return digits[p.Digit], nil
		}
	case SecretKey:
		return c.secretKey(p.Level), nil
	case Zero:
		return c.encrypt(c.zeros(), p)
	case Ciphertext, Message, Multiplier:
		if p.Source < 0 || p.Source >= len(r.sources) {
			break
		}
		if p.Role == Ciphertext {
			return c.encrypt(rlwekit.Vector(r.sources[p.Source]), p)
		}
		plaintext, err := c.encode(rlwekit.Vector(r.sources[p.Source]), p)
		return []polyring.Poly{plaintext}, err
	}
	return nil, errDamaged
}

func (r *Run) checkResult(found, simulated rlwekit.Vector) {
	switch worst, wrong := rlwekit.Compare(found, simulated); {
	case wrong && found.Reals != nil:
		panic(r.function.Errorf("has a result that decrypts wrongly: its error is %.2g", worst).
			WithHint("compile with a higher precision=, or give a larger scale; before lowering to polynomials, --on lattigo names the op"))
	case wrong:
		panic(r.function.Errorf("has a result that decrypts wrongly, since its noise outgrew the modulus").
			WithHint("run --validate-noise before lowering to polynomials, to find the op"))
	}
}

func lift(m *interp.Machine, s boundary.Stage, results []interp.Value) []interp.Value {
	r, ports := interp.State[Run](m), portsOf(s.Params.Get("results"))
	if len(ports) != len(results) {
		panic(errDamaged)
	}
	next := 0
	read := func(simulated lwe.Vector) lwe.Vector {
		if next == len(ports) {
			panic(errDamaged)
		}
		v, err := r.Client.decrypt(Elements(results[next]), ports[next])
		if check(err); !r.Client.exposed {
			r.checkResult(v, rlwekit.Vector(simulated))
		}
		next++
		return lwe.Vector(v)
	}
	lifted := slices.Clone(r.simulated)
	for i, t := range s.From.Results() {
		if next == len(ports) || ports[next].Source != i {
			continue
		}
		objects := slices.Clone(Elements(lifted[i]))
		for k, object := range objects {
			switch simulated := object.(type) {
			case *lwe.Ciphertext:
				actual := *simulated
				actual.Vector = read(simulated.Vector)
				objects[k] = &actual
			case *lwe.Plaintext:
				objects[k] = &lwe.Plaintext{Vector: read(simulated.Vector)}
			default:
				panic(fmt.Errorf("result %d holds a ciphertext that was never written", i))
			}
		}
		if lifted[i] = objects[0]; t.IsTensor() {
			lifted[i] = num.FromScalars(num.Objects, t.Shape(), objects)
		}
	}
	return lifted
}
