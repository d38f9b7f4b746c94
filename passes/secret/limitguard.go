package secret

import (
	"errors"
	"slices"

	"fhelab/compiler/boundary"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/cf"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/scf"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/rewrite"
	"fhelab/compiler/syntax"
)

// limitedAttr marks a loop of a guard program whose stated limits are checked, with its place in the source.
const limitedAttr = "fhelab.limited"

// limitsCodec changes no value. A converted loop cannot tell that it lost trips, so the holder of the
// arguments first runs, in the clear, the part of the source program that decides them.
var limitsCodec = boundary.DefineCodec("loop_limits", boundary.Codec{
	Lower: runGuard,
	Lift:  func(_ *interp.Machine, _ boundary.Stage, results []interp.Value) []interp.Value { return results },
})

// pushGuards gives a guard to each public function that may reach one of the loops.
func pushGuards(m *ir.Module, limited []*ir.Op) error {
	if len(limited) == 0 {
		return nil
	}
	for i, f := range fn.All(m) {
		reaches := slices.ContainsFunc(slices.Collect(f.Walk()), func(op *ir.Op) bool { return op.Def == fn.Call || slices.Contains(limited, op) })
		if !reaches || !fn.IsPublic(f) && len(fn.All(m)) > 1 {
			continue
		}
		if err := boundary.Push(f, limitsCodec, ir.Named("program", ir.StringAttr(syntax.Print(guardProgram(m, i, limited))))); err != nil {
			return err
		}
	}
	return nil
}

// guardProgram copies the module with one function marked as its entry, and without what the loops do not need.
func guardProgram(m *ir.Module, function int, limited []*ir.Op) *ir.Module {
	guard, calls := m.Clone(), false
	entry := fn.All(guard)[function]
	entry.SetAttr(limitedAttr, ir.UnitAttr{})
	for op := range guard.Top.Walk() {
		calls = calls || op.Def == fn.Call
		if op.SetAttr(boundary.Attr, nil); slices.ContainsFunc(limited, func(l *ir.Op) bool { return l.ID == op.ID }) {
			op.SetAttr(limitedAttr, ir.StringAttr(op.Pos.String()))
			b := ir.AtStart(op.Body()) // an effect keeps the loop from being erased as unused
			b.Op(cf.Assert, []*ir.Value{arith.Number(b, ir.I1, 1)}, nil, ir.Named("msg", ir.StringAttr("")))
		}
	}
	if !calls {
		for _, f := range fn.All(guard) {
			if f != entry {
				f.Erase()
			}
		}
		entry.Body().Last().SetOperands(nil)
		fn.Retype(entry)
	}
	rewrite.EraseDead(guard.Top)
	return guard
}

func runGuard(outer *interp.Machine, s boundary.Stage, args []interp.Value) []interp.Value {
	text, _ := ir.AsString(s.Params.Get("program"))
	guard, err := syntax.Parse(outer.Context, diag.NewSource("<loop limits>", text))
	if err != nil {
		panic(err)
	}
	functions := fn.All(guard)
	entry := slices.IndexFunc(functions, func(f *ir.Op) bool { return f.Attr(limitedAttr) != nil })
	if entry < 0 || len(functions[entry].Body().Args) != len(args) {
		panic(errors.New("the program that checks the loops' limits does not fit its function; compile the source again"))
	}
	machine := interp.New(outer.Context, guard)
	machine.Override = func(op *ir.Op) interp.Meaning {
		switch {
		case op.Attr(limitedAttr) == nil:
			return nil
		case op.Def == scf.While:
			return checkedWhile
		}
		return checkedFor
	}
	own, err := boundary.Lower(machine, functions[entry], nil, args)
	if err == nil {
		_, err = machine.Invoke(functions[entry], own)
	}
	if fault, ok := errors.AsType[*diag.Error](err); ok && fault.Cause == diag.OutOfRange {
		for op := range guard.Top.Walk() {
			if op.Pos == fault.Pos && op.StringAttr(limitedAttr) != "" {
				panic(diag.Errorf(diag.Pos{}, "at %s, %s", op.StringAttr(limitedAttr), fault.Message).WithHint("%s", fault.Hint).Because(diag.OutOfRange))
			}
		}
	}
	return args // any other fault belongs to the run
}
