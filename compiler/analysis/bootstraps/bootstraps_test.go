package bootstraps_test

import (
	"fmt"
	"strings"
	"testing"

	"fhelab/compiler/analysis/bootstraps"
	_ "fhelab/compiler/dialect/all"
	"fhelab/internal/golden"
)

func TestFigures(t *testing.T) {
	m := golden.Parse(t, `!ct = !tfhe_rust.shortint
func.func private @same(%x: !ct) -> !ct {
  return %x : !ct
}
func.func @f(%k: !tfhe_rust.server_key, %a: !ct, %b: !ct, %p: i1) -> !ct {
  %x = tfhe_rust.lincomb %k, %a, %b, %p <weights = [1, 2, 2]> : !ct
  %h = tfhe_rust.lookup %k, %x [0, 0, 1, 1, 2, 2, 3, 3] : !ct
  %low = tfhe_rust.lincomb %k, %x, %h <weights = [1, -2]> : !ct
  %again = func.call @same(%low) : (!ct) -> !ct
  %y = tfhe_rust.lookup %k, %again [1, 0] : !ct
  return %y : !ct
}`)
	report, err := bootstraps.Prove(t.Context(), m)
	if err != nil || !bootstraps.Applies(m) {
		t.Fatal(err)
	}
	if got, want := fmt.Sprintf("%q", report.Table()[1:]), `[["3 of 15" "1" "5 of 7" "7"] ["5 of 15" "1" "1 of 1" "10"]]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if !strings.Contains(report.Summary(), "5 at a bootstrap and 5 at a result") {
		t.Error(report.Summary())
	}
}
