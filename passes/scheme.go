package passes

import (
	_ "fhelab/passes/mgmt"
	_ "fhelab/passes/params"
	_ "fhelab/passes/scheme"
)
