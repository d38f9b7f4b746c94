package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fhelab/internal/golden"
)

// testdata/saved holds IR as each release wrote it, at every stage that has a boundary codec of its own.
// The files are never written again: a later release must read and run them.
func TestIRSavedByEarlierReleasesStillRuns(t *testing.T) {
	paths, _ := filepath.Glob("testdata/saved/*/*.mlir")
	if len(paths) == 0 {
		t.Fatal("no saved IR")
	}
	for _, path := range paths {
		t.Run(strings.TrimPrefix(filepath.ToSlash(path), "testdata/saved/"), func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			// Each was compiled from x * rotate(x, 1) + 1.
			golden.Expect(t, golden.Parse(t, string(text)), "[[1, -1, 0]]", "[[0, 1, 1]]", 1e-3)
		})
	}
}
