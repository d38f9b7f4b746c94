package linalg

import (
	"slices"

	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/internal/flow"
	"fhelab/compiler/dialect/internal/indexing"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
)

// parseOperands reads ins(...) outs(...), and gives the outputs.
func parseOperands(p *syntax.Parser, s *ir.State) []*ir.Value {
	group := func(word string) (values []*ir.Value) {
		if p.Accept(word) {
			p.Expect("(")
			if values = p.Operands(); len(values) > 0 {
				p.Expect(":")
				p.TypesOf(values...)
			}
			p.Expect(")")
		}
		return values
	}
	inputs, outputs := group("ins"), group("outs")
	if len(outputs) == 0 {
		p.Failf("expected ins(...) and then outs(...) with an operand")
	}
	if s.Operands = slices.Concat(inputs, outputs); s.Def.NeedsSegments() {
		indexing.SetSegments(s, len(inputs), len(outputs))
	}
	return outputs
}

func printOperands(p *syntax.Printer, op *ir.Op) {
	operands := op.Operands()
	first := len(operands) - kinds.Of(op.Def).outputs(op)
	if first > 0 {
		p.Print(" ins(", operands[:first], " : ", ir.TypesOf(operands[:first]), ")")
	}
	p.Print(" outs(", operands[first:], " : ", ir.TypesOf(operands[first:]), ")")
}

func printResults(p *syntax.Printer, op *ir.Op) {
	if len(op.Results) > 0 {
		p.Text(" -> ")
		p.ResultTypes(ir.TypesOf(op.Results))
	}
}

func parseGeneric(p *syntax.Parser, s *ir.State) {
	pos := p.Pos()
	traits, ok := p.Attr().(ir.DictAttr)
	if !ok {
		p.Fail(diag.Errorf(pos, "expected {indexing_maps = [...], iterator_types = [...]}"))
	}
	s.Attrs = traits
	if parseOperands(p, s); p.Accept("attrs") {
		p.Expect("=")
		p.AttrDict(s)
	}
	p.Region(s)
	flow.ParseResults(p, s)
}

func printGeneric(p *syntax.Printer, op *ir.Op) {
	var traits, rest ir.DictAttr
	for _, attr := range respellIterators(op.Attrs, func(word string) ir.Attr { return ir.StringAttr(word) }) {
		if _, own := op.Def.OwnAttr(attr.Name); own {
			traits = append(traits, attr)
		} else if attr.Name != ir.SegmentsAttr {
			rest = append(rest, attr)
		}
	}
	p.Dict(" ", traits)
	printOperands(p, op)
	p.Dict(" attrs = ", rest)
	p.Text(" ")
	p.Region(op.Body(), syntax.WithLabel)
	printResults(p, op)
}

var namedForm = syntax.Custom(func(p *syntax.Parser, s *ir.State) {
	if _, hasKind := s.Def.OwnAttr("kind"); hasKind && p.Accept("kind") {
		p.Expect("=")
		s.Attrs = s.Attrs.With("kind", p.Attr())
	} else if hasKind && p.Accept("<") {
		s.Attrs = s.Attrs.With("kind", enum("elementwise_kind", p.Word()))
		p.Expect(">")
	}
	maps := func() {
		if p.Accept("indexing_maps") {
			p.Expect("=")
			s.Attrs = s.Attrs.With("indexing_maps", p.Attr())
		}
	}
	maps()
	p.AttrDict(s)
	maps()
	parseOperands(p, s)
	p.AttrDict(s)
	flow.ParseResults(p, s)
}, func(p *syntax.Printer, op *ir.Op) {
	var written []string
	if _, hasKind := op.Def.OwnAttr("kind"); hasKind && ir.Equal(op.Attr("kind"), enum("elementwise_kind", wordOf(op.Attr("kind")))) {
		p.Print(" <", wordOf(op.Attr("kind")), ">")
		written = append(written, "kind")
	}
	if _, own := op.Def.OwnAttr("indexing_maps"); own && op.Attr("indexing_maps") != nil {
		p.Print(" indexing_maps = ", op.Attr("indexing_maps"))
		written = append(written, "indexing_maps")
	}
	p.AttrDict(op, written...)
	printOperands(p, op)
	printResults(p, op)
})

// destinationForm is that of the ops whose results are not written. List names an attribute that
// follows the operands, or is empty. A body of one op is written as { its name }.
func destinationForm(list string) ir.Part {
	return syntax.Custom(func(p *syntax.Parser, s *ir.State) {
		var payload ir.State
		if len(s.Def.RegionNames()) > 0 && p.Accept("{") {
			payload.Pos = p.Pos()
			if payload.Def = ir.Lookup(p.Word()); payload.Def == nil || !payload.Def.Has(ir.Elementwise) {
				p.Fail(diag.Errorf(payload.Pos, "expected an elementwise op, such as arith.addf"))
			}
			p.AttrDict(&payload)
			p.Expect("}")
		}
		p.AttrDict(s)
		if s.Results = tensorTypes(parseOperands(p, s)); list != "" {
			p.Expect(list, "=")
			s.Attrs = s.Attrs.With(list, ir.IntArray(ir.I64, p.Ints()))
		}
		switch p.AttrDict(s); {
		case payload.Def != nil:
			addPayload(p.Module(), s, payload)
		case len(s.Def.RegionNames()) > 0:
			var args []syntax.Arg
			p.List("(", ")", func() { args = append(args, p.TypedArg()) })
			p.Region(s, args...)
		}
	}, func(p *syntax.Printer, op *ir.Op) {
		short := len(op.Regions) > 0 && isPayload(op)
		if short {
			p.Print(" { ", op.Body().First().Name(), " }")
		}
		if printOperands(p, op); list != "" {
			p.Print(" ", list, " = ", op.IntsAttr(list))
			p.AttrDict(op, list)
		} else {
			p.AttrDict(op)
		}
		if len(op.Regions) > 0 && !short {
			p.Text(" (")
			p.TypedValues(op.Body().Args)
			p.Text(") ")
			p.Region(op.Body(), syntax.Plain)
		}
	})
}

// payloadOperands are those of a body of one op: a map's inputs, or a reduction's output and then its input.
func payloadOperands(def *ir.Def, args []*ir.Value) []*ir.Value {
	last := len(args) - 1
	if def.Name == "linalg.map" {
		return args[:last]
	}
	return slices.Concat(args[last:], args[:last])
}

func addPayload(m *ir.Module, s *ir.State, payload ir.State) {
	types := elementTypes(s.Operands)
	body := m.NewBlock(types...)
	payload.Operands, payload.Results = payloadOperands(s.Def, body.Args), types[len(types)-1:]
	b := ir.AtEnd(body)
	b.Pos = payload.Pos
	b.Op(Yield, b.Create(payload).Results, nil)
	s.Regions = []*ir.Block{body}
}

func isPayload(op *ir.Op) bool {
	first, yield := op.Body().First(), op.Body().Last()
	return first.Next() == yield && first.Def.Has(ir.Elementwise) && len(first.Attrs)+len(yield.Attrs)+len(first.Regions) == 0 && len(first.Results) == 1 &&
		slices.Equal(yield.Operands(), first.Results) && slices.Equal(first.Operands(), payloadOperands(op.Def, op.Body().Args))
}
