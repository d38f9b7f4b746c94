package datafile

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"fhelab/internal/textfile"
)

// CSVOptions settle what a file leaves ambiguous. The zero value works them out from the file.
type CSVOptions struct {
	Separator rune
	Decimal   rune // '.' or ','
	Header    bool // the first row holds names, even if they are numbers
}

type row struct {
	line   int
	fields []string
}

func parseCSV(data []byte, options CSVOptions) (Array, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return Array{}, err
	}
	text = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\x1a", "").Replace(text)
	if first, rest, _ := strings.Cut(text, "\n"); strings.HasPrefix(first, "sep=") && len(first) == 5 {
		options.Separator, text = cmp.Or(options.Separator, rune(first[4])), "\n"+rest
	}
	if options.Separator == 0 {
		options.Separator = findSeparator(text, options.Decimal)
	}
	rows, err := readRows(text, options.Separator)
	if err != nil {
		return Array{}, err
	}
	header, rows, err := findTable(rows, options.Header)
	if err != nil {
		return Array{}, err
	}
	if options.Decimal == 0 {
		if options.Decimal, err = findDecimal(rows, options.Separator); err != nil {
			return Array{}, err
		}
	}
	width := len(rows[0].fields)
	a := Array{Shape: []int{len(rows), width}, Data: make([]float64, len(rows)*width), Columns: header}
	for column := range width {
		if err := a.readColumn(rows, column, options.Decimal); err != nil {
			return Array{}, err
		}
	}
	return a, nil
}

// findSeparator takes the one that most lines hold outside quotes. A comma may be a decimal mark, so it
// loses a tie.
func findSeparator(text string, decimal rune) rune {
	candidates := []rune{'\t', ';', '|', ','}
	if decimal == ',' {
		candidates = candidates[:3]
	}
	lines, seen, quoted := make([]int, len(candidates)), make([]bool, len(candidates)), false
	for _, r := range text {
		if r == '"' {
			quoted = !quoted
		} else if r == '\n' {
			clear(seen)
		} else if i := slices.Index(candidates, r); i >= 0 && !quoted && !seen[i] {
			seen[i] = true
			lines[i]++
		}
	}
	if most := slices.Max(lines); most > 0 {
		return candidates[slices.IndexFunc(lines, func(n int) bool { return 4*n >= 3*most })]
	}
	last := strings.Fields(text[strings.LastIndex(strings.TrimSpace(text), "\n")+1:])
	if len(last) > 1 && !slices.ContainsFunc(last, func(s string) bool { return !isNumber(s) }) {
		return ' ' // as numpy.savetxt writes
	} else if decimal == ',' {
		return ';'
	}
	return ','
}

// readRows leaves out empty rows and comments.
func readRows(text string, separator rune) ([]row, error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	var rows []row
	for {
		fields, err := reader.Read()
		if err == io.EOF {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		for i := range fields {
			fields[i] = norm.NFC.String(strings.TrimSpace(fields[i]))
		}
		if line, _ := reader.FieldPos(0); filled(fields) > 0 && !strings.HasPrefix(fields[0], "# ") {
			rows = append(rows, row{line, fields})
		}
	}
}

func filled(fields []string) (n int) {
	for _, f := range fields {
		if f != "" {
			n++
		}
	}
	return n
}

// named counts the fields that could name a column.
func named(fields []string) (n int) {
	for _, f := range fields {
		if strings.ContainsFunc(f, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
			n++
		}
	}
	return n
}

// findTable passes over titles, takes the header, and drops the empty columns around the table.
func findTable(rows []row, hasHeader bool) (header []string, body []row, err error) {
	first := slices.IndexFunc(rows, func(r row) bool { return slices.ContainsFunc(r.fields, isNumber) })
	if first < 0 {
		return nil, nil, errors.New("no row holds a number")
	}
	// pandas writes an empty corner and then 0, 1, 2 for columns without names.
	if fields := rows[first].fields; hasHeader && first == 0 || len(fields) > 2 && slices.Equal(fields[:3], []string{"", "0", "1"}) &&
		first+1 < len(rows) && rows[first+1].fields[0] == "0" {
		first++
	}
	if body = rows[first:]; len(body) == 0 {
		return nil, nil, errors.New("there is a header but no data")
	}
	left, right := len(body[0].fields), 0
	for _, r := range body {
		for i, f := range r.fields {
			if f != "" {
				left, right = min(left, i), max(right, i+1)
			}
		}
	}
	for _, above := range rows[:first] {
		if 2*filled(above.fields) < right-left || filled(above.fields) == 1 && right-left > 1 && above.fields[0] != "" {
			continue // a title
		}
		if len(above.fields) < right {
			if above.line != rows[first-1].line {
				continue
			}
			return nil, nil, fmt.Errorf("line %d: the header has %d fields, but the rows have up to %d; if the commas are decimal marks, set Decimal",
				above.line, len(above.fields), right)
		}
		if names := above.fields[left:right]; named(names) > named(header) { // a row of units does not replace it
			header = names
		}
	}
	for i, r := range body {
		if len(r.fields) < right {
			return nil, nil, fmt.Errorf("line %d has %d fields, but others have %d; is it a note, or is the file truncated?", r.line, len(r.fields), right)
		}
		body[i].fields = r.fields[left:right]
	}
	if header != nil && strings.HasPrefix(header[0], "#") && len(header[0]) > 1 {
		header[0] = header[0][1:]
	}
	return header, body, nil
}

// readColumn reads numbers, or labels if the column holds no number at all.
func (a *Array) readColumn(rows []row, column int, decimal rune) error {
	isText := !slices.ContainsFunc(rows, func(r row) bool {
		return isNumber(r.fields[column]) || !strings.ContainsFunc(r.fields[column], unicode.IsLetter)
	})
	var labels []string
	if isText {
		for _, r := range rows {
			labels = append(labels, r.fields[column])
		}
		slices.Sort(labels)
		labels = slices.Compact(labels)
		if a.Labels == nil {
			a.Labels = map[int][]string{}
		}
		a.Labels[column] = labels
	}
	for i, r := range rows {
		index, _ := slices.BinarySearch(labels, r.fields[column])
		value := float64(index)
		if !isText {
			var err error
			if value, err = parseNumber(r.fields[column], decimal); err != nil {
				name := fmt.Sprint(column + 1)
				if a.Columns != nil {
					name = fmt.Sprintf("%q", a.Columns[column])
				}
				return fmt.Errorf("line %d, column %s: %w", r.line, name, err)
			}
		}
		a.Data[i*a.Shape[1]+column] = value
	}
	return nil
}
