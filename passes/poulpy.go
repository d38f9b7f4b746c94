package passes

import (
	"fhelab/compiler/pass"
	"fhelab/passes/poulpy"
)

var _ = pass.DefinePipeline(pass.Info{
	Name: "scheme-to-poulpy",
	Doc: `Takes a program in the dialect ckks to calls of the Poulpy library, for --emit-poulpy and --on poulpy.
What it computes on public values becomes plain loops, which can be emitted beside them.`,
	Example: poulpy.Lower.Example, ExampleAfter: poulpy.Lower.ExampleAfter,
}, pass.NoOptions{}, func(pass.NoOptions) []string {
	return []string{"inline", "ckks-to-poulpy", "tensor-linalg-to-affine-loops"}
})
