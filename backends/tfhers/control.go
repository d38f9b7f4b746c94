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
	case "scf.if":
		e.branch(op)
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
		e.line("%s = %s;", rustexpr.Tuple(carried), rustexpr.Tuple(rustexpr.Each(yielded, e.owned)))
	}
	e.close("}")
}

func (e *emitter) branch(op *ir.Op) {
	var names []string
	for i, result := range op.Results {
		names = append(names, e.fresh())
		e.values[result] = operand{text: names[i]}
	}
	e.open("let %s = if %s != 0 {", rustexpr.Tuple(names), e.text(op.Operand(0)))
	e.line("%s", rustexpr.Tuple(rustexpr.Each(e.block(op.Regions[0]), e.owned)))
	if !op.Regions[1].Empty() {
		e.close("} else {")
		e.depth++
		e.line("%s", rustexpr.Tuple(rustexpr.Each(e.block(op.Regions[1]), e.owned)))
	}
	e.close("};")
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
