package arith

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"

	"fhelab/compiler/diag"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/syntax"
)

// The comparisons give i1, or a tensor of it.
var (
	CmpI = defineCompare("cmpi", "Compares integers.", "int", "eq|ne|slt|sle|sgt|sge|ult|ule|ugt|uge", compareInts,
		interp.Example("arith.cmpi ult, $(dense<[-1, 2]> : tensor<2xi8>), $(dense<3> : tensor<2xi8>) : tensor<2xi8>", "[0, 1]"))
	CmpF = defineCompare("cmpf", "Compares floats. With a NaN, the predicates in o are false and those in u true.", "float",
		"false|oeq|ogt|oge|olt|ole|one|ord|ueq|ugt|uge|ult|ule|une|uno|true", compareFloats,
		interp.Example("arith.cmpf ugt, $(dense<[0x7FC00000, 2.0]> : tensor<2xf32>), $(dense<3.0> : tensor<2xf32>) : tensor<2xf32>", "[1, 0]"))
)

// Select picks by a condition, which is one bit or one for each element.
var Select = ir.Define("arith.select", ir.Spec{
	Doc:    "Gives the first value where the condition holds, and otherwise the second.",
	Sig:    "(condition: int, yes: T, no: T) -> (result: T)",
	Traits: ir.Pure | ir.Elementwise,
	Verify: func(op *ir.Op) error {
		if t := op.Operand(0).Type; t != ir.I1 && t != op.Result().Type.WithElem(ir.I1) {
			return errors.New("needs a condition of type i1, or of i1 in the shape of the result")
		}
		return nil
	},
},
	syntax.Custom(parseSelect, printSelect),
	interp.Means(func(c *interp.Call) {
		pick := func(in []interp.Value) interp.Value { return in[2-in[0].(int64)] }
		if _, whole := c.In[0].(int64); whole {
			c.Return(pick(c.In))
		} else {
			c.Map(0, pick)
		}
	}),
	interp.Example("arith.select $(dense<[true, false]> : tensor<2xi1>), $(dense<1> : tensor<2xi8>), $(dense<2> : tensor<2xi8>) : tensor<2xi1>, tensor<2xi8>", "[1, 2]"),
)

func defineCompare(name, doc, class, predicates string, meaning interp.Meaning, example ir.Part) *ir.Def {
	cases := strings.Split(predicates, "|")
	parse := func(p *syntax.Parser, s *ir.State) {
		pos, read := p.Pos(), p.Word
		if p.Peek(`"`) {
			read = p.Quoted
		}
		i := slices.Index(cases, read())
		if i < 0 {
			p.Fail(diag.Errorf(pos, "unknown predicate").WithHint("use one of %s", strings.Join(cases, ", ")))
		}
		p.Expect(",")
		s.Attrs = s.Attrs.With("predicate", ir.Int(i))
		s.Results = []*ir.Type{parseOperands(p, s).WithElem(ir.I1)}
	}
	return ir.Define("arith."+name, ir.Spec{
		Doc: doc, Sig: "(lhs: T " + class + ", rhs: T) -> (result: bool(T))",
		Attrs: "predicate: enum(" + predicates + "), fastmath?: any", Traits: ir.Pure | ir.Elementwise,
	}, syntax.Custom(parse, func(p *syntax.Printer, op *ir.Op) {
		p.Print(" ", Predicate(op), ",")
		printOperands(p, op, "predicate")
	}), interp.Means(meaning), example)
}

var predicates = map[*ir.Def][]string{}

func init() {
	for _, def := range []*ir.Def{CmpI, CmpF} {
		predicates[def] = def.OwnAttrs()[0].Cases()
	}
}

// Predicate is a comparison's predicate, such as "slt".
func Predicate(op *ir.Op) string { return predicates[op.Def][op.IntAttr("predicate")] }

// Compare inserts cmpi or cmpf, by the type.
func Compare(b *ir.Builder, predicate string, x, y *ir.Value) *ir.Value {
	def := CmpI
	if x.Type.Elem().IsFloat() {
		def = CmpF
	}
	return b.Op(def, []*ir.Value{x, y}, []*ir.Type{x.Type.WithElem(ir.I1)},
		ir.Named("predicate", ir.Int(slices.Index(predicates[def], predicate)))).Result()
}

// holds applies the last two letters of a predicate to the sign of a difference.
func holds(predicate string, order int) int64 {
	switch predicate[len(predicate)-2:] {
	case "eq":
		return bit(order == 0)
	case "ne":
		return bit(order != 0)
	case "lt":
		return bit(order < 0)
	case "le":
		return bit(order <= 0)
	case "gt":
		return bit(order > 0)
	}
	return bit(order >= 0)
}

func compareInts(c *interp.Call) {
	predicate, width := Predicate(c.Op), c.Op.Operand(0).Type.Elem().Width()
	switch unsigned := predicate[0] == 'u'; {
	case width > 64:
		c.Map(0, func(in []interp.Value) interp.Value {
			return holds(predicate, read(in[0], width, unsigned).Cmp(read(in[1], width, unsigned)))
		})
	case unsigned:
		interp.Map2(c, func(a, b int64) int64 {
			return holds(predicate, cmp.Compare(num.Unsigned(a, width), num.Unsigned(b, width)))
		})
	default:
		interp.Map2(c, func(a, b int64) int64 {
			return holds(predicate, cmp.Compare(num.Signed(a, width), num.Signed(b, width)))
		})
	}
}

func compareFloats(c *interp.Call) {
	predicate := Predicate(c.Op)
	interp.Map2(c, func(a, b float64) int64 {
		switch {
		case predicate == "true" || predicate == "false":
			return bit(predicate == "true")
		case math.IsNaN(a) || math.IsNaN(b):
			return bit(predicate[0] == 'u')
		case predicate == "ord" || predicate == "uno":
			return bit(predicate == "ord")
		}
		return holds(predicate, cmp.Compare(a, b))
	})
}

func parseSelect(p *syntax.Parser, s *ir.State) {
	s.Operands = p.Operands()
	p.AttrDict(s)
	p.Expect(":")
	pos, types := p.Pos(), p.Types()
	if len(types) > 1 && len(s.Operands) > 0 {
		p.CheckType(pos, s.Operands[0], types[0])
	}
	s.Results = types[len(types)-1:]
}

func printSelect(p *syntax.Printer, op *ir.Op) {
	p.Print(" ", op.Operands())
	p.AttrDict(op)
	if p.Print(" : "); op.Operand(0).Type.IsShaped() {
		p.Print(op.Operand(0).Type, ", ")
	}
	p.Print(op.Result().Type)
}
