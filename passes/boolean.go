package passes

import (
	"slices"

	"fhelab/compiler/pass"
	_ "fhelab/passes/boolean"
)

type cggiOptions struct {
	Engine    string `name:"engine" choices:"builtin|yosys" help:"which booleanizer to use: booleanize or yosys-optimizer"`
	KeepLoops bool   `name:"keep-loops" help:"keep loops down to the Rust; the code is small, but no body is specialized to its weights"`
	ABCFast   bool   `name:"abc-fast" help:"with engine=yosys, give ABC a quick script"`
}

var cggiDefaults = cggiOptions{Engine: "builtin", ABCFast: true}

const cggiExample = `func.func @larger(%a: i4 {secret.secret}, %b: i4 {secret.secret}) -> i4 {
  %c = arith.maxsi %a, %b : i4
  return %c : i4
}`

func cggiSteps(o cggiOptions) []string {
	steps := []string{
		"inline", "tensor-linalg-to-affine-loops", "convert-secret-while-to-static-for", "convert-secret-for-to-static-for",
	}
	through := "affine.for,scf.for,scf.while"
	if o.KeepLoops {
		// A condition on a loop's counter is then decided in the clear, where a circuit would run both sides.
		steps, through = append(steps, "convert-memref-to-tensor", "convert-elementwise-to-affine"), through+",affine.if,scf.if"
	} else {
		steps = append(steps, "full-loop-unroll")
	}
	steps = append(steps, "wrap-generic", "secret-distribute-generic=distribute-through="+through)
	if o.Engine == "yosys" {
		steps = append(steps, "yosys-optimizer")
	} else {
		steps = append(steps, "booleanize")
	}
	return append(steps, "comb-to-cggi", "cggi-verify-bootstraps")
}

var _ = pass.DefinePipeline(pass.Info{
	Name: "mlir-to-cggi",
	Doc: `Compiles an integer program to a proven circuit of CGGI bootstraps.
Any integer op will do, also comparisons, divisions, secret conditions and secret indices.`,
	Example: cggiExample,
}, cggiDefaults, cggiSteps)

var _ = pass.DefinePipeline(pass.Info{
	Name:         "scheme-to-tfhe-rs",
	Doc:          "Lowers a proven cggi circuit to calls of tfhe-rs, ready for --emit-tfhe-rust and --on tfhe-rs.",
	Example:      cggiExample,
	ExampleAfter: []string{"--mlir-to-cggi"},
}, pass.NoOptions{}, func(pass.NoOptions) []string { return []string{"cggi-verify-bootstraps", "cggi-to-tfhe-rust"} })

var _ = pass.DefinePipeline(pass.Info{
	Name: "tosa-to-boolean-tfhe",
	Doc: `Compiles a quantized TOSA model to calls of tfhe-rs, ready for --emit-tfhe-rust and --on tfhe-rs.
If no argument is marked secret, all are.`,
	Example: `func.func @relu(%x: tensor<1xi8>) -> tensor<1xi8> {
  %y = tosa.clamp %x {min_val = 0 : i8, max_val = 127 : i8} : (tensor<1xi8>) -> tensor<1xi8>
  return %y : tensor<1xi8>
}`,
}, cggiDefaults, func(o cggiOptions) []string {
	return slices.Concat([]string{"tosa-to-linalg=integers-only=true", "secretize"}, cggiSteps(o), []string{"cggi-to-tfhe-rust"})
})
