package polyhost

import (
	"bytes"
	"compress/flate"
	"context"
	"encoding/base64"
	"io"
	"strings"
	"sync"

	"fhelab/compiler/boundary"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
)

// Program is a module kept in an attribute, where no pass reaches it. It is written as its text,
// deflated and in base 64; until then it keeps its places in the source.
type Program struct {
	module *ir.Module
	text   func() string
}

// NewProgram takes a copy of a module.
func NewProgram(m *ir.Module) *Program {
	frozen := m.Clone()
	frozen.Freeze()
	return &Program{frozen, sync.OnceValue(func() string {
		var packed bytes.Buffer
		w, _ := flate.NewWriter(&packed, flate.DefaultCompression) // neither fails on a buffer
		_, _ = io.WriteString(w, syntax.Print(frozen))
		_ = w.Close()
		return base64.StdEncoding.EncodeToString(packed.Bytes())
	})}
}

// WriteText implements ir.Attr.
func (p *Program) WriteText(w *ir.Writer) { w.Attr(ir.StringAttr(p.text())) }

var hostAttr = ir.DefineAttr(ir.AttrDef{
	Name:   "fhelab.host",
	Doc:    "The program that the host of a polynomial stream runs, deflated and in base 64.",
	Params: []ir.Param{{Name: "program", Positional: true}},
	Alias:  ir.Stem("host"),
})

func init() {
	syntax.DefineBody(hostAttr, func(p *syntax.Parser) *ir.DialectAttr {
		p.Expect("<")
		text := p.Quoted()
		p.Expect(">")
		return (&Program{text: func() string { return text }}).attr()
	})
}

func (p *Program) attr() *ir.DialectAttr { return hostAttr.Attr(ir.Named("program", p)) }

// Host gives the program that a module was before it was lowered to polynomials, or nil if it has not been.
func Host(ctx context.Context, m *ir.Module) (*ir.Module, error) {
	for _, f := range fn.All(m) {
		stages, _ := boundary.Stages(f) // a function with faulty ones is refused when it is run
		for _, s := range stages {
			if s.Codec == Codec {
				host, _, err := load(ctx, s)
				return host, err
			}
		}
	}
	return nil, nil
}

const maxText = 1 << 30

// load gives the module that a stage keeps, and the function there that was lowered.
func load(ctx context.Context, s boundary.Stage) (*ir.Module, *ir.Op, error) {
	name, _ := ir.AsString(s.Params.Get("function"))
	p, ok := hostAttr.Match(s.Params.Get("host")).Get("program").(*Program)
	if !ok {
		return nil, nil, errDamaged
	}
	m := p.module
	if m == nil {
		text, err := io.ReadAll(io.LimitReader(flate.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(p.text()))), maxText))
		if err != nil {
			return nil, nil, errDamaged
		}
		if m, err = syntax.Parse(ctx, diag.NewSource("host program", string(text))); err != nil {
			return nil, nil, err
		}
	}
	for _, f := range fn.All(m) {
		if fn.Name(f) == name {
			return m, f, nil
		}
	}
	return nil, nil, errDamaged
}
