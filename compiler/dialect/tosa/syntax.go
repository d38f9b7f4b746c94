package tosa

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"fhelab/compiler/diag"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
)

var _ = ir.DefineType(ir.AttrDef{
	Name: "tosa.shape", Doc: "A list of so many sizes or offsets.", Params: []ir.Param{{Name: "rank", Positional: true}},
	Verify: func(a *ir.DialectAttr) error {
		if rank := a.IntOr("rank", -1); rank < 0 || rank > 1<<16 {
			return errors.New("!tosa.shape needs its length, as in !tosa.shape<4>")
		}
		return nil
	},
	Stored: func(a *ir.DialectAttr) *ir.Type { return ir.TensorType([]int{int(a.IntOr("rank", 0))}, ir.Index) },
})

var storagePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^<\s*(i|si|u|ui)([1-9]|[1-5]\d|6[0-4])\s*[<:]`) })

// No TOSA op reads a quantized type's scale or zero point, so all but the storage type is kept as text.
var _ = syntax.DefineBody(ir.DefineType(ir.AttrDef{
	Name: "quant.uniform", Doc: "An integer that stands for a real number by a scale and a zero point. TOSA computes on the integer alone.",
	Params: []ir.Param{{Name: "text"}, {Name: "storage"}},
	Stored: func(a *ir.DialectAttr) *ir.Type { return a.Get("storage").(*ir.Type) },
	Write:  func(w *ir.Writer, a *ir.DialectAttr) { w.Attr(a.Get("text")) },
}), func(p *syntax.Parser) *ir.DialectAttr {
	pos, text := p.Pos(), ""
	if p.Peek("<") {
		text = p.Balanced()
	}
	match := storagePattern().FindStringSubmatch(text)
	if match == nil {
		p.Fail(diag.Errorf(pos, "!quant.uniform needs an integer storage type").WithHint("write it as in !quant.uniform<i8:f32, 0.5:-128>"))
	}
	width, _ := strconv.Atoi(match[2]) // the pattern admits only 1 to 64
	storage := ir.IntType(width)
	if match[1][0] == 'u' {
		storage = ir.Integer("ui", width)
	}
	return &ir.DialectAttr{Name: "quant.uniform", Params: []ir.NamedAttr{ir.Named("text", ir.Keyword(text)), ir.Named("storage", storage)}}
})

var (
	_ = defineZeroPoints("conv_quant", "input_zp", "weight_zp")
	_ = defineZeroPoints("matmul_quant", "a_zp", "b_zp")
	_ = defineZeroPoints("unary_quant", "input_zp", "output_zp")
	_ = defineZeroPoints("pad_quant", "input_zp")

	_ = defineEnum("rounding_mode", "How tosa.rescale rounds.", "SINGLE_ROUND", "DOUBLE_ROUND", "INEXACT_ROUND")
	_ = defineEnum("nan_mode", "Whether a NaN wins a comparison or is passed over.", "PROPAGATE", "IGNORE")
	_ = defineEnum("resize_mode", "How tosa.resize samples.", "NEAREST_NEIGHBOR", "BILINEAR")
)

func defineZeroPoints(name string, points ...string) *ir.AttrDef {
	def := ir.AttrDef{Name: "tosa." + name, Doc: "An op's zero points, as they were written before TOSA 1.0."}
	for _, point := range points {
		def.Params = append(def.Params, ir.Param{Name: point})
	}
	return ir.DefineAttr(def)
}

func defineEnum(name, doc string, cases ...string) *ir.AttrDef {
	return ir.DefineAttr(ir.AttrDef{Name: "tosa." + name, Doc: doc, Params: []ir.Param{{Name: "case", Positional: true}},
		Verify: func(a *ir.DialectAttr) error {
			if word, _ := ir.AsString(a.Get("case")); !slices.Contains(cases, word) {
				return diag.Errorf(diag.Pos{}, "'%.40s' is no %s", word, name).WithHint("use one of %v", cases)
			}
			return nil
		}})
}

// enumOf gives the definition of an op's own attribute if it is an enum, and otherwise nil.
func enumOf(def *ir.Def, name string) *ir.AttrDef {
	spec, _ := def.OwnAttr(name)
	if enum := ir.LookupAttr(spec.Kind); enum != nil && enum.Verify != nil {
		return enum
	}
	return nil
}

// settleEnums brings an enum written as a string to the stored form.
func settleEnums(s *ir.State) {
	for _, attr := range s.Attrs {
		word, isWord := ir.AsString(attr.Value)
		if enum := enumOf(s.Def, attr.Name); enum != nil && isWord {
			if stored := enum.Attr(ir.Named("case", ir.Keyword(word))); enum.Verify(stored) == nil {
				s.Attrs = s.Attrs.With(attr.Name, stored)
			}
		}
	}
}

// parseOp reads attributes as clauses, `axis(1) nan_mode<IGNORE>`, and as a dictionary, `{nan_mode = IGNORE}`.
func parseOp(p *syntax.Parser, s *ir.State) {
	s.Operands = p.Operands()
	set := func(name string, read func() ir.Attr) {
		if s.Attrs.Get(name) != nil {
			p.Failf("the attribute '%s' is given twice", name)
		}
		value := read()
		if word, bare := value.(ir.Keyword); bare && enumOf(s.Def, name) == nil {
			p.Failf("the attribute '%s' is no enum, so it cannot be the bare word %.40s", name, string(word))
		}
		s.Attrs = s.Attrs.With(name, value)
	}
	for p.PeekWord() != "" {
		spec, own := s.Def.OwnAttr(p.PeekWord())
		if !own {
			p.Failf("'%s' has no attribute '%.40s'", s.Def.Name, p.PeekWord())
		}
		set(p.Word(), func() ir.Attr {
			if enumOf(s.Def, spec.Name) != nil && p.Peek("<") {
				return p.Param(spec.Kind)
			}
			p.Expect("(")
			value := p.Param("")
			p.Expect(")")
			return value
		})
	}
	if p.Properties(s); p.Peek("{") {
		p.List("{", "}", func() {
			name := p.Word
			if p.Peek(`"`) {
				name = p.Quoted
			}
			set(name(), func() ir.Attr {
				if !p.Accept("=") {
					return ir.UnitAttr{}
				}
				return p.Param("")
			})
		})
	}
	p.Expect(":")
	s.Results = p.FunctionalType(s.Operands)
}

// printOp prints as the TensorFlow Lite converter does.
func printOp(p *syntax.Printer, op *ir.Op) {
	if op.NumOperands() > 0 {
		p.Print(" ", op.Operands())
	}
	attrs := op.Attrs
	for _, attr := range op.Attrs {
		if enum := enumOf(op.Def, attr.Name); enum != nil {
			attrs = attrs.With(attr.Name, enum.Match(attr.Value).Get("case"))
		}
	}
	p.Dict(" ", attrs)
	p.Print(" : ")
	p.FunctionType(ir.TypesOf(op.Operands()), ir.TypesOf(op.Results))
}
