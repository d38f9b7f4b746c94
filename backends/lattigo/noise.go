package lattigo

import (
	"runtime/debug"
	"slices"

	"fhelab/backends/lattigo/internal/plan"
	"fhelab/compiler/analysis/noise"
	"fhelab/compiler/diag"
	"fhelab/compiler/eval"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
	"fhelab/internal/rlwekit"
	"fhelab/internal/tape"
)

// measure runs the whole tape again, op by op, and decrypts every entry.
func (e *evaluation) measure() ([]plan.Measurement, error) {
	program, err := e.prepare(nil, true)
	if err != nil {
		return nil, err
	}
	if e.large { // decrypting leaves garbage, which must not double a heap full of keys
		defer debug.SetGCPercent(debug.SetGCPercent(tightGCPercent))
	}
	if _, err := program.Evaluate(e.ctx, 0, e.progress("measuring noise")); err != nil {
		return nil, err
	}
	return program.Measurements, nil
}

func (e *evaluation) predict() (*noise.Prediction, error) {
	return noise.Predict(e.ctx, e.Module, e.Entry.Func.StringAttr("sym_name"), e.Args)
}

// noiseRows gives a row for each value, in the order of the run, with the worst of its ciphertexts.
func (e *evaluation) noiseRows() ([]eval.NoiseRow, error) {
	measurements, err := e.measure()
	if err != nil {
		return nil, err
	}
	prediction, err := e.predict()
	if err != nil {
		return nil, err
	}
	var rows []eval.NoiseRow
	names, index := syntax.NameValues(e.Module), map[*ir.Value]int{}
	for _, v := range e.Results {
		of, m := e.Entries[v].Origin.(tape.Origin).Of, measurements[v]
		i, seen := index[of]
		if !seen {
			i, index[of] = len(rows), len(rows)
			predicted, _ := prediction.Of(of)
			rows = append(rows, eval.NoiseRow{Of: of, Value: names.Of(of), PredictedBits: predicted.Bits, MeasuredBits: m.Bits})
		}
		row := &rows[i]
		row.Level, row.MeasuredBits, row.Differs = e.Entries[v].Level, max(row.MeasuredBits, m.Bits), row.Differs || m.Wrong
	}
	return rows, nil
}

// explainWrong finds the first op that lost its value, for a result that decrypts wrongly.
func (e *evaluation) explainWrong(result tape.Value) error {
	measurements, err := e.measure()
	if err != nil {
		return err
	}
	first := result // unless fresh encryptions show an earlier one
	if i := slices.IndexFunc(measurements, func(m plan.Measurement) bool { return m.Wrong }); i >= 0 {
		first = tape.Value(i)
	}
	entry, pos, what := e.Entries[first], e.Entry.Func.Pos, "an argument"
	if origin := entry.Origin.(tape.Origin); origin.Op != nil {
		pos, what = origin.Op.Pos, "'"+origin.Op.Name()+"'"
	} else if origin.Of != nil {
		pos = origin.Of.Pos()
	}
	if e.Params.Scheme == rlwekit.CKKS {
		return diag.Errorf(pos, "%s no longer decrypts to its value: the error is 2^%.1f, so the result would be wrong", what, measurements[first].Bits).
			WithHint("compile with a higher precision=, or give a larger scale; --noise shows how the error grows")
	}
	return diag.Errorf(pos, "%s no longer decrypts to its value: its noise has outgrown the %.0f bits of level %d, so the result would be wrong",
		what, e.Params.LogQ(entry.Level)-1, entry.Level).
		WithHint("give more or larger primes, or let the compiler choose them; --noise shows how the noise grows")
}
