package session

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"fhelab/compiler/pass"
	"fhelab/kernel/internal/cell"
)

func inWord(r rune) bool {
	return r < 0x80 && (unicode.IsLetter(r) || unicode.IsDigit(r)) || strings.ContainsRune("_.-%!#@/", r)
}

func wordStart(code string, cursor int) int { return len(strings.TrimRightFunc(code[:cursor], inWord)) }

// Complete offers commands, passes and their options, names of the session, and ops and values in IR.
func (s *Session) Complete(code string, cursor int) cell.Completion {
	if body, isGo := goBody(code); isGo && cursor >= len(code)-len(body) {
		header := len(code) - len(body)
		found := s.golang.runner.Complete(body, cursor-header)
		return cell.Completion{Matches: found.Matches, Start: found.Start + header, End: found.End + header}
	}
	start := wordStart(code, cursor)
	word := code[start:cursor]
	matches := slices.DeleteFunc(s.candidates(code, start, word), func(name string) bool { return !strings.HasPrefix(name, word) })
	slices.Sort(matches)
	return cell.Completion{Matches: slices.Compact(matches), Start: start, End: cursor}
}

func (s *Session) candidates(code string, start int, word string) []string {
	line := strings.TrimLeft(code[strings.LastIndexByte(code[:start], '\n')+1:start], " \t")
	name, _, _ := strings.Cut(line, " ")
	c := lookupCommand(name)
	if strings.HasPrefix(line+word, "--") {
		c = lookupCommand("%opt")
	}
	inIR := regexp.MustCompile(`(?m)\{\s*$|^\s*%\S+ = `).MatchString(code[:start])
	flag := regexp.MustCompile(`--([\w-]+)=(?:"[^"]*)?$`).FindStringSubmatch(line)
	switch {
	case c != nil && flag != nil && pass.Lookup(flag[1]) != nil:
		return optionWords(pass.Lookup(flag[1]), line)
	case c != nil && c.offers != nil:
		return c.offers(s)
	case c != nil:
		return nil
	case line == "" && !inIR && (word == "" || word[0] == '%'):
		return commandNames()
	}
	written := regexp.MustCompile(`[%@!#][\w.]+`).FindAllString(code[:start], -1)
	return append(opNames(), written...)
}

// optionWords gives a pass's option names, or the choices of the option that the line ends in.
func optionWords(p *pass.Pass, line string) (words []string) {
	options, _ := optionsOf(p)
	for _, option := range options {
		if strings.HasSuffix(line, option.Name+"=") {
			return option.Choices
		}
		words = append(words, option.Name+"=")
	}
	return words
}

// Inspect explains the command, pass or op under the cursor.
func (s *Session) Inspect(code string, cursor int) (cell.Output, bool) {
	if body, isGo := goBody(code); isGo && cursor >= len(code)-len(body) {
		return s.golang.runner.Inspect(body, cursor-len(code)+len(body))
	}
	end := len(code) - len(strings.TrimLeftFunc(code[cursor:], inWord))
	if d := s.help(context.Background(), code[wordStart(code, cursor):end]); d != nil {
		return d.Output(), true
	}
	return cell.Output{}, false
}
