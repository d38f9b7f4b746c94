package poulpy

import (
	"strings"

	"fhelab/backends/internal/rustexpr"
	"fhelab/compiler/ir"
	"fhelab/compiler/loops"
)

func (e *emitter) name(v *ir.Value) string { return e.variables[v].name }

func (e *emitter) indices() rustexpr.Names { return e.name }

func (e *emitter) span(op *ir.Op) string {
	if op.Attr("unsignedCmp") != nil {
		panic(unsupported(op))
	}
	return e.indices().Span(op)
}

func (e *emitter) loop(op *ir.Op) {
	loop, _ := loops.Of(op)
	yield := loop.Yield()
	var changing []int
	for i, initial := range loop.Inits() {
		carried := loop.Carried()[i]
		if yield.Operand(i) == carried || !carried.Used() && !op.Results[i].Used() {
			e.alias(carried, initial)
		} else {
			v := e.declare(carried)
			v.filled, v.mutable, changing = true, true, append(changing, i)
			e.line("let mut %s: %s = %s;", v.name, ownedType(v.t), e.handOver(op, initial, v))
		}
		e.variables[op.Results[i]] = e.variables[carried]
	}
	e.line("for %s in %s {", e.declare(loop.Induction()).name, e.span(op))
	e.variables[loop.Induction()].filled = true
	mark := len(e.filled)
	e.depth++
	e.block(op.Body())
	var names, values []string
	for _, i := range changing {
		to := e.variables[loop.Carried()[i]]
		names, values = append(names, to.name), append(values, e.handOver(yield, yield.Operand(i), to))
		// A later trip would run the body's writes on a buffer that has two names by then.
		for _, v := range []*variable{to, e.variables[yield.Operand(i)]} {
			if v.copiedAt == yield && v.lastWrite != nil && v.lastWrite.AncestorIn(op.Body()) != nil {
				panic(sharedWrite(v.lastWrite, yield))
			}
		}
	}
	if len(names) > 0 {
		e.line("%s = %s;", rustexpr.Tuple(names), rustexpr.Tuple(values))
	}
	e.depth--
	e.line("}")
	if trips, known := loop.Range(); !known || trips.Trips == 0 {
		e.forget(mark)
	}
}

func (e *emitter) branch(op *ir.Op) {
	e.line("%sif %s {", e.letAll(op.Results), e.indices().Condition(op))
	var filled [2]map[*variable]bool
	for k, region := range op.Regions {
		if region.Empty() {
			continue
		}
		if k > 0 {
			e.line("} else {")
		}
		mark := len(e.filled)
		e.depth++
		e.block(region)
		var values []string
		for i, v := range region.Last().Operands() {
			values = append(values, e.handOver(region.Last(), v, e.variables[op.Results[i]]))
		}
		if len(values) > 0 {
			e.line("%s", rustexpr.Tuple(values))
		}
		e.depth--
		filled[k] = e.forget(mark)
	}
	for v := range filled[0] {
		if filled[1][v] {
			e.fill(v)
		}
	}
	e.line("}%s", strings.Repeat(";", min(len(op.Results), 1)))
}
