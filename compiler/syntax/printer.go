package syntax

import (
	"fmt"
	"slices"
	"strings"

	"fhelab/compiler/diag"
	"fhelab/compiler/ir"
)

// Options says how to print.
type Options struct {
	// Generic prints every op in the generic form.
	Generic bool
	// FoldOver, if above 0, shortens constants with more elements. The text is then only for people.
	FoldOver int
	// ElideOver, if above 0, prints constants with more elements as dense_resource<__elided__>.
	ElideOver int
	// NoAliases prints every type and attribute where it stands.
	NoAliases bool
	// Locations prints loc(...) after each op.
	Locations bool
}

// Listing is a printed module.
type Listing struct {
	Text string
	// Ops has an entry for each line: the op that starts on it, or nil.
	Ops   []*ir.Op
	Names Names
}

// Print gives a module's text.
func Print(m *ir.Module) string { return List(m, Options{}).Text }

// List prints a module, and says which op is on which line. The module must be valid.
func List(m *ir.Module, options Options) Listing {
	p := &Printer{options: options, names: NameValues(m), lines: []*ir.Op{nil}}
	p.aliases = newAliasTable(options)
	p.Alias = p.aliases.lookup
	p.operation(m.Top)
	p.Text("\n")
	trailer := p.aliases.trailer()
	return Listing{
		Text:  strings.Join(slices.Concat(p.aliases.lines, p.finished, []string{string(p.Bytes), trailer}), ""),
		Ops:   slices.Concat(make([]*ir.Op, len(p.aliases.lines)), p.lines, make([]*ir.Op, strings.Count(trailer, "\n"))),
		Names: p.names,
	}
}

// chunkSize is the length at which the text so far is set aside.
const chunkSize = 16 << 10

// Printer prints one module.
type Printer struct {
	ir.Writer
	options Options
	names   Names
	aliases *aliasTable
	lines   []*ir.Op
	indent  int
	// finished holds the text before Bytes, so that megabytes of weights are not copied as it grows.
	finished []string
}

// Print prints each part: a string as it is, an int, []int, a value, type or attribute, or a list
// of values or types separated by commas.
func (p *Printer) Print(parts ...any) {
	for _, part := range parts {
		switch part := part.(type) {
		case string:
			p.Text(part)
		case int:
			p.Int(int64(part))
		case int64:
			p.Int(part)
		case []int:
			p.Ints(part)
		case *ir.Value:
			p.Text(p.names.Of(part))
		case []*ir.Value:
			p.Values(part)
		case []*ir.Type:
			p.Types(part)
		case ir.Attr:
			p.Attr(part)
		default:
			panic(fmt.Sprintf("syntax: cannot print a %T", part))
		}
	}
}

// Values prints names separated by commas.
func (p *Printer) Values(values []*ir.Value) {
	for i, v := range values {
		p.Separator(i)
		p.Text(p.names.Of(v))
	}
}

// TypesOf prints the values' types separated by commas.
func (p *Printer) TypesOf(values []*ir.Value) {
	for i, v := range values {
		p.Separator(i)
		p.Attr(v.Type)
	}
}

// TypedValues prints %a: type, %b: type.
func (p *Printer) TypedValues(values []*ir.Value) {
	for i, v := range values {
		p.Separator(i)
		p.Print(v, ": ", v.Type)
	}
}

func without(attrs ir.DictAttr, names []string) ir.DictAttr {
	return slices.DeleteFunc(slices.Clone(attrs), func(a ir.NamedAttr) bool {
		return a.Name == ir.SegmentsAttr || slices.Contains(names, a.Name)
	})
}

// AttrDict prints " {...}" with the op's attributes but those named, if any are left.
func (p *Printer) AttrDict(op *ir.Op, except ...string) {
	p.Dict(" ", without(op.Attrs, except))
}

// KeywordAttrDict is AttrDict after the word "attributes".
func (p *Printer) KeywordAttrDict(op *ir.Op, except ...string) {
	p.Dict(" attributes ", without(op.Attrs, except))
}

// Dict prints a prefix and a dictionary, unless that is empty.
func (p *Printer) Dict(prefix string, dict ir.DictAttr) {
	if len(dict) > 0 {
		p.Text(prefix)
		dict.WriteText(&p.Writer)
	}
}

// Properties prints " <a = 1>" with the op's own attributes but those named, if any are left.
func (p *Printer) Properties(op *ir.Op, except ...string) {
	separator := " <"
	for _, spec := range op.Def.OwnAttrs() {
		value := op.Attr(spec.Name)
		if value == nil || slices.Contains(except, spec.Name) {
			continue
		}
		if p.Text(separator + spec.Name); spec.Kind != "unit" {
			p.Text(" = ")
		}
		p.ownAttr(spec, value)
		separator = ", "
	}
	if separator == ", " {
		p.Text(">")
	}
}

// Lift puts an attribute at the top of the file, and gives the alias to print in its place.
func (p *Printer) Lift(stem string, a ir.Attr) ir.Attr { return ir.Keyword(p.aliases.lift(stem, a)) }

// RegionStyle says what a region prints besides its ops.
type RegionStyle uint8

// The styles, which combine.
const (
	// Plain is for a region whose arguments the op has printed already.
	Plain RegionStyle = 0
	// WithLabel prints ^bb0(arguments): if there are any.
	WithLabel RegionStyle = 1
	// ImplicitTerminator leaves out a terminator that has no operands or attributes.
	ImplicitTerminator RegionStyle = 2
	// BodyLabel is WithLabel, with the label ^body that HEIR gives a secret.generic.
	BodyLabel RegionStyle = 4 | WithLabel
)

// Region prints {...}.
func (p *Printer) Region(block *ir.Block, style RegionStyle) {
	p.Text("{")
	if style&WithLabel != 0 && (len(block.Args) > 0 || block.Empty() && block.Parent().Def.Has(ir.SymbolTable)) {
		p.NewLine()
		if style&BodyLabel == BodyLabel {
			p.Text("^body(")
		} else {
			p.Text("^bb0(")
		}
		p.TypedValues(block.Args)
		p.Text("):")
	}
	p.indent++
	for op := range block.Ops() {
		if style&ImplicitTerminator == 0 || !op.Def.Has(ir.Terminator) || op.NumOperands()+len(op.Attrs) > 0 {
			p.NewLine()
			p.operation(op)
		}
	}
	p.indent--
	p.NewLine()
	p.Text("}")
}

// NewLine starts an indented line.
func (p *Printer) NewLine() {
	if len(p.Bytes) > chunkSize {
		p.finished, p.Bytes = append(p.finished, string(p.Bytes)), p.Bytes[:0]
	}
	p.Text("\n")
	for range p.indent {
		p.Text("  ")
	}
	p.lines = append(p.lines, nil)
}

func (p *Printer) operation(op *ir.Op) {
	p.lines[len(p.lines)-1] = op
	if grouped(op) {
		p.Print(strings.TrimSuffix(p.names.Of(op.Result()), "#0"), ":", len(op.Results), " = ")
	} else if len(op.Results) > 0 {
		p.Values(op.Results)
		p.Text(" = ")
	}
	around := p.aliases.mayElide
	p.aliases.mayElide = op.NumOperands()+len(op.Regions) == 0 // a constant, and not a table that says how to run the program
	if form := custom.Of(op.Def); p.options.Generic || form.print == nil {
		p.genericOp(op)
	} else {
		p.Text(shortName(op))
		form.print(p, op)
	}
	if p.aliases.mayElide = around; p.options.Locations {
		p.location(op.Pos)
	}
}

func (p *Printer) location(pos diag.Pos) {
	if !pos.Known() {
		p.Text(" loc(unknown)")
		return
	}
	p.Print(" loc(", ir.StringAttr(pos.Source.Name), ":", pos.Line(), ":", pos.Column(), ")")
}

func shortName(op *ir.Op) string {
	name := op.Name()
	if parent := op.Parent(); name == "builtin.module" {
		name = "module"
	} else if parent != nil && parent.Name() == "func.func" && name != "func.func" {
		name = strings.TrimPrefix(name, "func.")
	}
	return name
}

func (p *Printer) genericOp(op *ir.Op) {
	var own, rest ir.DictAttr
	for _, attr := range op.Attrs {
		_, isOwn := op.Def.OwnAttr(attr.Name)
		switch kept, isDict := attr.Value.(ir.DictAttr); {
		case isDict && attr.Name == unknownProperties && op.Def.Has(ir.Unregistered):
			own = kept
		case isOwn || attr.Name == ir.SegmentsAttr && !op.Def.Has(ir.Unregistered):
			own = append(own, attr)
		default:
			rest = append(rest, attr)
		}
	}
	p.Quoted(op.Name())
	p.Print("(", op.Operands(), ")")
	if len(own) > 0 {
		p.Print(" <", own, ">")
	}
	if len(op.Regions) > 0 {
		p.Text(" (")
		for i, region := range op.Regions {
			p.Separator(i)
			p.Region(region, WithLabel)
		}
		p.Text(")")
	}
	if region := impliedRegions.Of(op.Def); region != nil {
		p.impliedRegion(region(op))
	}
	p.Dict(" ", rest)
	p.Text(" : ")
	p.FunctionType(ir.TypesOf(op.Operands()), ir.TypesOf(op.Results))
}

func (p *Printer) impliedRegion(block *ir.Block) {
	names, first := p.names, len(p.lines)
	p.names = make(Names, block.Module().NumValues())
	for id := range p.names {
		p.names[id] = fmt.Sprint("%implied.", id)
	}
	p.Text(" (")
	p.Region(block, WithLabel)
	p.Text(")")
	p.names = names
	clear(p.lines[first:])
}
