package ir_test

import (
	"testing"

	"fhelab/compiler/ir"
)

func TestAListMustFitItsKind(t *testing.T) {
	spec := ir.AttrSpec{Name: "basis", Kind: "array<i32>"}
	for value, want := range map[int]bool{-1 << 31: true, 1<<31 - 1: true, 1 << 31: false, -1 << 40: false} {
		if _, ok := spec.Normalize(ir.IntArray(ir.I64, []int{0, value})); ok != want {
			t.Errorf("%d: accepted is %v", value, ok)
		}
	}
}
