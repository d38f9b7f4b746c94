package session

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"fhelab/compiler/diag"
	"fhelab/compiler/pass"
	"fhelab/kernel/internal/session/internal/script"
)

// This file words the errors of habits from other notebooks and from the shell.

func unknownCommand(c script.Command) error {
	bare := strings.Trim(c.Name, "%?")
	hint := diag.Suggest(c.Name, commandNames(), "%help lists the commands")
	switch {
	case pass.Lookup(bare) != nil:
		hint = "a pass is written --" + bare
	case strings.HasSuffix(c.Name, "?"):
		hint = "for help, write %help " + bare
	case bare == "time" || bare == "timeit":
		hint = "%history and %eval show their times, and %profile where they go"
	case lookupCommand("%%"+bare) != nil:
		hint = "did you mean %%" + bare + "?"
	}
	return diag.Errorf(c.Pos, "unknown command %.60s", c.Name).WithHint("%s", hint)
}

// notIR gives a better hint for a text that fails as MLIR at its very first word.
func notIR(err error, source *diag.Source) error {
	fault := *diag.At(diag.Pos{}, err)
	line := strings.TrimSpace(fault.Pos.LineText())
	if !fault.Pos.Known() || !strings.HasPrefix(strings.TrimSpace(source.Text), line) {
		return err
	}
	word, _, _ := strings.Cut(strings.TrimLeft(line, "-–—?"), " ")
	name, _, _ := strings.Cut(word, "=")
	switch {
	case pass.Lookup(name) != nil:
		fault.Hint = "a pass is written --" + name + ", with two hyphens"
	case lookupCommand("%"+strings.TrimPrefix(word, "%")) != nil:
		fault.Hint = "a command is written %" + strings.TrimPrefix(word, "%") + "; %help lists them"
	case slices.Contains([]string{"fhelab", "heir-opt", "mlir-opt", "pip", "cd", "ls"}, word):
		fault.Hint = "a cell is no shell; use %load FILE, and then a line of passes such as --canonicalize"
	case strings.HasPrefix(line, "["):
		fault.Hint = "this is no MLIR; %args sets arguments, from JSON or from a file"
	case regexp.MustCompile(`^(import|package|func|for|var|type|def|from) |^[\w, ]+ :?= |^[\w.]+\(`).MatchString(line):
		fault.Hint = "a cell holds MLIR unless it starts with a command; for Go, make its first line %%go"
	default:
		return err
	}
	return &fault
}

// notAPass gives a better hint for a word that is an option of the flag before it, or a file.
func notAPass(err error, word script.Word, earlier []flagged) error {
	fault := *diag.At(word.Pos, err)
	name, _, hasValue := strings.Cut(strings.TrimLeft(word.Text, "-"), "=")
	if _, missing := os.Stat(word.Text); missing == nil {
		fault.Hint = "passes run on the current module; read the file first, with %load " + word.Text
	} else if hasValue && len(earlier) > 0 && pass.Lookup(name) == nil {
		before, _, _ := strings.Cut(earlier[len(earlier)-1].flag, "=")
		if p := pass.Lookup(before[len("--"):]); p != nil && slices.Contains(optionWords(p, ""), name+"=") {
			fault.Hint = "options go inside the flag, as in " + before + `="` + strings.TrimLeft(word.Text, "-") + `"`
		}
	}
	return &fault
}

// unreadable suggests a file beside one that is missing.
func unreadable(err error, word script.Word) error {
	fault := *diag.At(word.Pos, err)
	if errors.Is(err, fs.ErrNotExist) {
		beside, _ := filepath.Glob(filepath.Join(filepath.Dir(word.Text), "*")) // a bad pattern just gives none
		fault.Hint = diag.Suggest(word.Text, beside, "paths start at the notebook's folder")
	}
	return &fault
}
