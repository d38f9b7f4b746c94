package all

import _ "fhelab/compiler/dialect/poulpy"
