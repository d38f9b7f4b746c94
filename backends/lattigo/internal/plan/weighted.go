package plan

import (
	"context"
	"fmt"
	"slices"

	"fhelab/backends/lattigo/internal/graph"
	"fhelab/backends/lattigo/internal/limb"
	"fhelab/internal/tape"
)

// weightedSum returns the sum of ciphertexts times plaintexts, or nil if there are none.
func (l *lowering) weightedSum(terms []term, level, degree int) []poly {
	if len(terms) == 0 {
		return nil
	}
	operands, extended := make([][]poly, degree+1), false
	for k := range operands {
		for _, t := range terms {
			operands[k] = append(operands[k], l.operand(t.value, k, level))
		}
		extended = extended || slices.ContainsFunc(operands[k], poly.extended)
	}
	limbs := make([][][]graph.Ref, degree+1) // by polynomial, term and prime
	for k := range operands {
		for j, x := range operands[k] {
			switch {
			case !extended || x.extended():
			case k < len(l.value(terms[j].value).polys):
				x = l.raised(terms[j].value, k, x)
			default:
				x.p = make([]graph.Ref, len(l.p))
			}
			limbs[k] = append(limbs[k], x.limbs(level))
		}
	}
	primes := l.basis(level, extended)
	weights, bases := l.weights(terms, primes), l.bases(terms)
	out := make([][]graph.Ref, degree+2)
	for i, m := range primes {
		for k := 0; k <= degree; k += 2 { // a third polynomial pairs with itself
			var in []graph.Ref
			for j := range terms {
				in = append(in, limbs[k][j][i], limbs[min(k+1, degree)][j][i])
			}
			pair := l.row(batchKey{bases, m, level}, in, weights, i)
			out[k], out[k+1] = append(out[k], pair[0]), append(out[k+1], pair[1])
		}
	}
	polys := make([]poly, degree+1)
	for k := range polys {
		polys[k] = newPoly(out[k], level)
	}
	return polys
}

// weights returns the resource that holds the terms' plaintexts, as a *limb.Weights for each prime.
func (l *lowering) weights(terms []term, primes []*limb.Modulus) *resource {
	session, slots := l.Session, l.Client.Params.Slots
	plaintexts := make([]plaintext, len(terms))
	for j, t := range terms {
		plaintexts[j] = t.weight
	}
	name := fmt.Sprint("weights ", fingerprint(plaintexts...), len(primes), primes[len(primes)-1].Q)
	return l.need(name, resource{phase: Plaintexts, bytes: int64(8 * slots * len(terms) * len(primes)),
		make: func(ctx context.Context, _ func(int, int)) (any, error) {
			weights := make([]*limb.Weights, len(primes))
			for i := range weights {
				weights[i] = limb.NewWeights(len(plaintexts), slots)
			}
			var transformed limb.Limb
			for j, p := range plaintexts {
				encoded, err := session.encode(p)
				if err != nil {
					return nil, err
				}
				if err := ctx.Err(); err != nil {
					return nil, err
				}
				for i, m := range primes {
					transformed = encoded.Transform(m, transformed)
					weights[i].Set(j, transformed)
				}
			}
			return weights, nil
		}})
}

// bases names the ciphertexts of which the terms are rotations. Sums with the same
// bases cannot depend on each other, and most likely read the same limbs.
func (l *lowering) bases(terms []term) string {
	var bases []tape.Value
	for _, t := range terms {
		if e := &l.recorded.Entries[t.value]; e.Op == tape.Rotate {
			bases = append(bases, l.facts[e.A].source)
		} else {
			bases = append(bases, t.value)
		}
	}
	slices.Sort(bases)
	return fmt.Sprint(slices.Compact(bases))
}

// batch is one task that computes several weighted sums on one prime, so that
// their operands are fetched once.
type batch struct {
	task *graph.Task
	rows []batchRow
}

type batchRow struct {
	terms   int
	weights *resource
	prime   int
}

type batchKey struct {
	bases   string
	modulus *limb.Modulus
	level   int
}

// batchRows is small enough to leave tasks for several cores.
const batchRows = 8

// row adds a weighted sum of pairs of limbs to a batch, and returns its pair.
func (l *lowering) row(key batchKey, in []graph.Ref, weights *resource, prime int) []graph.Ref {
	b := l.batches[key]
	if b == nil || len(b.rows) == batchRows {
		b = &batch{}
		b.task = l.graph.Add(int32(l.current), func(c *graph.Call) error {
			rows, in := make([]limb.Row, len(b.rows)), c.In
			for r, row := range b.rows {
				rows[r] = limb.Row{Out: limb.Pair(c.Out[2*r:]), In: in[:2*row.terms], Weights: row.weights.value.([]*limb.Weights)[row.prime]}
				in = in[2*row.terms:]
			}
			key.modulus.Weigh(rows)
			return nil
		})
		l.batches[key] = b
	}
	b.rows = append(b.rows, batchRow{len(in) / 2, weights, prime})
	return l.graph.Extend(b.task, in, 2)
}
