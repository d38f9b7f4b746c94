package session

import (
	"regexp"
	"strings"
	"testing"
)

const fourthPower = `func.func @f(%x: tensor<4xi16> {secret.secret}) -> tensor<4xi16> {
  %square = arith.muli %x, %x : tensor<4xi16>
  %fourth = arith.muli %square, %square : tensor<4xi16>
  return %fourth : tensor<4xi16>
}`

func TestViewsOfAnEncryptedProgram(t *testing.T) {
	n := open(t, fourthPower, "%args [[1, -2, 3, 0]]")
	n.fails("%noise", "no encryption parameters are chosen yet", "--mlir-to-bgv")
	n.do("%ranges", "%fourth = arith.muli")
	n.do("--mlir-to-bgv\n%levels", "// argument %x", "modulus left")
	n.do("%params", "BGV", "65537", "128 bits")
	n.do("%noise --measure", "measured noise", "!<<< here")
	if html := n.outputs[0].HTML; !strings.Contains(html, "data:image/svg+xml") || strings.Contains(html, "<svg") || strings.Contains(html, "<style") {
		t.Errorf("this would not survive in an untrusted notebook: %s", html)
	}
	n.do("%graph", "bgv.mul [level", "return <-")
	n.do("%eval --on lattigo", "[1, 16, 81, 0] [1, 16, 81, 0] 0", "keys and weights reused", "multiplications 2")
	n.do("%profile", "bgv.mul", "cell[1]:3 %fourth = arith.muli")
	n.do("%layout %x", "0: 0 1 2 3")
	n.do("%layout %fourth", "0: 0 1 2 3")
}

func TestViewsMarkTheOpThatLeavesItsRange(t *testing.T) {
	n := open(t, fourthPower, "--mlir-to-bgv")
	n.do("%args [[1, 20, 3, 0]]\n%ranges", "from cell[1]:3:13", "[0, 400]")
	if !regexp.MustCompile(`bgv.mul .*<<< here`).MatchString(n.outputs[len(n.outputs)-1].Text) {
		t.Errorf("the product is not marked")
	}
	n.do("%noise --measure", "from cell[1]:3:13", "<<< here")
	n.fails("%eval --on lattigo", "cell[1]:3:13")
}

func TestOutputsOnWeakParametersAreMarked(t *testing.T) {
	n := open(t, fourthPower, "%args [[1, -2, 3, 0]]")
	n.fails(`--mlir-to-bgv="log-n=10"`, "insecure")
	n.do(`--mlir-to-bgv="log-n=10 insecure"`, "INSECURE")
	for _, view := range []string{"%params", "%levels", "%noise", "%ranges", "%eval --on lattigo", "%profile", "%stats", "%show"} {
		n.do(view, "INSECURE")
	}
}

func TestALargeGraphIsFolded(t *testing.T) {
	n := open(t, `%%go
m := model.New("f")
lab.Use(m.Return(m.Secret(model.F32, 300).Dense(model.Random(1, 1, 300, 300), nil)))
lab.Opt("--mlir-to-ckks")`)
	if n.do("%graph", "folded"); strings.Count(n.outputs[0].Text, "\n") > mostNodes+3 {
		t.Errorf("got %s", n.outputs[0].Text)
	}
}

func TestViewsOfOtherTargets(t *testing.T) {
	n := open(t, "func.func @f(%x: i8 {secret.secret}, %y: i8 {secret.secret}) -> i8 {\n %s = arith.addi %x, %y : i8\n return %s : i8\n}")
	n.do("--mlir-to-cggi", "bootstraps", "4 (+4)")
	n.do("%noise\n%params\n%assert bootstraps == 4", "noise level", "cggi.lookup", "16 values")
	n.do(strings.NewReplacer("i16", "f32", "muli", "mulf").Replace(fourthPower))
	n.do("--mlir-to-ckks --scheme-to-poulpy\n%params", "CKKS on Poulpy")
	n.fails("%noise", "lowered further, to poulpy")
	n.fails("%levels", "lowered further, to poulpy")
}

func TestWhyFollowsAValueIntoAFusedOp(t *testing.T) {
	n := open(t, `func.func @f(%x: i16 {secret.secret}, %y: i16 {secret.secret}) -> i16 {
  %a = arith.muli %x, %y : i16
  %sum = arith.addi %a, %a : i16
  %total = arith.subi %sum, %y : i16
  return %total : i16
}`)
	n.do("--mlir-to-bgv\n%goto 0\n%why %total", "secret-to-bgv %total = bgv.sub")
}

func TestAMarkedOpIsNotFoldedAway(t *testing.T) {
	n := open(t, `%%go
m := model.New("f")
x := m.Secret(model.I16, 4)
y := x
for i := range 120 {
	if y = y.Rotate(1).Add(x); i == 60 {
		y = y.Mul(y)
	}
}
lab.Use(m.Return(y))
lab.Args([]int{0, 0, 0, 0})
lab.Opt("--wrap-generic --secret-insert-mgmt-bgv --generate-param-bgv --secret-to-bgv")`)
	n.do("%args [[9, 9, 9, 9]]\n%ranges", "<<< here", "more lines")
}

func TestTheShellCommandSaysHowToGetItsFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	n := open(t, untidy, someArgs)
	n.do("--cse\n%eval", "--args args.json main.mlir # after %save main.mlir 0 and %save args.json")
	n.do("%save args.json\n%args random\n%args args.json\n%eval", "[9, 22, 39, 60]", "!and %save")
}

func TestChartsTellCloseValuesApart(t *testing.T) {
	open(t).do("%%go\nlab.NewChart(``, `x`, `y`).Line(`a`, []int{20240, 20241}, []float64{0.99991, 0.99992})", "(20240, 0.99991) (20241, 0.99992)")
}

func TestLayoutOfAValueThatWasMerged(t *testing.T) {
	open(t, maskedProduct, "--mlir-to-bgv").fails("%layout %r", "merged into another value", "%why %r")
}

func TestEvalSaysWhenAnAnswerIsOff(t *testing.T) {
	n := open(t, "%set check off", strings.ReplaceAll(fourthPower, "<4x", "<40x"), `%edit "%square, %square" "%square, %x"`)
	n.do("%args [["+strings.Repeat("1, ", 39)+"2]]\n%eval", "WRONG: element 39 of result 0", "shortened: %eval --all")
	n.do(strings.NewReplacer("i16", "f32", "muli", "mulf").Replace(fourthPower))
	n.do("%args [[1, 2, 3, 4]]\n--mlir-to-ckks\n%eval", "!FAR OFF")
	n.do("%goto 0\n"+`%edit "%square, %square" "%square, %x"`+"\n%eval", "FAR OFF")
}
