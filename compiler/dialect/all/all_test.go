package all_test

import (
	"testing"

	_ "fhelab/compiler/dialect/all"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/internal/golden"
)

func TestEveryOpIsWholeAndItsExamplesHold(t *testing.T) {
	exercised := map[*ir.Def]bool{}
	for _, def := range ir.Defs() {
		for _, example := range interp.Examples(def) {
			t.Run(def.Name, func(t *testing.T) {
				for op := range golden.CheckExample(t, example).Top.Walk() {
					exercised[op.Def] = true
				}
			})
		}
	}
	for _, def := range ir.Defs() {
		def.Operands() // a faulty Sig panics when it is first read
		if def.Doc == "" {
			t.Errorf("%s has no Doc", def.Name)
		}
		if interp.MeaningOf(def) == nil && !def.Has(ir.Terminator|ir.Isolated|ir.Declaration) {
			t.Errorf("%s has no meaning", def.Name)
		}
		if !exercised[def] {
			t.Errorf("%s is in no example", def.Name)
		}
	}
}
