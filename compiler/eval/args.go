package eval

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"fhelab/compiler/diag"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// ParseArgs reads a JSON array with one entry for each type: a number, or nested arrays for a tensor.
func ParseArgs(source *diag.Source, types []*ir.Type) ([]interp.Value, error) {
	source = diag.NewSource(source.Name, unpasted(source.Text))
	decoder := json.NewDecoder(strings.NewReader(source.Text))
	decoder.UseNumber()
	r := argReader{source: source, decoder: decoder}
	args, err := r.all(types)
	var fault *json.SyntaxError
	switch {
	case errors.As(err, &fault):
		if c, _ := utf8.DecodeRuneInString(source.Text[r.pos().Offset:]); c > unicode.MaxASCII && c != utf8.RuneError {
			err = diag.Errorf(r.pos(), "the arguments are not valid JSON: invalid character %q", c) // the decoder names one byte of it
			break
		}
		err = diag.Errorf(r.pos(), "the arguments are not valid JSON: %v", fault)
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		err = diag.Errorf(r.pos(), "the arguments end too early")
	}
	if err != nil {
		var wanted ir.Writer
		wanted.Types(types)
		return nil, diag.At(r.at, err).WithHint("give a JSON array with one entry for each of (%s)", wanted.Bytes)
	}
	return args, nil
}

// unpasted drops what a web page adds, odd spaces and Markdown code fences, and keeps the line numbers.
func unpasted(text string) string {
	lines := strings.Split(strings.Map(plainSpace, text), "\n")
	for i, line := range lines {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~") {
			lines[i] = ""
		}
	}
	return strings.Join(lines, "\n")
}

func plainSpace(c rune) rune {
	switch {
	case c <= unicode.MaxASCII:
		return c
	case unicode.IsSpace(c):
		return ' '
	case unicode.Is(unicode.Cf, c): // of no width
		return -1
	}
	return c
}

type argReader struct {
	source  *diag.Source
	decoder *json.Decoder
	at      diag.Pos // of the last token
}

func (r *argReader) pos() diag.Pos {
	rest := strings.TrimLeft(r.source.Text[r.decoder.InputOffset():], ", \t\n")
	return diag.Pos{Source: r.source, Offset: len(r.source.Text) - len(rest)}
}

func (r *argReader) token() (json.Token, error) {
	r.at = r.pos()
	return r.decoder.Token()
}

// list reads an array, and counts its entries.
func (r *argReader) list(entry func(i int) error) (count int, err error) {
	token, err := r.token()
	if err == nil && token != json.Delim('[') {
		err = errors.New("expected an array here")
	}
	opened := r.at
	for ; err == nil && r.decoder.More(); count++ {
		err = entry(count)
	}
	if err == nil {
		_, err = r.token()
		r.at = opened
	}
	return count, err
}

func (r *argReader) all(types []*ir.Type) (args []interp.Value, err error) {
	count, err := r.list(func(i int) error {
		if i >= len(types) {
			return r.decoder.Decode(new(any))
		}
		value, err := r.value(types[i])
		args = append(args, value)
		return err
	})
	if err == nil && count != len(types) {
		err = fmt.Errorf("the function takes %d arguments, but %d are given", len(types), count)
	}
	if end := r.pos(); err == nil && end.Offset < len(r.source.Text) {
		err = diag.Errorf(end, "something follows the arguments")
	}
	return args, err
}

func (r *argReader) value(t *ir.Type) (interp.Value, error) {
	if !t.Elem().IsNumber() || !t.IsRanked() {
		return nil, fmt.Errorf("an argument of type %s cannot be written as JSON", t)
	}
	if !t.IsShaped() {
		return r.scalar(t)
	}
	shape := slices.Clone(t.Shape())
	var elements []any
	var read func(axis int) error
	read = func(axis int) error {
		if axis == len(shape) {
			element, err := r.scalar(t.Elem())
			elements = append(elements, element)
			return err
		}
		count, err := r.list(func(int) error { return read(axis + 1) })
		if shape[axis] == ir.Dynamic {
			shape[axis] = count
		}
		if err == nil && count != shape[axis] {
			err = fmt.Errorf("this array has %d entries, but %s needs %d", count, t, shape[axis])
		}
		return err
	}
	if err := read(0); err != nil {
		return nil, err
	}
	for axis := range shape {
		shape[axis] = max(shape[axis], 0)
	}
	return num.FromScalars(t.Kind(), shape, elements), nil
}

func (r *argReader) scalar(t *ir.Type) (interp.Value, error) {
	token, err := r.token()
	if err != nil {
		return nil, err
	}
	var text string
	switch token := token.(type) {
	case json.Number:
		text = string(token)
	case bool:
		if t == ir.I1 {
			return ir.Bool(token).Value, nil
		}
	case string:
		if token == "NaN" || strings.HasSuffix(token, "Infinity") {
			text = token
		}
	}
	v, err := strconv.ParseFloat(text, 64)
	switch {
	case text == "" || errors.Is(err, strconv.ErrSyntax):
		return nil, fmt.Errorf("expected a number of type %s here", t)
	case t.IsInt():
		return wholeNumber(text, v, t)
	case math.IsInf(t.Format().Round(v), 0) && !strings.HasSuffix(text, "Infinity"):
		return nil, fmt.Errorf("%s does not fit in %s", text, t)
	}
	return t.Format().Round(v), nil
}

// wholeNumber takes the signed and the unsigned range, as MLIR's signless constants do.
func wholeNumber(text string, near float64, t *ir.Type) (interp.Value, error) {
	v, ok := new(big.Int).SetString(text, 10)
	if !ok && near == math.Trunc(near) && math.Abs(near) <= 1<<53 {
		v, ok = big.NewInt(int64(near)), true
	}
	if !ok {
		return nil, fmt.Errorf("%s is not a whole number, as %s needs", text, t)
	}
	if !num.Fits(v, t.Width()) {
		return nil, fmt.Errorf("%s does not fit in %s", text, t)
	}
	return num.WrapBig(v, t.Width()), nil
}
