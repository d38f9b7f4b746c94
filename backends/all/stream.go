package all

import _ "fhelab/backends/stream"
