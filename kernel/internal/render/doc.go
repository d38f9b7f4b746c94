// Package render builds outputs as text and HTML at once. The HTML has inline styles only and colours
// of middle brightness, so it survives in an untrusted notebook and reads in light and dark themes.
package render

import (
	"fmt"
	"html"
	"strings"

	"fhelab/kernel/internal/cell"
)

// Tone is a colour with a meaning.
type Tone string

// The tones.
const (
	Normal Tone = ""
	Good   Tone = "#2e9e5b"
	Bad    Tone = "#e5484d"
	Warn   Tone = "#c77d0a"
	Faint  Tone = "#8a8f98"
	Blue   Tone = "#3b8fd9"
	Purple Tone = "#a06be0"
	Teal   Tone = "#16a095"
)

const (
	shade   = "background-color:rgba(127,127,127,0.1)"
	codeBox = "margin:4px 0;padding:6px 8px;overflow:auto;white-space:pre;line-height:1.35"
)

// Doc is an output under construction. All text given to it is escaped.
type Doc struct {
	text, html strings.Builder
}

// Output finishes the document.
func (d *Doc) Output() cell.Output {
	marked, _ := cell.Unmark(d.html.String())
	return cell.Output{Text: strings.TrimRight(d.text.String(), "\n"), HTML: "<div>" + marked + "</div>"}
}

// escape also keeps dollar signs from being typeset as mathematics.
func escape(text string) string {
	return strings.ReplaceAll(html.EscapeString(text), "$", "<code>$</code>")
}

func colour(tone Tone, markup string) string {
	if tone == Normal {
		return markup
	}
	return `<span style="color:` + string(tone) + `">` + markup + "</span>"
}

// Title adds a bold line.
func (d *Doc) Title(format string, args ...any) *Doc {
	text := fmt.Sprintf(format, args...)
	d.text.WriteString(text + "\n")
	d.html.WriteString(`<div style="margin:6px 0 2px 0"><b>` + escape(text) + "</b></div>")
	return d
}

// Line adds a paragraph.
func (d *Doc) Line(tone Tone, format string, args ...any) *Doc {
	text := fmt.Sprintf(format, args...)
	d.text.WriteString(text + "\n")
	d.html.WriteString(`<div style="margin:2px 0;white-space:pre-wrap">` + colour(tone, escape(text)) + "</div>")
	return d
}

// Callout adds preformatted text that should not be missed.
func (d *Doc) Callout(tone Tone, text string) *Doc {
	d.text.WriteString(text + "\n")
	fmt.Fprintf(&d.html, `<pre style="%s;%s;border-left:4px solid %s">%s</pre>`, codeBox, shade, tone, html.EscapeString(text))
	return d
}

// Shell adds the command that repeats the output.
func (d *Doc) Shell(command string) *Doc {
	d.text.WriteString("$ " + command + "\n")
	fmt.Fprintf(&d.html, `<pre style="margin:4px 0;white-space:pre-wrap;font-size:85%%;color:%s">$ %s</pre>`, Faint, html.EscapeString(command))
	return d
}

// Fold adds a part that the HTML shows on a click. The text has it in full.
func (d *Doc) Fold(summary string, inner *Doc) *Doc {
	d.text.WriteString(summary + "\n" + inner.text.String())
	d.html.WriteString("<details><summary>" + escape(summary) + "</summary>" + inner.html.String() + "</details>")
	return d
}
