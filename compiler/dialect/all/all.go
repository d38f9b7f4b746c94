// Package all registers every dialect.
package all

import (
	_ "fhelab/compiler/dialect/arith"
	_ "fhelab/compiler/dialect/builtin"
	_ "fhelab/compiler/dialect/fn"
)
