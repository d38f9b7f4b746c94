package session

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"fhelab/compiler/check"
	"fhelab/compiler/diag"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/internal/abridge"
	"fhelab/kernel/internal/render"
)

func assertable(*Session) []string {
	names := []string{"ops", "faults", "unchecked", "error", "log_n", "log_qp", "results"}
	for _, count := range (interp.Stats{}).Counts() {
		names = append(names, count.Name)
	}
	return names
}

var _ = define(command{name: "%assert", group: "running", usage: "FIGURE <|<=|==|!=|>=|> NUMBER", offers: assertable,
	summary: "Fails the cell unless a figure of the current step is as stated, as in %assert rotations <= 62.",
	details: "The figures are those of %stats; ops; faults and unchecked, which count steps as %check does; and, after an %eval, " +
		"error, log_n and log_qp. '%assert results == JSON' compares the last %eval's results exactly.",
	run: assert})

const claimPattern = `(?s)^\s*(\w+)\s*(<=|>=|==|!=|<|>|=)\s*(\S.*?)\s*$`

func assert(c *call) error {
	h, err := c.history()
	if err != nil {
		return err
	}
	claim := regexp.MustCompile(claimPattern).FindStringSubmatch(c.rest().Text)
	if claim == nil {
		return c.misuse(c.Pos, "expected a figure, a comparison and a number")
	}
	name, relation := claim[1], claim[2]
	if name == "results" && relation == "==" {
		return c.assertResults(h, claim[3])
	}
	bound, err := strconv.ParseFloat(claim[3], 64)
	if err != nil {
		return c.misuse(c.Pos, "'%.40s' is no number", claim[3])
	}
	value, err := c.figure(h, name)
	if err != nil {
		return err
	}
	holds := map[string]bool{"<": value < bound, "<=": value <= bound, "==": value == bound, "=": value == bound,
		"!=": value != bound, ">=": value >= bound, ">": value > bound}[relation]
	shown := strconv.FormatFloat(value, 'f', -1, 64)
	if name == "error" {
		shown = render.Figure(value)
	}
	if !holds {
		return diag.Errorf(c.Pos, "assertion failed: %s is %s, not %s %s", name, shown, relation, claim[3])
	}
	if name == "error" {
		shown = h.evaluated.noisy(shown)
	}
	return c.show(new(render.Doc).Line(render.Good, "ok: %s is %s, %s %s", name, shown, relation, claim[3]))
}

func (h history) needEvaluation() (*evaluation, error) {
	if e := h.lastEvaluation(); e != nil {
		return e, nil
	}
	return nil, diag.Errorf(diag.Pos{}, "this step has not been run on these arguments").WithHint("run %%eval first")
}

func (c *call) assertResults(h history, json string) error {
	e, err := h.needEvaluation()
	if err != nil {
		return err
	}
	want, err := eval.ParseArgs(diag.NewSource("results", json), e.report.Types)
	if err != nil {
		return err
	}
	if eval.Compare(e.report.Results, want).Size > 0 {
		return diag.Errorf(c.Pos, "assertion failed: the results are %s", abridge.To(eval.Format(e.report.Results, e.report.Types), 300))
	}
	return c.show(new(render.Doc).Line(render.Good, "ok: the results are %s", abridge.To(json, 100)))
}

func (c *call) figure(h history, name string) (float64, error) {
	switch name {
	case "ops":
		return float64(h.at.cost.Ops), nil
	case "faults", "unchecked":
		status := map[string]check.Status{"faults": check.Failed, "unchecked": check.Unchecked}[name]
		all, err := c.judge(c.ctx, h, h.at.chain()[0])
		return float64(len(slices.DeleteFunc(all, func(j judged) bool { return j.Status != status || j.idle }))), err
	case "error", "log_n", "log_qp":
		return evaluatedFigure(h, name)
	}
	i := slices.IndexFunc(interp.Stats{}.Counts(), func(count interp.Count) bool { return count.Name == name })
	if i < 0 {
		return 0, diag.Errorf(c.Pos, "there is no figure '%.40s'", name).
			WithHint("%s", diag.Suggest(name, assertable(nil), "use one of "+strings.Join(assertable(nil), ", ")))
	}
	if op := h.at.cost.Unlowered; op != "" {
		return 0, diag.Errorf(c.Pos, "%s cannot be counted while %s is not lowered", name, op).WithHint("run a pipeline first, such as --mlir-to-ckks")
	}
	m, err := c.moduleOf(h.at)
	if err != nil {
		return 0, err
	}
	stats, err := c.counts(h, m)
	return float64(stats.Counts()[i].Value), err
}

func evaluatedFigure(h history, name string) (float64, error) {
	switch e, err := h.needEvaluation(); {
	case err != nil:
		return 0, err
	case name == "error":
		return e.error, nil
	case e.report.Params == nil || e.report.Params.LogN == 0:
		return 0, diag.Errorf(diag.Pos{}, "the last %%eval, on %s, had no %s", e.engine, name).WithHint("use an engine that encrypts, such as --on lattigo")
	case name == "log_n":
		return float64(e.report.Params.LogN), nil
	default:
		return float64(e.report.Params.LogQP), nil
	}
}
