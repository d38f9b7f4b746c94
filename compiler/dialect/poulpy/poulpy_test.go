package poulpy_test

import (
	"strings"
	"testing"

	_ "fhelab/compiler/dialect/all"
	"fhelab/compiler/dialect/poulpy"
	"fhelab/compiler/eval"
	"fhelab/internal/golden"
)

const start = `!m = !poulpy.module<>
!s = !poulpy.scratch
!ct = memref<!poulpy.ciphertext>
!pt = memref<!poulpy.plaintext>
!sk = !poulpy.secret_key
!tsk = !poulpy.tensor_key
module attributes {poulpy.params = {k = 90, logDelta = 40, inputBits = 8, dnum = 1, kDigit = 90}} {
func.func @f(%m: !m, %s: !s, %sk: !sk, %tsk: !tsk, %x: !ct, %v: f64) -> !ct {
%y = memref.alloc() : !ct
%p = memref.alloc() : !pt
`

func TestWhatWouldGiveGarbageFails(t *testing.T) {
	const (
		square  = "poulpy.mul_assign %m, %x, %x, %tsk, %s : (!m, !ct, !ct, !tsk, !s) -> ()\n"
		addP    = "poulpy.add_plain_assign %m, %x, %p, %s : (!m, !ct, !pt, !s) -> ()\n"
		addY    = "poulpy.add_assign %m, %x, %y, %s : (!m, !ct, !ct, !s) -> ()\n"
		encrypt = "poulpy.encrypt %m, %x, %p, %sk, %s <base2k = 18, ctk = 100> : (!m, !ct, !pt, !sk, !s) -> ()\n"
	)
	encode := func(attrs string) string {
		return "poulpy.encode_real %m, %p, %v <" + attrs + "> : (!m, !pt, f64) -> ()\n"
	}
	usual := encode("logDelta = 40, logBudget = 20, base2k = 18")
	for _, c := range []struct{ body, args, want string }{
		{square, "[[30, 1], 0]", "reaches 900"},
		{square + square, "[[1, 1], 0]", "spends 40 bits of a budget of 10"},
		{"", "[[200, 1], 0]", "reaches 200"},
		{"", "[[1, 2, 3], 0]", "needs a power of two"},
		{addY, "[[1], 0]", "has not been written"},
		{usual, "[[1], 1e6]", "budget of 20 bits"},
		{encode("logDelta = 40, logBudget = 20, base2k = 22"), "[[1], 0]", "exact in this ring only up to 19"},
		{encode("logDelta = 100, logBudget = 40, base2k = 18"), "[[1], 0]", "at most 127 bits"},
		{encode("logDelta = 40, logBudget = 20, base2k = 17") + addP, "[[1], 0]", "mixes base2k"},
		{usual + square + addP, "[[1], 0]", "a ciphertext with only 10"},
		{usual + encrypt + square, "[[1], 0]", "a key for at most 90"},
		{"%other = poulpy.secret_key_create %m : (!m) -> !sk\npoulpy.decrypt %m, %p, %x, %other, %s : (!m, !pt, !ct, !sk, !s) -> ()\n", "[[1], 0]", "two secret keys"},
		{"%k = poulpy.tensor_key_create %m, %sk, %s <base2k = 18, dnum = 20, kDigit = 5, kAux = 19> : (!m, !sk, !s) -> !tsk\n", "[[1], 0]", "their precision"},
	} {
		m := golden.Parse(t, start+c.body+"return %x : !ct\n}\n}")
		if _, _, err := eval.Plain(t.Context(), m, "", golden.Args(t, m, c.args)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%sgives %v, want %s", c.body, err, c.want)
		}
	}
}

// The figures are those of the library's max_base2k.
func TestMaxBase2k(t *testing.T) {
	for _, c := range [][4]int{{12, 32, 19, 54}, {16, 128, 18, 53}, {16, 1024, 16, 52}} {
		if fft, ntt := poulpy.FFT64.MaxBase2k(c[0], c[1]), poulpy.NTT4x30.MaxBase2k(c[0], c[1]); fft != c[2] || ntt != c[3] {
			t.Errorf("log N %d, %d products: got %d and %d", c[0], c[1], fft, ntt)
		}
	}
}
