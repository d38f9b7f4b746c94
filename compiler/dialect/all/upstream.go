package all

import (
	_ "fhelab/compiler/dialect/affine"
	_ "fhelab/compiler/dialect/bufferization"
	_ "fhelab/compiler/dialect/cf"
	_ "fhelab/compiler/dialect/linalg"
	_ "fhelab/compiler/dialect/math"
	_ "fhelab/compiler/dialect/mathext"
	_ "fhelab/compiler/dialect/memref"
	_ "fhelab/compiler/dialect/scf"
	_ "fhelab/compiler/dialect/tensor"
)
