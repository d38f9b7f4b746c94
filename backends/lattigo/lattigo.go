// Package lattigo is the engine that runs BGV, BFV and CKKS modules encrypted, in
// process, on Lattigo's keys and ciphertexts.
//
// The interpreter runs the module's loops and public computation, and records its
// ciphertext operations on a tape. When a decryption is asked for, the tape is
// planned as a whole and run on all cores.
package lattigo

import (
	"context"
	"math"
	"runtime/debug"
	"time"

	"fhelab/backends"
	"fhelab/backends/lattigo/internal/memory"
	"fhelab/backends/lattigo/internal/plan"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/internal/rlwekit"
	"fhelab/internal/rlweparams"
	"fhelab/internal/tape"
)

// Engine is the engine `lattigo`.
var Engine = backends.DefineEngine(backends.Engine{Name: "lattigo", Doc: "encrypted, in process: BGV, BFV and CKKS", Run: run})

// evaluation is one request, and the lwe.Engine that serves it.
type evaluation struct {
	*tape.Recorder
	backends.Request
	ctx     context.Context
	session *plan.Session
	report  *eval.Report
	large   bool // its keys and plaintexts are notable
}

const tightGCPercent = 10

func run(ctx context.Context, r backends.Request) (*eval.Report, error) {
	recorder, err := tape.NewRecorder(r.Entry.Func)
	if err != nil {
		return nil, err
	}
	params := recorder.Params
	e := &evaluation{Recorder: recorder, Request: r, ctx: ctx, report: &eval.Report{Params: &eval.Params{LogN: params.LogN}}}
	e.useModulus(rlweparams.LogProduct(params.Q, params.P))
	if r.Profile {
		e.report.Profile = map[*ir.Op]time.Duration{}
	}
	machine := interp.New(ctx, r.Module)
	interp.State[lwe.Run](machine).Engine = e
	if e.report.Results, err = r.Entry.Run(machine, r.Args); err != nil {
		return nil, err
	}
	if len(e.Entries) == 0 {
		diag.Noticef(ctx, "the function encrypts nothing, so it ran in the clear")
	}
	e.report.Stats = machine.Stats
	if r.Noise {
		if e.report.Noise, err = e.noiseRows(); err != nil {
			return nil, tape.Place(err)
		}
	}
	if e.session != nil {
		e.session.Trim()
	}
	return e.report, nil
}

// useModulus notes a modulus under which keys are made.
func (e *evaluation) useModulus(logQP float64) {
	p := e.report.Params
	p.LogQP = max(p.LogQP, int(math.Ceil(logQP)))
	p.Insecure = p.LogQP > rlweparams.MaxLogQP(p.LogN)
}

// Decrypt runs all that the ciphertexts depend on.
func (e *evaluation) Decrypt(ciphertexts []*lwe.Ciphertext) ([]lwe.Vector, error) {
	if len(ciphertexts) == 0 {
		return nil, nil
	}
	vectors, err := e.compute(ciphertexts)
	return vectors, tape.Place(err)
}

func (e *evaluation) compute(ciphertexts []*lwe.Ciphertext) ([]lwe.Vector, error) {
	outputs := make([]tape.Value, len(ciphertexts))
	for i, c := range ciphertexts {
		outputs[i] = tape.ValueOf(c)
	}
	program, err := e.prepare(outputs, false)
	if err != nil {
		return nil, err
	}
	times := make([]time.Duration, e.Repeat)
	for i := range times {
		start := time.Now()
		spent, err := program.Evaluate(e.ctx, 0, e.progress("evaluating"))
		if err != nil {
			return nil, err
		}
		times[i] = time.Since(start)
		e.addProfile(spent)
	}
	e.report.Seconds.Evaluate += backends.MedianSeconds(times)

	found, err := program.Decrypt(e.ctx)
	if err != nil {
		return nil, err
	}
	vectors := make([]lwe.Vector, len(found))
	for i, v := range found {
		if _, wrong := rlwekit.Compare(v, rlwekit.Vector(ciphertexts[i].Vector)); wrong {
			if !e.Noise {
				return nil, e.explainWrong(outputs[i])
			}
			diag.Noticef(e.ctx, "a result is wrong: its noise has outgrown the room, at the first value that is marked as differing")
		}
		vectors[i] = lwe.Vector(v)
	}
	return vectors, nil
}

// addProfile adds one repeat's share of the time of each entry to its op.
func (e *evaluation) addProfile(spent []time.Duration) {
	if !e.Profile {
		return
	}
	for i, entry := range e.Entries {
		if op := entry.Origin.(tape.Origin).Op; op != nil {
			e.report.Profile[op] += spent[i] / time.Duration(e.Repeat)
		}
	}
}

func (e *evaluation) progress(doing string) func(done, total int) {
	return func(done, total int) { diag.Progressf(e.ctx, "%s: %d%%", doing, 100*done/total) }
}

// prepare returns a program with its keys, plaintexts and encrypted inputs.
func (e *evaluation) prepare(outputs []tape.Value, measure bool) (*plan.Program, error) {
	if e.session, _ = e.Cache.Value.(*plan.Session); e.session == nil {
		start := time.Now()
		session, err := plan.NewSession(e.ctx, e.Params, false)
		if err != nil {
			return nil, err
		}
		e.session, e.Cache.Value = session, session
		e.report.Seconds.Keygen += time.Since(start).Seconds()
	}
	program, err := e.session.Compile(e.ctx, &e.Tape, outputs, measure)
	if err != nil {
		return nil, err
	}
	e.useModulus(program.LogQP)
	large, err := e.checkMemory(program)
	if err != nil {
		return nil, err
	}
	if e.large = e.large || large; e.large { // making keys leaves as much garbage as it keeps
		defer debug.SetGCPercent(debug.SetGCPercent(tightGCPercent))
	}
	spent, err := program.Prepare(e.ctx, func(phase plan.Phase, done, total int) {
		e.progress([...]string{"making keys", "making bootstrapping keys", "encoding plaintexts"}[phase])(done, total)
	})
	if err != nil {
		return nil, err
	}
	e.report.Seconds.Keygen += (spent[plan.Keys] + spent[plan.BootstrapKeys]).Seconds()
	e.report.Seconds.Encode += spent[plan.Plaintexts].Seconds()
	return program, program.Encrypt(e.ctx)
}

// notableBytes is the size from which keys and plaintexts are announced.
const notableBytes = 1e9

// checkMemory says what a program's keys will take, if that is much, and refuses
// what the machine cannot hold.
func (e *evaluation) checkMemory(program *plan.Program) (large bool, err error) {
	_, keys := program.Missing(plan.Keys)
	bootstraps, bootstrapKeys := program.Missing(plan.BootstrapKeys)
	_, plaintexts := program.Missing(plan.Plaintexts)
	keys += bootstrapKeys
	total := keys + plaintexts
	if total == 0 {
		return false, nil
	}
	sizes := "the keys will take " + memory.Format(keys) + " of memory and the encoded plaintexts " + memory.Format(plaintexts)
	if available := memory.Available(); total+total/4 > available {
		return false, diag.Errorf(e.Entry.Func.Pos, "%s; with room to work that is more than the %s available", sizes, memory.Format(available)).
			WithHint("free some memory, or compile for a smaller ring or fewer levels, as with a lower precision=").Because(diag.Unrunnable)
	}
	if total >= notableBytes || bootstraps > 0 {
		diag.Noticef(e.ctx, "%s", sizes)
	}
	return total >= notableBytes, nil
}
