package passes

import _ "fhelab/passes/tosa"
