package plan

import (
	"context"
	"math/big"
	"time"

	"github.com/tuneinsight/lattigo/v6/core/rlwe"

	"fhelab/backends/lattigo/internal/boot"
	"fhelab/backends/lattigo/internal/graph"
	"fhelab/backends/lattigo/internal/limb"
	"fhelab/backends/lattigo/internal/work"
	"fhelab/internal/rlwekit"
	"fhelab/internal/rlweparams"
	"fhelab/internal/tape"
)

// Program is a tape compiled for a session. It is run by Prepare, Encrypt,
// Evaluate (any number of times) and Decrypt.
type Program struct {
	// LogQP is log2 of the largest modulus under which a key is made.
	LogQP float64
	// Measurements has one for each entry after an Evaluate, if the program measures.
	Measurements []Measurement

	session   *Session
	recorded  *tape.Tape
	scaling   []tape.Scaling
	graph     *graph.Graph
	resources map[string]*resource
	inputs    []endpoint
	outputs   []endpoint
	shared    map[tape.Value][]tape.Value // the entries that a fused one stands for
}

// endpoint is a ciphertext that passes between the client and the server.
type endpoint struct {
	value tape.Value
	limbs []limb.Limb // by polynomial, then prime
}

// Compile plans the computation of some entries of a tape. If it is to measure, it
// fuses nothing, and decrypts every entry as it goes.
func (s *Session) Compile(ctx context.Context, t *tape.Tape, outputs []tape.Value, measure bool) (*Program, error) {
	if t.Err != nil {
		return nil, t.Err
	}
	scales, err := t.Scales()
	if err != nil {
		return nil, err
	}
	p := &Program{LogQP: rlweparams.LogProduct(t.Params.Q, t.Params.P), session: s, recorded: t, scaling: scales,
		graph: graph.New(s.ring.N), resources: map[string]*resource{}, shared: map[tape.Value][]tape.Value{}}
	wanted := outputs
	if measure {
		wanted, p.Measurements = make([]tape.Value, len(t.Entries)), make([]Measurement, len(t.Entries))
		for i := range wanted {
			wanted[i] = tape.Value(i)
		}
	}
	l := &lowering{Program: p, Session: s, analysis: analyse(t, scales, wanted), values: make([]*ciphertext, len(t.Entries)),
		special: big.NewInt(1), constants: map[constant]limb.Limb{}, fills: map[constant]graph.Ref{}, batches: map[batchKey]*batch{}}
	for _, m := range s.p {
		l.special.Mul(l.special, new(big.Int).SetUint64(m.Q))
	}
	twins := make([]graph.Ref, len(p.Measurements))
	for i := range t.Entries {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if l.facts[i].level >= 0 {
			if err := l.entry(tape.Value(i)); err != nil {
				return nil, err
			}
		}
		if measure {
			l.measure(tape.Value(i), twins)
		}
	}
	for _, v := range outputs {
		l.output(v)
	}
	p.graph.Seal()
	return p, nil
}

// allLimbs returns the limbs of v at a level, by polynomial and then prime.
func (l *lowering) allLimbs(v tape.Value, level int) (limbs []graph.Ref) {
	for k := range l.value(v).polys {
		limbs = append(limbs, l.divided(v, k).q[:level+1]...)
	}
	return limbs
}

func (l *lowering) newEndpoint(v tape.Value) endpoint {
	e := &l.recorded.Entries[v]
	limbs := make([]limb.Limb, (e.Degree+1)*(e.Level+1))
	for i := range limbs {
		limbs[i] = make(limb.Limb, l.ring.N)
	}
	return endpoint{v, limbs}
}

func (l *lowering) input(v tape.Value) []poly {
	in := l.newEndpoint(v)
	l.inputs = append(l.inputs, in)
	refs := make([]graph.Ref, len(in.limbs))
	for i := range refs {
		refs[i] = l.graph.Given(in.limbs[i])
	}
	return []poly{{q: refs[:len(refs)/2]}, {q: refs[len(refs)/2:]}}
}

func (l *lowering) output(v tape.Value) {
	out := l.newEndpoint(v)
	l.outputs = append(l.outputs, out)
	for i, ref := range l.allLimbs(v, l.recorded.Entries[v].Level) {
		t := l.graph.Add(int32(v), func(c *graph.Call) error {
			copy(out.limbs[i], c.In[0])
			return nil
		})
		l.graph.Extend(t, []graph.Ref{ref}, 0)
		t.Keep()
	}
}

func (l *lowering) bootstrap(v tape.Value, gain float64) ([]poly, error) {
	keys, err := l.bootstrapper()
	if err != nil {
		return nil, err
	}
	s, top := l.Session, l.Client.Params.MaxLevel()
	in := l.allLimbs(v, 0)
	refs := l.graph.Extend(l.graph.Add(int32(l.current), func(c *graph.Call) error {
		ctx, worn := c.Context, s.export(c.In, 0)
		var fresh *rlwe.Ciphertext
		err := work.Each(ctx, 1, func(int) (err error) {
			fresh, err = keys.value.(*boot.Bootstrapper).Refresh(ctx, worn, gain)
			return err
		}, nil)
		if err == nil {
			s.load(c.Out, fresh, top)
		}
		return err
	}), in, 2*(top+1))
	return []poly{{q: refs[:top+1]}, {q: refs[top+1:]}}, nil
}

// export returns limbs as a ciphertext of Lattigo's.
func (s *Session) export(limbs []limb.Limb, level int) *rlwe.Ciphertext {
	ct := rlwe.NewCiphertext(s.Client.RLWE, len(limbs)/(level+1)-1, level)
	ct.IsBatched = true
	for i, from := range limbs {
		s.q[i%(level+1)].Export(ct.Value[i/(level+1)].Coeffs[i%(level+1)], from)
	}
	return ct
}

// load is the inverse of export.
func (s *Session) load(limbs []limb.Limb, ct *rlwe.Ciphertext, level int) {
	for i, to := range limbs {
		s.q[i%(level+1)].Import(to, ct.Value[i/(level+1)].Coeffs[i%(level+1)])
	}
}

// Encrypt encrypts the inputs afresh.
func (p *Program) Encrypt(ctx context.Context) error {
	return work.Each(ctx, len(p.inputs), func(i int) error {
		in := p.inputs[i]
		e := &p.recorded.Entries[in.value]
		ct, err := p.session.Client.Encrypt(e.Plain.Vector, e.Level, p.scaling[in.value].Scale)
		if err != nil {
			return p.recorded.At(in.value, err)
		}
		p.session.load(in.limbs, ct, e.Level)
		return nil
	}, nil)
}

// Evaluate does the server's work, on that many workers or, for 0, on all cores.
// It returns the processor time of each entry; fused ones share theirs evenly.
func (p *Program) Evaluate(ctx context.Context, workers int, progress func(done, total int)) ([]time.Duration, error) {
	spent := make([]time.Duration, len(p.recorded.Entries))
	options := graph.Options{Pool: p.session.pool, Workers: workers, Spent: spent, Progress: progress}
	if p.Measurements != nil { // decrypting is slower than computing
		options.Lead = 1024
	}
	if err := p.graph.Run(ctx, options); err != nil {
		return nil, err
	}
	for v, entries := range p.shared {
		share := spent[v] / time.Duration(len(entries))
		for _, e := range entries {
			spent[e] = share
		}
	}
	return spent, nil
}

// Decrypt returns the outputs of the last Evaluate.
func (p *Program) Decrypt(ctx context.Context) ([]rlwekit.Vector, error) {
	results := make([]rlwekit.Vector, len(p.outputs))
	err := work.Each(ctx, len(results), func(i int) (err error) {
		out := p.outputs[i]
		ct := p.session.export(out.limbs, p.recorded.Entries[out.value].Level)
		results[i], err = p.session.Client.Decrypt(ct, p.scaling[out.value].Scale)
		return err
	}, nil)
	if err != nil {
		return nil, err
	}
	return results, nil
}
