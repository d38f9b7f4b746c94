package poulpy

import (
	"strings"
	"testing"

	"fhelab/backends"
	"fhelab/compiler/eval"
	"fhelab/internal/golden"
)

func TestEngineSaysWhyItCannotRun(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv("CARGO_HOME", t.TempDir())
	for params, want := range map[string]string{"": "rustup toolchain install nightly", "logN = 12": "secure only up to 106", "logn = 12": "bad entry logn"} {
		m := golden.Parse(t, types+"module attributes {poulpy.params = {"+params+"}} {\nfunc.func @f(%x: !ct) -> !ct {\nreturn %x : !ct\n}\n}")
		entry, err := eval.FindEntry(m, "")
		if err == nil {
			_, err = Engine.Evaluate(t.Context(), backends.Request{Module: m, Entry: entry, Args: golden.Args(t, m, "[[1, 2]]")})
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
