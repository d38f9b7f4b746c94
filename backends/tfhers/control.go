package tfhers

import (
	"slices"

	"fhelab/backends/internal/rustexpr"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/ir"
)

func (e *emitter) control(op *ir.Op) {
	switch op.Name() {
	case "affine.for", "scf.for":
		e.loop(op)
	case "scf.while":
		e.while(op)
	case "scf.if", "affine.if":
		e.branch(op, op.Regions, e.indices().Condition(op))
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

func (e *emitter) indices() rustexpr.Names { return e.text }

func (e *emitter) loop(op *ir.Op) {
	if op.Attr("unsignedCmp") != nil {
		e.unsupported(op)
	}
	body := op.Body()
	var carried []string
	for i, initial := range op.Operands()[op.NumOperands()-len(op.Results):] {
		carried = append(carried, e.fresh())
		e.line("let mut %s = %s;", carried[i], e.owned(initial))
		e.values[body.Args[1+i]], e.values[op.Results[i]] = operand{text: carried[i]}, operand{text: carried[i]}
	}
	e.open("for %s in %s {", e.declare(body.Args[:1]), e.indices().Span(op))
	if yielded := e.block(body); len(yielded) > 0 {
		e.line("%s = %s;", rustexpr.Tuple(carried), e.tuple(yielded))
	}
	e.close("}")
}

// declare names some values, and gives the pattern that binds them.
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
