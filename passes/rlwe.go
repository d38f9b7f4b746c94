package passes

import (
	_ "fhelab/passes/approx" // activations
	_ "fhelab/passes/packing"
)
