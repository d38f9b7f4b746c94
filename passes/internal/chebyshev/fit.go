// Package chebyshev fits polynomials to functions on [-1, 1], and evaluates them at the least depth.
package chebyshev

import (
	"iter"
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

// terms yields Tk at all the points, for each k up to degree. Taking the points side by side is
// several times faster than a recurrence for each, which waits for its own last step.
func terms(points []float64, degree int) iter.Seq2[int, []float64] {
	return func(yield func(int, []float64) bool) {
		previous, current := slices.Clone(points), slices.Repeat([]float64{1}, len(points))
		for k := 0; k <= degree && yield(k, current); k++ {
			for i, t := range points {
				previous[i] = 2*t*current[i] - previous[i]
			}
			previous, current = current, previous
		}
	}
}

// moments gives the sum of weight times Tk over the nodes, for each k up to degree.
func moments(nodes, weights []float64, degree int) []float64 {
	sums := make([]float64, degree+1)
	for k, term := range terms(nodes, degree) {
		sum := 0.0
		for i, weight := range weights {
			sum += weight * term[i]
		}
		sums[k] = sum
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
func (s Series) Error(points, values []float64) float64 {
	return largest(s.residues(points, values, nil))
}

// Errors gives the Error of the series cut at each degree.
func (s Series) Errors(points, values []float64) (worst []float64) {
	s.residues(points, values, func(residues []float64) { worst = append(worst, largest(residues)) })
	return worst
}

// residues gives the values less the series at the points, and shows them to each after every term.
func (s Series) residues(points, values []float64, each func([]float64)) []float64 {
	residues := slices.Clone(values)
	for k, term := range terms(points, s.Degree()) {
		c := s[k]
		for i, t := range term[:len(residues)] {
			residues[i] -= c * t
		}
		if each != nil {
			each(residues)
		}
	}
	return residues
}

func largest(values []float64) (size float64) {
	for _, v := range values {
		if v = math.Abs(v); v > size {
			size = v
		}
	}
	return size
}

// Levelled moves a fit toward the least largest error, by Lawson's reweighting. That halves the error
// at a kink. At a jump nothing is to be gained, and the fit is returned as it is.
func (s Series) Levelled(nodes, values []float64) Series {
	residues := s.residues(nodes, values, nil)
	best, start := s, largest(residues)
	least, weights, weighted := 0.75*start, slices.Repeat([]float64{1}, len(nodes)), make([]float64, len(nodes))
	for range 12 {
		total := 0.0
		for i, residue := range residues {
			weights[i] *= math.Abs(residue) + start/1000
			total += weights[i]
		}
		for i := range weights {
			weights[i] /= total
			weighted[i] = weights[i] * values[i]
		}
		if s = solve(moments(nodes, weights, 2*s.Degree()), moments(nodes, weighted, s.Degree())); s == nil {
			break
		}
		residues = s.residues(nodes, values, nil)
		if worst := largest(residues); worst < least {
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
