package kernel

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"fhelab/kernel/internal/cell"
)

// papermillHeading starts the cell that papermill injects. It can write that cell only in languages
// that it knows, so `papermill -l python` sends Python assignments.
const papermillHeading = "# Parameters\n"

// withPapermill runs papermill's injected cell as %set commands.
type withPapermill struct{ cell.Executor }

func (e withPapermill) Execute(ctx context.Context, request cell.Request, sink cell.Sink) error {
	if assignments, ok := strings.CutPrefix(request.Code, papermillHeading); ok {
		var err error
		if request.Code, err = setCommands(assignments); err != nil {
			return err
		}
	}
	return e.Executor.Execute(ctx, request, sink)
}

func setCommands(assignments string) (string, error) {
	// A value runs to the next assignment: papermill may wrap a long list over several lines.
	starts := regexp.MustCompile(`(?m)^([\pL_][\pL\d_]*) = `).FindAllStringSubmatchIndex(assignments, -1)
	if len(starts) == 0 || strings.TrimSpace(assignments[:starts[0][0]]) != "" {
		return "", fmt.Errorf("a cell that starts with %q must hold lines of NAME = VALUE, as papermill writes them", papermillHeading)
	}
	var commands strings.Builder
	for i, start := range starts {
		end := len(assignments)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		name, value := assignments[start[2]:start[3]], settingOf(strings.TrimSpace(assignments[start[1]:end]))
		if strings.ContainsAny(value, "\r\n") {
			return "", fmt.Errorf("the parameter %s holds a line break; put it in a file and pass the file's name", name)
		}
		fmt.Fprintf(&commands, "%%set %s %s\n", name, value)
	}
	return commands.String(), nil
}

// settingOf spells a Python literal as it would be given to -p: a string bare, a list as JSON.
func settingOf(literal string) string {
	if inner, ok := strings.CutPrefix(literal, "(\n"); ok {
		literal = strings.TrimSpace(strings.TrimSuffix(inner, ")"))
	}
	if text, ok := unquote(literal); ok {
		return text
	}
	pieces := regexp.MustCompile(`"(?:[^"\\]|\\.)*"|True|False|,\s*\]|\s*\n\s*`)
	return pieces.ReplaceAllStringFunc(literal, func(piece string) string {
		switch piece[0] {
		case '"':
			return piece
		case 'T', 'F':
			return strings.ToLower(piece)
		case ',':
			return "]"
		}
		return ""
	})
}

// unquote differs from strconv.Unquote in that \xe9 is a character, not a byte.
func unquote(literal string) (string, bool) {
	if len(literal) < 2 || literal[0] != literal[len(literal)-1] || literal[0] != '"' && literal[0] != '\'' {
		return "", false
	}
	var text strings.Builder
	for rest := literal[1 : len(literal)-1]; rest != ""; {
		r, _, tail, err := strconv.UnquoteChar(rest, literal[0])
		if err != nil {
			return "", false
		}
		text.WriteRune(r)
		rest = tail
	}
	return text.String(), true
}
