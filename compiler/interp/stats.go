package interp

import (
	"fmt"
	"strings"

	"fhelab/compiler/ir"
)

// Stats counts what one evaluation executed.
type Stats struct {
	Rotations            int `json:"rotations"`
	Multiplications      int `json:"multiplications"`
	PlainMultiplications int `json:"plain_multiplications"`
	Relinearizations     int `json:"relinearizations"`
	Depth                int `json:"depth"`
	Bootstraps           int `json:"bootstraps"`
	GaloisKeys           int `json:"galois_keys"`
}

// Count is one figure of Stats, under its JSON name.
type Count struct {
	Name  string
	Value int
}

// Counts lists the figures.
func (s Stats) Counts() []Count {
	return []Count{
		{"rotations", s.Rotations}, {"multiplications", s.Multiplications}, {"plain_multiplications", s.PlainMultiplications},
		{"relinearizations", s.Relinearizations}, {"depth", s.Depth}, {"bootstraps", s.Bootstraps}, {"galois_keys", s.GaloisKeys},
	}
}

// String gives the figures that are not zero.
func (s Stats) String() string {
	var parts []string
	for _, count := range s.Counts() {
		if count.Value != 0 {
			parts = append(parts, fmt.Sprintf("%s %d", strings.ReplaceAll(count.Name, "_", " "), count.Value))
		}
	}
	return strings.Join(parts, ", ")
}

// Add adds the work of so many executions. Depth and keys do not add up, and are left alone.
func (s *Stats) Add(work Stats, times int) {
	s.Rotations += times * work.Rotations
	s.Multiplications += times * work.Multiplications
	s.PlainMultiplications += times * work.PlainMultiplications
	s.Relinearizations += times * work.Relinearizations
	s.Bootstraps += times * work.Bootstraps
}

var costs = ir.NewSlot[func(*ir.Op) Stats]()

// Costs says what one execution of an op on ciphertexts counts, for analyses that do not run it.
func Costs(work func(op *ir.Op) Stats) ir.Part { return costs.Set(work) }

// CostsAlways is Costs for an op that always does the same work.
func CostsAlways(work Stats) ir.Part { return Costs(func(*ir.Op) Stats { return work }) }

// CostOf gives what Costs says of an op, if it was given.
func CostOf(op *ir.Op) (work Stats, stated bool) {
	if of := costs.Of(op.Def); of != nil {
		return of(op), true
	}
	return Stats{}, false
}
