package linalg

import (
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/math"
	"fhelab/compiler/ir"
)

// cast converts a number to another type; it gives nil for what is no number.
func cast(b *ir.Builder, v *ir.Value, to *ir.Type, unsigned bool) *ir.Value {
	pick := func(ifSigned, ifUnsigned *ir.Def) *ir.Value {
		if unsigned {
			return b.Value(ifUnsigned, to, v)
		}
		return b.Value(ifSigned, to, v)
	}
	switch from := v.Type; {
	case from == to:
		return v
	case !from.IsNumber() || !to.IsNumber():
		return nil
	case from.IsFloat() && to.IsInt():
		return pick(arith.FPToSI, arith.FPToUI)
	case from.IsInt() && to.IsFloat():
		return pick(arith.SIToFP, arith.UIToFP)
	case from == ir.Index || to == ir.Index:
		return b.Value(arith.IndexCast, to, v)
	case from.IsFloat() && from.Width() < to.Width():
		return b.Value(arith.ExtF, to, v)
	case from.IsFloat():
		return b.Value(arith.TruncF, to, v)
	case from.Width() < to.Width():
		return pick(arith.ExtSI, arith.ExtUI)
	}
	return b.Value(arith.TruncI, to, v)
}

// castInputs converts the inputs' elements to the type of the output's, which comes last.
func castInputs(b *ir.Builder, elements []*ir.Value, unsigned bool) (inputs []*ir.Value, ok bool) {
	last := len(elements) - 1
	for _, element := range elements[:last] {
		if element = cast(b, element, elements[last].Type, unsigned); element == nil {
			return nil, false
		}
		inputs = append(inputs, element)
	}
	return inputs, true
}

func castsUnsigned(op *ir.Op) bool { return wordOf(op.Attr("cast")) == "cast_unsigned" }

// binaries holds, under linalg's name of a function, its op for floats, for integers and for i1.
var binaries = map[string][3]*ir.Def{
	"add":          {arith.AddF, arith.AddI, arith.OrI},
	"sub":          {arith.SubF, arith.SubI, nil},
	"mul":          {arith.MulF, arith.MulI, arith.AndI},
	"div":          {arith.DivF, arith.DivSI, nil},
	"div_unsigned": {nil, arith.DivUI, nil},
	"max_signed":   {arith.MaximumF, arith.MaxSI, arith.MaxSI},
	"min_signed":   {arith.MinimumF, arith.MinSI, arith.MinSI},
	"max_unsigned": {arith.MaximumF, arith.MaxUI, arith.MaxUI},
	"min_unsigned": {arith.MinimumF, arith.MinUI, arith.MinUI},
	"powf":         {math.PowF, nil, nil},
}

// apply inserts the function that linalg gives this name, or gives nil if it takes no such arguments.
func apply(b *ir.Builder, function string, args ...*ir.Value) *ir.Value {
	for _, arg := range args {
		if arg == nil {
			return nil
		}
	}
	var def *ir.Def
	switch {
	case len(args) == 1:
		return applyUnary(b, function, args[0])
	case len(args) == 3 && function == "select":
		return b.Value(arith.Select, args[1].Type, args...)
	case len(args) != 2:
	case args[0].Type.IsFloat():
		def = binaries[function][0]
	case args[0].Type == ir.I1:
		def = binaries[function][2]
	default:
		def = binaries[function][1]
	}
	if def == nil {
		return nil
	}
	return b.Value(def, args[0].Type, args...)
}

func applyUnary(b *ir.Builder, function string, x *ir.Value) *ir.Value {
	switch {
	case function == "square":
		return apply(b, "mul", x, x)
	case function == "abs" && x.Type.IsInt():
		return b.Value(math.AbsI, x.Type, x)
	case !x.Type.IsFloat():
		return nil
	case function == "abs":
		return b.Value(math.AbsF, x.Type, x)
	case function == "negf":
		return b.Value(arith.NegF, x.Type, x)
	case function == "reciprocal":
		return b.Value(arith.DivF, x.Type, arith.Number(b, x.Type, 1), x)
	}
	if def := ir.Lookup("math." + function); def != nil && math.Function(def) != nil {
		return b.Value(def, x.Type, x)
	}
	return nil
}
