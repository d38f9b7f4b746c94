package rustexpr

import (
	"fmt"
	"strings"

	"fhelab/compiler/dialect/scf"
	"fhelab/compiler/ir"
)

// Names gives the Rust for each i64 value of a function, and so for its indices, bounds and conditions.
type Names func(v *ir.Value) string

var affineCalls = map[ir.AffineKind]string{
	ir.AffineAdd: "i64::wrapping_add(%s, %s)", ir.AffineMul: "i64::wrapping_mul(%s, %s)", ir.AffineMod: "i64::rem_euclid(%s, %s)",
	ir.AffineFloorDiv: "i64::div_euclid(%s, %s)", ir.AffineCeilDiv: "-i64::div_euclid(i64::wrapping_neg(%s), %s)",
}

// Affine gives the results of a map.
func (name Names) Affine(m *ir.AffineMap, operands []*ir.Value) []string {
	var text func(x *ir.AffineExpr) string
	text = func(x *ir.AffineExpr) string {
		switch x.Kind {
		case ir.AffineConst:
			return fmt.Sprint(x.Value, "_i64")
		case ir.AffineDim:
			return name(operands[x.Value])
		case ir.AffineSymbol:
			return name(operands[m.Dims+int(x.Value)])
		}
		return fmt.Sprintf(affineCalls[x.Kind], text(x.LHS), text(x.RHS))
	}
	return Each(m.Results, text)
}

// Extreme is the "max" or "min" of a map's results.
func (name Names) Extreme(which string, m ir.Attr, operands []*ir.Value) string {
	results := name.Affine(m.(*ir.AffineMap), operands)
	text := results[0]
	for _, other := range results[1:] {
		text = fmt.Sprintf("i64::%s(%s, %s)", which, text, other)
	}
	return text
}

// Span is what the counter of an affine.for, or of a signed scf.for, runs through.
func (name Names) Span(loop *ir.Op) string {
	var lower, upper, step string
	if loop.Def == scf.For {
		lower, upper, step = name(loop.Operand(0)), name(loop.Operand(1)), name(loop.Operand(2))+" as usize"
	} else {
		lower = name.Extreme("max", loop.Attr("lowerBoundMap"), loop.Group("lower"))
		upper = name.Extreme("min", loop.Attr("upperBoundMap"), loop.Group("upper"))
		step = fmt.Sprint(loop.IntAttr("step"))
	}
	if step == "1" {
		return lower + ".." + upper
	}
	return fmt.Sprintf("(%s..%s).step_by(%s)", lower, upper, step)
}

// Condition is that of an scf.if or an affine.if.
func (name Names) Condition(branch *ir.Op) string {
	if branch.Def == scf.If {
		return name(branch.Operand(0)) + " != 0"
	}
	set, tests := branch.Attr("condition").(*ir.IntegerSet), []string{"true"}
	for i, text := range name.Affine(&set.Map, branch.Operands()) {
		if tests = append(tests[:i], text+" >= 0"); set.Equality[i] {
			tests[i] = text + " == 0"
		}
	}
	return strings.Join(tests, " && ")
}
