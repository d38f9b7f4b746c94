package session

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strconv"
	"strings"

	"fhelab/compiler/diag"
	"fhelab/compiler/ir"
	"fhelab/internal/textfile"
	"fhelab/kernel/internal/cell"
	"fhelab/kernel/internal/render"
	"fhelab/kernel/internal/session/internal/script"
)

// command holds a command's help beside its code.
type command struct {
	name, group, usage, summary string
	// details may follow the summary in %help.
	details string
	// addsSteps marks a command that would apply on top of itself if it were simply run twice.
	addsSteps bool
	// offers lists what may follow the name, for completion.
	offers func(s *Session) []string
	run    func(c *call) error
}

var commands = map[string]*command{}

func define(c command) *command {
	commands[c.name] = &c
	return &c
}

func lookupCommand(name string) *command { return commands[name] }

func commandNames() []string { return slices.Sorted(maps.Keys(commands)) }

// call is one run of a command.
type call struct {
	*Session
	script.Command
	ctx  context.Context
	sink cell.Sink
	run  *cellRun
	// quiet says that nobody will see the output.
	quiet bool

	flags map[string]string
}

func (c *call) execute() error {
	settings := c.settings()
	c.Words = slices.Clone(c.Words)
	for i := range c.Words {
		word := &c.Words[i]
		var unknown int
		if word.Text, unknown = script.Substitute(word.Text, settings); unknown >= 0 {
			name, _, _ := strings.Cut(word.Text[unknown+2:], "}")
			return diag.Errorf(word.Pos, "${%s} has no value", name).WithHint("give it one with %%set %s VALUE", name)
		}
	}
	err := lookupCommand(c.Name).run(c)
	if err == nil || c.ctx.Err() != nil || c.Name == "%%go" {
		return err
	}
	fault := *diag.At(c.Pos, err)
	if at, whole := fault.Pos, c.Pos.Source; at.Source.Name == whole.Name && at.Offset <= len(whole.Text) &&
		strings.HasPrefix(whole.Text[at.Offset:], at.Source.Text[at.Offset:]) {
		fault.Pos.Source = whole // to quote the line with the command that source has blanked
	}
	return &fault
}

// source gives the cell with its settings filled in from an offset on, and the text before that blanked.
func (c *call) source(from, to int) *diag.Source {
	whole := c.Pos.Source
	blank := []byte(whole.Text[:from])
	for i, b := range blank {
		if b != '\n' {
			blank[i] = ' '
		}
	}
	text, _ := script.Substitute(whole.Text[from:to], c.settings())
	return diag.NewSource(whole.Name, string(blank)+text)
}

// body gives the text under a %%command, at its own line numbers.
func (c *call) body() *diag.Source { return c.source(c.Body, len(c.Pos.Source.Text)) }

// rest gives the text after the command's name as written, at its own columns.
func (c *call) rest() *diag.Source { return c.source(c.RestAt, c.RestEnd) }

func (c *call) misuse(pos diag.Pos, format string, args ...any) error {
	return diag.Errorf(pos, format, args...).WithHint("usage: %s", strings.TrimSpace(c.Name+" "+lookupCommand(c.Name).usage))
}

// parse takes the flags named out of Words, and checks how many words are left. A name that ends in
// "=" has a value.
func (c *call) parse(least, most int, flags ...string) error {
	c.flags = map[string]string{}
	var left []script.Word
	for i := 0; i < len(c.Words); i++ {
		word := c.Words[i]
		name, value, hasValue := strings.Cut(word.Text, "=")
		switch takesValue := slices.Contains(flags, name+"="); {
		case !strings.HasPrefix(name, "--"):
			left = append(left, word)
		case takesValue && !hasValue && i+1 == len(c.Words):
			return c.misuse(word.Pos, "%s needs a value", name)
		case takesValue && !hasValue:
			i++
			c.flags[name] = c.Words[i].Text
		case takesValue || slices.Contains(flags, word.Text):
			c.flags[name] = value
		default:
			return c.misuse(word.Pos, "%s has no flag %s", c.Name, name)
		}
	}
	switch c.Words = left; {
	case len(left) < least:
		return c.misuse(c.Pos, "%s needs more arguments", c.Name)
	case len(left) > most:
		return c.misuse(left[most].Pos, "'%.40s' is one argument too many", left[most].Text)
	}
	return nil
}

func (c *call) has(flag string) bool {
	_, given := c.flags[flag]
	return given
}

// count reads a word that is a number of at least least, or gives the fallback if there is no such word.
func (c *call) count(i, least, fallback int) (int, error) {
	if i >= len(c.Words) {
		return fallback, nil
	}
	n, err := strconv.Atoi(c.Words[i].Text)
	if err != nil || n < least {
		return 0, c.misuse(c.Words[i].Pos, "expected a whole number of at least %d", least)
	}
	return n, nil
}

func (c *call) show(d *render.Doc) error {
	c.sink.Show(c.marked(d).Output())
	return nil
}

// marked warns under every output about a module whose parameters are weak.
func (c *call) marked(d *render.Doc) *render.Doc {
	if h, err := c.history(); err == nil && lookupCommand(c.Name).group != "other" {
		if m, err := c.moduleOf(h.at); err == nil && isInsecure(m) {
			d.Callout(render.Bad, "INSECURE: these parameters give less than 128 bits of security")
		}
	}
	return d
}

// history gives the current history.
func (c *call) history() (history, error) {
	h, ok := c.state.histories[c.state.current]
	if !ok {
		return h, diag.Errorf(diag.Pos{}, "there is no module yet").WithHint("run a cell of MLIR, or %%load a file")
	}
	return h, nil
}

func (c *call) update(h history) { c.state.histories[c.state.current] = h }

func (c *call) moduleOf(s *step) (*ir.Module, error) { return c.store.module(c.ctx, s) }

// current is parse for a command that goes on to read the current module.
func (c *call) current(least, most int, flags ...string) (history, *ir.Module, error) {
	if err := c.parse(least, most, flags...); err != nil {
		return history{}, nil, err
	}
	h, err := c.history()
	if err != nil {
		return h, nil, err
	}
	m, err := c.moduleOf(h.at)
	return h, m, err
}

// step finds the step that word i names: by number, back from the current one if negative, or by its
// pass, of which the last counts. Without that word it is the current step.
func (c *call) step(h history, i int) (*step, error) {
	if i >= len(c.Words) {
		return h.at, nil
	}
	word, chain := c.Words[i], h.tip.chain()
	if n, err := strconv.Atoi(word.Text); err == nil {
		if n < 0 {
			n += h.at.number
		}
		if n < 0 || n >= len(chain) {
			return nil, diag.Errorf(word.Pos, "there is no step %d", n).WithHint("the steps are 0 to %d; %%history lists them", len(chain)-1)
		}
		return chain[n], nil
	}
	var titles []string
	for _, s := range slices.Backward(chain) {
		if s.title == word.Text {
			return s, nil
		}
		titles = append(titles, s.title)
	}
	return nil, diag.Errorf(word.Pos, "no step is called '%.60s'", word.Text).WithHint("%s", diag.Suggest(word.Text, titles, "%history lists the steps"))
}

// digest reads a file, and records its digest for reports.
func (c *call) digest(path string) ([]byte, error) {
	data, err := textfile.ReadBytes(path)
	if err == nil {
		sum := sha256.Sum256(data)
		c.record.Files[path] = hex.EncodeToString(sum[:])
	}
	return data, err
}

func (c *call) read(word script.Word) (*diag.Source, error) {
	data, err := c.digest(word.Text)
	if err != nil {
		return nil, unreadable(err, word)
	}
	text, err := textfile.Decode(data)
	return diag.NewSource(word.Text, text), err
}

func remember(list *[]string, entry string) {
	if !slices.Contains(*list, entry) && len(*list) < 1000 {
		*list = append(*list, entry)
	}
}

func (s *Session) historyNames() []string { return slices.Sorted(maps.Keys(s.state.histories)) }

func (s *Session) stepTitles() (titles []string) {
	if h, ok := s.state.histories[s.state.current]; ok {
		for _, step := range h.tip.chain()[1:] {
			titles = append(titles, step.title)
		}
	}
	return titles
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
