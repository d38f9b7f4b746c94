package plan

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math/big"
	"slices"

	"fhelab/backends/lattigo/internal/graph"
	"fhelab/backends/lattigo/internal/limb"
	"fhelab/internal/rlwekit"
	"fhelab/internal/tape"
)

// operand returns polynomial k of v in the form in which sums take it.
func (l *lowering) operand(v tape.Value, k, level int) poly {
	switch {
	case k >= len(l.value(v).polys):
		return poly{q: make([]graph.Ref, level+1)}
	case l.of(v).lazy:
		return l.cheapest(v, k)
	}
	return l.divided(v, k)
}

// sum lowers a sum. A polynomial of it is extended if that of any operand is.
func (l *lowering) sum(s *sum, level, degree int) ([]poly, error) {
	l.shared[l.current] = s.entries
	var weighted, scaled []term
	for _, t := range s.terms {
		if t.scalar == nil {
			weighted = append(weighted, t)
		} else if t.scalar.Sign() != 0 {
			scaled = append(scaled, t)
		}
	}
	products := l.weightedSum(weighted, level, degree)
	polys := make([]poly, degree+1)
	for k := range polys {
		var operands []poly
		var scalars []*big.Int
		if products != nil {
			operands, scalars = append(operands, products[k]), append(scalars, one)
		}
		for _, t := range scaled {
			operands, scalars = append(operands, l.operand(t.value, k, level)), append(scalars, t.scalar)
		}
		polys[k] = l.scalarSum(operands, scalars, level)
	}
	for _, addend := range s.addends {
		var err error
		if polys[0], err = l.addPlain(polys[0], addend, level); err != nil {
			return nil, l.recorded.At(addend.user, err)
		}
	}
	return polys, nil
}

func (l *lowering) scalarSum(operands []poly, scalars []*big.Int, level int) poly {
	extended := slices.ContainsFunc(operands, poly.extended)
	var out []graph.Ref
	limbs, residues := make([]graph.Ref, len(operands)), make([]uint64, len(operands))
	for i, m := range l.basis(level, extended) {
		special := productMod(m, l.p, skipNone)
		for j, x := range operands {
			residues[j] = m.Reduce(scalars[j])
			if extended && !x.extended() {
				residues[j] = m.Mul(residues[j], special)
			}
			switch {
			case i <= level:
				limbs[j] = x.q[i]
			case x.extended():
				limbs[j] = x.p[i-level-1]
			}
		}
		out = append(out, l.combine(m, limbs, residues))
	}
	return newPoly(out, level)
}

// addPlain adds a plaintext to the first polynomial of a ciphertext.
func (l *lowering) addPlain(x poly, addend plaintext, level int) (poly, error) {
	params := l.Client.Params
	if err := params.CheckFits(addend.Vector, l.recorded.Entries[addend.user].Level, addend.scale); err != nil {
		return poly{}, err
	}
	session, primes, factors := l.Session, l.q[:level+1], make([]uint64, level+1)
	for i, m := range primes {
		if factors[i] = 1; params.Scheme != rlwekit.CKKS {
			factors[i] = m.Inv(params.T % m.Q)
		}
		if x.extended() {
			factors[i] = m.Mul(factors[i], productMod(m, l.p, skipNone))
		}
	}
	encoded := l.need(fmt.Sprint("addend ", fingerprint(addend), level), resource{phase: Plaintexts, bytes: int64(16 * params.Slots * (level + 1)),
		make: func(context.Context, func(int, int)) (any, error) {
			encoded, err := session.encode(addend)
			if err != nil {
				return nil, err
			}
			limbs := make([]limb.Limb, len(primes))
			for i, m := range primes {
				limbs[i] = encoded.Transform(m, nil)
			}
			return limbs, nil
		}})
	out := poly{q: make([]graph.Ref, level+1), p: x.p}
	for i, m := range primes {
		unit := l.constant(m, 1)
		out.q[i] = l.task([]graph.Ref{x.q[i], l.filled(m, factors[i])}, 1, func(c *graph.Call) {
			m.Dot(c.Out[0], c.Terms([]limb.Limb{unit, encoded.value.([]limb.Limb)[i]}))
		})[0]
	}
	return out, nil
}

// filled returns a whole limb whose every word is the residue.
func (l *lowering) filled(m *limb.Modulus, residue uint64) graph.Ref {
	key := constant{m, residue}
	if l.fills[key] == graph.Zero {
		block := l.constant(m, residue)
		l.fills[key] = l.graph.Given(slices.Repeat(block, l.ring.N/len(block)))
	}
	return l.fills[key]
}

func (s *Session) encode(p plaintext) (*limb.Plaintext, error) {
	coefficients, err := s.Client.Polynomial(p.Vector, p.scale)
	if err != nil {
		return nil, err
	}
	if p.negative {
		negate(coefficients.Ints)
		negate(coefficients.Reals)
	}
	return limb.NewPlaintext(coefficients), nil
}

func negate[T int64 | float64](xs []T) {
	for i := range xs {
		xs[i] = -xs[i]
	}
}

// fingerprint identifies the encodings of some plaintexts.
func fingerprint(plaintexts ...plaintext) string {
	h := sha256.New()
	for _, p := range plaintexts {
		digest := p.Digest()
		h.Write(digest[:])
		fmt.Fprint(h, p.scale.Residue, p.scale.Real, p.negative)
	}
	return string(h.Sum(nil))
}
