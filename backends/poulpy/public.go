package poulpy

import (
	"fmt"
	"strings"

	"fhelab/backends/internal/rustexpr"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/mathext"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// floatFormulas are the ops that read or give floats. $a, $b and $c are the operands, and $x is the first as unsigned.
var floatFormulas = map[string]string{
	"addf": "$a + $b", "subf": "$a - $b", "mulf": "$a * $b", "divf": "$a / $b", "remf": "$a % $b", "negf": "-$a", "fma": "$a.mul_add($b, $c)",
	"maxnumf": "$a.max($b)", "maximumf": "if $a.is_nan() || $b.is_nan() { f64::NAN } else { $a.max($b) }",
	"minnumf": "$a.min($b)", "minimumf": "if $a.is_nan() || $b.is_nan() { f64::NAN } else { $a.min($b) }",
	"extf": "$a", "truncf": "$a", "sitofp": "$a as f64", "uitofp": "$x as f64", "fptosi": "$a as i64", "fptoui": "$a as u64 as i64",
	"absf": "$a.abs()", "log": "$a.ln()", "log1p": "$a.ln_1p()", "expm1": "$a.exp_m1()", "rsqrt": "$a.sqrt().recip()", "roundeven": "$a.round_ties_even()",
	"powf": "$a.powf($b)", "fpowi": "$a.powf($b as f64)", "atan2": "$a.atan2($b)", "copysign": "$a.copysign($b)", "clampf": "$a.max($b).min($c)",
	"erf": "runtime::erf($a)", "erfc": "runtime::erfc($a)", "sigmoid": "1.0 / (1.0 + (-$a).exp())",
	"isnan": "i64::from($a.is_nan())", "isinf": "i64::from($a.is_infinite())", "isfinite": "i64::from($a.is_finite())",
}

// floatMethods are the ops of math that Rust has under the same name.
const floatMethods = " acos acosh asin asinh atan atanh cbrt ceil cos cosh exp exp2 floor log10 log2 round sin sinh sqrt tan tanh trunc "

// floatTests are the predicates of arith.cmpf. Each unordered one is the negation of an ordered one.
var floatTests = map[string]string{
	"oeq": "$a == $b", "ogt": "$a > $b", "oge": "$a >= $b", "olt": "$a < $b", "ole": "$a <= $b", "one": "$a < $b || $a > $b",
	"une": "$a != $b", "ule": "!($a > $b)", "ult": "!($a >= $b)", "uge": "!($a < $b)", "ugt": "!($a <= $b)", "ueq": "!($a < $b || $a > $b)",
	"ord": "!$a.is_nan() && !$b.is_nan()", "uno": "$a.is_nan() || $b.is_nan()", "true": "true", "false": "false",
}

// formulas gives the Rust for each result of an op on public numbers, or nil.
func formulas(op *ir.Op) []string {
	_, name, _ := strings.Cut(op.Name(), ".")
	switch {
	case op.Def == arith.Select:
		return []string{"if $a != 0 { $b } else { $c }"}
	case op.Def == arith.CmpF:
		return []string{"i64::from(" + floatTests[arith.Predicate(op)] + ")"}
	case op.Def == arith.CmpI:
		return rustexpr.Integers[arith.Predicate(op)]
	case op.Def == mathext.Sign && op.Result().Type.Elem().IsFloat():
		return []string{"if $a == 0.0 { $a } else { $a.signum() }"}
	case floatFormulas[name] != "":
		return []string{floatFormulas[name]}
	case strings.Contains(floatMethods, " "+name+" "):
		return []string{"$a." + name + "()"}
	case op.Operand(0).Type.Elem().IsInt() && op.Result().Type.Elem().IsInt():
		return rustexpr.Integers[name]
	}
	return nil
}

func (e *emitter) arithmetic(op *ir.Op) {
	if op.Def == arith.Constant {
		text := ""
		if tensor, ok := op.Result().Constant().(*num.Tensor); !ok {
			text = literal(op.Result().Constant())
		} else if tensor.Kind() != num.Objects {
			text = e.vector(tensor)
		}
		e.let(op.Result(), "%s", text)
		return
	}
	texts := formulas(op)
	if texts == nil || !op.Result().Type.Elem().IsNumber() || op.Result().Type.IsMemRef() {
		panic(unsupported(op))
	}
	var pairs []string
	var length string
	for i, value := range op.Operands() {
		text, elem := e.read(op, value).name, value.Type.Elem()
		if value.Type.IsShaped() {
			text, length = text+"[i]", text+".len()"
		}
		if pairs = append(pairs, "$"+"xyz"[i:i+1], fmt.Sprintf("runtime::unsigned(%s, %d)", text, elem.Width())); elem == ir.I1 {
			text = "runtime::signed(" + text + ", 1)"
		}
		pairs = append(pairs, "$"+"abc"[i:i+1], text)
	}
	operands := strings.NewReplacer(append(pairs, "$w", fmt.Sprint(op.Operand(0).Type.Elem().Width()))...)
	for i, result := range op.Results {
		text := operands.Replace(texts[i])
		switch elem := result.Type.Elem(); {
		case elem.IsInt() && elem.Width() < 64:
			text = fmt.Sprintf("runtime::wrap(%s, %d)", text, elem.Width())
		case elem == ir.F32:
			text = "runtime::single(" + text + ")"
		case elem.IsFloat() && elem != ir.F64:
			panic(op.Errorf("computes on public values in %s, which Rust lacks", elem).WithHint("use f32"))
		}
		if result.Type.IsShaped() {
			text = fmt.Sprintf("(0..%s).map(|i| %s).collect()", length, text)
		}
		e.let(result, "%s", text)
	}
}
