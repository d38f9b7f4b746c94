package e2e

import (
	"flag"
	"testing"

	"fhelab/compiler/pass"
	"fhelab/internal/cases"
	"fhelab/internal/golden"
)

var rlweCases = flag.String("rlwe-cases", "../cases/testdata", "the folder of the cases that BenchmarkRLWEPipelines compiles")

// BenchmarkRLWEPipelines times each case from its text to BGV, BFV or CKKS ops.
func BenchmarkRLWEPipelines(b *testing.B) {
	all, err := cases.Load(*rlweCases)
	if err != nil {
		b.Fatal(err)
	}
	for _, c := range all {
		for _, target := range c.Targets {
			if target.On != "lattigo" {
				continue
			}
			b.Run(c.Name+target.Passes[len(target.Passes)-1], func(b *testing.B) {
				inputs := pass.Inputs{Args: golden.Args(b, golden.Parse(b, c.Text), string(c.Runs[0].Args))}
				b.ReportAllocs()
				for b.Loop() {
					if _, err := pass.Run(b.Context(), golden.Parse(b, c.Text), inputs, target.Passes...); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
