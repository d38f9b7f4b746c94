package render

import (
	"fmt"
	"html"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"fhelab/internal/abridge"
	"fhelab/kernel/internal/cell"
)

// CodeLine is a line of a listing.
type CodeLine struct {
	Text string
	// Margin stands to the left, and is padded to the widest.
	Margin     string
	MarginTone Tone
	// Mark tints the whole line.
	Mark Tone
}

// Listing is highlighted code.
type Listing struct {
	// Language is "mlir", "rust", "verilog" or anything else for no colour.
	Language string
	Lines    []CodeLine
	// Rest, if not empty, lets a long listing be cut, and says how to see all of it.
	Rest string
}

// Code makes a listing of a text.
func Code(language, text, rest string) Listing {
	l := Listing{Language: language, Rest: rest}
	for line := range strings.Lines(text) {
		l.Lines = append(l.Lines, CodeLine{Text: strings.TrimSuffix(line, "\n")})
	}
	return l
}

const (
	headLines, tailLines = 60, 12
	foldedLines          = 100 // more that the HTML holds behind a click
	longestLine          = 240
)

// Listing adds code.
func (d *Doc) Listing(l Listing) *Doc {
	lines := l.Lines
	if l.Rest == "" || len(lines) <= headLines+tailLines+10 {
		return d.lines(l, lines, true)
	}
	hidden := lines[headLines : len(lines)-tailLines]
	d.lines(l, lines[:headLines], true)
	note := fmt.Sprintf("... %d more lines: %s", len(hidden), l.Rest)
	d.text.WriteString(note + "\n")
	d.html.WriteString("<details><summary>" + colour(Faint, escape(note)) + "</summary>")
	if d.lines(l, hidden[:min(len(hidden), foldedLines)], false); len(hidden) > foldedLines {
		d.html.WriteString(colour(Faint, fmt.Sprintf("... and %d more", len(hidden)-foldedLines)))
	}
	d.html.WriteString("</details>")
	return d.lines(l, lines[len(lines)-tailLines:], true)
}

var tints = map[Tone]string{Good: "46,158,91", Bad: "229,72,77", Warn: "199,125,10"}

func (d *Doc) lines(l Listing, lines []CodeLine, inText bool) *Doc {
	width := 0
	for _, line := range l.Lines {
		width = max(width, visibleWidth(line.Margin))
	}
	d.html.WriteString(`<pre style="` + codeBox + `">`)
	for _, line := range lines {
		text, margin := line.Text, line.Margin
		if l.Rest != "" {
			text = abridge.To(text, longestLine)
		}
		if width > 0 {
			margin += strings.Repeat(" ", width-visibleWidth(margin)+1)
		}
		if inText {
			d.text.WriteString(strings.TrimRight(margin+text, " ") + "\n")
		}
		markup := colour(line.MarginTone, html.EscapeString(margin)) + highlight(l.Language, text)
		if tint := tints[line.Mark]; tint != "" {
			markup = `<span style="background-color:rgba(` + tint + `,0.18)">` + markup + "</span>"
		}
		d.html.WriteString(markup + "\n")
	}
	d.html.WriteString("</pre>")
	return d
}

func visibleWidth(text string) int {
	plain, _ := cell.Unmark(text)
	return utf8.RuneCountInString(plain)
}

// Each language's pattern has a group for each of these tones, in order.
var tokenTones = []Tone{Faint, Good, Blue, Teal, Purple, Warn}

var grammars = sync.OnceValue(func() map[string]*regexp.Regexp {
	grammar := func(names, types, keywords string) *regexp.Regexp {
		return regexp.MustCompile(`(//.*)|("(?:[^"\\]|\\.)*"?)|(` + names + `)|(` + types + `)|(` + keywords + `)|(\b\d[\w.]*(?:e[-+]\d+)?)`)
	}
	return map[string]*regexp.Regexp{
		"mlir": grammar(`[%@^][\w$.#]+`, `[!#][\w.]+|\b(?:tensor|memref|vector)<[\w?*]*>?|\b(?:[su]?i\d+|b?f\d+|index)\b`,
			`\b[a-z_]+\.[\w.]+|\b(?:module|return|call)\b`),
		"rust": grammar(`\b\w+!`, `\b(?:[A-Z]\w*|[iuf](?:8|16|32|64|size)|bool)\b`,
			`\b(?:fn|let|mut|pub|use|for|in|if|else|struct|enum|impl|type|const|static|match|return|mod|as|while)\b`),
		"verilog": grammar(`\$\w+`, `\b(?:wire|reg|signed|input|output)\b`, `\b(?:module|endmodule|assign|function|endfunction|case|endcase)\b`),
	}
})

func highlight(language, line string) string {
	grammar := grammars()[language]
	if grammar == nil || len(line) > 10*longestLine {
		return html.EscapeString(line)
	}
	var out strings.Builder
	at := 0
	for _, match := range grammar.FindAllStringSubmatchIndex(line, -1) {
		for i, tone := range tokenTones {
			if match[2*i+2] >= 0 {
				out.WriteString(html.EscapeString(line[at:match[0]]) + colour(tone, html.EscapeString(line[match[0]:match[1]])))
				at = match[1]
			}
		}
	}
	return out.String() + html.EscapeString(line[at:])
}

// Bar draws a share, from 0 to 1, in a fixed number of characters.
func Bar(share float64, width int) string {
	full := 0
	if share > 0 {
		full = max(1, int(min(share, 1)*float64(width)+0.5))
	}
	return strings.Repeat("■", full) + strings.Repeat("·", width-full)
}
