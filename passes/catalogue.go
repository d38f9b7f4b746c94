// Package passes is the catalogue: importing it registers every dialect, pass and pipeline.
package passes

import (
	_ "fhelab/compiler/dialect/all"
	_ "fhelab/passes/cleanup"
)
