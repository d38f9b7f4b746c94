package polynomial

import (
	"errors"
	"slices"

	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/dialect/scf"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/loops"
	"fhelab/compiler/num"
	"fhelab/compiler/pass"
	"fhelab/internal/polyhost"
	"fhelab/internal/rlwekit"
	"fhelab/internal/tape"
)

// trace is what a function does to ciphertexts, as a straight line. It comes from a run on the slot
// simulator in which the public arguments are unknown, so loops, calls and tensors of ciphertexts
// leave nothing behind.
type trace struct {
	*tape.Recorder
	run *lwe.Run
	// arguments are the ciphertexts that the function takes, with their names.
	arguments map[tape.Value]string
	// plains has the plaintext of each entry with one; sources counts them as polyhost.Port does.
	plains  map[tape.Value]plain
	sources int
	results []result
	late    map[any]bool // by identity
}

type plain struct {
	*lwe.Plaintext
	source int
	late   bool // its slots are not known until the function runs
}

// result is a ciphertext that the function gives, perhaps decrypted, as part of one of its results.
type result struct {
	index     int
	value     tape.Value
	decrypted bool
}

// unknown stands for a public value that depends on the arguments.
type unknown struct{}

// decrypted stands for the plaintext in a ciphertext.
type decrypted struct{ of *lwe.Ciphertext }

// maxSteps keeps the lowered function, at some twenty ops a step, within memory.
const maxSteps = 200_000

func record(c *pass.Context, m *ir.Module, f *ir.Op) (*trace, error) {
	machine := interp.New(c, m)
	t := &trace{arguments: map[tape.Value]string{}, plains: map[tape.Value]plain{}, late: map[any]bool{}}
	machine.Override = t.override
	err := machine.Guard(f.Pos, func() {
		t.run = lwe.RunOf(machine, f)
		t.run.Engine, t.run.Lenient, t.Recorder = t, true, tape.RecorderFor(t.run.Params)
		var args []interp.Value
		for _, arg := range f.Body().Args {
			args = append(args, t.argument(f, arg))
		}
		results, err := machine.Invoke(f, args)
		if err != nil {
			panic(err)
		}
		for i, value := range results {
			t.result(f, i, value)
		}
	})
	return t, err
}

func (t *trace) argument(f *ir.Op, arg *ir.Value) interp.Value {
	if holdsScheme(arg.Type) && (!arg.Type.IsStatic() || arg.Type.IsMemRef()) {
		panic(f.Errorf("takes a %s, and needs a tensor of static shape there", arg.Type))
	}
	switch {
	case lwe.IsPlaintext(arg.Type):
		return fill(arg.Type, func() any {
			p := t.run.Encode(f, t.placeholder(), ir.I64, t.run.Params.StateOf(arg.Type).LogScale)
			t.late[identity(p)] = true
			return p
		})
	case !lwe.IsCiphertext(arg.Type):
		return unknown{}
	}
	return fill(arg.Type, func() any {
		state := t.run.Params.StateOf(arg.Type)
		c := t.run.Do(lwe.Step{Kind: lwe.Encrypt, Of: arg, Plain: t.run.Encode(f, int64(0), ir.I64, 0)}, state)
		v := tape.ValueOf(c)
		c.Size, t.Entries[v].Degree, t.arguments[v] = state.Size, state.Size-1, arg.Name
		return c
	})
}

func fill(t *ir.Type, element func() any) interp.Value {
	if !t.IsShaped() {
		return element()
	}
	tensor := num.New(num.Objects, t.Shape())
	for i := range tensor.Len() {
		tensor.Set(i, element())
	}
	return tensor
}

// placeholder stands in an unknown slot. Under CKKS it is no integer, so that it takes a scale.
func (t *trace) placeholder() any {
	if t.Params.Scheme == rlwekit.CKKS {
		return 0.3
	}
	return int64(2)
}

// identity tells plaintexts apart by their storage, which the simulator's copies share.
func identity(p *lwe.Plaintext) any {
	if p.Reals != nil {
		return &p.Reals[0]
	}
	return &p.Ints[0]
}

func (t *trace) result(f *ir.Op, index int, value interp.Value) {
	if !holdsScheme(fn.Type(f).Results()[index]) {
		return
	}
	for _, element := range polyhost.Elements(value) {
		switch v := element.(type) {
		case *lwe.Ciphertext:
			t.results = append(t.results, result{index, tape.ValueOf(v), false})
		case decrypted:
			t.results = append(t.results, result{index, tape.ValueOf(v.of), true})
		case *lwe.Plaintext:
		default:
			panic(f.Body().Last().Errorf("gives a ciphertext that was never written"))
		}
	}
}

func holdsScheme(t *ir.Type) bool { return lwe.IsCiphertext(t) || lwe.IsPlaintext(t) }

// touchesScheme reports whether op, or one inside it, makes or takes a ciphertext, a plaintext or a table of them.
func touchesScheme(op *ir.Op) bool {
	for inner := range op.Walk() {
		values := slices.Concat(inner.Operands(), inner.Results)
		for _, region := range inner.Regions {
			values = append(values, region.Args...)
		}
		if slices.ContainsFunc(values, func(v *ir.Value) bool { return holdsScheme(v.Type) || v.Type.Is("preprocessing.storage") }) {
			return true
		}
	}
	return false
}

// override lets unknown values through public work, which is the host's, and no further.
func (t *trace) override(op *ir.Op) interp.Meaning {
	meaning, kind := interp.MeaningOf(op.Def), lwe.KindOf(op)
	switch {
	case !touchesScheme(op) && (op.Def != fn.Call || !touchesScheme(fn.Callee(op))):
		return func(c *interp.Call) {
			// A region fails if it meets an unknown value. A true fault shows when the host runs the op.
			if meaning == nil || !op.IsPure() && op.Def != fn.Call || anyUnknown(c.In) || c.Machine.Guard(op.Pos, func() { meaning(c) }) != nil {
				forget(c)
			}
		}
	case meaning == nil || op.Def == fn.Call || op.Def == scf.While:
		return nil
	case kind == lwe.Decode:
		return forget
	case kind == lwe.Decrypt:
		return func(c *interp.Call) {
			c.Map(0, func(in []interp.Value) interp.Value { return decrypted{in[0].(*lwe.Ciphertext)} })
		}
	}
	deciding := op.NumOperands()
	if loop, ok := loops.Of(op); ok {
		deciding = loop.FirstInit()
	} else if kind == lwe.Encrypt {
		deciding = 1 // not the key
	}
	return func(c *interp.Call) {
		switch {
		case kind != lwe.Other && slices.ContainsFunc(c.In, func(v interp.Value) bool { _, ok := v.(decrypted); return ok }):
			panic(op.Errorf("works on what the function has decrypted, which only the host can").WithHint("return the plaintext instead"))
		case !anyUnknown(c.In[:deciding]):
			meaning(c)
		case kind == lwe.Encode:
			c.In[0] = t.placeholder()
			if n := op.Result().Type; n.IsShaped() {
				c.In[0] = num.Splat(n.Shape(), c.In[0])
			}
			meaning(c)
			for _, p := range polyhost.Elements(c.Out[0]) {
				t.late[identity(p.(*lwe.Plaintext))] = true
			}
		default:
			panic(undecided(op))
		}
	}
}

func anyUnknown(values []interp.Value) bool {
	return slices.ContainsFunc(values, func(v interp.Value) bool { _, ok := v.(unknown); return ok })
}

func undecided(op *ir.Op) error {
	return op.Errorf("depends on a public argument, but a list of polynomial instructions is fixed when it is compiled").
		WithHint("make that argument a constant, or mark it {secret.secret}")
}

func forget(c *interp.Call) {
	for i, result := range c.Op.Results {
		c.Out[i] = unknown{}
		for use := range result.Uses() {
			if use.Op.Def == scf.Condition && use.Index == 0 {
				panic(undecided(use.Op.Parent()))
			}
		}
	}
}

// Apply implements lwe.Engine.
func (t *trace) Apply(s *lwe.Step) (any, error) {
	switch {
	case len(t.Entries) > maxSteps:
		return nil, diag.Errorf(diag.Pos{}, "the function takes over %d steps on ciphertexts, which is too many to list", maxSteps)
	case s.Kind == lwe.Bootstrap:
		return nil, s.Op.Errorf("has no lowering to polynomials").WithHint("run this program with --on lattigo, or make it shallow enough to need no bootstrapping")
	}
	v, err := t.Recorder.Apply(s)
	if err == nil && s.Plain != nil {
		t.plains[v.(tape.Value)] = plain{s.Plain, t.sources, t.late[identity(s.Plain)]}
		t.sources++
	}
	return v, err
}

// Decrypt implements lwe.Engine; override keeps it from being called.
func (t *trace) Decrypt([]*lwe.Ciphertext) ([]lwe.Vector, error) {
	return nil, errors.New("nothing is decrypted while compiling")
}
