// Package script reads the text of a cell: whether it is IR or commands, and the commands' words.
package script

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"fhelab/compiler/diag"
)

// Word is one argument, with its quotes removed.
type Word struct {
	Text string
	Pos  diag.Pos
}

// Command is one line of a cell, or a %%command with the rest of the cell.
type Command struct {
	// Name has its percent signs. It is "%opt" for a line of flags, and "%%ir" for a cell of IR.
	Name  string
	Pos   diag.Pos
	Words []Word
	// RestAt and RestEnd enclose the text after the name, without a closing comment.
	RestAt, RestEnd int
	// Body is the offset of the text under a %%command.
	Body int
}

func isBlank(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }

func isComment(line string) bool {
	return line == "" || line == "#" || strings.HasPrefix(line, "//") || strings.HasPrefix(line, "# ") || strings.HasPrefix(line, "```")
}

// commandName gives the command that a line starts with, or "". MLIR's "%x = ..." is none.
func commandName(line string) string {
	if strings.HasPrefix(line, "--") {
		return "%opt"
	}
	end := len(line) - len(strings.TrimLeft(line, "%"))
	if end == 0 {
		return ""
	}
	for end < len(line) && !isBlank(rune(line[end])) && line[end] < 0x80 && !strings.ContainsRune("=:,", rune(line[end])) {
		end++
	}
	if rest := strings.TrimLeftFunc(line[end:], isBlank); rest != "" && strings.ContainsRune("=:,", rune(rest[0])) {
		return ""
	}
	return line[:end]
}

// Parse cuts a cell into commands. It gives none for a cell of comments, and with an error those before it.
func Parse(source *diag.Source) (commands []Command, err error) {
	text := source.Text
	for at := 0; at < len(text); {
		at = len(text) - len(strings.TrimLeftFunc(text[at:], isBlank))
		line, _, _ := strings.Cut(text[at:], "\n")
		c := Command{Name: commandName(line), Pos: diag.Pos{Source: source, Offset: at}, RestAt: at}
		switch {
		case isComment(line):
			at += len(line)
			continue
		case strings.HasPrefix(line, "!") && !strings.Contains(line, "="):
			return nil, diag.Errorf(c.Pos, "there is no shell escape").WithHint("in MLIR, !name = ... defines a type alias")
		case c.Name == "" && commands == nil:
			c.Name, c.Body = "%%ir", at
			return []Command{c}, nil
		case c.Name == "":
			return commands, diag.Errorf(c.Pos, "this line is no command").WithHint("put IR in a cell of its own, or under %%%%opt FLAGS")
		case line[0] == '%':
			c.RestAt += len(c.Name)
		}
		if at, err = c.readWords(source); err != nil {
			return nil, err
		}
		c.Body = min(at+1, len(text))
		if commands = append(commands, c); strings.HasPrefix(c.Name, "%%") {
			break
		}
	}
	return commands, nil
}

// readWords reads to the end of the line, or further after a backslash or inside square brackets.
func (c *Command) readWords(source *diag.Source) (end int, err error) {
	text := source.Text
	var word *strings.Builder
	var quote rune
	var opened diag.Pos
	brackets, resume := 0, 0
	finish := func() {
		if word != nil {
			c.Words[len(c.Words)-1].Text, word = word.String(), nil
		}
	}
	defer finish()
	for i, r := range text[c.RestAt:] {
		at := c.RestAt + i
		outside := quote == 0
		switch {
		case at < resume:
		case r == '\\' && strings.HasPrefix(text[at+1:], "\n"):
			finish()
			resume = at + 2
		case r == '\n' && !outside:
			return 0, diag.Errorf(opened, "this quote is not closed on its line")
		case outside && brackets <= 0 && (r == '\n' || word == nil && (strings.HasPrefix(text[at:], "# ") || strings.HasPrefix(text[at:], "// "))):
			line, _, _ := strings.Cut(text[at:], "\n")
			c.RestEnd = at
			return at + len(line), nil
		case outside && isBlank(r):
			finish()
		default:
			if word == nil {
				word = new(strings.Builder)
				c.Words = append(c.Words, Word{Pos: diag.Pos{Source: source, Offset: at}})
			}
			switch {
			case outside && (r == '"' || r == '\''):
				quote, opened = r, diag.Pos{Source: source, Offset: at}
			case outside && r == '“':
				quote, opened = '”', diag.Pos{Source: source, Offset: at}
			case r == quote && !outside:
				quote = 0
			default:
				if word.WriteRune(r); outside && r == '[' {
					brackets++
				} else if outside && r == ']' {
					brackets--
				}
			}
		}
	}
	if c.RestEnd = len(text); quote != 0 {
		return 0, diag.Errorf(opened, "this quote is not closed on its line")
	}
	return len(text), nil
}

var placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{([A-Za-z_][\w-]*)\}`) })

// Substitute replaces each ${NAME} that has a value, and gives the offset of the first that has none, or -1.
func Substitute(text string, values map[string]string) (result string, unknown int) {
	if !strings.Contains(text, "${") {
		return text, -1
	}
	var out strings.Builder
	at, unknown := 0, -1
	for _, match := range placeholder().FindAllStringSubmatchIndex(text, -1) {
		out.WriteString(text[at:match[0]])
		value, known := values[text[match[2]:match[3]]]
		if !known {
			if value = text[match[0]:match[1]]; unknown < 0 {
				unknown = out.Len()
			}
		}
		out.WriteString(value)
		at = match[1]
	}
	return out.String() + text[at:], unknown
}
