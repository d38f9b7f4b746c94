// Package dumps reads the log of --mlir-print-ir-after-all, from heir-opt or from fhelab.
package dumps

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Dump is the whole module at one point of a compile.
type Dump struct {
	// Pass is the flag's name. It is empty for the module before the first pass.
	Pass string
	// Line is that of the header in the log. Spliced says that only one function stood there.
	Line    int
	Spliced bool

	lines          []string
	before, failed bool
	functions      []string // those that the pass ran on, if it ran on one at a time
}

// Text gives the module.
func (d *Dump) Text() string { return strings.Join(d.lines, "\n") }

// Log is an io.Writer that cuts a log into dumps. They share their equal lines, so weights are kept once.
type Log struct {
	// Dumps is complete after Close.
	Dumps []*Dump
	// Failed names the pass that failed, if the log says so.
	Failed string
	// Messages are the first lines of those that belong to no dump.
	Messages []string
	// OnDump, if not nil, hears of each header.
	OnDump func(pass string)

	partial  []byte
	line     int
	recent   int // the first of the Messages since the last good dump
	interned map[string]string
	open     *Dump
	place    place
}

// place is where in a dump the next line falls.
type place int

const (
	outside place = iota
	aliases
	body
	closed
	resources
)

const mostMessages = 2000

var (
	header = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^// -----// IR Dump (After|Before) (.*?)( Failed)?(?:: ([\w-]+).*?| \(([\w-]+)\))?(?: \('[\w.]+' operation(?:: @(.*))?\))? //----- //\s*$`)
	})
	function = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^ {0,2}func\.func (?:\w+ )?@("[^"]*"|[^(\s]+)`)
	})
)

const headerStart = "// -----// IR Dump "

// IsLog reports whether a text holds dumps. One dump at the top of a file, as a comment, is just IR.
func IsLog(text string) bool {
	first, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return strings.Contains(rest, "\n"+headerStart) || strings.HasPrefix(rest, headerStart) && !strings.HasPrefix(first, "//") ||
		strings.HasPrefix(first, headerStart) && strings.Contains(rest, "error: ")
}

// Write implements io.Writer.
func (l *Log) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		if l.partial = append(l.partial, piece...); piece[len(piece)-1] == '\n' {
			l.endLine()
		}
	}
	return len(data), nil
}

func (l *Log) endLine() {
	text := bytes.TrimRight(l.partial, "\r\n")
	line, known := l.interned[string(text)]
	if !known {
		if line = string(text); l.interned == nil {
			l.interned = map[string]string{}
		}
		l.interned[line] = line
	}
	l.partial = l.partial[:0]
	l.line++
	if strings.HasPrefix(line, headerStart) && header().MatchString(line) {
		l.begin(header().FindStringSubmatch(line))
	} else if l.belongs(line) {
		l.open.lines = append(l.open.lines, line)
	} else if line != "" && len(l.Messages) < mostMessages {
		l.Messages = append(l.Messages, line)
	}
}

func (l *Log) begin(parts []string) {
	l.finish()
	d := &Dump{Pass: parts[4] + parts[5], Line: l.line, before: parts[1] == "Before", failed: parts[3] != ""}
	if !d.failed && l.Failed == "" {
		l.recent = len(l.Messages)
	}
	if d.Pass == "" {
		d.Pass = parts[2]
	}
	if parts[6] != "" {
		d.functions = []string{parts[6]}
	}
	if l.open, l.place = d, aliases; l.OnDump != nil {
		l.OnDump(d.Pass)
	}
}

// belongs reports whether a line is part of the open dump, which is one op between aliases and resources.
func (l *Log) belongs(line string) bool {
	switch l.place {
	case aliases:
		if strings.HasSuffix(line, "{") {
			l.place = body
		} else if line != "" && line[0] != '#' && line[0] != '!' {
			l.place = closed
		}
	case body:
		if strings.HasPrefix(line, "}") && !strings.HasSuffix(line, "{") {
			l.place = closed
		}
	case closed:
		if strings.HasPrefix(line, "{-#") {
			l.place = resources
		} else if line != "" && !strings.HasPrefix(line, "#loc") {
			l.place = outside
		}
	case resources:
		if strings.HasPrefix(line, "#-}") {
			l.place = closed
		}
	}
	return l.place != outside
}

func (l *Log) finish() {
	d := l.open
	if l.open = nil; d == nil {
		return
	}
	if d.failed { // its IR is half made
		l.Failed = cmp.Or(l.Failed, d.Pass)
		return
	}
	last := &Dump{}
	if len(l.Dumps) > 0 {
		last = l.Dumps[len(l.Dumps)-1]
	}
	top := slices.IndexFunc(d.lines, func(line string) bool { return line != "" && line[0] != '#' && line[0] != '!' })
	if top < 0 {
		return
	}
	if name := function().FindStringSubmatch(d.lines[top]); name != nil {
		d.functions = name[1:]
		if last.lines != nil {
			d.lines, d.Spliced = splice(last.lines, d.lines[top:], name[1]), true
		}
	}
	// A pass that runs on each function in turn is one step.
	if d.Pass == last.Pass && d.before == last.before && d.functions != nil && last.functions != nil && !slices.Contains(last.functions, d.functions[0]) {
		d.functions = append(last.functions, d.functions...)
		l.Dumps = l.Dumps[:len(l.Dumps)-1]
	}
	l.Dumps = append(l.Dumps, d)
}

// splice puts a function, which was dumped alone, in the place of its namesake.
func splice(module, body []string, name string) []string {
	start := slices.IndexFunc(module, func(line string) bool {
		found := function().FindStringSubmatch(line)
		return found != nil && found[1] == name
	})
	if start < 0 { // a new function, or the log has shown only single ones so far
		end := len(module)
		if top := slices.IndexFunc(module, func(line string) bool { return strings.HasPrefix(line, "module") }); top >= 0 {
			for end--; end > top && !strings.HasPrefix(module[end], "}"); {
				end--
			}
		}
		return slices.Concat(module[:end], body, module[end:])
	}
	indent, _, _ := strings.Cut(module[start], "func.func")
	end := start
	if strings.HasSuffix(module[start], "{") {
		for end < len(module)-1 && !strings.HasPrefix(module[end], indent+"}") {
			end++
		}
	}
	return slices.Concat(module[:start], body, module[end+1:])
}

// Close ends the log. A dump from before a pass then stands for the module after the pass before.
func (l *Log) Close() {
	l.endLine()
	l.finish()
	l.interned = nil
	var kept []*Dump
	earlier, hasAfter := "", slices.ContainsFunc(l.Dumps, func(d *Dump) bool { return !d.before })
	for i, d := range l.Dumps {
		if d.before {
			d.Pass, earlier = earlier, d.Pass
		}
		if !d.before || i == 0 || !hasAfter {
			kept = append(kept, d)
		}
	}
	l.Dumps = kept
}
