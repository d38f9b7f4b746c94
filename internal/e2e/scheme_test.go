package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"fhelab/backends"
	_ "fhelab/backends/all"
	"fhelab/compiler/analysis/noise"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/internal/golden"
	_ "fhelab/passes"
)

func schemeSteps(scheme, placing, choosing string) []string {
	return []string{"--wrap-generic", "--secret-insert-mgmt-" + scheme + "=" + placing, "--generate-param-" + scheme + "=" + choosing,
		"--secret-to-" + strings.Replace(scheme, "bfv", "bgv", 1)}
}

// packedProgram writes a seeded program on whole vectors, with loops, branches and mixed secretness.
type packedProgram struct {
	*rand.Rand
	strings.Builder
	real  bool
	t     string
	names int
}

func (p *packedProgram) line(format string, args ...any) string {
	p.names++
	name := fmt.Sprintf("%%v%d", p.names)
	fmt.Fprintf(p, "%s = %s\n", name, fmt.Sprintf(format, args...))
	return name
}

func (p *packedProgram) numbers(count int) string {
	list := make([]string, count)
	for i := range list {
		if list[i] = fmt.Sprint(p.IntN(5) - 2); p.real {
			list[i] = fmt.Sprintf("%.2f", float64(p.IntN(9)-4)/4)
		}
	}
	if count == 1 {
		return list[0]
	}
	return "[" + strings.Join(list, ", ") + "]"
}

func (p *packedProgram) ops(values []string, count, nesting int) []string {
	pick := func() string { return values[len(values)-1-min(p.IntN(len(values)), p.IntN(len(values)))] }
	arith := func(name, a, b string) string {
		return p.line("arith.%s%s %s, %s : %s", name, map[bool]string{true: "f", false: "i"}[p.real], a, b, p.t)
	}
	for range count {
		var v string
		switch k := p.IntN(12); {
		case k < 4:
			v = arith([]string{"add", "sub"}[k%2], pick(), pick())
		case k < 6:
			v = arith("mul", pick(), pick())
		case k < 8:
			v = arith([]string{"mul", "mul", "sub"}[p.IntN(3)], p.line("arith.constant dense<%s> : %s", p.numbers(1+7*p.IntN(2)), p.t), pick())
		case k < 10 || nesting == 0:
			v = p.line("tensor_ext.rotate %s, %s : %s, index", pick(), p.line("arith.constant %d : index", p.IntN(16)-8), p.t)
		case k == 10:
			p.names++
			loop, a, b := fmt.Sprintf("%%l%d", p.names), fmt.Sprintf("%%a%d", p.names), fmt.Sprintf("%%b%d", p.names)
			fmt.Fprintf(p, "%s:2 = affine.for %%i%d = 0 to %d iter_args(%s = %s, %s = %s) -> (%s, %[8]s) {\n", loop, p.names, p.IntN(3), a, pick(), b, pick(), p.t)
			inner := p.ops(append(values[:len(values):len(values)], a, b), 2, nesting-1)
			fmt.Fprintf(p, "affine.yield %s, %s : %s, %[3]s\n}\n", inner[len(inner)-1], inner[len(inner)-2-p.IntN(3)], p.t)
			values, v = append(values, loop+"#1"), loop+"#0"
		default:
			v = p.line("scf.if %%flag -> (%s) {", p.t)
			for _, end := range []string{"} else {", "}"} {
				inner := p.ops(values[:len(values):len(values)], p.IntN(3), nesting-1)
				fmt.Fprintf(p, "scf.yield %s : %s\n%s\n", inner[len(inner)-1], p.t, end)
			}
		}
		values = append(values, v)
	}
	return values
}

func randomPackedProgram(seed uint64, isReal bool) (text, args string) {
	p := &packedProgram{Rand: rand.New(rand.NewPCG(seed, 0)), real: isReal, t: "tensor<8xi32>"}
	if isReal {
		p.t = "tensor<8xf64>"
	}
	fmt.Fprintf(p, "func.func @f(%%flag: i1, %%w: %s, %%x: %[1]s {secret.secret}, %%y: %[1]s {secret.secret}) -> (%[1]s, %[1]s) {\n", p.t)
	values := p.ops([]string{"%w", "%x", "%y"}, 4+p.IntN(9), 2)
	fmt.Fprintf(p, "return %s, %s : %s, %[3]s\n}", values[len(values)-1], values[p.IntN(len(values))], p.t)
	return p.String(), fmt.Sprintf("[%d, %s, %s, %s]", p.IntN(2), p.numbers(8), p.numbers(8), p.numbers(8))
}

func runOnLattigo(t *testing.T, m *ir.Module, args []interp.Value) (*eval.Report, error) {
	engine, err := backends.FindEngine("lattigo")
	if err != nil {
		t.Fatal(err)
	}
	entry, err := eval.FindEntry(m, "")
	if err != nil {
		t.Fatal(err)
	}
	return engine.Evaluate(t.Context(), backends.Request{Module: m, Entry: entry, Args: args, Noise: true})
}

// checkSchemeLevel holds each step to the source's answer and, if asked, an encrypted run to it and
// to the predicted noise. It gives the last module.
func checkSchemeLevel(t *testing.T, text, json string, steps []string, encrypted bool) *ir.Module {
	t.Helper()
	m := golden.Parse(t, text)
	args := golden.Args(t, m, json)
	want, _ := golden.Eval(t, m, args)
	agree := func(what string, got []interp.Value, err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("%s: %v\n%s\n%s", what, err, text, json)
		}
		gap, tolerance := eval.Compare(got, want), 0.0
		if strings.Contains(steps[len(steps)-1], "ckks") {
			tolerance = 1e-4 * max(gap.Magnitude, 1)
		}
		if gap.Size > tolerance {
			t.Fatalf("%s is off by %g\n%s\n%s", what, gap.Size, text, json)
		}
	}
	for _, step := range steps {
		var got []interp.Value
		next, err := pass.Run(t.Context(), m, pass.Inputs{Args: args}, step)
		if err == nil {
			m = golden.RoundTrip(t, next)
			got, _, err = eval.Plain(t.Context(), m, "", args)
		}
		agree(step, got, err)
	}
	if !encrypted {
		return m
	}
	report, err := runOnLattigo(t, m, args)
	if err != nil {
		agree("lattigo", nil, err)
	}
	agree("lattigo", report.Results, nil)
	predicted, err := noise.Predict(t.Context(), m, "", args)
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range report.Noise {
		if p, ok := predicted.Of(row.Of); !ok || p.Bits < row.MeasuredBits {
			t.Fatalf("%s at %s: predicted %.1f bits, measured %.1f\n%s\n%s", row.Value, row.Of.Pos(), p.Bits, row.MeasuredBits, text, json)
		}
	}
	return m
}

var packedPrograms = flag.Uint64("packed-programs", 40, "the number of random packed programs for each scheme; above 40, all run encrypted")

func TestRandomPackedProgramsThroughEachScheme(t *testing.T) {
	for _, scheme := range []string{"bgv", "bfv", "ckks"} {
		for seed := range *packedPrograms {
			t.Run(fmt.Sprint(scheme, "/", seed), func(t *testing.T) {
				text, args := randomPackedProgram(seed, scheme == "ckks")
				placing := []string{"", "", "settle-results", "after-mul"}[seed%4]
				checkSchemeLevel(t, text, args, schemeSteps(scheme, placing, ""), seed%4 == 0 || *packedPrograms > 40)
			})
		}
	}
}

func TestRandomPackedProgramsWithBootstraps(t *testing.T) {
	for seed := range *packedPrograms {
		text, args := randomPackedProgram(seed, true)
		checkSchemeLevel(t, text, args, schemeSteps("ckks", fmt.Sprint("level-budget=", 1+seed%2), ""), false)
	}
}

func squarings(elem string, count int) string {
	op := map[byte]string{'i': "muli", 'f': "mulf"}[elem[0]]
	return fmt.Sprintf(`func.func @f(%%x: tensor<4x%s> {secret.secret}) -> tensor<4x%[1]s> {
  %%r = affine.for %%i = 0 to %d iter_args(%%a = %%x) -> tensor<4x%[1]s> {
    %%b = arith.%[3]s %%a, %%a : tensor<4x%[1]s>
    affine.yield %%b : tensor<4x%[1]s>
  }
  return %%r : tensor<4x%[1]s>
}`, elem, count, op)
}

// Models that follow variances alone fall short here.
func TestPredictionHoldsForRepeatedSquares(t *testing.T) {
	for range 3 {
		for _, scheme := range []string{"bgv", "bfv"} {
			checkSchemeLevel(t, squarings("i16", 5), "[[1, -1, 0, 1]]", schemeSteps(scheme, "", ""), true)
		}
		checkSchemeLevel(t, squarings("f32", 5), "[[1, -0.99, 0.5, 1.01]]", schemeSteps("ckks", "", ""), true)
	}
	checkSchemeLevel(t, squarings("i16", 2), "[[1, -2, 3, 9]]", schemeSteps("bgv", "", "noise-model=worst-case"), true)
}

// Seven trips of Newton's iteration spend 14 levels, so six between bootstraps need two of them.
func TestALongLoopTakesNoSpareBootstrap(t *testing.T) {
	const newton = `func.func @f(%x: tensor<2xf32> {secret.secret}) -> tensor<2xf32> {
  %guess = arith.constant dense<0.75> : tensor<2xf32>
  %two = arith.constant dense<2.0> : tensor<2xf32>
  %y = affine.for %i = 0 to 7 iter_args(%g = %guess) -> tensor<2xf32> {
    %xg = arith.mulf %x, %g : tensor<2xf32>
    %e = arith.subf %two, %xg : tensor<2xf32>
    %n = arith.mulf %g, %e : tensor<2xf32>
    affine.yield %n : tensor<2xf32>
  }
  return %y : tensor<2xf32>
}`
	m := checkSchemeLevel(t, newton, "[[1.25, 2]]", schemeSteps("ckks", "level-budget=6", ""), false)
	if stats := golden.Expect(t, m, "[[1.25, 2]]", "[[0.8, 0.5]]", 1e-6); stats.Bootstraps != 2 {
		t.Errorf("%d bootstraps", stats.Bootstraps)
	}
}

// The first element of the result is tiny. The precision is relative to the largest.
func TestPrecisionCountsEverySlotOfTheResult(t *testing.T) {
	const text = `func.func @f(%x: tensor<7xf32> {secret.secret}, %y: tensor<7xf32> {secret.secret}) -> tensor<7xf32> {
  %two = arith.constant 2 : index
  %xy = arith.mulf %x, %y : tensor<7xf32>
  %r = tensor_ext.rotate %xy, %two : tensor<7xf32>, index
  return %r : tensor<7xf32>
}`
	const args = "[[1, 1, 0.001, 1, 1, 1, 1], [0.5, 1, 0.001, -1, 1, 1, 1]]"
	m := checkSchemeLevel(t, text, args, []string{"--mlir-to-ckks=precision=15"}, true)
	predicted, err := noise.Predict(t.Context(), m, "", golden.Args(t, m, args))
	if err != nil {
		t.Fatal(err)
	}
	if bits := predicted.Rows[len(predicted.Rows)-1].Bits; bits > -12 || bits < -20 {
		t.Errorf("the result's error is bounded by 2^%.1f, where 2^-15 was asked for", bits)
	}
}

func TestOverflowsNameTheirOp(t *testing.T) {
	const chain = `func.func @f(%x: tensor<4xT> {secret.secret}) -> tensor<4xT> {
  %a = arith.add? %x, %x : tensor<4xT>
  %b = arith.mul? %a, %a : tensor<4xT>
  %c = arith.sub? %b, %x : tensor<4xT>
  return %c : tensor<4xT>
}`
	for _, c := range []struct{ elem, scheme, options, args, want string }{
		{"i16", "bgv", "", "[[1, 2, 100, 4]]", "in.mlir:3:8: error: 'bgv.mul' gives 40000, which would have wrapped in i16"},
		{"i32", "bfv", "plaintext-modulus=257", "[[1, 2, 6, 4]]", "in.mlir:3:8: error: 'bgv.mul' gives 144, and the plaintext modulus 257 holds only"},
		{"f32", "ckks", "", "[[1, 2, 1000, 4]]", "in.mlir:3:8: error: 'ckks.mul' reaches"},
	} {
		text := strings.NewReplacer("T>", c.elem+">", "?", c.elem[:1]).Replace(chain)
		m := golden.Compile(t, golden.Parse(t, text), schemeSteps(c.scheme, "", c.options)...)
		args := golden.Args(t, m, c.args)
		_, _, clear := eval.Plain(t.Context(), m, "", args)
		_, encrypted := runOnLattigo(t, m, args)
		for _, err := range []error{clear, encrypted} {
			if err == nil || !strings.HasPrefix(err.Error(), c.want) {
				t.Errorf("got %v, want %s", err, c.want)
			}
		}
	}
}

func TestNoiseOverflowNamesItsOp(t *testing.T) {
	const want = "in.mlir:4:10: error: 'bgv.mul' "
	text := "module attributes {bgv.schemeParam = #bgv.scheme_param<logN = 12, Q = [1073692673], P = [1073668097], plaintextModulus = 65537>} {\n" +
		squarings("i16", 1) + "\n}"
	// Without generate-param, nothing checks the parameters before the run.
	m := golden.Compile(t, golden.Parse(t, text), "--wrap-generic", "--secret-insert-mgmt-bgv", "--secret-to-bgv")
	_, validated := pass.Run(t.Context(), m, pass.Inputs{}, "--validate-noise")
	engine, _ := backends.FindEngine("lattigo")
	entry, _ := eval.FindEntry(m, "")
	_, run := engine.Evaluate(t.Context(), backends.Request{Module: m, Entry: entry, Args: golden.Args(t, m, "[[1, 2, 3, 4]]")})
	for _, err := range []error{validated, run} {
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// The first prime alone has no room for a product.
func TestHEIRsBFVRunsOnItsWholeChain(t *testing.T) {
	m := golden.Parse(t, `#ring = #polynomial.ring<coefficientType = !rns.rns<!mod_arith.int<1073692673 : i64>>, polynomialModulus = <1 + x**4096>>
#message = #lwe.plaintext_space<ring = <coefficientType = !mod_arith.int<65537 : i64>, polynomialModulus = <1 + x**4096>>, encoding = #lwe.full_crt_packing_encoding<scaling_factor = 1>>
!ct = !lwe.lwe_ciphertext<plaintext_space = #message, ciphertext_space = <ring = #ring, encryption_type = msb>, key = <>>
!product = !lwe.lwe_ciphertext<plaintext_space = #message, ciphertext_space = <ring = #ring, encryption_type = msb, size = 3>, key = <>>
module attributes {bgv.schemeParam = #bgv.scheme_param<logN = 12, Q = [1073692673, 35184372121601], P = [1073668097], plaintextModulus = 65537>,
    scheme.actual_slot_count = 4096, scheme.bfv, scheme.requested_slot_count = 4} {
  func.func @f(%x: !ct) -> !product {
    %square = bgv.mul %x, %x : (!ct, !ct) -> !product
    return %square : !product
  }
}`)
	report, err := runOnLattigo(t, m, golden.Args(t, m, "[[1, -2, 3, 100]]"))
	if err != nil {
		t.Fatal(err)
	}
	if gap := eval.Compare(report.Results, golden.Args(t, m, "[[1, 4, 9, 10000]]")); gap.Size != 0 || report.Noise[0].Level != 1 {
		t.Errorf("off by %g, with the noise %+v", gap.Size, report.Noise)
	}
}
