package approx

import (
	"math"
	"slices"

	"fhelab/passes/internal/chebyshev"
)

// The degrees that fill six, seven and ten levels.
const (
	roughDegree  = 63
	smoothDegree = 127
	mostDegree   = 1023
)

// shortest cuts a series, given its error at each degree, to the least that is within a tolerance, or gives nil.
func shortest(series chebyshev.Series, errors []float64, tolerance float64) chebyshev.Series {
	if degree := slices.IndexFunc(errors, func(worst float64) bool { return worst <= tolerance }); degree >= 0 {
		return series[:degree+1]
	}
	return nil
}

// stubborn gives the series for a function that smoothDegree does not reach, or nil if it has a kink,
// where each further level would only halve the error. It reports false if a pole lies so close to the
// domain that no series is of use. There must be more nodes than mostDegree.
func stubborn(nodes, values []float64, tolerance float64) (chebyshev.Series, bool) {
	long := chebyshev.Fit(nodes, values, mostDegree)
	errors := long.Errors(nodes, values)
	if steep := shortest(long, errors, tolerance); steep != nil && errors[len(steep)/2] > 16*tolerance {
		return steep, true
	}
	end, rough, useless := len(nodes)/64, long[:roughDegree+1], max(-slices.Min(values), slices.Max(values))/20
	if worst := errors[roughDegree]; worst > useless && rough.Error(nodes[end:len(nodes)-end], values[end:len(nodes)-end]) < worst {
		return long, errors[mostDegree] < useless
	}
	// At a jump the coefficients fall as 1/k, so each octave of them weighs the same.
	if weight(long[mostDegree/2+1:]) > 0.6*weight(long[roughDegree/2+1:roughDegree+1]) {
		return tapered(long[:smoothDegree+1]), true
	}
	return nil, true
}

func weight(series chebyshev.Series) (sum float64) {
	for _, c := range series {
		sum += math.Abs(c)
	}
	return sum
}

// tapered applies Hann's window, without which a jump makes ripples over the whole domain.
func tapered(series chebyshev.Series) chebyshev.Series {
	series = slices.Clone(series)
	for k := range series {
		series[k] *= (1 + math.Cos(math.Pi*float64(k)/float64(len(series)))) / 2
	}
	return series
}
