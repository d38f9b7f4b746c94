package plan

import (
	"slices"

	"fhelab/backends/lattigo/internal/graph"
	"fhelab/backends/lattigo/internal/limb"
	"fhelab/internal/tape"
)

// decomposition is a polynomial split into digits for a key switch. A digit is the
// polynomial modulo as many primes as there are special ones. It is the costly half
// of a key switch, and all rotations of one ciphertext share it (hoisting).
type decomposition struct {
	source  poly
	digits  []lifted
	reduced map[*limb.Modulus][]graph.Ref
}

func (l *lowering) decompose(x poly, level int) *decomposition {
	d := &decomposition{source: x, reduced: map[*limb.Modulus][]graph.Ref{}}
	for from := 0; from <= level; from += len(l.p) {
		to := min(from+len(l.p), level+1)
		d.digits = append(d.digits, l.lift(x.q[from:to], l.q[from:to]))
	}
	return d
}

// digitsModulo returns every digit modulo one prime.
func (l *lowering) digitsModulo(d *decomposition, m *limb.Modulus) []graph.Ref {
	if d.reduced[m] == nil {
		for _, digit := range d.digits {
			if slices.Contains(digit.moduli, m) {
				d.reduced[m] = append(d.reduced[m], d.source.q[slices.Index(l.q, m)])
			} else {
				d.reduced[m] = append(d.reduced[m], l.reduce(digit, m, 1))
			}
		}
	}
	return d.reduced[m]
}

func (l *lowering) relinearize(v tape.Value, level int) []poly {
	return l.switchKey(l.decompose(l.divided(v, 2), level), relinearization, level, l.cheapest(v, 0), l.cheapest(v, 1))
}

func (l *lowering) rotate(v tape.Value, step, level int) []poly {
	c := l.value(v)
	if c.digits == nil {
		c.digits = l.decompose(l.divided(v, 1), l.of(v).switchLevel)
	}
	return l.switchKey(c.digits, step, level, l.cheapest(v, 0))
}

// switchKey returns, extended, the product of digits and a key plus the addends,
// turned left by step.
func (l *lowering) switchKey(d *decomposition, step, level int, addends ...poly) []poly {
	key := l.key(step, l.keyLevels[step])
	var limbs [2][]graph.Ref
	for i, m := range l.basis(level, true) {
		in := slices.Clone(l.digitsModulo(d, m))
		digits := len(in)
		var factors [2]limb.Limb
		for k, x := range addends {
			ref, factor := graph.Zero, uint64(1)
			if x.extended() {
				ref = x.limbs(level)[i]
			} else if i <= level {
				ref, factor = x.q[i], productMod(m, l.p, skipNone)
			}
			if in = append(in, ref); ref != graph.Zero {
				factors[k] = l.constant(m, factor)
			}
		}
		out := l.task(in, 2, func(c *graph.Call) {
			for k, keyLimbs := range key.value.(switchingKey)[m] {
				terms := c.Terms(keyLimbs[:digits])
				if factors[k] != nil {
					terms = append(terms, limb.Term{X: c.In[digits+k], Y: factors[k]})
				}
				if step == relinearization {
					m.Dot(c.Out[k], terms)
					continue
				}
				m.Dot(c.Scratch, terms)
				limb.Rotate(c.Out[k], c.Scratch, step)
			}
		})
		limbs[0], limbs[1] = append(limbs[0], out[0]), append(limbs[1], out[1])
	}
	return []poly{newPoly(limbs[0], level), newPoly(limbs[1], level)}
}
