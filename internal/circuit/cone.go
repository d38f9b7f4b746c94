package circuit

import "slices"

// Limits on one exhaustive proof.
const (
	maxConeWires    = 800
	maxCombinations = 1 << 12
)

// refine tries to show that w stays below limit where its summands are not independent, as in a large table.
// It grows a cone backward from w and tries every combination of values on the cone's edge.
func (p *prover) refine(w Wire, limit int) bool {
	edge, inside := []Wire{w}, map[Wire]bool{}
	for len(inside) < maxConeWires {
		at := p.nextToOpen(edge, inside)
		if at < 0 {
			return false
		}
		opened := edge[at]
		inside[opened], edge = true, slices.Delete(edge, at, at+1)
		for read := range p.Maker(opened).Reads {
			if i, found := slices.BinarySearch(edge, read); !found && !inside[read] {
				edge = slices.Insert(edge, i, read)
			}
		}
		if values, ok := p.enumerate(w, limit, edge, inside); ok {
			p.independent(w, Fact{values & p.facts[w].Values, p.facts[w].Noise})
			return true
		}
	}
	return false
}

// nextToOpen prefers a wire that the rest of the cone already determines, and then the latest.
func (p *prover) nextToOpen(edge []Wire, inside map[Wire]bool) int {
	var determined func(w Wire, depth int) bool
	determined = func(w Wire, depth int) bool {
		g := p.Maker(w)
		if g.Kind == Input || depth == 0 {
			return false
		}
		for read := range g.Reads {
			if _, found := slices.BinarySearch(edge, read); !found && !inside[read] && !determined(read, depth-1) {
				return false
			}
		}
		return true
	}
	latest := -1
	for i, w := range slices.Backward(edge) {
		if determined(w, 2) {
			return i
		}
		if latest < 0 && p.Maker(w).Kind != Input {
			latest = i
		}
	}
	return latest
}

func (p *prover) enumerate(w Wire, limit int, edge []Wire, inside map[Wire]bool) (values Set, ok bool) {
	combinations := 1
	for _, e := range edge {
		if combinations *= p.facts[e].Values.size(); combinations > maxCombinations {
			return 0, false
		}
	}
	order := make([]Wire, 0, len(inside))
	for wire := range inside {
		order = append(order, wire)
	}
	slices.Sort(order)
	var try func(rest []Wire) bool
	try = func(rest []Wire) bool {
		if len(rest) > 0 {
			for p.scratch[rest[0]] = range p.facts[rest[0]].Values.All {
				if !try(rest[1:]) {
					return false
				}
			}
			return true
		}
		for _, wire := range order {
			if !p.Maker(wire).compute(wire, p.scratch) {
				return true // that earlier bootstrap is proven, so this combination never occurs
			}
		}
		values |= 1 << p.scratch[w]
		return int(p.scratch[w]) < limit
	}
	ok = try(edge)
	return values, ok
}
