package linalg

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/rewrite"
	"fhelab/compiler/syntax"
)

// pointwiseMaps index every shaped operand alike, unless the op spells out its maps.
func pointwiseMaps(op *ir.Op) ([]*ir.AffineMap, error) {
	if _, own := op.Def.OwnAttr("indexing_maps"); own && op.Attr("indexing_maps") != nil {
		return linearMaps(op)
	}
	if segmentedOutputs(op) != 1 {
		return nil, errors.New("needs one operand in outs(...)")
	}
	return alikeMaps(op.Operands()), nil
}

func alikeMaps(operands []*ir.Value) []*ir.AffineMap {
	maps := make([]*ir.AffineMap, len(operands))
	for i, operand := range operands {
		rank := operands[len(operands)-1].Type.Rank()
		if maps[i] = ir.IdentityMap(rank); operand.Type.Rank() == 0 {
			maps[i] = AxesMap(rank)
		}
	}
	return maps
}

// spellOutMaps is for linalg.elementwise, whose generic form upstream reads only with its maps.
func spellOutMaps(s *ir.State) {
	if s.Attrs.Get("indexing_maps") == nil {
		s.Attrs = s.Attrs.With("indexing_maps", mapList(alikeMaps(s.Operands)))
	}
}

// linearMaps are the written maps of a named op, which may not divide.
func linearMaps(op *ir.Op) ([]*ir.AffineMap, error) {
	maps, err := writtenMaps(op)
	for _, m := range maps {
		if slices.ContainsFunc(m.Results, func(e *ir.AffineExpr) bool { _, ok := linearOf(e, m.Dims); return !ok }) {
			return nil, fmt.Errorf("cannot have the map %s; use linalg.generic", ir.Text(m))
		}
	}
	if segmentedOutputs(op) != 1 {
		return nil, errors.New("needs one operand in outs(...)")
	}
	return maps, err
}

func definePointwise(name, doc, attrs string, body func(*ir.Builder, *ir.Op, []*ir.Value) *ir.Value, example ir.Part) *ir.Def {
	return define(name, ir.Spec{Doc: doc, Sig: insAndOuts, Attrs: attrs}, kind{segmentedOutputs, pointwiseMaps, body}, namedForm, example)
}

// pointwiseExample applies an op to constants of two elements. Head is its name and attributes.
func pointwiseExample(head, elem, want string, inputs ...string) ir.Part {
	t := "tensor<2x" + elem + ">"
	return interp.LazyExample(func() (string, string) {
		var constants []string
		for _, input := range inputs {
			constants = append(constants, "$(dense<["+input+"]> : "+t+")")
		}
		return fmt.Sprintf("%%out = tensor.empty() : %s\nlinalg.%s ins(%s : %s) outs(%%out : %[1]s) -> %[1]s",
			t, head, strings.Join(constants, ", "), strings.Join(slices.Repeat([]string{t}, len(inputs)), ", ")), "[" + want + "]"
	})
}

func converted(b *ir.Builder, op *ir.Op, elements []*ir.Value) *ir.Value {
	if len(elements) != 2 {
		return nil
	}
	return cast(b, elements[0], elements[1].Type, castsUnsigned(op))
}

// The ops that set each element of their output from one input.
var (
	Fill = definePointwise("fill", "Sets every element of the output to a scalar.", "", converted,
		interp.Example("linalg.fill ins($(7 : i8) : i8) outs("+matrix+" : tensor<2x3xi8>) -> tensor<2x3xi8>", "[[7, 7, 7], [7, 7, 7]]"))
	Copy = definePointwise("copy", "Copies the input to the output, converting its elements.", "cast?: any", converted,
		interp.Example("linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins($(dense<-1> : tensor<1xi8>) : tensor<1xi8>) "+
			"outs($(dense<0> : tensor<1xi16>) : tensor<1xi16>) -> tensor<1xi16>", "[255]"))
)

func init() {
	Copy.Add(rewrite.Simplify("only-copies", onlyCopies))
	applying := func(function func(*ir.Op) string) func(*ir.Builder, *ir.Op, []*ir.Value) *ir.Value {
		return func(b *ir.Builder, op *ir.Op, elements []*ir.Value) *ir.Value {
			return apply(b, function(op), elements[:len(elements)-1]...)
		}
	}
	named := func(name, function, doc string, example ir.Part) {
		definePointwise(name, doc, "", applying(func(*ir.Op) string { return function }), example)
	}
	for _, f := range []struct{ name, doc, want string }{
		{"exp", "The power of e", "1.2840254, 12.182494"}, {"log", "The natural logarithm", "-1.3862944, 0.9162907"},
		{"abs", "The absolute value", "0.25, 2.5"}, {"ceil", "The next integer up", "1, 3"}, {"floor", "The next integer down", "0, 2"},
		{"negf", "The negation", "-0.25, -2.5"}, {"reciprocal", "The reciprocal", "4, 0.4"}, {"round", "The nearest integer", "0, 3"},
		{"sqrt", "The square root", "0.5, 1.5811388"}, {"rsqrt", "One over the square root", "2, 0.6324555"}, {"square", "The square", "0.0625, 6.25"},
		{"tanh", "The hyperbolic tangent", "0.2449187, 0.9866143"}, {"erf", "The error function", "0.2763264, 0.9995930"},
	} {
		named(f.name, f.name, f.doc+" of each element.", pointwiseExample(f.name, "f32", f.want, "0.25, 2.5"))
	}
	for _, f := range []struct{ name, function, doc, want string }{
		{"add", "add", "The sum", "-5, 12"}, {"sub", "sub", "The difference", "-9, 6"}, {"mul", "mul", "The product", "-14, 27"},
		{"div", "div", "The quotient", "-3, 3"}, {"div_unsigned", "div_unsigned", "The unsigned quotient", "124, 3"},
		{"max", "max_signed", "The larger", "2, 9"}, {"min", "min_signed", "The smaller", "-7, 3"},
	} {
		named(f.name, f.function, f.doc+" of each pair of elements.", pointwiseExample(f.name, "i8", f.want, "-7, 9", "2, 3"))
	}
	named("powf", "powf", "Each element to the power of another.", pointwiseExample("powf", "f32", "8, 3", "2.0, 9.0", "3.0, 0.5"))
	named("select", "select", "Each element of the second input where the first holds, and otherwise of the third.",
		pointwiseExample("select", "i1", "0, 1", "true, false", "false, false", "true, true"))

	definePointwise("elementwise", "Applies the function that its kind names, such as add or exp, to each element.", "kind: any, indexing_maps?: any",
		applying(func(op *ir.Op) string { return wordOf(op.Attr("kind")) }), pointwiseExample("elementwise <sub>", "i8", "-9, 6", "-7, 9", "2, 3")).
		Add(syntax.Settle(spellOutMaps))
	older := func(fallback string) func(*ir.Builder, *ir.Op, []*ir.Value) *ir.Value {
		return func(b *ir.Builder, op *ir.Op, elements []*ir.Value) *ir.Value {
			inputs, _ := castInputs(b, elements, castsUnsigned(op))
			if op.Attr("fun") == nil {
				return apply(b, fallback, inputs...)
			}
			return apply(b, wordOf(op.Attr("fun")), inputs...)
		}
	}
	definePointwise("elemwise_unary", "An older linalg.elementwise of one input, whose function is its attribute fun.", "fun?: any, cast?: any", older("exp"),
		pointwiseExample("elemwise_unary {fun = #linalg.unary_fn<floor>}", "f32", "0, 2", "0.25, 2.5"))
	definePointwise("elemwise_binary", "An older linalg.elementwise of two inputs, whose function is its attribute fun.", "fun?: any, cast?: any", older("add"),
		pointwiseExample("elemwise_binary", "i8", "-5, 12", "-7, 9", "2, 3"))
}
