// Command noisetable sets predicted against measured noise, over the cases in some folders.
//
//	go run ./cmd/internal/noisetable [-keys 20] [-seconds 60] FOLDER...
//
// It prints a Markdown table, and exits with 1 if a prediction is below a measurement.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"fhelab/backends"
	_ "fhelab/backends/all"
	"fhelab/compiler/analysis/noise"
	"fhelab/compiler/diag"
	"fhelab/compiler/eval"
	"fhelab/compiler/pass"
	"fhelab/compiler/syntax"
	"fhelab/internal/cases"
	_ "fhelab/passes"
)

var (
	keys    = flag.Int("keys", 20, "fresh keys for each case")
	seconds = flag.Float64("seconds", 60, "start no further key for a case after this long")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	all, err := cases.Load(flag.Args()...)
	if err != nil || len(all) == 0 {
		log.Fatalf("name folders that hold cases: %v", err)
	}
	fmt.Println("| case | scheme | log N | log QP | keys | measurements | least gap | median gap |\n|---|---|---|---|---|---|---|---|")
	gaps, medians, failed := map[string][]float64{}, map[string][]float64{}, false
	for _, c := range all {
		for _, target := range c.Targets {
			if target.On != "lattigo" {
				continue
			}
			m, err := measure(context.Background(), c, target)
			if err != nil {
				log.Printf("%s: %v", c.Name, err)
				failed = true
				continue
			}
			fmt.Printf("| %s | %s | %d | %d | %d | %s\n", c.Name, m.scheme, m.params.LogN, m.params.LogQP, m.keys, summary(m.gaps))
			gaps[m.scheme], medians[m.scheme] = append(gaps[m.scheme], m.gaps...), append(medians[m.scheme], median(m.gaps))
			failed = failed || slices.Min(m.gaps) < 0
		}
	}
	fmt.Println("\n| scheme | cases | worst median of a case | measurements | least gap | median gap |\n|---|---|---|---|---|---|")
	for _, scheme := range strings.Fields("BGV BFV CKKS") {
		if len(gaps[scheme]) > 0 {
			fmt.Printf("| %s | %d | %.1f | %s\n", scheme, len(medians[scheme]), slices.Max(medians[scheme]), summary(gaps[scheme]))
		}
	}
	if failed {
		os.Exit(1)
	}
}

func median(gaps []float64) float64 { return slices.Sorted(slices.Values(gaps))[len(gaps)/2] }

func summary(gaps []float64) string {
	return fmt.Sprintf("%d | %.1f | %.1f |", len(gaps), slices.Min(gaps), median(gaps))
}

type measured struct {
	scheme string
	params *eval.Params
	keys   int
	// gaps are predicted less measured bits, for each ciphertext under each key.
	gaps []float64
}

func measure(ctx context.Context, c cases.Case, target cases.Target) (m measured, err error) {
	source, err := syntax.Parse(ctx, diag.NewSource(c.Name, c.Text))
	if err != nil {
		return m, err
	}
	entry, err := eval.FindEntry(source, "")
	if err != nil {
		return m, err
	}
	args, err := eval.ParseArgs(diag.NewSource("arguments", string(c.Runs[0].Args)), entry.Source.Inputs())
	if err != nil {
		return m, err
	}
	lowered, err := pass.Run(ctx, source, pass.Inputs{Args: args}, target.Passes...)
	if err != nil {
		return m, err
	}
	if entry, err = eval.FindEntry(lowered, ""); err != nil {
		return m, err
	}
	predicted, err := noise.Predict(ctx, lowered, "", args)
	if err != nil {
		return m, err
	}
	engine, err := backends.FindEngine("lattigo")
	if err != nil {
		return m, err
	}
	m.scheme = predicted.Params.Scheme.String()
	for start := time.Now(); m.keys < *keys && (m.keys == 0 || time.Since(start).Seconds() < *seconds); m.keys++ {
		runtime.GC() // the last keys may take gigabytes
		report, err := engine.Evaluate(ctx, backends.Request{Module: lowered, Entry: entry, Args: args, Noise: true})
		if err != nil {
			return m, err
		}
		m.params = report.Params
		for _, row := range report.Noise {
			if p, ok := predicted.Of(row.Of); ok && !math.IsInf(row.MeasuredBits, -1) {
				m.gaps = append(m.gaps, p.Bits-row.MeasuredBits)
			}
		}
	}
	if len(m.gaps) == 0 {
		return m, fmt.Errorf("no ciphertext was measured")
	}
	return m, nil
}
