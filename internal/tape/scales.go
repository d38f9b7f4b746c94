package tape

import (
	"math"
	"math/big"
	"slices"

	"github.com/tuneinsight/lattigo/v6/ring"

	"fhelab/internal/rlwekit"
)

// Scaling is the exact scale of an entry, and how it is reached.
type Scaling struct {
	Scale rlwekit.Scale
	// Factor is the scale of the multiplier of MulPlain, and the gain of
	// Bootstrap. Unless it is the zero value, it is also the scalar by which a Drop
	// multiplies before it divides by the last prime that it sheds, and the one by
	// which a BGV Add or Sub multiplies its operand Corrected.
	Factor    rlwekit.Scale
	Corrected Value
}

// Scales chooses the scales of inputs and multipliers so that the operands of
// every sum agree exactly.
//
// A rescale divides by a prime and not by a power of two (under BGV: not by 1), so
// ciphertexts with different histories differ in scale. The logarithm of a scale
// is linear in those of the primes and of the free choices, and each sum is one
// linear equation.
func (t *Tape) Scales() ([]Scaling, error) {
	if t.Params.Scheme == rlwekit.BFV {
		return t.invariantScales(), nil
	}
	if t.Params.Scheme == rlwekit.CKKS {
		return t.solve(false).realScales()
	}
	// Elimination over the integers can miss a solution. One scale for each level
	// is then the likely one, though it makes every level drop a modulus switch.
	scales, corrections := t.solve(false).residueScales()
	if corrections > 0 {
		if uniform, fewer := t.solve(true).residueScales(); fewer < corrections {
			return uniform, nil
		}
	}
	return scales, nil
}

// invariantScales gives each BFV ciphertext the scale -Q mod t of its level, which
// products and modulus switches both preserve.
func (t *Tape) invariantScales() []Scaling {
	modulus := new(big.Int).SetUint64(t.Params.T)
	byLevel, scale := make([]uint64, len(t.Params.Q)), big.NewInt(-1)
	for l, q := range t.Params.Q {
		byLevel[l] = scale.Mod(scale.Mul(scale, new(big.Int).SetUint64(q)), modulus).Uint64()
	}
	out := make([]Scaling, len(t.Entries))
	for i, e := range t.Entries {
		out[i].Scale.Residue = byLevel[e.Level]
		if e.Op == MulPlain {
			out[i].Factor.Residue = 1
		}
	}
	return out
}

type scaler struct {
	*Tape
	system
	forms       []form // the logarithm of each exact scale over its nominal one
	corrections map[Value]correction
}

// correction is a scalar on one operand of a BGV sum that nothing earlier could match.
type correction struct {
	operand Value
	factor  form
}

// solve states the equations. If uniform, it adds that the factors of products and
// the results of rescales have one scale at each level, as far as they can.
func (t *Tape) solve(uniform bool) *scaler {
	s := &scaler{Tape: t, forms: make([]form, len(t.Entries)), corrections: map[Value]correction{}}
	s.integral = t.Params.Scheme == rlwekit.BGV
	primes, usual := make([]form, len(t.Params.Q)), make([]form, len(t.Params.Q))
	for l := range primes { // unknown l is the logarithm of prime l
		primes[l] = s.fresh(fixed)
	}
	for l := len(primes) - 1; l > 0; l-- {
		usual[l-1] = usual[l].plus(1, usual[l]).plus(-1, primes[l])
	}
	settle := func(v Value) {
		if uniform {
			s.zero(s.forms[v].plus(-1, usual[s.Entries[v].Level]), costly)
		}
	}
	loudness := make([]float64, len(s.Entries)) // a rough count of the products since the last rescale
	for i := range s.Entries {
		e, v := &s.Entries[i], Value(i)
		if e.A == None {
			s.forms[v] = s.fresh(free)
			settle(v)
			continue
		}
		f := s.resolve(s.forms[e.A])
		loudness[v] = loudness[e.A]
		switch e.Op {
		case Add, Sub:
			loudness[v] = max(loudness[e.A], loudness[e.B])
			if gap := f.plus(-1, s.forms[e.B]); !s.zero(gap, costly) && s.integral {
				if loudness[e.A] < loudness[e.B] {
					f, s.corrections[v] = s.forms[e.B], correction{e.A, form{}.plus(-1, gap)}
				} else {
					s.corrections[v] = correction{e.B, gap}
				}
			}
		case Mul:
			settle(e.A)
			settle(e.B)
			f, loudness[v] = f.plus(1, s.forms[e.B]), loudness[e.A]+loudness[e.B]+1
		case MulPlain:
			switch {
			case e.Rigid:
			case s.integral && e.Plain.Constant:
				f, loudness[v] = f.plus(1, s.fresh(noisy)), loudness[v]+0.5
			default:
				f, loudness[v] = s.fresh(free), loudness[v]+0.7
			}
		case Bootstrap:
			f = s.fresh(free)
		case Rescale:
			f, loudness[v] = f.plus(-1, primes[e.Level+1]), 0
		case Drop:
			if e.Level < s.Entries[e.A].Level {
				f = f.plus(1, s.fresh(costly))
			}
		}
		if s.forms[v] = f; e.Op == Rescale {
			settle(v)
		}
	}
	return s
}

func (s *scaler) residueScales() (out []Scaling, corrections int) {
	t := s.Params.T
	barrett := ring.GenBRedConstant(t)
	mul := func(a, b uint64) uint64 { return ring.BRed(a, b, t, barrett) }
	div := func(a, b uint64) uint64 { return mul(a, ring.ModExp(b, t-2, t)) }
	value := func(f form) uint64 {
		x := uint64(1)
		for _, m := range s.resolve(f) {
			if int(m.id) < len(s.Params.Q) {
				x = mul(x, ring.ModExp(s.Params.Q[m.id]%t, rlwekit.Residue(int64(m.factor), t-1), t))
			}
		}
		return x
	}
	out = make([]Scaling, len(s.Entries))
	for i, e := range s.Entries {
		scale := value(s.forms[i])
		out[i].Scale.Residue = scale
		switch e.Op {
		case MulPlain:
			out[i].Factor.Residue = div(scale, out[e.A].Scale.Residue)
		case Drop:
			if before := out[e.A].Scale.Residue; scale != before {
				out[i].Factor.Residue = div(mul(scale, s.Params.Q[e.Level+1]%t), before)
			}
		}
		if c, ok := s.corrections[Value(i)]; ok && value(c.factor) != 1 {
			out[i].Corrected, out[i].Factor.Residue = c.operand, value(c.factor)
			corrections++
		}
	}
	return out, corrections
}

// Bounds on the logarithm of an exact CKKS scale over its nominal one.
const (
	notableDrift = 0.1
	maxDrift     = 2 * math.Ln2
)

func (s *scaler) realScales() ([]Scaling, error) {
	excess := make([]float64, len(s.Params.Q))
	for l, q := range s.Params.Q {
		power := uint64(1) << int(nominalBits(q))
		excess[l] = math.Log1p(float64(int64(q-power)) / float64(power))
	}
	value := func(f form) (x float64) {
		for _, m := range s.resolve(f) {
			if int(m.id) < len(excess) {
				x += m.factor * excess[m.id]
			}
		}
		return x
	}
	// Each squaring doubles a deviation, so choices that are still open go to the
	// deepest values: the shallower ones then deviate less and less.
	for i := range slices.Backward(s.Entries) {
		if s.Entries[i].Op == Rescale {
			s.zero(s.forms[i], free)
		}
	}
	for i := range s.Entries {
		if s.Entries[i].Op == Rescale && math.Abs(value(s.forms[i])) > notableDrift {
			s.zero(s.forms[i], costly)
		}
	}

	// Only the choices are read from the solution. All else is computed forward, and checked.
	out, drift := make([]Scaling, len(s.Entries)), make([]float64, len(s.Entries))
	unseen := math.Exp2(float64(6 - min(s.Params.LogScale, 52))) // below the noise of a rescale
	for i := range s.Entries {
		e := &s.Entries[i]
		if e.A != None {
			drift[i] = drift[e.A]
		}
		switch e.Op {
		case Encrypt, Trivial:
			drift[i] = value(s.forms[i])
		case Add, Sub:
			if gap := math.Abs(drift[e.A] - drift[e.B]); gap > unseen {
				return nil, s.Errorf(Value(i), "the exact scales of the operands differ by %.2g of their size, and nothing before them can make up for it: "+
					"bring one operand to this level by a scale adjustment and a rescale", gap)
			}
		case Mul:
			drift[i] += drift[e.B]
		case Rescale:
			drift[i] -= excess[e.Level+1]
		case MulPlain, Bootstrap:
			if e.Op == Bootstrap || !e.Rigid {
				drift[i] = value(s.forms[i])
			}
			out[i].Factor.Real = math.Exp2(e.LogScale-s.Entries[e.A].LogScale) * math.Exp(drift[i]-drift[e.A])
		case Drop:
			if change := value(s.forms[i].plus(-1, s.forms[e.A])); math.Abs(change) > 1e-15 {
				drift[i] += change
				out[i].Factor.Real = float64(s.Params.Q[e.Level+1]) * math.Exp(change)
			}
		}
		if math.Abs(drift[i]) > maxDrift*max(1, e.LogScale/float64(s.Params.LogScale)) {
			return nil, s.Errorf(Value(i), "the scale has drifted to 2^%.1f from its nominal 2^%g: choose primes nearer to powers of two",
				e.LogScale+drift[i]/math.Ln2, e.LogScale)
		}
		out[i].Scale.Real = math.Exp2(e.LogScale) * math.Exp(drift[i])
	}
	return out, nil
}
