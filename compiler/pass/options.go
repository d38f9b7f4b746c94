package pass

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Option describes one option for help.
type Option struct {
	Name, Help, Default string
	Choices             []string
	index               []int
}

// Options lists the pass's own options.
func (p *Pass) Options() (options []Option) {
	for _, field := range reflect.VisibleFields(p.defaults.Type()) {
		option := Option{Name: field.Tag.Get("name"), Help: field.Tag.Get("help"), index: field.Index}
		if option.Name == "" {
			continue
		}
		option.Default = strings.Trim(fmt.Sprint(p.defaults.FieldByIndex(field.Index)), "[]")
		if choices := field.Tag.Get("choices"); choices != "" {
			option.Choices = strings.Split(choices, "|")
		}
		options = append(options, option)
	}
	return options
}

func (p *Pass) option(name string) (Option, bool) {
	options := p.Options()
	if i := slices.IndexFunc(options, func(o Option) bool { return o.Name == name }); i >= 0 {
		return options[i], true
	}
	return Option{}, false
}

// setting is one option as the user wrote it.
type setting struct{ name, value string }

func (s setting) String() string {
	if strings.ContainsFunc(s.value, unicode.IsSpace) {
		return s.name + "={" + s.value + "}"
	}
	return s.name + "=" + s.value
}

func parseSettings(text string) (settings []setting) {
	for _, word := range splitOutsideBrackets(text, unicode.IsSpace) {
		name, value, given := strings.Cut(word, "=")
		if !given {
			value = "true"
		}
		settings = append(settings, setting{name, strings.Trim(value, `{}"'`)})
	}
	return settings
}

// splitOutsideBrackets cuts text at the separators that no bracket encloses, and drops empty parts.
func splitOutsideBrackets(text string, isSeparator func(rune) bool) (parts []string) {
	depth, start := 0, 0
	for i, c := range text + "\x00" {
		switch {
		case i == len(text) || depth == 0 && isSeparator(c):
			if part := strings.TrimSpace(text[start:i]); part != "" {
				parts = append(parts, part)
			}
			start = i + len(string(c))
		case c == '(' || c == '{':
			depth++
		case c == ')' || c == '}':
			depth--
		}
	}
	return parts
}

// configure gives the options struct with those of the settings that the pass has.
func (p *Pass) configure(settings []setting) (any, error) {
	options := reflect.New(p.defaults.Type()).Elem()
	options.Set(p.defaults)
	for _, s := range settings {
		option, ok := p.option(s.name)
		if !ok {
			continue
		}
		if option.Choices != nil && !slices.Contains(option.Choices, s.value) {
			return nil, usagef("the option %s of --%s is one of %s, not '%s'", s.name, p.Name, strings.Join(option.Choices, ", "), s.value)
		}
		if wanted := assign(options.FieldByIndex(option.index), s.value); wanted != "" {
			return nil, usagef("the option %s of --%s needs %s, not '%s'", s.name, p.Name, wanted, s.value)
		}
	}
	return options.Interface(), nil
}

// assign sets a field from text, or says what the text should have been.
func assign(field reflect.Value, text string) (wanted string) {
	var value any
	var err error
	switch field.Kind() {
	case reflect.Slice:
		parts := strings.FieldsFunc(text, func(c rune) bool { return c == ',' })
		field.Set(reflect.MakeSlice(field.Type(), len(parts), len(parts)))
		for i, part := range parts {
			if wanted := assign(field.Index(i), strings.TrimSpace(part)); wanted != "" {
				return wanted + " in each place of a list"
			}
		}
		return ""
	case reflect.String:
		value = text
	case reflect.Bool:
		value, err = strconv.ParseBool(text)
		wanted = "true or false"
	case reflect.Float64:
		value, err = strconv.ParseFloat(text, 64)
		wanted = "a number"
	case reflect.Uint64:
		value, err = strconv.ParseUint(text, 0, 64)
		wanted = "a whole number that is not negative"
	default:
		value, err = strconv.ParseInt(text, 0, 64)
		wanted = "a whole number"
	}
	if err != nil {
		return wanted
	}
	field.Set(reflect.ValueOf(value).Convert(field.Type()))
	return ""
}
