// Package pass defines passes and pipelines, reads their flags, and runs them one step at a time.
package pass

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"fhelab/compiler/diag"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
)

// Info is what help says of a pass.
type Info struct {
	Name    string
	Aliases []string
	// Doc starts with a one-sentence summary.
	Doc string
	// Example is a small module. Help shows it with what the pass makes of it, and a test runs it.
	Example string
	// ExampleAfter lists flags that are applied to Example first, for a pass that comes late.
	ExampleAfter []string
	// OnlyChecks marks a pass that never changes a module.
	OnlyChecks bool
}

// Pass is a transformation or a pipeline of them.
type Pass struct {
	Info
	defaults reflect.Value
	run      func(c *Context, m *ir.Module, options any) error
	steps    func(options any) []string
}

// NoOptions is the options of a pass that has none.
type NoOptions struct{}

// New makes a pass without registering it. The fields of O that have a tag `name:"..."` are its
// options, described by the tags help and, for a string, choices:"a|b". They may be bool, int, int64,
// uint64, float64, string, or slices of those. The pass may also fail by panicking with an error.
func New[O any](info Info, defaults O, run func(c *Context, m *ir.Module, options O) error) *Pass {
	return &Pass{Info: info, defaults: reflect.ValueOf(defaults),
		run: func(c *Context, m *ir.Module, options any) error { return run(c, m, options.(O)) }}
}

// Define is New for the catalogue; it is called while packages initialize.
func Define[O any](info Info, defaults O, run func(c *Context, m *ir.Module, options O) error) *Pass {
	return register(New(info, defaults, run))
}

// DefinePipeline registers a table of steps, each a pass or pipeline written "name" or "name=a=1 b=2".
// An option that the user gives the pipeline also goes to every step that has one of that name.
func DefinePipeline[O any](info Info, defaults O, steps func(options O) []string) *Pass {
	return register(&Pass{Info: info, defaults: reflect.ValueOf(defaults),
		steps: func(options any) []string { return steps(options.(O)) }})
}

var registry = map[string]*Pass{}

func register(p *Pass) *Pass {
	for _, name := range append([]string{p.Name}, p.Aliases...) {
		if registry[name] != nil {
			panic("pass: " + name + " is defined twice")
		}
		registry[name] = p
	}
	return p
}

// Lookup finds a registered pass or pipeline, or nil.
func Lookup(name string) *Pass { return registry[name] }

// Names lists the names and aliases of all that is registered.
func Names() []string { return slices.Sorted(maps.Keys(registry)) }

// All lists the registered passes and pipelines by name.
func All() (passes []*Pass) {
	for _, name := range Names() {
		if p := registry[name]; p.Name == name {
			passes = append(passes, p)
		}
	}
	return passes
}

// IsPipeline reports whether p is a table of other passes.
func (p *Pass) IsPipeline() bool { return p.steps != nil }

// Summary is the first sentence of Doc.
func (p *Pass) Summary() string {
	first, _, _ := strings.Cut(strings.Join(strings.Fields(p.Doc), " "), ". ")
	return strings.TrimSuffix(first, ".") + "."
}

// Inputs is what the user has said of how the program will be run.
type Inputs struct {
	// Entry names the function; it is empty for the default.
	Entry string
	// Args are sample arguments of the source function, or nil.
	Args []interp.Value
}

// Context is what a running pass has besides the module. Notices go through diag.Noticef.
type Context struct {
	context.Context
	Inputs
	approximations []Approximation
}

// Poll ends the pass if it has been interrupted. Long loops call it.
func (c *Context) Poll() {
	if err := c.Err(); err != nil {
		panic(err)
	}
}

// Approximation says that a pass has, on purpose, changed what an op computes.
type Approximation struct {
	Op     int     // the ID of the op in the step before
	By     int     // the ID of the op whose first result stands for its first; 0 if that is not known
	Within float64 // the largest absolute error that the pass claims
	// Lower and Upper, if they differ, bound the arguments for which the claim is made.
	Lower, Upper float64
	// Basis says where Within comes from, if not from the pass.
	Basis string
}

// Domain reads an op's domain_lower and domain_upper.
func Domain(op *ir.Op) (lower, upper float64, stated bool) {
	lower, hasLower := ir.AsFloat(op.Attr("domain_lower"))
	upper, hasUpper := ir.AsFloat(op.Attr("domain_upper"))
	if !hasLower || !hasUpper {
		return 0, 0, false
	}
	return lower, upper, true
}

// Approximated tells the checker to hold by to within a bound of what old gave, and the rest of the
// program to be unchanged. Both must run equally often and have the same type.
func (c *Context) Approximated(old, by *ir.Op, within float64) {
	lower, upper, stated := Domain(by)
	if !stated {
		lower, upper, _ = Domain(old)
	}
	c.approximations = append(c.approximations, Approximation{Op: old.ID, By: by.ID, Within: within, Lower: lower, Upper: upper})
}

// TooEarly is the error of a pass that meets an op which another pass should have lowered.
func TooEarly(op *ir.Op, why, first string) *diag.Error {
	return op.Errorf("%s", why).WithHint("run --%s first", first)
}
