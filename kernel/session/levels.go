package session

import (
	"fmt"
	"math"
	"slices"

	"fhelab/compiler/analysis/level"
	"fhelab/compiler/analysis/ranges"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/kernel/render"
)

const barWidth = 8

var _ = define(command{name: "%levels", group: "views", usage: "[--all]",
	summary: "Shows each secret value's level, size, scale and depth beside the IR, and charts the modulus that is left.",
	run: func(c *call) error {
		h, m, err := c.current(0, 0, "--all")
		if err != nil {
			return err
		}
		params := lwe.ParamsOf(m.Top)
		facts := level.Analyze(m, params)
		values := slices.DeleteFunc(valuesOf(m), func(v *ir.Value) bool { return !facts.IsSecret(v) })
		if len(values) == 0 {
			return diag.Errorf(c.Pos, "nothing in this module is secret").WithHint("mark an argument {secret.secret}, or run --secretize")
		}
		side := margin{heading: "level      size depth", of: func(v *ir.Value) string {
			info, ok := facts.Of(v)
			if !ok {
				return ""
			}
			text := fmt.Sprintf("%2d %s %2d  %4d", info.Level, render.Bar(float64(info.Level+1)/float64(facts.Top+1), barWidth), info.Size, info.Depth)
			if info.LogScale > 0 {
				text += fmt.Sprintf("  2^%d", info.LogScale)
			}
			return text
		}}
		chart := render.Chart{Title: "multiplicative depth", XLabel: "secret values, in order", YLabel: "products"}
		figure := func(info level.Info) float64 { return float64(info.Depth) }
		d := new(render.Doc)
		if params == nil {
			d.Line(render.Faint, "no parameters are chosen yet; levels fall once --secret-insert-mgmt-bgv, -bfv or -ckks has run")
		} else if chart.Title, chart.YLabel = "modulus left", "bits"; len(params.Q) > 0 {
			figure = func(info level.Info) float64 { return params.LogQ(min(max(info.Level, 0), len(params.Q)-1)) }
			if params.Scheme == lwe.CKKS {
				side.heading += " scale"
			}
		}
		chart.Series = []render.Series{along(chart.Title, values, func(v *ir.Value) float64 {
			info, _ := facts.Of(v)
			return figure(info)
		})}
		return c.show(markInsecure(d, m).Listing(c.annotated(m, side)).Chart(chart).Shell(c.shell(h, h.at, "--annotate-level")))
	}})

// markInsecure heads an output that rests on weak parameters.
func markInsecure(d *render.Doc, m *ir.Module) *render.Doc {
	if params := lwe.ParamsOf(m.Top); params != nil && params.Insecure {
		d.Callout(render.Bad, "INSECURE: these parameters give less than 128 bits of security")
	}
	return d
}

var _ = define(command{name: "%ranges", group: "views", usage: "[--all]",
	summary: "Shows the range of each value beside the IR, and marks the first op that leaves what it was compiled for.",
	run: func(c *call) error {
		h, m, err := c.current(0, 0, "--all")
		if err != nil {
			return err
		}
		shown := func(v *ir.Value) bool { return v.Constant() == nil && v.Type != ir.Index }
		facts, err := ranges.Analyze(c.ctx, m, h.inputs(), shown)
		if err != nil {
			return err
		}
		bits := func(v *ir.Value) float64 {
			interval, _ := facts.Of(v)
			return math.Log2(1 + interval.Magnitude())
		}
		values := slices.DeleteFunc(valuesOf(m), func(v *ir.Value) bool { _, known := facts.Of(v); return !known || !shown(v) })
		widest := 0.0
		for _, v := range values {
			widest = max(widest, min(bits(v), 1024))
		}
		side := margin{heading: "size     range", of: func(v *ir.Value) string {
			if interval, known := facts.Of(v); known && shown(v) {
				return render.Bar(bits(v)/widest, barWidth) + " " + interval.String()
			}
			return ""
		}}
		d := markInsecure(new(render.Doc), m)
		if op, fault := c.firstOutOfRange(h, m); fault != nil {
			if d.Callout(render.Bad, pointAt(fault.Pos, "%s\n  %s", fault.Message, fault.Hint)); op != nil && len(op.Results) > 0 {
				side.marked = op.Result()
			}
		}
		d.Line(render.Faint, "%s", facts.Basis).Listing(c.annotated(m, side))
		d.Chart(render.Chart{Title: "size of the values", XLabel: "values, in order", YLabel: "log2(1 + largest)", Series: []render.Series{along("bits", values, bits)}})
		return c.show(d.Shell(c.shell(h, h.at, "--annotate-range")))
	}})

// firstOutOfRange runs the module in the clear on the user's arguments, and gives the op at which it stops for that cause.
func (c *call) firstOutOfRange(h history, m *ir.Module) (at *ir.Op, fault *diag.Error) {
	entry, err := eval.FindEntry(m, h.inputs().Entry)
	if err != nil || h.args == nil {
		return nil, nil
	}
	machine := interp.New(c.ctx, m)
	machine.Override = func(op *ir.Op) interp.Meaning {
		meaning := interp.MeaningOf(op.Def)
		if meaning == nil {
			return nil
		}
		return func(call *interp.Call) {
			at = op
			meaning(call)
		}
	}
	if _, err := entry.Run(machine, h.args.values); err != nil && diag.At(diag.Pos{}, err).Cause == diag.OutOfRange {
		return at, diag.At(diag.Pos{}, err)
	}
	return nil, nil
}
