package ir_test

import (
	"fmt"
	"strings"
	"testing"

	_ "fhelab/compiler/dialect/all"
	"fhelab/compiler/ir"
	"fhelab/internal/golden"
)

func TestSymbolsAreFoundAfterTheModuleChanges(t *testing.T) {
	var text strings.Builder
	for i := range 40 {
		fmt.Fprintf(&text, "func.func private @f%d()\n", i)
	}
	m := golden.Parse(t, text.String()).Clone()
	last, renamed := ir.LookupSymbol(m.Top, "f39"), ir.LookupSymbol(m.Top, "f30")
	if last != m.Body().Last() {
		t.Fatalf("f39 is %v", last)
	}
	last.Erase()
	renamed.SetAttr("sym_name", ir.StringAttr("g"))
	for name, want := range map[string]*ir.Op{"f39": nil, "f30": nil, "g": renamed, "f38": m.Body().Last()} {
		if got := ir.LookupSymbol(m.Top, name); got != want {
			t.Errorf("%s is %v, not %v", name, got, want)
		}
	}
}
