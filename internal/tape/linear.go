package tape

import (
	"math"
	"slices"
)

// form is a linear combination of unknowns, in rising order of id.
type form []monomial

type monomial struct {
	id     int32
	factor float64
}

// plus returns f + k*g.
func (f form) plus(k float64, g form) form {
	out := make(form, 0, len(f)+len(g))
	for len(f) > 0 || len(g) > 0 {
		switch {
		case len(g) == 0 || len(f) > 0 && f[0].id < g[0].id:
			out, f = append(out, f[0]), f[1:]
		case len(f) == 0 || g[0].id < f[0].id:
			out, g = append(out, monomial{g[0].id, k * g[0].factor}), g[1:]
		default:
			if sum := f[0].factor + k*g[0].factor; math.Abs(sum) > 1e-14*math.Abs(f[0].factor) {
				out = append(out, monomial{f[0].id, sum})
			}
			f, g = f[1:], g[1:]
		}
	}
	return out
}

func (f form) divisibleBy(k float64) bool {
	return math.Abs(k) == 1 || !slices.ContainsFunc(f, func(m monomial) bool { return math.Mod(m.factor, k) != 0 })
}

// price says what it costs to give an unknown any value but zero.
type price uint8

const (
	free   price = iota // an encoding happens anyway
	noisy               // a product with a scalar, for which the program has room
	costly              // a product and a rescale in place of a plain drop
	fixed               // a given constant
)

// system solves linear equations as they come, by Gaussian elimination. An unknown
// that no equation pins is zero.
type system struct {
	integral bool // solutions must keep integer factors
	unknowns []unknown
}

type unknown struct {
	price    price
	pinned   bool
	solution form
}

func (s *system) fresh(p price) form {
	s.unknowns = append(s.unknowns, unknown{price: p})
	return form{{int32(len(s.unknowns) - 1), 1}}
}

// resolve returns f in terms of unpinned unknowns.
func (s *system) resolve(f form) form {
	out := f
	for _, m := range f {
		if u := &s.unknowns[m.id]; u.pinned {
			u.solution = s.resolve(u.solution)
			out = out.plus(-1, form{m}).plus(m.factor, u.solution)
		}
	}
	return out
}

// zero makes f zero by pinning the newest of its cheapest unknowns, up to a price,
// and reports whether it could.
func (s *system) zero(f form, limit price) bool {
	f = s.resolve(f)
	best := -1
	for i, m := range f {
		if p := s.unknowns[m.id].price; p <= limit && (!s.integral || f.divisibleBy(m.factor)) {
			best, limit = i, p
		}
	}
	if best < 0 {
		return len(f) == 0
	}
	u := &s.unknowns[f[best].id]
	u.pinned, u.solution = true, f.plus(-1, f[best:best+1])
	for i := range u.solution {
		u.solution[i].factor /= -f[best].factor
	}
	return true
}
