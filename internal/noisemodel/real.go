package noisemodel

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"fhelab/compiler/dialect/lwe"
	"fhelab/internal/rlweparams"
)

// The error of CKKS depends on the values, and errors that share a source cancel or pile up: Newton's
// iteration damps them, a square doubles them. So they are simulated. Each source draws seeded
// Gaussian errors for every slot, several times over, and these lanes go through the ops beside the
// values of a sample run.

// Source is where an error comes from.
type Source int

// The sources.
const (
	Encryption Source = iota
	Rounding
	Switching     // a key switch at the default scale
	SwitchingHigh // one at a higher scale
	Encoding
	Bootstrapping
	Sources
)

const poolSize = 1 << 13

var gaussians = sync.OnceValue(func() *[poolSize]float64 {
	random, pool := rand.New(rand.NewPCG(1, 2)), new([poolSize]float64)
	for i := range pool {
		pool[i] = random.NormFloat64()
	}
	return pool
})

// simulation holds the lanes of each live step, one after another in a slice; nil is no error.
type simulation struct {
	*Trace
	lanes int
	// deviation gives the size in one slot of the error that a source adds to a step, in a
	// polynomial at a scale, or 0 to leave the source out.
	deviation func(source Source, s *Step, logScale int) float64
	// secondOrder is the factor by which two errors' product counts.
	secondOrder float64

	errors [][]float64
	spare  [][]float64
	random *rand.Rand
}

func (m *simulation) copyOf(from []float64) (lanes []float64) {
	if last := len(m.spare) - 1; last >= 0 {
		lanes, m.spare = m.spare[last], m.spare[:last]
	} else {
		lanes = make([]float64, m.lanes*m.Slots)
	}
	clear(lanes[copy(lanes, from):])
	return lanes
}

// draw adds errors of a size, times each slot's weight if there are any. With alike, all slots get
// the same error, as they do from a rounded constant.
func (m *simulation) draw(lanes []float64, size float64, weights []float64, alike bool) []float64 {
	if size == 0 {
		return lanes
	}
	if lanes == nil {
		lanes = m.copyOf(nil)
	}
	pool := gaussians()
	for lane := range slices.Chunk(lanes, m.Slots) {
		at, stride := m.random.IntN(len(pool)), 2*m.random.IntN(poolSize/2)+1
		if alike {
			stride = 0
		}
		if weights == nil {
			for j := range lane {
				lane[j] += size * pool[uint(at+j*stride)%poolSize]
			}
		}
		for j, w := range weights {
			lane[j] += w * size * pool[uint(at+j*stride)%poolSize]
		}
	}
	return lanes
}

// take gives an operand's lanes, to be changed.
func (m *simulation) take(i, operand int) []float64 {
	lanes := m.errors[operand]
	if s := &m.Steps[i]; lanes == nil || m.Steps[operand].lastUse == i && s.A != s.B {
		m.errors[operand] = nil
		return lanes
	}
	return m.copyOf(lanes)
}

func (m *simulation) weigh(lanes, weights []float64) {
	for lane := range slices.Chunk(lanes, m.Slots) {
		for j, w := range weights[:len(lane)] {
			lane[j] *= w
		}
	}
}

func (m *simulation) step(i int) []float64 {
	s := &m.Steps[i]
	var out, b []float64
	if s.A != None {
		out = m.take(i, s.A)
	}
	if s.B != None {
		if b = m.errors[s.B]; b != nil && out == nil {
			out = m.copyOf(nil)
		}
	}
	add := func(source Source) { out = m.draw(out, m.deviation(source, s, s.LogScale), nil, false) }
	encode := func(logScale int, weights []float64) {
		size, alike := m.deviation(Encoding, s, logScale), s.Plain.IsConstant()
		if alike { // only one coefficient is rounded
			size /= math.Sqrt(2 * float64(m.Slots))
		}
		out = m.draw(out, size, weights, alike)
	}
	switch s.Kind {
	case lwe.Encrypt:
		add(Encryption)
		encode(s.LogScale, nil)
	case lwe.Trivial, lwe.AddPlain, lwe.SubPlain:
		encode(s.LogScale, nil)
	case lwe.Add:
		for j, e := range b {
			out[j] += e
		}
	case lwe.Sub:
		for j, e := range b {
			out[j] -= e
		}
	case lwe.Negate:
		for j := range out {
			out[j] = -out[j]
		}
	case lwe.Mul:
		if b == nil {
			m.weigh(out, s.right)
		}
		for j, e := range b {
			slot := j & (m.Slots - 1)
			out[j] = out[j]*(s.right[slot]+m.secondOrder*e) + s.left[slot]*e
		}
	case lwe.MulPlain:
		if m.weigh(out, s.Plain.Reals); !s.Plain.IsScalar() {
			encode(s.Plain.Factor, s.left)
		}
	case lwe.Rotate, lwe.Relinearize:
		if unturned := out; s.Kind == lwe.Rotate && out != nil {
			out = m.copyOf(nil)
			for at := 0; at < len(out); at += m.Slots {
				copy(out[at+copy(out[at:], unturned[at+s.Shift:at+m.Slots]):], unturned[at:at+s.Shift])
			}
			m.spare = append(m.spare, unturned)
		}
		add(Switching)
		add(SwitchingHigh)
	case lwe.Bootstrap:
		add(Bootstrapping)
		add(Rounding)
	case lwe.Rescale, lwe.Drop: // an engine may make a drop a product and a rescale, to reach a scale
		add(Rounding)
	}
	return out
}

func (m *simulation) run(ctx context.Context, visit func(i int, lanes []float64)) {
	m.errors, m.random = make([][]float64, len(m.Steps)), rand.New(rand.NewPCG(3, 4))
	for i := range m.Steps {
		if err := ctx.Err(); err != nil {
			panic(err)
		}
		if m.errors[i] = m.step(i); visit != nil {
			visit(i, m.errors[i])
		}
		for _, done := range [...]int{m.Steps[i].A, m.Steps[i].B, i} {
			if done != None && m.Steps[done].lastUse <= i && m.errors[done] != nil {
				m.spare, m.errors[done] = append(m.spare, m.errors[done]), nil
			}
		}
	}
}

// deviationAt is the root mean square of a slot's lanes.
func (m *simulation) deviationAt(lanes []float64, slot int) (power float64) {
	for at := slot; at < len(lanes); at += m.Slots {
		power += lanes[at] * lanes[at]
	}
	return math.Sqrt(power / float64(m.lanes))
}

// lanesFor takes more lanes as long as they hold no more than so many slots in all steps.
func (t *Trace) lanesFor(least, most, slots int) int {
	return min(max(slots/(len(t.Steps)*t.Slots+1), least), most)
}

// unitDeviation is the error of a slot for each unit of deviation in the coefficients. A repeated
// vector is decoded from 2n coefficients, and half of their power lands in the imaginary part,
// except for the rounding of a real vector's own coefficients.
func (t *Trace) unitDeviation(source Source) float64 {
	if source == Encoding {
		return math.Sqrt(2 * float64(t.Slots) / 12)
	}
	return math.Sqrt(float64(t.Slots))
}

// BootstrapDeviation is the deviation of a bootstrap's error, given the bits by which the first prime exceeds the scale.
func BootstrapDeviation(logN, slots int, spareBits float64) float64 {
	return rlweparams.NewBootstrap(logN, slots).SlotError() * math.Exp2(spareBits) / 1.6
}

// Errors bounds log2 of the largest slot error of each step.
func (t *Trace) Errors(ctx context.Context, p *lwe.Params) []float64 {
	r := RingOf(p)
	switching := r.Switching()
	m := &simulation{Trace: t, lanes: t.lanesFor(12, 64, 1<<19), secondOrder: math.Sqrt(r.n() / float64(t.Slots))}
	m.deviation = func(source Source, s *Step, logScale int) float64 {
		size := [Sources]float64{Encryption: r.Fresh(), Rounding: r.Rounding(), Switching: switching[s.Level], Encoding: 1}[source]
		if source == Bootstrapping {
			spare, value := r.Levels[0][0]-float64(p.LogScale), s.Range.Magnitude()
			angle := 2 * math.Pi * value / math.Exp2(spare) // the circuit takes its sine for it
			return BootstrapDeviation(p.LogN, t.Slots, spare) + value*angle*angle/6/4
		} else if source == Rounding && s.Kind == lwe.Rescale && s.Size > 2 {
			size *= math.Sqrt(2 * density * r.n())
		}
		return math.Ldexp(size*t.unitDeviation(source), -logScale)
	}
	// In a full ciphertext a slot's error is a product of two Gaussians, which passes 10 deviations once
	// in 10^6, and there are many slots. In a vector that is repeated it is the mean of several such
	// products, and nearer a Gaussian.
	const float64Error = 0x1p-48
	deviations := 7 + (3+math.Log2(float64(t.Slots))/4)*math.Sqrt(2*float64(t.Slots)/r.n())
	bits := make([]float64, len(t.Steps))
	m.run(ctx, func(i int, lanes []float64) {
		largest := 0.0
		for slot := range min(t.Slots, len(lanes)) {
			largest = max(largest, m.deviationAt(lanes, slot))
		}
		resolution := math.Ldexp(2, -t.Steps[i].LogScale) + float64Error*t.Steps[i].Range.Magnitude()
		if bits[i] = math.Log2(deviations*largest + resolution); math.IsNaN(bits[i]) {
			bits[i] = math.Inf(1)
		}
	})
	return bits
}

// Gains gives, for each result and source, the deviation of its worst slot, if that source alone
// had a deviation of 1 in each coefficient and the default scale were 1. For SwitchingHigh the square
// of that scale counts, and for Bootstrapping the deviation is that in each slot.
func (t *Trace) Gains(ctx context.Context, logScale int) [][Sources]float64 {
	gains, count := make([][Sources]float64, len(t.Results)), 1<<16
	for _, r := range t.Results {
		count = min(count, len(r.slots))
	}
	m := &simulation{Trace: t, lanes: t.lanesFor((count+15)/count, 16, 1<<16)}
	for wanted := range Sources {
		m.deviation = func(source Source, s *Step, scale int) float64 {
			if source != wanted || (scale > logScale) != (source == SwitchingHigh) {
				return 0
			} else if source == Bootstrapping {
				return 1
			}
			return t.unitDeviation(source)
		}
		m.run(ctx, nil)
		for k, r := range t.Results {
			for _, at := range r.slots {
				gains[k][wanted] = max(gains[k][wanted], m.deviationAt(m.errors[at.step], at.slot))
			}
			// The largest of many estimates from few lanes lies well above the truth.
			gains[k][wanted] /= 1 + math.Sqrt(math.Log(float64(len(r.slots)))/float64(m.lanes))/2
		}
	}
	return gains
}

// Magnitudes bounds the absolute values of each step, for arguments up to a factor larger in any
// slot than this run's largest.
func (t *Trace) Magnitudes(factor float64) []float64 {
	bounds, largest := make([][]float64, len(t.Steps)), make([]float64, len(t.Steps))
	m := &simulation{Trace: t, lanes: 1, errors: bounds}
	for i := range t.Steps {
		s := &t.Steps[i]
		var out, other []float64
		if s.A == None {
			out = m.copyOf(nil)
		} else {
			out = m.take(i, s.A)
		}
		if s.B != None {
			other = bounds[s.B]
		} else if s.Plain != nil {
			other = s.Plain.Reals
		}
		top := 0.0
		switch out := out[:len(other)]; s.Kind {
		case lwe.Encrypt:
			top = factor * s.Range.Magnitude()
			for j := range out {
				out[j] = top
			}
		case lwe.Mul, lwe.MulPlain:
			for j, x := range other {
				if out[j] *= math.Abs(x); out[j] > top {
					out[j] = min(out[j], 1e150) // so that no product is infinite
					top = out[j]
				}
			}
		case lwe.Trivial, lwe.Add, lwe.Sub, lwe.AddPlain, lwe.SubPlain:
			for j, x := range other {
				if out[j] += math.Abs(x); out[j] > top {
					top = out[j]
				}
			}
		default:
			top = largest[s.A]
		}
		if s.Kind == lwe.Rotate {
			out = slices.Concat(out[s.Shift:], out[:s.Shift])
		}
		if bounds[i], largest[i] = out, top; s.B != None && t.Steps[s.B].lastUse == i {
			m.spare, bounds[s.B] = append(m.spare, bounds[s.B]), nil
		}
	}
	return largest
}
