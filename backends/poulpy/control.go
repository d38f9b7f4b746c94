package poulpy

import (
	"fmt"
	"slices"
	"strings"

	"fhelab/backends/internal/rustexpr"
	"fhelab/compiler/ir"
	"fhelab/compiler/loops"
)

func (e *emitter) name(v *ir.Value) string { return e.variables[v].name }

func (e *emitter) span(op *ir.Op) string {
	if op.Attr("unsignedCmp") != nil {
		panic(unsupported(op))
	}
	var lower, upper, step string
	if op.Name() == "scf.for" {
		lower, upper, step = e.name(op.Operand(0)), e.name(op.Operand(1)), e.name(op.Operand(2))+" as usize"
	} else {
		lower = extreme("max", e.affine(op.Attr("lowerBoundMap").(*ir.AffineMap), op.Group("lower")))
		upper = extreme("min", e.affine(op.Attr("upperBoundMap").(*ir.AffineMap), op.Group("upper")))
		step = fmt.Sprint(op.IntAttr("step"))
	}
	if step == "1" {
		return lower + ".." + upper
	}
	return fmt.Sprintf("(%s..%s).step_by(%s)", lower, upper, step)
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

func (e *emitter) condition(op *ir.Op) string {
	set, ok := op.Attr("condition").(*ir.IntegerSet)
	if !ok {
		return e.name(op.Operand(0)) + " != 0"
	}
	tests := []string{"true"}
	for i, text := range e.affine(&set.Map, op.Operands()) {
		if tests = append(tests[:i], text+" >= 0"); set.Equality[i] {
			tests[i] = text + " == 0"
		}
	}
	return strings.Join(tests, " && ")
}

func (e *emitter) branch(op *ir.Op) {
	e.line("%sif %s {", e.letAll(op.Results), e.condition(op))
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

// extreme is the max or min of expressions.
func extreme(which string, texts []string) string {
	text := texts[0]
	for _, other := range texts[1:] {
		text = fmt.Sprintf("i64::%s(%s, %s)", which, text, other)
	}
	return text
}

var affineCalls = map[ir.AffineKind]string{
	ir.AffineAdd: "i64::wrapping_add(%s, %s)", ir.AffineMul: "i64::wrapping_mul(%s, %s)", ir.AffineMod: "i64::rem_euclid(%s, %s)",
	ir.AffineFloorDiv: "i64::div_euclid(%s, %s)", ir.AffineCeilDiv: "-i64::div_euclid(i64::wrapping_neg(%s), %s)",
}

func (e *emitter) affine(m *ir.AffineMap, operands []*ir.Value) []string {
	var text func(x *ir.AffineExpr) string
	text = func(x *ir.AffineExpr) string {
		if at := slices.Index([]ir.AffineKind{ir.AffineDim, ir.AffineSymbol}, x.Kind); at >= 0 {
			return e.name(operands[at*m.Dims+int(x.Value)])
		} else if x.Kind == ir.AffineConst {
			return fmt.Sprint(x.Value, "_i64")
		}
		return fmt.Sprintf(affineCalls[x.Kind], text(x.LHS), text(x.RHS))
	}
	return rustexpr.Each(m.Results, text)
}
