package report

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"fhelab/internal/abridge"
	"fhelab/kernel/internal/cell"
)

const maxEchoLines = 12

// terminal is the cell.Sink of one cell: it prints the outputs as they come, and keeps them.
type terminal struct {
	stdout, stderr io.Writer
	progress       io.Writer // nil unless someone is watching
	wantSteps      bool

	mu          sync.Mutex
	outputs     []output
	stream      string
	pending     strings.Builder
	midLine     bool
	statusWidth int
	finished    bool
}

func newTerminal(options Options) *terminal {
	t := &terminal{stdout: options.Stdout, stderr: options.Stderr, wantSteps: options.HTML != ""}
	if file, ok := options.Stderr.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode()&os.ModeCharDevice != 0 {
			t.progress = file
		}
	}
	if options.Check {
		t.stdout, t.stderr = io.Discard, io.Discard
	}
	return t
}

func (t *terminal) echo(count int, source string) {
	lines := linesOf(source)
	if len(lines) > maxEchoLines {
		lines = append(lines[:maxEchoLines-1], fmt.Sprintf("… %d more lines", len(lines)-maxEchoLines+1))
	}
	prompt := fmt.Sprintf("[%d] ", count)
	for _, line := range lines {
		fmt.Fprintln(t.stdout, strings.TrimRight(prompt+abridge.To(line, 200), " "))
		prompt = strings.Repeat(" ", len(prompt))
	}
	fmt.Fprintln(t.stdout)
}

func (t *terminal) Stream(name, text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.finished || text == "" {
		return
	}
	if name != t.stream {
		t.endStream()
		t.stream = name
	}
	t.pending.WriteString(text)
	t.status("")
	to := t.stdout
	if name == "stderr" {
		to = t.stderr
	}
	plain, _ := cell.Unmark(text)
	fmt.Fprint(to, plain)
	t.midLine = !strings.HasSuffix(plain, "\n")
}

func (t *terminal) Show(shown cell.Output) {
	o := displayOutput(shown)
	if t.wantSteps && shown.Steps != nil {
		o.steps = shown.Steps() // now, before a later cell changes the history
	}
	t.add(o)
}

func (t *terminal) add(o output) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.finished {
		return
	}
	t.endStream()
	t.status("")
	t.outputs = append(t.outputs, o)
	fmt.Fprint(t.stdout, strings.TrimRight(o.text, "\n"), "\n\n")
}

func (t *terminal) Progress(text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.finished && !t.midLine {
		plain, _ := cell.Unmark(text)
		t.status(abridge.To(linesOf(plain)[0], 72))
	}
}

// status overwrites the line with spaces, which every terminal understands.
func (t *terminal) status(text string) {
	if t.progress == nil || text == "" && t.statusWidth == 0 {
		return
	}
	fmt.Fprint(t.progress, "\r", strings.Repeat(" ", t.statusWidth), "\r", text)
	t.statusWidth = len([]rune(text))
}

func (t *terminal) endStream() {
	if t.pending.Len() == 0 {
		return
	}
	text, varies := cell.Unmark(t.pending.String())
	t.outputs = append(t.outputs, output{kind: t.stream, text: strings.ToValidUTF8(text, "\uFFFD"), varies: varies})
	t.pending.Reset()
	if t.midLine {
		fmt.Fprintln(t.stdout)
		t.midLine = false
	}
}

// finish gives the outputs, and drops any that come later.
func (t *terminal) finish() []output {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pending.Len() > 0 {
		t.endStream()
		fmt.Fprintln(t.stdout)
	}
	t.status("")
	t.finished = true
	return t.outputs
}
