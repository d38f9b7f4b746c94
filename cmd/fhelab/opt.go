package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"strings"
	"time"

	"fhelab/compiler/check"
	"fhelab/compiler/diag"
	"fhelab/compiler/pass"
	"fhelab/compiler/syntax"
)

var _ = define(command{name: "opt", usage: "[PASS FLAGS] [FILE | -] [-o OUT]",
	summary: "Run passes on MLIR and print it, as heir-opt does.", brief: true, run: opt})

type optimizer struct {
	*call
	printing
	plan          []pass.Invocation
	timing, check bool
	args, entry   string
}

func opt(ctx context.Context, c *call) error {
	o := optimizer{call: c}
	out := c.flags.String("o", "", "write to this `file`")
	split := c.flags.Bool("split-input-file", false, "treat the parts between // ----- lines as separate files")
	o.declare(c.flags)
	c.flags.BoolVar(&o.timing, "mlir-timing", false, "print the time of each pass on standard error")
	c.flags.BoolVar(&o.check, "check", false, "run every step on the same inputs, and fail at the first that changes the answer")
	c.flags.StringVar(&o.args, "args", "", "a JSON `file` of sample arguments, for value ranges and for --check")
	c.flags.StringVar(&o.entry, "entry", "", "the `function` that --args and --check are about")
	for _, name := range []string{"allow-unregistered-dialect", "mlir-disable-threading", "mlir-print-ir-module-scope", "verify-each"} {
		c.flags.Bool(name, true, "accepted as heir-opt does; it is always so")
	}
	files, plan, err := c.parseWithPasses(0)
	if err != nil {
		return err
	}
	o.plan = plan
	source, err := c.read(files)
	if err != nil {
		return err
	}
	parts := []syntax.Range{{End: len(source.Text)}}
	if *split {
		parts = syntax.Split(source.Text)
	}
	var printed []string
	var faults []error
	for _, part := range parts {
		text, err := o.compile(ctx, source, part)
		printed, faults = append(printed, text), append(faults, err)
	}
	if err := errors.Join(faults...); err != nil {
		return err
	}
	return c.write(*out, strings.Join(printed, "\n// -----\n"))
}

// parseWithPasses is parse for a command that takes pass flags and one file.
func (c *call) parseWithPasses(least int) ([]string, []pass.Invocation, error) {
	files, flags, err := c.parseWithOthers(least, 1)
	if errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(c.stdout, "\nPasses, as --NAME or --NAME=\"a=1 b=2\", or in --pass-pipeline=:")
		for _, p := range pass.All() {
			fmt.Fprintf(c.stdout, "  --%s\n        %s\n", p.Name, p.Summary())
			for _, option := range p.Options() {
				fmt.Fprintf(c.stdout, "          %s=%s: %s\n", option.Name, option.Default, option.Help)
			}
			if p.IsPipeline() {
				fmt.Fprintln(c.stdout, "          and the options of its steps:", stepsOf(p))
			}
		}
	}
	plan, misuse := pass.ParseFlags(flags)
	var unknown *pass.UsageError
	if errors.As(misuse, &unknown) && unknown.UnknownPass != "" && !strings.HasPrefix(unknown.Hint, "did you mean") {
		if own := c.unknownFlag("--" + unknown.UnknownPass); strings.Contains(own.Error(), "did you mean") {
			return nil, nil, own
		}
	}
	if misuse != nil {
		return nil, nil, misuse
	}
	return files, plan, err
}

func stepsOf(pipeline *pass.Pass) string {
	plan, _ := pass.ParseFlags([]string{pipeline.Name})
	var names []string
	for _, inv := range plan {
		names = append(names, inv.Pass.Name)
	}
	return strings.Join(names, ", ")
}

func (o *optimizer) compile(ctx context.Context, source *diag.Source, part syntax.Range) (string, error) {
	start := time.Now()
	m, err := syntax.ParseRange(ctx, source, part)
	if err != nil {
		return "", err
	}
	o.time("parse", time.Since(start))
	inputs, err := o.inputs(m, o.args, o.entry)
	if err != nil {
		return "", err
	}
	apply := pass.ApplyInPlace
	if o.check || o.onlyChanged {
		apply = pass.Apply
	}
	checker := check.New(m, inputs)
	for i, inv := range o.plan {
		o.dumpBefore(o.stderr, inv.Pass, m)
		step, err := apply(ctx, m, inv, inputs)
		if err != nil {
			return "", err
		}
		m = step.Module
		o.time(inv.Pass.Name, step.Duration)
		o.dumpAfter(o.stderr, step)
		if o.check {
			if err := o.verdict(ctx, checker, i+1, step); err != nil {
				return "", err
			}
		}
	}
	return o.text(m), nil
}

func (o *optimizer) time(what string, spent time.Duration) {
	if o.timing {
		fmt.Fprintf(o.stderr, "%10.4f s  %s\n", spent.Seconds(), what)
	}
}

func (o *optimizer) verdict(ctx context.Context, checker *check.Checker, number int, step pass.Step) error {
	verdict, err := checker.Next(ctx, step)
	if err != nil {
		return err
	}
	title := fmt.Sprintf("step %d (--%s)", number, step.Pass.Name)
	if verdict.Status == check.Failed {
		return verdict.Error(title)
	}
	diag.Noticef(ctx, "%s: %s", title, verdict)
	return nil
}
