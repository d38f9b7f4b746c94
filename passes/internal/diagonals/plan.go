// Package diagonals computes a public linear map on slots, given as a sum of rotations each with a
// factor, by baby steps and giant steps: rotate(x, g+b)*d is rotate(rotate(x, b)*rotate(d, -g), g).
package diagonals

import (
	"math/bits"
	"slices"

	"fhelab/compiler/num"
)

// Prices steers the choice between baby steps and giant steps.
type Prices struct {
	// Baby and Giant are the cost of one step of each kind.
	Baby, Giant float64
	// Limit is the most rotations allowed. If no split meets it, the one with the fewest is taken.
	Limit int
}

// Fewest asks for the fewest rotations, and among those for the fewest giant steps, which cannot be hoisted.
var Fewest = Prices{Baby: 1, Giant: 5}

// Split writes each offset as a baby step plus a giant step.
type Split struct {
	// Babies and Giants count the distinct steps other than zero.
	Babies, Giants int

	axis  axis
	width int // how many neighbouring places of the axis share a giant step
}

// Rotations is how many rotations the split takes on one vector.
func (s Split) Rotations() int { return s.Babies + s.Giants }

// Steps gives the two steps of an offset, each from 0 to the period.
func (s Split) Steps(offset int) (baby, giant int) {
	a := s.axis
	baby = num.Mod((a.place(offset)%s.width-a.place(0)%s.width)*a.stride, a.period)
	return baby, num.Mod(offset-baby, a.period)
}

// axis lays offsets out on a line, as multiples of a stride, cut where the circle has its widest gap.
type axis struct {
	period, stride int
	shift, inverse int // stride is 2^shift times the odd number that this inverts
	first          int
}

func (a axis) place(offset int) int {
	return num.Mod((num.Mod(offset, a.period)>>a.shift)*a.inverse-a.first, a.period>>a.shift)
}

func axisOf(period, shift, odd int) axis {
	a := axis{period: period, stride: odd << shift, shift: shift, inverse: 1}
	for i := 0; i < 5 && odd != 1; i++ { // Newton's iteration doubles the right bits of an inverse modulo a power of two
		a.inverse = a.inverse * (2 - odd*a.inverse) & (period>>shift - 1)
	}
	return a
}

// holdsWithin reports whether the offsets lie on a stretch of the axis that is shorter than a length.
func (a axis) holdsWithin(offsets []int, length int) bool {
	circle, low, high := a.period>>a.shift, 0, 0
	for _, offset := range offsets {
		at := num.Mod(a.place(offset-offsets[0])+circle/2, circle) - circle/2
		if low, high = min(low, at), max(high, at); high-low >= length {
			return false
		}
	}
	return true
}

// along gives the axis of a stride, and the sorted places of the offsets on it.
func along(offsets []int, period, shift, odd int) (axis, []int) {
	a, circle := axisOf(period, shift, odd), period>>shift
	places := make([]int, len(offsets))
	for i, offset := range offsets {
		places[i] = a.place(offset)
	}
	slices.Sort(places)
	places = slices.Compact(places)
	cut, widest := 0, places[0]+circle-places[len(places)-1]
	for i := 1; i < len(places); i++ {
		if gap := places[i] - places[i-1]; gap > widest {
			cut, widest = i, gap
		}
	}
	a.first = places[cut]
	places = append(places[cut:], places[:cut]...)
	for i := range places {
		places[i] = num.Mod(places[i]-a.first, circle)
	}
	return a, places
}

// Plan chooses a split of some left rotations of a vector whose length is period.
func Plan(offsets []int, period int, prices Prices) Split {
	if len(offsets) == 0 {
		offsets = []int{0}
	}
	var best Split
	consider := func(a axis, places []int) {
		seen := make([]bool, places[len(places)-1]+1)
		for _, width := range append(widths(places), a.period>>a.shift) {
			if s := count(a, places, width, seen); best.width == 0 || prices.prefer(s, best) {
				best = s
			}
		}
	}
	if period&(period-1) != 0 {
		consider(along(offsets, period, 0, 1))
		return best
	}
	common := period
	for _, offset := range offsets {
		common |= num.Mod(offset, period)
	}
	shift := bits.TrailingZeros(uint(common))
	plain, places := along(offsets, period, shift, 1)
	consider(plain, places)
	// The offsets of a transpose are small multiples of one of them, wrapped round the period.
	if span := places[len(places)-1]; len(places) > 3 && len(places) <= 256 && span > 2*len(places) {
		for _, offset := range offsets {
			if odd := num.Mod(offset, period) >> shift; odd&1 == 1 && axisOf(period, shift, odd).holdsWithin(offsets, 2*len(places)) {
				consider(along(offsets, period, shift, odd))
				break
			}
		}
	}
	return best
}

// widths lists the widths worth trying: the distances to the first few places, and to those that
// follow a gap as wide as any before, which start the rows and planes of a stencil.
func widths(places []int) []int {
	last := places[len(places)-1]
	list := []int{1, last + 1}
	for width := 2; width <= last; width += max(1, 1<<bits.Len(uint(width))/16) {
		list = append(list, width)
	}
	for i, widest, repeats := 1, 1, 0; i < len(places); i++ {
		gap := places[i] - places[i-1]
		if gap > widest {
			widest, repeats = gap, 0
		}
		if gap == widest && repeats < 8 {
			list = append(list, places[i])
			repeats++
		}
	}
	return list
}

func count(a axis, places []int, width int, seen []bool) Split {
	s := Split{axis: a, width: width}
	zero := a.place(0)
	group := -1
	for _, place := range places {
		if baby := place % width; !seen[baby] {
			if seen[baby] = true; baby != zero%width {
				s.Babies++
			}
		}
		if place/width != group {
			if group = place / width; group != zero/width {
				s.Giants++
			}
		}
	}
	clear(seen[:min(width, len(seen))])
	return s
}

func (p Prices) prefer(s, over Split) bool {
	if a, b := max(s.Rotations(), p.Limit), max(over.Rotations(), p.Limit); a != b {
		return a < b
	}
	cost := func(s Split) float64 { return p.Baby*float64(s.Babies) + p.Giant*float64(s.Giants) }
	return cost(s) < cost(over)
}
