package session

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/compiler/syntax"
	"fhelab/kernel/internal/session/internal/lineage"
)

const (
	maskedProduct = `func.func @f(%x: tensor<8xi16> {secret.secret}, %y: tensor<8xi16> {secret.secret}) -> tensor<8xi16> {
  %mask = arith.constant dense<[1, 1, 1, 0, 0, 0, 1, 0]> : tensor<8xi16>
  %c3 = arith.constant 3 : index
  %p = arith.muli %x, %y : tensor<8xi16>
  %r = tensor_ext.rotate %p, %c3 : tensor<8xi16>, index
  %m = arith.muli %r, %mask : tensor<8xi16>
  %d = arith.subi %m, %y : tensor<8xi16>
  return %d : tensor<8xi16>
}`
	exponential = `func.func @f(%x: tensor<4xf32> {secret.secret}) -> tensor<4xf32> {
  %e = math.exp %x {domain_lower = -1.0, domain_upper = 1.0, degree = 7} : tensor<4xf32>
  return %e : tensor<4xf32>
}`
	smallAdder = `func.func @f(%x: i3 {secret.secret}, %y: i3 {secret.secret}) -> i3 {
  %s = arith.addi %x, %y : i3
  return %s : i3
}`
	loopOfSums = `func.func @f(%x: i16 {secret.secret}, %y: i16 {secret.secret}) -> i16 {
  %sum = affine.for %i = 0 to 5 iter_args(%acc = %x) -> i16 {
    %next = arith.addi %acc, %y : i16
    affine.yield %next : i16
  }
  return %sum : i16
}`
)

// A plant spoils the first op that it can, and reports whether it did.
type plant func(op *ir.Op) bool

func on(name string, spoil func(op *ir.Op)) plant {
	return func(op *ir.Op) bool {
		found := op.Name() == name
		if found {
			spoil(op)
		}
		return found
	}
}

// inAttrs replaces the first match in the text of an op's attributes.
func inAttrs(name, pattern, replacement string) plant {
	re := regexp.MustCompile(`^(.*?)` + pattern)
	return func(op *ir.Op) bool {
		if op.Name() != name || !re.MatchString(ir.Text(op.Attrs)) {
			return false
		}
		attrs, err := syntax.ParseAttr(re.ReplaceAllString(ir.Text(op.Attrs), "${1}"+replacement))
		if err != nil {
			panic(err)
		}
		op.Attrs = attrs.(ir.DictAttr)
		return true
	}
}

func bypass(op *ir.Op) { op.Replace(op.Operand(0)) }

func swapOperands(op *ir.Op) { op.SetOperands([]*ir.Value{op.Operand(1), op.Operand(0)}) }

// spoilPass puts in the place of one of a pipeline's passes a twin that also plants a fault.
func (n *notebook) spoilPass(pipeline, name string, fault plant) {
	plan, err := pass.ParseFlags(strings.Fields(pipeline))
	i := slices.IndexFunc(plan, func(inv pass.Invocation) bool { return inv.Pass.Name == name })
	if err != nil || i < 0 {
		n.Fatalf("%s does not run %s: %v", pipeline, name, err)
	}
	spoiled := false
	n.golang.passes = append(n.golang.passes, pass.New(pass.Info{Name: name}, pass.NoOptions{}, func(c *pass.Context, m *ir.Module, _ pass.NoOptions) error {
		before := lineage.ByID(m.Clone())
		made, err := pass.ApplyInPlace(c, m, plan[i], c.Inputs)
		if err != nil {
			return err
		}
		for _, claim := range made.Approximations {
			c.Approximated(before[claim.Op], lineage.ByID(m)[claim.By], claim.Within)
		}
		if spoiled = spoiled || slices.ContainsFunc(slices.Collect(m.Top.Walk()), fault); !spoiled {
			n.Fatalf("found no place for the fault in\n%s", syntax.Print(m))
		}
		return nil
	}))
}

func TestCheckNamesPlantedFaults(t *testing.T) {
	for _, test := range []struct {
		kind, program, pipeline, pass string
		fault                         plant
		op                            string // a pattern for what is said of the op at fault
	}{
		{"wrong mask", maskedProduct, "--mlir-to-bgv", "convert-to-ciphertext-semantics",
			inAttrs("arith.constant", `1, 1, 1, 0`, "1, 1, 0, 1"), `differs: %\w+ = arith.muli`},
		{"rotation sign", maskedProduct, "--mlir-to-bgv", "secret-to-bgv",
			inAttrs("bgv.rotate_cols", `static_shift = 3`, "static_shift = -3"), `differs: %\w+ = bgv.rotate_cols`},
		{"swapped operands", maskedProduct, "--mlir-to-bfv", "secret-insert-mgmt-bfv", on("arith.subi", swapOperands), `differs: %\w+ = arith.subi`},
		{"dropped rotation", maskedProduct, "--mlir-to-bgv", "wrap-generic", on("tensor_ext.rotate", bypass), `differs: %\w+ = arith.muli`},
		{"wrong op", maskedProduct, "--mlir-to-bgv", "secret-insert-mgmt-bgv",
			on("arith.subi", func(op *ir.Op) { op.Def = arith.AddI }), `differs: %\w+ = arith.addi`},
		{"wrong layout", maskedProduct, "--mlir-to-bgv", "convert-to-ciphertext-semantics",
			inAttrs("func.func", `runs = array<i64: 0, 1, 0, 1, 8>`, "runs = array<i64: 0, 1, 7, -1, 8>"), `differs: %\w+ = arith.muli`},
		{"dropped relinearization", maskedProduct, "--mlir-to-bgv", "secret-to-bgv", func(op *ir.Op) bool {
			if op.Name() == "bgv.rotate_cols" {
				op.SetOperand(0, op.Operand(0).Op().Operand(0))
				op.Result().Type = op.Operand(0).Type
			}
			return op.Name() == "bgv.rotate_cols"
		}, `'bgv.rotate_cols' has an operand that is still a product`},
		{"dropped rescale", exponential, "--mlir-to-ckks", "secret-to-ckks", on("ckks.rescale", bypass), `breaks the program: 'ckks.\w+' .*(level|scale)`},
		{"approximation beyond its stated error", exponential, "--mlir-to-ckks", "polynomial-approximation", func(op *ir.Op) bool {
			marked := op.Name() == "arith.addf" && op.Attr("fhelab.polynomial") != nil
			if marked {
				op.SetOperand(1, op.Operand(0))
			}
			return marked
		}, `the pass stated .* the approximation of math.exp`},
		{"wrong truth table", smallAdder, "--mlir-to-cggi", "comb-to-cggi", inAttrs("cggi.lookup", `\b0, 1, 0, 1\b`, "0, 0, 1, 1"), `differs: %\S+ = cggi.lookup`},
		{"wrong weight", smallAdder, "--mlir-to-cggi", "comb-to-cggi", inAttrs("cggi.lincomb", `1, 2, 1, 2`, "2, 1, 1, 2"), `differs: %\S+ = cggi.lincomb`},
		{"wrong loop bound", loopOfSums, "--wrap-generic --mlir-to-cggi", "wrap-generic", inAttrs("affine.for", `\(5\)`, "(4)"), `differs: %\w+ = affine.for`},
	} {
		t.Run(test.kind, func(t *testing.T) {
			open(t, "%set check off", test.program, test.pipeline).do("%check", " 0 failed, 0 not checked")
			n := open(t, "%set check off", test.program)
			n.spoilPass(test.pipeline, test.pass, test.fault)
			n.do(test.pipeline)
			text := n.do("%check", " 1 failed")
			first, _, _ := strings.Cut(text, " step pass verdict")
			if !regexp.MustCompile(`^\W*step \d+ \(` + test.pass + `\) .*` + test.op).MatchString(first) {
				t.Errorf("want %s and %s in:\n%s", test.pass, test.op, first)
			}
		})
	}
}

func TestCheckSeesParametersThatLeaveNoRoom(t *testing.T) {
	n := open(t, fourthPower, "%args [[1, -2, 3, 0]]", "--mlir-to-bgv", "%goto generate-param-bgv")
	n.do(`%edit "plaintextModulus = 65537" "plaintextModulus = 536903681"`, "(edit) leaves no room for the noise", "runs out of room")
	n.do("--secret-to-bgv\n%check", "LEAVES NO ROOM", "bits over its limit", " 1 failed")
}

// A check that copied or read the tensor at each insert would take many minutes.
func TestCheckOfALoopThatFillsALargeTensor(t *testing.T) {
	n := open(t, "%set check off", `func.func @f(%x: f32) -> tensor<200000xf32> {
  %empty = tensor.empty() : tensor<200000xf32>
  %full = affine.for %i = 0 to 50000 iter_args(%t = %empty) -> tensor<200000xf32> {
    %y = arith.addf %x, %x : f32
    %next = tensor.insert %y into %t[%i] : tensor<200000xf32>
    affine.yield %next : tensor<200000xf32>
  }
  return %full : tensor<200000xf32>
}`, "%edit addf mulf")
	n.do("%check", "first op that differs: %y = arith.mulf")
}

func TestCheckOfASourceThatIsCiphertexts(t *testing.T) {
	t.Chdir(t.TempDir())
	n := open(t, "%set check off", "func.func @f(%x: tensor<4xf64> {secret.secret}, %y: tensor<4xf64> {secret.secret}) -> tensor<4xf64> {\n"+
		"%s = arith.addf %x, %y : tensor<4xf64>\nreturn %s : tensor<4xf64>\n}", "--mlir-to-ckks", "%save low.mlir", "%load low.mlir")
	n.do("--ckks-to-polynomial\n%check", "1 passed, 0 failed")
	n.do("%goto 0\n%edit ckks.add ckks.sub\n%check", "0 passed, 1 failed")
}
