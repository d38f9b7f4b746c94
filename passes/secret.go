package passes

import (
	_ "fhelab/passes/general"
	_ "fhelab/passes/secret"
	_ "fhelab/passes/slots"
)
