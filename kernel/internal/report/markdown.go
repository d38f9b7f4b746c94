package report

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html"
	"html/template"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"fhelab/internal/textfile"
)

var imageTypes = map[string]string{
	".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".gif": "image/gif", ".webp": "image/webp", ".svg": "image/svg+xml",
}

// plainTags are the HTML tags that Markdown cells may use. Their attributes are dropped, and any other
// tag is shown as text.
var plainTags = strings.Fields("b i u s em strong sub sup kbd code pre br hr p div span center small details summary blockquote ul ol li table thead tbody tr th td")

type heading struct {
	Level    int
	ID, Text string
}

// prose renders the Markdown cells of one notebook.
type prose struct {
	folder      string
	markdown    goldmark.Markdown
	tag, source *regexp.Regexp
	headings    []heading
	ids         map[string]int
	attachments map[string]fields // of the cell at hand
	open        []string          // the tags that the cell at hand has not closed
}

func newProse(folder string) *prose {
	p := &prose{
		folder: folder, ids: map[string]int{},
		tag:    regexp.MustCompile(`(?s)<!--.*?-->|<(/?)([a-zA-Z][a-zA-Z0-9]*)(\s[^<>]*|/)?>`),
		source: regexp.MustCompile(`\ssrc\s*=\s*["']?([^"'>]*)`),
	}
	p.markdown = goldmark.New(
		goldmark.WithExtensions(extension.GFM),
		goldmark.WithParserOptions(parser.WithInlineParsers(util.Prioritized(formulas{}, 0))),
		goldmark.WithRendererOptions(renderer.WithNodeRenderers(util.Prioritized(p, 0))),
	)
	return p
}

func (p *prose) render(c *notebookCell) (template.HTML, error) {
	p.attachments = c.attachments
	source := []byte(c.source)
	document := p.markdown.Parser().Parse(text.NewReader(source))
	for node := document.FirstChild(); node != nil; node = node.NextSibling() {
		if h, ok := node.(*ast.Heading); ok {
			h.SetAttributeString("id", p.addHeading(h.Level, plainText(h, source)))
		}
	}
	var out bytes.Buffer
	err := p.markdown.Renderer().Render(&out, source, document)
	out.WriteString(p.closeTags(0))
	return template.HTML(out.String()), err
}

// addHeading gives the anchor that JupyterLab does, so that links within the notebook keep working.
func (p *prose) addHeading(level int, title string) (id string) {
	id = strings.ReplaceAll(title, " ", "-")
	if p.ids[id]++; p.ids[id] > 1 {
		id = fmt.Sprintf("%s-%d", id, p.ids[id])
	}
	p.headings = append(p.headings, heading{level, id, title})
	return id
}

func plainText(node ast.Node, source []byte) string {
	switch node := node.(type) {
	case *ast.Text:
		if node.IsRaw() {
			return string(node.Value(source))
		}
		return html.UnescapeString(string(util.UnescapePunctuations(node.Value(source))))
	case *formula:
		return node.tex
	case *ast.AutoLink:
		return string(node.Label(source))
	}
	var out strings.Builder
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		out.WriteString(plainText(child, source))
	}
	return out.String()
}

// RegisterFuncs adds formulas, and takes over images and raw HTML from goldmark.
func (p *prose) RegisterFuncs(registry renderer.NodeRendererFuncRegisterer) {
	register := func(kind ast.NodeKind, render func(node ast.Node, source []byte) string) {
		registry.Register(kind, func(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
			if !entering {
				return ast.WalkContinue, nil
			}
			_, err := w.WriteString(render(node, source))
			return ast.WalkSkipChildren, err
		})
	}
	register(kindFormula, renderFormula)
	register(ast.KindImage, func(node ast.Node, source []byte) string {
		return p.image(string(node.(*ast.Image).Destination), plainText(node, source))
	})
	register(ast.KindRawHTML, func(node ast.Node, source []byte) string {
		return p.sanitize(string(node.(*ast.RawHTML).Segments.Value(source)))
	})
	register(ast.KindHTMLBlock, func(node ast.Node, source []byte) string {
		block := node.(*ast.HTMLBlock)
		raw := string(block.Lines().Value(source))
		if block.HasClosure() {
			raw += string(block.ClosureLine.Value(source))
		}
		return p.sanitize(raw)
	})
}

func (p *prose) sanitize(raw string) string {
	var out strings.Builder
	at := 0
	for _, span := range p.tag.FindAllStringIndex(raw, -1) {
		out.WriteString(html.EscapeString(html.UnescapeString(raw[at:span[0]])))
		out.WriteString(p.sanitizeTag(raw[span[0]:span[1]]))
		at = span[1]
	}
	return out.String() + html.EscapeString(html.UnescapeString(raw[at:]))
}

func (p *prose) sanitizeTag(tag string) string {
	match := p.tag.FindStringSubmatch(tag)
	closing, name := match[1] != "", strings.ToLower(match[2])
	switch source := p.source.FindStringSubmatch(tag); {
	case name == "": // a comment
		return ""
	case name == "img" && source != nil:
		return p.image(html.UnescapeString(source[1]), "")
	case !slices.Contains(plainTags, name):
		return html.EscapeString(tag)
	case name == "br" || name == "hr":
		return "<" + name + ">"
	case !closing:
		p.open = append(p.open, name)
		return "<" + name + ">"
	}
	for i, open := range slices.Backward(p.open) {
		if open == name {
			return p.closeTags(i)
		}
	}
	return "" // it would close a part of the page
}

func (p *prose) closeTags(keep int) string {
	var out strings.Builder
	for _, name := range slices.Backward(p.open[keep:]) {
		out.WriteString("</" + name + ">")
	}
	p.open = p.open[:keep]
	return out.String()
}

// image puts an attachment or a local file into the page. One from the network becomes a link.
func (p *prose) image(address, alternative string) string {
	if data := p.dataURI(address); data != "" {
		return fmt.Sprintf(`<img src="%s" alt="%s">`, html.EscapeString(data), html.EscapeString(alternative))
	}
	label := html.EscapeString(strings.TrimSpace("[image: " + alternative + " " + address + "]"))
	if strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://") {
		return fmt.Sprintf(`<a href="%s">%s</a>`, html.EscapeString(address), label)
	}
	return label
}

func (p *prose) dataURI(address string) string {
	if strings.HasPrefix(address, "data:image/") {
		return address
	}
	if unescaped, err := url.PathUnescape(address); err == nil {
		address = unescaped
	}
	if name, ok := strings.CutPrefix(address, "attachment:"); ok {
		for _, kind := range slices.Sorted(maps.Keys(p.attachments[name])) {
			var data multiline
			if strings.HasPrefix(kind, "image/") && p.attachments[name].get(kind, &data) == nil {
				if strings.Contains(string(data), "<") { // SVG may be stored as text
					data = multiline(base64.StdEncoding.EncodeToString([]byte(data)))
				}
				return "data:" + kind + ";base64," + string(data)
			}
		}
		return ""
	}
	kind := imageTypes[strings.ToLower(filepath.Ext(address))]
	if kind == "" || strings.Contains(address, "//") {
		return ""
	}
	data, err := textfile.ReadBytes(filepath.Join(p.folder, filepath.FromSlash(address)))
	if err != nil {
		return ""
	}
	return "data:" + kind + ";base64," + base64.StdEncoding.EncodeToString(data)
}
