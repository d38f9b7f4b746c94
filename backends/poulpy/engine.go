package poulpy

import (
	"context"

	"golang.org/x/sys/cpu"

	"fhelab/backends"
	"fhelab/backends/cargo"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/dialect/poulpy"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/num"
	"fhelab/internal/rlweparams"
)

// Engine is --on poulpy.
var Engine = backends.DefineEngine(backends.Engine{
	Name: "poulpy", Doc: "encrypted under CKKS, by building and running the emitted Rust with nightly cargo", Run: evaluate,
})

// project gives the build that suits this processor. There is one set of flags for it, so the library is compiled once.
func project(files map[string][]byte) cargo.Project {
	p := cargo.Project{Name: "poulpy", Files: files, Toolchain: "nightly"}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		p.RustFlags, p.Features = "-C target-feature=+avx2,+fma", []string{"avx"}
	}
	return p
}

func evaluate(ctx context.Context, r backends.Request) (*eval.Report, error) {
	p := emitProgram(ctx, r.Module)
	if err := checkCallable(r.Entry); err != nil {
		return nil, err
	}
	// Under encryption a value that leaves its range wraps unseen, so a run in the clear comes first.
	twin := interp.New(ctx, r.Module)
	want, err := r.Entry.Run(twin, r.Args)
	if err != nil {
		return nil, err
	}
	report := &eval.Report{Stats: twin.Stats}
	if logN, logQP := poulpy.Exposed(twin); logN > 0 {
		report.Params = &eval.Params{LogN: logN, LogQP: logQP, Insecure: logQP > rlweparams.MaxLogQP(logN)}
		if report.Params.Insecure && r.Module.Top.Attr(lwe.InsecureAttr) == nil {
			return nil, r.Entry.Func.Errorf("has a modulus of %d bits in a ring of log N = %d, which is secure only up to %d", logQP, logN, rlweparams.MaxLogQP(logN)).
				WithHint("take a larger ring, or give the module the attribute %s", lwe.InsecureAttr)
		}
	}
	a, err := execute(ctx, p, r)
	if err != nil {
		return nil, err
	}
	for i, t := range r.Entry.Source.Results() {
		if tensor, ok := want[i].(*num.Tensor); ok {
			t = t.WithShape(tensor.Shape())
		}
		report.Results = append(report.Results, poulpy.Numbers(t, 0, func(k int) float64 { return a.Results[i][k] }))
	}
	gap := eval.Compare(report.Results, want)
	if r.Noise {
		diag.Noticef(ctx, "Poulpy's noise is measured only in the results, which are within %.2g of the clear run's", gap.Size)
	} else if gap.Size > 1e-2*gap.Magnitude+1e-4 {
		diag.Noticef(ctx, "a result is %.2g away from the clear run's, so the precision is too low for these arguments: raise precision= or logDelta", gap.Size)
	}
	report.Seconds = eval.Seconds{Keygen: a.Keygen, Encode: a.Encode, Evaluate: backends.MedianSeconds(a.Nanoseconds)}
	return report, nil
}

// execute runs a request on the server in its cache, or else on a new one.
func execute(ctx context.Context, p *program, r backends.Request) (a answer, err error) {
	s, _ := r.Cache.Value.(*server)
	if r.Cache.Value = nil; s != nil && s.repeat == r.Repeat {
		diag.Progressf(ctx, "running on Poulpy")
	} else {
		if s, err = startServer(ctx, p.crate(r.Entry), r.Repeat); err != nil {
			return a, err
		}
		diag.Progressf(ctx, "making keys, and running on Poulpy")
	}
	// A program without arguments answers only once.
	if a, err = s.ask(ctx, r.Args); err == nil && ctx.Err() == nil && len(r.Args) > 0 {
		r.Cache.Value = s
	}
	return a, err
}
