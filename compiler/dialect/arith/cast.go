package arith

import (
	"errors"
	"fmt"
	"math"
	"math/big"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/syntax"
)

type conversion func(v interp.Value, from, to *ir.Type) interp.Value

// castRule restricts a cast's element types; needs says how.
type castRule struct {
	allows func(from, to *ir.Type) bool
	needs  string
}

var (
	anyWidths = castRule{func(_, _ *ir.Type) bool { return true }, ""}
	wider     = castRule{func(from, to *ir.Type) bool { return to.Width() > from.Width() }, "a wider result"}
	narrower  = castRule{func(from, to *ir.Type) bool { return to.Width() < from.Width() }, "a narrower result"}
	sameWidth = castRule{func(from, to *ir.Type) bool { return to.Width() == from.Width() }, "types of one width"}
	oneIndex  = castRule{func(from, to *ir.Type) bool { return from == ir.Index || to == ir.Index }, "index on one side"}
)

// The casts. A float that an integer type cannot hold, which upstream leaves undefined, wraps.
var (
	ExtSI       = defineCast("extsi", "Widens an integer, keeping its sign.", "int", "int", wider, resize(false), "$(-3 : i8) : i8 to i16", "-3")
	ExtUI       = defineCast("extui", "Widens an integer with zeros.", "int", "int", wider, resize(true), "$(-3 : i8) : i8 to i16", "253")
	TruncI      = defineCast("trunci", "Keeps an integer's low bits.", "int", "int", narrower, resize(false), "$(384 : i16) : i16 to i8", "-128")
	IndexCast   = defineCast("index_cast", "Casts to or from index, keeping the sign.", "int", "int", oneIndex, resize(false), "$(-3 : i8) : i8 to index", "-3")
	IndexCastUI = defineCast("index_castui", "Casts to or from index, widening with zeros.", "int", "int", oneIndex, resize(true), "$(-3 : i8) : i8 to index", "253")
	ExtF        = defineCast("extf", "Widens a float.", "float", "float", wider, reround, "$(0.1 : f16) : f16 to f64", "0.0999755859375")
	TruncF      = defineCast("truncf", "Narrows a float to the nearest.", "float", "float", narrower, reround, "$(1.01 : f32) : f32 to bf16", "1.0078125")
	_           = defineCast("convertf", "Rounds a float to another type of the same width.", "float", "float", sameWidth, reround, "$(1.01 : f16) : f16 to bf16", "1.0078125")
	SIToFP      = defineCast("sitofp", "Converts a signed integer to a float.", "int", "float", anyWidths, toFloat(false), "$(-3 : i8) : i8 to f32", "-3")
	UIToFP      = defineCast("uitofp", "Converts an unsigned integer to a float.", "int", "float", anyWidths, toFloat(true), "$(-3 : i8) : i8 to f32", "253")
	FPToSI      = defineCast("fptosi", "Converts a float to a signed integer, toward zero.", "float", "int", anyWidths, toInt, "$(-2.7 : f32) : f32 to i8", "-2")
	FPToUI      = defineCast("fptoui", "Converts a float to an unsigned integer, toward zero.", "float", "int", anyWidths, toInt, "$(200.7 : f32) : f32 to i8", "-56")
	Bitcast     = defineCast("bitcast", "Reads the same bits as another type.", "number", "number", sameWidth, reinterpret, "$(1.0 : f32) : f32 to i32", "1065353216")
)

func defineCast(name, doc, fromClass, toClass string, rule castRule, convert conversion, example, want string) *ir.Def {
	return ir.Define("arith."+name, ir.Spec{
		Doc: doc, Sig: "(in: " + fromClass + ") -> (out: " + toClass + ")", Attrs: flagAttrs, Traits: ir.Pure | ir.Elementwise,
		Verify: func(op *ir.Op) error {
			from, to := op.Operand(0).Type, op.Result().Type
			if from.WithElem(to.Elem()) != to {
				return errors.New("cannot change the shape")
			}
			if !rule.allows(from.Elem(), to.Elem()) {
				return fmt.Errorf("needs %s, and cannot cast %s to %s", rule.needs, from, to)
			}
			return nil
		},
	},
		syntax.Custom(func(p *syntax.Parser, s *ir.State) {
			parseOperands(p, s)
			p.Expect("to")
			s.Results = []*ir.Type{p.Type()}
		}, func(p *syntax.Printer, op *ir.Op) {
			printOperands(p, op)
			p.Print(" to ", op.Result().Type)
		}),
		interp.Means(func(c *interp.Call) {
			if c.Op.IntAttr("roundingmode") != 0 {
				c.Failf("can be run only when it rounds to the nearest even")
			}
			from, to := c.Op.Operand(0).Type.Elem(), c.Op.Result().Type.Elem()
			c.Map(0, func(in []interp.Value) interp.Value { return convert(in[0], from, to) })
		}),
		interp.Example("arith."+name+" "+example, want))
}

func resize(unsigned bool) conversion {
	return func(v interp.Value, from, to *ir.Type) interp.Value {
		small, ok := v.(int64)
		switch {
		case !ok || to.Width() > 64:
			return num.WrapBig(read(v, from.Width(), unsigned), to.Width())
		case unsigned:
			return num.Wrap(int64(num.Unsigned(small, from.Width())), to.Width())
		}
		return num.Wrap(num.Signed(small, from.Width()), to.Width())
	}
}

func reround(v interp.Value, _, to *ir.Type) interp.Value { return to.Format().Round(v.(float64)) }

func toFloat(unsigned bool) conversion {
	return func(v interp.Value, from, to *ir.Type) interp.Value {
		exact := new(big.Float).SetInt(read(v, from.Width(), unsigned))
		if to == ir.F32 { // by way of float64 it would be rounded twice
			f, _ := exact.Float32()
			return float64(f)
		}
		f, _ := exact.Float64()
		return to.Format().Round(f)
	}
}

func toInt(v interp.Value, _, to *ir.Type) interp.Value {
	f := v.(float64)
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return to.Zero()
	}
	whole, _ := big.NewFloat(f).Int(nil)
	return num.WrapBig(whole, to.Width())
}

func reinterpret(v interp.Value, from, to *ir.Type) interp.Value {
	if from.IsFloat() {
		v = num.Wrap(int64(from.Format().Bits(v.(float64))), from.Width())
	}
	if to.IsFloat() {
		return to.Format().FromBits(num.Unsigned(v.(int64), to.Width()))
	}
	return v
}
