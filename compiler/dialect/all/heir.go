package all

import (
	_ "fhelab/compiler/dialect/client"
	_ "fhelab/compiler/dialect/debug"
	_ "fhelab/compiler/dialect/kernel"
	_ "fhelab/compiler/dialect/preprocessing"
	_ "fhelab/compiler/dialect/ub"
)
