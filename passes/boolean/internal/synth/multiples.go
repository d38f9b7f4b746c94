package synth

import (
	"math/bits"
	"slices"

	"fhelab/internal/word"
)

// largestMultiple bounds the odd multiples of a node that are tried for sharing.
const largestMultiple = 31

// A part is plus or minus an odd multiple of a node, shifted.
type part struct {
	multiple int64
	weight   int64
}

// A recoder writes factors as sums of few parts, given the multiples at hand.
type recoder struct {
	multiples []int64 // 1 first
	size      int     // bits of the node
	best      map[int64]recoding
}

// A recoding is the first part of an odd factor, and the bits that all its parts put in a sum.
type recoding struct {
	first int64
	mass  int
}

func (r *recoder) recode(k int64) recoding {
	if k == 0 {
		return recoding{}
	}
	k >>= bits.TrailingZeros64(uint64(k))
	best, known := r.best[k]
	if known {
		return best
	}
	best.mass = -1
	for _, m := range r.multiples {
		for _, first := range [2]int64{m, -m} {
			// Only a rest that is smaller once halved is sure to end.
			if rest := k - first; max(rest, -rest)/2 < max(k, -k) {
				if mass := r.size + bits.Len64(uint64(m-1)) + r.recode(rest).mass; best.mass < 0 || mass < best.mass {
					best = recoding{first, mass}
				}
			}
		}
	}
	r.best[k] = best
	return best
}

func (r *recoder) parts(k int64) (parts []part) {
	for k != 0 {
		zeros, first := bits.TrailingZeros64(uint64(k)), r.recode(k).first
		parts = append(parts, part{max(first, -first), first / max(first, -first) << zeros})
		k -= first << zeros
	}
	return parts
}

// minSharers is the fewest digits, over all factors of a node, among which a shared multiple can pay.
const minSharers = 12

// shareMultiples finds the nodes that are multiplied by so many constants that it pays to compute some
// small multiples once, and to build all the products from shifts of those.
func (p *plan) shareMultiples() map[word.ID]*recoder {
	factors, spare := map[word.ID]map[int64]int{}, map[word.ID]int{}
	for _, f := range p.forms {
		for _, t := range f.terms {
			if k, ok := p.shareable(f, t); ok {
				if factors[t.node] == nil {
					factors[t.node] = map[int64]int{}
				}
				factors[t.node][k]++
				spare[t.node] += countDigits(t.weight, 64) - 1
			}
		}
	}
	recoders := map[word.ID]*recoder{}
	for id, counts := range factors {
		if poll(p.interrupt); spare[id] >= minSharers {
			if r := chooseMultiples(p.varying(id), counts); len(r.multiples) > 1 {
				recoders[id] = r
			}
		}
	}
	return recoders
}

// shareable gives the factor of a term whose product is needed whole.
func (p *plan) shareable(f *form, t term) (int64, bool) {
	k, size := int64(t.weight), p.varying(t.node)
	small := p.g.Nodes[t.node].Lo > -1<<48 && p.g.Nodes[t.node].Hi < 1<<48
	return k, !t.open && size > 2 && small && max(k, -k)>>40 == 0 && k != -k && size+bits.TrailingZeros64(t.weight) <= f.top
}

func chooseMultiples(size int, counts map[int64]int) *recoder {
	rate := func(multiples []int64) (*recoder, int) {
		r, mass := &recoder{multiples, size, map[int64]recoding{}}, 0
		for k, count := range counts {
			mass += count * r.recode(k).mass
		}
		for _, m := range multiples[1:] {
			mass += (size + countDigits(uint64(m), 64) - 1) * bitsPerBootstrap
		}
		return r, mass
	}
	best, least := rate([]int64{1})
	for m := int64(3); m <= largestMultiple; m += 2 {
		if r, mass := rate(append(slices.Clone(best.multiples), m)); mass < least {
			best, least = r, mass
		}
	}
	return best
}
