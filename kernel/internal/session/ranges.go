package session

import (
	"math"
	"slices"

	"fhelab/compiler/analysis/ranges"
	"fhelab/compiler/diag"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/kernel/internal/render"
)

var _ = define(command{name: "%ranges", group: "views", usage: "[--all]",
	summary: "Shows the range of each value beside the IR, and marks the first op that leaves what it was compiled for.",
	run: func(c *call) error {
		h, m, err := c.current(0, 0, "--all")
		if err != nil {
			return err
		}
		d, side := new(render.Doc), margin{heading: "size     range"}
		shown := func(v *ir.Value) bool { return v.Constant() == nil && v.Type != ir.Index }
		var rangeOf func(*ir.Value) (ranges.Interval, bool)
		if escape := c.findEscape(h, m); escape != nil {
			side.marked, rangeOf = escape.show(d), escape.rangeOf
		} else if facts, err := ranges.Analyze(c.ctx, m, h.inputs(), shown); err != nil {
			return err
		} else {
			rangeOf = facts.Of
			d.Line(render.Faint, "ranges are for %s", facts.Basis)
		}
		bits := func(v *ir.Value) float64 {
			interval, _ := rangeOf(v)
			return math.Log2(1 + interval.Magnitude())
		}
		values := slices.DeleteFunc(valuesOf(m), func(v *ir.Value) bool { _, known := rangeOf(v); return !known || !shown(v) })
		widest := 0.0
		for _, v := range values {
			widest = max(widest, min(bits(v), 1024))
		}
		side.of = func(v *ir.Value) string {
			if interval, known := rangeOf(v); known && shown(v) {
				return render.Bar(bits(v)/widest, barWidth) + " " + interval.String()
			} else if v == side.marked {
				return "out of range"
			}
			return ""
		}
		d.Chart(render.Chart{Title: "size of the values", XLabel: "values, in order", YLabel: "log2(1 + largest)", Series: []render.Series{along("bits", values, bits)}})
		return c.show(d.Listing(c.annotated(m, side)).Shell(c.shell(h, h.at, "--annotate-range")))
	}})

// escape is a run on the user's arguments that leaves the range which the module was compiled for.
type escape struct {
	fault *diag.Error
	op    *ir.Op
	// seen holds the ranges up to there.
	seen   map[*ir.Value]ranges.Interval
	looked map[*ir.Value]int
}

func (e *escape) rangeOf(v *ir.Value) (ranges.Interval, bool) {
	interval, known := e.seen[v]
	return interval, known
}

// show says what went wrong, and gives the value to mark, or nil.
func (e *escape) show(d *render.Doc) *ir.Value {
	if showFault(d, e.fault); e.op != nil && len(e.op.Results) > 0 {
		return e.op.Result()
	}
	return nil
}

func showFault(d *render.Doc, fault *diag.Error) {
	d.Callout(render.Bad, pointAt(fault.Pos, "%s\n  %s", fault.Message, fault.Hint))
}

// findEscape runs the module in the clear, and gives nil unless it stops for that cause.
func (c *call) findEscape(h history, m *ir.Module) *escape {
	entry, err := eval.FindEntry(m, h.inputs().Entry)
	if err != nil || h.args == nil {
		return nil
	}
	e := &escape{seen: map[*ir.Value]ranges.Interval{}, looked: map[*ir.Value]int{}}
	machine := interp.New(c.ctx, m)
	machine.Override = func(op *ir.Op) interp.Meaning {
		meaning := interp.MeaningOf(op.Def)
		if meaning == nil {
			return nil
		}
		return func(call *interp.Call) {
			e.note(op.Operands(), call.In)
			meaning(call)
			e.note(op.Results, call.Out)
		}
	}
	if _, err = entry.Run(machine, h.args.values); err == nil {
		return nil
	}
	if e.fault = diag.At(diag.Pos{}, err); e.fault.Cause != diag.OutOfRange {
		return nil
	}
	e.op = ir.Culprit(err)
	return e
}

func (e *escape) note(values []*ir.Value, contents []interp.Value) {
	const mostElements = 1 << 22 // of one value: a loop that fills a tensor passes it along on every trip
	for i, v := range values {
		if tensor, ok := contents[i].(*num.Tensor); ok {
			if e.looked[v] > mostElements {
				continue
			}
			e.looked[v] += tensor.Len()
		}
		if hull, ok := ranges.Hull(contents[i]); ok {
			if earlier, known := e.seen[v]; known {
				hull = hull.Join(earlier)
			}
			e.seen[v] = hull
		}
	}
}
