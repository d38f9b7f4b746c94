package params_test

import (
	"testing"

	"fhelab/internal/golden"
	_ "fhelab/passes"
)

func TestGolden(t *testing.T) { golden.Run(t, "testdata/*.txtar") }
