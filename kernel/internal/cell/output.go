package cell

import (
	"strings"
	"unicode/utf8"
)

// Output is one thing shown under a cell.
type Output struct {
	Text string // stands alone
	HTML string // optional; inline styles only, since untrusted notebooks lose the rest
	// Steps is set on a history. Reports turn it into an explorer; notebooks do not store it.
	Steps func() []Step
}

// Step is the IR after one pass.
type Step struct {
	Number int
	Title  string
	Lines  []Line
}

// Line is one printed line of IR.
type Line struct {
	Text string
	Op   int   // the op printed here, the same in every step that keeps it; 0 for none
	From []int // the ops of the step before that a new op was made from
}

// Both marks have no width, so that tables line up around them.
const (
	variesOpen  = "\u2063"
	variesClose = "\u2064"
)

// Varies marks text that differs from run to run: a time, or a figure that carries fresh encryption
// noise. A notebook check passes over it.
func Varies(text string) string { return variesOpen + text + variesClose }

// Unmark removes the marks of Varies and gives the spans that they enclosed, counted in code points.
func Unmark(text string) (plain string, spans [][2]int) {
	if !strings.Contains(text, variesOpen) {
		return text, nil
	}
	var out strings.Builder
	at, start := 0, 0
	for _, r := range text {
		switch string(r) {
		case variesOpen:
			start = at
		case variesClose:
			spans = append(spans, [2]int{start, at})
		default:
			out.WriteRune(r)
			at++
		}
	}
	return out.String(), spans
}

// WholeCharacters gives the length of text without a last character that is cut short.
func WholeCharacters(text []byte) int {
	for i := len(text) - 1; i >= max(0, len(text)-utf8.UTFMax); i-- {
		if utf8.RuneStart(text[i]) {
			if !utf8.FullRune(text[i:]) {
				return i
			}
			break
		}
	}
	return len(text)
}
