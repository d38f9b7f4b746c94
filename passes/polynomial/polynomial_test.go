package polynomial_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"fhelab/compiler/dialect/polynomial"
	"fhelab/compiler/eval"
	"fhelab/compiler/syntax"
	"fhelab/internal/golden"
	_ "fhelab/passes"
)

func TestGolden(t *testing.T) { golden.Run(t, "testdata/*.txtar") }

// Each step defines NEW from the polynomials A and B. N makes its other names unique.
var steps = []string{
	"NEW = polynomial.add A, B : !P",
	"NEW = polynomial.sub A, B : !P",
	"NEW = polynomial.mul A, B : !P",
	"NEW = polynomial.mul_scalar A, %k : !P, i32",
	"NEW = polynomial.automorphism A <power = 3> : !P",
	"NEW = polynomial.monic_monomial_mul A, %one : (!P, index) -> !P",
	"NEW = polynomial.constant int<3 + x**2> : !P",
	"NEW = polynomial.constant int<0> : !P",
	"NEW = arith.select %flag, A, B : !P",
	"NEW = func.call @square(A) : (!P) -> !P",
	"%eN = polynomial.ntt A : !P\nNEW = polynomial.intt %eN : !E",
	"%eN = polynomial.ntt A <root = #root> : !P\nNEW = polynomial.intt %eN : !E",
	"%eN = polynomial.ntt A : !P\nNEW = polynomial.intt %eN <root = #root> : !E",
	"%oN = polynomial.mod_switch A : !P to !Other\n%sN = polynomial.mul %oN, %oN : !Other\nNEW = polynomial.mod_switch %sN : !Other to !P",
	"%tN = tensor.from_elements A, B : tensor<2x!P>\n%mN = polynomial.mul %tN, %pair : tensor<2x!P>\nNEW = tensor.extract %mN[%one] : tensor<2x!P>",
	"%tN = tensor.from_elements A, B : tensor<2x!P>\n%eN = polynomial.ntt %tN : tensor<2x!P>\n%sN = polynomial.add %eN, %eN : tensor<2x!E>\n" +
		"%cN = polynomial.intt %sN : tensor<2x!E>\n%mN = polynomial.mul_scalar %cN, %k : tensor<2x!P>, i32\nNEW = tensor.extract %mN[%one] : tensor<2x!P>",
	"NEW = affine.for %iN = 0 to 2 iter_args(%cN = A) -> !P {\n%sN = polynomial.add %cN, B : !P\naffine.yield %sN : !P\n}",
	"NEW = scf.if %flag -> !P {\nscf.yield A : !P\n} else {\n%mN = polynomial.monic_monomial_mul B, %one : (!P, index) -> !P\nscf.yield %mN : !P\n}",
}

func TestRandomProgramsAgreeWhateverTheOrderOfPasses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := []string{"%a", "%b"}
		var body strings.Builder
		for n := range rapid.IntRange(1, 8).Draw(t, "steps") {
			name, pick := fmt.Sprintf("%%v%d", n), rapid.SampledFrom(values)
			body.WriteString(strings.NewReplacer("NEW", name, "A", pick.Draw(t, "a"), "B", pick.Draw(t, "b"), "N", fmt.Sprint(n)).
				Replace(rapid.SampledFrom(steps).Draw(t, "step")) + "\n")
			values = append(values, name)
		}
		m := golden.Parse(t, fmt.Sprintf(`!Z = !mod_arith.int<17 : i32>
#ring = #polynomial.ring<coefficientType = !Z, polynomialModulus = <1 + x**4>>
!P = !polynomial.polynomial<ring = #ring>
!E = !polynomial.polynomial<ring = #ring, form = eval>
!Other = !polynomial.polynomial<ring = <coefficientType = !mod_arith.int<19 : i32>, polynomialModulus = <1 + x**4>>>
#root = #polynomial.primitive_root<value = #mod_arith.value<2 : !Z>, degree = 8 : i32>
func.func @f(%%a: !P, %%b: !P, %%pair: tensor<2x!P>, %%k: i32, %%flag: i1) -> (!P, !P) {
%%one = arith.constant 1 : index
%sreturn %s, %s : !P, !P
}
func.func private @square(%%x: !P) -> !P {
%%y = polynomial.mul %%x, %%x : !P
return %%y : !P
}`, &body, values[len(values)-1], rapid.SampledFrom(values).Draw(t, "result")))
		entry, _ := eval.FindEntry(m, "")
		args, _ := eval.RandomArgs(entry.Source.Inputs(), rapid.Uint64().Draw(t, "seed"), 16)
		want, _ := golden.Eval(t, m, args)
		toNTT := fmt.Sprint("--convert-polynomial-mul-to-ntt=keep-signatures=", rapid.Bool().Draw(t, "keep"))
		for _, flag := range rapid.Permutation([]string{toNTT, "--canonicalize", "--convert-elementwise-to-affine", "--full-loop-unroll", "--convert-tensor-to-scalars"}).Draw(t, "order") {
			m = golden.Compile(t, m, flag)
			if got, _ := golden.Eval(t, m, args); eval.Compare(got, want).Size != 0 {
				t.Fatalf("%s changes the results:\n%s", flag, syntax.Print(m))
			}
		}
		for op := range m.Top.Walk() {
			if op.Def == polynomial.Mul && !polynomial.IsEval(op.Result().Type) && polynomial.HasTransform(polynomial.RingOf(op.Result().Type)) {
				t.Fatalf("a product is left on coefficients:\n%s", syntax.Print(m))
			}
		}
	})
}
