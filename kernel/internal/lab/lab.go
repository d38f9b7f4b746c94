// Package lab drives the notebook from a Go cell: it runs passes, evaluates, and shows tables and charts.
// What fails here fails the cell, at the line of the call.
package lab

import (
	"fmt"

	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/model"
	"fhelab/kernel/internal/bridge"
)

func ask(method string, request, reply any) {
	if err := worker.Call(method, request, reply); err != nil {
		panic(err)
	}
}

// Use starts a new history from a finished model and makes it current, under a name or else as main.
func Use(m *model.Model, name ...string) {
	ask(bridge.Use, bridge.Pack(append(name, "")[0], m.Module()), nil)
}

// UseMLIR is Use for a program's text.
func UseMLIR(text string, name ...string) {
	ask(bridge.Use, bridge.Module{Name: append(name, "")[0], Text: text}, nil)
}

// Module gives the text of the current module.
func Module() (text string) {
	ask(bridge.Read, nil, &text)
	return text
}

// Args sets the source function's arguments, each a number, slices of numbers or a model.Array.
func Args(args ...any) {
	arrays := make([]*model.Array, len(args))
	for i, arg := range args {
		arrays[i] = model.NewArray(arg)
	}
	ask(bridge.Args, arrays, nil)
}

// Opt runs passes, as %opt does, and shows nothing. With more arguments, the flags are a format for them.
func Opt(flags string, args ...any) {
	ask(bridge.Commands, bridge.Script{Text: "%opt " + fmt.Sprintf(flags, args...), Quiet: true}, nil)
}

// Do runs lines of commands, such as "%goto 0", and shows their output.
func Do(commands string) { ask(bridge.Commands, bridge.Script{Text: commands}, nil) }

// Result is what an evaluation gave.
type Result struct {
	// Results are the source function's.
	Results []*model.Array
	// Error is their largest distance from the source program's, run in the clear.
	Error   float64
	Stats   interp.Stats
	Params  eval.Params
	Seconds eval.Seconds
}

func (r Result) String() string { return fmt.Sprintf("results %v, error %s", r.Results, text(r.Error)) }

func evaluate(run bridge.Run) (o bridge.Outcome) {
	ask(bridge.Eval, run, &o)
	return o
}

// Eval runs the current step on an engine, such as "plain" or "lattigo". Keys are kept until the step changes.
func Eval(engine string) Result {
	o := evaluate(bridge.Run{Engine: engine})
	return Result{o.Results, o.Error, o.Stats, o.Params, o.Seconds}
}

// Noise runs the current step on Lattigo, and gives each ciphertext's Value, Level, and Predicted and Measured bits.
func Noise() []bridge.Noise { return evaluate(bridge.Run{Engine: "lattigo", Noise: true}).Noise }

// Stats gives the counts of %stats: Rotations, Multiplications, Depth and so on.
func Stats() (stats interp.Stats) {
	ask(bridge.Stats, nil, &stats)
	return stats
}

// Params gives the encryption parameters: LogN, LogQP, Q, P, and PlaintextModulus or LogScale.
func Params() (params bridge.Parameters) {
	ask(bridge.Params, nil, &params)
	return params
}
