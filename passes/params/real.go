package params

import (
	"cmp"
	"math"
	"slices"

	"fhelab/compiler/analysis/ranges"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/ir"
	"fhelab/internal/noisemodel"
	"fhelab/internal/rlweparams"
)

type realOptions struct {
	sharedOptions
	ranges.Assumption
	Precision   int `name:"precision" help:"the results' error is to stay below 2^-precision of their size (0: at least 14, and more where that is cheap)"`
	FirstBits   int `name:"first-mod-bits" help:"bits of the first prime (0: from the ranges)"`
	ScalingBits int `name:"scaling-mod-bits" help:"bits of the scale and of each other prime (0: from the precision)"`
}

// The default precision, in bits: the least, the most that results above 1 are asked for so that
// their absolute error is as small, and the most that is taken where it costs no further prime.
const leastPrecision, largeResultPrecision, freePrecision = 14, 18, 21

// realSearch looks for the scale and primes of CKKS.
type realSearch struct {
	*job
	*load
	realOptions realOptions
	traces      []*noisemodel.Trace
	results     []result
	// peaks holds the largest value to leave room for, by level and by power of the scale.
	peaks map[[2]int]peak
	// slowPrimes lets the scale pass the primes that are fast.
	slowPrimes bool
}

type peak struct {
	bits float64
	step *noisemodel.Step
}

func (o realOptions) choose(j *job) (*choice, error) {
	for _, bits := range []int{o.FirstBits, o.ScalingBits} {
		if bits != 0 && (bits < 18 || bits > 60) || o.Precision < 0 || o.Precision > 50 {
			return nil, diag.Errorf(j.module.Top.Pos, "first-mod-bits and scaling-mod-bits must be from 18 to 60, and precision from 1 to 50")
		}
	}
	if o.Precision != 0 { // for a back end that chooses parameters of its own
		j.module.Top.SetAttr("fhelab.precision", ir.Int(o.Precision))
	}
	if err := o.Record(j.module); err != nil {
		return nil, err
	}
	traces, err := j.record(0, 12)
	if err != nil {
		return nil, err
	}
	s := &realSearch{job: j, realOptions: o, traces: traces, load: loadOf(j, traces), peaks: map[[2]int]peak{}, slowPrimes: o.Precision > 20}
	s.findPeaks()
	s.findResults()
	if j.given != nil {
		return s.fit()
	}
	best := s.search()
	if best == nil {
		return nil, s.explainFailure()
	}
	p := &best.params
	j.explainRing(p, s.load)
	largest := math.Inf(-1)
	for place, at := range s.peaks {
		if place[0] == 0 {
			largest = max(largest, at.bits)
		}
	}
	j.because("range", "room for results up to %.3g, from %s", math.Exp2(largest), j.basis)
	j.because("scale", "keeps the results' error near 2^-%.0f of their size", best.precision)
	if o.ScalingBits != 0 {
		j.reasons = j.reasons[:len(j.reasons)-1]
		j.because("scale", "given by scaling-mod-bits; the results' error is near 2^-%.0f of their size", best.precision)
	}
	j.because("Q", "%s for the results at their scale, and %s near the scale to rescale by", plural(best.counts[0], "prime"), plural(j.facts.Top, "prime"))
	return &best.choice, s.checkPrecision(best.ring, p.LogScale)
}

// findPeaks leaves room for arguments twice the size of the given ones, or for any in the assumed
// interval. A sound bound on that is far too loose for polynomials and iterations, so it counts only
// up to a fixed factor above what the samples reach.
func (s *realSearch) findPeaks() {
	factor, most := 1.0, 128.0
	if s.Args != nil {
		factor, most = 2, 16
	}
	for k, t := range s.traces {
		var bounds []float64
		if k < 2 || len(t.Steps)*t.Slots < 1<<16 {
			bounds = t.Magnitudes(factor)
		}
		for i := range t.Steps {
			step := &t.Steps[i]
			size := max(step.Range.Magnitude(), 0x1p-8)
			room, place := 2*size, [2]int{step.Level, step.LogScale / provisionalScale}
			switch {
			case step.Kind == lwe.Bootstrap: // here room costs precision
				room, place = math.Exp2(rlweparams.BootstrapHeadroom-2)*room, [2]int{0, 1}
			case bounds != nil && s.bootstraps:
				room = max(room, min(bounds[i], 4*size))
			case bounds != nil:
				room = max(room, min(bounds[i], most*size))
			}
			if old, ok := s.peaks[place]; !ok || math.Log2(room) > old.bits {
				s.peaks[place] = peak{math.Log2(room), step}
			}
		}
	}
}

// lowestNeed gives the bits of the lowest level with which every value fits, and the step that needs them.
func (s *realSearch) lowestNeed(logScale int, above func(level int) float64) (need float64, by *noisemodel.Step) {
	for level := range s.facts.Top + 1 {
		for power := range 4 {
			at, ok := s.peaks[[2]int{level, power}]
			if bits := at.bits + 2 + float64(power*logScale) - above(level); ok && (by == nil || bits > need) {
				need, by = bits, at.step
			}
		}
	}
	return need, by
}

// sketch is a candidate whose primes are still only widths.
type sketch struct {
	choice
	ring                  noisemodel.Ring
	cost, bits, precision float64
}

func (s *realSearch) search() *sketch {
	o := s.realOptions
	var closest []*sketch
	for _, logN := range s.rings() {
		wanted, enough := float64(o.Precision), float64(o.Precision)
		if o.Precision == 0 {
			wanted, enough = min(leastPrecision+max(math.Log2(s.traces[0].Size()), 0), largeResultPrecision), freePrecision
		}
		if s.bootstraps && o.Precision == 0 { // no scale makes up for the error of a bootstrap
			alone := sources{noisemodel.Bootstrapping: noisemodel.BootstrapDeviation(logN, s.slots, s.peaks[[2]int{0, 1}].bits+3)}
			wanted = min(wanted, s.precision(alone)-1)
		}
		all := s.sketches(logN)
		closest = append(closest, all...)
		all = slices.DeleteFunc(all, func(c *sketch) bool { return c.precision < wanted && o.ScalingBits == 0 })
		slices.SortStableFunc(all, func(a, b *sketch) int {
			return cmp.Or(cmp.Compare(a.cost, b.cost), cmp.Compare(min(b.precision, enough), min(a.precision, enough)), cmp.Compare(a.bits, b.bits))
		})
		if at := slices.IndexFunc(all, s.realize); at >= 0 {
			return all[at]
		}
	}
	if !s.slowPrimes && !s.bootstraps && s.traces[0].Size() > 0 { // very small values need a very large scale
		s.slowPrimes = true
		return s.search()
	}
	if o.Precision != 0 {
		return nil
	}
	// Nothing is precise enough, as when the results are nearly zero. That is worth one ring more at most.
	if len(closest) > 0 {
		largest := max(closest[0].params.LogN, min(closest[0].params.LogN+1, 16))
		closest = slices.DeleteFunc(closest, func(c *sketch) bool { return c.params.LogN > largest })
	}
	slices.SortStableFunc(closest, func(a, b *sketch) int {
		return cmp.Or(cmp.Compare(math.Round(b.precision/2), math.Round(a.precision/2)), cmp.Compare(a.params.LogN, b.params.LogN), cmp.Compare(a.cost, b.cost))
	})
	if at := slices.IndexFunc(closest, s.realize); at >= 0 {
		return closest[at]
	}
	return nil
}

// sketches lists the candidates that fit a ring.
func (s *realSearch) sketches(logN int) (all []*sketch) {
	o, top := s.realOptions, s.facts.Top
	// There must be enough primes near the scale: about one in 10 of the numbers that are 1 modulo 2N.
	lowest, highest := logN+int(math.Log2(float64(top+1)))+7, rlweparams.FastPrimeBits
	if o.ScalingBits != 0 {
		lowest, highest = o.ScalingBits, o.ScalingBits
	} else if s.slowPrimes {
		highest = 60
	}
	for logScale := lowest; logScale <= highest; logScale++ {
		s.Poll()
		for _, base := range s.bases(logN, logScale) {
			ring := noisemodel.Ring{LogN: logN, Levels: append([][]float64{base}, slices.Repeat([][]float64{{float64(logScale)}}, top)...)}
			counts, logQ := append([]int{len(base)}, slices.Repeat([]int{1}, top)...), ring.LogQ()[top]
			if s.bootstraps && (len(base) > 1 || base[0] > rlweparams.BootstrapMaxFirstBits || logQ > s.roomToBootstrap(logN)) {
				continue
			}
			for _, k := range s.specialCounts(len(base) + top) {
				if k > 0 {
					width := specialBits(ring, k, s.budget(logN)-logQ)
					if ring.P = slices.Repeat([]float64{float64(width)}, k); width == 0 {
						continue
					}
				}
				c := &sketch{choice{lwe.Params{LogN: logN, LogScale: logScale}, counts}, ring, s.cost(logN, counts, k), logQ + noisemodel.Sum(ring.P), s.precision(s.noises(ring, logScale))}
				if logScale > rlweparams.FastPrimeBits {
					c.cost *= 5
				}
				if c.bits <= s.budget(logN) {
					all = append(all, c)
				}
			}
		}
	}
	return all
}

func (s *realSearch) roomToBootstrap(logN int) float64 {
	return float64(rlweparams.NewBootstrap(logN, s.slots).Room()-rlweparams.MaxLogQP(logN)) + s.budget(logN)
}

// bases lists ways to make up the lowest level.
func (s *realSearch) bases(logN, logScale int) (bases [][]float64) {
	need, _ := s.lowestNeed(logScale, func(level int) float64 { return float64(level * logScale) })
	if first := float64(s.realOptions.FirstBits); first != 0 {
		base := []float64{first}
		if _, unrescaled := s.peaks[[2]int{0, 2}]; unrescaled {
			base = append(base, float64(logScale))
		}
		if noisemodel.Sum(base) < need {
			return nil
		}
		return [][]float64{base}
	}
	need = math.Ceil(need + 0.25) // the primes lie a little off their widths
	for count := primesFor(need - 1); count <= primesFor(need-1)+1; count++ {
		var base []float64
		for left := count; left > 0; left-- {
			base = append(base, max(math.Ceil((need-noisemodel.Sum(base))/float64(left)), float64(leastBits(logN))))
		}
		bases = append(bases, base)
	}
	return bases
}

// realize finds a sketch's primes, and reports whether they do what their widths promised.
func (s *realSearch) realize(c *sketch) bool {
	s.Poll()
	p := &c.params
	source := rlweparams.NewPrimes(p.LogN)
	var scaling []uint64
	for range s.facts.Top {
		q, ok := source.Near(p.LogScale)
		if !ok || math.Abs(math.Log2(float64(q))-float64(p.LogScale)) > 0.15 {
			return false
		}
		scaling = append(scaling, q)
	}
	pool := newPool(p.LogN, scaling...)
	p.Q, p.P = nil, nil
	for _, bits := range c.ring.Levels[0] {
		p.Q = append(p.Q, pool.take(int(bits)))
	}
	for _, bits := range c.ring.P {
		p.P = append(p.P, pool.take(int(bits)))
	}
	base := len(p.Q)
	p.Q = append(p.Q, scaling...)
	need, _ := s.lowestNeed(p.LogScale, func(level int) float64 { return rlweparams.LogProduct(scaling[:level]) })
	return need <= p.LogQ(base-1)+0.25 && rlweparams.LogProduct(p.Q, p.P) <= s.budget(p.LogN) &&
		(!s.bootstraps || rlweparams.LogProduct(p.Q) <= s.roomToBootstrap(p.LogN))
}

func (s *realSearch) explainFailure() error {
	o := s.realOptions
	logScale := cmp.Or(o.ScalingBits, 25)
	need, by := s.lowestNeed(logScale, func(level int) float64 { return float64(level * logScale) })
	switch {
	case o.FirstBits != 0 && s.bases(rlweparams.MinLogN, logScale) == nil:
		return by.Errorf("runs out of room: it reaches %.4g, and a first prime of %d bits is too small for that at the scale 2^%d", by.Range.Magnitude(), o.FirstBits, logScale).
			WithHint("raise first-mod-bits or leave it out, or lower scaling-mod-bits")
	case s.bootstraps && need > rlweparams.BootstrapMaxFirstBits:
		return by.Errorf("reaches %.4g, which is too large to bootstrap at the scale 2^%d", by.Range.Magnitude(), logScale).
			WithHint("scale the values down, lower scaling-mod-bits, or raise level-budget so that the program needs no bootstrap")
	}
	best := math.Inf(-1)
	for _, logN := range s.rings() {
		for _, c := range s.sketches(logN) {
			best = max(best, c.precision)
		}
	}
	if o.Precision != 0 && best > 0 && best < float64(o.Precision) {
		return s.functions[0].Errorf("cannot keep %d bits of precision: the most that secure parameters give is %.0f", o.Precision, math.Floor(best)).WithHint("lower precision")
	}
	return s.noRoom(s.traces[0], "give secret-insert-mgmt-ckks a lower level-budget, so that it bootstraps sooner")
}

// fit gives each level one of the user's primes, and the lowest as many more as its values need.
func (s *realSearch) fit() (*choice, error) {
	if err := s.checkGiven(s.traces, s.load); err != nil {
		return nil, err
	}
	p, top := s.given, s.facts.Top
	for _, t := range s.traces {
		for i := range t.Steps {
			if step := &t.Steps[i]; top-step.Level >= len(p.Q) && step.Kind == lwe.Rescale {
				return nil, step.Errorf("runs out of room: the program needs %d primes, and Q has %d", top+1, len(p.Q)).
					WithHint("add primes to Q, or remove the schemeParam attribute")
			}
		}
	}
	if top >= len(p.Q) {
		return nil, s.functions[0].Errorf("starts at level %d, and Q has only %d primes", top, len(p.Q))
	}
	base := 1
	for ; base+top < len(p.Q); base++ {
		need, _ := s.lowestNeed(p.LogScale, func(level int) float64 { return rlweparams.LogProduct(p.Q[base : base+level]) })
		if need <= p.LogQ(base-1) {
			break
		}
	}
	ring := noisemodel.RingOf(p)
	ring.Levels = ring.Levels[:base+top]
	return &choice{*p, append([]int{base}, slices.Repeat([]int{1}, top)...)}, s.checkPrecision(ring, p.LogScale)
}
