package ir_test

import (
	"slices"
	"testing"

	"fhelab/compiler/ir"
)

func TestATableTellsZeroFromAbsent(t *testing.T) {
	var table ir.Table[*ir.Value, int]
	for id, entry := range map[int]int{1000: 7, 0: 0, 63: 5, 64: 6} {
		table.Set(&ir.Value{ID: id}, entry)
	}
	for id, want := range map[int]bool{0: true, 1: false, 63: true, 64: true, 500: false, 1000: true, 5000: false} {
		if _, held := table.Lookup(&ir.Value{ID: id}); held != want {
			t.Errorf("%d: held is %v", id, held)
		}
	}
	if _, held := table.Lookup(nil); held {
		t.Error("nil has an entry")
	}
	if got := slices.Collect(table.Entries()); !slices.Equal(got, []int{0, 5, 6, 7}) {
		t.Errorf("the entries are %v", got)
	}
}
