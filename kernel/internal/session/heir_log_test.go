package session

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fhelab/compiler/syntax"
)

// smallLog has a diagnostic between dumps, a function dumped alone, a wrong step and a failed one.
const smallLog = `// -----// IR Dump After AnnotateModule: annotate-module{scheme=bgv} //----- //
module attributes {scheme.bgv} {
  func.func @f(%x: i16) -> i16 {
    %0 = call @twice(%x) : (i16) -> i16
    return %0 : i16
  }
  func.func private @twice(%x: i16) -> i16 {
    %c2 = arith.constant 2 : i16
    %0 = arith.muli %x, %c2 : i16
    return %0 : i16
  }
}

in.mlir:3:3: warning: something is odd
  func.func @f(%x: i16) -> i16 {
  ^
// -----// IR Dump After Canonicalizer (canonicalize) //----- //
func.func private @twice(%x: i16) -> i16 {
  %0 = arith.addi %x, %x : i16
  return %0 : i16
}

// -----// IR Dump After Odd: odd //----- //
module {
  unheard.of
}

// -----// IR Dump After Careless: careless{a={b} } ('builtin.module' operation) //----- //
module attributes {scheme.bgv} {
  func.func @f(%x: i16) -> i16 {
    %0 = arith.muli %x, %x : i16
    return %0 : i16
  }
}

in.mlir:4:5: error: out of levels
// -----// IR Dump After Last Failed: last ('builtin.module' operation) //----- //
"builtin.module"() ({
  half made
}) : () -> ()
`

func loadText(t *testing.T, text string) string {
	file := filepath.Join(t.TempDir(), "dumps.log")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return "%load " + file
}

func TestLoadMakesStepsOfALog(t *testing.T) {
	n := open(t)
	n.do(loadText(t, smallLog), "starts after --annotate-module", "--last failed: out of levels", "after --odd cannot be read", "dumps.log:25:3")
	n.do("%check", "1 canonicalize same answer", "step 2 (odd+careless) changes the answer", "1 passed, 1 failed")
	n.do("%diff 0 1", "+ %0 = arith.addi")
	n.fails(loadText(t, "error: no\n\n// -----// IR Dump After A Failed: a //----- //\nmodule {\n}\n"), "has no dump")
}

const approximationLog = `// -----// IR Dump Before PolynomialApproximation: polynomial-approximation //----- //
module {
  func.func @f(%x: tensor<32xf32>) -> tensor<32xf32> {
    %0 = arith.addf %x, %x : tensor<32xf32>
    %1 = math.exp %0 : tensor<32xf32>
    return %1 : tensor<32xf32>
  }
}

// -----// IR Dump After PolynomialApproximation: polynomial-approximation //----- //
!P = !polynomial.polynomial<ring = <coefficientType = f64>>
module {
  func.func @f(%x: tensor<32xf32>) -> tensor<32xf32> {
    %0 = arith.addf %x, %x : tensor<32xf32>
    %1 = polynomial.eval #polynomial<typed_chebyshev_polynomial <[1.26607, 1.13032, 0.27150, 0.04434]> : !P>, %0 {domain_lower = -1.0, domain_upper = 1.0} : tensor<32xf32>
    return %1 : tensor<32xf32>
  }
}
`

func TestAnApproximationWithNoStatedErrorIsMeasured(t *testing.T) {
	n := open(t, loadText(t, approximationLog))
	n.do("%check", "within 0.0061, measured on [-1, 1], on 3 inputs", "0 failed")
	n.do("%args [["+strings.Repeat("0, ", 31)+"2]]\n%check", "is approximated on [-1, 1], but its argument reaches 4", "1 failed")
	open(t, loadText(t, strings.Replace(approximationLog, "0.27150", "0.4", 1))).do("%check", "interpolation at degree 3", "1 failed")
}

func TestAPassOfHeirsIsToldFromATypo(t *testing.T) {
	n := open(t, smallAdder)
	n.fails("--scheme-to-openfhe", "'%heir --scheme-to-openfhe'")
	if _, err := n.try(t.Context(), "", "--canonicalise"); err == nil || !strings.HasSuffix(strings.TrimSpace(err.Error()), "did you mean --canonicalize?") {
		t.Errorf("got %v", err)
	}
	t.Setenv("PATH", t.TempDir())
	n.fails("%heir --cse", "heir-opt is not on the PATH", "%load")
}

func TestADeadOpThatWouldFailIsNoFault(t *testing.T) {
	n := open(t, "%set check off", maskedProduct)
	n.do(`%edit "return %d" "%far = arith.constant 8 : index %dead = tensor.extract %x[%far] : tensor<8xi16> return %d"`)
	n.do("%check", "1 passed, 0 failed")
}

func TestLoadMeasuresOurOwnApproximations(t *testing.T) {
	n := open(t, "%set check off", strings.Replace(exponential, "return %e", "%y = arith.mulf %e, %x : tensor<4xf32>\n  return %y", 1))
	var log strings.Builder
	for _, name := range []string{"cse", "polynomial-approximation"} {
		n.do("--" + name)
		m, err := n.store.module(t.Context(), n.state.histories[defaultName].at)
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(&log, "// -----// IR Dump After %[1]s: %[1]s ('builtin.module' operation) //----- //\n%s\n", name, syntax.Print(m))
	}
	n.do(loadText(t, log.String()))
	n.do("%check", "e-0", "measured on [-1, 1]", "1 passed, 0 failed")
}

func TestHeirsConstantIndicesWrap(t *testing.T) {
	const program = `module attributes {backend.lattigo} {
  func.func @f(%x: tensor<4xi8>) -> i8 {
    %i = arith.constant 1 : index
    %y = tensor.extract %x[%i] : tensor<4xi8>
    return %y : i8
  }
}`
	n := open(t, "%set check off", program, `%edit "constant 1" "constant 5"`, `%edit "constant 5" "constant 6"`)
	n.do("%check", "step 2 (edit) changes the answer", "1 passed, 1 failed")
}
