package tfhers

import (
	"fmt"
	"strings"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/internal/gate"
)

// formulas are the integer ops on public values, one for each result, which is then wrapped to its width.
// $a and $b are the operands as signed, $x and $y as unsigned, and $w is their width.
var formulas = map[string][]string{
	"addi": {"$a.wrapping_add($b)"}, "subi": {"$a.wrapping_sub($b)"}, "muli": {"$a.wrapping_mul($b)"},
	"andi": {"$a & $b"}, "ori": {"$a | $b"}, "xori": {"$a ^ $b"},
	"divsi": {"$a.wrapping_div($b)"}, "remsi": {"$a.wrapping_rem($b)"},
	"divui": {"$x.div_euclid($y) as i64"}, "remui": {"$x.rem_euclid($y) as i64"}, "ceildivui": {"$x.div_ceil($y) as i64"},
	"ceildivsi":  {"$a.wrapping_div($b) + ($a.wrapping_rem($b) != 0 && ($a ^ $b) >= 0) as i64"},
	"floordivsi": {"$a.wrapping_div($b) - ($a.wrapping_rem($b) != 0 && ($a ^ $b) < 0) as i64"},
	"shli":       {"$a.checked_shl($y.min(64) as u32).unwrap_or(0)"},
	"shrui":      {"$x.checked_shr($y.min(64) as u32).unwrap_or(0) as i64"},
	"shrsi":      {"$a >> $y.min(63)"},
	"maxsi":      {"$a.max($b)"}, "minsi": {"$a.min($b)"}, "maxui": {"$x.max($y) as i64"}, "minui": {"$x.min($y) as i64"},
	"extsi": {"$a"}, "trunci": {"$a"}, "index_cast": {"$a"}, "bitcast": {"$a"}, "extui": {"$x as i64"}, "index_castui": {"$x as i64"},
	"eq": {"($a == $b) as i64"}, "slt": {"($a < $b) as i64"}, "sle": {"($a <= $b) as i64"}, "ult": {"($x < $y) as i64"}, "ule": {"($x <= $y) as i64"},
	"ne": {"($a != $b) as i64"}, "sgt": {"($a > $b) as i64"}, "sge": {"($a >= $b) as i64"}, "ugt": {"($x > $y) as i64"}, "uge": {"($x >= $y) as i64"},
	"addui_extended": {"$a.wrapping_add($b)", "(($x as u128 + $y as u128) >> $w) as i64"},
	"subui_extended": {"$a.wrapping_sub($b)", "($x < $y) as i64"},
	"mulsi_extended": {"$a.wrapping_mul($b)", "(($a as i128 * $b as i128) >> $w) as i64"},
	"mului_extended": {"$a.wrapping_mul($b)", "(($x as u128 * $y as u128) >> $w) as i64"},
	"absi":           {"$a.wrapping_abs()"}, "ctpop": {"$x.count_ones() as i64"},
	"ctlz": {"$x.leading_zeros() as i64 + $w - 64"}, "cttz": {"$x.trailing_zeros().min($w) as i64"},
}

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
	case formulas[name] == nil || gate.Encrypted(op.Operand(0).Type):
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
			define(result, fmt.Sprintf("wrap(%s, %d)", operands.Replace(formulas[name][i]), gate.Width(result.Type)))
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
		fmt.Fprintf(&e.data, "\nstatic %s: &[i64] = %s;\n", name, list(k.Ints()))
		if e.values[v] = (operand{text: name}); v.Type.IsMemRef() {
			e.let(v, "%s.to_vec()", name)
		}
	}
}
