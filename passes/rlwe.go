package passes

import (
	"fhelab/compiler/pass"
	_ "fhelab/passes/approx" // the steps before the schemes'
	_ "fhelab/passes/packing"
)

type rlweOptions struct {
	KeepLoops bool `name:"keep-loops" help:"leave loops over whole secret vectors rolled"`
	Pack      bool `name:"enable-arithmetization" help:"pack the program; false takes one that is packed already"`
}

// The steps from a source program to packed vectors.
var (
	packIntegers = []string{"convert-if-to-select", "convert-to-ciphertext-semantics"}
	packReals    = []string{"tosa-to-linalg", "convert-if-to-select", "activation-canonicalizations", "polynomial-approximation", "convert-to-ciphertext-semantics"}
)

// rlweSteps is the table of the pipelines.
func rlweSteps(scheme, dialect string, toSlots []string) func(rlweOptions) []string {
	return func(o rlweOptions) (steps []string) {
		if o.Pack {
			steps = append(steps, toSlots...)
		}
		if steps = append(steps, "wrap-generic"); o.KeepLoops {
			steps = append(steps, "reconcile-mixed-secretness-iter-args")
		}
		return append(steps, "secret-insert-mgmt-"+scheme, "generate-param-"+scheme, "secret-to-"+dialect, "cse")
	}
}

const integerExample = `func.func @f(%x: tensor<2xi16> {secret.secret}, %y: tensor<2xi16> {secret.secret}) -> tensor<i16> {
  %zero = arith.constant dense<0> : tensor<i16>
  %dot = linalg.dot ins(%x, %y : tensor<2xi16>, tensor<2xi16>) outs(%zero : tensor<i16>) -> tensor<i16>
  return %dot : tensor<i16>
}`

var _ = pass.DefinePipeline(pass.Info{
	Name: "mlir-to-bgv",
	Doc: `Compiles a program on secret integers to the BGV scheme.
It packs tensors into slots, places relinearization and modulus switching, and chooses secure parameters.`,
	Example: integerExample,
}, rlweOptions{Pack: true}, rlweSteps("bgv", "bgv", packIntegers))

var _ = pass.DefinePipeline(pass.Info{
	Name: "mlir-to-bfv",
	Doc: `Compiles a program on secret integers to the BFV scheme, which shares the bgv dialect.
It packs tensors into slots, places relinearization, and chooses secure parameters.`,
	Example: integerExample,
}, rlweOptions{Pack: true}, rlweSteps("bfv", "bgv", packIntegers))

var _ = pass.DefinePipeline(pass.Info{
	Name:    "mlir-to-ckks",
	Aliases: []string{"torch-linalg-to-ckks"},
	Doc: `Compiles a program on secret real numbers, such as a network exported from PyTorch, to the CKKS scheme.
It approximates activations by polynomials, packs tensors into slots, places relinearization, rescaling and
bootstraps, and chooses secure parameters.`,
	Example: `func.func @f(%x: tensor<2xf32> {secret.secret}) -> tensor<2xf32> {
  %w = arith.constant dense<[0.5, -1.5]> : tensor<2xf32>
  %scaled = arith.mulf %x, %w : tensor<2xf32>
  %y = arith.mulf %scaled, %x : tensor<2xf32>
  return %y : tensor<2xf32>
}`,
}, rlweOptions{Pack: true}, rlweSteps("ckks", "ckks", packReals))
