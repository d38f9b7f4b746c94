// Package eval runs a module, at any stage, on the source function's arguments, and holds the report
// that every engine gives.
package eval

import (
	"context"

	"fhelab/compiler/boundary"
	"fhelab/compiler/diag"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
)

// Entry is the function that a run starts in.
type Entry struct {
	Func *ir.Op
	// Source is the source function's type.
	Source *ir.Type
	Stages []boundary.Stage
}

// FindEntry finds a function by name, or for "" the first public one that has a body and is no helper of HEIR's.
func FindEntry(m *ir.Module, name string) (Entry, error) {
	fn, err := findFunction(m, name)
	if err != nil {
		return Entry{}, err
	}
	stages, err := boundary.Stages(fn)
	if err != nil {
		return Entry{}, err
	}
	source, err := boundary.Source(fn)
	return Entry{fn, source, stages}, err
}

func findFunction(m *ir.Module, name string) (*ir.Op, error) {
	if op := ir.LookupSymbol(m.Top, name); op != nil && hasBody(op) {
		return op, nil
	}
	var names []string
	for op := range m.Top.Walk() { // it may stand in a nested module
		if !hasBody(op) {
			continue
		}
		own := op.StringAttr("sym_name")
		if own == name || "@"+own == name || name == "" && op.StringAttr("sym_visibility") != "private" && !boundary.IsHelper(op) {
			return op, nil
		}
		names = append(names, own)
	}
	if name == "" {
		return nil, diag.Errorf(m.Top.Pos, "the module has no public function with a body").WithHint("add a func.func, or name one with --entry")
	}
	return nil, diag.Errorf(m.Top.Pos, "the module has no function @%s", name).WithHint("%s", diag.Suggest(name, names, "check --entry"))
}

func hasBody(op *ir.Op) bool { return op.Name() == "func.func" && !op.Body().Empty() }

// Run lowers the source function's arguments, runs the function and lifts its results.
func (e Entry) Run(m *interp.Machine, args []interp.Value) ([]interp.Value, error) {
	if len(args) != len(e.Source.Inputs()) {
		return nil, diag.Errorf(e.Func.Pos, "the function takes %d arguments, not %d", len(e.Source.Inputs()), len(args))
	}
	args, err := boundary.Lower(m, e.Func, e.Stages, args)
	if err != nil {
		return nil, err
	}
	results, err := m.Invoke(e.Func, args)
	if err != nil {
		return nil, err
	}
	return boundary.Lift(m, e.Func, e.Stages, results)
}

// Plain runs a module in the clear, and also gives what it executed.
func Plain(ctx context.Context, m *ir.Module, entry string, args []interp.Value) ([]interp.Value, interp.Stats, error) {
	e, err := FindEntry(m, entry)
	if err != nil {
		return nil, interp.Stats{}, err
	}
	machine := interp.New(ctx, m)
	results, err := e.Run(machine, args)
	return results, machine.Stats, err
}
