package params

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"

	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/loops"
	"fhelab/internal/noisemodel"
	"fhelab/internal/rlweparams"
)

type integerOptions struct {
	sharedOptions
	modelOptions
	PlaintextModulus uint64 `name:"plaintext-modulus" help:"a prime that is 1 modulo four times the vector length (0: the least that holds the widest secret type, up to i32)"`
}

// integerSearch looks for the primes of BGV or BFV.
type integerSearch struct {
	*job
	*load
	t      uint64
	worst  bool
	traces []*noisemodel.Trace
	// byLevel lists each trace's steps, those of the top level first.
	byLevel [][][]int
	noises  [][]noisemodel.Noise
	// margin is kept free at the end, in bits.
	margin float64
	pool   *primePool
}

func (o integerOptions) choose(j *job) (*choice, error) {
	s := &integerSearch{job: j, margin: 0.25}
	var err error
	if s.worst, err = o.apply(j.module); err != nil {
		return nil, err
	}
	if s.t, err = j.plaintextModulus(o.PlaintextModulus); err != nil {
		return nil, err
	}
	if s.traces, err = j.record(s.t, 1); err != nil {
		return nil, err
	}
	s.load = loadOf(j, s.traces)
	if j.given != nil {
		return s.fit()
	}
	for _, t := range s.traces {
		levels := make([][]int, j.facts.Top+1)
		for i := range t.Steps {
			levels[t.Steps[i].Level] = append(levels[t.Steps[i].Level], i)
		}
		s.byLevel, s.noises = append(s.byLevel, levels), append(s.noises, make([]noisemodel.Noise, len(t.Steps)))
	}
	for op := range j.module.Top.Walk() {
		if loop, ok := loops.Of(op); ok && slices.ContainsFunc(op.Results, j.facts.IsSecret) {
			if _, known := loop.Range(); !known {
				s.margin = 10 // for a thousand times the trips of the sample
			}
		}
	}
	for _, logN := range j.rings() {
		if best := s.search(logN); best != nil {
			j.explainRing(&best.params, s.load)
			j.because("Q", "%s for the %.0f bits of noise at the end, and %s that each bring the noise back to a rounding's",
				plural(best.counts[0], "prime"), best.last, plural(j.facts.Top-count(best.counts, 0), "modulus switch"))
			return &best.choice, nil
		}
	}
	return nil, j.noRoom(s.traces[0], "lower the depth or plaintext-modulus, or use --mlir-to-cggi, which bootstraps")
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += map[bool]string{true: "es", false: "s"}[strings.HasSuffix(noun, "ch")]
	}
	return fmt.Sprint(n, " ", noun)
}

func count(list []int, value int) (n int) {
	for _, x := range list {
		if x == value {
			n++
		}
	}
	return n
}

func (j *job) plaintextModulus(option uint64) (uint64, error) {
	order, pos := uint64(max(4*j.slots, 16)), j.module.Top.Pos
	atLeast := func(bound uint64) uint64 {
		t, _ := rlweparams.NewPrimes(bits.Len64(order) - 2).AtLeast(min(bound, 1<<58))
		return t
	}
	if j.given != nil {
		if option != 0 && option != j.given.T {
			return 0, diag.Errorf(pos, "plaintext-modulus is %d, and the module's schemeParam says %d", option, j.given.T).WithHint("give only one")
		}
		option = j.given.T
	} else if option == 0 {
		width := 1
		for op := range j.module.Top.Walk() {
			for _, v := range slices.Concat(op.Operands(), op.Results) {
				if t := v.Type.Stored().Elem(); j.facts.IsSecret(v) && t.IsInt() {
					width = max(width, min(t.Width(), 32))
				}
			}
		}
		j.because("modulus", "the least prime that holds every i%d and gives %d slots", width, j.slots)
		return atLeast(1<<width + 1), nil
	}
	if !rlweparams.IsPrime(option) || option%order != 1 || option >= 1<<59 {
		return 0, diag.Errorf(pos, "the plaintext modulus %d gives no %d slots: it must be a prime below 2^59 that is 1 modulo %d", option, j.slots, order).
			WithHint("the next such prime is %d", atLeast(option))
	}
	j.because("modulus", "given by plaintext-modulus")
	return option, nil
}

// A layout says how a candidate is built.
type layout struct {
	// most is the most primes of each level but the lowest; 0 leaves its modulus switch out.
	most []int
	// slack is how far above a rounding's the noise may stay after a switch, in bits.
	slack   float64
	special int
	// extra is how many more primes the lowest level has than it needs, which makes the digits smaller.
	extra int
}

type candidate struct {
	choice
	layout
	cost, bits float64
	// last is the noise that the lowest level must hold.
	last float64
}

func (c *candidate) beats(other *candidate) bool {
	return c != nil && (other == nil || cmp.Or(cmp.Compare(c.cost, other.cost), cmp.Compare(c.bits, other.bits)) < 0)
}

// search tries a few layouts, and then, level by level, whether fewer primes do better.
func (s *integerSearch) search(logN int) (best *candidate) {
	s.pool = newPool(logN, s.t)
	top := s.facts.Top
	try := func(l layout) {
		if c := s.build(logN, l); c.beats(best) {
			best = c
		}
	}
	vary := func(most []int) {
		for _, special := range s.specialCounts(top + 2) {
			for _, slack := range []float64{0, 1, 3} {
				try(layout{most, slack, special, 0})
				if best == nil {
					try(layout{most, slack, special, 1})
				}
			}
		}
	}
	vary(slices.Repeat([]int{math.MaxInt}, top+1))
	if best == nil && top <= 4 { // small primes are scarce, so switches can take more bits than they save
		vary(make([]int, top+1))
	}
	if best == nil {
		return nil
	}
	for level := 1; level <= top; level++ {
		from := best.layout
		for n := range best.counts[level] {
			from.most = slices.Clone(from.most)
			from.most[level] = n
			try(from)
		}
	}
	vary(best.most)
	return best
}

// build sizes the primes from the top level down, each for the noise that it must take off. The
// noise of key switches depends on all the primes, so it goes round until the sizes hold.
func (s *integerSearch) build(logN int, l layout) *candidate {
	ring := noisemodel.Ring{LogN: logN, Levels: make([][]float64, s.facts.Top+1), P: slices.Repeat([]float64{rlweparams.FastPrimeBits}, l.special)}
	for range 4 {
		s.Poll()
		c := &candidate{layout: l, choice: choice{params: lwe.Params{LogN: logN, T: s.t}, counts: make([]int, len(ring.Levels))}}
		model := noisemodel.NewInteger(ring, s.scheme, s.t, s.slots, s.worst)
		clear(s.pool.used)
		needs, spent := make([]float64, len(ring.Levels)), 0.0
		for level := s.facts.Top; level >= 0; level-- {
			var excess float64
			needs[level], excess = s.follow(model, level)
			var primes []uint64
			if level > 0 {
				primes = s.pool.cover(excess-l.slack, min(primesFor(excess-l.slack), l.most[level]), leastBits(logN))
			} else {
				c.last = s.lowestNeed(ring, needs)
				primes = s.pool.cover(c.last, primesFor(min(c.last, 4000))+l.extra, max(leastBits(logN), bits.Len64(s.t)+1))
			}
			ring.Levels[level], c.counts[level], c.params.Q = bitsOf(primes), len(primes), append(primes, c.params.Q...)
			if spent += noisemodel.Sum(ring.Levels[level]); spent > min(s.budget(logN), 4000) || !(needs[level] < 4000) {
				return nil
			}
		}
		if l.special > 0 {
			width := specialBits(ring, l.special, s.budget(logN)-spent)
			if width == 0 {
				return nil
			}
			for range l.special {
				c.params.P = append(c.params.P, s.pool.take(width))
			}
			ring.P = bitsOf(c.params.P)
		}
		c.cost, c.bits = s.cost(logN, c.counts, l.special), spent+noisemodel.Sum(ring.P)
		if c.bits <= s.budget(logN) && s.room(ring) >= s.margin {
			return c
		}
	}
	return nil
}

// follow works out the noise of one level's steps, and gives the largest, and how much the switch
// to the next level must take off.
func (s *integerSearch) follow(model *noisemodel.Integer, level int) (largest, excess float64) {
	for k, t := range s.traces {
		for _, i := range s.byLevel[k][level] {
			s.noises[k][i] = model.Next(t, i, s.noises[k])
			largest = max(largest, model.Bits(s.noises[k][i]))
		}
		if level == 0 {
			continue
		}
		for _, i := range s.byLevel[k][level-1] {
			if step := &t.Steps[i]; step.Kind == lwe.Rescale {
				excess = max(excess, model.Excess(s.noises[k][step.A]))
			}
		}
	}
	return largest, min(excess, 4000)
}

// lowestNeed gives the bits of the lowest level with which every level holds its noise.
func (s *integerSearch) lowestNeed(ring noisemodel.Ring, needs []float64) (lowest float64) {
	above := 0.0
	for level, need := range needs {
		if level > 0 {
			above += noisemodel.Sum(ring.Levels[level])
		}
		lowest = max(lowest, need+1+s.margin-above)
	}
	return lowest
}

// room is the least that any step has left, in bits.
func (s *integerSearch) room(ring noisemodel.Ring) float64 {
	room, logQ := math.Inf(1), ring.LogQ()
	model := noisemodel.NewInteger(ring, s.scheme, s.t, s.slots, s.worst)
	for _, t := range s.traces {
		for i, bits := range model.All(t) {
			room = min(room, logQ[t.Steps[i].Level]-1-bits)
		}
	}
	return room
}

// fit spreads the user's primes over the levels: one each if that will do, and otherwise with the
// spare ones at the bottom, and as few of the last switches left out as possible.
func (s *integerSearch) fit() (*choice, error) {
	if err := s.checkGiven(s.traces, s.load); err != nil {
		return nil, err
	}
	top, primes := s.facts.Top, bitsOf(s.given.Q)
	var options [][]int
	if len(primes) > top {
		options = append(options, slices.Repeat([]int{1}, top+1))
	}
	for switches := min(top, len(primes)-1); switches >= 0; switches-- {
		options = append(options, slices.Concat([]int{len(primes) - switches}, make([]int, top-switches), slices.Repeat([]int{1}, switches)))
	}
	var best []int
	bestRoom := math.Inf(-1)
	for _, counts := range options {
		ring, rest := noisemodel.Ring{LogN: s.given.LogN, P: bitsOf(s.given.P)}, primes
		for _, n := range counts {
			ring.Levels, rest = append(ring.Levels, rest[:n]), rest[n:]
		}
		if room := s.room(ring); best == nil || bestRoom < 0 && room > bestRoom {
			best, bestRoom = counts, room
		}
	}
	return &choice{*s.given, best}, nil
}
