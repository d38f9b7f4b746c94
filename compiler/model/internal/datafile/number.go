package datafile

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode"
)

func isNumber(text string) bool {
	_, point := parseNumber(text, '.')
	if point == nil || errors.Is(point, errInexact) {
		return true
	}
	_, comma := parseNumber(text, ',')
	return comma == nil
}

// findDecimal looks for a number that can be read in only one way.
func findDecimal(rows []row, separator rune) (rune, error) {
	var doubt error
	for _, r := range rows {
		for _, text := range r.fields {
			if !strings.ContainsAny(text, ".,") {
				continue
			}
			_, point := parseNumber(text, '.')
			_, comma := parseNumber(text, ',')
			switch {
			case point == nil && comma != nil:
				return '.', nil
			case point != nil && comma == nil:
				return ',', nil
			case point == nil && doubt == nil && (separator == ';' || strings.Contains(text, ",")):
				doubt = fmt.Errorf("line %d: the mark in %q may set off decimals or thousands; set Decimal to '.' or ','", r.line, text)
			}
		}
	}
	return '.', doubt
}

var errInexact = errors.New("has more digits than a float64 holds")

// parseNumber reads a number as a spreadsheet shows it: 1,234.50, $12, (3), 5%, TRUE.
func parseNumber(field string, decimal rune) (float64, error) {
	switch strings.ToLower(field) {
	case "":
		return 0, errors.New("the value is missing; fill it in or remove the row")
	case "true":
		return 1, nil
	case "false":
		return 0, nil
	}
	text := strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Sc, r):
			return -1
		case r == '\u2212':
			return '-'
		case unicode.IsSpace(r), r == '\'', r == '\u2019':
			return ' '
		}
		return r
	}, field))
	if strings.HasPrefix(text, "(") && strings.HasSuffix(text, ")") {
		text = "-" + strings.TrimSpace(text[1:len(text)-1])
	}
	if number, ok := strings.CutSuffix(text, "%"); ok {
		text = strings.TrimSpace(number) + "e-2"
	}
	text, grouped := ungroup(text, decimal)
	value, err := strconv.ParseFloat(text, 64)
	if !grouped || err != nil || strings.ContainsAny(text, "_xX") {
		return 0, fmt.Errorf("%q is not a number with %q as its decimal mark", field, decimal)
	}
	if math.IsNaN(value) {
		return 0, fmt.Errorf("the value is missing (%s); fill it in or remove the row", field)
	}
	if math.Abs(value) >= 1<<53 {
		if exact, ok := new(big.Int).SetString(text, 10); ok {
			if _, accuracy := exact.Float64(); accuracy != big.Exact {
				return 0, fmt.Errorf("%s %w", field, errInexact)
			}
		}
	}
	return value, nil
}

// ungroup removes the marks between thousands, if they stand where such marks do.
func ungroup(text string, decimal rune) (plain string, ok bool) {
	mark := ","
	if decimal == ',' {
		mark = "."
	}
	whole, fraction, hasFraction := strings.Cut(text, string(decimal))
	if strings.ContainsAny(whole, mark+" ") {
		groups := strings.Split(strings.ReplaceAll(whole, " ", mark), mark)
		if lead := strings.TrimLeft(groups[0], "+-"); lead == "" || len(lead) > 3 || lead[0] == '0' {
			return "", false
		}
		for _, group := range groups[1:] {
			if len(group) != 3 || strings.Trim(group, "0123456789") != "" {
				return "", false
			}
		}
		whole = strings.Join(groups, "")
	}
	if hasFraction {
		return whole + "." + fraction, true
	}
	return whole, true
}
