// Package plan turns a tape into a graph of limb tasks, makes the keys and
// plaintexts that the graph needs, and runs it.
//
// The arithmetic is that of Lattigo's evaluators, on Lattigo's keys and
// ciphertexts, rearranged so that work is shared and done late: see sums.go for
// what is fused, and switching.go for hoisting.
package plan

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tuneinsight/lattigo/v6/core/rlwe"
	"github.com/tuneinsight/lattigo/v6/ring"

	"fhelab/backends/lattigo/internal/boot"
	"fhelab/backends/lattigo/internal/graph"
	"fhelab/backends/lattigo/internal/limb"
	"fhelab/backends/lattigo/internal/work"
	"fhelab/internal/rlwekit"
	"fhelab/internal/rlweparams"
)

// Session is a secret key with the evaluation keys and encoded plaintexts of the
// programs prepared under it. It serves one program at a time.
type Session struct {
	Client *rlwekit.Client

	ring      *limb.Ring
	q, p      []*limb.Modulus
	auxiliary []*limb.Modulus // for BFV products
	circuit   *boot.Circuit
	made      map[string]*resource
	pool      *graph.Pool
}

// NewSession draws a fresh secret key. If portable, the session uses no vector code.
func NewSession(ctx context.Context, params rlwekit.Params, portable bool) (*Session, error) {
	s := &Session{made: map[string]*resource{}, pool: &graph.Pool{}}
	if err := work.Each(ctx, 1, func(int) error { return s.build(params, portable) }, nil); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Session) build(params rlwekit.Params, portable bool) (err error) {
	if s.Client, err = rlwekit.NewClient(params); err != nil {
		return err
	}
	s.ring = limb.NewRing(params.LogN, portable)
	s.q, s.p = s.moduli(s.Client.RLWE.RingQ()), s.moduli(s.Client.RLWE.RingP())
	if params.Scheme != rlwekit.BFV {
		return nil
	}
	primes := rlweparams.NewPrimes(params.LogN, slices.Concat(params.Q, params.P, []uint64{params.T})...)
	chain := make([]uint64, auxiliaryCount(params, params.MaxLevel()))
	for i := range chain {
		chain[i], _ = primes.Below(rlweparams.FastPrimeBits)
	}
	auxiliary, err := ring.NewRing(params.N(), chain)
	if err != nil {
		return err
	}
	s.auxiliary = s.moduli(auxiliary)
	return nil
}

func (s *Session) moduli(r *ring.Ring) (out []*limb.Modulus) {
	if r == nil {
		return nil
	}
	for _, sub := range r.SubRings {
		out = append(out, s.ring.NewModulus(sub))
	}
	return out
}

// basis returns the primes of a level, followed by the special ones if extended.
func (s *Session) basis(level int, extended bool) []*limb.Modulus {
	if extended {
		return slices.Concat(s.q[:level+1], s.p)
	}
	return s.q[:level+1]
}

// Phase is a part of the preparation.
type Phase uint8

// The phases, in the order in which they run.
const (
	Keys Phase = iota
	BootstrapKeys
	Plaintexts
	phases
)

// resource is a key or an encoding, made once and found again by its name.
type resource struct {
	phase Phase
	bytes int64
	make  func(ctx context.Context, progress func(done, total int)) (any, error)
	value any  // nil until made
	used  bool // since the last Trim
}

// need returns the program's resource of that name, which is the session's if it has one.
func (p *Program) need(name string, wanted resource) *resource {
	r := p.resources[name]
	if r == nil {
		if r = p.session.made[name]; r == nil || r.value == nil {
			r = &wanted
		}
		p.resources[name], r.used = r, true
	}
	return r
}

// Missing returns how many resources Prepare would make in a phase, and their size.
func (p *Program) Missing(phase Phase) (count int, bytes int64) {
	for _, r := range p.missing(phase) {
		count, bytes = count+1, bytes+r.bytes
	}
	return count, bytes
}

func (p *Program) missing(phase Phase) []*resource {
	return slices.DeleteFunc(slices.Collect(maps.Values(p.resources)), func(r *resource) bool { return r.phase != phase || r.value != nil })
}

// Trim lets go of the keys and plaintexts that no program compiled since the last Trim uses.
func (s *Session) Trim() {
	for name, r := range s.made {
		if !r.used || r.value == nil {
			delete(s.made, name)
		}
		r.used = false
	}
}

// Prepare makes the keys and plaintexts that the session lacks, and returns the time of each phase.
func (p *Program) Prepare(ctx context.Context, progress func(phase Phase, done, total int)) (spent [phases]time.Duration, err error) {
	maps.Copy(p.session.made, p.resources)
	for phase := range phases {
		start, missing := time.Now(), p.missing(phase)
		if len(missing) == 0 {
			continue
		}
		report := func(done, total int) {
			if progress != nil {
				progress(phase, done, total)
			}
		}
		// Jobs may outlive a cancelled call, so they write to nothing that lasts.
		values := make([]any, len(missing))
		if phase == BootstrapKeys { // one resource, which spreads its own work
			values[0], err = missing[0].make(ctx, report)
		} else {
			err = work.Each(ctx, len(missing), func(i int) (err error) {
				values[i], err = missing[i].make(ctx, nil)
				return err
			}, report)
		}
		if err != nil {
			return spent, err
		}
		for i, r := range missing {
			r.value, r.make = values[i], nil
		}
		spent[phase] = time.Since(start)
	}
	return spent, nil
}

// bootstrapper returns the resource that holds a *boot.Bootstrapper.
func (p *Program) bootstrapper() (*resource, error) {
	s := p.session
	if s.circuit == nil {
		var err error
		if s.circuit, err = boot.NewCircuit(s.Client); err != nil {
			return nil, err
		}
	}
	p.LogQP = max(p.LogQP, s.circuit.LogQP())
	return p.need("bootstrap", resource{phase: BootstrapKeys, bytes: s.circuit.Bytes(),
		make: func(ctx context.Context, progress func(done, total int)) (any, error) {
			return s.circuit.Generate(ctx, s.Client, progress)
		}}), nil
}

// switchingKey holds, for each prime and each of the two polynomials, one limb per digit.
type switchingKey map[*limb.Modulus][2][]limb.Limb

// relinearization stands for the key that is no rotation's.
const relinearization = 0

// key returns the resource that holds the switchingKey of a rotation step, or of
// relinearization, for ciphertexts up to a level.
func (p *Program) key(step, level int) *resource {
	s := p.session
	for higher := level; higher < len(s.q); higher++ {
		if r := s.made[fmt.Sprint("key ", step, higher)]; r != nil && r.value != nil {
			level = higher
			break
		}
	}
	return p.need(fmt.Sprint("key ", step, level), resource{phase: Keys,
		bytes: rlweparams.SwitchingKeyBytes(s.Client.Params.LogN, level+1, len(s.p)),
		make: func(context.Context, func(int, int)) (any, error) {
			var made rlwe.EvaluationKey
			if step == relinearization {
				made = s.Client.RelinearizationKey(level).EvaluationKey
			} else {
				made = s.Client.RotationKey(step, level).EvaluationKey
			}
			key, n := switchingKey{}, s.ring.N
			for i, m := range s.basis(level, true) {
				var limbs [2][]limb.Limb
				for k := range limbs {
					for _, digit := range made.Value {
						from := slices.Concat(digit[0][k].Q.Coeffs, digit[0][k].P.Coeffs)[i]
						to := make(limb.Limb, n)
						m.ImportKey(to, from)
						limbs[k] = append(limbs[k], to)
					}
				}
				key[m] = limbs
			}
			return key, nil
		}})
}
