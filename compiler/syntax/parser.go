package syntax

import (
	"context"
	"regexp"
	"strings"
	"sync"

	"fhelab/compiler/diag"
	"fhelab/compiler/ir"
)

// Parser reads one text. Its methods do not return errors: the first fault ends the parse.
type Parser struct {
	ctx    context.Context
	source *diag.Source
	text   string // up to the end of the part being read
	at     int
	depth  int

	module    *ir.Module
	values    bindings
	unknown   map[string]*ir.Def
	opsParsed int
	spare     *ir.State // the last op's, for the next to use

	aliases              map[string]alias
	expanded, aliasDepth int
	shapedTypes          map[string]*ir.Type
	resources            map[string]placed[string]
	resourceUses         []placed[*ir.DenseAttr]
}

// Parse reads and verifies a module. Top-level ops outside a module are put into one.
func Parse(ctx context.Context, source *diag.Source) (*ir.Module, error) {
	return ParseRange(ctx, source, Range{0, len(source.Text)})
}

// Range is a part of a source, in bytes.
type Range struct{ Start, End int }

var separator = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^[ \t]*// -----[ \t]*$`) })

// Split cuts a text at its "// -----" lines.
func Split(text string) []Range {
	parts := []Range{{0, len(text)}}
	for _, line := range separator().FindAllStringIndex(text, -1) {
		parts[len(parts)-1].End = line[0]
		parts = append(parts, Range{line[1], len(text)})
	}
	return parts
}

func newParser(ctx context.Context, source *diag.Source, part Range) *Parser {
	const leastOpSize = 24
	expected := min(strings.Count(source.Text[part.Start:part.End], "\n"), (part.End-part.Start)/leastOpSize)
	return &Parser{ctx: ctx, source: source, text: source.Text[:part.End], at: part.Start,
		values: newBindings(expected), unknown: map[string]*ir.Def{}, aliases: map[string]alias{},
		shapedTypes: map[string]*ir.Type{}, resources: map[string]placed[string]{}}
}

// ParseRange is Parse for a part of a source; positions still count from its start.
func ParseRange(ctx context.Context, source *diag.Source, part Range) (*ir.Module, error) {
	if strings.HasPrefix(source.Text, "ML\xefR") {
		return nil, diag.Errorf(diag.Pos{}, "%s is MLIR bytecode, and only text can be read", source.Name).
			WithHint("convert it with: heir-opt FILE -o FILE.mlir (or mlir-opt, torch-mlir-opt)")
	}
	p := newParser(ctx, source, part)
	p.module = ir.NewModule()
	p.module.Top.Pos = p.Pos()
	if err := p.Try(p.file); ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, err
	}
	if err := ir.Verify(p.module); err != nil {
		return nil, err
	}
	return p.module, nil
}

// ParseAttr reads one attribute or type, such as "[1, 2]" or "tensor<4xi16>".
func ParseAttr(text string) (attr ir.Attr, err error) {
	p := newParser(context.Background(), diag.NewSource("<attribute>", text), Range{0, len(text)})
	if err := p.Try(func() {
		if attr = p.Attr(); p.Pos().Offset < len(text) {
			p.expected("the end of the text")
		}
	}); err != nil {
		return nil, err
	}
	return attr, nil
}

func (p *Parser) file() {
	body := p.module.Body()
	for p.skip(); p.at < len(p.text); p.skip() {
		switch {
		case p.Peek("{-#"):
			p.trailer()
		case p.Peek("#") || p.Peek("!"):
			p.aliasDefinition()
		default:
			p.operation(body)
		}
	}
	p.fillResources()
	if only := body.First(); only != nil && only == body.Last() && only.Def == p.module.Top.Def && len(only.Regions) == 1 {
		p.module.Top.Attrs, p.module.Top.Pos = only.Attrs, only.Pos
		for op := range only.Body().Ops() {
			body.Insert(op, nil)
		}
		if len(only.Results)+only.NumOperands()+len(only.Body().Args) > 0 {
			p.Fail(only.Errorf("has no operands, results or arguments"))
		}
		only.Erase()
	}
}

// Module is the module being built, for ops whose custom form implies ops that are not written.
func (p *Parser) Module() *ir.Module { return p.module }

type resultName struct {
	Arg
	count int
}

func (p *Parser) operation(block *ir.Block) {
	if p.opsParsed++; p.opsParsed%1024 == 0 && p.ctx.Err() != nil {
		p.Failf("interrupted")
	}
	p.expanded, p.aliasDepth = 0, 0
	var few [2]resultName
	names, named := few[:0], 0
	for more := p.Peek("%"); more; more = p.Accept(",") {
		name := resultName{p.Arg(), 1}
		if p.Accept(":") {
			name.count = int(min(max(p.Int(), 1), 1<<30))
		}
		names, named = append(names, name), named+name.count
	}
	if named > 0 {
		p.Expect("=")
	}
	s := p.spare
	if p.spare = nil; s == nil {
		s = new(ir.State)
	}
	*s = ir.State{Pos: p.Pos()}
	if p.Peek(`"`) {
		p.genericOp(s)
	} else {
		s.Def = p.customDef()
		custom.Of(s.Def).parse(p, s)
	}
	p.Location()
	normalize(s)
	if named > 0 && named != len(s.Results) {
		p.Fail(diag.Errorf(names[0].Pos, "'%s' has %d results here, but %d are named", s.Def.Name, len(s.Results), named))
	}
	op := p.module.NewOp(*s)
	p.spare = s
	block.Insert(op, nil)
	at := 0
	for _, name := range names {
		p.define(name.Arg, op.Results[at:at+name.count])
		at += name.count
	}
}

func normalize(s *ir.State) {
	for _, spec := range s.Def.OwnAttrs() {
		switch attr := s.Attrs.Get(spec.Name); {
		case attr == nil || spec.Kind == "any":
		case spec.Kind == "unit" && ir.Equal(attr, ir.Bool(false)): // how upstream prints a flag that is a property
			s.Attrs = s.Attrs.With(spec.Name, nil)
		case spec.Kind == "unit" && ir.Equal(attr, ir.Bool(true)):
			s.Attrs = s.Attrs.With(spec.Name, ir.UnitAttr{})
		default:
			if stored, ok := spec.Normalize(attr); ok {
				s.Attrs = s.Attrs.With(spec.Name, stored)
			}
		}
	}
	if s.Attrs.Get(ir.SegmentsAttr) != nil && !s.Def.NeedsSegments() && !s.Def.Has(ir.Unregistered) {
		s.Attrs = s.Attrs.With(ir.SegmentsAttr, nil)
	}
	if settle := settlers.Of(s.Def); settle != nil {
		settle(s)
	}
}

// Location passes over loc(...), if it comes next. Errors point into the text that was read.
func (p *Parser) Location() {
	if p.Accept("loc") {
		if !p.Peek("(") {
			p.expected("'('")
		}
		p.Balanced()
	}
}

func (p *Parser) customDef() *ir.Def {
	pos, name := p.Pos(), p.PeekWord()
	if name == "" {
		p.expected("an op")
	}
	p.at += len(name)
	def := ir.Lookup(name)
	for _, prefix := range []string{"func.", "builtin."} {
		if def == nil {
			def = ir.Lookup(prefix + name)
		}
	}
	if def == nil {
		p.refuseBranch(pos, name)
		var known []string
		for _, d := range ir.Defs() {
			known = append(known, d.Name)
		}
		p.Fail(diag.Errorf(pos, "unknown op '%.80s'", name).WithHint("%s", diag.Suggest(name, known,
			"an op of another dialect can be kept in generic form: print the file with --mlir-print-op-generic")))
	}
	if custom.Of(def).parse == nil {
		p.Fail(diag.Errorf(pos, "'%s' has only the generic form", name).WithHint(`write "%s"(operands) : (types) -> types`, name))
	}
	return def
}

func (p *Parser) refuseBranch(pos diag.Pos, name string) {
	if name == "^" || name == "cf.br" || name == "cf.cond_br" || name == "cf.switch" {
		p.Fail(diag.Errorf(pos, "branches between blocks are not supported").
			WithHint("use scf.if, scf.for or scf.while; mlir-opt --lift-cf-to-scf converts branches"))
	}
}

// unknownProperties keeps the <{...}> of an op that no dialect defines apart from its other attributes.
const unknownProperties = "fhelab.properties"

func (p *Parser) genericOp(s *ir.State) {
	name := p.Quoted()
	p.refuseBranch(s.Pos, name)
	if s.Def = ir.Lookup(name); s.Def == nil {
		if p.unknown[name] == nil {
			p.unknown[name] = &ir.Def{Name: name, Spec: ir.Spec{Traits: ir.Unregistered}}
		}
		s.Def = p.unknown[name]
	}
	s.Operands = p.OperandsIn("(", ")")
	if p.Peek("[") {
		p.refuseBranch(p.Pos(), "^")
	}
	if p.Properties(s); s.Def.Has(ir.Unregistered) && len(s.Attrs) > 0 {
		s.Attrs = ir.Dict(ir.Named(unknownProperties, s.Attrs))
	}
	if p.Peek("(") {
		p.List("(", ")", func() { p.Region(s) })
	}
	if p.AttrDict(s); impliedRegions.Of(s.Def) != nil {
		p.discard(s.Regions...)
		s.Regions, s.Attrs = nil, s.Attrs.With("linalg.memoized_indexing_maps", nil)
	}
	p.Expect(":")
	s.Results = p.FunctionalType(s.Operands)
}
