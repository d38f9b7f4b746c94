package all

import _ "fhelab/backends/tfhers"
