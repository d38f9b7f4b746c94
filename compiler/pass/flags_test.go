package pass_test

import (
	"fmt"
	"strings"
	"testing"

	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
)

type sizeOptions struct {
	Size  int      `name:"size"`
	Mode  string   `name:"mode" choices:"fast|small"`
	Names []string `name:"names"`
}

type outerOptions struct {
	Twice bool `name:"twice"`
}

func idle[O any](*pass.Context, *ir.Module, O) error { return nil }

var (
	_ = pass.Define(pass.Info{Name: "sized", Aliases: []string{"measured"}}, sizeOptions{Size: 1, Mode: "fast"}, idle[sizeOptions])
	_ = pass.Define(pass.Info{Name: "bare"}, pass.NoOptions{}, idle[pass.NoOptions])
	_ = pass.DefinePipeline(pass.Info{Name: "outer"}, outerOptions{}, func(o outerOptions) []string {
		if o.Twice {
			return []string{"sized=size=2", "bare", "sized"}
		}
		return []string{"sized=size=2", "bare"}
	})
)

func TestFlags(t *testing.T) {
	for flag, want := range map[string]string{
		"--measured=names=a,b size=3": `--sized="names=a,b size=3"`,
		"--outer":                     `--sized="size=2" --bare`,
		"--outer=twice mode=small":    `--sized="size=2 mode=small" --bare --sized="mode=small"`,
		"--outer=size=9":              `--sized="size=9" --bare`,
		"--pass-pipeline=builtin.module(func.func(bare), sized{size=4 names={a, b}})": `--bare --sized="size=4 names={a, b}"`,
		"--sizd":                   "did you mean --sized?",
		"--outer=sise=1":           "did you mean size?",
		"--bare=size=1":            "--bare has no option 'size'",
		"--sized=size=big":         "needs a whole number, not 'big'",
		"--outer=mode=slow":        "is one of fast, small, not 'slow'",
		"--pass-pipeline=a.b(bare": "do not match",
	} {
		plan, err := pass.ParseFlags([]string{flag})
		var flags []string
		for _, inv := range plan {
			flags = append(flags, inv.Flag())
		}
		if got := strings.Join(flags, " "); got != want && (err == nil || !strings.Contains(fmt.Sprint(err), want)) {
			t.Errorf("%s gives %s (%v), not %s", flag, got, err, want)
		}
	}
}
