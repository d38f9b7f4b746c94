package session

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"fhelab/backends"
	"fhelab/compiler/diag"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/internal/abridge"
	"fhelab/kernel/internal/cell"
	"fhelab/kernel/internal/render"
)

// request prepares a run of the current step. Without %args it draws some, and says so.
func (c *call) request(h history, m *ir.Module) (backends.Request, error) {
	inputs := h.inputs()
	entry, err := eval.FindEntry(m, inputs.Entry)
	r := backends.Request{Module: m, Entry: entry, Args: inputs.Args, Cache: &c.cache}
	switch {
	case err != nil:
	case h.args != nil && !slices.Equal(h.args.types.Inputs(), entry.Source.Inputs()):
		err = diag.Errorf(diag.Pos{}, "the arguments are for %s, and the function is now %s", h.args.types, entry.Source).WithHint("set them again with %%args")
	case h.args == nil && len(entry.Source.Inputs()) > 0:
		diag.Noticef(c.ctx, "no arguments are set, so those of '%%args random' are used")
		r.Args, err = c.randomArgs(entry, 0)
	}
	return r, err
}

// evaluate runs the current step on an engine, and also gives the source program's answer. That is nil
// if the source cannot be run.
func (c *call) evaluate(h history, on string, r backends.Request) (*evaluation, []interp.Value, error) {
	engine, err := backends.FindEngine(cmp.Or(on, backends.Plain.Name))
	if err != nil {
		return nil, nil, err
	}
	diag.Progressf(c.ctx, "running on %s", engine.Name)
	report, err := engine.Evaluate(c.ctx, r)
	if err != nil {
		return nil, nil, err
	}
	if report.Params != nil {
		remember(&c.record.Parameters, engine.Name+": "+report.Params.String())
	}
	for _, s := range h.at.chain() {
		report.Seconds.Compile += s.duration.Seconds()
	}
	want := report.Results
	if h.at.parent != nil || engine.Name != backends.Plain.Name {
		source, err := c.moduleOf(h.at.chain()[0])
		if err != nil {
			return nil, nil, err
		}
		if want, _, err = eval.Plain(c.ctx, source, h.inputs().Entry, r.Args); err != nil {
			diag.Noticef(c.ctx, "the source program gives no answer to compare with: %s", diag.At(diag.Pos{}, err).Message)
		}
	}
	h.evaluated = &evaluation{at: h.at, args: h.args, engine: engine.Name, report: report, error: eval.Compare(report.Results, want).Size}
	c.update(h)
	return h.evaluated, want, c.ctx.Err()
}

func engineFlags(*Session) []string { return append(backends.EngineNames(), "--on", "--repeat") }

var _ = define(command{name: "%eval", group: "running", usage: "[--on ENGINE] [--repeat N] [--all]", offers: engineFlags,
	summary: "Runs the current step, and shows its answer beside the source program's, with the error and the times.",
	details: "The engine plain, the default, runs any stage in the clear; the others encrypt. Keys and encoded weights are kept " +
		"for the next %eval of the same step. --all shows every element.",
	run: func(c *call) error {
		h, m, err := c.current(0, 0, "--on=", "--repeat=", "--all")
		if err != nil {
			return err
		}
		r, err := c.request(h, m)
		if err != nil {
			return err
		}
		if r.Repeat, err = strconv.Atoi(cmp.Or(c.flags["--repeat"], "1")); err != nil || r.Repeat < 1 {
			return c.misuse(c.Pos, "--repeat needs a whole number of at least 1")
		}
		e, want, err := c.evaluate(h, c.flags["--on"], r)
		if err != nil {
			return err
		}
		return c.show(e.describe(want, c.has("--all")).Shell(c.shellEval(h, "--on "+e.engine)))
	}})

func (c *call) shellEval(h history, flags string) string {
	flags += " " + strings.Join(h.args.flags(), " ")
	if r := c.replayOf(h.at); r.program == ownProgram {
		return strings.Join(slices.Concat([]string{"fhelab eval"}, r.flags, []string{flags, r.file}), " ") + h.args.noted(r.note)
	}
	command, note := splitNote(c.shellInto(h, h.at, "eval "+flags))
	return command + h.args.noted(note)
}

func (e *evaluation) encrypted() bool { return e.engine != backends.Plain.Name }

func (e *evaluation) describe(want []interp.Value, all bool) *render.Doc {
	report, d := e.report, new(render.Doc)
	heading := fmt.Sprintf("step %d, in the clear", e.at.number)
	if e.encrypted() {
		heading = "encrypted, on " + e.engine
	}
	table := render.Table{Header: []string{"result", heading, "source, in the clear", "error"}}
	if e.at.parent == nil && !e.encrypted() { // there is nothing to lay it beside
		table.Header, want = []string{"result", "in the clear"}, nil
	}
	for i := range report.Results {
		e.addRows(&table, i, want, all)
	}
	if d.Table(table); slices.ContainsFunc(table.Rows, func(row []any) bool { return strings.Contains(fmt.Sprint(row[1]), " ...") }) {
		d.Line(render.Faint, "long results are shortened: %%eval --all")
	}
	if len(want) == len(report.Results) {
		e.addVerdict(d, eval.Compare(report.Results, want))
	}
	if counts := report.Stats.String(); counts != "" {
		d.Line(render.Normal, "executed: %s", counts)
	}
	if report.Params != nil {
		d.Line(render.Normal, "parameters: %s", report.Params)
	}
	times := "compile " + showSeconds(report.Seconds.Compile)
	if e.encrypted() && report.Seconds.Keygen == 0 {
		times += ", keys and weights reused"
	} else if e.encrypted() {
		times += ", keys " + showSeconds(report.Seconds.Keygen) + ", encode " + showSeconds(report.Seconds.Encode)
	}
	times, _ = cell.Unmark(times + ", evaluate " + showSeconds(report.Seconds.Evaluate))
	return d.Line(render.Normal, "time: %s", cell.Varies(times))
}

// noisy marks a figure that carries fresh encryption noise.
func (e *evaluation) noisy(text string) string {
	if e.encrypted() {
		return cell.Varies(text)
	}
	return text
}

// addRows gives integers one row, since they are right or wrong, and floats a row for each of the first elements.
func (e *evaluation) addRows(table *render.Table, i int, want []interp.Value, all bool) {
	const floatsShown, width = 8, 60
	got, t := e.report.Results[i], e.report.Types[i]
	text := func(v interp.Value) string {
		if all {
			return eval.FormatValue(v, t)
		}
		return abridge.To(eval.FormatValue(v, t), width)
	}
	if i >= len(want) {
		table.Add(i, e.noisy(text(got)))
		return
	}
	gap := eval.Compare([]interp.Value{got}, want[i:i+1])
	if !t.Elem().IsFloat() || math.IsInf(gap.Size, 0) {
		table.Add(i, text(got), text(want[i]), render.Figure(gap.Size))
		return
	}
	xs, ys := floats(got), floats(want[i])
	for k, index := range num.Indices(shapeOf(got)) {
		if k == floatsShown && !all && len(xs) > floatsShown+1 {
			table.Add(render.Toned{Tone: render.Faint, Text: "..."}, render.Toned{Tone: render.Faint, Text: fmt.Sprintf("%d more: --all", len(xs)-k)})
			return
		}
		name := strconv.Itoa(i)
		if len(index) > 0 {
			name += strings.ReplaceAll(fmt.Sprint(index), " ", ", ")
		}
		table.Add(name, e.noisy(fmt.Sprintf("%.7g", xs[k])), fmt.Sprintf("%.7g", ys[k]), e.noisy(fmt.Sprintf("%.1e", math.Abs(xs[k]-ys[k]))))
	}
}

func floats(v interp.Value) []float64 {
	if tensor, ok := v.(*num.Tensor); ok {
		return tensor.Floats()
	}
	return []float64{v.(float64)}
}

func shapeOf(v interp.Value) []int {
	if tensor, ok := v.(*num.Tensor); ok {
		return tensor.Shape()
	}
	return nil
}

func (e *evaluation) addVerdict(d *render.Doc, gap eval.Gap) {
	_, approximate := gap.Want.(float64)
	switch isFloat := slices.ContainsFunc(e.report.Types, func(t *ir.Type) bool { return t.Elem().IsFloat() }); {
	case gap.Size > 0 && !approximate:
		d.Callout(render.Bad, fmt.Sprintf("WRONG: element %d of result %d is not the source program's; %%check names the step at fault", gap.Element, gap.Value))
	case gap.Size > gap.Magnitude/10 && gap.Size > 1e-3:
		d.Callout(render.Bad, fmt.Sprintf("FAR OFF: the largest error is %s, for results up to %s; %%check finds a wrong step or a coarse approximation, and %%noise a lack of precision",
			e.noisy(fmt.Sprintf("%.1e", gap.Size)), render.Figure(gap.Magnitude)))
	case isFloat && (gap.Size > 0 || e.encrypted()):
		d.Line(render.Normal, "largest error: %s, for results up to %s", e.noisy(fmt.Sprintf("%.1e", gap.Size)), render.Figure(gap.Magnitude))
	case e.at.parent != nil || e.encrypted():
		d.Line(render.Good, "the answer is exactly the source program's")
	}
}
