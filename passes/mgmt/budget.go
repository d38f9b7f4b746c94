package mgmt

import (
	"maps"
	"math"
	"slices"

	"fhelab/compiler/dialect/lwe"
	"fhelab/internal/rlweparams"
)

// mostBootstrapBytes leaves a machine of 16 GB room for the program's own keys, and to work.
const mostBootstrapBytes = 7e9

// chooseBudget sets the levels between bootstraps, if a program of that depth needs any. More levels
// mean fewer bootstraps, but dearer ones, so it prices a few budgets in each ring.
func (p *planner) chooseBudget(depth, slots, precision int) {
	given := p.options.LevelBudget
	if p.scheme != lwe.CKKS || p.budget > 0 || given > 0 && depth <= given || given == 0 && depth <= rlweparams.LevelsWithoutBootstrap(precision) {
		return
	} else if given > 0 {
		p.budget = given
		return
	}
	best, least := 0, math.Inf(1)
	small, large := rlweparams.NewBootstrap(15, slots), rlweparams.NewBootstrap(16, slots)
	for _, budget := range slices.Compact([]int{small.Levels(), 7, 8, 10, 12, 14, 16, 20, large.Levels()}) {
		circuit := large
		if budget <= small.Levels() {
			circuit = small
		}
		bytes, work := circuit.Cost(budget)
		if budget < 2 || budget > large.Levels() || best > 0 && bytes > mostBootstrapBytes {
			continue
		}
		const making = 1.5 // the keys take about as long as this many bootstraps
		if cost := (making + p.bootstrapsAt(budget, depth)) * work; cost < least {
			best, least = budget, cost
		}
	}
	p.budget = best
}

// bootstrapsAt counts the bootstraps that a budget leads to. It guesses where loops are still to be tamed.
func (p *planner) bootstrapsAt(budget, depth int) float64 {
	if len(p.spenders) > 0 {
		perTrip := p.spenders[0].perTrip
		return float64(depth) / float64(max(budget/perTrip*perTrip, min(budget, perTrip)))
	}
	trial := *p
	trial.budget, trial.refreshed = budget, maps.Clone(p.refreshed)
	trial.survey()
	trial.placeBootstraps()
	return float64(len(trial.refreshed))
}

// placeBootstraps follows a forward walk, and leaves another done.
func (p *planner) placeBootstraps() {
	p.refreshLoopResults()
	p.cut(p.function.Body())
	p.enforce = true
	for placed := -1; placed != len(p.refreshed); p.survey() {
		placed = len(p.refreshed)
	}
}
