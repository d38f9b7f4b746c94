package secret

import (
	"fhelab/compiler/analysis/secretness"
	"fhelab/compiler/dialect/affine"
	"fhelab/compiler/dialect/scf"
	"fhelab/compiler/ir"
)

// carried is one value that a loop or branch hands on: all of these must have the same type.
type carried struct {
	values []*ir.Value // block arguments and results
	feeds  []operand
}

type operand struct {
	op    *ir.Op
	index int
}

func (o operand) value() *ir.Value { return o.op.Operand(o.index) }

// controlsOf gives the values that decide what a loop or branch runs.
func controlsOf(op *ir.Op) []*ir.Value {
	if op.Def == scf.While {
		op = op.Body().Last()
	}
	return secretness.Controls(op)
}

// carriedBy lists what an op hands on, and reports whether it is a loop or branch.
func carriedBy(op *ir.Op) (list []carried, ok bool) {
	switch op.Def {
	case affine.For, scf.For:
		for i, result := range op.Results {
			list = append(list, carried{[]*ir.Value{op.Body().Args[1+i], result},
				[]operand{{op, op.NumOperands() - len(op.Results) + i}, {op.Body().Last(), i}}})
		}
	case affine.If, scf.If, scf.IndexSwitch:
		for i, result := range op.Results {
			c := carried{values: []*ir.Value{result}}
			for _, region := range op.Regions {
				c.feeds = append(c.feeds, operand{region.Last(), i})
			}
			list = append(list, c)
		}
	case scf.While:
		before, after := op.Regions[0], op.Regions[1]
		for i, arg := range before.Args {
			list = append(list, carried{[]*ir.Value{arg}, []operand{{op, i}, {after.Last(), i}}})
		}
		for i, result := range op.Results {
			list = append(list, carried{[]*ir.Value{after.Args[i], result}, []operand{{before.Last(), 1 + i}}})
		}
	default:
		return nil, false
	}
	return list, true
}
