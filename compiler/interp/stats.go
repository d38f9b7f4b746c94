package interp

import (
	"fmt"
	"strings"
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
