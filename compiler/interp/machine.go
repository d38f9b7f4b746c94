// Package interp runs a module at any stage of lowering. Each op brings its own meaning.
package interp

import (
	"context"
	"strings"

	"fhelab/compiler/diag"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// Value is a scalar in the form of package num, a *num.Tensor, a *Buffer, or a dialect's own object.
type Value = any

// Machine runs one module, on one goroutine. Set its fields before the first run.
type Machine struct {
	Context context.Context
	Module  *ir.Module
	// Stats is counted by the meanings of the ops that cost something.
	Stats Stats
	// Observe, if not nil, is called after each op. It may change Call.Out, or fail the call.
	Observe func(c *Call)
	// Override, if not nil, may give an op another meaning; it is asked once for each op. With it a
	// pass can run a program on abstract values.
	Override func(op *ir.Op) Meaning
	// Fuel, if above 0, is the most ops that are run.
	Fuel int64

	values  []Value
	plans   map[*ir.Block]*plan
	places  ir.Table[*ir.Op, int] // in the plan of the op's block
	state   map[any]any
	calls   []*Call // by depth of nesting, reused
	depth   int
	active  map[*ir.Op]bool
	steps   int64
	partial bool // only a part of a function is run, so values from outside may be unknown
}

// New makes a machine.
func New(ctx context.Context, module *ir.Module) *Machine {
	return &Machine{Context: ctx, Module: module, plans: map[*ir.Block]*plan{}, state: map[any]any{}, active: map[*ir.Op]bool{}}
}

// State gives the machine's one *T, which starts as zero. Dialects keep engines and globals there.
func State[T any](m *Machine) *T {
	key := (*T)(nil)
	if m.state[key] == nil {
		m.state[key] = new(T)
	}
	return m.state[key].(*T)
}

// Guard runs code that may fail as a meaning does, and gives the failure as an error.
func (m *Machine) Guard(pos diag.Pos, run func()) (err error) {
	depth := m.depth
	defer func() {
		panicked := recover()
		if panicked == nil {
			return
		}
		name := "the interpreter"
		if m.depth > depth {
			op := m.calls[m.depth-1].Op
			pos, name = op.Pos, "running '"+op.Name()+"'"
		}
		if m.depth, err = depth, m.Context.Err(); err == nil {
			err = diag.Recovered(panicked, pos, name)
		}
	}()
	run()
	return nil
}

// Invoke runs a function on arguments of its own types. Package eval maps the source function's.
func (m *Machine) Invoke(fn *ir.Op, args []Value) (results []Value, err error) {
	err = m.Guard(fn.Pos, func() { results = share(m.invoke(fn, args)) })
	return results, err
}

func (m *Machine) invoke(fn *ir.Op, args []Value) []Value {
	if fn.Body().Empty() {
		if strings.HasPrefix(fn.StringAttr("sym_name"), "__heir_debug") && len(fn.Attr("function_type").(*ir.Type).Results()) == 0 {
			return nil // HEIR's debugging hooks only look at a value
		}
		panic(diag.Errorf(diag.Pos{}, "@%s is only declared, so it cannot be run", fn.StringAttr("sym_name")).Because(diag.Unrunnable))
	}
	if m.active[fn] { // a recursive call needs values of its own
		defer func(outer []Value) { m.values = outer }(m.values)
		m.values = nil
	} else {
		m.active[fn] = true
		defer delete(m.active, fn)
	}
	return m.run(fn.Body(), args)
}

// Eval runs one op, regions included, on the given operands, while a pass is changing the module.
// Values from outside its regions must be constants, or given with Bind.
func (m *Machine) Eval(op *ir.Op, in []Value) (out []Value, err error) {
	m.partial, m.steps = true, 0
	if len(m.plans) > 0 {
		m.plans = map[*ir.Block]*plan{}
	}
	err = m.Guard(op.Pos, func() {
		c := m.enter(op)
		c.In = append(c.In, in...)
		m.apply(c, m.meaningOf(op))
		out = share(append(out, c.Out...))
	})
	return out, err
}

// share ends in-place updates of values that leave the machine.
func share(values []Value) []Value {
	for _, value := range values {
		if t, ok := value.(*num.Tensor); ok && t.Scratch() {
			t.SetScratch(false)
		}
	}
	return values
}

// Bind gives a value to something that is defined outside what Eval runs.
func (m *Machine) Bind(v *ir.Value, value Value) {
	m.reserve()
	m.values[v.ID] = value
}

func (m *Machine) reserve() {
	if missing := m.Module.NumValues() - len(m.values); missing > 0 {
		m.values = append(m.values, make([]Value, missing)...)
	}
}

func (m *Machine) read(v *ir.Value) Value {
	value := m.values[v.ID]
	if value == nil && m.partial {
		if value = v.Constant(); value == nil {
			panic(diag.Errorf(v.Pos(), "this value is not known before the program runs"))
		}
	}
	return value
}

func (m *Machine) write(values []*ir.Value, from []Value, p *plan) {
	for i, v := range values {
		if t, ok := from[i].(*num.Tensor); ok && t.Scratch() && (m.Observe != nil || !p.soleHolder(v)) {
			t.SetScratch(false)
		}
		m.values[v.ID] = from[i]
	}
}

// run executes a block and gives a fresh list of its terminator's operands.
func (m *Machine) run(block *ir.Block, args []Value) []Value {
	m.reserve()
	p := m.planOf(block)
	m.write(block.Args, args, p)
	for i := range p.steps {
		s := &p.steps[i]
		c := m.enter(s.op)
		for k := range s.op.NumOperands() {
			c.In = append(c.In, m.read(s.op.Operand(k)))
		}
		m.apply(c, s.meaning)
		m.write(s.op.Results, c.Out, p)
		for _, id := range s.lastUses {
			m.values[id] = nil
		}
	}
	m.spend(1)
	yielded := make([]Value, block.Last().NumOperands())
	for i := range yielded {
		yielded[i] = m.read(block.Last().Operand(i))
	}
	return yielded
}

const maxCallDepth = 2000

func (m *Machine) enter(op *ir.Op) *Call {
	if m.depth == len(m.calls) {
		if m.depth == maxCallDepth {
			panic(op.Errorf("is nested in over %d calls and regions", maxCallDepth).WithHint("does a function call itself for ever?"))
		}
		m.calls = append(m.calls, &Call{Machine: m})
	}
	c := m.calls[m.depth]
	m.depth++
	c.Op, c.In, c.Out = op, c.In[:0], c.Out[:0]
	for range op.Results {
		c.Out = append(c.Out, nil)
	}
	return c
}

func (m *Machine) apply(c *Call, meaning Meaning) {
	m.spend(1)
	meaning(c)
	if m.Observe != nil {
		m.Observe(c)
	}
	m.depth--
}

func (m *Machine) spend(ops int64) {
	const between = 16 // ops from one look at the context to the next
	if m.steps += ops; m.steps%between < ops {
		if err := m.Context.Err(); err != nil {
			panic(err)
		}
		if m.Fuel > 0 && m.steps > m.Fuel {
			panic(diag.Errorf(diag.Pos{}, "the program did not end within %d ops", m.Fuel))
		}
	}
}
