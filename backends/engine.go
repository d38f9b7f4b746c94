// Package backends lists the engines that run a module and the targets that it can be emitted for.
// Importing backends/all registers them.
package backends

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"fhelab/compiler/diag"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
)

// Request asks for one evaluation.
type Request struct {
	Module *ir.Module
	Entry  eval.Entry
	// Args are the source function's.
	Args []interp.Value
	// Repeat is how often the server's work is timed; it is at least 1.
	Repeat         int
	Noise, Profile bool
	// Cache is never nil when an engine sees it.
	Cache *Cache
}

// Cache lets an engine keep keys and encoded weights from one evaluation of a module to the next.
// It holds one module's at a time, since they can take gigabytes.
type Cache struct {
	engine   string
	function *ir.Op
	// Value is the engine's own; it is nil until the engine sets it.
	Value any
}

// Engine runs modules.
type Engine struct {
	Name, Doc string
	// Run need not fill in Report.Types or the time of compiling.
	Run func(ctx context.Context, r Request) (*eval.Report, error)
}

var engines = map[string]Engine{}

// DefineEngine is called while packages initialize.
func DefineEngine(e Engine) Engine {
	engines[e.Name] = e
	return e
}

// EngineNames lists the engines.
func EngineNames() []string { return slices.Sorted(maps.Keys(engines)) }

// FindEngine finds an engine by name.
func FindEngine(name string) (Engine, error) { return find(engines, "engine", name) }

func find[T any](known map[string]T, what, name string) (T, error) {
	found, ok := known[name]
	if ok {
		return found, nil
	}
	names := slices.Sorted(maps.Keys(known))
	return found, diag.Errorf(diag.Pos{}, "unknown %s '%s'", what, name).
		WithHint("%s", diag.Suggest(name, names, "use one of "+strings.Join(names, ", ")))
}

// Evaluate runs a request on the engine.
func (e Engine) Evaluate(ctx context.Context, r Request) (report *eval.Report, err error) {
	if r.Cache == nil {
		r.Cache = new(Cache)
	}
	if e.Name != Plain.Name && (r.Cache.engine != e.Name || r.Cache.function != r.Entry.Func) {
		*r.Cache = Cache{engine: e.Name, function: r.Entry.Func}
	}
	r.Repeat = max(r.Repeat, 1)
	if r.Module.HasStandIns() {
		diag.Noticef(ctx, "the file leaves out some constants (dense_resource), so seeded random values stand in for them")
	}
	defer func() {
		if panicked := recover(); panicked != nil {
			err = diag.Recovered(panicked, r.Entry.Func.Pos, "the engine "+e.Name)
		}
		if ctx.Err() != nil {
			report, err = nil, ctx.Err()
		}
	}()
	if report, err = e.Run(ctx, r); err != nil {
		return nil, diag.At(r.Entry.Func.Pos, err)
	}
	report.Types = r.Entry.Source.Results()
	return report, nil
}

// MedianSeconds is the time that Request.Repeat asks for.
func MedianSeconds(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds()
}

// Plain runs a module in the clear, at whatever stage it is.
var Plain = DefineEngine(Engine{Name: "plain", Doc: "in the clear, at whatever stage the passes left the program", Run: runPlain})

func runPlain(ctx context.Context, r Request) (*eval.Report, error) {
	report := &eval.Report{}
	var times []time.Duration
	for range r.Repeat {
		machine := interp.New(ctx, r.Module)
		start := time.Now()
		if r.Profile {
			report.Profile = map[*ir.Op]time.Duration{}
			last := start
			machine.Observe = func(c *interp.Call) {
				now := time.Now()
				report.Profile[c.Op] += now.Sub(last)
				last = now
			}
		}
		results, err := r.Entry.Run(machine, r.Args)
		if err != nil {
			return nil, err
		}
		report.Results, report.Stats, times = results, machine.Stats, append(times, time.Since(start))
	}
	report.Seconds.Evaluate = MedianSeconds(times)
	return report, nil
}
