package all

import _ "fhelab/backends/poulpy"
