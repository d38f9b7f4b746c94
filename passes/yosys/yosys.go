// Package yosys turns integer programs into circuits with the installed Yosys and its ABC.
package yosys

import (
	"context"
	"errors"
	"os/exec"
	"time"

	"fhelab/compiler/diag"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/internal/verilog"
	"fhelab/internal/word"
	"fhelab/internal/word/trace"
	"fhelab/passes/internal/bitwise"
)

type options struct {
	Mode       string  `name:"mode" choices:"LUT|LUT3|LUT4|Boolean" help:"map to tables of up to three or four inputs (LUT is LUT4), or to gates of two"`
	Fast       bool    `name:"abc-fast" help:"give ABC a quick script; false searches longer for fewer bootstraps"`
	TimeLimit  float64 `name:"time-limit" help:"the seconds after which Yosys is ended and the pass fails"`
	PrintStats bool    `name:"print-stats" help:"say how many cells each circuit has"`
}

var _ = pass.Define(pass.Info{
	Name: "yosys-optimizer",
	Doc: `Turns the integer ops in each secret.generic into a circuit, with the installed Yosys and ABC.
It writes the body as Verilog and reads the netlist back as comb.truth_table, or as gates, between secret.cast ops.
It takes what booleanize takes, which needs no other program and gives fewer bootstraps.`,
	Example: `func.func @add(%a: i2 {secret.secret}, %b: i2 {secret.secret}) -> i2 {
  %sum = arith.addi %a, %b : i2
  return %sum : i2
}`,
	ExampleAfter: []string{"--wrap-generic"},
}, options{Mode: "LUT", Fast: true, TimeLimit: 120}, optimize)

const maxTimeLimit = 1e9

func optimize(c *pass.Context, m *ir.Module, o options) error {
	if !(o.TimeLimit > 0) {
		return &pass.UsageError{Message: "the time-limit of yosys-optimizer must be above 0", Hint: "give it in seconds"}
	}
	program, err := exec.LookPath("yosys")
	if err != nil {
		return diag.Errorf(diag.Pos{}, "yosys-optimizer needs the program yosys, which is not on the PATH").
			WithHint("use --booleanize, which is built in (engine=builtin in a pipeline), or install Yosys: apt install yosys, brew install yosys")
	}
	limited, cancel := context.WithTimeout(c, time.Duration(min(o.TimeLimit, maxTimeLimit)*float64(time.Second)))
	defer cancel()
	known := map[string]*netlist{} // kept loops have many bodies alike
	return bitwise.Booleanize(c, m, func(generic *ir.Op, t *trace.Tracer, results []word.Word) (bitwise.Writer, error) {
		text := verilog.Module(top, &t.Graph, []verilog.Port{{Name: inputPort, Words: t.Graph.Inputs}}, []verilog.Port{{Name: outputPort, Words: results}})
		if known[text] == nil {
			diag.Progressf(c, "running Yosys on %d integer ops", len(t.Nodes))
			var err error
			switch known[text], err = synthesize(limited, program, text, o); {
			case c.Err() != nil:
				return nil, c.Err()
			case err != nil && errors.Is(limited.Err(), context.DeadlineExceeded):
				return nil, generic.Errorf("was still in Yosys after %g s", o.TimeLimit).
					WithHint("raise time-limit, or use --booleanize (engine=builtin in a pipeline), which is far quicker")
			case err != nil:
				return nil, generic.Errorf("failed in Yosys: %v", err).WithHint("use --booleanize (engine=builtin in a pipeline), which needs no other program")
			}
		}
		if o.PrintStats {
			diag.Noticef(c, "Yosys made %d cells of the secret.generic on line %d", len(known[text].cells), generic.Pos.Line())
		}
		return known[text].write, nil
	})
}
