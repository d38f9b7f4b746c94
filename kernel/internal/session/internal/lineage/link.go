// Package lineage follows ops from step to step.
package lineage

import (
	"hash/maphash"
	"strings"

	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
)

// Link gives the ops of a module that was parsed from text (an edit, a dump of HEIR's) the identities
// of their twins in the step before. With byName, values that kept their printed name are kin too,
// which holds for an edit but not for a printer that renumbers.
func Link(before, after *ir.Module, pass string, byName bool) {
	l := linker{seed: maphash.MakeSeed(), twin: map[*ir.Op]*ir.Op{}, taken: map[*ir.Op]bool{}}
	if byName {
		l.matchNames(before, after)
	}
	l.match(before, after, true)
	l.match(before, after, false)
	after.Descend(before, pass, func(op *ir.Op) (*ir.Op, bool) {
		if old := l.twin[op]; old != nil {
			op.Pos = old.Pos // the line that the user wrote says more than that of a dump
			return old, old.Def == op.Def
		}
		return nil, false
	})
}

type linker struct {
	seed  maphash.Seed
	twin  map[*ir.Op]*ir.Op
	taken map[*ir.Op]bool
}

func (l *linker) pair(op, old *ir.Op) { l.twin[op], l.taken[old] = old, true }

func functionOf(op *ir.Op) string {
	for op != nil && op.Name() != "func.func" {
		op = op.Parent()
	}
	if op == nil {
		return ""
	}
	return op.StringAttr("sym_name")
}

func (l *linker) matchNames(before, after *ir.Module) {
	named := map[[2]string]*ir.Op{}
	names := syntax.NameValues(before)
	for op := range before.Top.Walk() {
		if len(op.Results) > 0 {
			named[[2]string{functionOf(op), names.Of(op.Result())}] = op
		}
	}
	for op := range after.Top.Walk() {
		if len(op.Results) == 0 {
			continue
		}
		if old := named[[2]string{functionOf(op), writtenName(op)}]; old != nil && !l.taken[old] {
			l.pair(op, old)
		}
	}
}

// writtenName reads an op's first result's name from its line, since the parser drops numbers.
func writtenName(op *ir.Op) string {
	name, _, _ := strings.Cut(strings.TrimSpace(op.Pos.LineText()), " ")
	if group, _, grouped := strings.Cut(name, ":"); grouped {
		return group + "#0"
	}
	return strings.TrimSuffix(name, ",")
}

// match pairs, in order, the free ops that look alike: strictly, with the same attributes, types and
// producers; or loosely, by kind and function alone.
func (l *linker) match(before, after *ir.Module, strict bool) {
	type look struct {
		name, function string
		detail         uint64
	}
	lookOf := func(op *ir.Op, kin func(*ir.Op) *ir.Op) look {
		var detail uint64
		for i := 0; strict && i < op.NumOperands(); i++ {
			detail = detail*31 + maphash.Comparable(l.seed, kin(op.Operand(i).Op())) + uint64(op.Operand(i).Index())
		}
		for i := 0; strict && i < len(op.Results); i++ {
			detail = detail*31 + maphash.Comparable(l.seed, op.Results[i].Type) + ir.Hash(op.Attrs)
		}
		if !strict && op.Def.Has(ir.ConstantLike) { // one constant is not another, changed
			detail = ir.Hash(op.Attrs)
		}
		return look{op.Name(), functionOf(op), detail}
	}
	free := map[look][]*ir.Op{}
	for op := range before.Top.Walk() {
		if !l.taken[op] {
			key := lookOf(op, func(producer *ir.Op) *ir.Op { return producer })
			free[key] = append(free[key], op)
		}
	}
	for op := range after.Top.Walk() {
		key := lookOf(op, func(producer *ir.Op) *ir.Op { return l.twin[producer] })
		if l.twin[op] == nil && len(free[key]) > 0 {
			l.pair(op, free[key][0])
			free[key] = free[key][1:]
		}
	}
}

// ByID indexes a module's ops.
func ByID(m *ir.Module) map[int]*ir.Op {
	ops := map[int]*ir.Op{}
	for op := range m.Top.Walk() {
		ops[op.ID] = op
	}
	return ops
}
