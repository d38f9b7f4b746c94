package tfhers

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"fhelab/backends"
	"fhelab/backends/cargo"
	"fhelab/compiler/analysis/bootstraps"
	"fhelab/compiler/boundary"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/tfherust"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/num"
	"fhelab/internal/gate"
	"fhelab/internal/process"
)

// Engine is --on tfhe-rs.
var Engine = backends.DefineEngine(backends.Engine{
	Name: "tfhe-rs", Doc: "encrypted under CGGI, by building and running the emitted Rust with cargo", Run: evaluate,
})

// An answer is what rust/engine.rs prints.
type answer struct {
	Keygen      float64
	Nanoseconds []time.Duration
	Bootstraps  int
	Results     [][]int64
}

func evaluate(ctx context.Context, r backends.Request) (*eval.Report, error) {
	f := r.Entry.Func
	s, err := emitServer(ctx, r.Module, f)
	if err != nil {
		return nil, err
	}
	// A run in the clear finds a bad argument or index at once, with its place, and says how much work there is.
	twin := interp.New(ctx, r.Module)
	if _, err := r.Entry.Run(twin, r.Args); err != nil {
		return nil, err
	}
	input, err := request(twin, r)
	if err != nil {
		return nil, err
	}
	program, err := cargo.Build(ctx, cargo.Project{Name: "tfhe-rs", Files: s.crate("engine.rs")})
	if err != nil {
		return nil, err
	}
	defer program.Remove()
	a, err := converse(ctx, program, input, r.Cache, twin.Stats.Bootstraps*r.Repeat)
	if err != nil {
		return nil, err
	}
	var results []interp.Value
	for i, t := range fn.Type(f).Results() {
		for j, value := range a.Results[i] {
			a.Results[i][j] = num.Wrap(value, gate.Width(t))
		}
		results = append(results, gate.Shaped(a.Results[i], t))
	}
	if r.Noise {
		diag.Noticef(ctx, "under CGGI noise is proven, not measured: see %%noise or --cggi-verify-bootstraps")
	}
	report := &eval.Report{
		Stats: interp.Stats{Bootstraps: a.Bootstraps}, Params: &eval.Params{Name: bootstraps.Parameters},
		Seconds: eval.Seconds{Keygen: a.Keygen, Evaluate: backends.MedianSeconds(a.Nanoseconds)},
	}
	report.Results, err = boundary.Lift(twin, f, r.Entry.Stages, results)
	return report, err
}

// request writes the number of repeats, and then a line for each argument.
func request(m *interp.Machine, r backends.Request) ([]byte, error) {
	args, err := boundary.Lower(m, r.Entry.Func, r.Entry.Stages, r.Args)
	if err != nil {
		return nil, err
	}
	text := fmt.Appendln(nil, r.Repeat)
	for i, t := range fn.Type(r.Entry.Func).Inputs() {
		if t == tfherust.ServerKey {
			continue
		}
		values := gate.Flat(args[i])
		if gate.Encrypted(t) && slices.ContainsFunc(values, func(v int64) bool { return v>>1 != 0 }) {
			return nil, errors.New("an encrypted argument of this function holds bits, so each of its elements must be 0 or 1")
		}
		for _, v := range values {
			text = append(strconv.AppendInt(text, v, 10), ' ')
		}
		text = append(text, '\n')
	}
	return text, nil
}

// converse runs the program. The keys that it makes stay in the cache, in memory, for the next evaluation.
func converse(ctx context.Context, program *cargo.Program, input []byte, cache *backends.Cache, total int) (a answer, err error) {
	keys, _ := cache.Value.([]byte)
	var output, complaints bytes.Buffer
	command := process.Command(ctx, program.Path)
	command.Stdin, command.Stdout = bytes.NewReader(slices.Concat(input, keys)), &output
	command.Stderr = cargo.Lines(func(line string) {
		switch done, progress := strings.CutPrefix(line, "bootstraps "); {
		case !progress:
			fmt.Fprintln(&complaints, line)
		case done == "0" && keys == nil:
			diag.Progressf(ctx, "making keys")
		default:
			diag.Progressf(ctx, "bootstrap %s of %d", done, total)
		}
	})
	if err := command.Run(); ctx.Err() != nil {
		return a, ctx.Err()
	} else if err != nil {
		return a, fmt.Errorf("the emitted Rust failed (%w): %s", err, strings.TrimSpace(complaints.String()))
	}
	line, made, _ := bytes.Cut(output.Bytes(), []byte("\n"))
	if keys == nil {
		cache.Value = made
	}
	return a, json.Unmarshal(line, &a)
}
