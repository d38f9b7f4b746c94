package main

import (
	"context"
	"fmt"

	"fhelab/install"
	"fhelab/internal/version"
)

var _ = define(command{name: "doctor", summary: "List the optional programs, what each adds and how to get it.", run: doctor})

func doctor(ctx context.Context, c *call) error {
	if _, err := c.parse(0, 0); err != nil {
		return err
	}
	fmt.Fprintf(c.stdout, "fhelab %s compiles, and runs BGV, BFV and CKKS encrypted, with no other program. These are optional:\n\n", version.String())
	return install.Doctor(ctx, c.stdout)
}
