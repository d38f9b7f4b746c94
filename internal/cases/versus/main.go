// Command versus compiles and runs cases with HEIR and with fhelab, in one run, and prints the ratios.
//
//	versus FHELAB_BINARY CASE_FOLDER...
//
// heir-opt and heir-translate must be on PATH. Compile time is the CPU time of a whole process.
// Evaluation starts from weights already encoded on both sides. Each is the median of up to five. Under
// CGGI, HEIR's 3-input lookup tables count as its bootstraps.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"fhelab/compiler/eval"
	"fhelab/internal/cases"
)

const repeats = 5

// figures is what one compiler reached. Cost is seconds, or bootstraps under CGGI.
type figures struct{ compile, cost float64 }

// contest is one case under one scheme.
type contest struct {
	cases.Case
	scheme string
	folder string
}

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: versus FHELAB_BINARY CASE_FOLDER...")
	}
	if err := compareAll(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func compareAll(binary string, paths []string) error {
	all, err := cases.Load(paths...)
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "versus")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	ratios := map[string][]float64{}
	fmt.Println("| program | scheme | HEIR compile | fhelab compile | HEIR cost | fhelab cost |\n|---|---|---|---|---|---|")
	for _, c := range all {
		for _, target := range c.Targets {
			scheme, ok := strings.CutPrefix(target.Passes[0], "--mlir-to-")
			if !ok || len(target.Passes) > 1 {
				continue
			}
			if err := (contest{c, scheme, folder}).compare(binary, target, ratios); err != nil {
				return fmt.Errorf("fhelab fails on %s: %w", c.Name, err)
			}
		}
	}
	for _, name := range []string{"compile time", "encrypted evaluation", "bootstraps"} {
		if values := ratios[name]; values != nil {
			sum := 0.0
			for _, v := range values {
				sum += math.Log(v)
			}
			fmt.Printf("\n%s: HEIR / fhelab = %.2f in the geometric mean of %d, %.2f at worst\n", name, math.Exp(sum/float64(len(values))), len(values), slices.Min(values))
		}
	}
	return nil
}

func (c contest) compare(binary string, target cases.Target, ratios map[string][]float64) error {
	kind := "encrypted evaluation"
	cost := func(v float64) string { return fmt.Sprintf("%.2f ms", 1000*v) }
	if c.scheme == "cggi" {
		kind, cost = "bootstraps", func(v float64) string { return fmt.Sprint(v, " bootstraps") }
	}
	peer, err := c.heir()
	if err != nil {
		fmt.Printf("| %s | %s | no right answer: %.60s | | | |\n", c.Name, c.scheme, strings.Join(strings.Fields(err.Error()), " "))
		return nil
	}
	own, err := c.fhelab(binary, target)
	if err != nil {
		return err
	}
	fmt.Printf("| %s | %s | %.3f s | %.3f s | %s | %s |\n", c.Name, c.scheme, peer.compile, own.compile, cost(peer.cost), cost(own.cost))
	if ratios["compile time"] = append(ratios["compile time"], peer.compile/own.compile); peer.cost > 0 && own.cost > 0 {
		ratios[kind] = append(ratios[kind], peer.cost/own.cost)
	}
	return nil
}

func (c contest) fhelab(binary string, target cases.Target) (figures, error) {
	_, compile, err := job{input: c.Text}.timed(binary, "opt", target.Passes[0])
	if err != nil {
		return figures{}, err
	}
	args := filepath.Join(c.folder, "args.json")
	if err := os.WriteFile(args, c.Runs[0].Args, 0o666); err != nil {
		return figures{}, err
	}
	printed, _, err := job{input: c.Text}.run(binary, "eval", target.Passes[0], "-", "--args", args, "--on", target.On, "--json", "--repeat", strconv.Itoa(repeats))
	if err != nil {
		return figures{}, err
	}
	var report struct {
		Results json.RawMessage
		Stats   struct{ Bootstraps float64 }
		Seconds eval.Seconds
	}
	if err := json.Unmarshal([]byte(printed), &report); err != nil {
		return figures{}, err
	}
	if c.scheme == "cggi" {
		return figures{compile, report.Stats.Bootstraps}, c.verify(report.Results)
	}
	return figures{compile, report.Seconds.Evaluate}, c.verify(report.Results)
}

// numbers lists the numbers of nested JSON arrays.
func numbers(text json.RawMessage) (all []float64) {
	for field := range strings.FieldsFuncSeq(string(text), func(r rune) bool { return strings.ContainsRune("[], \n", r) }) {
		v, err := strconv.ParseFloat(field, 64)
		if err != nil {
			v = math.NaN()
		}
		all = append(all, v)
	}
	return all
}

func (c contest) verify(results json.RawMessage) error {
	if !slices.EqualFunc(numbers(results), numbers(c.Runs[0].Results), func(a, b float64) bool { return math.Abs(a-b) <= c.Tolerance }) {
		return fmt.Errorf("a wrong answer")
	}
	return nil
}
