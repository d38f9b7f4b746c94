package tfhers_test

import (
	"strings"
	"testing"

	"fhelab/backends/tfhers"
	"fhelab/internal/golden"
	_ "fhelab/passes"
)

const scale = `func.func @scale(%x: tensor<64xi8> {secret.secret}) -> tensor<64xi8> {
  %r = affine.for %i = 0 to 64 iter_args(%t = %x) -> (tensor<64xi8>) {
    %e = tensor.extract %x[%i] : tensor<64xi8>
    %y = arith.muli %e, %e : i8
    %u = tensor.insert %y into %t[%i] : tensor<64xi8>
    affine.yield %u : tensor<64xi8>
  }
  return %r : tensor<64xi8>
}`

func server(t *testing.T, flags ...string) string {
	t.Helper()
	files, err := tfhers.Target.Crate(t.Context(), golden.Compile(t, golden.Parse(t, scale), flags...))
	if err != nil {
		t.Fatal(err)
	}
	return string(files["src/server.rs"])
}

func TestALargeCircuitIsData(t *testing.T) {
	text := server(t, "--mlir-to-cggi", "--scheme-to-tfhe-rs")
	if !strings.Contains(text, "c.replay(") || strings.Count(text, "let ") > 10 || strings.Contains(text, "ClientKey") {
		t.Error(text[:2000])
	}
	if !strings.Contains(text, `Port { name: "x", count: 64, width: 8, secret: true }`) {
		t.Error("the argument is not described as the source has it")
	}
}

func TestKeptLoopsReachTheRust(t *testing.T) {
	if text := server(t, "--mlir-to-cggi=keep-loops=true", "--scheme-to-tfhe-rs"); !strings.Contains(text, " in 0_i64..64_i64 {") || len(text) > 8000 {
		t.Error(text)
	}
}

func TestWhatCannotBeEmittedIsRefused(t *testing.T) {
	const key = "%k: !tfhe_rust.server_key"
	for _, c := range []struct {
		text, want string
		flags      []string
	}{
		{scale, "computes on no tfhe_rust ciphertexts", nil},
		{scale, "is not in the tfhe_rust dialect yet", []string{"--mlir-to-cggi"}},
		{"!ct = !tfhe_rust.eui8\nfunc.func @f(" + key + `, %a: !ct) -> !ct {
		  %r = tfhe_rust.mul %k, %a, %a : (!tfhe_rust.server_key, !ct, !ct) -> !ct
		  return %r : !ct }`, "is not made of sums and bootstraps", nil},
		{"!ct = !tfhe_rust.shortint\nfunc.func @f(" + key + `, %a: !ct) -> !ct {
		  %s = tfhe_rust.lincomb %k, %a <weights = [2]> : !ct
		  %r = tfhe_rust.lookup %k, %s [1, 0] : !ct
		  return %r : !ct }`, "may read its table at position 2", nil},
		{"!ct = !tfhe_rust.shortint\nfunc.func @f(" + key + `, %a: !ct, %x: f32) -> !ct {
		  return %a : !ct }`, "has the type f32", nil},
	} {
		_, err := tfhers.Target.Emit(t.Context(), golden.Compile(t, golden.Parse(t, c.text), c.flags...))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
