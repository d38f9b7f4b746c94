package session

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"fhelab/backends"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/ir"
	"fhelab/internal/abridge"
	"fhelab/kernel/internal/cell"
	"fhelab/kernel/internal/render"
)

var _ = define(command{name: "%profile", group: "running", usage: "[--on ENGINE]", offers: engineFlags,
	summary: "Runs the current step, and gives the time by kind of op and by source line.",
	details: "A module of BGV, BFV or CKKS ops runs on lattigo unless --on says otherwise. The times add up the work of all cores.",
	run: func(c *call) error {
		h, m, err := c.current(0, 0, "--on=")
		if err != nil {
			return err
		}
		r, err := c.request(h, m)
		if err != nil {
			return err
		}
		on := backends.Plain.Name
		if h.at.cost.Encrypted && lwe.ParamsOf(r.Entry.Func) != nil {
			on = lattigo
		}
		r.Profile = true
		e, _, err := c.evaluate(h, cmp.Or(c.flags["--on"], on), r)
		if err != nil {
			return err
		}
		if len(e.report.Profile) == 0 {
			return diag.Errorf(c.Pos, "the engine %s has timed no op", e.engine).WithHint("plain and lattigo time the ops that compute something")
		}
		d := new(render.Doc).Line(render.Normal, "on %s, one evaluation takes %s", e.engine, showSeconds(e.report.Seconds.Evaluate))
		d.Table(timeTable("op", e.report.Profile, (*ir.Op).Name)).Table(timeTable("source line", e.report.Profile, sourceLine))
		return c.show(d.Shell(c.shellEval(h, "--on "+e.engine+" --repeat 5")))
	}})

const lattigo = "lattigo"

func sourceLine(op *ir.Op) string {
	if !op.Pos.Known() {
		return "(none)"
	}
	return fmt.Sprintf("%s:%d  %s", op.Pos.Source.Name, op.Pos.Line(), abridge.To(strings.TrimSpace(op.Pos.LineText()), 70))
}

// timeTable adds up times by a key, the largest first. The order differs from run to run, so every cell is marked as varying.
func timeTable(heading string, profile map[*ir.Op]time.Duration, key func(*ir.Op) string) render.Table {
	const shown = 12
	var total time.Duration
	sums := map[string]time.Duration{}
	for op, spent := range profile {
		sums[key(op)] += spent
		total += spent
	}
	table := render.Table{Header: []string{"time", "share", heading}}
	keys := slices.SortedFunc(maps.Keys(sums), func(a, b string) int { return cmp.Compare(sums[b], sums[a]) })
	for i, name := range keys {
		spent := sums[name]
		if i == shown {
			name = fmt.Sprintf("%d others", len(keys)-shown)
			for _, other := range keys[shown+1:] {
				spent += sums[other]
			}
		}
		share := spent.Seconds() / max(total.Seconds(), 1e-12)
		if table.Add(showSeconds(spent.Seconds()), cell.Varies(fmt.Sprintf("%s %3.0f%%", render.Bar(share, 10), 100*share)), cell.Varies(name)); i == shown {
			break
		}
	}
	return table
}
