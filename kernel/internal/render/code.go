package render

import (
	"cmp"
	"fmt"
	"html"
	"regexp"
	"slices"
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
	// Pinned keeps the line, the first such, in view when the listing is cut.
	Pinned bool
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
	headLines, tailLines = 30, 8
	foldedLines          = 150 // more that the HTML holds behind a click
	longestLine          = 240
)

// Listing adds code. A long one is cut to its start, its end and what is around a Pinned line.
func (d *Doc) Listing(l Listing) *Doc {
	const around, fewest = 3, 10
	lines := l.Lines
	if l.Rest == "" || len(lines) <= headLines+tailLines+fewest {
		return d.lines(l, lines, true)
	}
	head, tail := headLines, len(lines)-tailLines
	pinned := slices.IndexFunc(lines, func(line CodeLine) bool { return line.Pinned })
	if pinned >= 0 && pinned < head+fewest {
		head = max(head, min(pinned+around+1, tail))
	} else if pinned >= tail-fewest {
		tail = min(tail, pinned-around)
	}
	d.lines(l, lines[:head], true)
	if head <= pinned && pinned < tail {
		d.folded(l, lines[head:pinned-around])
		head = pinned + around + 1
		d.lines(l, lines[pinned-around:head], true)
	}
	d.folded(l, lines[head:tail])
	return d.lines(l, lines[tail:], true)
}

func (d *Doc) folded(l Listing, hidden []CodeLine) {
	if len(hidden) == 0 {
		return
	}
	note := fmt.Sprintf("... %d more lines: %s", len(hidden), l.Rest)
	d.text.WriteString(note + "\n")
	d.html.WriteString("<details><summary>" + colour(Faint, escape(note)) + "</summary>")
	if d.lines(l, hidden[:min(len(hidden), foldedLines)], false); len(hidden) > foldedLines {
		d.html.WriteString(colour(Faint, fmt.Sprintf("... and %d more", len(hidden)-foldedLines)))
	}
	d.html.WriteString("</details>")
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
		markup := colour(line.MarginTone, bars().ReplaceAllString(html.EscapeString(margin), colour(cmp.Or(line.MarginTone, Blue), "$0"))) + highlight(l.Language, text)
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
		return regexp.MustCompile(`(//.*)|("(?:[^"\\]|\\.)*"?)|(` + names + `)|(` + types + `)|(` + keywords + `)|(\b\d(?:e[-+]|[\w.])*)`)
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

var bars = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("■+") })

// Bar draws a share, from 0 to 1, in a fixed number of characters.
func Bar(share float64, width int) string {
	full := 0
	if share > 0 {
		full = max(1, int(min(share, 1)*float64(width)+0.5))
	}
	return strings.Repeat("■", full) + strings.Repeat("·", width-full)
}
