package report

import (
	"bytes"
	"html"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"fhelab/kernel/internal/report/internal/mathml"
)

// formula is TeX between dollar signs, whose * and \ Markdown must not take for its own.
type formula struct {
	ast.BaseInline
	tex     string
	display bool
}

var kindFormula = ast.NewNodeKind("Formula")

func (*formula) Kind() ast.NodeKind              { return kindFormula }
func (f *formula) Dump(source []byte, level int) { ast.DumpHelper(f, source, level, nil, nil) }

type formulas struct{}

func (formulas) Trigger() []byte { return []byte{'$'} }

func (formulas) Parse(_ ast.Node, block text.Reader, _ parser.Context) ast.Node {
	startLine, start := block.Position()
	line, _ := block.PeekLine()
	fence := line[:len(line)-len(bytes.TrimLeft(line, "$"))]
	block.Advance(len(fence))
	var tex []byte
	for line, _ = block.PeekLine(); line != nil; line, _ = block.PeekLine() {
		part, _, closed := bytes.Cut(line, fence)
		tex = append(tex, part...)
		// "$5 and $6" and "${a} or ${b}" hold no formula, and only $$ goes on over lines.
		if len(fence) == 1 && (!closed || len(bytes.TrimSpace(tex)) != len(tex) || bytes.HasPrefix(tex, []byte("{"))) {
			break
		} else if closed {
			block.Advance(len(part) + len(fence))
			return &formula{tex: string(tex), display: len(fence) > 1}
		}
		block.AdvanceLine()
	}
	block.SetPosition(startLine, start)
	return nil
}

// renderFormula shows the source of what cannot be typeset.
func renderFormula(node ast.Node, _ []byte) string {
	f := node.(*formula)
	if markup, ok := mathml.Convert(f.tex, f.display); ok {
		return markup
	}
	return `<code class="formula">` + html.EscapeString(f.tex) + "</code>"
}
