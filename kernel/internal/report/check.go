package report

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"fhelab/internal/abridge"
)

// mask stands for a span that varies.
const mask = "\uFFFC"

// padding matches what grows and shrinks with a table's widest entry: spaces, and the rules around it.
var padding = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` +|-+|=+|─+|━+|═+`) })

// part is a display, an error, or all that a cell wrote to one stream. Streams are compared whole, since
// where they are cut and how they interleave depends on timing.
type part struct {
	kind         string
	text, masked string
}

func partsOf(outputs []output) []part {
	var parts []part
	streams := map[string]*[2]strings.Builder{"stdout": {}, "stderr": {}}
	for _, o := range outputs {
		if stream := streams[o.kind]; stream != nil {
			stream[0].WriteString(o.text)
			stream[1].WriteString(o.masked())
		} else if o.text != "" { // a removed progress line leaves an empty output
			parts = append(parts, part{o.kind, o.text, o.masked()})
		}
	}
	for _, name := range []string{"stdout", "stderr"} {
		if stream := streams[name]; stream[0].Len() > 0 {
			parts = append(parts, part{name, stream[0].String(), stream[1].String()})
		}
	}
	return parts
}

// masked replaces the spans that vary, and keeps the line breaks in them. It passes over spans that do
// not fit the text.
func (o output) masked() string {
	if len(o.varies) == 0 {
		return o.text
	}
	var out strings.Builder
	text, at := []rune(o.text), 0
	for _, span := range o.varies {
		if start, end := span[0], span[1]; at <= start && start <= end && end <= len(text) {
			out.WriteString(string(text[at:start]) + mask)
			out.WriteString(strings.Repeat("\n"+mask, strings.Count(string(text[start:end]), "\n")))
			at = end
		}
	}
	return out.String() + string(text[at:])
}

// difference describes the first way in which fresh outputs differ from stored ones, or gives "".
func difference(storedOutputs, freshOutputs []output) string {
	stored, fresh := partsOf(storedOutputs), partsOf(freshOutputs)
	if len(stored) == 0 && len(fresh) > 0 {
		return "the cell has outputs, and none is stored"
	}
	for i := range max(len(stored), len(fresh)) {
		switch {
		case i >= len(stored):
			return "there is an output that is not stored\n  now:    " + lineOf(linesOf(fresh[i].text), 0)
		case i >= len(fresh):
			return "a stored output is missing\n  stored: " + lineOf(linesOf(stored[i].text), 0)
		}
		line, differs := firstDifferentLine(stored[i], fresh[i])
		what := fmt.Sprintf("output %d differs at line %d", i+1, line+1)
		if stored[i].kind != fresh[i].kind {
			line, differs, what = 0, true, fmt.Sprintf("output %d was %s and is now %s", i+1, stored[i].kind, fresh[i].kind)
		}
		if differs {
			return fmt.Sprintf("%s\n  stored: %s\n  now:    %s", what, lineOf(linesOf(stored[i].text), line), lineOf(linesOf(fresh[i].text), line))
		}
	}
	return ""
}

func firstDifferentLine(stored, fresh part) (line int, differs bool) {
	if stored.variesWhole() || fresh.variesWhole() {
		return 0, false
	}
	padded := strings.Contains(stored.masked, mask) || strings.Contains(fresh.masked, mask)
	a, b := linesOf(stored.masked), linesOf(fresh.masked)
	for line := range min(len(a), len(b)) {
		if a[line] != b[line] && (!padded || !sameButForMasks(unpadded(a[line]), unpadded(b[line]))) {
			return line, true
		}
	}
	return min(len(a), len(b)), len(a) != len(b)
}

// variesWhole reports whether a display could have been any other, such as a verdict for which the time ran out.
func (p part) variesWhole() bool { return p.kind == kindDisplay && p.masked == mask }

// sameButForMasks lets the spans of one line serve for both if the other has none: streams and errors
// store no spans, and some tools strip them.
func sameButForMasks(a, b string) bool {
	return a == b || !strings.Contains(a, mask) && fits(a, b) || !strings.Contains(b, mask) && fits(b, a)
}

func unpadded(line string) string {
	return padding().ReplaceAllStringFunc(strings.TrimSpace(line), func(run string) string { return string([]rune(run)[0]) })
}

// fits reports whether line is the pattern with some text in place of each mask.
func fits(line, pattern string) bool {
	pieces := strings.Split(pattern, mask)
	line, ok := strings.CutPrefix(line, pieces[0])
	if len(pieces) == 1 {
		return ok && line == ""
	}
	for _, piece := range pieces[1 : len(pieces)-1] {
		var found bool
		_, line, found = strings.Cut(line, piece)
		ok = ok && found
	}
	return ok && strings.HasSuffix(line, pieces[len(pieces)-1])
}

func linesOf(text string) []string {
	return strings.Split(strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), "\n")
}

func lineOf(lines []string, i int) string {
	if i >= len(lines) {
		return "(nothing)"
	}
	return abridge.To(lines[i], 300)
}
