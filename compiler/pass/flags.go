package pass

import (
	"fmt"
	"slices"
	"strings"

	"fhelab/compiler/diag"
)

// UsageError is a fault in the flags, as opposed to one in the program.
type UsageError struct {
	Message, Hint string
	// UnknownPass is the name that matched no pass, if that is the fault.
	UnknownPass string
}

func usagef(format string, args ...any) *UsageError {
	return &UsageError{Message: fmt.Sprintf(format, args...)}
}

// Unwrap lets the error be placed and printed like any other.
func (e *UsageError) Unwrap() error { return &diag.Error{Message: e.Message, Hint: e.Hint} }

func (e *UsageError) Error() string { return e.Unwrap().Error() }

// Invocation is one pass with its options: one step.
type Invocation struct {
	Pass *Pass
	// Pipeline is the name of the outermost pipeline that it came from, or empty.
	Pipeline string

	settings []setting
	options  any
	// ignored is what to tell of the options that had no effect; only a flag's first step has it.
	ignored string
}

// Flag is the invocation as a shell word.
func (inv Invocation) Flag() string {
	if len(inv.settings) == 0 {
		return "--" + inv.Pass.Name
	}
	words := make([]string, len(inv.settings))
	for i, s := range inv.settings {
		words[i] = s.String()
	}
	return "--" + inv.Pass.Name + `="` + strings.Join(words, " ") + `"`
}

// ParseFlags reads --pass, --pass=options and --pass-pipeline=..., and expands pipelines into their
// steps. Extra passes are found by name beside the registered ones. Its errors are *UsageError.
func ParseFlags(flags []string, extra ...*Pass) ([]Invocation, error) {
	r := resolver{extra}
	var plan []Invocation
	for _, flag := range flags {
		name, options, _ := strings.Cut(strings.TrimLeft(flag, "-"), "=")
		var steps []Invocation
		var err error
		if name == "pass-pipeline" {
			steps, err = r.textualPipeline(options, 0)
		} else {
			steps, err = r.invoke(name, parseSettings(options))
		}
		if err != nil {
			return nil, err
		}
		plan = append(plan, steps...)
	}
	return plan, nil
}

type resolver struct{ extra []*Pass }

// textualPipeline reads builtin.module(func.func(cse), canonicalize{a=1}). Every pass runs on the
// whole module, whatever it is nested in.
func (r resolver) textualPipeline(text string, depth int) (plan []Invocation, err error) {
	for _, item := range splitOutsideBrackets(text, func(c rune) bool { return c == ',' }) {
		var steps []Invocation
		switch open := strings.IndexAny(item, "({"); {
		case open < 0:
			steps, err = r.invoke(item, nil)
		case item[open] == '{' && strings.HasSuffix(item, "}"):
			steps, err = r.invoke(strings.TrimSpace(item[:open]), parseSettings(item[open+1:len(item)-1]))
		case item[open] == '(' && strings.HasSuffix(item, ")") && depth < 16:
			steps, err = r.textualPipeline(item[open+1:len(item)-1], depth+1)
		default:
			err = usagef("the brackets of '%s' in --pass-pipeline do not match", item)
		}
		if err != nil {
			return nil, err
		}
		plan = append(plan, steps...)
	}
	return plan, nil
}

func (r resolver) find(name string) (*Pass, error) {
	if i := slices.IndexFunc(r.extra, func(p *Pass) bool { return p.Name == name }); i >= 0 {
		return r.extra[i], nil
	}
	if p := Lookup(name); p != nil {
		return p, nil
	}
	heirs := heirNames()
	if slices.Contains(heirs, name) {
		return nil, &UsageError{Message: "--" + name + " is one of HEIR's passes, and fhelab has none of that name", Hint: heirHint("--" + name)}
	}
	flags := Names()
	for _, p := range r.extra {
		flags = append(flags, p.Name)
	}
	flags = append(flags, heirs...)
	for i := range flags {
		flags[i] = "--" + flags[i]
	}
	return nil, &UsageError{Message: "unknown pass --" + name, UnknownPass: name,
		Hint: diag.Suggest("--"+name, flags, "'fhelab opt --help' and %passes list the passes")}
}

// invoke expands one pass or pipeline, and checks that something takes each of the user's settings.
func (r resolver) invoke(name string, settings []setting) ([]Invocation, error) {
	p, err := r.find(name)
	if err != nil {
		return nil, err
	}
	var accepted []string
	plan, err := r.expand(p, settings, &accepted)
	if err != nil {
		return nil, err
	}
	ignored, err := ignoredOptions(name, settings, accepted)
	if err != nil {
		return nil, err
	}
	if len(ignored) > 0 && len(plan) > 0 {
		plan[0].ignored = fmt.Sprintf("ignoring HEIR's %s, which fhelab's --%s does not need", strings.Join(ignored, ", "), name)
	}
	for i := range plan {
		if p.IsPipeline() {
			plan[i].Pipeline = p.Name
		}
	}
	return plan, nil
}

// ignoredOptions names the settings that only HEIR's pass takes, and refuses any other that nothing has accepted.
func ignoredOptions(pass string, settings []setting, accepted []string) (ignored []string, err error) {
	for _, s := range settings {
		if slices.Contains(accepted, s.name) {
			continue
		}
		known, ignorable := heirOption(pass, s.name)
		if ignorable {
			ignored = append(ignored, s.name)
			continue
		}
		fault := usagef("--%s has no option '%s'", pass, s.name)
		if slices.Sort(accepted); known {
			fault.Message += ", though HEIR's has"
			fault.Hint = heirHint(fmt.Sprintf("--%s=%s", pass, s))
		} else if len(accepted) > 0 {
			fault.Hint = diag.Suggest(s.name, accepted, "its options are: "+strings.Join(slices.Compact(accepted), ", "))
		}
		return nil, fault
	}
	return ignored, nil
}

func (r resolver) expand(p *Pass, settings []setting, accepted *[]string) (plan []Invocation, err error) {
	for _, option := range p.Options() {
		*accepted = append(*accepted, option.Name)
	}
	options, err := p.configure(settings)
	if err != nil {
		return nil, err
	}
	if !p.IsPipeline() {
		own := slices.DeleteFunc(slices.Clone(settings), func(s setting) bool { _, ok := p.option(s.name); return !ok })
		return []Invocation{{Pass: p, settings: own, options: options}}, nil
	}
	for _, step := range p.steps(options) {
		name, fixed, _ := strings.Cut(step, "=")
		inner, err := r.find(name)
		if err != nil {
			return nil, err
		}
		// What the user gives comes last, and so overrides the table.
		preset := slices.DeleteFunc(parseSettings(fixed), func(s setting) bool {
			return slices.ContainsFunc(settings, func(given setting) bool { return given.name == s.name })
		})
		steps, err := r.expand(inner, append(preset, settings...), accepted)
		if err != nil {
			return nil, err
		}
		plan = append(plan, steps...)
	}
	return plan, nil
}
