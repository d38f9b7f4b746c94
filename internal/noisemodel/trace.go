// Package noisemodel records what a program does to its ciphertexts, and estimates their noise under
// any parameters. The noise analysis reports from it, and the passes that choose parameters search with it.
package noisemodel

import (
	"context"
	"math"
	"slices"

	"fhelab/compiler/analysis/level"
	"fhelab/compiler/analysis/ranges"
	"fhelab/compiler/boundary"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/dialect/secret"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// None stands for an absent operand.
const None = -1

// Step is one executed operation, and the ciphertext that it gave.
type Step struct {
	Kind lwe.Kind
	lwe.State
	// Op is nil for an argument, and Of may be nil.
	Op *ir.Op
	Of *ir.Value
	// A and B are earlier steps.
	A, B  int
	Shift int
	Plain *lwe.Plaintext
	// Range is that of all its slots.
	Range ranges.Interval

	left, right []float64 // the slots of a CKKS product's secret factors
	lastUse     int
}

// Trace is one run, loops and all, as a straight line.
type Trace struct {
	Func  *ir.Op
	Steps []Step
	Slots int
	// Results describes those of the source function that are secret and real.
	Results []Result
}

// Result is where the elements of a result of the source function come from.
type Result struct {
	// Size is their largest absolute value.
	Size  float64
	slots []place
}

// place is a slot of the ciphertext that a step gave.
type place struct{ step, slot int }

// Maker gives the step that made the result, or a part of it.
func (t *Trace) Maker(r Result) *Step { return &t.Steps[r.slots[0].step] }

// Size is the largest absolute value among the results.
func (t *Trace) Size() (size float64) {
	for _, r := range t.Results {
		size = max(size, r.Size)
	}
	return size
}

// Apply implements lwe.Engine.
func (t *Trace) Apply(s *lwe.Step) (any, error) {
	step := Step{Kind: s.Kind, State: s.Out.State, Op: s.Op, Of: s.Of, A: t.use(s.A), B: t.use(s.B), Shift: s.Shift, Plain: s.Plain}
	switch s.Kind {
	case lwe.Rotate, lwe.Relinearize, lwe.Rescale, lwe.Drop, lwe.Bootstrap:
		step.Range = t.Steps[step.A].Range
	default:
		step.Range, _ = ranges.Hull(s.Out.Vector)
	}
	if s.Kind == lwe.Mul || s.Kind == lwe.MulPlain {
		if step.left = s.A.Reals; s.B != nil {
			step.right = s.B.Reals
		}
	}
	t.Steps = append(t.Steps, step)
	return len(t.Steps) - 1, nil
}

func (t *Trace) use(c *lwe.Ciphertext) int {
	if c == nil {
		return None
	}
	t.Steps[c.Handle.(int)].lastUse = len(t.Steps)
	return c.Handle.(int)
}

// Decrypt implements lwe.Engine.
func (t *Trace) Decrypt(ciphertexts []*lwe.Ciphertext) (vectors []lwe.Vector, err error) {
	for _, c := range ciphertexts {
		vectors = append(vectors, c.Vector)
		t.Steps[c.Handle.(int)].lastUse = math.MaxInt
	}
	return vectors, nil
}

// Record runs a function, from its first mgmt op on or after its scheme is chosen. Facts are the
// module's under params.
func Record(ctx context.Context, m *ir.Module, entry eval.Entry, args []interp.Value, params *lwe.Params, facts *level.Facts) (*Trace, error) {
	t, machine := &Trace{Func: entry.Func, Slots: params.Slots}, interp.New(ctx, m)
	*interp.State[lwe.Run](machine) = lwe.Run{Params: params, Engine: t, Lenient: true}
	if signature := fn.Type(entry.Func); slices.ContainsFunc(slices.Concat(signature.Inputs(), signature.Results()), lwe.IsCiphertext) ||
		slices.ContainsFunc(entry.Stages, func(s boundary.Stage) bool { return s.Codec == lwe.Codec }) {
		_, err := entry.Run(machine, args)
		return t, err
	}
	early := earlyRun{facts: facts}
	machine.Override = early.meaning
	args, err := boundary.Lower(machine, entry.Func, entry.Stages, args)
	if err == nil {
		err = machine.Guard(entry.Func.Pos, func() {
			early.Run = lwe.RunOf(machine, entry.Func)
			for i, arg := range entry.Func.Body().Args {
				if info, ok := facts.Of(arg); ok {
					args[i] = early.Do(lwe.Step{Kind: lwe.Encrypt, Of: arg, Plain: early.Encode(entry.Func, args[i], arg.Type.Stored(), 0)}, info.State)
				}
			}
		})
	}
	if err != nil {
		return nil, err
	}
	results, err := machine.Invoke(entry.Func, args)
	if err != nil {
		return nil, err
	}
	err = machine.Guard(entry.Func.Pos, func() {
		ret := entry.Func.Body().Last()
		for i, v := range ret.Operands() {
			if facts.IsSecret(v) {
				results[i] = early.ciphertext(ret, v, results[i])
			}
		}
		t.findReadSlots(machine, entry, results)
	})
	return t, err
}

// findReadSlots sends each slot's number through the boundary, and sees which come out.
func (t *Trace) findReadSlots(machine *interp.Machine, entry eval.Entry, results []interp.Value) {
	var ciphertexts []*lwe.Ciphertext
	const first = 1 << 40 // above what a public result is likely to hold
	for i, v := range entry.Func.Body().Last().Operands() {
		if c, ok := results[i].(*lwe.Ciphertext); ok && c.Reals == nil {
			return
		} else if ok {
			numbers := make([]float64, level.Length(v.Type))
			for k := range numbers {
				numbers[k] = float64(first + len(ciphertexts)*t.Slots + k)
			}
			if results[i], ciphertexts = numbers[0], append(ciphertexts, c); v.Type.Stored().IsShaped() {
				results[i] = num.FromFloats(v.Type.Stored().Shape(), numbers)
			}
		}
	}
	_, _ = t.Decrypt(ciphertexts) // it cannot fail
	stages := slices.Clone(entry.Stages)
	for i := range stages {
		stages[i].From, stages[i].To = unrounded(stages[i].From), unrounded(stages[i].To)
	}
	lifted, _ := boundary.Lift(machine, entry.Func, stages, results)
	add := func(numbers []float64) {
		var r Result
		for _, x := range numbers {
			if number := int(x) - first; 0 <= number && number < len(ciphertexts)*t.Slots {
				c, slot := ciphertexts[number/t.Slots], number%t.Slots
				r.Size, r.slots = max(r.Size, math.Abs(c.Reals[slot])), append(r.slots, place{c.Handle.(int), slot})
			}
		}
		if r.slots != nil {
			t.Results = append(t.Results, r)
		}
	}
	for _, value := range lifted {
		tensor, ok := value.(*num.Tensor)
		if !ok {
			tensor = num.Splat([]int{1}, value)
		}
		add(tensor.Floats())
	}
	if t.Results == nil { // the boundary is of a kind that numbers do not pass
		all := make([]float64, len(ciphertexts)*t.Slots)
		for i := range all {
			all[i] = float64(first + i)
		}
		add(all)
	}
}

// unrounded gives a function's type with f64 for each float result, which holds any slot's number.
func unrounded(function *ir.Type) *ir.Type {
	results := slices.Clone(function.Results())
	for i, t := range results {
		if t = t.Stored(); t.Elem().IsFloat() {
			results[i] = t.WithElem(ir.F64)
		}
	}
	return ir.FunctionType(function.Inputs(), results)
}

// earlyRun gives the ops on secrets the meanings that they will have once they are lowered.
type earlyRun struct {
	*lwe.Run
	facts *level.Facts
}

// ciphertext gives the value of a secret operand, as a trivial ciphertext if it was only concealed.
func (e *earlyRun) ciphertext(user *ir.Op, v *ir.Value, value interp.Value) *lwe.Ciphertext {
	if ciphertext, ok := value.(*lwe.Ciphertext); ok {
		return ciphertext
	}
	own, _ := e.facts.Of(v)
	return e.Do(lwe.Step{Kind: lwe.Trivial, Op: user, Of: v, Plain: e.Encode(user, value, v.Type.Stored(), 0)}, own.State)
}

func (e *earlyRun) meaning(op *ir.Op) interp.Meaning {
	if len(op.Regions) > 0 || op.Def.Has(ir.Terminator) || op.Def == secret.Conceal || op.Name() == "arith.select" ||
		!slices.ContainsFunc(op.Operands(), e.facts.IsSecret) {
		return nil
	}
	action, ok := level.ActionOf(op, e.facts.IsSecret)
	if !ok {
		return func(c *interp.Call) { c.Failf("has a secret operand, and no scheme can do it on packed vectors") }
	}
	info, _ := e.facts.Of(op.Result())
	operands, factor := op.Operands(), e.facts.Factor(op, action)
	return func(c *interp.Call) {
		s := lwe.Step{Kind: action.Kind, Op: op, Of: op.Result()}
		operand := func(v *ir.Value) *lwe.Ciphertext {
			ciphertext := e.ciphertext(op, v, c.In[slices.Index(operands, v)])
			if action.B != nil && ciphertext.Level > info.Level {
				return e.Do(lwe.Step{Kind: lwe.Drop, Op: op, A: ciphertext}, info.State)
			}
			return ciphertext
		}
		switch s.A = operand(action.A); {
		case action.Kind == lwe.Other:
			c.Return(s.A)
			return
		case action.B != nil:
			s.B = operand(action.B)
		case action.Plain != nil:
			s.Plain = e.Encode(op, c.In[slices.Index(operands, action.Plain)], action.Plain.Type, factor)
		case action.Kind == lwe.MulPlain:
			s.Plain = e.Encode(op, int64(1), ir.I1, factor)
		case action.Kind == lwe.Rotate:
			s.Shift = int(c.Int(1))
		}
		c.Return(e.DoAs(s, info.State, action.PlainFirst))
	}
}
