package session

import (
	"fmt"
	"slices"
	"strings"
)

// shellStep is how a shell repeats one or more steps.
type shellStep struct {
	program string // "fhelab opt" or "heir-opt"
	flags   []string
	covers  int
}

const ownProgram = "fhelab opt"

// shellWord quotes a word for a POSIX shell, a flag's value alone where it is one.
func shellWord(word string) string {
	if !strings.ContainsAny(word, " \t\n\"'`$&|;<>()[]{}*?!\\#~") {
		return word
	}
	if name, value, ok := strings.Cut(word, "="); ok && strings.HasPrefix(name, "--") && !strings.ContainsAny(value, "\"`$\\!") {
		return name + `="` + value + `"`
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// replay is the passes that lead to a step from a file.
type replay struct {
	program string
	flags   []string
	file    string
	// note says how to get the file, if it was not loaded.
	note string
}

func (c *call) replayOf(s *step) replay {
	r := replay{program: ownProgram}
	if s.shell != nil {
		r.program = s.shell.program
	}
	for s.shell != nil && s.shell.program == r.program {
		for _, flag := range slices.Backward(s.shell.flags) {
			if !s.idle || s.shell.covers > 1 {
				r.flags = append(r.flags, shellWord(flag))
			}
		}
		for range s.shell.covers {
			s = s.parent
		}
	}
	slices.Reverse(r.flags)
	if r.file = shellWord(s.file); s.file == "" {
		r.file = shellWord(c.state.current + ".mlir")
		r.note = fmt.Sprintf("  # after %%save %s %d", r.file, s.number)
	}
	return r
}

// shell gives the command that prints a step, with more flags.
func (c *call) shell(h history, s *step, more ...string) string {
	r := c.replayOf(s)
	if r.program == ownProgram && h.args != nil && len(r.flags) > 0 {
		more, r.note = append(more, h.args.flags()...), h.args.noted(r.note)
	}
	return strings.Join(slices.Concat([]string{r.program}, r.flags, more, []string{r.file}), " ") + r.note
}

// shellInto gives the command that hands a step to another of fhelab's commands.
func (c *call) shellInto(h history, s *step, command string) string {
	first, note := splitNote(c.shell(h, s))
	return first + " | fhelab " + command + " -" + note
}

func splitNote(line string) (command, note string) {
	command, _, _ = strings.Cut(line, "  # after ")
	return command, line[len(command):]
}

func (a *arguments) flags() []string {
	flags := []string{"--args", "args.json"}
	if a != nil && a.file != "" {
		flags[1] = shellWord(a.file)
	}
	if a != nil && a.entry != "" {
		flags = append(flags, "--entry", shellWord(a.entry))
	}
	return flags
}

// noted adds to a note how to get the file that flags names.
func (a *arguments) noted(note string) string {
	const save = "%save args.json"
	switch {
	case a != nil && a.file != "" || strings.HasSuffix(note, save):
		return note
	case note == "":
		return "  # after " + save
	}
	return note + " and " + save
}
