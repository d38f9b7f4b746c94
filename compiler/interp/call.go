package interp

import (
	"fhelab/compiler/diag"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// Meaning computes c.Out from c.In. It fails through c.Failf, or by panicking with an error.
type Meaning func(c *Call)

var meanings = ir.NewSlot[Meaning]()

// Means gives an op its meaning. Terminators need none.
func Means(meaning Meaning) ir.Part { return meanings.Set(meaning) }

// MeaningOf gives an op's meaning, or nil.
func MeaningOf(def *ir.Def) Meaning { return meanings.Of(def) }

// Identity is the meaning of an op whose results are its operands.
func Identity(c *Call) { copy(c.Out, c.In) }

func (m *Machine) meaningOf(op *ir.Op) Meaning {
	if m.Override != nil {
		if meaning := m.Override(op); meaning != nil {
			return meaning
		}
	}
	if meaning := MeaningOf(op.Def); meaning != nil {
		return meaning
	}
	return func(c *Call) { panic(unrunnable(c.Op)) }
}

func unrunnable(op *ir.Op) *diag.Error {
	return op.Errorf("cannot be run: fhelab does not know what it means").WithHint("lower or remove it first").Because(diag.Unrunnable)
}

// Opaque is a value, such as a simulated ciphertext, that can show what it holds.
type Opaque interface {
	// Cleartext gives a scalar or tensor of numbers.
	Cleartext() Value
}

// Call is one execution of an op. It is reused, so a meaning must not keep it or its slices.
type Call struct {
	Machine *Machine
	Op      *ir.Op
	In, Out []Value
}

// Int reads an integer operand of at most 64 bits.
func (c *Call) Int(i int) int64 { return c.In[i].(int64) }

// Tensor reads a tensor operand.
func (c *Call) Tensor(i int) *num.Tensor { return c.In[i].(*num.Tensor) }

// Group gives the operands that the Sig calls name.
func (c *Call) Group(name string) []Value {
	start, end := c.Op.GroupSpan(name)
	return c.In[start:end]
}

// Writable gives a tensor operand that may be changed and returned: a copy, unless nothing else
// holds it. The op must have the trait HandsOn.
func (c *Call) Writable(i int) *num.Tensor {
	t := c.Tensor(i)
	if !t.Scratch() {
		t = t.Clone()
		t.SetScratch(true)
	}
	return t
}

// Read gives a value that one of the op's regions uses, or has just defined.
func (c *Call) Read(v *ir.Value) Value { return c.Machine.read(v) }

// Spend counts the work of a long meaning as so many ops, so that it honours the context and the fuel.
func (c *Call) Spend(ops int) { c.Machine.spend(int64(ops)) }

// Return sets the results.
func (c *Call) Return(values ...Value) { copy(c.Out, values) }

// Run executes one of the op's regions, and gives a fresh list of its terminator's operands.
func (c *Call) Run(block *ir.Block, args ...Value) []Value { return c.Machine.run(block, args) }

// Invoke calls a function.
func (c *Call) Invoke(fn *ir.Op, args ...Value) []Value { return c.Machine.invoke(fn, args) }

// Failf ends the run with an error at the op.
func (c *Call) Failf(format string, args ...any) { panic(c.Op.Errorf(format, args...)) }
