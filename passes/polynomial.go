package passes

import (
	_ "fhelab/passes/polynomial"
	_ "fhelab/passes/scalars"
)
