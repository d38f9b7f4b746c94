package params

import (
	"cmp"
	"math"
	"slices"

	"fhelab/compiler/diag"
	"fhelab/internal/noisemodel"
)

// sources has a figure for each source of CKKS errors.
type sources = [noisemodel.Sources]float64

// result is a result of a function in one sample run, which is to be precise for its own size.
type result struct {
	step  *noisemodel.Step
	size  float64
	gains sources
}

const (
	// deviations is how far out the worst slot's error is taken to lie.
	deviations = 4
	// leastShare is the size that a result counts as at least, as a share of the largest result or
	// of 1, so that one which vanishes, as a residual does, asks for nothing impossible.
	leastShare = 0x1p-10
)

// findResults works out how each result gains from each source, in the samples that there is time for.
func (s *realSearch) findResults() {
	work := 0
	for k, t := range s.traces {
		sameFunction := func(other *noisemodel.Trace) bool { return other.Func == t.Func }
		first := slices.IndexFunc(s.traces, sameFunction) == k
		if work > 1<<12 && !first {
			continue
		}
		work += len(t.Steps) * (t.Slots + 8)
		largest, overall := make([]float64, len(t.Results)), 0.0
		for _, other := range s.traces {
			for i := 0; sameFunction(other) && i < min(len(largest), len(other.Results)); i++ {
				largest[i], overall = max(largest[i], other.Results[i].Size), max(overall, other.Results[i].Size)
			}
		}
		for i, gains := range t.Gains(s, provisionalScale) {
			r := result{t.Maker(t.Results[i]), largest[i], gains}
			switch own := t.Results[i].Size; { // a first sample with small results is held to a size nearer the others'
			case overall == 0: // a product of zeros has no gain, but still the product of their noises
				r.size, r.gains[noisemodel.Encryption] = 1, max(gains[noisemodel.Encryption], 1)
			case first && s.Args != nil: // large arguments may cancel, as the made-up ones do not
				r.size = max(own, min(largest[i]/8, 1))
			case first:
				r.size = max(own, largest[i]/8)
			}
			r.size = max(r.size, leastShare*min(overall, 1))
			s.results = append(s.results, r)
		}
	}
	if s.results == nil { // all are public, but may be returned as ciphertexts
		s.results = []result{{&noisemodel.Step{Op: s.functions[0]}, 1, sources{noisemodel.Encryption: 1}}}
	}
}

// noises gives the size of each source under a ring and a scale.
func (s *realSearch) noises(ring noisemodel.Ring, logScale int) sources {
	unit, switching := math.Exp2(-float64(logScale)), slices.Max(ring.Switching())
	return sources{noisemodel.Encryption: ring.Fresh() * unit, noisemodel.Rounding: ring.Rounding() * unit,
		noisemodel.Switching: switching * unit, noisemodel.SwitchingHigh: switching * unit * unit, noisemodel.Encoding: unit,
		noisemodel.Bootstrapping: noisemodel.BootstrapDeviation(ring.LogN, s.slots, ring.Levels[0][0]-float64(logScale))}
}

func (r result) error(noises sources) float64 {
	power := 0.0
	for source, size := range noises {
		power += size * r.gains[source] * size * r.gains[source]
	}
	return deviations * math.Sqrt(power)
}

// precision gives -log2 of the largest error of any result, as a share of its size.
func (s *realSearch) precision(noises sources) float64 {
	share := 0x1p-52
	for _, r := range s.results {
		share = max(share, r.error(noises)/r.size)
	}
	return -math.Log2(share)
}

// checkPrecision says if the results fall short. It refuses one that drowns in its error, unless both are
// as small as the error of a result of size 1 may be.
func (s *realSearch) checkPrecision(ring noisemodel.Ring, logScale int) error {
	noises, wanted := s.noises(ring, logScale), cmp.Or(s.realOptions.Precision, leastPrecision)
	for _, r := range s.results {
		if err := r.error(noises); !(err < max(r.size/2, math.Exp2(-leastPrecision))) {
			hint := "the program magnifies small errors too much; shorten it, or scale its values to about 1"
			if s.given != nil || s.realOptions.ScalingBits != 0 || s.LogN != 0 {
				hint = "take a larger scale, or leave the parameters to --generate-param-ckks"
			}
			return r.step.Errorf("gives a result of size %.3g, which drowns in errors of about %.2g at the scale 2^%d", r.size, err, logScale).WithHint("%s", hint)
		}
	}
	if precision := s.precision(noises); precision < float64(wanted)-1 {
		diag.Noticef(s, "the results may be good to only %.0f bits of their size, not %d", max(precision, 0), wanted)
	}
	return nil
}
