package repl

import (
	"errors"
	"fmt"
	"go/scanner"
	"go/token"
	"strings"

	"fhelab/kernel/internal/gocell/internal/lower"
)

// Site is a place in a cell. Line and Column count from 1, Column in bytes.
type Site struct {
	Name         string
	Line, Column int
	Text         string // the whole line
}

type siteError struct {
	Site
	message string
}

func (e *siteError) Error() string {
	if e.Line == 0 {
		return "error: " + e.message
	}
	indent := strings.Map(func(r rune) rune {
		if r == '\t' {
			return r
		}
		return ' '
	}, e.Text[:e.Column-1])
	return fmt.Sprintf("%s:%d:%d: error: %s\n%s\n%s^", e.Name, e.Line, e.Column, e.message, e.Text, indent)
}

type source struct {
	name  string
	lines []string
}

func (r *REPL) site(at token.Position) Site {
	found, ok := r.sources.Load(at.Filename)
	if !ok {
		return Site{}
	}
	cell := found.(source)
	if at.Line > len(cell.lines) { // the brace that closes the wrapping
		at.Line, at.Column = len(cell.lines), len(cell.lines[len(cell.lines)-1])+1
	}
	text := cell.lines[at.Line-1]
	return Site{cell.name, at.Line, max(1, min(at.Column, len(text)+1)), text}
}

// Site gives the operation that is executing: seen from native code, the call that reached it. While
// several goroutines interpret, it may be another one's.
func (r *REPL) Site() Site {
	return r.site(r.yaegi.FileSet().Position(token.Pos(r.position.Load())))
}

// inCell tells a cell's own operations from those of generated code and generic packages.
func (r *REPL) inCell(pos token.Pos) bool {
	_, found := r.sources.Load(r.yaegi.FileSet().Position(pos).Filename)
	return found
}

func (r *REPL) errorAt(pos token.Pos, message string) error {
	return &siteError{r.site(r.program.Files.Position(pos)), message}
}

func (r *REPL) syntaxError(err error) error {
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		return &siteError{r.site(list[0].Pos), list[0].Msg}
	}
	return err
}

// placed gives an error from lowering or loading code its place in a cell.
func (r *REPL) placed(err error, fallback token.Pos) error {
	if err == nil {
		return nil
	}
	refusal, ok := errors.AsType[*lower.Refusal](err)
	if !ok {
		return r.errorAt(fallback, fmt.Sprintf("this code %s (%v)", lower.Unsupported, err))
	}
	if r.site(r.program.Files.Position(refusal.Pos)).Line > 0 {
		fallback = refusal.Pos
	}
	return r.errorAt(fallback, refusal.Message)
}
