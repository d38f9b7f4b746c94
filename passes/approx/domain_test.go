package approx_test

import (
	"strings"
	"testing"

	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/eval"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/internal/golden"
)

const exponential = `func.func @f(%x: tensor<3xf32> {secret.secret}) -> tensor<3xf32> {
  %y = math.exp %x {domain_lower = 1.0, domain_upper = 3.0} : tensor<3xf32>
  return %y : tensor<3xf32>
}`

func TestARunOutsideTheDomainNamesTheOpAtEveryStep(t *testing.T) {
	m := golden.Parse(t, exponential)
	plan, err := pass.ParseFlags([]string{"--mlir-to-ckks"})
	if err != nil {
		t.Fatal(err)
	}
	approximated := false
	for _, invocation := range plan {
		step, err := pass.Apply(t.Context(), m, invocation, pass.Inputs{})
		if err != nil {
			t.Fatal(err)
		}
		m, approximated = step.Module, approximated || len(step.Approximations) > 0
		golden.Expect(t, m, "[[1, 2, 3]]", "[[2.718282, 7.389056, 20.085537]]", 0.003)
		_, _, err = eval.Plain(t.Context(), m, "", golden.Args(t, m, "[[1, 2, 3.5]]"))
		const want = "in.mlir:2:8: error: 'math.exp' is approximated on [1, 3], but its argument reaches 3.5"
		if approximated != (err != nil) || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("after --%s: %v", invocation.Pass.Name, err)
		} else if op := ir.Culprit(err); approximated && (op == nil || op.Attr(lwe.DomainAttr) == nil) {
			t.Errorf("after --%s the error carries the op %v", invocation.Pass.Name, op)
		}
	}
}

func TestArgumentsOffAStatedDomainFailTheRunAndNotTheCompile(t *testing.T) {
	source := golden.Parse(t, strings.Replace(exponential, "math.exp", "math.sqrt", 1))
	args := golden.Args(t, source, "[[1, -2, 3]]")
	m, err := pass.Run(t.Context(), source, pass.Inputs{Args: args}, "--polynomial-approximation")
	if err != nil {
		t.Fatal(err)
	}
	if _, _, err := eval.Plain(t.Context(), m, "", args); err == nil || !strings.Contains(err.Error(), "reaches -2") {
		t.Errorf("got %v", err)
	}
}

// A ReLU is off by most at zero, and here a large factor makes that error all of the result.
func TestAnErrorThatSwampsTheResultIsRefused(t *testing.T) {
	source := golden.Parse(t, `func.func @f(%x: f64 {secret.secret}, %gain: f64) -> f64 {
  %zero = arith.constant 0.0 : f64
  %twice = arith.addf %x, %x : f64
  %y = arith.maximumf %twice, %zero {domain_lower = -100.0, domain_upper = 100.0} : f64
  %z = arith.mulf %y, %gain : f64
  return %z : f64
}`)
	_, err := pass.Run(t.Context(), source, pass.Inputs{Args: golden.Args(t, source, "[0.001, 1000]")}, "--polynomial-approximation")
	if want := "in.mlir:4:8: error: 'arith.maximumf' has no polynomial on [-100, 100] that is close enough"; err == nil || !strings.HasPrefix(err.Error(), want) {
		t.Errorf("got %v", err)
	}
}

func TestTheNoticeGivesTheDegreeAndTheError(t *testing.T) {
	var notices []string
	ctx := diag.Listen(t.Context(), diag.Listener{Notice: func(text string) { notices = append(notices, text) }})
	if _, err := pass.Run(ctx, golden.Parse(t, exponential), pass.Inputs{}, "--polynomial-approximation=approximation-degree=3"); err != nil {
		t.Fatal(err)
	}
	// The terms left out are e^2 times 2*I4(1) + 2*I5(1) + ..., which is 0.00607.
	if want := "in.mlir:2:8: 'math.exp' is approximated on [1, 3] by degree 3, in 2 levels, with errors up to 0.045"; len(notices) != 1 || notices[0] != want {
		t.Errorf("got %q", notices)
	}
}

func TestAFunctionThatIsConstantOnItsDomainIsCheckedToo(t *testing.T) {
	m := golden.Compile(t, golden.Parse(t, strings.Replace(exponential, "math.exp", "math_ext.sign", 1)), "--mlir-to-ckks")
	golden.Expect(t, m, "[[1, 2, 3]]", "[[1, 1, 1]]", 1e-6)
	if _, _, err := eval.Plain(t.Context(), m, "", golden.Args(t, m, "[[1, -2, 3]]")); err == nil || !strings.Contains(err.Error(), "reaches -2") {
		t.Errorf("got %v", err)
	}
}
