package main

import (
	"context"
	"errors"
	"strings"

	"fhelab/kernel"
)

var _ = define(command{name: "run", usage: "NOTEBOOK.ipynb [-o OUT.ipynb] [--html OUT.html] [--check] [-p NAME=VALUE]...",
	summary: "Run a notebook without Jupyter; check it, or publish it as a report.", run: runNotebook})

func runNotebook(ctx context.Context, c *call) error {
	options := kernel.RunOptions{Settings: map[string]string{}, Stdout: c.stdout, Stderr: c.stderr}
	c.flags.StringVar(&options.Output, "o", "", "write the notebook with its new outputs to this `file`")
	c.flags.StringVar(&options.HTML, "html", "", "write a self-contained report to this `file`")
	c.flags.BoolVar(&options.Check, "check", false, "fail where an output differs from the stored one")
	c.flags.Func("p", "override a %set of the notebook with `NAME=VALUE`; may be repeated", func(setting string) error {
		name, value, ok := strings.Cut(setting, "=")
		if !ok || name == "" {
			return errors.New("write NAME=VALUE")
		}
		options.Settings[name] = value
		return nil
	})
	files, err := c.parse(1, 1)
	if err != nil {
		return err
	}
	options.Notebook = files[0]
	return kernel.Run(ctx, options)
}
