package all

import (
	_ "fhelab/compiler/dialect/cggi"
	_ "fhelab/compiler/dialect/comb"
	_ "fhelab/compiler/dialect/tfherust"
)
