// Package diag holds source positions and the errors that point at them.
package diag

import (
	"fmt"
	"sort"
	"strings"
	"sync"
	"unicode/utf8"
)

// Source is a named text: a file or a cell.
type Source struct {
	Name string
	Text string

	once   sync.Once
	starts []int // offset of each line, found when first needed
}

// NewSource names a text.
func NewSource(name, text string) *Source { return &Source{Name: name, Text: text} }

func (s *Source) lineStarts() []int {
	s.once.Do(func() {
		for at := 0; ; {
			s.starts = append(s.starts, at)
			n := strings.IndexByte(s.Text[at:], '\n')
			if n < 0 {
				return
			}
			at += n + 1
		}
	})
	return s.starts
}

// AtLine is the position of the first word on a line, counted from 1.
func (s *Source) AtLine(line int) Pos {
	starts := s.lineStarts()
	start := starts[min(max(line, 1), len(starts))-1]
	return Pos{s, len(s.Text) - len(strings.TrimLeft(s.Text[start:], " \t"))}
}

// Pos is a place in a source. The zero value is nowhere.
type Pos struct {
	Source *Source
	Offset int
}

// Known reports whether p is somewhere.
func (p Pos) Known() bool { return p.Source != nil }

// Line counts from 1; it is 0 for nowhere.
func (p Pos) Line() int {
	if !p.Known() {
		return 0
	}
	return sort.SearchInts(p.Source.lineStarts(), p.Offset+1)
}

// Column counts characters from 1.
func (p Pos) Column() int {
	before, _ := p.split()
	return utf8.RuneCountInString(before) + 1
}

// LineText is the whole line that p is on.
func (p Pos) LineText() string {
	before, after := p.split()
	return before + after
}

func (p Pos) split() (before, after string) {
	if !p.Known() {
		return "", ""
	}
	after, _, _ = strings.Cut(p.Source.Text[p.Offset:], "\n")
	return p.Source.Text[p.Source.lineStarts()[p.Line()-1]:p.Offset], after
}

func (p Pos) String() string {
	if !p.Known() {
		return "<unknown>"
	}
	return fmt.Sprintf("%s:%d:%d", p.Source.Name, p.Line(), p.Column())
}

// Excerpt is the line with a caret under p. A line of weights can run to megabytes, so it is cut.
func (p Pos) Excerpt() string {
	const room = 100
	before, after := p.split()
	if len(before) > room {
		before = "..." + strings.ToValidUTF8(before[len(before)-room/2:], "")
	}
	if len(after) > room {
		after = strings.ToValidUTF8(after[:room], "") + "..."
	}
	blank := func(r rune) rune {
		if r == '\t' {
			return r
		}
		return ' '
	}
	return before + after + "\n" + strings.Map(blank, before) + "^"
}
