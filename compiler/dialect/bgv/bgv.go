// Package bgv is HEIR's dialect of BGV and BFV: exact arithmetic on vectors of integers modulo the
// plaintext modulus. Package lwe holds its types, parameters and meanings.
package bgv

import "fhelab/compiler/dialect/lwe"

// The ops. A vector fills both rows of slots alike, so swapping the rows changes nothing.
var (
	Add           = lwe.Define("bgv.add", lwe.Add)
	Sub           = lwe.Define("bgv.sub", lwe.Sub)
	Mul           = lwe.Define("bgv.mul", lwe.Mul)
	AddPlain      = lwe.Define("bgv.add_plain", lwe.AddPlain)
	SubPlain      = lwe.Define("bgv.sub_plain", lwe.SubPlain)
	MulPlain      = lwe.Define("bgv.mul_plain", lwe.MulPlain)
	Negate        = lwe.Define("bgv.negate", lwe.Negate)
	RotateCols    = lwe.Define("bgv.rotate_cols", lwe.Rotate)
	RotateRows    = lwe.Define("bgv.rotate_rows", lwe.SwapRows)
	Relinearize   = lwe.Define("bgv.relinearize", lwe.Relinearize)
	ModulusSwitch = lwe.Define("bgv.modulus_switch", lwe.Rescale)
	LevelReduce   = lwe.Define("bgv.level_reduce", lwe.Drop)
)
