package session

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"fhelab/compiler/analysis/bootstraps"
	"fhelab/compiler/analysis/noise"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/eval"
	"fhelab/compiler/ir"
	"fhelab/kernel/internal/cell"
	"fhelab/kernel/internal/render"
)

var _ = define(command{name: "%noise", group: "views", usage: "[--measure] [--all]",
	summary: "Shows each ciphertext's predicted noise and the room that is left, beside the IR and as a chart.",
	details: "--measure runs on lattigo and decrypts every value. The first op that runs out of room, leaves its range or differs " +
		"from its cleartext twin is marked. Under CGGI it shows what is proven of each bootstrap's input.",
	run: func(c *call) error {
		h, m, err := c.current(0, 0, "--measure", "--all")
		if err != nil {
			return err
		}
		if bootstraps.Applies(m) {
			return c.showProof(h, m)
		}
		view := noiseView{doc: new(render.Doc)}
		escape, typical := c.findEscape(h, m), h
		if escape != nil { // the prediction is then for a sample that stays in range
			view.marked, typical.args = escape.show(view.doc), &arguments{entry: h.args.entry}
			view.doc.Line(render.Warn, "the figures are predicted for inputs that stay in range, and none is measured")
		}
		if view.Prediction, err = c.predict(typical, m); err != nil {
			return err
		}
		if view.markOverflow(); escape == nil && c.has("--measure") {
			if err := c.measure(h, m, &view); err != nil {
				return err
			}
		}
		view.draw(c, m)
		if c.has("--measure") {
			return c.show(view.doc.Shell(c.shellEval(h, "--on lattigo --noise")))
		}
		return c.show(view.doc.Shell(c.shell(h, h.at, "--annotate-noise")))
	}})

func (c *call) predict(h history, m *ir.Module) (*noise.Prediction, error) {
	entry, err := eval.FindEntry(m, h.inputs().Entry)
	if err != nil {
		return nil, err
	}
	if lwe.ParamsOf(entry.Func) == nil {
		return nil, cmp.Or(pastSchemeLevel(m), errNoParameters())
	}
	return noise.Predict(c.ctx, m, h.inputs().Entry, h.inputs().Args)
}

// pastSchemeLevel refuses a module whose ciphertexts have become buffers or polynomials.
func pastSchemeLevel(m *ir.Module) error {
	for op := range m.Top.Walk() {
		if dialect := op.Def.Dialect(); dialect == "poulpy" || dialect == "polynomial" && op.Name() != "polynomial.eval" {
			return diag.Errorf(diag.Pos{}, "this view needs bgv or ckks ops, and the module is lowered further, to %s", dialect).
				WithHint("%%goto the step before that lowering; %%history lists the steps")
		}
	}
	return nil
}

func errNoParameters() error {
	return diag.Errorf(diag.Pos{}, "no encryption parameters are chosen yet").WithHint("run a pipeline first, such as --mlir-to-bgv or --mlir-to-ckks")
}

type noiseView struct {
	*noise.Prediction
	measured map[*ir.Value]float64
	marked   *ir.Value
	doc      *render.Doc
}

func (v *noiseView) markOverflow() {
	if err := v.Overflow(); err != nil {
		if i := slices.IndexFunc(v.Rows, func(row noise.Row) bool { return row.Room < 0 }); i >= 0 {
			v.marked = v.Rows[i].Value
		}
		showFault(v.doc, diag.At(diag.Pos{}, err))
	}
}

func (c *call) measure(h history, m *ir.Module, view *noiseView) error {
	r, err := c.request(h, m)
	if err != nil {
		return err
	}
	r.Noise = true
	e, _, err := c.evaluate(h, lattigo, r)
	if err != nil && view.marked != nil && c.ctx.Err() == nil { // the engine refuses what the mark has explained
		view.doc.Line(render.Warn, "not measured: %s", diag.At(diag.Pos{}, err).Message)
		return nil
	} else if err != nil {
		return err
	}
	view.measured = map[*ir.Value]float64{}
	for _, row := range e.report.Noise {
		view.measured[row.Of] = row.MeasuredBits
	}
	if i := slices.IndexFunc(e.report.Noise, func(row eval.NoiseRow) bool { return row.Differs }); i >= 0 {
		row := e.report.Noise[i]
		view.marked = row.Of
		view.doc.Callout(render.Bad, pointAt(row.Of.Pos(), "%s is the first value that decrypts to something other than its cleartext twin", row.Value))
	}
	return nil
}

func (v *noiseView) draw(c *call, m *ir.Module) {
	what := "noise is log2 of the largest coefficient, and room is how far it may still grow"
	if v.Params.Scheme == lwe.CKKS {
		what = "noise is log2 of the largest slot error, and room is how far the value may still grow"
	}
	var values []*ir.Value
	most, least := 1.0, math.Inf(1)
	for _, row := range v.Rows {
		values, most, least = append(values, row.Value), max(most, row.Room), min(least, row.Room)
	}
	side := margin{heading: "level        room   noise", marked: v.marked, of: func(value *ir.Value) string {
		row, ok := v.Of(value)
		if !ok {
			return ""
		}
		text := fmt.Sprintf("%2d %s %5.1f %7.1f", row.Level, render.Bar(row.Room/most, barWidth), row.Room, row.Bits)
		if bits, ok := v.measured[value]; ok {
			text += cell.Varies(fmt.Sprintf(" %8.1f", bits))
		}
		return text
	}}
	figure := func(name string, of func(noise.Row) float64) render.Series {
		return along(name, values, func(value *ir.Value) float64 {
			row, _ := v.Of(value)
			return of(row)
		})
	}
	chart := render.Chart{Title: "noise along the program", XLabel: "ciphertexts, in order", YLabel: "bits", Series: []render.Series{
		figure("modulus left", func(row noise.Row) float64 { return row.LogQ }), figure("predicted noise", func(row noise.Row) float64 { return row.Bits })}}
	if v.measured != nil {
		side.heading += " measured"
		measured := figure("measured noise", func(row noise.Row) float64 {
			if bits, ok := v.measured[row.Value]; ok {
				return bits
			}
			return math.NaN()
		})
		measured.Style, measured.Varies = render.Dots, true
		chart.Series = append(chart.Series, measured)
	}
	v.doc.Line(render.Normal, "the least room is %.1f bits; %s (model: %s)", least, what, v.Model)
	if v.Params.Scheme == lwe.CKKS { // its errors do not use up the modulus, and would be lost on one scale with it
		modulus := chart
		modulus.Title, modulus.Series, chart.Series = "modulus left", chart.Series[:1], chart.Series[1:]
		v.doc.Chart(modulus)
	}
	v.doc.Chart(chart).Listing(c.annotated(m, side))
}

func (c *call) showProof(h history, m *ir.Module) error {
	proof, err := bootstraps.Prove(c.ctx, m)
	if err != nil {
		return err
	}
	rows := proof.Table()
	table := render.Table{Header: rows[0]}
	for _, row := range rows[1:] {
		var cells []any
		for _, text := range row {
			cells = append(cells, text)
		}
		table.Add(cells...)
	}
	bounds := map[*ir.Op]bootstraps.Row{}
	for _, row := range proof.Rows {
		bounds[row.Op] = row
	}
	side := margin{heading: "noise level  input", of: func(v *ir.Value) string {
		row, ok := bounds[v.Op()]
		if !ok {
			return ""
		}
		return fmt.Sprintf("%2d %s %2d of %2d", row.Noise, render.Bar(float64(row.Noise)/bootstraps.MaxNoise, barWidth), row.Largest, row.Allowed)
	}}
	d := new(render.Doc).Line(render.Good, "%s", strings.TrimSpace(proof.Summary())).Table(table)
	return c.show(d.Listing(c.annotated(m, side)).Shell(c.shell(h, h.at)))
}
