// Package client reads the interface that HEIR gives a compiled function: helper functions that pack
// and encrypt each argument, and that decrypt and unpack each result. A run goes through them, as a
// deployment does, so a fault in them is seen too.
package client

import (
	"slices"

	"fhelab/compiler/boundary"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/internal/polyhost"
)

// The stage's parameters "args" and "results" name the helper of each of the function's arguments and
// results, or are unit for one that passes through. "zeros" lists the arguments that are made from
// nothing: encryptions of zero.
var _ = boundary.DefineCodec("client", boundary.Codec{Lower: lower, Lift: lift, Recognize: recognize, Whole: true})

// key stands for any key. Real ones stay in the engine.
type key struct{}

func isKey(t *ir.Type) bool { return t.Is(lwe.PublicKeyType.Name) || t.Is(lwe.SecretKeyType.Name) }

func typeOf(f *ir.Op) *ir.Type { return f.Attr("function_type").(*ir.Type) }

// helper names the function beside f that has one of the roles for an index, or gives unit.
func helper(f *ir.Op, index int64, roles ...string) ir.Attr {
	for other := range f.Block().Ops() {
		face := boundary.Interface(other)
		if own, ok := ir.AsInt(face.Get("index")); ok && own == index && ir.Equal(face.Get("func_name"), f.Attr("sym_name")) &&
			slices.ContainsFunc(roles, func(role string) bool { return boundary.HasRole(other, role) }) {
			return other.Attr("sym_name")
		}
	}
	return ir.UnitAttr{}
}

func isUnit(a ir.Attr) bool { return ir.Equal(a, ir.UnitAttr{}) }

func typesOf(list ir.Attr) (types []*ir.Type) {
	entries, _ := list.(ir.ArrayAttr)
	for _, entry := range entries {
		if t, ok := entry.(*ir.Type); ok {
			types = append(types, t)
		}
	}
	return types
}

func recognize(f *ir.Op, to *ir.Type) (boundary.Stage, bool) {
	face := boundary.Interface(f)
	inputs, outputs := typesOf(face.Get("input_types")), typesOf(face.Get("result_types"))
	if !boundary.HasRole(f, "entry") || to != typeOf(f) || len(outputs) != len(to.Results()) || f.Block() == nil {
		return boundary.Stage{}, false
	}
	var args, results ir.ArrayAttr
	var zeros []int
	attrs, _ := f.Attr("arg_attrs").(ir.ArrayAttr)
	next, whole := 0, true
	for i, t := range to.Inputs() {
		var zero ir.DictAttr
		if i < len(attrs) {
			own, _ := attrs[i].(ir.DictAttr)
			zero, _ = own.Get("client.enc_zero_arg").(ir.DictAttr)
		}
		switch index, isZero := ir.AsInt(zero.Get("index")); {
		case isKey(t):
			args = append(args, ir.UnitAttr{})
		case isZero:
			args, zeros = append(args, helper(f, index, "client.encrypt_zero")), append(zeros, i)
			whole = whole && !isUnit(args[i])
		default:
			args = append(args, helper(f, int64(next), "client.encrypt", "client.pack"))
			whole = whole && next < len(inputs) && (!isUnit(args[i]) || inputs[next].Stored() == t.Stored())
			next++
		}
	}
	for i, t := range to.Results() {
		results = append(results, helper(f, int64(i), "client.decrypt"))
		whole = whole && (!isUnit(results[i]) || outputs[i].Stored() == t.Stored())
	}
	s := boundary.Stage{From: ir.FunctionType(inputs, outputs),
		Params: ir.Dict(ir.Named("args", args), ir.Named("results", results), ir.Named("zeros", ir.IntArray(ir.I64, zeros)))}
	return s, whole && next == len(inputs) && s.From != to
}

func misfit() *diag.Error {
	return diag.Errorf(diag.Pos{}, "the function no longer fits HEIR's client functions").
		WithHint("run it at a step before the pass that changed them").Because(diag.Unrunnable)
}

// runner gives the machine that has the helpers. Once a module is polynomials, they are in its host's program.
func runner(m *interp.Machine) *interp.Machine {
	type chosen struct{ *interp.Machine }
	state := interp.State[chosen](m)
	if state.Machine == nil {
		host, err := polyhost.Host(m.Context, m.Module)
		if err != nil {
			panic(err)
		}
		if state.Machine = m; host != nil {
			state.Machine = interp.New(m.Context, host)
		}
	}
	return state.Machine
}

// through runs a helper on at most one value, with keys for its other arguments.
func through(m *interp.Machine, name ir.Attr, gives *ir.Type, values ...interp.Value) interp.Value {
	text, named := ir.AsString(name)
	if !named && len(values) == 1 {
		return values[0]
	}
	m = runner(m)
	f := ir.LookupSymbol(m.Module.Top, text)
	if f == nil || f.Name() != "func.func" || f.Attr(boundary.Attr) != nil || len(typeOf(f).Results()) != 1 || typeOf(f).Results()[0].Stored() != gives.Stored() {
		panic(misfit())
	}
	var args []interp.Value
	for _, t := range typeOf(f).Inputs() {
		switch {
		case isKey(t):
			args = append(args, key{})
		case len(values) == 0:
			panic(misfit())
		default:
			args, values = append(args, values[0]), values[1:]
		}
	}
	results, err := m.Invoke(f, args)
	if err != nil {
		panic(err)
	}
	return results[0]
}

func helpers(s boundary.Stage, side string, count int) ir.ArrayAttr {
	names, _ := s.Params.Get(side).(ir.ArrayAttr)
	if len(names) != count {
		panic(misfit())
	}
	return names
}

func lower(m *interp.Machine, s boundary.Stage, args []interp.Value) (lowered []interp.Value) {
	zeros, _ := ir.AsInts(s.Params.Get("zeros"))
	for i, name := range helpers(s, "args", len(s.To.Inputs())) {
		switch t := s.To.Inputs()[i]; {
		case isKey(t):
			lowered = append(lowered, key{})
		case slices.Contains(zeros, i):
			lowered = append(lowered, through(m, name, t))
		case len(args) == 0:
			panic(misfit())
		default:
			lowered, args = append(lowered, through(m, name, t, args[0])), args[1:]
		}
	}
	return lowered
}

func lift(m *interp.Machine, s boundary.Stage, results []interp.Value) (lifted []interp.Value) {
	if len(s.From.Results()) != len(results) {
		panic(misfit())
	}
	for i, name := range helpers(s, "results", len(results)) {
		lifted = append(lifted, through(m, name, s.From.Results()[i], results[i]))
	}
	return lifted
}
