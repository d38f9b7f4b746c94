package main

import (
	"context"
	"slices"
	"strings"

	"fhelab/install"
)

var _ = define(command{name: "lab", usage: "[NOTEBOOK] [JUPYTERLAB OPTIONS]",
	summary: "Open JupyterLab on a notebook or the tour, and set it up first if need be.", run: lab})

func lab(ctx context.Context, c *call) error {
	if _, _, err := c.parseWithOthers(0, len(c.args)); err != nil {
		return err
	}
	// JupyterLab's options keep their order, since a value may follow one: --port 9000.
	var notebook string
	var options []string
	for i, arg := range slices.DeleteFunc(c.args, func(arg string) bool { return arg == "--" }) {
		switch {
		case strings.HasPrefix(arg, "-") || i > 0 && !strings.HasSuffix(arg, ".ipynb") && takesValue(c.args[i-1]):
			options = append(options, arg)
		case notebook != "":
			return c.misuse("'%s' is one argument too many", arg)
		default:
			notebook = arg
		}
	}
	return install.Lab(ctx, notebook, options, c.stderr)
}

func takesValue(option string) bool {
	return strings.HasPrefix(option, "-") && !strings.Contains(option, "=") && option != "--no-browser" && option != "--allow-root"
}
