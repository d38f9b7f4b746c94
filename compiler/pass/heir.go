package pass

import (
	_ "embed"
	"slices"
	"strings"
)

// heirPasses has a line for each pass and pipeline of HEIR 2026.11.1. Where fhelab has one of that name,
// HEIR's options follow. Those that it lacks are ignored, so that HEIR's command lines run, but for the
// ones marked "!": they ask for a particular result.
//
//go:embed heir_passes.txt
var heirPasses string

func heirNames() (names []string) {
	for line := range strings.Lines(heirPasses) {
		names = append(names, strings.Fields(line)[0])
	}
	return names
}

// heirOption reports whether HEIR's pass has an option, and whether that may be ignored.
func heirOption(pass, option string) (known, ignorable bool) {
	for line := range strings.Lines(heirPasses) {
		if words := strings.Fields(line); words[0] == pass {
			ignorable = slices.Contains(words[1:], option)
			return ignorable || slices.Contains(words[1:], "!"+option), ignorable
		}
	}
	return false, false
}

func heirHint(flag string) string {
	return "in a notebook, '%heir " + flag + "' runs it with the installed heir-opt"
}
