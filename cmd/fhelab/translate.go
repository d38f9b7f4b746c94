package main

import (
	"context"
	"strings"

	"fhelab/backends"
	"fhelab/compiler/diag"
	"fhelab/compiler/syntax"
)

var _ = define(command{name: "translate", usage: "--emit-TARGET [FILE | -] [--crate DIR] [-o OUT]",
	summary: "Emit code for a lowered module, as heir-translate does.", run: translate})

func translate(ctx context.Context, c *call) error {
	out := c.flags.String("o", "", "write to this `file`")
	crate := c.flags.String("crate", "", "write a whole Cargo project into this `folder`")
	var chosen []backends.Target
	for _, name := range backends.TargetNames() {
		target, _ := backends.FindTarget(name)
		c.flags.BoolFunc("emit-"+name, target.Doc, func(string) error {
			chosen = append(chosen, target)
			return nil
		})
	}
	files, err := c.parse(0, 1)
	if err != nil {
		return err
	}
	if len(chosen) != 1 {
		return c.misuse("give one of --emit-%s", strings.Join(backends.TargetNames(), ", --emit-"))
	}
	source, err := c.read(files)
	if err != nil {
		return err
	}
	m, err := syntax.Parse(ctx, source)
	if err != nil {
		return err
	}
	if *crate != "" {
		written, err := chosen[0].WriteCrate(ctx, m, *crate)
		if err == nil {
			diag.Noticef(ctx, "wrote into %s: %s", *crate, strings.Join(written, ", "))
		}
		return err
	}
	text, err := chosen[0].Emit(ctx, m)
	if err != nil {
		return err
	}
	return c.write(*out, text)
}
