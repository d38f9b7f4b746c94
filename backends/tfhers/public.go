package tfhers

import (
	"fmt"
	"strings"

	"fhelab/backends/internal/rustexpr"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/internal/gate"
)

func literal(v int64) string {
	if v < 0 {
		return fmt.Sprintf("(%di64)", v)
	}
	return fmt.Sprintf("%di64", v)
}

func (e *emitter) arithmetic(op *ir.Op) {
	_, name, _ := strings.Cut(op.Name(), ".")
	if op.Def == arith.CmpI {
		name = arith.Predicate(op)
	}
	at := func(i int) string {
		if v := op.Operand(min(i, op.NumOperands()-1)); v.Type.IsShaped() {
			return e.text(v) + "[i]"
		}
		return e.text(op.Operand(min(i, op.NumOperands()-1)))
	}
	define := func(result *ir.Value, expression string) {
		if result.Type.IsShaped() {
			expression = fmt.Sprintf("(0..%d).map(|i: usize| %s).collect::<Vec<_>>()", result.Type.Len(), expression)
		}
		e.let(result, "%s", expression)
	}
	switch {
	case op.Def == arith.Constant:
		e.constant(op.Result())
	case op.Def == arith.Select:
		define(op.Result(), fmt.Sprintf("if %s != 0 { %s } else { %s }", at(0), at(1), at(2)))
	case rustexpr.Integers[name] == nil || gate.Encrypted(op.Operand(0).Type):
		e.unsupported(op)
	default:
		width := gate.Width(op.Operand(0).Type)
		read := func(how string, i int) string {
			if how == "signed" && width > 1 {
				return at(i)
			}
			return fmt.Sprintf("%s(%s, %d)", how, at(i), width)
		}
		operands := strings.NewReplacer("$a", read("signed", 0), "$b", read("signed", 1),
			"$x", read("unsigned", 0), "$y", read("unsigned", 1), "$w", fmt.Sprint(width))
		for i, result := range op.Results {
			define(result, fmt.Sprintf("wrap(%s, %d)", operands.Replace(rustexpr.Integers[name][i]), gate.Width(result.Type)))
		}
	}
}

func (e *emitter) constant(v *ir.Value) {
	switch k := v.Constant().(type) {
	case int64:
		e.values[v] = operand{text: literal(k)}
	case *num.Tensor:
		if k.IsSplat() && k.Len() > 0 {
			e.let(v, "vec![%s; %d]", literal(k.At(0).(int64)), k.Len())
			return
		}
		name := "CONSTANT_" + e.fresh()[1:]
		fmt.Fprintf(&e.data, "\nstatic %s: &[i64] = %s;\n", name, rustexpr.Slice(k.Ints()))
		if e.values[v] = (operand{text: name}); v.Type.IsMemRef() {
			e.let(v, "%s.to_vec()", name)
		}
	}
}
