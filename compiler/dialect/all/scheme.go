package all

import (
	_ "fhelab/compiler/dialect/bgv"
	_ "fhelab/compiler/dialect/ckks"
	_ "fhelab/compiler/dialect/mgmt"
)
