package main

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"fhelab/internal/heiropt"
)

// settings gives, by "program scheme", the fastest of HEIR's settings that was found to give right
// answers, or null where none does, or does in minutes.
//
//go:embed settings.json
var settings []byte

//go:embed driver.go.tmpl
var driver string

func (c contest) heirBootstraps() (figures, error) {
	lowered, compile, err := job{input: c.Text, env: heiropt.Environment()}.timed("heir-opt", "--mlir-to-cggi")
	if err != nil {
		return figures{}, err
	}
	unrolled, _, err := job{input: lowered}.run("heir-opt", "--inline", "--full-loop-unroll")
	return figures{compile, float64(strings.Count(unrolled, "= cggi.lut"))}, err
}

func (c contest) heir() (figures, error) {
	var known map[string]*string
	if err := json.Unmarshal(settings, &known); err != nil {
		return figures{}, err
	}
	switch options, listed := known[c.Name+" "+c.scheme]; {
	case listed && options == nil:
		return figures{}, errors.New("at none of the settings tried")
	case c.scheme == "cggi":
		return c.heirBootstraps()
	case listed:
		return c.heirOnLattigo(*options)
	}
	return c.heirOnLattigo("min-slot-count=1024 unroll-fhe-kernel-loops=true")
}

func (c contest) heirOnLattigo(options string) (figures, error) {
	front := "mlir"
	if c.scheme == "ckks" && strings.Contains(c.Text, "linalg.") {
		front = "torch-linalg"
	}
	text := regexp.MustCompile(`\{(permutation = #\w+)\}`).ReplaceAllString(c.Text, "<$1>") // the spelling that it reads
	lowered, compile, err := job{input: text}.timed("heir-opt", "--annotate-module=backend=lattigo scheme="+c.scheme,
		fmt.Sprintf("--%s-to-%s=%s", front, c.scheme, options), "--scheme-to-lattigo")
	if err != nil {
		return figures{}, err
	}
	source, _, err := job{input: lowered}.run("heir-translate", "--emit-lattigo", "--package-name=main")
	if err != nil {
		return figures{}, err
	}
	seconds, err := c.runEmitted(source)
	return figures{compile, seconds}, err
}

// runEmitted builds HEIR's Go with a clock in its server function, and gives the median time.
func (c contest) runEmitted(source string) (float64, error) {
	var args []json.RawMessage
	if err := json.Unmarshal(c.Runs[0].Args, &args); err != nil {
		return 0, err
	}
	files, err := withDriver(source, len(args))
	if err != nil {
		return 0, err
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(c.folder, name), []byte(text), 0o666); err != nil {
			return 0, err
		}
	}
	if _, _, err := (job{folder: c.folder}).run("go", "build", "-mod=mod", "-o", "peer", "."); err != nil {
		return 0, err
	}
	var flat [][]float64
	for _, arg := range args {
		flat = append(flat, numbers(arg))
	}
	input, _ := json.Marshal(flat) // the numbers came from JSON
	printed, _, err := job{input: string(input)}.run(filepath.Join(c.folder, "peer"))
	if err != nil {
		return 0, err
	}
	var report struct {
		Results json.RawMessage
		Seconds []float64
	}
	if err := json.Unmarshal([]byte(printed), &report); err != nil {
		return 0, err
	}
	return median(report.Seconds), c.verify(report.Results)
}

func withDriver(source string, arity int) (map[string]string, error) {
	var names []string
	for _, match := range regexp.MustCompile(`(?m)^func (\w+)\(`).FindAllStringSubmatch(source, -1) {
		names = append(names, match[1])
	}
	i := slices.IndexFunc(names, func(name string) bool { return strings.HasSuffix(name, "__configure") })
	if i < 0 {
		return nil, errors.New("its Go has no configure function")
	}
	entry := strings.TrimSuffix(names[i], "__configure")
	slices.Sort(names)
	having := func(prefix string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.HasPrefix(name, entry+prefix) })
	}
	encryptors := make([]string, arity) // empty for a public argument
	for i := range encryptors {
		if name := fmt.Sprintf("%s__encrypt__arg%d", entry, i); slices.Contains(names, name) {
			encryptors[i] = name
		}
	}
	server := append(having("__preprocessed"), entry)[0]
	source = regexp.MustCompile(`(?m)^func `+server+`\(.*\n`).ReplaceAllString(source, "${0}defer clock()()\n")
	var main strings.Builder
	err := template.Must(template.New("").Parse(driver)).Execute(&main, map[string]any{"Entry": entry, "Repeats": repeats,
		"Encryptors": encryptors, "Zeros": having("__encrypt__zero"), "Decryptors": having("__decrypt__result")})
	return map[string]string{"emitted.go": source, "driver.go": main.String(),
		"go.mod": "module peer\ngo 1.26\nrequire github.com/tuneinsight/lattigo/v6 v6.2.0\n"}, err
}
