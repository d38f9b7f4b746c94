package all

import (
	_ "fhelab/compiler/dialect/affine"
	_ "fhelab/compiler/dialect/scf"
	_ "fhelab/compiler/dialect/tensor"
)
