package secret_test

import (
	"errors"
	"strings"
	"testing"

	"fhelab/compiler/diag"
	"fhelab/compiler/eval"
	"fhelab/internal/golden"
)

func TestARunBeyondStatedLimitsFailsAfterConversion(t *testing.T) {
	m := golden.Parse(t, `func.func @f(%count: i16 {secret.secret}, %x: i16 {secret.secret}) -> i16 {
  %zero = arith.constant 0 : i16
  %one = arith.constant 1 : i16
  %sum = scf.for %i = %zero to %count step %one iter_args(%s = %x) -> (i16) : i16 {
    %next = arith.addi %s, %one : i16
    scf.yield %next : i16
  } {lower = 0, upper = 4}
  %y = scf.while (%v = %sum) : (i16) -> i16 {
    %negative = arith.cmpi slt, %v, %zero : i16
    scf.condition(%negative) %v : i16
  } do {
  ^bb0(%v: i16):
    %more = arith.addi %v, %one : i16
    scf.yield %more : i16
  } attributes {max_iter = 3}
  return %y : i16
}`)
	m = golden.RoundTrip(t, golden.Compile(t, m, "--wrap-generic", "--convert-to-data-oblivious", "--canonicalize"))
	golden.Expect(t, m, "[4, -7]", "[0]", 0)
	for args, want := range map[string]string{"[5, 0]": "in.mlir:4:10, 'scf.for' runs from 0 to 5", "[4, -8]": "in.mlir:8:8, 'scf.while' makes more than its stated 3"} {
		_, _, err := eval.Plain(t.Context(), m, "", golden.Args(t, m, args))
		if fault, ok := errors.AsType[*diag.Error](err); !ok || fault.Cause != diag.OutOfRange || !strings.Contains(fault.Message, want) {
			t.Errorf("%s: the error is %v", args, err)
		}
	}
}
