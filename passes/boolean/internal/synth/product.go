package synth

import (
	"math/bits"
	"slices"

	"fhelab/internal/word"
)

// A place is one settled bit of a number, worth plus or minus 2^at.
type place struct {
	bit      bit
	at       int
	negative bool
}

func (p place) weight() uint64 { return uint64(1-2*indicator(p.negative)) << p.at }

// A number is a constant plus its places, which rise.
type number struct {
	places   []place
	constant uint64
}

// A product is a term a * b * scale, where scale is plus or minus a power of two.
type product struct {
	a, b  number
	scale uint64
}

// A tiling is how many adjacent bits of each factor one table multiplies.
type tiling struct{ a, b int }

// Single bits are multiplied two to a bootstrap. Larger tiles need fewer bootstraps but leave more to add.
var tilings = []tiling{{2, 2}, {1, 1}, {3, 1}}

// chunks cuts places into runs of at most size adjacent ones.
func chunks(places []place, size int) (runs [][]place) {
	for len(places) > 0 {
		end := 1
		for end < len(places) && places[end].at < places[0].at+size {
			end++
		}
		runs, places = append(runs, places[:end]), places[end:]
	}
	return runs
}

// A tile is a partial product: values[its bits] + least, in the column at.
type tile struct {
	bits   []bit
	values []int
	least  int
	at     int
}

func runValue(run []place, row int) (v int) {
	for i, p := range run {
		v += row >> i & 1 * int(int64(p.weight())>>run[0].at)
	}
	return v
}

func (p *product) tiles(t tiling, top int) (tiles []tile) {
	shift, sign := bits.TrailingZeros64(p.scale), 1
	if p.scale&word.LowBits(top) != 1<<shift {
		sign = -1
	}
	for _, b := range chunks(p.b.places, t.b) {
		for _, a := range chunks(p.a.places, t.a) {
			x := tile{at: a[0].at + b[0].at + shift}
			if x.at >= top {
				break
			}
			// Places that only reach columns above the top are left out, so that tiles there can share a bootstrap.
			beyond := func(run []place) []place {
				return slices.DeleteFunc(slices.Clone(run), func(q place) bool { return x.at+q.at-run[0].at >= top })
			}
			a, b := beyond(a), beyond(b)
			for _, q := range slices.Concat(a, b) {
				x.bits = append(x.bits, q.bit)
			}
			for row := range 1 << len(x.bits) {
				x.values = append(x.values, sign*runValue(a, row)*runValue(b, row>>len(a)))
			}
			x.least = slices.Min(x.values)
			for row := range x.values {
				x.values[row] = (x.values[row] - x.least) & int(word.LowBits(min(top-x.at, 8)))
			}
			tiles = append(tiles, x)
		}
	}
	return tiles
}

func (x *tile) grade() grade { return grade{uint8(slices.Max(x.values)), 1} }

// addCrossTerms adds what the constant part of each factor contributes.
func (p *product) addCrossTerms(s *weighted) {
	s.constant += p.a.constant * p.b.constant * p.scale
	for _, q := range p.a.places {
		s.add(q.bit, q.weight()*p.b.constant*p.scale)
	}
	for _, q := range p.b.places {
		s.add(q.bit, q.weight()*p.a.constant*p.scale)
	}
}

// asSquare gives the products of a number's different bits, each pair once and doubled. A bit times itself is that bit, which goes to s.
func (p *product) asSquare(s *weighted) (halves []product) {
	places := p.a.places
	for i, q := range places {
		s.add(q.bit, q.weight()*q.weight()*p.scale)
		if i%2 == 1 {
			halves = append(halves, product{number{places: places[i : i+1]}, number{places: places[i-1 : i]}, 2 * p.scale},
				product{number{places: places[i+1:]}, number{places: places[i-1 : i+1]}, 2 * p.scale})
		}
	}
	return halves
}

// addProducts puts partial products on the heap, in the tiling that makes the whole sum cheapest.
func (n *net) addProducts(h *heap, products []product) {
	var best []tile
	bestHalves := -1
	for _, t := range tilings {
		var tiles []tile
		for i := range products {
			tiles = append(tiles, products[i].tiles(t, len(h.columns))...)
		}
		trial, halves := h.counted(), 0
		for _, x := range tiles {
			trial.columns[x.at] = trial.columns[x.at].with(x.grade(), 1)
			trial.constant += uint64(x.least) << x.at
			halves += 1 + indicator(len(x.bits) > 2)
		}
		if bootstraps := n.schedule(trial).bootstraps; bestHalves < 0 || halves+2*bootstraps < bestHalves {
			best, bestHalves = tiles, halves+2*bootstraps
		}
	}
	for _, x := range best {
		h.constant += uint64(x.least) << x.at
		h.push(x.at, x.grade(), digit{wire: n.gate(x.bits, 0, func(row int) int { return x.values[row] })})
	}
}
