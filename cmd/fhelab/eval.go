package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"fhelab/backends"
	"fhelab/cmd/fhelab/internal/heap"
	"fhelab/compiler/diag"
	"fhelab/compiler/eval"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/compiler/syntax"
)

var _ = define(command{name: "eval",
	usage:   "[PASS FLAGS] FILE --args FILE.json [--entry NAME] [--on ENGINE] [--noise] [--repeat N] [--json]",
	summary: "Compile a program, run it and print the results.", run: evaluate})

func evaluate(ctx context.Context, c *call) error {
	var request backends.Request
	argsFile := c.flags.String("args", "", "a JSON `file` with one entry for each argument of the source function")
	entry := c.flags.String("entry", "", "the `function` to run; by default the first public one")
	on := c.flags.String("on", backends.Plain.Name, "the `engine`: "+strings.Join(backends.EngineNames(), ", "))
	asJSON := c.flags.Bool("json", false, "print one JSON object")
	c.flags.BoolVar(&request.Noise, "noise", false, "decrypt every ciphertext, and give its predicted and measured noise")
	c.flags.IntVar(&request.Repeat, "repeat", 1, "evaluate `N` times, and give the median time")
	files, plan, err := c.parseWithPasses(1)
	if err != nil {
		return err
	}
	engine, err := backends.FindEngine(*on)
	if err != nil {
		return asMisuse(err)
	}
	if request.Repeat < 1 {
		return c.misuse("--repeat is at least 1")
	}
	source, err := c.read(files)
	if err != nil {
		return err
	}
	start := time.Now()
	if request.Module, err = syntax.Parse(ctx, source); err != nil {
		return err
	}
	inputs, err := c.inputs(request.Module, *argsFile, *entry)
	if err != nil {
		return err
	}
	for _, inv := range plan {
		if _, err := pass.ApplyInPlace(ctx, request.Module, inv, inputs); err != nil {
			return err
		}
	}
	request.Module.Freeze()
	compiling := time.Since(start)
	if request.Entry, err = eval.FindEntry(request.Module, *entry); err != nil {
		return err
	}
	if request.Args = inputs.Args; *argsFile == "" && len(request.Entry.Source.Inputs()) > 0 {
		return c.misuse("the function takes arguments, so --args is needed")
	}
	heap.Restore()
	report, err := engine.Evaluate(ctx, request)
	if err != nil {
		return err
	}
	if report.Seconds.Compile += compiling.Seconds(); *asJSON {
		return json.NewEncoder(c.stdout).Encode(report)
	}
	return c.write("-", describe(report))
}

func asMisuse(err error) error {
	fault := diag.At(diag.Pos{}, err)
	return &pass.UsageError{Message: fault.Message, Hint: fault.Hint}
}

// inputs reads the arguments file, if one is named.
func (c *call) inputs(m *ir.Module, argsFile, entry string) (pass.Inputs, error) {
	inputs := pass.Inputs{Entry: entry}
	if argsFile == "" {
		return inputs, nil
	}
	found, err := eval.FindEntry(m, entry)
	if err != nil {
		return inputs, err
	}
	source, err := c.read([]string{argsFile})
	if err == nil {
		inputs.Args, err = eval.ParseArgs(source, found.Source.Inputs())
	}
	return inputs, err
}

func describe(r *eval.Report) string {
	var text strings.Builder
	for i, result := range r.Results {
		fmt.Fprintf(&text, "result %d: %s\n", i, eval.FormatValue(result, r.Types[i]))
	}
	if counts := r.Stats.String(); counts != "" {
		fmt.Fprintln(&text, "executed:", counts)
	}
	if r.Params != nil {
		fmt.Fprintln(&text, "parameters:", r.Params)
	}
	fmt.Fprintf(&text, "seconds: compile %.3g, keygen %.3g, encode %.3g, evaluate %.3g\n",
		r.Seconds.Compile, r.Seconds.Keygen, r.Seconds.Encode, r.Seconds.Evaluate)
	for _, row := range r.Noise {
		fmt.Fprintf(&text, "noise of %s at level %d: %.1f bits predicted, %.1f measured\n", row.Value, row.Level, row.PredictedBits, row.MeasuredBits)
	}
	return text.String()
}
