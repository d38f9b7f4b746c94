package passes_test

import (
	"testing"

	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/internal/golden"
	_ "fhelab/passes"
)

func TestEveryPassHasHelpAndAnExampleThatItChanges(t *testing.T) {
	for _, p := range pass.All() {
		t.Run(p.Name, func(t *testing.T) {
			if p.Doc == "" || p.Example == "" {
				t.Fatal("Doc or Example is missing")
			}
			for _, option := range p.Options() {
				if option.Help == "" {
					t.Errorf("the option %s has no help", option.Name)
				}
			}
			if p.Name == "yosys-optimizer" {
				return // it needs Yosys, so the integration tests of passes/yosys run its example
			}
			before, err := p.ExampleInput(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			if after := golden.Compile(t, before, "--"+p.Name); ir.Identical(before, after) && !p.OnlyChecks {
				t.Error("the pass leaves its example as it is")
			}
		})
	}
}
