package session

import (
	"strings"

	"fhelab/backends"
	"fhelab/compiler/diag"
	"fhelab/kernel/internal/render"
)

var _ = define(command{name: "%emit", group: "output", usage: "TARGET [--crate DIR] [--all]",
	offers:  func(*Session) []string { return append(backends.TargetNames(), "--crate") },
	summary: "Shows the code for a target; with --crate, writes a whole Cargo project.",
	run: func(c *call) error {
		h, m, err := c.current(1, 1, "--crate=", "--all")
		if err != nil {
			return err
		}
		target, err := backends.FindTarget(c.Words[0].Text)
		if err != nil {
			return diag.At(c.Words[0].Pos, err)
		}
		d, translate := new(render.Doc), "translate --emit-"+target.Name
		if folder := c.flags["--crate"]; c.has("--crate") {
			written, err := target.WriteCrate(c.ctx, m, folder)
			if err != nil {
				return err
			}
			d.Line(render.Normal, "wrote into %s: %s", folder, strings.Join(written, ", "))
			return c.show(d.Shell(c.shellInto(h, h.at, translate+" --crate "+shellWord(folder))))
		}
		code, err := target.Emit(c.ctx, m)
		if err != nil {
			return err
		}
		rest := "%emit " + target.Name + " --all"
		if c.has("--all") {
			rest = ""
		}
		return c.show(d.Listing(render.Code(target.Language, code, rest)).Shell(c.shellInto(h, h.at, translate)))
	}})
