package all

import _ "fhelab/backends/verilog"
