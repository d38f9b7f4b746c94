// Package verilog emits integer functions as combinational Verilog.
package verilog

import (
	"context"
	"fmt"
	"strings"

	"fhelab/backends"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/internal/verilog"
	"fhelab/internal/word"
	"fhelab/internal/word/trace"
)

// Target is --emit-verilog.
var Target = backends.DefineTarget(backends.Target{
	Name: "verilog", Language: "verilog", Emit: emit,
	Doc: `A combinational Verilog module for each public function on integers, with its loops unrolled and its calls inlined.
The ports are arg0, arg1, ... and _out_0, _out_1, ...; a tensor or memref is one bus, its first element in the lowest bits.`,
})

func emit(ctx context.Context, m *ir.Module) (string, error) {
	var modules []string
	taken := map[string]bool{}
	for _, f := range fn.All(m) {
		if !fn.IsPublic(f) {
			continue
		}
		name := fn.Name(f)
		for n := 1; taken[name]; n++ { // nested modules may repeat a name
			name = fmt.Sprint(fn.Name(f), "_", n)
		}
		taken[name] = true
		text, err := module(interp.New(ctx, m), f, name)
		if err != nil {
			return "", err
		}
		modules = append(modules, text)
	}
	if modules == nil {
		return "", diag.Errorf(m.Top.Pos, "the module has no public function with a body").WithHint("add a func.func")
	}
	return strings.Join(modules, "\n"), nil
}

func port(name string, words []word.Word, t *ir.Type) verilog.Port {
	t = t.Stored()
	return verilog.Port{Name: name, Words: words, Signed: !t.IsShaped() && !t.IsUnsigned() && t.Width() > 1}
}

func module(machine *interp.Machine, f *ir.Op, name string) (string, error) {
	var t trace.Tracer
	var args []interp.Value
	var inputs, outputs []verilog.Port
	for i, of := range fn.Type(f).Inputs() {
		first := len(t.Graph.Inputs)
		args = append(args, t.Inputs(f, of))
		inputs = append(inputs, port(fmt.Sprint("arg", i), t.Graph.Inputs[first:], of))
	}
	t.Attach(machine, f)
	results, err := machine.Invoke(f, args)
	if err != nil {
		return "", err
	}
	for i, of := range fn.Type(f).Results() {
		outputs = append(outputs, port(fmt.Sprint("_out_", i), t.Words(f, results[i], of), of))
	}
	return verilog.Module(name, &t.Graph, inputs, outputs), t.CheckUnwritten(f)
}
