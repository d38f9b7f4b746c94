package tfhers

import (
	"fmt"
	"slices"
	"strings"

	"fhelab/backends/internal/rustexpr"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/ir"
)

func (e *emitter) control(op *ir.Op) {
	switch op.Name() {
	case "affine.for":
		lower := e.bound(op.Attr("lowerBoundMap"), op.Group("lower"), "max")
		upper := e.bound(op.Attr("upperBoundMap"), op.Group("upper"), "min")
		e.loop(op, lower, upper, fmt.Sprint(op.IntAttr("step")))
	case "scf.for":
		if op.Attr("unsignedCmp") != nil {
			e.unsupported(op)
		}
		e.loop(op, e.text(op.Operand(0)), e.text(op.Operand(1)), e.text(op.Operand(2))+" as usize")
	case "scf.while":
		e.while(op)
	case "scf.if":
		e.branch(op, op.Regions, e.text(op.Operand(0))+" != 0")
	case "affine.if":
		e.branch(op, op.Regions, e.inSet(op.Attr("condition").(*ir.IntegerSet), op.Operands()))
	case "scf.index_switch":
		e.branch(op, slices.Concat(op.Regions[1:], op.Regions[:1]), rustexpr.Each(op.IntsAttr("cases"), func(k int) string {
			return e.text(op.Operand(0)) + " == " + literal(int64(k))
		})...)
	case "scf.execute_region":
		e.branch(op, op.Regions)
	case "tensor.pad":
		e.pad(op)
	case "func.call":
		e.call(op)
	default:
		e.unsupported(op)
	}
}

func (e *emitter) loop(op *ir.Op, lower, upper, step string) {
	body := op.Body()
	var carried []string
	for i, initial := range op.Operands()[op.NumOperands()-len(op.Results):] {
		carried = append(carried, e.fresh())
		e.line("let mut %s = %s;", carried[i], e.owned(initial))
		e.values[body.Args[1+i]], e.values[op.Results[i]] = operand{text: carried[i]}, operand{text: carried[i]}
	}
	counter, span := e.fresh(), lower+".."+upper
	if e.values[body.Args[0]] = (operand{text: counter}); step != "1" {
		span = "(" + span + ").step_by(" + step + ")"
	}
	e.open("for %s in %s {", counter, span)
	if yielded := e.block(body); len(yielded) > 0 {
		e.line("%s = %s;", rustexpr.Tuple(carried), e.tuple(yielded))
	}
	e.close("}")
}

// declare names the results of an op that is one expression, and gives the pattern that binds them.
func (e *emitter) declare(values []*ir.Value) string {
	return rustexpr.Tuple(rustexpr.Each(values, func(v *ir.Value) string {
		e.values[v] = operand{text: e.fresh()}
		return e.values[v].text
	}))
}

func (e *emitter) tuple(values []*ir.Value) string {
	return rustexpr.Tuple(rustexpr.Each(values, e.owned))
}

func (e *emitter) while(op *ir.Op) {
	before, after, state := op.Regions[0], op.Regions[1], e.fresh()
	e.line("let mut %s = %s;", state, e.tuple(op.Operands()))
	e.open("let %s = loop {", e.declare(op.Results))
	e.line("let %s = %s;", e.declare(before.Args), state)
	passed := e.block(before)
	e.line("let %s = %s;", e.declare(after.Args), e.tuple(passed[1:]))
	e.open("if %s == 0 {", e.text(passed[0]))
	e.line("break %s;", e.tuple(after.Args))
	e.close("}")
	e.line("%s = %s;", state, e.tuple(e.block(after)))
	e.close("};")
}

// branch runs the first region whose condition holds, or else the last.
func (e *emitter) branch(op *ir.Op, regions []*ir.Block, conditions ...string) {
	head := "let " + e.declare(op.Results) + " ="
	for i, region := range regions {
		if region.Empty() {
			break
		}
		if i < len(conditions) {
			head += " if " + conditions[i]
		}
		e.open("%s {", head)
		e.line("%s", e.tuple(e.block(region)))
		e.depth, head = e.depth-1, "} else"
	}
	e.line("};")
}

func (e *emitter) inSet(set *ir.IntegerSet, operands []*ir.Value) string {
	tests := []string{"true"}
	for i, constraint := range e.affine(&set.Map, operands) {
		if tests = append(tests, constraint+" >= 0"); set.Equality[i] {
			tests[i+1] = constraint + " == 0"
		}
	}
	return strings.Join(tests[min(1, len(tests)-1):], " && ")
}

// call writes the callee in place.
func (e *emitter) call(op *ir.Op) {
	callee := fn.Callee(op)
	if callee.Body().Empty() || callee == fn.Around(op) || slices.Contains(e.callers, callee) {
		e.fail(op.Errorf("calls a function that is recursive or has no body, which cannot be emitted as Rust"))
		return
	}
	e.callers = append(e.callers, callee)
	own := make([]operand, op.NumOperands())
	for i, arg := range callee.Body().Args {
		own[i], e.values[arg] = e.values[arg], e.operand(op.Operand(i))
	}
	for i, v := range e.block(callee.Body()) {
		e.values[op.Results[i]] = e.operand(v)
	}
	for i, arg := range callee.Body().Args {
		e.values[arg] = own[i]
	}
	e.callers = e.callers[:len(e.callers)-1]
}

// bound is the largest or smallest result of an affine map.
func (e *emitter) bound(a ir.Attr, operands []*ir.Value, extreme string) string {
	results := e.affine(a, operands)
	text := results[0]
	for _, other := range results[1:] {
		text = fmt.Sprintf("i64::%s(%s, %s)", extreme, text, other)
	}
	return text
}

func (e *emitter) affine(a ir.Attr, operands []*ir.Value) []string {
	m := a.(*ir.AffineMap)
	var text func(x *ir.AffineExpr) string
	text = func(x *ir.AffineExpr) string {
		switch x.Kind {
		case ir.AffineConst:
			return literal(x.Value)
		case ir.AffineDim:
			return e.text(operands[x.Value])
		case ir.AffineSymbol:
			return e.text(operands[m.Dims+int(x.Value)])
		}
		pattern := map[ir.AffineKind]string{
			ir.AffineAdd: "($a + $b)", ir.AffineMul: "($a * $b)", ir.AffineMod: "$a.rem_euclid($b)",
			ir.AffineFloorDiv: "$a.div_euclid($b)", ir.AffineCeilDiv: "(-(-$a).div_euclid($b))",
		}[x.Kind]
		return strings.NewReplacer("$a", text(x.LHS), "$b", text(x.RHS)).Replace(pattern)
	}
	return rustexpr.Each(m.Results, text)
}
