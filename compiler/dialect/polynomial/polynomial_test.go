package polynomial_test

import (
	"fmt"
	"math/big"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"fhelab/compiler/diag"
	_ "fhelab/compiler/dialect/all"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/num"
	"fhelab/compiler/syntax"
	"fhelab/internal/golden"
)

const degree = 16

// Lattigo computes modulo the first three, which are 1 modulo 32 and have at most 61 bits.
var moduli = []int64{97, 2305843009211596801, 12289, 9223372036854775073}

func types(name string, basis []int64) string {
	var limbs []string
	for _, q := range basis {
		limbs = append(limbs, fmt.Sprintf("!mod_arith.int<%d : i64>", q))
	}
	return fmt.Sprintf(`#%s = #polynomial.ring<coefficientType = !rns.rns<%s>, polynomialModulus = <1 + x**%d>>
!%[1]s = !polynomial.polynomial<ring = #%[1]s>
!%[1]se = !polynomial.polynomial<ring = #%[1]s, form = eval>
`, name, strings.Join(limbs, ", "), degree)
}

// integers is a polynomial over the integers, for reference.
type integers []*big.Int

func (p integers) residues(basis []int64) interp.Value {
	out := num.New(num.Ints, []int{degree, len(basis)})
	for k, v := range p {
		for i, q := range basis {
			out.Set(k*len(basis)+i, new(big.Int).Mod(v, big.NewInt(q)).Int64())
		}
	}
	return out
}

func sumOfTerms(count int, term func(n int) (degree int, coefficient *big.Int)) integers {
	out := make(integers, degree)
	for k := range out {
		out[k] = new(big.Int)
	}
	for n := range count {
		if k, v := term(n); k/degree%2 == 0 {
			out[k%degree].Add(out[k%degree], v)
		} else {
			out[k%degree].Sub(out[k%degree], v)
		}
	}
	return out
}

func TestOpsAgreeWithArithmeticOnIntegers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func(name string) []int64 {
			return rapid.Permutation(moduli).Draw(t, name)[:rapid.IntRange(1, 3).Draw(t, name+" size")]
		}
		from, to, power := draw("from"), draw("to"), 2*rapid.IntRange(0, degree-1).Draw(t, "power")+1
		whole := big.NewInt(1)
		for _, q := range from {
			whole.Mul(whole, big.NewInt(q))
		}
		half := new(big.Int).Rsh(whole, 1)
		centered := func(k int) (int, *big.Int) { // small bytes give the values at the edge
			v := new(big.Int).SetBytes(rapid.SliceOfN(rapid.Byte(), 0, 30).Draw(t, "coefficient"))
			if v.Mod(v, whole).Sub(v, half); rapid.Bool().Draw(t, "negated") {
				v.Neg(v)
			}
			return k, v
		}
		a, b := sumOfTerms(degree, centered), sumOfTerms(degree, centered)
		product := sumOfTerms(degree*degree, func(n int) (int, *big.Int) { return n/degree + n%degree, new(big.Int).Mul(a[n/degree], b[n%degree]) })
		turned := sumOfTerms(degree, func(k int) (int, *big.Int) { return k * power, a[k] })

		m := golden.Parse(t, types("A", from)+types("B", to)+types("First", from[:1])+fmt.Sprintf(`
func.func @f(%%a: !A, %%b: !A) -> (!A, !A, !A, !A, !B, !First) {
  %%ae = polynomial.ntt %%a : !A
  %%be = polynomial.ntt %%b : !A
  %%0 = polynomial.mul %%a, %%b : !A
  %%pe = polynomial.mul %%ae, %%be : !Ae
  %%1 = polynomial.intt %%pe : !Ae
  %%2 = polynomial.automorphism %%a <power = %d> : !A
  %%te = polynomial.automorphism %%ae <power = %[1]d> : !Ae
  %%3 = polynomial.intt %%te : !Ae
  %%4 = polynomial.mod_switch %%a : !A to !B
  %%fe = polynomial.extract_slice %%ae <start = 0, size = 1> : !Ae -> !Firste
  %%5 = polynomial.intt %%fe : !Firste
  return %%0, %%1, %%2, %%3, %%4, %%5 : !A, !A, !A, !A, !B, !First
}`, power))
		got, _ := golden.Eval(t, m, []interp.Value{a.residues(from), b.residues(from)})
		want := []interp.Value{product.residues(from), product.residues(from), turned.residues(from), turned.residues(from), a.residues(to), a.residues(from[:1])}
		if gap := eval.Compare(got, want); gap.Size != 0 {
			t.Fatalf("result %d, element %d is %v, not %v", gap.Value, gap.Element, gap.Got, gap.Want)
		}
	})
}

func TestOtherRings(t *testing.T) {
	for _, c := range []struct{ ring, args, want string }{
		{"coefficientType = i8, polynomialModulus = <-1 + x**2>", "[[100, 1], [2, 3]]", "[[-53, 46]]"},
		{"coefficientType = f32, polynomialModulus = <1 + 2x**2>", "[[1, 1], [0.5, 3]]", "[[-1, 3.5]]"},
		{"coefficientType = !mod_arith.int<15 : i8>, polynomialModulus = <t**2 + t + 1>", "[[1, 2], [3, 4]]", "[[10, 2]]"},
		{"coefficientType = !mod_arith.int<18446744069414584321 : i65>, polynomialModulus = <1 + x**2>", "[[0, 1], [0, 1]]", "[[18446744069414584320, 0]]"},
	} {
		m := golden.Parse(t, "!P = !polynomial.polynomial<ring = <"+c.ring+`>>
func.func @f(%a: !P, %b: !P) -> !P {
  %c = polynomial.mul %a, %b : !P
  return %c : !P
}`)
		golden.Expect(t, golden.RoundTrip(t, m), c.args, c.want, 0)
	}
}

func TestFaultsAreNamed(t *testing.T) {
	const prelude = `!Z = !mod_arith.int<17 : i32>
!R = !rns.rns<!Z, !mod_arith.int<13 : i32>>
!P = !polynomial.polynomial<ring = <coefficientType = !Z, polynomialModulus = <1 + x**4>>>
func.func @f(%p: !P, %r: !R, %t: tensor<5x!Z>) {
`
	for op, want := range map[string]string{
		"polynomial.constant int<x + y> : !P":                                          "one variable",
		"polynomial.constant int<x + 2x> : !P":                                         "two terms of degree 1",
		"polynomial.constant int<1.5> : !P":                                            "1.5 is no coefficient",
		"polynomial.constant int<x**99999999999999999999> : !P":                        "above the limit",
		"polynomial.constant float<1.5> : !P":                                          "needs a polynomial of type",
		"polynomial.intt %p : !P":                                                      "needs to go from",
		"polynomial.ntt %p <root = <value = 4 : i32, degree = 8 : i32>> : !P":          "whose order modulo 17 is not 8",
		"polynomial.from_tensor %t : tensor<5x!Z> -> !P":                               "has 5 coefficients",
		"polynomial.automorphism %p <power = 2> : !P":                                  "odd power",
		"rns.extract_slice %r <start = 1, size = 2> : !R -> !R":                        "the basis has 2",
		"rns.extract_residue %r <index = 1> : !R -> !Z":                                "needs the result type",
		"mod_arith.constant 1 : !mod_arith.int<128 : i8>":                              "top bit",
		"mod_arith.lift standard %r : !R -> i32":                                       "tensor<2xi32>",
		`"polynomial.concat"() : () -> !P`:                                             "needs an operand",
		`"rns.constant"() {value = #rns.value<[#mod_arith.value<1 : !Z>]>} : () -> !R`: "needs a value of type",
	} {
		_, err := syntax.Parse(t.Context(), diag.NewSource("in.mlir", prelude+"%x = "+op+"\nreturn\n}"))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, and should say %q", op, err, want)
		}
	}
}
