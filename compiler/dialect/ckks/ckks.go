// Package ckks is HEIR's dialect of CKKS: approximate arithmetic on vectors of reals. Package lwe
// holds its types, parameters and meanings.
package ckks

import "fhelab/compiler/dialect/lwe"

// The ops.
var (
	Add         = lwe.Define("ckks.add", lwe.Add)
	Sub         = lwe.Define("ckks.sub", lwe.Sub)
	Mul         = lwe.Define("ckks.mul", lwe.Mul)
	AddPlain    = lwe.Define("ckks.add_plain", lwe.AddPlain)
	SubPlain    = lwe.Define("ckks.sub_plain", lwe.SubPlain)
	MulPlain    = lwe.Define("ckks.mul_plain", lwe.MulPlain)
	Negate      = lwe.Define("ckks.negate", lwe.Negate)
	Rotate      = lwe.Define("ckks.rotate", lwe.Rotate)
	Relinearize = lwe.Define("ckks.relinearize", lwe.Relinearize)
	Rescale     = lwe.Define("ckks.rescale", lwe.Rescale)
	LevelReduce = lwe.Define("ckks.level_reduce", lwe.Drop)
	Bootstrap   = lwe.Define("ckks.bootstrap", lwe.Bootstrap)
)
