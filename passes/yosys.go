package passes

import _ "fhelab/passes/yosys"
