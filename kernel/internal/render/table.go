package render

import (
	"fmt"
	"html"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/pkg/twwarp"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"
)

// Toned is a table cell in a colour.
type Toned struct {
	Tone Tone
	Text string
}

// Table has a row of cells for each entry. A cell is a Toned, or anything that fmt prints.
type Table struct {
	Header []string
	Rows   [][]any
}

// Add appends a row.
func (t *Table) Add(cells ...any) { t.Rows = append(t.Rows, cells) }

// Table adds a table.
func (d *Doc) Table(t Table) *Doc {
	plain := renderer.NewBlueprint(tw.Rendition{Borders: tw.BorderNone,
		Settings: tw.Settings{Separators: tw.Separators{BetweenColumns: tw.Off}}})
	for line := range strings.Lines(t.render(plain, func(c Toned) string { return c.Text })) {
		d.text.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	// The library's escaping cannot be combined with markup in cells, so each cell is escaped here.
	markup := t.render(renderer.NewHTML(renderer.HTMLConfig{EscapeContent: false}), func(c Toned) string {
		return `<pre style="margin:0;white-space:pre-wrap;word-break:normal;background:none">` +
			colour(c.Tone, strings.ReplaceAll(html.EscapeString(c.Text), "\n", "&#10;")) + "</pre>"
	})
	d.html.WriteString(strings.Replace(markup, "<table>", `<table style="margin:4px 0;table-layout:auto">`, 1))
	return d
}

func (t Table) render(with tw.Renderer, format func(Toned) string) string {
	var out strings.Builder
	writer := tablewriter.NewTable(&out, tablewriter.WithRenderer(with),
		tablewriter.WithHeaderAutoFormat(tw.Off), tablewriter.WithTrimSpace(tw.Off), tablewriter.WithTrimLine(tw.Off),
		tablewriter.WithRowAutoWrap(tw.WrapNone), tablewriter.WithHeaderAutoWrap(tw.WrapNone),
		tablewriter.WithHeaderAlignment(tw.AlignLeft), tablewriter.WithRowAlignment(tw.AlignLeft))
	header := make([]string, len(t.Header))
	for i, name := range t.Header {
		header[i] = format(Toned{Text: name})
	}
	writer.Header(header)
	for _, row := range t.Rows {
		cells := make([]string, max(len(header), len(row)))
		for i, value := range row {
			toned, ok := value.(Toned)
			if !ok {
				toned.Text = fmt.Sprint(value)
			}
			cells[i] = format(toned)
		}
		_ = writer.Append(cells) // neither a row of strings nor a strings.Builder can fail
	}
	_ = writer.Render()
	return out.String()
}

// Wrap breaks a cell's text into lines of about a width, since tables leave their cells as they are.
func Wrap(text string, width int) string {
	lines, _ := twwarp.WrapString(text, width)
	return strings.Join(lines, "\n")
}
