package main

import (
	"context"

	"fhelab/kernel"
)

var _ = define(command{name: "kernel", usage: "CONNECTION_FILE", summary: "Be the Jupyter kernel; Jupyter runs this.",
	ownsSignals: true, run: serveKernel})

func serveKernel(ctx context.Context, c *call) error {
	// Front ends add arguments of their own, such as the files given to `jupyter run`.
	files, _, err := c.parseWithOthers(1, len(c.args))
	if err != nil {
		return err
	}
	return kernel.Serve(ctx, files[0])
}
