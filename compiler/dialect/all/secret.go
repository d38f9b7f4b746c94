package all

import (
	_ "fhelab/compiler/dialect/secret"
	_ "fhelab/compiler/dialect/tensorext"
)
