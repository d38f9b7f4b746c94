package check

import (
	"context"

	"fhelab/compiler/analysis/noise"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/ir"
)

// doubt is by how many bits a prediction, which errs on the safe side, may pass the limit without proving a fault.
const doubt = 10

// judgeNoise covers what a run in the clear cannot show: BGV or BFV parameters too small for the program.
// Only the first of a row of such steps is at fault.
func (c *Checker) judgeNoise(ctx context.Context, m *ir.Module, verdict *Verdict) {
	if params := lwe.ParamsOf(m.Top); params == nil || params.Scheme == lwe.CKKS || verdict.Status != Passed {
		return
	}
	prediction, err := noise.Predict(ctx, m, c.inputs.Entry, c.trials[len(c.trials)-1].args)
	if err != nil || len(prediction.Rows) == 0 || prediction.Rows[0].Level < len(prediction.Params.Q)-1 {
		return // where fresh ciphertexts start below the top, as HEIR writes those of BFV, the levels prove nothing
	}
	lacking := 0.0
	for _, row := range prediction.Rows {
		lacking = max(lacking, -row.Room)
	}
	if lacking > doubt && !c.drowned {
		verdict.Status, verdict.Fault = Failed, &Fault{Noise: diag.At(m.Top.Pos, prediction.Overflow())}
		verdict.Fault.Pos = verdict.Fault.Noise.Pos
	}
	c.drowned, verdict.lacking = lacking > doubt, lacking
}
