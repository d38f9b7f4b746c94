// Package noise predicts how much room each ciphertext has left under BGV, BFV and CKKS, from
// generate-param on. docs/noise.md describes the models.
package noise

import (
	"context"
	"fmt"
	"math"

	"fhelab/compiler/analysis/level"
	"fhelab/compiler/analysis/ranges"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/internal/noisemodel"
)

// ModelAttr, on a module, is "worst-case" where BGV or BFV noise is to be bounded by that model.
const ModelAttr = "fhelab.noise_model"

// WorstCase is that value.
const WorstCase = "worst-case"

// Row describes one ciphertext. In a loop, each figure is the worst of all trips.
type Row struct {
	Value *ir.Value
	lwe.State
	// Bits is log2 of the largest noise coefficient under BGV and BFV, and of the largest slot error under CKKS.
	Bits float64
	// LogQ is log2 of the modulus at its level.
	LogQ float64
	// Room is the number of bits by which the noise, or under CKKS the value, may still grow.
	Room float64
	// Range is that of its slots in the run that the prediction is for.
	Range ranges.Interval
}

// Prediction describes the ciphertexts of one function.
type Prediction struct {
	Params *lwe.Params
	// Model names the noise model.
	Model string
	// Rows are in the order in which their values are first computed.
	Rows []Row
	// Counts of the keys that the run needs.
	GaloisKeys  int
	Relinearize bool
	Bootstraps  bool

	index    map[*ir.Value]int
	overflow error
}

// Of gives a value's row.
func (p *Prediction) Of(v *ir.Value) (Row, bool) {
	if i, ok := p.index[v]; ok {
		return p.Rows[i], true
	}
	return Row{}, false
}

// Overflow names the first op that runs out of room, or is nil.
func (p *Prediction) Overflow() error { return p.overflow }

// Predict follows one run of a function; "" names the default one. Without arguments it takes a
// seeded sample. The values matter only to CKKS.
func Predict(ctx context.Context, m *ir.Module, entry string, args []interp.Value) (*Prediction, error) {
	samplers, err := ranges.Samplers(m, pass.Inputs{Entry: entry, Args: args})
	if err != nil {
		return nil, err
	}
	f := samplers[0].Entry.Func
	params := lwe.ParamsOf(f)
	if params == nil {
		return nil, diag.Errorf(f.Pos, "noise depends on the parameters, and this module has none yet").
			WithHint("run --generate-param-bgv, -bfv or -ckks first, or a whole pipeline such as --mlir-to-bgv")
	}
	facts := level.Analyze(m, params)
	if lwe.ModuleAttr(f, lwe.SlotsAttr) == nil && facts.Slots > 1 {
		params.Slots = facts.Slots
	}
	traces, err := noisemodel.Sample(ctx, m, samplers[0], params, facts, 1)
	if err != nil {
		return nil, err
	}
	worst := ir.Equal(lwe.ModuleAttr(f, ModelAttr), ir.StringAttr(WorstCase))
	p := &Prediction{Params: params, Model: "average-case", index: map[*ir.Value]int{}}
	err = interp.New(ctx, m).Guard(f.Pos, func() {
		if params.Scheme == lwe.CKKS {
			p.Model = "simulated errors"
			p.fill(traces[0], traces[0].Errors(ctx, params))
			return
		} else if worst {
			p.Model = WorstCase
		}
		p.fill(traces[0], noisemodel.NewInteger(noisemodel.RingOf(params), params.Scheme, params.T, params.Slots, worst).All(traces[0]))
	})
	return p, err
}

func (p *Prediction) fill(trace *noisemodel.Trace, bits []float64) {
	shifts, logQ := map[int]bool{}, noisemodel.RingOf(p.Params).LogQ()
	for i, s := range trace.Steps {
		row := Row{Value: s.Of, State: s.State, Bits: bits[i], LogQ: logQ[s.Level], Room: logQ[s.Level] - 1 - bits[i], Range: s.Range}
		if p.Params.Scheme == lwe.CKKS {
			row.Room = p.Params.Capacity(s.State) - math.Log2(s.Range.Magnitude()+math.Exp2(bits[i]))
		}
		if !(row.Room >= 0) && p.overflow == nil {
			p.overflow = p.explain(&s, row)
		}
		if s.Kind == lwe.Rotate {
			shifts[s.Shift] = true
		}
		p.Relinearize, p.Bootstraps = p.Relinearize || s.Kind == lwe.Relinearize, p.Bootstraps || s.Kind == lwe.Bootstrap
		if at, seen := p.index[s.Of]; seen {
			old := p.Rows[at]
			row.Bits, row.Room, row.Range = max(row.Bits, old.Bits), min(row.Room, old.Room), row.Range.Join(old.Range)
			p.Rows[at] = row
		} else if s.Of != nil {
			p.index[s.Of], p.Rows = len(p.Rows), append(p.Rows, row)
		}
	}
	p.GaloisKeys = len(shifts)
}

func (p *Prediction) explain(s *noisemodel.Step, row Row) error {
	why := fmt.Sprintf("runs out of room: its noise may reach %.1f bits, and the modulus at level %d holds %.1f", row.Bits, s.Level, row.LogQ-1)
	if p.Params.Scheme == lwe.CKKS {
		why = fmt.Sprintf("runs out of room: it reaches %.4g, and level %d holds values up to %.4g at the scale 2^%d",
			s.Range.Magnitude()+math.Exp2(row.Bits), s.Level, math.Exp2(p.Params.Capacity(s.State)), s.LogScale)
	}
	return s.Errorf("%s", why).WithHint("give Q more or larger primes, or leave the parameters to --generate-param-%s", p.Params.Scheme.Lower())
}
