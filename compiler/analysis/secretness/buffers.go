package secretness

import (
	"slices"

	"fhelab/compiler/dataflow"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/ir"
)

func isBuffer(v *ir.Value) bool { return v.Type.Stored().IsMemRef() }

// Written gives the buffers that an op itself may store into.
func Written(op *ir.Op) []*ir.Value {
	if op.Def != fn.Call && (len(op.Results) > 0 || op.Def.Has(ir.Terminator) || dataflow.EdgesOf(op.Def) != nil) || op.Name() == "memref.dealloc" {
		return nil
	}
	operands := op.Operands()
	if sizes := op.IntsAttr(ir.SegmentsAttr); op.Def.Dialect() == "linalg" && len(sizes) == 2 {
		operands = operands[sizes[0]:]
	} else if op.Name() == "memref.copy" {
		operands = operands[1:]
	}
	return slices.DeleteFunc(operands, func(v *ir.Value) bool { return !isBuffer(v) })
}

// aliasesOf links, both ways, the buffers that may share storage.
func aliasesOf(m *ir.Module) map[*ir.Value][]*ir.Value {
	aliases := map[*ir.Value][]*ir.Value{}
	link := func(a, b *ir.Value) {
		if isBuffer(a) && isBuffer(b) {
			aliases[a], aliases[b] = append(aliases[a], b), append(aliases[b], a)
		}
	}
	globals := map[string]*ir.Value{}
	for op := range m.Top.Walk() {
		switch edges := dataflow.EdgesOf(op.Def); {
		case edges != nil:
			edges(op, link)
		case op.Name() == "memref.get_global":
			if first := globals[op.StringAttr("name")]; first != nil {
				link(first, op.Result())
			} else {
				globals[op.StringAttr("name")] = op.Result()
			}
		case len(op.Results) > 0 && isBuffer(op.Result()):
			for _, operand := range op.Operands() {
				link(operand, op.Result())
			}
		}
	}
	return aliases
}
