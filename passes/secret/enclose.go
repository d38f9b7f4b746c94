package secret

import (
	"slices"

	"fhelab/compiler/dialect/secret"
	"fhelab/compiler/ir"
)

func isOpen(v *ir.Value) bool { return !secret.Is(v.Type) }

func all[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

// inputsOf lists, with repeats, an op's operands and the values from outside that its regions use.
func inputsOf(op *ir.Op) []*ir.Value { return slices.AppendSeq(op.Operands(), op.Captures()) }

// enclose moves ops into a new generic, where they read what their operands of secret type hide.
// Those follow the given operands. The ops' users outside get the generic's results.
func enclose(b *ir.Builder, ops []*ir.Op, operands []*ir.Value) *ir.Op {
	place := map[*ir.Value]int{}
	for i, v := range operands {
		place[v] = i
	}
	for _, op := range ops {
		for _, v := range inputsOf(op) {
			if _, known := place[v]; !known && !isOpen(v) {
				place[v], operands = len(operands), append(operands, v)
			}
		}
	}
	var escaping [][]*ir.Use
	generic := secret.NewGeneric(b, operands, func(b *ir.Builder, args []*ir.Value) (yielded []*ir.Value) {
		for _, op := range ops {
			b.Block().Insert(op, nil)
			for inner := range op.Walk() {
				for i := range inner.NumOperands() {
					if at, hidden := place[inner.Operand(i)]; hidden {
						inner.SetOperand(i, args[at])
					}
				}
			}
		}
		for _, op := range ops {
			for _, result := range op.Results {
				uses := slices.DeleteFunc(slices.Collect(result.Uses()), func(u *ir.Use) bool { return u.Op.AncestorIn(b.Block()) != nil })
				if len(uses) > 0 || len(ops) == 1 {
					yielded, escaping = append(yielded, result), append(escaping, uses)
				}
			}
		}
		return yielded
	})
	for i, uses := range escaping {
		for _, use := range uses {
			use.Set(generic.Results[i])
		}
	}
	return generic
}
