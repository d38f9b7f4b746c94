package interp

import (
	"fmt"
	"strings"

	"fhelab/compiler/ir"
)

// Worked is an example that help shows and a test runs.
type Worked struct {
	Code string
	// Want is the last op's results as JSON, separated by commas.
	Want string
}

var examples = ir.NewSlot[[]func() (code, want string)]()

// Example adds a worked example: a few ops, with aliases and functions above them if need be.
// $(attribute) stands for a constant operand, as in "arith.addi $(3 : i8), $(4 : i8) : i8".
// Work out want independently of the meaning, which the folder shares.
func Example(code, want string) ir.Part {
	return LazyExample(func() (string, string) { return code, want })
}

// LazyExample is Example for a text that takes work to write, which start-up should not pay for.
func LazyExample(write func() (code, want string)) ir.Part {
	return examples.Update(func(_ *ir.Def, held []func() (string, string)) []func() (string, string) {
		return append(held, write)
	})
}

// Examples lists an op's examples.
func Examples(def *ir.Def) (all []Worked) {
	for _, write := range examples.Of(def) {
		code, want := write()
		all = append(all, Worked{code, want})
	}
	return all
}

// Program is the example as MLIR, with its constants written out.
func (w Worked) Program() string {
	var constants, code strings.Builder
	for rest, n := w.Code, 0; ; n++ {
		before, after, found := strings.Cut(rest, "$(")
		code.WriteString(before)
		if !found {
			return constants.String() + code.String()
		}
		var attr string
		attr, rest, _ = strings.Cut(after, ")")
		fmt.Fprintf(&constants, "%%c%d = arith.constant %s\n", n, attr)
		fmt.Fprintf(&code, "%%c%d", n)
	}
}
