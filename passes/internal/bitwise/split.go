package bitwise

import (
	"slices"

	"fhelab/compiler/dialect/memref"
	"fhelab/compiler/dialect/secret"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/internal/word/trace"
)

// Generics lists a module's secret.generic ops.
func Generics(m *ir.Module) (generics []*ir.Op) {
	for op := range m.Top.Walk() {
		if op.Def == secret.Generic {
			generics = append(generics, op)
		}
	}
	return generics
}

// constants works out the public values that depend on no argument and no loop counter.
type constants struct {
	machine *interp.Machine
	values  map[*ir.Value]interp.Value
}

func newConstants(c *pass.Context, m *ir.Module) *constants {
	machine := interp.New(c, m)
	machine.Fuel = trace.MaxSteps
	return &constants{machine, map[*ir.Value]interp.Value{}}
}

// Constants gives a function that works out a public value if it depends on no argument and no loop counter, and else gives nil.
func Constants(c *pass.Context, m *ir.Module) func(*ir.Value) interp.Value {
	return newConstants(c, m).of
}

// of gives a value, or nil.
func (k *constants) of(v *ir.Value) interp.Value {
	if value, seen := k.values[v]; seen {
		return value
	}
	op := v.Op()
	if k.values[v] = nil; op == nil || !op.IsPure() || op.Def.Dialect() == "secret" || v.Type.IsMemRef() && !isConstantBuffer(op) {
		return nil
	}
	outside := Captures(op)
	if slices.ContainsFunc(outside, func(v *ir.Value) bool { return k.of(v) == nil }) {
		return nil
	}
	for _, captured := range outside {
		k.machine.Bind(captured, k.of(captured))
	}
	in := make([]interp.Value, op.NumOperands())
	for i := range in {
		in[i] = k.of(op.Operand(i))
	}
	// An op that fails here is left to fail when the program runs, if it is ever reached.
	if out, err := k.machine.Eval(op, in); err == nil {
		for i, result := range op.Results {
			k.values[result] = out[i]
		}
	}
	return k.values[v]
}

func isBuffer(v *ir.Value) bool { return v.Type.IsMemRef() }

func isConstantBuffer(op *ir.Op) bool {
	return op.Def == memref.GetGlobal && memref.GlobalOf(op).Attr("constant") != nil
}

// Captures lists the values from outside that an op and those inside it use.
func Captures(op *ir.Op) (values []*ir.Value) {
	if len(op.Regions) == 0 {
		return op.Operands()
	}
	seen := map[*ir.Value]bool{}
	for _, v := range slices.AppendSeq(op.Operands(), op.Captures()) {
		if !seen[v] {
			seen[v], values = true, append(values, v)
		}
	}
	return values
}

// indexes reports whether op, which stands in a generic, only moves elements at a public position that is not constant.
func (k *constants) indexes(op *ir.Op) bool {
	var indices []*ir.Value
	switch op.Def {
	case tensor.Extract, tensor.ExtractSlice:
		indices = op.Operands()[1:]
	case tensor.Insert, tensor.InsertSlice:
		indices = op.Operands()[2:]
	}
	return !slices.ContainsFunc(indices, op.Parent().Encloses) && slices.ContainsFunc(indices, func(v *ir.Value) bool { return k.of(v) == nil })
}

// SplitIndexing moves public ops out of generics, and accesses at public positions into generics of their own.
func SplitIndexing(c *pass.Context, m *ir.Module) { splitIndexing(c, m, newConstants(c, m)) }

func splitIndexing(c *pass.Context, m *ir.Module, k *constants) {
	for _, generic := range Generics(m) {
		if around := generic.Parent(); around.Def == secret.Generic {
			panic(generic.Errorf("stands inside another, where values are already in the open").WithHint("move it out"))
		}
		body := generic.Body()
		for i, arg := range body.Args {
			if !secret.Is(generic.Operand(i).Type) {
				arg.ReplaceUses(generic.Operand(i))
			}
		}
		var ops []*ir.Op
		for op := range body.Ops() {
			switch c.Poll(); {
			case op == body.Last():
			case op.IsPure() && !slices.ContainsFunc(slices.Concat(Captures(op), op.Results), isBuffer) && !slices.ContainsFunc(Captures(op), generic.Encloses):
				op.MoveBefore(generic)
			default:
				ops = append(ops, op)
			}
		}
		if generic.IsPure() && slices.ContainsFunc(ops, k.indexes) && slices.ContainsFunc(ops, func(op *ir.Op) bool { return !k.indexes(op) }) {
			splitPhases(generic, phasesOf(ops, k))
		}
	}
}

// phasesOf orders ops into as few groups as can be: accesses in the even ones, and arithmetic in the odd.
func phasesOf(ops []*ir.Op, k *constants) (phases [][]*ir.Op) {
	phaseOf := map[*ir.Op]int{}
	for _, op := range ops {
		phase := 0
		for _, v := range Captures(op) {
			phase = max(phase, phaseOf[v.Op()])
		}
		if k.indexes(op) != (phase%2 == 0) {
			phase++
		}
		for len(phases) <= phase {
			phases = append(phases, nil)
		}
		phaseOf[op], phases[phase] = phase, append(phases[phase], op)
	}
	return slices.DeleteFunc(phases, func(phase []*ir.Op) bool { return len(phase) == 0 })
}

func splitPhases(generic *ir.Op, phases [][]*ir.Op) {
	body, b := generic.Body(), ir.Before(generic)
	hidden := ir.Mapping{}
	hidden.Bind(body.Args, generic.Operands())
	for _, ops := range phases {
		var read, given []*ir.Value
		member, seen := map[*ir.Op]bool{}, map[*ir.Value]bool{}
		for _, op := range ops {
			member[op] = true
			for _, v := range Captures(op) {
				if hidden[v] != nil && !seen[v] {
					seen[v], read = true, append(read, v)
				}
			}
		}
		for _, op := range ops {
			for _, result := range op.Results {
				if slices.ContainsFunc(slices.Collect(result.Uses()), func(u *ir.Use) bool { return !member[u.Op.AncestorIn(body)] }) {
					given = append(given, result)
				}
			}
		}
		part := secret.NewGeneric(b, hidden.All(read), func(b *ir.Builder, args []*ir.Value) []*ir.Value {
			open := ir.Mapping{}
			open.Bind(read, args)
			for _, op := range ops {
				b.Clone(op, open)
			}
			return open.All(given)
		})
		hidden.Bind(given, part.Results)
	}
	results := hidden.All(body.Last().Operands())
	for i, v := range results {
		results[i] = secret.Concealed(b, v)
	}
	generic.Replace(results...)
}
