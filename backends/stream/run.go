package stream

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"fhelab/backends"
	"fhelab/compiler/boundary"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/internal/polyhost"
	"fhelab/internal/polyring"
	"fhelab/internal/rlwekit"
	"fhelab/internal/rlweparams"
)

var _ = backends.DefineEngine(backends.Engine{
	Name: "stream",
	Doc:  "encrypted, by running the polynomial instruction stream on Lattigo's ciphertexts and keys",
	Run:  run,
})

func run(ctx context.Context, r backends.Request) (*eval.Report, error) {
	f := r.Entry.Func
	p, err := compile(ctx, r.Module, f)
	if err != nil {
		return nil, err
	}
	params := lwe.ParamsOf(f)
	if params == nil || !slices.ContainsFunc(r.Entry.Stages, func(s boundary.Stage) bool { return s.Codec == polyhost.Codec }) {
		return nil, f.Errorf("does not come from --bgv-to-polynomial or --ckks-to-polynomial, so nothing says how to encrypt its arguments").
			WithHint("run it with --on plain")
	}
	if r.Noise {
		diag.Noticef(ctx, "a stream has no ciphertexts to measure noise in; use --on lattigo before lowering to polynomials")
	}
	report := &eval.Report{Params: &eval.Params{LogN: params.LogN, LogQP: int(math.Ceil(rlweparams.LogProduct(params.Q, params.P))),
		Insecure: !rlweparams.Secure(params.LogN, params.Q, params.P)}}

	start := time.Now()
	client, _ := r.Cache.Value.(*polyhost.Client)
	if client != nil {
		client.KeyTime = 0
	} else if client, err = polyhost.NewClient(rlwekit.Params(*params)); err != nil {
		return nil, err
	}
	r.Cache.Value = client
	machine := interp.New(ctx, r.Module)
	interp.State[polyhost.Run](machine).Client = client
	args, err := boundary.Lower(machine, f, r.Entry.Stages, r.Args)
	if err != nil {
		return nil, err
	}
	report.Seconds.Keygen, report.Seconds.Encode = client.KeyTime.Seconds(), (time.Since(start) - client.KeyTime).Seconds()

	d, err := newDevice(machine, p, args)
	if err != nil {
		return nil, err
	}
	var times []time.Duration
	for range r.Repeat {
		if start = time.Now(); r.Profile {
			report.Profile = map[*ir.Op]time.Duration{}
		}
		if err := d.run(ctx, report.Profile); err != nil {
			return nil, err
		}
		times = append(times, time.Since(start))
	}
	report.Seconds.Evaluate, report.Stats = backends.MedianSeconds(times), machine.Stats
	var results []interp.Value
	for _, out := range p.outputs {
		results = append(results, d.at(out))
	}
	report.Results, err = boundary.Lift(machine, f, r.Entry.Stages, results)
	return report, err
}

// device stands for the accelerator: it has the inputs and the buffers, and nothing else.
type device struct {
	*program
	rings     []polyring.Ring
	memory    []polyring.Poly
	constants map[*ir.Op][][]uint64
}

func newDevice(m *interp.Machine, p *program, args []interp.Value) (_ *device, err error) {
	d := &device{program: p, memory: make([]polyring.Poly, len(p.inputs)+p.buffers), constants: map[*ir.Op][][]uint64{}}
	for _, primes := range p.bases {
		ring := polyring.New(p.degree, primes)
		if ring == nil {
			return nil, fmt.Errorf("the moduli %v are not all primes that are 1 modulo %d", primes, 2*p.degree)
		}
		d.rings = append(d.rings, ring)
	}
	for i, arg := range args {
		d.memory[i], _ = arg.(polyring.Poly)
		d.reserve(p.inputs[i].operand)
	}
	for _, in := range p.instructions {
		if d.reserve(in.out); in.kind == constant {
			if d.constants[in.from], err = constantRows(m, in.from); err != nil {
				return nil, err
			}
		}
	}
	return d, nil
}

func (d *device) reserve(o operand) {
	for len(d.memory[o.place]) < len(d.bases[o.basis]) {
		d.memory[o.place] = append(d.memory[o.place], make([]uint64, d.degree))
	}
}

func (d *device) at(o operand) polyring.Poly { return d.memory[o.place][:len(d.bases[o.basis])] }

func (d *device) run(ctx context.Context, profile map[*ir.Op]time.Duration) error {
	for i := range d.instructions {
		if err := ctx.Err(); err != nil {
			return err
		}
		start := time.Now()
		if d.execute(&d.instructions[i]); profile != nil {
			profile[d.instructions[i].from] += time.Since(start)
		}
	}
	return nil
}

func (d *device) execute(in *instruction) {
	r, out := d.rings[in.out.basis], d.at(in.out)
	read := func(i int) polyring.Poly { return d.at(in.in[i]) }
	switch in.kind {
	case add:
		r.Add(out, read(0), read(1))
	case sub:
		r.Sub(out, read(0), read(1))
	case mul:
		r.Mul(out, read(0), read(1))
	case scale:
		r.Scale(out, read(0), in.factors)
	case ntt:
		r.NTT(out, read(0))
	case intt:
		r.INTT(out, read(0))
	case automorphism:
		r.Substitute(out, read(0), uint64(in.number), in.out.eval)
	case convert:
		r.Convert(out, read(0), d.rings[in.in[0].basis])
	case slice:
		copyRows(out, read(0)[in.number:])
	case concat:
		for i := range in.in {
			out = out[copyRows(out, read(i)):]
		}
	case constant:
		for _, row := range out {
			clear(row)
		}
		if copyRows(out, d.constants[in.from]) > 0 && in.out.eval {
			r.NTT(out, out)
		}
	}
}

func copyRows(to, from polyring.Poly) int {
	rows := min(len(to), len(from))
	for i := range rows {
		copy(to[i], from[i])
	}
	return rows
}
