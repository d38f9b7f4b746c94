package diag

import (
	"errors"
	"fmt"
	"strings"
)

// Error says what is wrong with the input, where, and what to do.
type Error struct {
	Pos     Pos
	Message string
	Hint    string
	Cause   Cause
	// Subject is the op at fault, or nil. This package cannot name its type; see ir.Culprit.
	Subject any
}

// Cause tells apart the failures of a run that do not show the program to be wrong.
type Cause uint8

// The causes.
const (
	// Fault is any ordinary error.
	Fault Cause = iota
	// OutOfRange says that these arguments leave what the program was compiled for: a plaintext
	// modulus, a CKKS range, the domain of an approximation.
	OutOfRange
	// Unrunnable says that fhelab cannot run the op on any arguments.
	Unrunnable
)

// Because sets the error's cause.
func (e *Error) Because(cause Cause) *Error {
	e.Cause = cause
	return e
}

// Errorf makes an error at a position.
func Errorf(pos Pos, format string, args ...any) *Error {
	return &Error{Pos: pos, Message: fmt.Sprintf(format, args...)}
}

// WithHint adds what to do about the error.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

func (e *Error) Error() string {
	text := "error: " + e.Message
	if e.Pos.Known() {
		text = e.Pos.String() + ": " + text + "\n" + e.Pos.Excerpt()
	}
	if e.Hint != "" {
		text += "\nhint: " + e.Hint
	}
	return text
}

// At gives err a position unless it has one.
func At(pos Pos, err error) *Error {
	var placed *Error
	if !errors.As(err, &placed) {
		return &Error{Pos: pos, Message: err.Error()}
	}
	if placed.Pos.Known() {
		return placed
	}
	moved := *placed
	moved.Pos = pos
	return &moved
}

// Suggest gives "did you mean ...?" for the candidate nearest to a misspelt name, or else the fallback.
func Suggest(name string, candidates []string, fallback string) string {
	best, least := "", len(name)/3+2
	for _, candidate := range candidates {
		if len(name) > 2*len(candidate)+2 {
			continue
		}
		distance := editDistance(strings.ToLower(name), strings.ToLower(candidate))
		if len(name) > 3 && strings.Contains(candidate, name) {
			distance = min(distance, 2)
		}
		if distance < least {
			best, least = candidate, distance
		}
	}
	if best == "" {
		return fallback
	}
	return fmt.Sprintf("did you mean %s?", best)
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
