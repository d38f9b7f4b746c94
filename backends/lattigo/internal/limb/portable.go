package limb

import (
	"math/bits"

	"github.com/tuneinsight/lattigo/v6/ring"
)

// quotient returns floor(w * 2^64 / Q), with which mulShoup needs no division.
func (m *Modulus) quotient(w uint64) uint64 {
	quotient, _ := bits.Div64(w, 0, m.Q)
	return quotient
}

// mulShoup returns x*w modulo q, below 2q.
func mulShoup(x, w, quotient, q uint64) uint64 {
	estimate, _ := bits.Mul64(x, quotient)
	return x*w - estimate*q
}

// lower subtracts bound from x if x has reached it.
func lower(x, bound uint64) uint64 { return min(x, x-bound) }

// forwardPortable keeps words below 4q between stages.
func (m *Modulus) forwardPortable(x Limb) {
	q := m.Q
	for d := 1; d < len(x); d *= 2 {
		roots, quotients := m.roots[d:2*d], m.rootQuotients[d:2*d]
		if d <= 4 {
			for p, w := range roots {
				forwardStrided(x[p:], d, w, quotients[p], q)
			}
			continue
		}
		for at := 0; at < len(x); at += 2 * d {
			forwardRun(x[at:], x[at+d:], roots, quotients, q)
		}
	}
	for i, w := range x {
		x[i] = lower(lower(w, 2*q), q)
	}
}

// The butterfly loops stand apart so that each keeps its values in registers.

//go:noinline
func forwardStrided(x Limb, d int, w, quotient, q uint64) {
	for i := d; i < len(x); i += 2 * d {
		u, v := lower(x[i-d], 2*q), mulShoup(x[i], w, quotient, q)
		x[i-d], x[i] = u+v, u-v+2*q
	}
}

//go:noinline
func forwardRun(left, right, roots, quotients []uint64, q uint64) {
	left, right, quotients = left[:len(roots)], right[:len(roots)], quotients[:len(roots)]
	for p, w := range roots {
		v := mulShoup(right[p], w, quotients[p], q)
		u := lower(left[p], 2*q)
		left[p], right[p] = u+v, u-v+2*q
	}
}

// inversePortable keeps words below 2q between stages.
func (m *Modulus) inversePortable(x Limb, factor uint64) {
	q := m.Q
	for d := len(x) / 2; d >= 1; d /= 2 {
		roots, quotients := m.inverseRoots[d:2*d], m.inverseQuotients[d:2*d]
		if d <= 4 {
			for p, w := range roots {
				inverseStrided(x[p:], d, w, quotients[p], q)
			}
			continue
		}
		for at := 0; at < len(x); at += 2 * d {
			inverseRun(x[at:], x[at+d:], roots, quotients, q)
		}
	}
	quotient := m.quotient(factor)
	for i, w := range x {
		x[i] = lower(mulShoup(w, factor, quotient, q), q)
	}
}

//go:noinline
func inverseStrided(x Limb, d int, w, quotient, q uint64) {
	for i := d; i < len(x); i += 2 * d {
		u, v := x[i-d], x[i]
		x[i-d], x[i] = lower(u+v, 2*q), mulShoup(u-v+2*q, w, quotient, q)
	}
}

//go:noinline
func inverseRun(left, right, roots, quotients []uint64, q uint64) {
	left, right, quotients = left[:len(roots)], right[:len(roots)], quotients[:len(roots)]
	for p, w := range roots {
		u, v := left[p], right[p]
		left[p] = lower(u+v, 2*q)
		right[p] = mulShoup(u-v+2*q, w, quotients[p], q)
	}
}

// wideSums is a block of 128-bit sums of products, reduced only when they could overflow.
type wideSums struct{ high, low [block]uint64 }

func (s *wideSums) add(x, y *[block]uint64) {
	for i := range block {
		high, low := bits.Mul64(x[i], y[i])
		low, carry := bits.Add64(low, s.low[i], 0)
		s.low[i], s.high[i] = low, s.high[i]+high+carry
	}
}

func (s *wideSums) reduce(m *Modulus) {
	q := m.Q
	for i := range block {
		x := mulShoup(s.high[i], m.wrap, m.wrapQuotient, q) + ring.BRedAddLazy(s.low[i], q, m.sub.BRedConstant)
		s.high[i], s.low[i] = 0, lower(lower(x, 2*q), q)
	}
}

func (m *Modulus) dotPortable(out Limb, terms []Term) {
	for at := 0; at < len(out); at += block {
		var sums wideSums
		for i, t := range terms {
			sums.add((*[block]uint64)(t.X[at:]), (*[block]uint64)(t.Y[at&(len(t.Y)-1):]))
			if (i+1)&(m.maxTerms-1) == 0 || i+1 == len(terms) {
				sums.reduce(m)
			}
		}
		copy(out[at:], sums.low[:])
	}
}

func (m *Modulus) weighPortable(row Row) {
	w := row.Weights
	for at := 0; at < m.ring.N; at += block {
		var sums [2]wideSums
		for i := range w.count {
			a, b := w.column(at/columnWords&(w.columns-1), i), w.column((at/columnWords+1)&(w.columns-1), i)
			y := [block]uint64{a[0], a[0], a[2], a[2], a[1], a[1], a[3], a[3], b[0], b[0], b[2], b[2], b[1], b[1], b[3], b[3]}
			for k := range sums {
				sums[k].add((*[block]uint64)(row.In[2*i+k][at:]), &y)
				if (i+1)&(m.maxTerms-1) == 0 || i+1 == w.count {
					sums[k].reduce(m)
				}
			}
		}
		copy(row.Out[0][at:], sums[0].low[:])
		copy(row.Out[1][at:], sums[1].low[:])
	}
}
