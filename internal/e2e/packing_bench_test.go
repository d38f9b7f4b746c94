package e2e

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"fhelab/compiler/pass"
	"fhelab/internal/cases"
	"fhelab/internal/golden"
)

var packingCases = flag.String("packing-cases", "../cases/testdata", "the folder of the cases whose packing is timed")

// BenchmarkPacking times the steps from a source program to packed vectors.
func BenchmarkPacking(b *testing.B) {
	all, err := cases.Load(*packingCases)
	if err != nil {
		b.Fatal(err)
	}
	for _, c := range all {
		i := slices.IndexFunc(c.Targets, func(t cases.Target) bool { return t.On == "lattigo" })
		if i < 0 || strings.Contains(c.Text, "tosa.") {
			continue
		}
		before := c.Targets[i].Passes[:len(c.Targets[i].Passes)-1]
		flags := slices.Concat(before, []string{"--activation-canonicalizations", "--polynomial-approximation", "--convert-to-ciphertext-semantics"})
		b.Run(c.Name, func(b *testing.B) {
			m := golden.Parse(b, c.Text)
			b.ReportAllocs()
			for b.Loop() {
				if _, err := pass.Run(b.Context(), m, pass.Inputs{}, flags...); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
