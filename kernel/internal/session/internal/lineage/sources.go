package lineage

import (
	"slices"

	"fhelab/compiler/ir"
)

// Sources gives a function that lists, by ID, the ops of before that an op of the next step was made
// from; none for one that was kept. An op that fuses several is credited to the dearest, but takes the
// name of the value that it stands for, so that value's op counts too.
func Sources(before *ir.Module) func(op *ir.Op) []int {
	named := map[string]int{}
	for op := range before.Top.Walk() {
		if name := resultName(op); name != "" {
			if _, ambiguous := named[name]; ambiguous {
				named[name] = 0
			} else {
				named[name] = op.ID
			}
		}
	}
	firstNew := before.NumOps()
	return func(op *ir.Op) []int {
		if op.ID < firstNew || op.Origin == nil {
			return nil
		}
		return slices.DeleteFunc(slices.Compact([]int{op.Origin.From, named[resultName(op)]}), func(id int) bool { return id == 0 })
	}
}

func resultName(op *ir.Op) string {
	if len(op.Results) == 0 {
		return ""
	}
	return op.Result().Name
}
