package session

import (
	"fmt"
	"slices"

	"fhelab/compiler/analysis/level"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/ir"
	"fhelab/kernel/internal/render"
)

const barWidth = 8

var _ = define(command{name: "%levels", group: "views", usage: "[--all]",
	summary: "Shows each secret value's level, size, scale and depth beside the IR, and charts the modulus that is left.",
	run: func(c *call) error {
		h, m, err := c.current(0, 0, "--all")
		if err != nil {
			return err
		}
		if err := pastSchemeLevel(m); err != nil {
			return err
		}
		params := lwe.ParamsOf(m.Top)
		facts := level.Analyze(m, params)
		values := slices.DeleteFunc(valuesOf(m), func(v *ir.Value) bool { return !facts.IsSecret(v) })
		if len(values) == 0 {
			return diag.Errorf(c.Pos, "nothing in this module is secret").WithHint("mark an argument {secret.secret}, or run --secretize")
		}
		side := margin{heading: "level       size depth", of: func(v *ir.Value) string {
			info, ok := facts.Of(v)
			if !ok {
				return ""
			}
			text := fmt.Sprintf("%2d %s %4d %5d", info.Level, render.Bar(float64(info.Level+1)/float64(facts.Top+1), barWidth), info.Size, info.Depth)
			if info.LogScale > 0 {
				text += fmt.Sprintf(" 2^%d", info.LogScale)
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
		return c.show(d.Chart(chart).Listing(c.annotated(m, side)).Shell(c.shell(h, h.at, "--annotate-level")))
	}})
