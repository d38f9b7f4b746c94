package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"fhelab/compiler/diag"
	"fhelab/compiler/eval"
	"fhelab/compiler/ir"
	"fhelab/compiler/model"
	"fhelab/compiler/pass"
	"fhelab/compiler/syntax"
	"fhelab/internal/arrays"
	"fhelab/kernel/internal/bridge"
	"fhelab/kernel/internal/cell"
	"fhelab/kernel/internal/gocell"
)

// handlers serve package lab, on behalf of the command that is running.
func (g *goCells) handlers() map[string]gocell.Handler {
	return map[string]gocell.Handler{
		bridge.Use:        serve(g, (*call).goUse),
		bridge.Commands:   serve(g, (*call).goCommands),
		bridge.Args:       serve(g, (*call).goArgs),
		bridge.Eval:       serve(g, (*call).goEval),
		bridge.DefinePass: serve(g, (*call).goDefinePass),
		bridge.FileRead: serve(g, func(c *call, path string) (any, error) {
			_, err := c.digest(path)
			return nil, err
		}),
		bridge.Read:   query(g, func(_ *call, _ history, m *ir.Module) (any, error) { return syntax.Print(m), nil }),
		bridge.Stats:  query(g, func(c *call, h history, m *ir.Module) (any, error) { return c.counts(h, m) }),
		bridge.Params: query(g, (*call).goParameters),
	}
}

func serve[Request any](g *goCells, handle func(c *call, request Request) (any, error)) gocell.Handler {
	return func(_ context.Context, decode func(any) error) (reply any, err error) {
		var request Request
		if err := decode(&request); err != nil {
			return nil, err
		}
		return g.guarded(func(c *call) (any, error) { return handle(c, request) })
	}
}

func query(g *goCells, answer func(c *call, h history, m *ir.Module) (any, error)) gocell.Handler {
	return func(context.Context, func(any) error) (any, error) {
		return g.guarded(func(c *call) (any, error) {
			h, m, err := c.current(0, 0)
			if err != nil {
				return nil, err
			}
			return answer(c, h, m)
		})
	}
}

// guarded runs a handler, and words its error to follow "cell:line: error: " in the worker.
func (g *goCells) guarded(handle func(c *call) (any, error)) (reply any, err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			err = diag.Recovered(panicked, diag.Pos{}, "the kernel")
		}
		if err == nil {
			return
		}
		fault := diag.At(diag.Pos{}, err)
		text := fault.Message
		if fault.Pos.Known() && fault.Pos.Source.Name != fromGo {
			text += " (at " + fault.Pos.String() + ")"
		}
		if fault.Hint != "" {
			text += "; " + fault.Hint
		}
		err = fmt.Errorf("%s", text)
	}()
	c := *g.caller
	c.Words = nil
	return handle(&c)
}

// fromGo names commands that a Go cell gives; an error in them is placed at its call instead.
const fromGo = "<go>"

func (c *call) goUse(packed bridge.Module) (any, error) {
	packed.Name = cmp.Or(packed.Name, defaultName)
	first := &step{remake: func(ctx context.Context, _ *ir.Module) (*ir.Module, error) {
		m, _, err := packed.Unpack(ctx)
		return m, err
	}}
	m, err := first.remake(c.ctx, nil)
	if err == nil {
		c.start(packed.Name, first, m)
	}
	return nil, err
}

// mute drops a command's outputs.
type mute struct{ cell.Sink }

func (mute) Show(cell.Output) {}

func (c *call) goCommands(request bridge.Script) (any, error) {
	lines, err := parseCommands(diag.NewSource(fromGo, request.Text))
	for _, line := range lines {
		inner := *c
		if inner.Command = line; request.Quiet {
			inner.sink, inner.quiet = mute{c.sink}, true
		}
		if err == nil && line.Name == "%%go" {
			err = fmt.Errorf("one Go cell cannot run another")
		} else if err == nil {
			err = inner.execute()
		}
	}
	return nil, err
}

func (c *call) goArgs(given []*model.Array) (any, error) {
	h, m, err := c.current(0, 0)
	if err != nil {
		return nil, err
	}
	entry, err := eval.FindEntry(m, h.inputs().Entry)
	if err != nil {
		return nil, err
	}
	values := arrays.Arguments(entry.Source.Inputs(), len(given), func(i int) ([]int, []float64) { return given[i].Shape, given[i].Data })
	h.args = &arguments{entry: h.inputs().Entry, values: values, types: entry.Source, madeBy: c.run}
	c.update(h)
	return nil, nil
}

func (c *call) goEval(run bridge.Run) (any, error) {
	h, m, err := c.current(0, 0)
	if err != nil {
		return nil, err
	}
	request, err := c.request(h, m)
	if err != nil {
		return nil, err
	}
	request.Noise = run.Noise
	e, _, err := c.evaluate(h, run.Engine, request)
	if err != nil {
		return nil, err
	}
	outcome := bridge.Outcome{Error: e.error, Stats: e.report.Stats, Seconds: e.report.Seconds}
	if e.report.Params != nil {
		outcome.Params = *e.report.Params
	}
	for _, result := range e.report.Results {
		outcome.Results = append(outcome.Results, model.NewArray(result))
	}
	for _, row := range e.report.Noise {
		outcome.Noise = append(outcome.Noise, bridge.Noise{Value: row.Value, Level: row.Level, Predicted: row.PredictedBits, Measured: row.MeasuredBits})
	}
	return outcome, nil
}

func (c *call) goDefinePass(named bridge.Pass) (any, error) {
	if pass.Lookup(named.Name) != nil {
		return nil, fmt.Errorf("--%s is a built-in pass; choose another name", named.Name)
	}
	g := &c.golang
	g.passes = slices.DeleteFunc(g.passes, func(p *pass.Pass) bool { return p.Name == named.Name })
	g.passes = append(g.passes, pass.New(pass.Info{Name: named.Name, Doc: named.Doc}, pass.NoOptions{},
		func(ctx *pass.Context, m *ir.Module, _ pass.NoOptions) error { return g.runPass(ctx, named.Name, m) }))
	return nil, nil
}

// runPass has the worker rewrite the module's text, and puts the result in its place. Ops that the
// patterns left keep their identity.
func (g *goCells) runPass(ctx context.Context, name string, m *ir.Module) error {
	var reply bridge.Module
	if err := g.runner.Call(ctx, bridge.RunPass, bridge.Module{Name: name, Text: syntax.Print(m)}, &reply, g.caller.sink); err != nil {
		return fmt.Errorf("the pass --%s failed: %w", name, err)
	}
	rewritten, _, err := reply.Unpack(ctx)
	if err != nil {
		return err
	}
	old := slices.Collect(m.Top.Walk())
	for !m.Body().Empty() {
		m.Body().Last().Erase()
	}
	mapping := ir.Mapping{}
	for op := range rewritten.Body().Ops() {
		ir.AtEnd(m.Body()).Clone(op, mapping)
	}
	for i, op := range slices.Collect(m.Top.Walk()) {
		was := old[reply.Ops[i].Was-1]
		if op.Pos = was.Pos; reply.Ops[i].Pattern == "" {
			op.ID, op.Origin = was.ID, was.Origin
		} else {
			op.Origin = &ir.Origin{Pass: name, Pattern: reply.Ops[i].Pattern, From: was.ID}
		}
	}
	return nil
}
