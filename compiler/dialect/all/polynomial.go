package all

import (
	_ "fhelab/compiler/dialect/modarith"
	_ "fhelab/compiler/dialect/polynomial"
	_ "fhelab/compiler/dialect/rns"
)
