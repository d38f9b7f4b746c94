// Package chebyshev fits polynomials to functions on [-1, 1], and evaluates them at the least depth.
package chebyshev

import (
	"math"
	"slices"
)

// Series holds the coefficients of T0, T1, and so on.
type Series []float64

// Degree is that of the last coefficient.
func (s Series) Degree() int { return len(s) - 1 }

// At evaluates by Clenshaw's recurrence.
func (s Series) At(t float64) float64 {
	var b1, b2 float64
	for k := len(s) - 1; k > 0; k-- {
		b1, b2 = s[k]+2*t*b1-b2, b1
	}
	return s[0] + t*b1 - b2
}

// Nodes gives count points, denser toward the ends, at which Fit wants a function's values.
func Nodes(count int) []float64 {
	nodes := make([]float64, count)
	for i := range nodes {
		nodes[i] = math.Cos(math.Pi * (float64(i) + 0.5) / float64(count))
	}
	return nodes
}

// moments gives the sum of weight times Tk over the nodes, for each k up to degree.
func moments(nodes, weights []float64, degree int) []float64 {
	sums := make([]float64, degree+1)
	for i, t := range nodes {
		previous, current := t*weights[i], weights[i]
		for k := range sums {
			sums[k] += current
			previous, current = current, 2*t*current-previous
		}
	}
	return sums
}

// Fit gives the least-squares series of a function's values at the nodes. Its first terms are the
// fits of lower degrees.
func Fit(nodes, values []float64, degree int) Series {
	s := moments(nodes, values, degree)
	for k := range s {
		s[k] *= 2 / float64(len(nodes))
	}
	s[0] /= 2
	return s
}

// Error is the largest distance from the values at the points.
func (s Series) Error(points, values []float64) (worst float64) {
	for i, t := range points {
		worst = max(worst, math.Abs(s.At(t)-values[i]))
	}
	return worst
}

// Levelled moves a fit toward the least largest error, by Lawson's reweighting. That halves the error
// at a kink. At a jump nothing is to be gained, and the fit is returned as it is.
func (s Series) Levelled(nodes, values []float64) Series {
	best, start := s, s.Error(nodes, values)
	least, weights, weighted := 0.75*start, slices.Repeat([]float64{1}, len(nodes)), make([]float64, len(nodes))
	for range 12 {
		total := 0.0
		for i, t := range nodes {
			weights[i] *= math.Abs(s.At(t)-values[i]) + start/1000
			total += weights[i]
		}
		for i := range weights {
			weights[i] /= total
			weighted[i] = weights[i] * values[i]
		}
		if s = solve(moments(nodes, weights, 2*s.Degree()), moments(nodes, weighted, s.Degree())); s == nil {
			break
		}
		if worst := s.Error(nodes, values); worst < least {
			best, least = s, worst
		}
	}
	return best
}

// solve takes the normal equations, whose matrix follows from Ti*Tj = (T(i+j) + T(i-j))/2, by
// Cholesky's method. It gives nil if they are singular.
func solve(moment, x []float64) Series {
	lower := make([][]float64, len(x))
	for i := range lower {
		lower[i] = make([]float64, i+1)
		for j := range lower[i] {
			sum := (moment[i+j] + moment[i-j]) / 2
			for k := range j {
				sum -= lower[i][k] * lower[j][k]
			}
			switch {
			case j < i:
				lower[i][j] = sum / lower[j][j]
				x[i] -= lower[i][j] * x[j]
			case sum > 0:
				lower[i][i] = math.Sqrt(sum)
				x[i] /= lower[i][i]
			default:
				return nil
			}
		}
	}
	for i := range slices.Backward(x) {
		x[i] /= lower[i][i]
		for j := range i {
			x[j] -= lower[i][j] * x[i]
		}
	}
	return x
}

// Without zeroes the coefficients no larger than a bound, such as every other of an odd function.
func (s Series) Without(negligible float64) Series {
	s = slices.Clone(s)
	for k, c := range s {
		if math.Abs(c) <= negligible {
			s[k] = 0
		}
	}
	for len(s) > 1 && s[len(s)-1] == 0 {
		s = s[:len(s)-1]
	}
	return s
}
