// Package bridge is what the Go worker and the session send each other.
package bridge

import (
	"context"
	"strings"

	"fhelab/compiler/diag"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/model"
	"fhelab/compiler/syntax"
)

// The methods that the session serves, and the worker's one.
const (
	Use        = "use"        // Module
	Read       = "read"       // nothing; gives a string
	Commands   = "commands"   // Script
	Args       = "args"       // []*model.Array
	Eval       = "eval"       // Run; gives Outcome
	Stats      = "stats"      // nothing; gives interp.Stats
	Params     = "params"     // nothing; gives Parameters
	FileRead   = "fileRead"   // a path
	DefinePass = "definePass" // Pass
	RunPass    = "runPass"    // Module; gives Module
)

// Module is IR as text, with what text loses.
type Module struct {
	Name, Text string
	// Ops has an entry for each op, in the order of Op.Walk, or none.
	Ops []Op
}

// Op is where an op comes from.
type Op struct {
	Line Line
	// After a pass, Was counts from 1 to the op before it that this one is, or was made from by Pattern.
	Was     int
	Pattern string
}

// Line is a line of a cell.
type Line struct {
	Cell, Text string
	Number     int
}

// Pos makes a position that quotes the line.
func (l Line) Pos() diag.Pos {
	if l.Number < 1 {
		return diag.Pos{}
	}
	return diag.NewSource(l.Cell, strings.Repeat("\n", l.Number-1)+l.Text).AtLine(l.Number)
}

// Pack gives a module with the lines of its ops.
func Pack(name string, m *ir.Module) Module {
	packed := Module{Name: name, Text: syntax.Print(m)}
	for op := range m.Top.Walk() {
		var line Line
		if op.Pos.Known() {
			line = Line{op.Pos.Source.Name, op.Pos.LineText(), op.Pos.Line()}
		}
		packed.Ops = append(packed.Ops, Op{Line: line})
	}
	return packed
}

// Unpack parses the module, and also lists its ops in the order of Ops.
func (packed Module) Unpack(ctx context.Context) (m *ir.Module, ops []*ir.Op, err error) {
	if m, err = syntax.Parse(ctx, diag.NewSource(packed.Name, packed.Text)); err != nil {
		return nil, nil, err
	}
	places := map[Line]diag.Pos{}
	for op := range m.Top.Walk() {
		if len(ops) < len(packed.Ops) {
			line := packed.Ops[len(ops)].Line
			if _, known := places[line]; !known {
				places[line] = line.Pos()
			}
			op.Pos = places[line]
		}
		ops = append(ops, op)
	}
	return m, ops, nil
}

// Script is lines of commands.
type Script struct {
	Text  string
	Quiet bool
}

// Run asks for an evaluation.
type Run struct {
	Engine string
	Noise  bool
}

// Outcome is an evaluation's report.
type Outcome struct {
	Results []*model.Array
	Error   float64
	Stats   interp.Stats
	Params  eval.Params
	Seconds eval.Seconds
	Noise   []Noise
}

// Noise is about one ciphertext.
type Noise struct {
	Value               string
	Level               int
	Predicted, Measured float64
}

// Parameters are those of an RLWE scheme.
type Parameters struct {
	LogN, LogQP      int
	Q, P             []uint64
	PlaintextModulus uint64
	LogScale         int
}

// Pass names a pass that the worker holds.
type Pass struct{ Name, Doc string }
