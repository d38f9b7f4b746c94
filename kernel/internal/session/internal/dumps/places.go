package dumps

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"fhelab/compiler/diag"
	"fhelab/compiler/ir"
)

var (
	inputPlace = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<stdin>"?:(\d+):\d+|#loc\d*`) })
	complaint  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:(\S.*?): )?(?:error|LLVM ERROR|Error): (.*)`) })
)

// InputLines gives, for each op of a module that was parsed from the dump, the line of standard
// input that its loc(...) names. Ops with none, and those with regions, are left out.
func (d *Dump) InputLines(m *ir.Module) map[*ir.Op]int {
	named := map[string]string{}
	for _, line := range d.lines {
		if strings.HasPrefix(line, "#loc") {
			name, location, _ := strings.Cut(line, " = ")
			named[name] = location
		}
	}
	lines := map[*ir.Op]int{}
	for op := range m.Top.Walk() {
		text := op.Pos.LineText()
		at := strings.LastIndex(text, " loc(")
		if at < 0 || len(op.Regions) > 0 {
			continue
		}
		location := text[at:]
		for range 8 { // a fused location names others
			found := inputPlace().FindStringSubmatch(location)
			if found == nil {
				break
			}
			if location = named[found[0]]; found[1] != "" {
				lines[op], _ = strconv.Atoi(found[1])
			}
		}
	}
	return lines
}

// Complaint gives the error of the pass that failed, or else the first, or nil; and the line of
// standard input that it is about, or 0.
func (l *Log) Complaint() (fault *diag.Error, line int) {
	messages := l.Messages
	if l.Failed != "" {
		messages = slices.Concat(messages[l.recent:], messages[:l.recent])
	}
	for _, message := range messages {
		found := complaint().FindStringSubmatch(message)
		if found == nil {
			continue
		}
		fault = diag.Errorf(diag.Pos{}, "%.600s", found[2])
		if place := inputPlace().FindStringSubmatch(found[1]); place != nil {
			line, _ = strconv.Atoi(place[1])
		} else if found[1] != "" {
			fault.Message += " (" + found[1] + ")"
		}
		return fault, line
	}
	return nil, 0
}
